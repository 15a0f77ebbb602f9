// SPDX-License-Identifier: MIT
/* Pairs the kernels of two profiles, and judges each pair. */
#include <math.h>
#include <string.h>

#include "analyze/diff.h"
#include "analyze/place.h"
#include "base/map.h"
#include "code/symbolize/names.h"

/* A kernel with less of the samples than this may be missed by chance. */
#define STRAY_PERCENT 1.0
#define BASE_NAME_WIDTH 256

/* Each pairs what those before it left over. */
enum match_rule {
	MATCH_CODE,	 /* name and instructions: tells apart the variants of a JIT */
	MATCH_NAME,	 /* in order, if several have it */
	MATCH_BASE_NAME, /* without template arguments, if only one on each side has it */
	MATCH_RULES,
};

struct matcher {
	struct diff *diff;
	u32 *pair_of[SIDES]; /* each kernel's place in the diff, or NO_INDEX */
	u64 *keys[SIDES];
};

const char *diff_verdict_name(enum diff_verdict verdict)
{
	static const char *const names[] = {
		[DIFF_SLOWER] = "slower",   [DIFF_ADDED] = "added",
		[DIFF_REMOVED] = "removed", [DIFF_INCOMPARABLE] = "incomparable",
		[DIFF_FASTER] = "faster",   [DIFF_NOISE] = "noise",
		[DIFF_SAME] = "same",	    [DIFF_CALLED] = "called",
	};

	return names[verdict];
}

static u64 code_key(const struct profile *profile, const struct profile_kernel *kernel)
{
	const struct code_symbol *symbol = kernel_symbol(profile->code, kernel->entry);
	const struct target *target;
	size_t size;
	const u8 *bytes = symbol ? code_bytes(profile->capture, profile->code, kernel->entry, &size,
					      &target)
				 : NULL;

	return bytes ? hash_bytes(bytes, min(size, symbol->size)).low : 0;
}

static int key_of(const struct profile *profile, const struct profile_kernel *kernel,
		  enum match_rule rule, u64 *key)
{
	char *base;

	if (rule != MATCH_BASE_NAME) {
		*key = hash_bytes(kernel->name, strlen(kernel->name)).low +
		       (rule == MATCH_CODE ? code_key(profile, kernel) : 0);
		return 0;
	}
	base = name_shorten(kernel->name, BASE_NAME_WIDTH);
	if (!base)
		return -ENOMEM;
	*key = hash_bytes(base, strcspn(base, "<")).low;
	free(base);
	return 0;
}

static int add_pair(struct matcher *matcher, u32 before, u32 after, bool renamed)
{
	struct diff_kernel *pair = vec_push(&matcher->diff->kernels);

	if (!pair)
		return -ENOMEM;
	*pair = (struct diff_kernel){ .kernel = { before, after }, .renamed = renamed };
	for (enum side side = 0; side < SIDES; side++) {
		if (pair->kernel[side] != NO_INDEX)
			matcher->pair_of[side][pair->kernel[side]] =
				vec_index(&matcher->diff->kernels, pair);
	}
	return 0;
}

/* Files each kernel that is left under its key and its turn among those with that key. */
static int file_kernels(struct matcher *matcher, enum side side, enum match_rule rule,
			struct map *filed)
{
	const struct profile *profile = matcher->diff->profiles[side];
	const u64 counted = UINT64_MAX;

	for (u32 i = 0; i < profile->kernels.count; i++) {
		u64 *key = &matcher->keys[side][i];
		u32 turn;

		if (matcher->pair_of[side][i] != NO_INDEX)
			continue;
		if (key_of(profile, &profile->kernels.items[i], rule, key))
			return -ENOMEM;
		turn = map_get(filed, *key, counted) + 1;
		if (map_set(filed, *key, counted, turn) || map_set(filed, *key, turn, i))
			return -ENOMEM;
	}
	return 0;
}

static int pair_filed(struct matcher *matcher, enum match_rule rule, const struct map filed[SIDES])
{
	for (u32 i = 0; i < matcher->diff->profiles[BEFORE]->kernels.count; i++) {
		u64 key = matcher->keys[BEFORE][i];

		if (matcher->pair_of[BEFORE][i] != NO_INDEX || map_get(&filed[BEFORE], key, 0) != i)
			continue;
		if (rule == MATCH_BASE_NAME && (map_get(&filed[BEFORE], key, 1) != NO_INDEX ||
						map_get(&filed[AFTER], key, 1) != NO_INDEX))
			continue;
		for (u32 turn = 0;; turn++) {
			u32 before = map_get(&filed[BEFORE], key, turn);
			u32 after = map_get(&filed[AFTER], key, turn);

			if (before == NO_INDEX || after == NO_INDEX)
				break;
			if (add_pair(matcher, before, after, rule == MATCH_BASE_NAME))
				return -ENOMEM;
		}
	}
	return 0;
}

