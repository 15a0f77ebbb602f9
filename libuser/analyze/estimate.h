/* SPDX-License-Identifier: MIT */
/* A figure before and after a change, and how much of the difference chance could explain. */
#ifndef ANALYZE_ESTIMATE_H
#define ANALYZE_ESTIMATE_H

#include "base/util.h"

enum side {
	BEFORE,
	AFTER,
	SIDES,
};

/* All zeros is none. */
struct repeats {
	double count, sum, squares;
};

static inline void repeats_add(struct repeats *repeats, double value)
{
	repeats->count++;
	repeats->sum += value;
	repeats->squares += value * value;
}

/* What cannot be known is NAN. */
struct estimate {
	double mean[SIDES];
	double change; /* in percent of the mean before */
	double noise;  /* half the width of @change's 95% confidence interval, in points */
};

/* Needs two repeats on at least one side for the noise. */
struct estimate estimate_means(const struct repeats repeats[SIDES]);

/* For repeats that go in pairs, as the launches of two runs of one program do. */
struct estimate estimate_pairs(const struct repeats repeats[SIDES],
			       const struct repeats *differences);

/* For events counted over some number of equal runs. */
struct estimate estimate_counts(const u64 counts[SIDES], const u32 runs[SIDES]);

#endif
