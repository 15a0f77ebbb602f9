// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "analyze/align.h"
#include "analyze/counters.h"
#include "analyze/estimate.h"
#include "analyze/occupancy.h"
#include "analyze/queues.h"
#include "capture/counter.h"
#include "format/data.h"
#include "format/input.h"
#include "traces/assembler.h"

#define assert_near(value, want, tolerance) assert_true(fabs((value) - (want)) <= (tolerance))
#define push(vec)                   \
	({                          \
		if (!vec_push(vec)) \
			abort();    \
		vec_last(vec);      \
	})

static void read_capture(struct capture *capture, const char *path)
{
	struct diag diag = { 0 };

	*capture = (struct capture){ 0 };
	assert_ok(capture_read(capture, path, &(struct input_hints){ 0 }, &diag), &diag);
}

/* Two engines, a command buffer numbered 7, and 3,000 cycles of one nanosecond. */
static void read_frame(struct capture *capture)
{
	const char *path = tree_path("selftests/traces/cases/frame-markers.trace");
	struct diag diag = { 0 };

	assert_ok(assemble_trace(path, (const char *)read_file(path, NULL), NULL,
				 scratch_path("frame"), &diag),
		  &diag);
	read_capture(capture, scratch_path("frame"));
}

static void build_profile(struct profile *profile, const struct capture *capture, u32 parts)
{
	struct diag diag = { 0 };

	assert_ok(profile_build(profile, capture, code_cache_new(capture),
				&(struct profile_request){ .parts = parts }, &diag),
		  &diag);
}

static void free_profile(struct profile *profile, struct capture *capture)
{
	struct code_cache *code = profile->code;

	profile_free(profile);
	code_cache_free(code);
	capture_free(capture);
}

static void a_series_loses_no_cycle(void **state __maybe_unused)
{
	u64 seed = 1;

	for (u32 round = 0; round < 200; round++) {
		struct series series = { .begin = 1000, .most_steps = 2 + random_below(&seed, 40) };
		u64 cycles = 0, last = 0, stored = 0;

		for (u32 wave = 0; wave < 30; wave++) {
			u64 begin = 1000 + random_below(&seed, 1U << (round % 24));
			u64 end = begin + 1 + random_below(&seed, 1U << (round % 19));

			assert_int_equal(series_add(&series, begin, end), 0);
			cycles += end - begin;
			last = max(last, end);
		}
		vec_for_each(step, &series.wave_cycles)
			stored += *step;
		assert_int_equal(stored, cycles);
		assert_true(series.wave_cycles.count <= series.most_steps);
		assert_near(series_sum(&series, 0, 1003.5, last) +
				    series_sum(&series, 1003.5, (double)last, last),
			    (double)cycles, 1e-3);
		vec_free(&series.wave_cycles);
	}
}

static void any_time_becomes_a_whole_one(void **state __maybe_unused)
{
	assert_int_equal(whole_ns(1.5), 2);
	assert_int_equal(whole_ns(-1e9), 0);
	assert_int_equal(whole_ns(NAN), 0);
	assert_int_equal(whole_ns(1e300), BIT_ULL(62));
}

static void stamp(struct timeline *timeline, u32 stream, u64 cycle, u64 ticks)
{
	struct trace_event event = { .kind = TRACE_REALTIME, .time = cycle, .realtime = ticks };

	assert_int_equal(timeline_add_stamp(timeline, stream, &event), 0);
}

static void each_engine_keeps_its_own_clock(void **state __maybe_unused)
{
	struct trace_summary summary = { .cycles = 3000000 };
	struct timeline timeline;
	struct capture capture;
	struct diag diag = { 0 };

	read_frame(&capture);
	assert_ok(timeline_init(&timeline, &capture, &diag), &diag);
	/* 2 GHz for a millisecond, then 1 GHz. */
	for (u64 tick = 0; tick <= 200000; tick += 10)
		stamp(&timeline, 0, tick <= 100000 ? 20 * tick : 1000000 + 10 * tick, 5000 + tick);
	/* A microsecond later, at 1 GHz; then realtime starts over, as in a joined trace. */
	stamp(&timeline, 1, 0, 5100);
	stamp(&timeline, 1, 10000, 6100);
	stamp(&timeline, 1, 20000, 5100);
	stamp(&timeline, 1, 30000, 6101);
	timeline_end_stream(&timeline, 0, &summary);
	timeline_end_stream(&timeline, 1, &summary);
	assert_ok(timeline_finish(&timeline, &diag), &diag);

	assert_true(timeline.streams[0].points.count < 200);
	assert_near(timeline_ns(&timeline, 0, 1000000), 500000, 1);
	assert_near(timeline_ns(&timeline, 0, 2500000), 1500000, 1);
	assert_near(timeline_ns(&timeline, 1, 30000), 31000, 1);
	assert_int_equal(timeline_cycle(&timeline, 1, 6000), 5000);
	timeline_free(&timeline);
	capture_free(&capture);
}

