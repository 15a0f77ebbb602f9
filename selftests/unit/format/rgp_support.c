// SPDX-License-Identifier: MIT
#include "unit/format/rgp_support.h"

#include "decode/spm.h"

void write_rgp(struct buffer *file, const struct capture *capture, enum rgp_spm spm,
	       struct heard *heard)
{
	const char *path = scratch_path("out.rgp");
	const u8 *bytes;
	size_t size;

	heard_init(heard);
	assert_ok(rgp_write(capture, path, &(struct rgp_options){ .spm = spm }, &heard->diag),
		  &heard->diag);
	bytes = read_file(path, &size);
	buffer_add(file, bytes, size);
}

void read_back(struct capture *capture, struct buffer *file, struct heard *heard)
{
	assert_ok(read_bytes(capture, file->bytes, file->size, heard), &heard->diag);
	pool_adopt(&capture->pool, file->bytes);
	*file = (struct buffer){ 0 };
}

void through_rgp_saying(struct capture *capture, enum rgp_spm spm, const char *messages)
{
	struct buffer file = { 0 };
	struct heard heard;

	write_rgp(&file, capture, spm, &heard);
	capture_free(capture);
	read_back(capture, &file, &heard);
	assert_string_equal(heard.text, messages);
}

void through_rgp(struct capture *capture, enum rgp_spm spm)
{
	through_rgp_saying(capture, spm, "");
}

static void assert_same_bytes(const struct source *a, const struct source *b)
{
	struct source shorter = source_slice(a, 0, b->size);
	struct diag diag = { 0 };
	struct hash first, second;

	assert_ok(source_hash(&shorter, &first, &diag), &diag);
	assert_ok(source_hash(b, &second, &diag), &diag);
	assert_true(hash_equal(first, second));
}

void assert_counters(const struct capture *capture)
{
	struct spm_reader *reader;
	struct diag diag = { 0 };

	assert_int_equal(capture->counter_sets.count, 1);
	assert_int_equal(capture->counter_sets.items[0].interval, 4096);
	assert_int_equal(capture->counter_sets.items[0].series[1].instance, 1);
	assert_int_equal(capture->counter_sets.items[0].series[1].event, 0x2b);
	assert_ok(spm_open(capture, 0, &reader, &diag), &diag);
	assert_int_equal(spm_sample_count(reader), 3);
	assert_int_equal(spm_timestamp(reader, 2), 3 * 4096);
	assert_int_equal(spm_value(reader, 0, 2), 300000);
	assert_int_equal(spm_value(reader, 1, 2), 25000);
	spm_close(reader);
}

void assert_contents(const struct capture *capture)
{
	char *text = describe_capture(capture);
	const struct device *device = capture->devices.items;
	struct capture original;

	build_capture(&original);
	assert_int_equal(capture->streams.count, 2);
	assert_int_equal(capture->loads.count, 2);
	for (u32 i = 0; i < 2; i++) {
		const struct code_load *load = &capture->loads.items[i];
		u32 object = load->base != original.loads.items[0].base;

		assert_int_equal(capture->streams.items[i].engine, i);
		assert_same_bytes(&capture->streams.items[i].source,
				  &original.streams.items[i].source);
		assert_same_bytes(&capture->objects.items[load->object].source,
				  &original.objects.items[object].source);
		assert_int_equal(load->base, original.loads.items[object].base);
	}
	assert_contains(text, " 3334 1112 2222\n");
	vec_for_each(pipeline, &capture->pipelines) {
		u32 object = !strcmp(pipeline->name, "blur");

		assert_string_equal(pipeline->name, original.pipelines.items[object].name);
		assert_same_bytes(&capture->objects.items[pipeline->object].source,
				  &original.objects.items[object].source);
	}
	assert_contains(text, "\nqueue  0 bbb ccc 2 2\n");
	assert_contains(text, "\nevent  bbb 0 5 2 9 ddd 7d0 d2 104\n");
	assert_string_equal(device->name, "Card");
	assert_string_equal(device->target->name, "gfx1100");
	assert_false(device->target_is_guess || device->facts_are_typical);
	assert_memory_equal(device->cu_mask, original.devices.items[0].cu_mask,
			    sizeof(device->cu_mask));
	assert_int_equal(device->vram_bytes, GIB(24));
	assert_int_equal(device->vram_type, 9);
	assert_int_equal(device->mall_bytes, MIB(96));
	assert_int_equal(capture->windows.items[0].shader_hz, 2300000000);
	assert_int_equal(capture->windows.items[0].calibration_time, 1200);
	assert_int_equal(capture->windows.items[0].calibration_timestamp, 120);
	assert_int_equal(capture->origins.items[0].marker_version, 0x50001);
	assert_counters(capture);
	capture_free(&original);
	free(text);
}

void change_each_byte(struct buffer *file)
{
	u64 seed = 3;

	for (size_t at = 0; at < file->size; at++) {
		u8 was = file->bytes[at];
		struct capture capture;
		struct heard heard;

		file->bytes[at] = (u8)(at % 2 ? 0xff : was ^ BIT(random_below(&seed, 8)));
		if (read_bytes(&capture, file->bytes, file->size, &heard))
			assert_contains(heard.diag.error, "input: ");
		else
			assert_true(capture.streams.count);
		vec_for_each(stream, &capture.streams)
			assert_true(range_fits(stream->source.offset,
					       stream->source.zstd_size ?: stream->source.size,
					       file->size));
		vec_for_each(set, &capture.derived_sets)
			assert_true(derived_set_fits(set));
		vec_for_each(event, &capture.queue_events)
			assert_true(event->queue < capture.queues.count);
		capture_free(&capture);
		file->bytes[at] = was;
	}
	buffer_free(file);
}

void build_rgp(struct buffer *file)
{
	struct capture capture;
	struct heard heard;

	build_capture(&capture);
	write_rgp(file, &capture, RGP_SPM_AS_IS, &heard);
	capture_free(&capture);
}

u32 chunk_at(const struct buffer *file, enum rgp_chunk_type type)
{
	u32 at = RGP_FILE_HEADER_SIZE;

	while (file->bytes[at] != type) {
		at += get_le32(file->bytes + at + RGP_CHUNK_SIZE_OFFSET);
		assert_true(at < file->size);
	}
	return at;
}
