/* SPDX-License-Identifier: MIT */
/* What changed between two profiles, whose code may have been compiled anew. */
#ifndef ANALYZE_DIFF_DIFF_H
#define ANALYZE_DIFF_DIFF_H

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

/* An instruction or a source line. */
struct diff_item {
	u32 kernel;	  /* in the diff */
	u32 index[SIDES]; /* among each side's sites or lines, or NO_INDEX */
	/*
	 * Cycles for each traced wave. Those after are scaled by the change in waves an engine, so
	 * that both stand for the same work. Where samples decide, samples of one input.
	 */
	double cost[SIDES];
	double noise; /* of the difference, in samples; NAN for cycles */
};

struct diff_items {
	VEC(struct diff_item) items; /* by kernel, then the largest change first */
};

/*
 * Pairs the lines in @lines, which has each side's, or the instructions if that is NULL. Leaves
 * @items fit for vec_free().
 */
int diff_items_build(struct diff_items *items, const struct diff *diff,
		     struct inspector *const inspectors[SIDES], const struct profile_lines *lines,
		     struct diag *diag);

#endif
