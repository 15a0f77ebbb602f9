// SPDX-License-Identifier: MIT
#include "unit/frame.h"

#include <math.h>

#include "analyze/counters.h"
#include "analyze/occupancy.h"
#include "analyze/queues.h"

#define assert_near(value, want, tolerance) assert_true(fabs((value) - (want)) <= (tolerance))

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

static void stamp(struct clock_map *clock_map, u32 stream, u64 cycle, u64 ticks)
{
	struct trace_event event = { .kind = TRACE_REALTIME, .time = cycle, .realtime = ticks };

	assert_int_equal(clock_map_add_stamp(clock_map, stream, &event), 0);
}

static void each_engine_keeps_its_own_clock(void **state __maybe_unused)
{
	struct trace_summary summary = { .cycles = 3000000 };
	struct clock_map clock_map;
	struct capture capture;
	struct diag diag = { 0 };

	read_frame(&capture);
	assert_ok(clock_map_init(&clock_map, &capture, &diag), &diag);
	/* 2 GHz for a millisecond, then 1 GHz. */
	for (u64 tick = 0; tick <= 200000; tick += 10)
		stamp(&clock_map, 0, tick <= 100000 ? 20 * tick : 1000000 + 10 * tick, 5000 + tick);
	/* A microsecond later, at 1 GHz; then realtime starts over, as in a joined trace. */
	stamp(&clock_map, 1, 0, 5100);
	stamp(&clock_map, 1, 10000, 6100);
	stamp(&clock_map, 1, 20000, 5100);
	stamp(&clock_map, 1, 30000, 6101);
	clock_map_end_stream(&clock_map, 0, &summary);
	clock_map_end_stream(&clock_map, 1, &summary);
	assert_ok(clock_map_finish(&clock_map, &diag), &diag);

	assert_true(clock_map.streams[0].clock.points.count < 200);
	assert_near(clock_map_ns(&clock_map, 0, 1000000), 500000, 1);
	assert_near(clock_map_ns(&clock_map, 0, 2500000), 1500000, 1);
	assert_near(clock_map_ns(&clock_map, 1, 30000), 31000, 1);
	assert_int_equal(clock_map_cycle(&clock_map, 1, 6000), 5000);
	clock_map_free(&clock_map);
	capture_free(&capture);
}

static void waves_over_time_add_up(void **state __maybe_unused)
{
	struct capture capture;
	struct profile profile;
	double waves[30], sum = 0;

	read_frame(&capture);
	build_profile(&profile, &capture, PROFILE_OCCUPANCY);
	assert_int_equal(profile.clock_map.end_ns, 3000);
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

static struct occupancy limits_of(struct kernel_resources resources, const struct target *target)
{
	struct occupancy occupancy = { .resources = resources };

	occupancy_find_limits(&occupancy, target);
	return occupancy;
}

/* Meeting every need lets the next waves in, and missing any one by a little does not. */
static void check_next_wave(struct kernel_resources uses, const struct target *target)
{
	struct occupancy now = limits_of(uses, target), then;
	struct kernel_resources met = uses;

	if (!now.next.waves)
		return;
	assert_true(now.next.waves > now.limits[now.limiter]);
	met.allocated_vgprs = now.next.vgprs ?: uses.allocated_vgprs;
	met.sgprs = now.next.sgprs ?: uses.sgprs;
	met.lds_bytes = now.next.lds_bytes ?: uses.lds_bytes;
	then = limits_of(met, target);
	assert_true(then.limits[then.limiter] >= now.next.waves);
	for (enum limiter missed = LIMITER_VGPRS; missed <= LIMITER_LDS; missed++) {
		struct kernel_resources near = met;

		if (!(now.limiters & BIT(missed)))
			continue;
		near.allocated_vgprs += missed == LIMITER_VGPRS;
		near.sgprs += missed == LIMITER_SGPRS;
		near.lds_bytes += missed == LIMITER_LDS;
		then = limits_of(near, target);
		assert_true(then.limits[then.limiter] < now.next.waves);
	}
}

static void the_next_wave_needs_just_what_is_said(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx900", "gfx942", "gfx950", "gfx1030", "gfx1201" };
	struct kernel_resources both = { .wave_size = 64,
					 .allocated_vgprs = 200,
					 .lds_bytes = 30 << 10,
					 .workgroup_size = 256 };

	assert_int_equal(limits_of(both, target_by_name("gfx942")).limiters,
			 BIT(LIMITER_VGPRS) | BIT(LIMITER_LDS));
	for (u32 i = 0; i < 5000; i++) {
		const struct target *target = target_by_name(names[i % ARRAY_SIZE(names)]);

		check_next_wave(
			(struct kernel_resources){
				.wave_size = target_is_rdna(target) && i % 2 ? 32 : 64,
				.allocated_vgprs = 1 + i * 37 % 127,
				.sgprs = 16 + i % 89,
				.lds_bytes = i % 3 * (i * 101 % 32749),
				.workgroup_size = 64 * (1 + i % 7),
				.wgp_mode = target_is_rdna(target) && i % 11 > 4 },
			target);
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
	vec_free(&queues.queues);
	free_profile(&profile, &capture);
}

static void rates_follow_from_counters(void **state __maybe_unused)
{
	const struct counter_sums *l2;
	struct counter_table table;
	struct profile profile;
	struct capture capture;
	struct diag diag = { 0 };

	read_frame(&capture);
	add_counters(&capture);
	build_profile(&profile, &capture, PROFILE_COUNTERS);
	assert_ok(counter_table_build(&table, &profile, 8, &diag), &diag);
	l2 = &table.counters.items[1];
	assert_string_equal(l2->name, "l2_hit_rate");
	assert_int_equal(table.steps, 2);
	assert_near(l2->value, 60, 1e-9);
	assert_near(l2->steps[0], 90, 1e-9);
	assert_near(l2->steps[1], 50, 1e-9);
	assert_near(table.counters.items[2].steps[1], 300, 1e-9);
	counter_table_free(&table);
	free_profile(&profile, &capture);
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
		cmocka_unit_test(the_next_wave_needs_just_what_is_said),
		cmocka_unit_test(no_real_wave_passes_its_limit),
		cmocka_unit_test(timed_queues_get_their_waves),
		cmocka_unit_test(rates_follow_from_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
