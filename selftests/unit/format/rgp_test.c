// SPDX-License-Identifier: MIT
/* Classic RGP files. */
#include "unit/format/rgp_support.h"

#include <unistd.h>

#include "format/rgp/import.h"

static void a_window_comes_back(void **state __maybe_unused)
{
	struct capture capture;
	struct diag diag = { 0 };
	double values[3];

	build_capture(&capture);
	through_rgp(&capture, RGP_SPM_AS_IS);
	assert_contents(&capture);
	assert_int_equal(capture.origins.items[0].date, 1700000000);
	assert_int_equal(capture.origins.items[0].api, API_VULKAN);
	assert_int_equal(capture.loads.items[1].base_top, 0xffff);
	assert_int_equal(capture.loads.items[1].time, 500);
	assert_string_equal(capture.derived_sets.items[0].items[DERIVED_COUNTER]->description,
			    "What was read");
	assert_ok(derived_read_values(capture.derived_sets.items, DERIVED_COMPONENT, 0, values,
				      &diag),
		  &diag);
	assert_true(values[2] == 12.5);
	capture_free(&capture);
}

static void raw_counters_become_hit_rates(void **state __maybe_unused)
{
	const struct derived_set *set;
	struct capture capture;
	struct diag diag = { 0 };
	double rates[3], misses[3];

	build_capture(&capture);
	capture.derived_sets.count = 0;
	through_rgp(&capture, RGP_SPM_DERIVED);
	set = capture.derived_sets.items;
	assert_int_equal(capture.counter_sets.count, 0);
	assert_int_equal(set->counts[DERIVED_COUNTER], 1);
	assert_string_equal(set->items[DERIVED_COUNTER]->name, "L2 cache hit");
	assert_ok(derived_read_values(set, DERIVED_COUNTER, 0, rates, &diag), &diag);
	assert_ok(derived_read_values(set, DERIVED_COMPONENT, 2, misses, &diag), &diag);
	assert_true(rates[0] == 75 && rates[1] == 87.5 && misses[2] == 25000);
	capture_free(&capture);
}

static void forget_driver(struct capture *capture)
{
	capture->pipelines.count = 0;
	vec_for_each(object, &capture->objects)
		object->driver_hash = (struct hash){ 0 };
}

static void code_keeps_its_numbers(void **state __maybe_unused)
{
	struct capture capture;

	build_capture(&capture);
	forget_driver(&capture);
	capture.objects.items[0].number = 40;
	capture.objects.items[1].number = 3;
	swap(capture.loads.items[0], capture.loads.items[1]);
	capture.loads.count = 1;
	for (u32 pass = 0; pass < 2; pass++) {
		through_rgp(&capture, RGP_SPM_AS_IS);
		assert_int_equal(capture.objects.items[0].number, 3);
		assert_int_equal(capture.objects.items[1].number, 40);
		assert_int_equal(capture.loads.count, 1);
		assert_int_equal(capture.loads.items[0].object, 0);
	}
	capture_free(&capture);
}

static void only_the_code_of_its_time_is_loaded(void **state __maybe_unused)
{
	/* The window lasts from 1000 to 9000. */
	static const struct code_load loads[] = {
		{ .object = 0, .base = 0x1000, .time = 100 },
		{ .object = 0, .base = 0x1000, .time = 200, .unload = true },
		{ .object = 0, .base = 0x2000, .time = 300 },
		{ .object = 1, .base = 0x2000, .time = 400 },
		{ .object = 0, .base = 0x3000, .time = 5000 },
		{ .object = 1, .base = 0x4000, .time = 9100 },
	};
	struct capture capture;

	build_capture(&capture);
	capture.loads.count = 0;
	memcpy(vec_extend(&capture.loads, ARRAY_SIZE(loads)), loads, sizeof(loads));
	through_rgp(&capture, RGP_SPM_AS_IS);
	assert_int_equal(capture.loads.count, 2);
	assert_int_equal(capture.loads.items[0].time, 400);
	assert_int_equal(capture.loads.items[0].base, 0x2000);
	assert_int_equal(capture.objects.items[capture.loads.items[0].object].driver_hash.low,
			 0x1112);
	assert_int_equal(capture.loads.items[1].time, 5000);
	capture_free(&capture);
}

static void no_clock_is_zero(void **state __maybe_unused)
{
	struct capture capture;
	struct device *device;

	build_capture(&capture);
	device = capture.devices.items;
	*device = (struct device){ .target = device->target };
	capture.windows.items[0].shader_hz = capture.windows.items[0].memory_hz = 0;
	through_rgp(&capture, RGP_SPM_AS_IS);
	assert_int_equal(capture.windows.items[0].shader_hz, 2371000000);
	assert_int_equal(capture.windows.items[0].memory_hz, 1249000000);
	assert_int_equal(capture.devices.items[0].timestamp_hz, 100000000);
	capture_free(&capture);
}

