// SPDX-License-Identifier: MIT
#include <math.h>

#include "analyze/cost.h"
#include "analyze/estimate.h"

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

static double variance(const struct repeats *repeats)
{
	return fmax(repeats->squares - repeats->sum * repeats->sum / repeats->count, 0) /
	       (repeats->count - 1);
}

static struct estimate estimate_of(double before, double after, double margin)
{
	return (struct estimate){ .mean = { before, after },
				  .change = after == before ? 0 : 100 * (after - before) / before,
				  .noise = 100 * margin / before };
}

static struct estimate with_margin(const struct repeats repeats[SIDES], double margin)
{
	return estimate_of(repeats[BEFORE].sum / repeats[BEFORE].count,
			   repeats[AFTER].sum / repeats[AFTER].count, margin);
}

/* Welch's interval. A side with one repeat is taken to vary as the other does. */
struct estimate estimate_means(const struct repeats repeats[SIDES])
{
	const struct repeats *a = &repeats[BEFORE], *b = &repeats[AFTER];
	double first, second, freedom;

	if (a->count < b->count)
		swap(a, b);
	if (a->count < 2 || b->count < 1)
		return with_margin(repeats, NAN);
	first = variance(a) / a->count;
	second = variance(b->count < 2 ? a : b) / b->count;
	freedom = a->count - 1;
	if (b->count >= 2 && first + second > 0)
		freedom = pow(first + second, 2) /
			  (first * first / (a->count - 1) + second * second / (b->count - 1));
	return with_margin(repeats, student(freedom) * sqrt(first + second));
}

struct estimate estimate_pairs(const struct repeats repeats[SIDES],
			       const struct repeats *differences)
{
	if (differences->count < 2)
		return with_margin(repeats, NAN);
	return with_margin(repeats, student(differences->count - 1) *
					    sqrt(variance(differences) / differences->count));
}

struct estimate estimate_counts(const u64 counts[SIDES], const u32 runs[SIDES])
{
	double before = (double)counts[BEFORE] / runs[BEFORE];
	double after = (double)counts[AFTER] / runs[AFTER];

	return estimate_of(before, after, Z_95 * sqrt(before / runs[BEFORE] + after / runs[AFTER]));
}
