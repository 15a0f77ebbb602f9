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

/* What would let more waves in. A resource that is not in the way is 0. */
struct next_wave {
	u32 waves; /* on a SIMD; more than one more if workgroups are large, 0 if none can fit */
	u32 vgprs, sgprs, lds_bytes; /* the most that the kernel could then use */
};

struct occupancy {
	const struct target *target; /* NULL if it is not certain */
	bool known;		     /* @resources, and so the limits */
	bool from_launch; /* only the launch's registers told: no SGPRs, AGPRs or scratch */
	struct kernel_resources
		resources;	   /* with the launch's LDS, and its sizes of wave and group */
	u32 limits[LIMITER_COUNT]; /* waves on a SIMD that each would allow */
	enum limiter limiter;
	u32 limiters; /* a bit for each that keeps the next wave out */
	struct next_wave next;
	double mean; /* waves on a SIMD that had any, over its dispatches; NAN with no waves */
};

/* Needs PROFILE_WAVES. The launch is that of the kernel's longest dispatch. */
struct occupancy kernel_occupancy(const struct profile *profile, struct inspector *inspector,
				  u32 index);

/* Fills @limits and what follows it from @resources, whose wave size must be set. */
void occupancy_find_limits(struct occupancy *occupancy, const struct target *target);

/* Whether the launch never came near the limit, so that no resource is to blame. */
static inline bool is_underfilled(const struct profile_kernel *kernel,
				  const struct occupancy *occupancy)
{
	return kernel->waves.seen &&
	       2 * kernel->peak_waves <= occupancy->limits[occupancy->limiter];
}

/* Whether a workgroup's last wave is only partly filled. */
static inline bool has_idle_lanes(const struct occupancy *occupancy)
{
	const struct kernel_resources *uses = &occupancy->resources;

	return uses->wave_size && uses->workgroup_size % uses->wave_size;
}

struct simd_count {
	u32 simds;	 /* 0 if not known */
	bool is_typical; /* of the target: the capture does not say which product it was */
};

/* Those that the kernel's longest dispatch could have been seen on. */
struct simd_count traced_engines_simds(const struct profile *profile,
				       const struct profile_kernel *kernel);

const char *limiter_name(enum limiter limiter); /* "vgprs" */

/*
 * Needs PROFILE_OCCUPANCY. Divides the time from 0 to the capture's end into @steps, and gives
 * for each the mean number of waves alive on all traced engines.
 */
void occupancy_over_time(const struct profile *profile, double *waves, u32 steps);

#endif