static void no_file_passes_2_gib(void **state __maybe_unused)
{
	const char *path = scratch_path("huge.rgp");
	struct capture capture;
	struct diag diag = { 0 };

	build_capture(&capture);
	capture.streams.items[1].source.size = GIB(2) - KIB(1);
	assert_int_equal(rgp_write(&capture, path, &(struct rgp_options){ 0 }, &diag), -EFBIG);
	assert_contains(diag.error, "must stay under 2 GiB");
	assert_int_not_equal(access(path, F_OK), 0);
	capture_free(&capture);
}

static void a_stream_that_shrinks_costs_only_itself(void **state __maybe_unused)
{
	struct buffer file = { 0 };
	struct capture capture;
	struct heard heard;

	build_capture(&capture);
	capture.streams.items[0].source.size += MIB(1);
	write_rgp(&file, &capture, RGP_SPM_AS_IS, &heard);
	assert_contains(heard.text, "the file shrank");
	capture_free(&capture);
	read_back(&capture, &file, &heard);
	assert_contains(heard.text, "made from a damaged or incomplete input");
	assert_int_equal(capture.streams.count, 1);
	assert_int_equal(capture.streams.items[0].engine, 1);
	assert_counters(&capture);
	capture_free(&capture);
}

static void assert_marked_incomplete(struct capture *capture)
{
	through_rgp_saying(capture, RGP_SPM_AS_IS,
			   "input: made from a damaged or incomplete input\n");
	capture_free(capture);
}

static void faults_that_rgp_cannot_hold_leave_a_mark(void **state __maybe_unused)
{
	/* A line of header and two slots of a line each. The pointer is at the second. */
	static const u8 wrapped_ring[3 * 32] = { [0] = 1, [32] = 9, [64] = 8 };
	struct capture capture;

	build_capture(&capture);
	capture.streams.items[1].verdict = VERDICT_NEVER_WRITTEN;
	assert_marked_incomplete(&capture);

	build_capture(&capture);
	capture.objects.items[1].source.size = RGP_OBJECT_SIZE_MIN - 1;
	assert_marked_incomplete(&capture);

	build_capture(&capture);
	capture.counter_sets.items[0] = (struct counter_set){
		.source = source_from_memory("ring", wrapped_ring, sizeof(wrapped_ring)),
		.is_ring = true,
		.ring_size = sizeof(wrapped_ring),
		.timestamp_offset = 32,
		.timestamp_stride = 32,
	};
	assert_marked_incomplete(&capture);
}

/* As Mesa wrote them in early 2021: version 1.4, with a record that ends on an odd byte. */
static void unpadded_code_records_are_read(void **state __maybe_unused)
{
	struct buffer whole = { 0 }, file = { 0 };
	const u32 sizes[] = { 65, 70 };
	struct capture capture;
	struct heard heard;
	u32 code, loads;

	build_rgp(&whole);
	code = chunk_at(&whole, CHUNK_CODE);
	loads = chunk_at(&whole, CHUNK_LOADS);
	buffer_add(&file, whole.bytes, code + RGP_TABLE_SIZE);
	for (u32 i = 0; i < ARRAY_SIZE(sizes); i++) {
		buffer_u32(&file, sizes[i]);
		buffer_add(&file, whole.bytes + code + RGP_TABLE_SIZE + sizeof(u32), sizes[i]);
	}
	put_le32(file.bytes + code + RGP_CHUNK_SIZE_OFFSET, (u32)file.size - code);
	put_le32(file.bytes + 8, 4);
	buffer_add(&file, whole.bytes + loads, whole.size - loads);
	read_back(&capture, &file, &heard);
	assert_string_equal(heard.text, "");
	assert_string_equal(capture.origins.items[0].format, "RGP 1.4");
	assert_int_equal(capture.objects.items[0].source.size, 65);
	assert_int_equal(capture.objects.items[1].source.size, 70);
	assert_int_equal(capture.loads.count, 2);
	capture_free(&capture);
	buffer_free(&whole);
}

static void an_older_gpu_is_named(void **state __maybe_unused)
{
	struct buffer file = { 0 };
	struct capture capture;
	struct heard heard;

	build_rgp(&file);
	file.bytes[chunk_at(&file, CHUNK_ASIC) + 96] = 3;
	file.size = chunk_at(&file, CHUNK_TRACE_DESCRIPTION);
	assert_int_equal(read_bytes(&capture, file.bytes, file.size, &heard), -EOPNOTSUPP);
	assert_contains(heard.diag.error, "\"Card\" (PCI id 0x744c), is not one of gfx9 to gfx12");
	assert_int_equal(capture.windows.count, 0);
	capture_free(&capture);
	buffer_free(&file);
}

