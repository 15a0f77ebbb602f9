/* SPDX-License-Identifier: MIT */
/* How many waves were alive over time, in a bounded number of steps however long that was. */
#ifndef ANALYZE_SERIES_H
#define ANALYZE_SERIES_H

#include "base/vec.h"

/* Step i starts at cycle @begin + (i << @shift). Set @begin and @most_steps, and zero the rest. */
struct series {
	u64 begin;
	u32 most_steps; /* at least 2; steps double in length to stay within it */
	u32 shift;
	VEC(u64) wave_cycles; /* divided by a step's length, the mean number alive */
};

/* One wave's life. What lies before the series' begin is left out. Fails only with -ENOMEM. */
__must_check int series_add(struct series *series, u64 begin, u64 end);

/* The wave cycles between two moments, taking each step as even up to @last, where all ends. */
double series_sum(const struct series *series, double from, double to, u64 last);

#endif