static void waves_over_time_add_up(void **state __maybe_unused)
{
	struct capture capture;
	struct profile profile;
	double waves[30], sum = 0;

	read_frame(&capture);
	build_profile(&profile, &capture, PROFILE_OCCUPANCY);
	assert_int_equal(profile.timeline.end_ns, 3000);
	occupancy_over_time(&profile, waves, ARRAY_SIZE(waves));
	for (size_t i = 0; i < ARRAY_SIZE(waves); i++)
		sum += 100 * waves[i];
	assert_near(sum, 500 + 700 + 200, 1e-6);
	assert_near(waves[6], 2, 0.02);
	assert_near(waves[14], 0, 0.02);
	free_profile(&profile, &capture);
}

/* Of the frame's waves, as a system-wide trace in which process @other loads their code too. */
static u32 owner_beside(u32 other)
{
	struct capture capture;
	struct profile profile;
	struct code_load load;
	u32 owner;

	read_frame(&capture);
	capture.windows.items[0].process = NO_INDEX;
	for (u32 origin = 0; origin < 2; origin++)
		*push(&capture.processes) = (struct process){ .origin = origin, .command = "" };
	*push(&capture.origins) = (struct origin){ .path = "other" };
	load = capture.loads.items[0];
	load.process = other;
	*push(&capture.loads) = load;

	build_profile(&profile, &capture, PROFILE_WAVES);
	assert_int_equal(profile.processes.count, 1);
	owner = profile.processes.items[0].process;
	free_profile(&profile, &capture);
	return owner;
}

static void a_wave_belongs_to_the_only_loader_of_its_code(void **state __maybe_unused)
{
	const u32 itself = 0, neighbour = 1, of_another_input = 2;

	assert_int_equal(owner_beside(itself), itself);
	assert_int_equal(owner_beside(neighbour), NO_INDEX);
	assert_int_equal(owner_beside(of_another_input), itself);
}

/* The register cases are what clang reports as "Occupancy" for such kernels. */
static void the_scarcest_resource_limits(void **state __maybe_unused)
{
	static const struct {
		const char *target;
		u32 wave_size, vgprs, sgprs, lds, group;
		bool wgp_mode;
		u32 waves;
		enum limiter limiter;
	} cases[] = {
		{ "gfx900", 64, 24, 16, 0, 64, false, 10, LIMITER_SLOTS },
		{ "gfx900", 64, 65, 16, 0, 64, false, 3, LIMITER_VGPRS },
		{ "gfx900", 64, 24, 100, 0, 64, false, 8, LIMITER_SGPRS },
		{ "gfx900", 64, 24, 16, 0, 1024, false, 8, LIMITER_WORKGROUP },
		{ "gfx942", 64, 129, 16, 0, 256, false, 3, LIMITER_VGPRS },
		{ "gfx942", 64, 32, 16, 33 << 10, 256, false, 1, LIMITER_LDS },
		{ "gfx950", 64, 32, 16, 33 << 10, 256, false, 4, LIMITER_LDS },
		{ "gfx1030", 32, 65, 16, 0, 32, true, 12, LIMITER_VGPRS },
		{ "gfx1100", 32, 96, 106, 0, 32, true, 16, LIMITER_SLOTS },
		{ "gfx1100", 32, 97, 16, 0, 32, true, 12, LIMITER_VGPRS },
		{ "gfx1100", 64, 97, 16, 0, 64, true, 7, LIMITER_VGPRS },
		{ "gfx1100", 32, 32, 16, 64 << 10, 256, true, 4, LIMITER_LDS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct occupancy occupancy = { .resources = { .wave_size = cases[i].wave_size,
							      .allocated_vgprs = cases[i].vgprs,
							      .sgprs = cases[i].sgprs,
							      .lds_bytes = cases[i].lds,
							      .workgroup_size = cases[i].group,
							      .wgp_mode = cases[i].wgp_mode } };

		occupancy_find_limits(&occupancy, target_by_name(cases[i].target));
		assert_int_equal(occupancy.limiter, cases[i].limiter);
		assert_int_equal(occupancy.limits[occupancy.limiter], cases[i].waves);
	}
}

static void no_real_wave_passes_its_limit(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx950-pytorch", "gfx950-gemm32", "gfx1200-gemm1024",
					     "gfx1100-barrier-4096waves" };
	struct diag diag = { 0 };
	u32 full = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct inspector *inspector;
		struct capture capture;
		struct profile profile;

		read_capture(&capture, reference_path("corpus/%s", names[i]));
		build_profile(&profile, &capture, PROFILE_WAVES);
		inspector = inspector_new(profile.code, &diag);
		for (u32 kernel = 0; kernel < profile.kernels.count; kernel++) {
			struct occupancy found = kernel_occupancy(&profile, inspector, kernel);
			u32 peak = profile.kernels.items[kernel].peak_waves;

			assert_true(found.known && found.mean <= peak);
			assert_in_range(peak, 1, found.limits[found.limiter]);
			full += peak == found.limits[found.limiter];
		}
		inspector_free(inspector);
		free_profile(&profile, &capture);
	}
	assert_true(full >= 4);
}