static void any_cut_keeps_what_came_before(void **state __maybe_unused)
{
	struct buffer file = { 0 };
	u32 trace;

	build_rgp(&file);
	trace = chunk_at(&file, CHUNK_TRACE_DATA) + RGP_TRACE_DATA_SIZE;
	for (size_t size = 0; size < file.size; size++) {
		struct capture capture;
		struct heard heard;
		int err = read_bytes(&capture, file.bytes, size, &heard);

		assert_true(err || heard.counts[DIAG_DAMAGE]);
		assert_contains(err ? heard.diag.error : heard.text, "input: offset ");
		if (size > trace + 8) {
			assert_int_equal(capture.loads.count, 2);
			assert_int_equal(capture.queue_events.count, 2);
			assert_true(capture.streams.items[0].source.size > 8);
		}
		capture_free(&capture);
	}
	buffer_free(&file);
}

static void assert_only_loss(const struct buffer *file, enum rgp_chunk_type type)
{
	bool of_trace = type == CHUNK_TRACE_DATA || type == CHUNK_TRACE_DESCRIPTION;
	struct capture capture;
	struct heard heard;

	assert_ok(read_bytes(&capture, file->bytes, file->size, &heard), &heard.diag);
	assert_true(heard.counts[DIAG_DAMAGE]);
	assert_in_range(capture.streams.count, of_trace ? 1 : 2, 2);
	assert_in_range(capture.objects.count, type == CHUNK_CODE ? 0 : 2, 2);
	assert_in_range(capture.derived_sets.count, type == CHUNK_DERIVED_SPM ? 0 : 1, 1);
	capture_free(&capture);
}

static void a_wrong_size_costs_at_most_its_chunk(void **state __maybe_unused)
{
	struct buffer file = { 0 };

	build_rgp(&file);
	for (u32 at = RGP_FILE_HEADER_SIZE, size; at < file.size; at += size) {
		u8 *field = file.bytes + at + RGP_CHUNK_SIZE_OFFSET;

		size = get_le32(field);
		for (u32 bit = 0; bit < 32; bit++) {
			put_le32(field, size ^ BIT(bit));
			assert_only_loss(&file, file.bytes[at]);
		}
		put_le32(field, size);
	}
	buffer_free(&file);
}

static void changed_bytes_do_no_harm(void **state __maybe_unused)
{
	struct buffer file = { 0 };

	build_rgp(&file);
	change_each_byte(&file);
}

/* The values are those that an independent parser found in these files. */
static void mesas_records_are_read(void **state __maybe_unused)
{
	const char *path = reference_path("mesa/navi21.rgp");
	struct capture capture = { 0 };
	struct heard heard;
	double values[25];
	char *text;

	heard_init(&heard);
	assert_ok(capture_read(&capture, path, &(struct input_hints){ 0 }, &heard.diag),
		  &heard.diag);
	text = describe_capture(&capture);
	assert_contains(text, "\nload  0 2 0 0 800000001900 131381757e4\n");
	assert_contains(text, "\nqueue  0 555560335060 5555603330d0 2 2\n");
	assert_contains(text, "\nitem Fetch size ");
	assert_int_equal(capture.queue_events.items[3].end_timestamp, 131090765362);
	assert_int_equal(capture.windows.items[0].calibration_timestamp, 131090675758);
	assert_int_equal(capture.streams.items[1].engine, 2);
	assert_false(device_has_engine(capture.devices.items, 1));
	assert_int_equal(device_cu_count(capture.devices.items), 60);
	assert_string_equal(capture.origins.items[0].host.cpu_brand, "AMD EPYC");
	assert_ok(derived_read_values(capture.derived_sets.items, DERIVED_COMPONENT, 18, values,
				      &heard.diag),
		  &heard.diag);
	assert_true(values[0] == 45536 && values[24] == 45704);
	free(text);
	capture_free(&capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_window_comes_back),
		cmocka_unit_test(raw_counters_become_hit_rates),
		cmocka_unit_test(code_keeps_its_numbers),
		cmocka_unit_test(only_the_code_of_its_time_is_loaded),
		cmocka_unit_test(no_clock_is_zero),
		cmocka_unit_test(no_file_passes_2_gib),
		cmocka_unit_test(a_stream_that_shrinks_costs_only_itself),
		cmocka_unit_test(faults_that_rgp_cannot_hold_leave_a_mark),
		cmocka_unit_test(unpadded_code_records_are_read),
		cmocka_unit_test(an_older_gpu_is_named),
		cmocka_unit_test(any_cut_keeps_what_came_before),
		cmocka_unit_test(a_wrong_size_costs_at_most_its_chunk),
		cmocka_unit_test(changed_bytes_do_no_harm),
		cmocka_unit_test(mesas_records_are_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
