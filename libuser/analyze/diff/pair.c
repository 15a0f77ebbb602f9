// SPDX-License-Identifier: MIT
/* Pairs the kernels of two profiles. */
#include <math.h>
#include <string.h>

#include "analyze/diff/diff.h"
#include "analyze/place.h"
#include "base/map.h"
#include "code/symbolize/names.h"

#define BASE_NAME_WIDTH 256

struct matcher {
	struct diff *diff;
	u32 *pair_of[SIDES]; /* each kernel's place in the diff, or NO_INDEX */
	u32 *order[SIDES];   /* the kernels, by their first launch */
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

/* 0 if its bytes are not known. */
static u64 code_key(const struct profile *profile, const struct profile_kernel *kernel)
{
	const struct code_symbol *symbol = kernel_symbol(profile->code, kernel->entry);
	const struct target *target;
	size_t size;
	const u8 *bytes = symbol ? code_bytes(profile->capture, profile->code, kernel->entry, &size,
					      &target)
				 : NULL;

	return bytes && symbol->size ? hash_bytes(bytes, min(size, symbol->size)).low : 0;
}

static int key_of(const struct profile *profile, const struct profile_kernel *kernel,
		  enum diff_match rule, u64 *key)
{
	char *base;

	*key = hash_bytes(kernel->name, strlen(kernel->name)).low;
	if (rule == MATCH_CODE) {
		u64 code = code_key(profile, kernel);

		*key = code ? *key + code : 0;
	}
	if (rule != MATCH_BASE_NAME)
		return 0;
	base = name_shorten(kernel->name, BASE_NAME_WIDTH);
	if (!base)
		return -ENOMEM;
	*key = hash_bytes(base, strcspn(base, "<")).low;
	free(base);
	return 0;
}

static int add_pair(struct matcher *matcher, u32 before, u32 after, enum diff_match match)
{
	const u32 kernels[SIDES] = { before, after };

	for (enum side side = 0; side < SIDES; side++) {
		if (kernels[side] != NO_INDEX)
			matcher->pair_of[side][kernels[side]] = matcher->diff->kernels.count;
	}
	return vec_add(&matcher->diff->kernels, { .kernel = { before, after }, .match = match });
}

/* Files each kernel that is left under its key and its turn among those with that key. */
static int file_kernels(struct matcher *matcher, enum side side, enum diff_match rule,
			struct map *filed)
{
	const struct profile *profile = matcher->diff->profiles[side];
	const u64 counted = UINT64_MAX;

	for (u32 place = 0; place < profile->kernels.count; place++) {
		u32 i = matcher->order[side][place], turn;
		u64 *key = &matcher->keys[side][i];

		if (matcher->pair_of[side][i] != NO_INDEX)
			continue;
		if (key_of(profile, &profile->kernels.items[i], rule, key))
			return -ENOMEM;
		if (rule == MATCH_CODE && !*key)
			continue;
		turn = map_get(filed, *key, counted) + 1;
		if (map_set(filed, *key, counted, turn) || map_set(filed, *key, turn, i))
			return -ENOMEM;
	}
	return 0;
}

static int pair_filed(struct matcher *matcher, enum diff_match rule, const struct map filed[SIDES])
{
	for (u32 i = 0; i < matcher->diff->profiles[BEFORE]->kernels.count; i++) {
		u64 key = matcher->keys[BEFORE][i];
		bool several = map_get(&filed[BEFORE], key, 1) != NO_INDEX ||
			       map_get(&filed[AFTER], key, 1) != NO_INDEX;

		if (matcher->pair_of[BEFORE][i] != NO_INDEX || map_get(&filed[BEFORE], key, 0) != i)
			continue;
		if (rule == MATCH_BASE_NAME && several)
			continue;
		for (u32 turn = 0;; turn++) {
			u32 before = map_get(&filed[BEFORE], key, turn);
			u32 after = map_get(&filed[AFTER], key, turn);

			if (before == NO_INDEX || after == NO_INDEX)
				break;
			if (add_pair(matcher, before, after,
				     rule == MATCH_NAME && several ? MATCH_ORDER : rule))
				return -ENOMEM;
		}
	}
	return 0;
}

/* Each rule pairs what those before it left over. */
static int match_kernels(struct matcher *matcher)
{
	int err = 0;

	for (enum diff_match rule = 0; !err && rule <= MATCH_BASE_NAME; rule++) {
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
					       side == AFTER ? i : NO_INDEX, MATCH_NONE);
		}
	}
	return err;
}

/* A program launches its kernels in a steadier order than it loads them in. */
static int order_kernels(const struct profile *profile, u32 *order)
{
	bool *placed = calloc((size_t)profile->kernels.count + 1, sizeof(*placed));

	if (!placed)
		return -ENOMEM;
	compact_for_each(dispatch, &profile->dispatches) {
		if (!placed[dispatch->kernel])
			*order++ = dispatch->kernel;
		placed[dispatch->kernel] = true;
	}
	for (u32 i = 0; i < profile->kernels.count; i++) {
		if (!placed[i])
			*order++ = i;
	}
	free(placed);
	return 0;
}

static double weight_of(const struct diff_kernel *pair)
{
	const double *means = pair->by_samples ? pair->samples.mean : pair->total.mean;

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
		matcher.order[side] = pool_alloc(&pool, count, sizeof(u32));
		if (!matcher.pair_of[side] || !matcher.keys[side] || !matcher.order[side] ||
		    order_kernels(diff->profiles[side], matcher.order[side]))
			err = -ENOMEM;
		else
			memset(matcher.pair_of[side], UINT8_MAX, count * sizeof(u32));
	}
	err = err ?: match_kernels(&matcher) ?: diff_measure_all(diff);
	vec_sort(&diff->kernels, compare_pairs);
	pool_free(&pool);
	return err ? diag_no_memory(diag) : 0;
}

void diff_free(struct diff *diff)
{
	vec_free(&diff->kernels);
}
