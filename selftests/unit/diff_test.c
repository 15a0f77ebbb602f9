// SPDX-License-Identifier: MIT
#include "unit/frame.h"

#include <math.h>

#include "analyze/diff/align.h"
#include "analyze/diff/launches.h"

#define LIMIT 3.0
#define TRIALS 500U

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
		a[i] = (struct align_item){ random_next(&seed), random_next(&seed), i, 0, 0 };
		if (!random_below(&seed, 20)) {
			b[count] = (struct align_item){ 1, 1, count, 0, 0 };
			count++;
		}
		want[i] = random_below(&seed, 20) ? count++ : NO_INDEX;
		if (want[i] != NO_INDEX)
			b[want[i]] = (struct align_item){ i % 3 ? a[i].strong : 2, a[i].weak,
							  want[i], 0, 0 };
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

static void what_moved_keeps_its_partner(void **state __maybe_unused)
{
	enum {
		WAIT = 1,
		ADD,
		MUL,
		LOAD,
		STORE
	};
	/* A wait moves past two others, onto a new wait. A load moves and gets other registers. */
	struct align_item a[] = {
		{ 40, LOAD, 0, 0, 8 }, { 10, WAIT, 1, 0, 8 },  { 20, ADD, 2, 0, 8 },
		{ 30, MUL, 3, 0, 8 },  { 50, STORE, 4, 0, 8 },
	};
	struct align_item b[] = {
		{ 11, WAIT, 0, 0, 8 }, { 20, ADD, 1, 0, 8 },  { 30, MUL, 2, 0, 8 },
		{ 10, WAIT, 3, 0, 8 }, { 41, LOAD, 4, 0, 8 },
	};
	static const u32 want[] = { 4, 3, 1, 2, NO_INDEX };

	assert_int_equal(align_items(a, ARRAY_SIZE(a), b, ARRAY_SIZE(b)), 0);
	for (size_t i = 0; i < ARRAY_SIZE(a); i++)
		assert_int_equal(a[i].partner, want[i]);
	assert_int_equal(b[0].partner, NO_INDEX);
}

/* A program that launches a kernel, run some times on each side. */
struct experiment {
	u32 launches; /* in a run */
	u32 sizes;    /* each three times the last */
	u32 runs[SIDES];
	bool size_is_hidden;
};

static const struct experiment experiments[] = {
	{ 20, 1, { 1, 1 }, false }, { 20, 2, { 1, 1 }, false }, { 8, 8, { 1, 1 }, false },
	{ 20, 4, { 1, 1 }, true },  { 6, 1, { 3, 1 }, false },	{ 6, 3, { 2, 3 }, false },
};

/* Every launch after takes @ratio as long, and each strays by a part @scatter of its time. */
static struct estimate run(const struct experiment *experiment, double ratio, double scatter,
			   u64 *seed)
{
	struct timed_launches sides[SIDES] = { 0 };
	struct estimate estimate;

	for (enum side side = 0; side < SIDES; side++) {
		/* Where sizes can be seen, the program may launch them in another order. */
		u32 first = experiment->size_is_hidden ? 0 : side;

		for (u32 i = 0; i < experiment->launches * experiment->runs[side]; i++) {
			double size = pow(3, (first + i) % experiment->sizes);

			*push(&sides[side].launches) = (struct timed_launch){
				.time = 1e4 * size * pow(ratio, side) *
					(1 + scatter * normal(seed)),
				.size = experiment->size_is_hidden ? 1 : size * (1 + side),
				.order = i,
			};
		}
	}
	estimate = estimate_launches(sides);
	vec_free(&sides[BEFORE].launches);
	vec_free(&sides[AFTER].launches);
	return estimate;
}

static void noise_covers_the_true_change_at_any_mix_of_sizes(void **state __maybe_unused)
{
	u64 seed = 5;

	for (size_t i = 0; i < ARRAY_SIZE(experiments); i++) {
		u32 misses = 0;

		for (u32 trial = 0; trial < 2 * TRIALS; trial++) {
			struct estimate estimate = run(&experiments[i], 1.1, 0.03, &seed);

			misses += !(fabs(estimate.change - 10) <= estimate.noise);
		}
		assert_in_range(misses, 2 * TRIALS / 100, 2 * TRIALS * 8 / 100);
	}
}

static u32 count_results(const struct experiment *experiment, double ratio, double scatter,
			 enum gate_result wanted, u64 *seed)
{
	u32 count = 0;

	for (u32 trial = 0; trial < TRIALS; trial++) {
		struct estimate estimate = run(experiment, ratio, scatter, seed);

		count += estimate_against(&estimate, LIMIT) == wanted;
	}
	return count;
}

static void the_gate_passes_repeats_and_stops_regressions(void **state __maybe_unused)
{
	u64 seed = 7;

	for (size_t i = 0; i < ARRAY_SIZE(experiments); i++) {
		const struct experiment *experiment = &experiments[i];

		assert_int_equal(count_results(experiment, 1, 0.005, GATE_PASS, &seed), TRIALS);
		assert_int_equal(count_results(experiment, 0.5, 0.05, GATE_PASS, &seed), TRIALS);
		assert_int_equal(count_results(experiment, 2, 0.03, GATE_FAIL, &seed), TRIALS);
		/* However great the noise, it seldom lets a regression pass. */
		assert_in_range(count_results(experiment, 1.05, 0.2, GATE_PASS, &seed), 0,
				TRIALS * 5 / 100);
	}
}

static void the_runs_asked_for_bring_the_noise_to_the_limit(void **state __maybe_unused)
{
	struct experiment experiment = { 20, 2, { 1, 1 }, false };
	struct repeats ratios = { 0 };
	u64 seed = 11;

	for (u32 trial = 0; trial < TRIALS; trial++) {
		struct estimate estimate;

		experiment.runs[BEFORE] = experiment.runs[AFTER] = 1;
		estimate = run(&experiment, 1, 0.15, &seed);
		estimate.change = 0;
		assert_int_equal(estimate_against(&estimate, LIMIT), GATE_UNDECIDED);
		experiment.runs[BEFORE] = estimate_repeats_needed(&estimate, LIMIT);
		experiment.runs[AFTER] = experiment.runs[BEFORE];
		repeats_add(&ratios, run(&experiment, 1, 0.15, &seed).noise / LIMIT);
	}
	assert_in_range((u32)(100 * repeats_mean(&ratios)), 90, 110);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(alignment_survives_insertions_and_deletions),
		cmocka_unit_test(what_moved_keeps_its_partner),
		cmocka_unit_test(noise_covers_chance),
		cmocka_unit_test(noise_covers_the_true_change_at_any_mix_of_sizes),
		cmocka_unit_test(the_gate_passes_repeats_and_stops_regressions),
		cmocka_unit_test(the_runs_asked_for_bring_the_noise_to_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
