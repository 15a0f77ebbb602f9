// SPDX-License-Identifier: MIT
/* From options to packets, and from status registers to a verdict. */
#include "unit/support.h"

#include <stdio.h>

#include "capture/status.h"
#include "record/amdgpu/tracer.h"
#include "record/flight.h"
#include "unit/record/pm4_machine.h"

#define ENGINE_BANK(engine) (0x40000000 | (engine) << 16)

static struct tracer tracer;
static struct device device;

static struct steps start_steps(struct trace_options options)
{
	struct pm4 pm4 = { .generation = device.target->generation, .queue = QUEUE_COMPUTE };
	struct steps steps = {};
	struct diag diag = {};

	options.sqtt = true;
	assert_ok(tracer_plan(&tracer, &device, &options, &diag), &diag);
	sqtt_emit_start(&pm4, &tracer.sqtt);
	pm4_run(&pm4.packets, &steps);
	buffer_free(&pm4.packets);
	return steps;
}

/* What the start packets write to an engine's register; NO_INDEX if nothing. */
static u32 written(struct trace_options options, u32 engine, u32 reg)
{
	struct steps steps = start_steps(options);
	u32 value = NO_INDEX;

	vec_for_each(step, &steps.list) {
		if (step->kind == STEP_WRITE && step->reg == reg &&
		    step->bank == ENGINE_BANK(engine))
			value = step->value;
	}
	vec_free(&steps.list);
	return value;
}

#define with(...) ((struct trace_options){ __VA_ARGS__ })

static void use(const char *target)
{
	device_set_typical(&device, target_by_name(target));
	device.l2_channels = 16;
}

static void options_reach_rdna_registers(void **state __maybe_unused)
{
	enum {
		SIZE = 0x367a4,
		CTRL = 0x367b0,
		MASK = 0x367b4,
		TOKEN_MASK = 0x367b8
	};

	use("gfx1100");
	assert_int_equal(written(with(.buffer_size = 5000), 5, SIZE), 2 << 8);
	assert_int_equal(written(with(.all_processes = true), 0, CTRL), 0x80023d45);
	assert_int_equal(written(with(.engines = 0x6), 0, CTRL), NO_INDEX);
	assert_int_equal(written(with(.engines = 0x6), 1, TOKEN_MASK), 0x3f1000);
	assert_int_equal(written(with(.engines = 0x6), 2, TOKEN_MASK), 0x3f1127);
	assert_int_equal(written(with(.detail_engines = 0x4), 2, TOKEN_MASK), 0x3f1000);
	assert_int_equal(written(with(.tokens = BIT(TOKENS_INSTRUCTIONS)), 0, TOKEN_MASK),
			 0x3f10cb);
	assert_int_equal(written(with(.detail_cu_given = true, .detail_cu = 1, .detail_simd = 2), 0,
				 MASK),
			 0x15412);

	/* Only the second array is left, and in it the middle two workgroup processors. */
	device.cu_mask[0][0] = 0;
	device.cu_mask[0][1] = 0x3c;
	assert_int_equal(written(with(0), 0, MASK), 0x15620);
}

static void options_reach_gfx9_registers(void **state __maybe_unused)
{
	enum {
		MASK = 0x30cc8,
		TOKEN_MASK = 0x30ccc,
		MODE = 0x30cd8
	};

	use("gfx900");
	device.cu_mask[0][0] = 0xfffc;
	assert_int_equal(written(with(.all_processes = true), 0, MASK), 0xdf82);
	assert_int_equal(written(with(0), 1, TOKEN_MASK), 0xff93ff);
	use("gfx90a");
	assert_int_equal(written(with(0), 7, MODE), 0x06240000);
}

/* The bits of the status on which a stop waits. */
static u32 awaited_bits(const char *target)
{
	struct pm4 pm4 = { .generation = target_by_name(target)->generation,
			   .queue = QUEUE_COMPUTE };
	struct steps steps = {};
	struct diag diag = {};
	u32 bits = 0;

	use(target);
	assert_ok(tracer_plan(&tracer, &device, &with(.sqtt = true), &diag), &diag);
	sqtt_emit_stop(&pm4, &tracer.sqtt, 0);
	pm4_run(&pm4.packets, &steps);
	vec_for_each(step, &steps.list)
		bits |= step->kind == STEP_WAIT ? step->mask : 0;
	vec_free(&steps.list);
	buffer_free(&pm4.packets);
	return bits;
}

static void waits_only_where_amd_or_mesa_does(void **state __maybe_unused)
{
	static const char *const bad_finish[] = { "gfx1032", "gfx1033", "gfx1034", "gfx1035" };

	assert_int_equal(awaited_bits("gfx1031"), BIT(25) | GENMASK(11, 0));
	for (size_t i = 0; i < ARRAY_SIZE(bad_finish); i++)
		assert_int_equal(awaited_bits(bad_finish[i]), BIT(25));
	assert_int_equal(awaited_bits("gfx900"), BIT(30));
	assert_int_equal(awaited_bits("gfx90a"), 0);
}

