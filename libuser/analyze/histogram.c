// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "analyze/histogram.h"

/* Each doubling has 64 bins, so the middle of a bin is within 0.8% of all its values. */
#define BIN_BITS 6
#define BINS_PER_DOUBLING BIT(BIN_BITS)

/* Values below two doublings' worth have a bin each. */
static u32 bin_of(u64 value)
{
	u32 shift = (u32)(63 - BIN_BITS - __builtin_clzll(value | BINS_PER_DOUBLING));

	return shift * BINS_PER_DOUBLING + (u32)(value >> shift);
}

static u64 middle_of(u32 bin)
{
	u32 shift = max(bin / BINS_PER_DOUBLING, 1U) - 1;

	return ((u64)(bin - shift * BINS_PER_DOUBLING) << shift) + BIT_ULL(shift) / 2;
}

/* Makes room for the values from @least to @greatest. */
static int cover(struct histogram *histogram, u64 least, u64 greatest)
{
	u32 had = histogram->bins.count, before = 0;

	if (had) {
		least = min(least, histogram->least);
		greatest = max(greatest, histogram->greatest);
		before = bin_of(histogram->least) - bin_of(least);
	}
	if (!vec_extend(&histogram->bins, bin_of(greatest) - bin_of(least) + 1 - had))
		return -ENOMEM;
	memmove(histogram->bins.items + before, histogram->bins.items, had * sizeof(u64));
	memset(histogram->bins.items, 0, before * sizeof(u64));
	histogram->least = least;
	histogram->greatest = greatest;
	return 0;
}

int histogram_add(struct histogram *histogram, u64 value)
{
	if (unlikely(!histogram->count || value < histogram->least ||
		     value > histogram->greatest) &&
	    cover(histogram, value, value))
		return -ENOMEM;
	histogram->bins.items[bin_of(value) - bin_of(histogram->least)]++;
	histogram->count++;
	return 0;
}

int histogram_merge(struct histogram *sum, const struct histogram *histogram)
{
	if (histogram->count && cover(sum, histogram->least, histogram->greatest))
		return -ENOMEM;
	for (u32 i = 0; i < histogram->bins.count; i++)
		sum->bins.items[bin_of(histogram->least) - bin_of(sum->least) + i] +=
			histogram->bins.items[i];
	sum->count += histogram->count;
	return 0;
}

u64 histogram_percentile(const struct histogram *histogram, u32 percent)
{
	u64 below = (histogram->count - 1) * percent / 100;

	for (u32 i = 0; i < histogram->bins.count; i++) {
		if (below < histogram->bins.items[i])
			return min(max(middle_of(bin_of(histogram->least) + i), histogram->least),
				   histogram->greatest);
		below -= histogram->bins.items[i];
	}
	return 0;
}