/* Long enough to take several pieces. */
static void alignment_survives_insertions_and_deletions(void **state __maybe_unused)
{
	enum {
		COUNT = 5000
	};
	static struct align_item a[COUNT], b[2 * COUNT];
	static u32 want[COUNT];
	u64 seed = 7;
	u32 count = 0;

	for (u32 i = 0; i < COUNT; i++) {
		a[i] = (struct align_item){ random_next(&seed), random_next(&seed), i, 0 };
		if (!random_below(&seed, 20)) {
			b[count] = (struct align_item){ 1, 1, count, 0 };
			count++;
		}
		want[i] = random_below(&seed, 20) ? count++ : NO_INDEX;
		if (want[i] != NO_INDEX)
			b[want[i]] = (struct align_item){ i % 3 ? a[i].strong : 2, a[i].weak,
							  want[i], 0 };
	}
	assert_int_equal(align_items(a, COUNT, b, count), 0);
	for (u32 i = 0; i < COUNT; i++)
		assert_int_equal(a[i].partner, want[i]);
}

static double normal(u64 *seed)
{
	double sum = 0;

	for (u32 i = 0; i < 12; i++)
		sum += random_below(seed, 1000000) / 1e6;
	return sum - 6;
}

/* Two sets of repeats of the same thing must pass for different once in twenty times. */
static void noise_covers_chance(void **state __maybe_unused)
{
	static const u32 counts[][SIDES] = { { 5, 5 }, { 1, 6 }, { 30, 12 } };
	const u32 trials = 4000;
	u64 seed = 3;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		u32 alarms = 0;

		for (u32 trial = 0; trial < trials; trial++) {
			struct repeats repeats[SIDES] = { 0 };
			struct estimate estimate;

			for (enum side side = 0; side < SIDES; side++) {
				for (u32 n = 0; n < counts[i][side]; n++)
					repeats_add(&repeats[side], 1000 + 70 * normal(&seed));
			}
			estimate = estimate_means(repeats);
			alarms += fabs(estimate.change) > estimate.noise;
		}
		assert_in_range(alarms, trials * 3 / 100, trials * 6 / 100);
	}
}

