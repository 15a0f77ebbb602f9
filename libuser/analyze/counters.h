/* SPDX-License-Identifier: MIT */
/* A capture's performance counters, summed over their instances, with the rates that follow. */
#ifndef ANALYZE_COUNTERS_H
#define ANALYZE_COUNTERS_H

#include "analyze/profile.h"

/* With different names. A GPU samples a few dozen events at once. */
#define COUNTERS_MAX 1024U

enum counter_source {
	COUNTER_RATE,	  /* a cache's hit rate, from raw counters */
	COUNTER_RAW,	  /* SPM */
	COUNTER_DRIVER,	  /* derived by the driver that wrote the file */
	COUNTER_IN_TRACE, /* gfx9's, whose events the trace does not name */
};

struct counter_sums {
	const char *name;
	const char *description;
	const char *unit; /* "percent", "items", "bytes" or "cycles" */
	enum counter_source source;
	double value; /* the total, or a percentage; NAN for a rate of no requests */
	u64 requests; /* behind a rate */
	u64 samples;
	bool suspect; /* it, or a counter that it needs, never left 0 */
	/*
	 * Its mean in each step, where the steps divide all samples evenly, window after window;
	 * NAN where there is none. NULL for COUNTER_IN_TRACE.
	 */
	double *steps;
	const u64 *step_ns; /* when each step began, if the profile has a clock map */
};

struct counter_table {
	VEC(struct counter_sums) counters; /* in the order of their sources */
	u32 steps;
	/* Of the sets that were read, whatever the time asked for. */
	u64 samples;
	u32 wrapped_rings;
	bool damaged;
	struct pool pool;
};

/*
 * Counts the samples in the time that the profile's filter lets through, in at most @steps steps.
 * Damage costs only its own set. Leaves @table fit to free.
 */
int counter_table_build(struct counter_table *table, const struct profile *profile, u32 steps,
			struct diag *diag);

/* The same for one set, which is read once. @source is COUNTER_RAW or COUNTER_DRIVER. */
int counter_table_of_set(struct counter_table *table, const struct capture *capture,
			 enum counter_source source, u32 set, u32 steps, struct diag *diag);

void counter_table_free(struct counter_table *table);

const char *counter_source_name(enum counter_source source); /* "in_trace" */

#endif
