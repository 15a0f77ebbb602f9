/* SPDX-License-Identifier: MIT */
/* A figure before and after a change, and how much of the difference chance could explain. */
#ifndef ANALYZE_DIFF_ESTIMATE_H
#define ANALYZE_DIFF_ESTIMATE_H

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

static inline double repeats_mean(const struct repeats *repeats)
{
	return repeats->sum / repeats->count;
}

double repeats_variance(const struct repeats *repeats);

/* What cannot be known is NAN. */
struct estimate {
	double mean[SIDES];
	double change;	/* in percent of the mean before */
	double noise;	/* half the width of @change's 95% confidence interval, in points */
	double freedom; /* the degrees of freedom behind @noise */
};

/* @error is the standard error of the difference of the means. */
struct estimate estimate_from(double before, double after, double error, double freedom);

/* For two figures whose ratio is as uncertain as that of @model's. */
struct estimate estimate_like(const struct estimate *model, double before, double after);

/* Needs two repeats on at least one side for the noise. */
struct estimate estimate_means(const struct repeats repeats[SIDES]);

/* For events counted over some number of equal runs. */
struct estimate estimate_counts(const u64 counts[SIDES], const u32 runs[SIDES]);

/* From best to worst. */
enum gate_result {
	GATE_PASS,
	GATE_UNDECIDED,
	GATE_FAIL,
};

/*
 * Whether the change is at most @limit percent. That is undecided if the noise is above the limit
 * and could hide such a change. With no noise known, the change is taken as it stands.
 */
enum gate_result estimate_against(const struct estimate *estimate, double limit);

#define REPEATS_MAX 1000U

/* How many times as many repeats would decide that, if the change stayed; at most REPEATS_MAX. */
u32 estimate_repeats_needed(const struct estimate *estimate, double limit);

#endif