static void expect_refusal(struct trace_options options, int code, const char *reason)
{
	struct diag diag = {};

	assert_int_equal(tracer_plan(&tracer, &device, &options, &diag), -code);
	assert_contains(diag.error, reason);
	spm_plan_free(&tracer.spm);
}

static void refuses_what_the_gpu_lacks(void **state __maybe_unused)
{
	use("gfx1201");
	device.cu_mask[1][0] = device.cu_mask[1][1] = 0;
	device.cu_mask[0][0] = 0xf3;
	expect_refusal(with(.sqtt = true, .engines = 0x2), EINVAL, "is fused off");
	expect_refusal(with(.sqtt = true, .engines = 0x10), EINVAL, "does not exist");
	expect_refusal(with(.sqtt = true, .engines = 0x1, .detail_engines = 0x4), EINVAL,
		       "for detail");
	expect_refusal(with(.sqtt = true, .detail_cu_given = true, .detail_cu = 1), EINVAL,
		       "no workgroup processor 1");
	expect_refusal(with(.sqtt = true, .buffer_size = GIB(3)), EINVAL, "at most");
	expect_refusal(with(.spm = true, .counters = BIT(COUNTER_L1_MISSES)), EINVAL,
		       "no counter l1_misses");
	expect_refusal(with(.spm = true, .spm_interval = 32, .window_ns = NSEC_PER_SEC), EFBIG,
		       "longer interval");
	use("gfx906");
	expect_refusal(with(.spm = true), EOPNOTSUPP, "need gfx10");
}

static void describes_only_known_chips(void **state __maybe_unused)
{
	union chip_info info = { .base = { .num_shader_engines = 8,
					   .num_shader_arrays_per_engine = 1,
					   .gpu_counter_freq = 25000,
					   .cu_bitmap = { [1] = { 0x7, 0x3ff } } } };
	struct diag diag = {};

	assert_ok(chip_describe(&device, GC_VERSION(9, 4, 2), &info, &diag), &diag);
	assert_string_equal(device.target->name, "gfx90a");
	assert_int_equal(chip_engine_mask(&device), BIT(1) | BIT(5));
	assert_int_equal(device.cus_per_array, 10);
	assert_int_equal(chip_describe(&device, GC_VERSION(8, 0, 0), &info, &diag), -EOPNOTSUPP);
	assert_contains(diag.error, "8.0.0");
	assert_int_equal(chip_describe(&device, GC_VERSION(12, 1, 0), &info, &diag), -EOPNOTSUPP);
	assert_contains(diag.error, "12.1.0 is unknown to this release");
	assert_ok(chip_describe(&device, GC_VERSION(11, 5, 6), &info, &diag), &diag);
	assert_string_equal(device.target->name, "gfx1154");
	assert_false(chip_is_virtual_function(&info));
	info.base.ids_flags = 0x100;
	assert_true(chip_is_virtual_function(&info));
	info.base.num_shader_engines = 9;
	assert_int_equal(chip_describe(&device, GC_VERSION(9, 4, 2), &info, &diag), -EOPNOTSUPP);
}

/* Whatever the chip and the choice of counters, each value has a word of the sample to itself. */
static void no_two_counters_share_a_word(void **state __maybe_unused)
{
	const struct target *target;
	u64 seed = 1;

	for (size_t i = 0; (target = target_at(i)); i++) {
		u32 counters = (u32)random_next(&seed) & spm_counters_of(target->generation);
		u8 taken[KIB(8)] = { [32] = 1, [34] = 1, [36] = 1, [38] = 1 };
		struct diag diag = {};

		if (!counters)
			continue;
		use(target->name);
		assert_ok(tracer_plan(&tracer, &device, &with(.spm = true, .counters = counters),
				      &diag),
			  &diag);
		assert_int_not_equal(tracer.spm.series.count, 0);
		vec_for_each(series, &tracer.spm.series) {
			assert_in_range(series->offset, 32, spm_ring_size(&tracer.spm, 1) - 2);
			assert_int_equal(taken[series->offset]++, 0);
			if (series->width == sizeof(u32))
				assert_int_equal(taken[series->high_offset]++, 0);
		}
		spm_plan_free(&tracer.spm);
	}
}

/* The instances of the first array in which @counter is selected, as text. */
static const char *instances_of(enum counter_id counter)
{
	static char text[128];
	struct diag diag = {};

	text[0] = '\0';
	assert_ok(tracer_plan(&tracer, &device, &with(.spm = true, .counters = BIT(counter)),
			      &diag),
		  &diag);
	vec_for_each(write, &tracer.spm.writes) {
		if (write->reg == GRBM_GFX_INDEX && write->value < BIT(8))
			sprintf(text + strlen(text), " %u", write->value);
	}
	spm_plan_free(&tracer.spm);
	return text;
}

