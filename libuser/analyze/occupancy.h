/* SPDX-License-Identifier: MIT */
/* How many waves a SIMD held, how many it could have held, and what set that limit. */
#ifndef ANALYZE_OCCUPANCY_H
#define ANALYZE_OCCUPANCY_H

#include "analyze/profile.h"
#include "code/symbolize/inspect.h"

/* Where two allow the same, the earlier one is named. */
enum limiter {
	LIMITER_SLOTS, /* nothing but the hardware's wave slots */
	LIMITER_VGPRS,
	LIMITER_SGPRS,
	LIMITER_LDS,
	LIMITER_WORKGROUP, /* only whole workgroups fit, and only so many */
	LIMITER_COUNT,
};

struct occupancy {
	bool known;	  /* @resources, and so the limits */
	bool from_launch; /* only the launch's registers told: no SGPRs, AGPRs or scratch */
	struct kernel_resources
		resources;	   /* with the launch's LDS, and its sizes of wave and group */
	u32 limits[LIMITER_COUNT]; /* waves on a SIMD that each would allow */
	enum limiter limiter;
	double mean; /* waves on a SIMD that had any, over its dispatches; NAN with no waves */
};

/* Needs PROFILE_WAVES. The launch is that of the kernel's longest dispatch. */
struct occupancy kernel_occupancy(const struct profile *profile, struct inspector *inspector,
				  u32 index);

/* Fills @limits and @limiter from @resources, whose wave size must be set. */
void occupancy_find_limits(struct occupancy *occupancy, const struct target *target);

/* Whether the launch never came near the limit, so that no resource is to blame. */
static inline bool is_underfilled(const struct profile_kernel *kernel,
				  const struct occupancy *occupancy)
{
	return kernel->waves.seen &&
	       2 * kernel->peak_waves <= occupancy->limits[occupancy->limiter];
}

const char *limiter_name(enum limiter limiter); /* "vgprs" */

/*
 * Needs PROFILE_OCCUPANCY. Divides the time from 0 to the capture's end into @steps, and gives
 * for each the mean number of waves alive on all traced engines.
 */
void occupancy_over_time(const struct profile *profile, double *waves, u32 steps);

#endif
