/* SPDX-License-Identifier: MIT */
/* Counts values so that their percentiles can be had to within 1%, in a few kilobytes. */
#ifndef ANALYZE_HISTOGRAM_H
#define ANALYZE_HISTOGRAM_H

#include "base/vec.h"

/* All zeros is an empty one. Only the bins from the least value's to the greatest's are kept. */
struct histogram {
	VEC(u64) bins;
	u64 least, greatest;
	u64 count;
};

/* Both fail only with -ENOMEM. */
__must_check int histogram_add(struct histogram *histogram, u64 value);
__must_check int histogram_merge(struct histogram *sum, const struct histogram *histogram);

/* The value at (count - 1) * @percent / 100 in sorted order, rounded down; 0 if there is none. */
u64 histogram_percentile(const struct histogram *histogram, u32 percent);

static inline u64 histogram_median(const struct histogram *histogram)
{
	return histogram_percentile(histogram, 50);
}

#endif
