// SPDX-License-Identifier: MIT
#include <math.h>

#include "analyze/cost.h"
#include "analyze/diff/estimate.h"

/* Student's t for 95%. Past the table, the first term of its series is within 1%. */
static double student(double freedom)
{
	static const double values[] = { 12.706, 4.303, 3.182, 2.776, 2.571,
					 2.447,	 2.365, 2.306, 2.262, 2.228 };
	const size_t known = ARRAY_SIZE(values);

	if (freedom < (double)known + 1)
		return values[(size_t)fmax(freedom, 1) - 1];
	return Z_95 + (pow(Z_95, 3) + Z_95) / (4 * freedom);
}

double repeats_variance(const struct repeats *repeats)
{
	return fmax(repeats->squares - repeats->sum * repeats->sum / repeats->count, 0) /
	       (repeats->count - 1);
}

struct estimate estimate_from(double before, double after, double error, double freedom)
{
	return (struct estimate){ .mean = { before, after },
				  .change = after == before ? 0 : 100 * (after - before) / before,
				  .noise = 100 * student(freedom) * error / before,
				  .freedom = freedom };
}

struct estimate estimate_like(const struct estimate *model, double before, double after)
{
	struct estimate estimate = estimate_from(before, after, NAN, model->freedom);

	estimate.noise = model->noise * (100 + estimate.change) / (100 + model->change);
	return estimate;
}

/* Welch's interval. A side with one repeat is taken to vary as the other does. */
struct estimate estimate_means(const struct repeats repeats[SIDES])
{
	const struct repeats *a = &repeats[BEFORE], *b = &repeats[AFTER];
	double before = repeats_mean(a), after = repeats_mean(b), first, second, freedom;

	if (a->count < b->count)
		swap(a, b);
	if (a->count < 2 || b->count < 1)
		return estimate_from(before, after, NAN, 0);
	/* The very same values are one recording read twice, in which chance has no part. */
	if (a->count == b->count && a->sum == b->sum && a->squares == b->squares)
		return estimate_from(before, after, 0, a->count - 1);
	first = repeats_variance(a) / a->count;
	second = repeats_variance(b->count < 2 ? a : b) / b->count;
	freedom = a->count - 1;
	if (b->count >= 2 && first + second > 0)
		freedom = pow(first + second, 2) /
			  (first * first / (a->count - 1) + second * second / (b->count - 1));
	return estimate_from(before, after, sqrt(first + second), freedom);
}

struct estimate estimate_counts(const u64 counts[SIDES], const u32 runs[SIDES])
{
	double before = (double)counts[BEFORE] / runs[BEFORE];
	double after = (double)counts[AFTER] / runs[AFTER];

	return estimate_from(before, after, sqrt(before / runs[BEFORE] + after / runs[AFTER]),
			     INFINITY);
}

enum gate_result estimate_against(const struct estimate *estimate, double limit)
{
	double change = estimate->change, noise = fmax(estimate->noise, 0);

	if (change > limit)
		return change > noise ? GATE_FAIL : GATE_UNDECIDED;
	return noise > limit && change + noise > limit ? GATE_UNDECIDED : GATE_PASS;
}

u32 estimate_repeats_needed(const struct estimate *estimate, double limit)
{
	double error = estimate->noise / student(estimate->freedom);
	struct estimate more = *estimate;
	u32 factor = 1;

	while (factor < REPEATS_MAX && estimate_against(&more, limit) == GATE_UNDECIDED) {
		factor++;
		more.noise = student((estimate->freedom + 1) * factor - 1) * error / sqrt(factor);
	}
	return factor;
}
