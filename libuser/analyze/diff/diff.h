/* SPDX-License-Identifier: MIT */
/* What changed between two profiles, whose code may have been compiled anew. */
#ifndef ANALYZE_DIFF_DIFF_H
#define ANALYZE_DIFF_DIFF_H

#include <math.h>

#include "analyze/diff/estimate.h"
#include "analyze/lines.h"

/* The gravest first. */
enum diff_verdict {
	DIFF_SLOWER,
	DIFF_ADDED,
	DIFF_REMOVED,
	DIFF_INCOMPARABLE, /* traced against sampled, or with no code to tell what it is */
	DIFF_FASTER,
	DIFF_NOISE, /* it changed, but no more than chance could explain */
	DIFF_SAME,
	DIFF_CALLED, /* a function, whose time is part of its callers' */
};

/* How sure it is that two kernels are versions of one. */
enum diff_match {
	MATCH_CODE, /* name and instructions are the same */
	MATCH_NAME,
	MATCH_BASE_NAME, /* its template arguments or parameters differ */
	MATCH_ORDER,	 /* several have the name, and this one was launched in the same turn */
	MATCH_NONE,
};

struct diff_kernel {
	u32 kernel[SIDES]; /* in each profile, or NO_INDEX */
	enum diff_match match;
	enum diff_verdict verdict; /* the graver of those of a dispatch and of the total */
	/* Of one dispatch. */
	struct estimate cycles;
	struct estimate duration_ns;
	double waves[SIDES];
	/* The cycles of all dispatches of one run. */
	struct estimate total;
	/*
	 * The work of a dispatch: that of a traced wave, times the waves seen. Their changes allow for
	 * the engines that were traced. Bytes are of vector memory, and count every lane.
	 */
	struct estimate matrix_cycles, bytes;
	/* Each engine in each dispatch is a repeat. */
	struct estimate wave_cycles;
	/* Of one input. They decide only where there are no dispatches. */
	struct estimate samples;
	bool by_samples;
};

static inline const struct estimate *diff_measure(const struct diff_kernel *kernel)
{
	return kernel->by_samples ? &kernel->samples : &kernel->cycles;
}

/* A change of work that is less than this, in percent, is none. */
#define SAME_WORK_PERCENT 2.0

static inline bool diff_work_differs(const struct diff_kernel *kernel)
{
	return fabs(kernel->matrix_cycles.change) > SAME_WORK_PERCENT;
}

/* How many times the work of before was done after; 1 if it is the same, or a side has none. */
static inline double diff_work_ratio(const struct diff_kernel *kernel)
{
	double ratio = 1 + kernel->matrix_cycles.change / 100;

	return diff_work_differs(kernel) && isnormal(ratio) ? ratio : 1;
}

/* The cycles of a dispatch, with those after scaled to the work before. */
static inline struct estimate diff_per_work(const struct diff_kernel *kernel)
{
	return estimate_like(&kernel->cycles, kernel->cycles.mean[BEFORE],
			     kernel->cycles.mean[AFTER] / diff_work_ratio(kernel));
}

struct diff {
	const struct profile *profiles[SIDES];
	double engines[SIDES];		 /* traced in a window, on average */
	VEC(struct diff_kernel) kernels; /* by verdict, then by the time won or lost */
};

/* NULL if that side lacks it. */
static inline const struct profile_kernel *diff_kernel_on(const struct diff *diff,
							  const struct diff_kernel *pair,
							  enum side side)
{
	return pair->kernel[side] == NO_INDEX
		       ? NULL
		       : &diff->profiles[side]->kernels.items[pair->kernel[side]];
}

/* Whether it stands for whatever ran with no code. Both sides must have it. */
static inline bool diff_lacks_code(const struct diff *diff, const struct diff_kernel *pair)
{
	return diff_kernel_on(diff, pair, AFTER)->entry.object == NO_INDEX;
}

/* Whether a side has only each instruction's sums, as a statistics file does, and no waves. */
static inline bool diff_has_only_sums(const struct diff *diff, const struct diff_kernel *pair)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

		if (kernel && kernel->cost.hits && !diff->profiles[side]->waves.seen)
			return true;
	}
	return false;
}

/* Each input is one run of the program. */
static inline u32 diff_runs(const struct diff *diff, enum side side)
{
	return max(diff->profiles[side]->capture->origins.count, 1U);
}

/* The profiles need PROFILE_WAVES. Leaves @diff fit to free. */
int diff_build(struct diff *diff, const struct profile *before, const struct profile *after,
	       struct diag *diag);
void diff_free(struct diff *diff);

/* For diff_build(), once the kernels are paired. Fails only with -ENOMEM. */
int diff_measure_all(struct diff *diff);

/* Whether it is no more than a few samples, of which another run might have none. */
bool diff_is_stray(const struct diff *diff, const struct diff_kernel *pair);

const char *diff_verdict_name(enum diff_verdict verdict); /* "slower" */

/* An instruction, a source line or a bucket of the top-down. */
struct diff_item {
	u32 kernel;	  /* in the diff */
	u32 index[SIDES]; /* among each side's sites, lines or buckets, or NO_INDEX */
	/* The cycles of a dispatch that are charged to it. Where samples decide, those of one input. */
	double cost[SIDES];
	double change_per_work; /* with the cost after scaled to the work before */
	double noise;		/* of the difference, in samples; NAN for cycles */
};

struct diff_items {
	VEC(struct diff_item) items; /* by kernel, then the largest change for equal work first */
};

/*
 * Pairs the lines in @lines, which has each side's, or the instructions if that is NULL. Leaves
 * @items fit for vec_free().
 */
int diff_items_build(struct diff_items *items, const struct diff *diff,
		     struct inspector *const inspectors[SIDES], const struct profile_lines *lines,
		     struct diag *diag);

/* The same for the buckets of the top-down, whose changes sum to that of a dispatch. */
int diff_buckets_build(struct diff_items *items, const struct diff *diff, struct diag *diag);

#endif
