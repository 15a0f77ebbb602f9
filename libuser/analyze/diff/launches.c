// SPDX-License-Identifier: MIT
/*
 * Launches of different sizes are not repeats of one another: their spread would drown any change.
 * So they are compared in groups of one size, by ratio, and each group counts for its part of the
 * time. What is left as noise is the relative scatter, which is taken to be the same at all sizes.
 */
#include "analyze/diff/launches.h"

#include <math.h>

/* Sizes within this factor are one, since the engines do not get exactly equal parts of a launch. */
#define SAME_SIZE 1.1
/* Times further apart than this are not repeats, even if nothing else tells them apart. */
#define SAME_TIME 2.0

static int compare_sizes(const void *first, const void *second)
{
	const struct timed_launch *a = first, *b = second;

	return cmp_int(a->size, b->size) ?: cmp_int(a->order, b->order);
}

static bool sizes_differ(const struct timed_launches *side)
{
	double least = INFINITY, most = 0;

	vec_for_each(launch, &side->launches) {
		least = fmin(least, launch->size);
		most = fmax(most, launch->size);
	}
	return most > least * SAME_SIZE;
}

static bool times_differ(const struct timed_launches *side)
{
	double least = INFINITY, most = 0;

	vec_for_each(launch, &side->launches) {
		least = fmin(least, launch->time);
		most = fmax(most, launch->time);
	}
	return most > least * SAME_TIME;
}

/* The sorted launches from *@next on that have one size. Moves *@next past them. */
static struct repeats take_group(const struct timed_launches *side, u32 *next)
{
	const struct timed_launch *launches = side->launches.items;
	double most = launches[*next].size * SAME_SIZE;
	struct repeats group = { 0 };

	do
		repeats_add(&group, launches[(*next)++].time);
	while (*next < side->launches.count && launches[*next].size <= most);
	return group;
}

/*
 * The k-th launch before with the k-th after. The spread of the ratios is the noise, unless every
 * launch gained or lost much the same time, as when a prologue changes.
 */
static struct estimate estimate_pairs(const struct timed_launches sides[SIDES],
				      const struct repeats all[SIDES])
{
	double before = repeats_mean(&all[BEFORE]), after = repeats_mean(&all[AFTER]);
	struct repeats ratios = { 0 }, steps = { 0 };
	double count = all[BEFORE].count;
	struct estimate scaled, shifted;

	for (u32 i = 0; i < sides[BEFORE].launches.count; i++) {
		double old = sides[BEFORE].launches.items[i].time;
		double new = sides[AFTER].launches.items[i].time;

		repeats_add(&ratios, log(fmax(new, 1) / fmax(old, 1)));
		repeats_add(&steps, new - old);
	}
	scaled = estimate_from(before, after,
			       sqrt(repeats_variance(&ratios) * all[AFTER].squares) / count,
			       count - 1);
	shifted = estimate_from(before, after, sqrt(repeats_variance(&steps) / count), count - 1);
	return shifted.noise < fmin(scaled.noise, fabs(shifted.change)) ? shifted : scaled;
}

/*
 * The smallest size before with the smallest after, and so on. The mean after is for the mix of
 * sizes before. Gives false unless both sides have as many sizes, and some launch has a repeat.
 */
static bool estimate_groups(const struct timed_launches sides[SIDES],
			    const struct repeats all[SIDES], struct estimate *estimate)
{
	double after = 0, weights = 0, scatter = 0, freedom = 0;
	u32 next[SIDES] = { 0 };

	while (next[BEFORE] < all[BEFORE].count && next[AFTER] < all[AFTER].count) {
		struct repeats group[SIDES];
		double part;

		for (enum side side = 0; side < SIDES; side++) {
			struct repeats *own = &group[side];

			*own = take_group(&sides[side], &next[side]);
			if (own->count > 1 && own->sum > 0)
				scatter += (own->count - 1) * repeats_variance(own) /
					   pow(repeats_mean(own), 2);
			freedom += own->count - 1;
		}
		part = repeats_mean(&group[AFTER]) * group[BEFORE].count / all[BEFORE].count;
		after += part;
		weights += part * part * (1 / group[BEFORE].count + 1 / group[AFTER].count);
	}
	if (next[BEFORE] < all[BEFORE].count || next[AFTER] < all[AFTER].count || freedom < 1)
		return false;
	*estimate = estimate_from(repeats_mean(&all[BEFORE]), after,
				  sqrt(weights * scatter / freedom), freedom);
	return true;
}

struct estimate estimate_launches(struct timed_launches sides[SIDES])
{
	bool mixed = sizes_differ(&sides[BEFORE]) && sizes_differ(&sides[AFTER]);
	struct repeats all[SIDES] = { 0 };
	struct estimate estimate;

	for (enum side side = 0; side < SIDES; side++) {
		vec_for_each(launch, &sides[side].launches)
			repeats_add(&all[side], launch->time);
		if (mixed)
			vec_sort(&sides[side].launches, compare_sizes);
	}
	if (sides[BEFORE].launches.count == sides[AFTER].launches.count &&
	    (mixed || (times_differ(&sides[BEFORE]) && times_differ(&sides[AFTER]))))
		return estimate_pairs(sides, all);
	if (mixed && estimate_groups(sides, all, &estimate))
		return estimate;
	return estimate_means(all);
}
