// SPDX-License-Identifier: MIT
#include <errno.h>

#include "analyze/series.h"

static void double_steps(struct series *series)
{
	u64 *steps = series->wave_cycles.items;
	u32 count = series->wave_cycles.count;

	for (u32 i = 0; i < count; i += 2)
		steps[i / 2] = steps[i] + (i + 1 < count ? steps[i + 1] : 0);
	series->wave_cycles.count = DIV_ROUND_UP(count, 2);
	series->shift++;
}

int series_add(struct series *series, u64 begin, u64 end)
{
	u64 *steps, length;
	u32 needed;

	begin = max(begin, series->begin);
	if (end <= begin)
		return 0;
	begin -= series->begin;
	end -= series->begin;

	while ((end - 1) >> series->shift >= series->most_steps)
		double_steps(series);
	needed = (u32)((end - 1) >> series->shift) + 1;
	if (needed > series->wave_cycles.count &&
	    !vec_extend(&series->wave_cycles, needed - series->wave_cycles.count))
		return -ENOMEM;

	/* Whole steps, less what the first and the last have outside it. */
	steps = series->wave_cycles.items;
	length = BIT_ULL(series->shift);
#pragma GCC unroll 8
	for (size_t i = begin >> series->shift; i < needed; i++)
		steps[i] += length;
	steps[begin >> series->shift] -= begin & (length - 1);
	steps[needed - 1] -= -end & (length - 1);
	return 0;
}

double series_sum(const struct series *series, double from, double to, u64 last)
{
	double length = (double)BIT_ULL(series->shift), sum = 0;
	double first = max(from - (double)series->begin, 0.0) / length;

	if (first >= series->wave_cycles.count)
		return 0;
	for (u32 i = (u32)first; i < series->wave_cycles.count; i++) {
		double begin = (double)series->begin + i * length;
		double end = min(begin + length, (double)last);

		if (begin >= to || end <= begin)
			break;
		sum += (double)series->wave_cycles.items[i] *
		       max(min(to, end) - max(from, begin), 0.0) / (end - begin);
	}
	return sum;
}