static int match_kernels(struct matcher *matcher)
{
	int err = 0;

	for (enum match_rule rule = 0; !err && rule < MATCH_RULES; rule++) {
		struct map filed[SIDES] = { 0 };

		err = file_kernels(matcher, BEFORE, rule, &filed[BEFORE]) ?:
		      file_kernels(matcher, AFTER, rule, &filed[AFTER]) ?:
		      pair_filed(matcher, rule, filed);
		map_free(&filed[BEFORE]);
		map_free(&filed[AFTER]);
	}
	for (enum side side = 0; side < SIDES; side++) {
		for (u32 i = 0; !err && i < matcher->diff->profiles[side]->kernels.count; i++) {
			if (matcher->pair_of[side][i] == NO_INDEX)
				err = add_pair(matcher, side == BEFORE ? i : NO_INDEX,
					       side == AFTER ? i : NO_INDEX, false);
		}
	}
	return err;
}

/* One kernel's dispatches on both sides. */
struct measures {
	VEC(const struct profile_dispatch *) dispatches[SIDES];
};

static int gather_dispatches(const struct matcher *matcher, struct measures *measures)
{
	for (enum side side = 0; side < SIDES; side++) {
		vec_for_each(dispatch, &matcher->diff->profiles[side]->dispatches) {
			struct measures *kernel =
				&measures[matcher->pair_of[side][dispatch->kernel]];

			if (!dispatch->waves.seen)
				continue;
			if (!vec_push(&kernel->dispatches[side]))
				return -ENOMEM;
			*vec_last(&kernel->dispatches[side]) = dispatch;
		}
	}
	return 0;
}

static bool differ_in_size(const struct measures *measures)
{
	vec_for_each(dispatch, &measures->dispatches[BEFORE]) {
		if ((*dispatch)->waves.seen != measures->dispatches[BEFORE].items[0]->waves.seen)
			return true;
	}
	return false;
}

/*
 * Launches of different sizes are not repeats of one another. If both runs made as many, the
 * differences between the first ones, the second ones and so on still are.
 */
static struct estimate estimate_dispatches(const struct measures *measures, bool in_ns)
{
	struct repeats repeats[SIDES] = { 0 }, differences = { 0 };
	u32 before = measures->dispatches[BEFORE].count, after = measures->dispatches[AFTER].count;

	for (u32 i = 0; i < max(before, after); i++) {
		double values[SIDES] = { 0 };

		for (enum side side = 0; side < SIDES; side++) {
			const struct profile_dispatch *dispatch;

			if (i >= measures->dispatches[side].count)
				continue;
			dispatch = measures->dispatches[side].items[i];
			values[side] = (double)(in_ns ? dispatch->duration_ns : dispatch->cycles);
			repeats_add(&repeats[side], values[side]);
		}
		repeats_add(&differences, values[AFTER] - values[BEFORE]);
	}
	if (before == after && differ_in_size(measures))
		return estimate_pairs(repeats, &differences);
	return estimate_means(repeats);
}

static void measure(const struct diff *diff, struct diff_kernel *pair,
		    const struct measures *measures)
{
	struct repeats engines[SIDES] = { 0 };
	u64 samples[SIDES] = { 0 };
	u32 inputs[SIDES];

	for (enum side side = 0; side < SIDES; side++) {
		const struct profile *profile = diff->profiles[side];
		u64 waves = 0;

		vec_for_each(dispatch, &measures->dispatches[side]) {
			engines[side].count += (*dispatch)->engines;
			engines[side].sum += (*dispatch)->engine_means;
			engines[side].squares += (*dispatch)->engine_squares;
			waves += (*dispatch)->waves.seen;
		}
		pair->waves[side] = (double)waves / measures->dispatches[side].count;
		inputs[side] = max(profile->capture->origins.count, 1U);
		if (pair->kernel[side] != NO_INDEX)
			samples[side] = profile->kernels.items[pair->kernel[side]].cost.samples;
	}
	pair->cycles = estimate_dispatches(measures, false);
	pair->duration_ns = estimate_dispatches(measures, true);
	pair->wave_cycles = estimate_means(engines);
	pair->samples = estimate_counts(samples, inputs);
	pair->by_samples = !(engines[BEFORE].count > 0 && engines[AFTER].count > 0) &&
			   diff->profiles[BEFORE]->samples.valid &&
			   diff->profiles[AFTER]->samples.valid && samples[BEFORE] + samples[AFTER];
}