static void counts_each_cu_by_its_place_in_the_array(void **state __maybe_unused)
{
	use("gfx1010");
	assert_string_equal(instances_of(COUNTER_L0_MISSES), " 0 1 4 5 8 9 32 33 36 37");

	/* Every array has lost its second WGP, as on an RX 7700 XT, and the fifth is still there. */
	use("gfx1101");
	device.cus_per_array = 8;
	for (u32 engine = 0; engine < device.engines; engine++)
		device.cu_mask[engine][0] = device.cu_mask[engine][1] = 0x3f3;
	assert_string_equal(instances_of(COUNTER_SCALAR_HITS), " 0 4 8 12 16");
}

static void judges_each_stream(void **state __maybe_unused)
{
	static const u8 zeros[TRACE_LINE_BYTES], tokens[TRACE_LINE_BYTES] = { 0x11 };
	/* For a buffer of 128 lines. */
	static const struct {
		enum generation generation;
		struct trace_status status;
		const u8 *buffer;
		enum stream_verdict verdict;
	} cases[] = {
		{ GFX9, { .write_pointer = 9, .counter = 9 }, tokens, VERDICT_COMPLETE },
		{ GFX9, { .write_pointer = 9, .counter = 200 }, tokens, VERDICT_FULL },
		{ GFX9,
		  { .status = BIT(31), .write_pointer = 128, .counter = 128 },
		  tokens,
		  VERDICT_FULL },
		{ GFX9, { .status = BIT(28), .write_pointer = 9 }, tokens, VERDICT_WRITE_ERROR },
		{ GFX10, { .status = BIT(24), .write_pointer = 9 }, tokens, VERDICT_WRITE_ERROR },
		{ GFX10_3,
		  { .status = 0xf0000000, .write_pointer = 126, .counter = 5 },
		  tokens,
		  VERDICT_COMPLETE },
		{ GFX11, { .write_pointer = 127 }, tokens, VERDICT_FULL },
		{ GFX11, { .write_pointer = 127 }, zeros, VERDICT_NEVER_WRITTEN },
		{ GFX11_5, { .write_pointer = 0 }, tokens, VERDICT_NEVER_WRITTEN },
		{ GFX12, { .write_pointer = BIT(31) | 9 }, tokens, VERDICT_COMPLETE },
		{ GFX12, { .write_pointer = 129 }, tokens, VERDICT_POINTER_OUT_OF_RANGE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(stream_verdict_name(status_verdict(cases[i].generation,
								       &cases[i].status,
								       cases[i].buffer, KIB(4))),
				    stream_verdict_name(cases[i].verdict));

	assert_int_equal(status_size_to_try(GFX9, &(struct trace_status){ .counter = 1000 },
					    KIB(4)),
			 KIB(32));
	assert_int_equal(status_size_to_try(GFX11, &(struct trace_status){ .write_pointer = 127 },
					    KIB(4)),
			 KIB(8));
	assert_int_equal(status_size_to_try(GFX11,
					    &(struct trace_status){ .write_pointer = 127,
								    .counter = 20000 },
					    KIB(4)),
			 KIB(32));
}

static void a_flight_keeps_copies_of_the_latest(void **state __maybe_unused)
{
	struct flight flight = { .windows = 2, .samples_ns = 25 };
	struct capture capture = {};
	struct diag diag = {};

	assert_non_null(vec_push(&capture.devices));
	for (u8 number = 1; number <= 5; number++) {
		struct source source = source_from_memory("", &number, 1);
		u32 window = capture.windows.count;

		vec_push(&capture.windows)->number = number;
		*vec_push(&capture.streams) = (struct stream){ .window = window, .source = source };
		*vec_push(&capture.counter_sets) = (struct counter_set){ .window = window,
									 .source = source };
		*vec_push(&capture.snapshots) = (struct snapshot){ .window = window,
								   .time = number };
		*vec_push(&capture.sample_sets) = (struct sample_set){ .end_time = 10 * number,
								       .source = source };
		assert_ok(flight_keep(&flight, &capture, &diag), &diag);
	}
	assert_int_equal(capture.windows.count, 2);
	for (u32 i = 0; i < 2; i++) {
		assert_int_equal(stream_window(&capture, &capture.streams.items[i])->number, 4 + i);
		assert_int_equal(*capture.streams.items[i].source.memory, 4 + i);
		assert_int_equal(capture.counter_sets.items[i].window, i);
		assert_int_equal(capture.snapshots.items[i].time, 4 + i);
	}
	assert_int_equal(capture.sample_sets.count, 3);
	assert_int_equal(*capture.sample_sets.items[0].source.memory, 3);
	flight_free(&flight, &capture);
	capture_free(&capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_reach_rdna_registers),
		cmocka_unit_test(options_reach_gfx9_registers),
		cmocka_unit_test(waits_only_where_amd_or_mesa_does),
		cmocka_unit_test(refuses_what_the_gpu_lacks),
		cmocka_unit_test(describes_only_known_chips),
		cmocka_unit_test(no_two_counters_share_a_word),
		cmocka_unit_test(counts_each_cu_by_its_place_in_the_array),
		cmocka_unit_test(judges_each_stream),
		cmocka_unit_test(a_flight_keeps_copies_of_the_latest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