static void timed_queues_get_their_waves(void **state __maybe_unused)
{
	static const u64 submits[][2] = { { 1000, 1200 }, { 1100, 1300 }, { 1700, 1800 } };
	const struct profile_queue *queue;
	struct profile_queues queues;
	struct capture capture;
	struct profile profile;
	struct diag diag = { 0 };

	read_frame(&capture);
	*push(&capture.queues) = (struct queue){ .id = 0x55, .type = QUEUE_COMPUTE };
	for (u32 i = 0; i < ARRAY_SIZE(submits); i++)
		*push(&capture.queue_events) =
			(struct queue_event){ .command_buffer = 7 + i,
					      .begin_timestamp = submits[i][0],
					      .end_timestamp = submits[i][1] };
	push(&capture.queue_events)->kind = QUEUE_PRESENT;
	build_profile(&profile, &capture, PROFILE_MARKERS);
	assert_ok(profile_queues_build(&queues, &profile, &diag), &diag);

	assert_int_equal(queues.queues.count, 1);
	queue = queues.queues.items;
	assert_string_equal(queue->name, "compute 0");
	assert_int_equal(queue->events[QUEUE_SUBMIT], 3);
	assert_int_equal(queue->events[QUEUE_PRESENT], 1);
	assert_int_equal(queue->busy_ns, 4000);
	assert_int_equal(queue->span_ns, 8000);
	assert_int_equal(queue->waves.seen, 3);
	assert_int_equal(queue->cost.hits, profile.total.hits);
	profile_queues_free(&queues);
	free_profile(&profile, &capture);
}

/* Two samples a microsecond apart. L2 has two instances of its requests, and L0 never misses. */
static void add_counters(struct capture *capture)
{
	static const struct {
		enum counter_id id;
		u16 values[2];
	} counters[] = {
		{ COUNTER_L2_REQUESTS, { 60, 100 } }, { COUNTER_L2_REQUESTS, { 40, 200 } },
		{ COUNTER_L2_MISSES, { 10, 150 } },   { COUNTER_L0_REQUESTS, { 5, 5 } },
		{ COUNTER_L0_MISSES, { 0, 0 } },
	};
	static struct counter_series series[ARRAY_SIZE(counters)];
	static u8 bytes[2 * sizeof(u64) + ARRAY_SIZE(counters) * sizeof(counters->values)];

	for (u32 i = 0; i < ARRAY_SIZE(counters); i++) {
		u64 offset = 2 * sizeof(u64) + i * sizeof(counters->values);
		struct counter_event event;

		assert_true(counter_event_of(counters[i].id, GFX11, &event));
		series[i] = (struct counter_series){ .block = event.block,
						     .instance = i == 1,
						     .event = event.event,
						     .width = sizeof(u16),
						     .offset = offset,
						     .stride = sizeof(u16) };
		put_le16(bytes + offset, counters[i].values[0]);
		put_le16(bytes + offset + sizeof(u16), counters[i].values[1]);
	}
	capture->windows.items->shader_hz = NSEC_PER_SEC;
	*push(&capture->counter_sets) = (struct counter_set){
		.interval = 1000,
		.source = source_from_memory("counters", bytes, sizeof(bytes)),
		.sample_count = 2,
		.timestamp_stride = sizeof(u64),
		.series = series,
		.series_count = ARRAY_SIZE(series),
	};
}

static void rates_follow_from_counters(void **state __maybe_unused)
{
	const struct counter_sums *l2;
	struct counter_table table;
	struct capture capture;
	struct diag diag = { 0 };

	read_frame(&capture);
	add_counters(&capture);
	assert_ok(counter_table_build(&table, &capture, NULL,
				      &(struct counter_request){ .steps = 8 }, &diag),
		  &diag);
	l2 = &table.counters.items[1];
	assert_string_equal(l2->name, "l2_hit_rate");
	assert_int_equal(table.steps, 2);
	assert_near(l2->value, 60, 1e-9);
	assert_near(l2->steps[0], 90, 1e-9);
	assert_near(l2->steps[1], 50, 1e-9);
	assert_near(table.counters.items[2].steps[1], 300, 1e-9);
	counter_table_free(&table);
	capture_free(&capture);
}

static const char *run_sqtrace(const char *arguments)
{
	char *program = realpath(build_path("sqtrace"), NULL), *command;

	assert_true(asprintf(&command, "cd '%s' && COLUMNS=200 '%s' %s >out 2>&1",
			     scratch_path("."), program, arguments) > 0);
	assert_int_equal(system(command), 0);
	free(command);
	free(program);
	return (const char *)read_file(scratch_path("out"), NULL);
}

static void save_capture(struct capture *capture)
{
	struct diag diag = { 0 };

	assert_ok(data_write(capture, scratch_path(DATA_DEFAULT_PATH), &diag), &diag);
	capture_free(capture);
}

