/* SPDX-License-Identifier: MIT */
/* Counts values so that their percentiles can be had to within 1%, in a few kilobytes. */
#ifndef BASE_HISTOGRAM_H
#define BASE_HISTOGRAM_H

#include "base/bytes.h"
#include "base/vec.h"

/* All zeros is an empty one. Only the bins from the least value's to the greatest's are kept. */
struct histogram {
	VEC(u64) bins;
	u64 least, greatest;
	u64 count;
	u32 first_bin;
};

/* Each doubling has 64 bins, so the middle of a bin is within 0.8% of all its values. */
#define HISTOGRAM_BIN_BITS 6

/* Values below two doublings' worth have a bin each. */
static inline u32 histogram_bin(u64 value)
{
	u32 shift =
		(u32)(63 - HISTOGRAM_BIN_BITS - __builtin_clzll(value | BIT(HISTOGRAM_BIN_BITS)));

	return (shift << HISTOGRAM_BIN_BITS) + (u32)(value >> shift);
}

/* These four fail only with -ENOMEM. The first makes room for values from @least to @greatest. */
__must_check int histogram_cover(struct histogram *histogram, u64 least, u64 greatest);

static inline __must_check int histogram_add(struct histogram *histogram, u64 value)
{
	if (unlikely(!histogram->count || value < histogram->least ||
		     value > histogram->greatest) &&
	    histogram_cover(histogram, value, value))
		return -ENOMEM;
	histogram->bins.items[histogram_bin(value) - histogram->first_bin]++;
	histogram->count++;
	return 0;
}

__must_check int histogram_merge(struct histogram *sum, const struct histogram *histogram);

/* Merges what histogram_pack() wrote, which takes about a byte for each bin. */
__must_check int histogram_merge_packed(struct histogram *sum, struct cursor *packed);
void histogram_pack(const struct histogram *histogram, struct buffer *packed);

/* The value at (count - 1) * @percent / 100 in sorted order, rounded down; 0 if there is none. */
u64 histogram_percentile(const struct histogram *histogram, u32 percent);

static inline u64 histogram_median(const struct histogram *histogram)
{
	return histogram_percentile(histogram, 50);
}

#endif