static enum diff_verdict judge(const struct diff *diff, const struct diff_kernel *pair)
{
	const struct estimate *estimate = diff_measure(pair);
	bool traced = diff->profiles[BEFORE]->waves.seen && diff->profiles[AFTER]->waves.seen;

	if (!pair->by_samples && traced && isnan(pair->waves[BEFORE]) && isnan(pair->waves[AFTER]))
		return DIFF_CALLED;
	if (pair->kernel[BEFORE] == NO_INDEX || pair->kernel[AFTER] == NO_INDEX)
		return pair->kernel[BEFORE] == NO_INDEX ? DIFF_ADDED : DIFF_REMOVED;
	if (isnan(estimate->change))
		return DIFF_INCOMPARABLE;
	if (estimate->change == 0)
		return DIFF_SAME;
	if (fabs(estimate->change) <= estimate->noise)
		return DIFF_NOISE;
	return estimate->change > 0 ? DIFF_SLOWER : DIFF_FASTER;
}

bool diff_is_unmatched(const struct diff *diff, const struct diff_kernel *pair)
{
	enum side side = pair->verdict == DIFF_ADDED ? AFTER : BEFORE;
	const struct profile *profile = diff->profiles[side];
	const struct profile_kernel *kernel;

	if (pair->verdict != DIFF_ADDED && pair->verdict != DIFF_REMOVED)
		return pair->verdict == DIFF_INCOMPARABLE;
	kernel = &profile->kernels.items[pair->kernel[side]];
	return kernel->dispatches ||
	       percent_of(kernel->cost.samples, profile->total.samples) >= STRAY_PERCENT;
}

static double weight_of(const struct diff_kernel *pair)
{
	const double *means = diff_measure(pair)->mean;

	return fabs(fmax(means[AFTER], 0) - fmax(means[BEFORE], 0));
}

static double size_of(const struct diff_kernel *pair)
{
	return fmax(diff_measure(pair)->mean[BEFORE], 0);
}

static int compare_pairs(const void *first, const void *second)
{
	const struct diff_kernel *a = first, *b = second;

	if (a->verdict != b->verdict)
		return cmp_int(a->verdict, b->verdict);
	return cmp_int(weight_of(b), weight_of(a)) ?: cmp_int(size_of(b), size_of(a)) ?: cmp_int(a->kernel[BEFORE], b->kernel[BEFORE]) ?:
	       cmp_int(a->kernel[AFTER], b->kernel[AFTER]);
}

static int judge_all(const struct matcher *matcher)
{
	struct diff *diff = matcher->diff;
	struct measures *measures = calloc(diff->kernels.count + 1, sizeof(*measures));
	int err;

	if (!measures)
		return -ENOMEM;
	err = gather_dispatches(matcher, measures);
	vec_for_each(pair, &diff->kernels) {
		struct measures *own = &measures[vec_index(&diff->kernels, pair)];

		measure(diff, pair, own);
		pair->verdict = judge(diff, pair);
		vec_free(&own->dispatches[BEFORE]);
		vec_free(&own->dispatches[AFTER]);
	}
	free(measures);
	vec_sort(&diff->kernels, compare_pairs);
	return err;
}

int diff_build(struct diff *diff, const struct profile *before, const struct profile *after,
	       struct diag *diag)
{
	struct matcher matcher = { .diff = diff };
	struct pool pool = { 0 };
	int err = 0;

	*diff = (struct diff){ .profiles = { before, after } };
	for (enum side side = 0; !err && side < SIDES; side++) {
		size_t count = (size_t)diff->profiles[side]->kernels.count + 1;

		matcher.pair_of[side] = pool_alloc(&pool, count, sizeof(u32));
		matcher.keys[side] = pool_alloc(&pool, count, sizeof(u64));
		if (matcher.pair_of[side] && matcher.keys[side])
			memset(matcher.pair_of[side], UINT8_MAX, count * sizeof(u32));
		else
			err = -ENOMEM;
	}
	err = err ?: match_kernels(&matcher) ?: judge_all(&matcher);
	pool_free(&pool);
	return err ? diag_no_memory(diag) : 0;
}

void diff_free(struct diff *diff)
{
	vec_free(&diff->kernels);
}