/* Perfetto's is not text, but its names are. */
static void assert_export_holds(const char *format, const char *text)
{
	const u8 *bytes;
	char *arguments;
	size_t size;

	assert_true(asprintf(&arguments, "convert --to %s -o export", format) > 0);
	run_sqtrace(arguments);
	free(arguments);
	bytes = read_file(scratch_path("export"), &size);
	if (!memmem(bytes, size, text, strlen(text)))
		fail_msg("--to %s does not say '%s'", format, text);
}

/* Only a recording can have these, so the trace language cannot say them. */
static void forced_clocks_and_dead_counters_are_stated(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_counters(&capture);
	capture.windows.items->clocks_forced = true;
	save_capture(&capture);

	assert_contains(run_sqtrace("report"), "1.00 GHz, measured in the trace; forced");
	assert_contains(run_sqtrace("report"), "l0 100% (suspect), l2 60%\n");
	assert_contains(run_sqtrace("report --by kernel"), "clocks were forced");
	assert_contains(run_sqtrace("report --by counter"), "1 counter never left 0");
	assert_contains(run_sqtrace("report --by counter --time 1us, --format csv"),
			"l2_hit_rate,50.0000,percent,300,1,rate,0,");
	assert_contains(run_sqtrace("diff frame " DATA_DEFAULT_PATH), "clocks were forced after");
}

/* Four slots, all filled, and a write pointer that has come round to the second. */
static void add_wrapped_ring(struct capture *capture)
{
	enum {
		LINE = 32,
		SLOTS = 4
	};
	static const struct counter_series series = { .width = sizeof(u16),
						      .offset = LINE + sizeof(u64),
						      .stride = LINE };
	static u8 ring[LINE + SLOTS * LINE];

	memset(ring, 1, sizeof(ring));
	put_le32(ring, 1);
	*push(&capture->counter_sets) = (struct counter_set){
		.source = source_from_memory("ring", ring, sizeof(ring)),
		.is_ring = true,
		.ring_size = sizeof(ring),
		.timestamp_offset = LINE,
		.timestamp_stride = LINE,
		.series = &series,
		.series_count = 1,
	};
}

static void a_wrapped_ring_is_stated_wherever_counters_show(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_wrapped_ring(&capture);
	save_capture(&capture);

	assert_contains(run_sqtrace("report"), "NOT WHOLE: a counter ring wrapped");
	assert_contains(run_sqtrace("report --by counter"), "only its last 4 samples are left");
	assert_contains(run_sqtrace("script --show counters"), "only its last 4 samples are left");
	assert_export_holds("html", "not whole: a counter ring wrapped");
	assert_export_holds("perfetto", "not whole: a counter ring wrapped");
	assert_export_holds("perfetto", "counter_ring_wrapped");
}

static void cut_counters_are_stated_in_the_exports(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_counters(&capture);
	capture.counter_sets.items->sample_count++;
	save_capture(&capture);

	assert_export_holds("html", "not whole: part of it is damaged");
	assert_export_holds("perfetto", "not whole: part of it is damaged");
	assert_export_holds("perfetto", "counters_damaged");
}

static void counters_alone_are_not_empty(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	capture.streams.count = 0;
	add_counters(&capture);
	save_capture(&capture);

	assert_contains(run_sqtrace("report --time 1s,"), "Health     ok");
	assert_export_holds("html", "\"caveat\":\"\"");
}

/* Each has a name of its own, and the one sample @value. */
static void add_derived(struct capture *capture, u32 count, double value)
{
	struct derived_item *items = pool_alloc(&capture->pool, count, sizeof(*items));
	u8 *bytes = pool_alloc(&capture->pool, count + 1, sizeof(u64));
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	for (u32 i = 0; i < count; i++) {
		items[i] = (struct derived_item){ .name = pool_printf(&capture->pool, "c%u", i),
						  .description = "",
						  .unit = UNIT_ITEMS };
		put_le64(bytes + (i + 1) * sizeof(u64), bits);
	}
	*push(&capture->derived_sets) = (struct derived_set){
		.sample_count = 1,
		.source = source_from_memory("derived", bytes, (count + 1) * sizeof(u64)),
		.value_offset = sizeof(u64),
		.items[DERIVED_COUNTER] = items,
		.counts[DERIVED_COUNTER] = count,
	};
}

static void too_many_counters_are_cut_aloud(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_derived(&capture, COUNTERS_MAX + 1, 1234567);
	save_capture(&capture);

	assert_contains(run_sqtrace("report --by counter"), "more than 1,024 different counters");
	assert_export_holds("html", "\"counterCount\":1024");
	assert_export_holds("html", "\"value\":1234567,");
}

