/* SPDX-License-Identifier: MIT */
/* What is ranked by what, for every view and every front end. */
#ifndef VIEW_RANK_H
#define VIEW_RANK_H

#include "view/view.h"

static inline bool has_cost(const struct profile *profile)
{
	return profile->total.hits || profile->total.samples;
}

/* What rankings go by, in percent of @whole: exposed cycles, else all cycles, else samples. */
double rank_percent(struct share part, const struct cost *whole);

/* The heading of such percentages, which tells them from kernel_percent()'s. */
const char *rank_heading(const struct cost *whole);

/* An instruction's share wherever one kernel is shown: of its time, idle SIMDs included. */
double kernel_percent(struct share part, const struct profile_kernel *kernel);

/* A part of the waves' time, in percent: of cycles, else of samples. */
double time_percent(struct share part, const struct cost *whole);

#define NOTABLE_PERCENT 1.0

/* Whether it is that much of @whole by either measure, and so worth explaining. */
static inline bool is_notable(const struct cost *cost, const struct cost *whole)
{
	return fmax(rank_percent(share_of(cost), whole), time_percent(share_of(cost), whole)) >=
	       NOTABLE_PERCENT;
}

/* Costliest first, leaving out those that have no cost. Gives their number. */
u32 rank_reasons(const struct breakdown *breakdown, enum reason order[REASON_COUNT]);

/* NULL for REASON_COUNT. */
const char *main_reason_name(enum reason reason);

/* Each is a find_rows(). Those that rank give the kernels or sites that ran, costliest first. */
int find_requested_kernel(struct view *view);
int rank_kernels(struct view *view);
int rank_all_kernels(struct view *view); /* with those that only launch records show */
int rank_sites(struct view *view);	 /* of the requested kernel, or else of all */

#endif
