/* SPDX-License-Identifier: MIT */
/* What changed between two profiles, whose code may have been compiled anew. */
#ifndef ANALYZE_DIFF_H
#define ANALYZE_DIFF_H

#include "analyze/estimate.h"
#include "analyze/lines.h"

enum diff_verdict {
	DIFF_SLOWER,
	DIFF_ADDED,
	DIFF_REMOVED,
	DIFF_INCOMPARABLE, /* traced on one side, and only sampled on the other */
	DIFF_FASTER,
	DIFF_NOISE, /* it changed, but no more than chance could explain */
	DIFF_SAME,
	DIFF_CALLED, /* a function, whose time is part of its callers' */
};

struct diff_kernel {
	u32 kernel[SIDES]; /* in each profile, or NO_INDEX */
	bool renamed;	   /* its template arguments or parameters differ */
	enum diff_verdict verdict;
	/* Of one dispatch; each dispatch is a repeat. */
	struct estimate cycles;
	struct estimate duration_ns;
	double waves[SIDES];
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
	VEC(struct diff_kernel) kernels; /* by verdict, then by the time won or lost */
};

/* The profiles need PROFILE_WAVES. Leaves @diff fit to free. */
int diff_build(struct diff *diff, const struct profile *before, const struct profile *after,
	       struct diag *diag);
void diff_free(struct diff *diff);

/* Whether it has no counterpart to be compared with, and is more than a stray sample. */
bool diff_is_unmatched(const struct diff *diff, const struct diff_kernel *kernel);

const char *diff_verdict_name(enum diff_verdict verdict); /* "slower" */

/* An instruction or a source line. */
struct diff_item {
	u32 kernel;	  /* in the diff */
	u32 index[SIDES]; /* among each side's sites or lines, or NO_INDEX */
	/*
	 * Cycles for each traced wave. Those after are scaled by the change in waves a dispatch, so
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
		     const struct profile_lines *lines, struct diag *diag);

#endif