static void a_huge_value_keeps_its_size(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_derived(&capture, 1, 1e300);
	save_capture(&capture);

	assert_contains(run_sqtrace("report --by counter"), " 1e+300 ");
	assert_contains(run_sqtrace("report --by counter --format json"), "\"value\":1e+300,");
}

/* Each must end well, and write no number that JSON lacks. */
static void run_every_view(void)
{
	static const char *const commands[] = {
		"report",
		"report --time 1us,",
		"report --format json --by kernel",
		"report --format json --by dispatch",
		"report --format json --by marker",
		"report --format json --by queue",
		"report --format json --by process",
		"report --format json --by line",
		"report --format json --by blame",
		"report --format json --by occupancy",
		"report --format json --by counter --time ,1s",
		"diff --format json " DATA_DEFAULT_PATH " " DATA_DEFAULT_PATH,
		"script --format json",
		"convert -o - --to html",
		"convert -o export --to perfetto",
		"convert -o export --to pprof",
		"convert -o export --to folded",
	};
	regex_t not_json;

	assert_int_equal(regcomp(&not_json, "[,:[]-?(nan|inf)[],}]", REG_EXTENDED | REG_NOSUB), 0);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!regexec(&not_json, run_sqtrace(commands[i]), 0, NULL, 0))
			fail_msg("%s writes nan or inf", commands[i]);
	}
	regfree(&not_json);
}

static void every_view_takes_a_capture_with_no_items(void **state __maybe_unused)
{
	struct capture capture = { 0 };

	save_capture(&capture);
	run_every_view();
}

static u64 extreme(u64 *seed)
{
	static const u64 values[] = { 0, 1, UINT32_MAX, INT64_MAX, UINT64_MAX };

	return values[random_below(seed, ARRAY_SIZE(values))];
}

static void every_view_takes_any_clocks_and_times(void **state __maybe_unused)
{
	static const double values[] = { NAN, INFINITY, -DBL_MAX, DBL_MAX };
	u64 seed = 1;

	for (u32 round = 0; round < 2 * ARRAY_SIZE(values); round++) {
		struct capture capture;

		read_frame(&capture);
		add_counters(&capture);
		add_derived(&capture, 2, values[round / 2]);
		add_derived(&capture, 2, values[round / 2]);
		capture.counter_sets.items->interval = (u32)extreme(&seed);
		capture.devices.items->timestamp_hz = extreme(&seed);
		capture.devices.items->max_shader_hz = extreme(&seed);
		assert_non_null(vec_push(&capture.windows));
		capture.windows.items[1] = capture.windows.items[0];
		capture.streams.items[1].window = 1;
		vec_for_each(window, &capture.windows) {
			window->number = extreme(&seed);
			window->begin_time = extreme(&seed);
			window->end_time = extreme(&seed);
			window->shader_hz = extreme(&seed);
		}
		save_capture(&capture);
		run_every_view();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_series_loses_no_cycle),
		cmocka_unit_test(any_time_becomes_a_whole_one),
		cmocka_unit_test(each_engine_keeps_its_own_clock),
		cmocka_unit_test(waves_over_time_add_up),
		cmocka_unit_test(a_wave_belongs_to_the_only_loader_of_its_code),
		cmocka_unit_test(the_scarcest_resource_limits),
		cmocka_unit_test(no_real_wave_passes_its_limit),
		cmocka_unit_test(alignment_survives_insertions_and_deletions),
		cmocka_unit_test(noise_covers_chance),
		cmocka_unit_test(timed_queues_get_their_waves),
		cmocka_unit_test(rates_follow_from_counters),
		cmocka_unit_test(forced_clocks_and_dead_counters_are_stated),
		cmocka_unit_test(a_wrapped_ring_is_stated_wherever_counters_show),
		cmocka_unit_test(cut_counters_are_stated_in_the_exports),
		cmocka_unit_test(counters_alone_are_not_empty),
		cmocka_unit_test(too_many_counters_are_cut_aloud),
		cmocka_unit_test(a_huge_value_keeps_its_size),
		cmocka_unit_test(every_view_takes_a_capture_with_no_items),
		cmocka_unit_test(every_view_takes_any_clocks_and_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
