/* SPDX-License-Identifier: MIT */
/*
 * Advice: where a kernel could gain time, how much at most, and what the capture says about how.
 * An opportunity is one group of the top-down. docs/internals/analysis.md has the rules.
 */
#ifndef VIEW_ADVICE_ADVICE_H
#define VIEW_ADVICE_ADVICE_H

#include "view/by_kernel.h"

#define ADVICE_PARTS (PROFILE_REASONS | PROFILE_LOOPS | PROFILE_BARRIERS | PROFILE_WAITS)
#define OPPORTUNITIES_MAX 3

enum opportunity_kind {
	OPPORTUNITY_BUCKET,    /* a group of the top-down, explained by its largest bucket */
	OPPORTUNITY_FEW_SIMDS, /* the launch left most of the GPU unused */
	OPPORTUNITY_TAIL,
	OPPORTUNITY_UNTIMED, /* from samples or totals, which do not show what other waves hid */
};

struct opportunity {
	enum opportunity_kind kind;
	u32 kernel;
	enum bound group;
	enum bucket bucket;
	double percent; /* of the kernel's time; if untimed, of its waves' time */
	u32 charged;	/* the site that costs the most of it, or NO_INDEX */
	u32 site;	/* the one to change: for a wait, the access that it was for */
	const struct profile_loop
		*loop; /* of a busy ALU, if the main loop holds most of its work */
};

/* Those of the kernel @index, largest first. Gives their number. */
u32 find_opportunities(const struct view *view, u32 index,
		       struct opportunity found[OPPORTUNITIES_MAX]);

/* Each adds to the cell's text. This gives the evidence and then the remedy, in sentences. */
const char *opportunity_text(struct view *view, const struct opportunity *opportunity);
void add_place(struct view *view, u32 site); /* " at gemm.py:98", else " at 0x1f50", else nothing */

/* The loop in which the kernel's waves spent most of their lives, or NULL. */
const struct profile_loop *main_loop(const struct profile *profile, u32 kernel);

/* What the pass found of the wait at @site, or NULL. */
const struct profile_wait *wait_at(const struct profile *profile, u32 site);

/* Whether the instruction at @site loads, stores or waits, and on which counters. */
struct wait_effect effect_at(const struct profile *profile, u32 site);

#endif
