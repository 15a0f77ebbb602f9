// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "base/histogram.h"

#define BINS_PER_DOUBLING BIT(HISTOGRAM_BIN_BITS)

static u64 middle_of(u32 bin)
{
	u32 shift = max(bin / BINS_PER_DOUBLING, 1U) - 1;

	return ((u64)(bin - shift * BINS_PER_DOUBLING) << shift) + BIT_ULL(shift) / 2;
}

int histogram_cover(struct histogram *histogram, u64 least, u64 greatest)
{
	u32 had = histogram->bins.count, before = 0;

	if (had) {
		least = min(least, histogram->least);
		greatest = max(greatest, histogram->greatest);
		before = histogram->first_bin - histogram_bin(least);
	}
	if (!vec_extend(&histogram->bins, histogram_bin(greatest) - histogram_bin(least) + 1 - had))
		return -ENOMEM;
	memmove(histogram->bins.items + before, histogram->bins.items, had * sizeof(u64));
	memset(histogram->bins.items, 0, before * sizeof(u64));
	histogram->first_bin = histogram_bin(least);
	histogram->least = least;
	histogram->greatest = greatest;
	return 0;
}

int histogram_merge(struct histogram *sum, const struct histogram *histogram)
{
	if (histogram->count && histogram_cover(sum, histogram->least, histogram->greatest))
		return -ENOMEM;
	for (u32 i = 0; i < histogram->bins.count; i++)
		sum->bins.items[histogram->first_bin - sum->first_bin + i] +=
			histogram->bins.items[i];
	sum->count += histogram->count;
	return 0;
}

void histogram_pack(const struct histogram *histogram, struct buffer *packed)
{
	buffer_varint(packed, histogram->count);
	if (!histogram->count)
		return;
	buffer_varint(packed, histogram->least);
	buffer_varint(packed, histogram->greatest);
	vec_for_each(bin, &histogram->bins)
		buffer_varint(packed, *bin);
}

int histogram_merge_packed(struct histogram *sum, struct cursor *packed)
{
	u64 count = cursor_varint(packed), least, greatest;

	if (!count)
		return 0;
	least = cursor_varint(packed);
	greatest = cursor_varint(packed);
	if (histogram_cover(sum, least, greatest))
		return -ENOMEM;
	for (u32 bin = histogram_bin(least); bin <= histogram_bin(greatest); bin++)
		sum->bins.items[bin - sum->first_bin] += cursor_varint(packed);
	sum->count += count;
	return 0;
}

u64 histogram_percentile(const struct histogram *histogram, u32 percent)
{
	u64 below = (histogram->count - 1) * percent / 100;

	for (u32 i = 0; i < histogram->bins.count; i++) {
		if (below < histogram->bins.items[i])
			return min(max(middle_of(histogram->first_bin + i), histogram->least),
				   histogram->greatest);
		below -= histogram->bins.items[i];
	}
	return 0;
}
