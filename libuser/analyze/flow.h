/* SPDX-License-Identifier: MIT */
/* All of one kernel's instructions, run or not, with its branches and loops. */
#ifndef ANALYZE_FLOW_H
#define ANALYZE_FLOW_H

#include "analyze/profile.h"

#define FLOW_MAX_STEPS (1U << 20)

struct flow_step {
	struct code_address address;
	struct insn insn;
	u32 site;   /* in the profile, or NO_INDEX if it has no cost */
	u32 target; /* the step that a branch goes to, or NO_INDEX */
	/*
	 * Of the last branch back to a loop's head: how often the head ran each time that the loop
	 * was entered. 0 elsewhere, and where no trace shows the loop.
	 */
	double trips;
};

struct flow {
	VEC(struct flow_step) steps; /* in address order; trailing padding is left out */
	bool cut;		     /* at FLOW_MAX_STEPS */
};

/* Trip counts need PROFILE_REASONS. Leaves @flow fit to free. */
int flow_build(struct flow *flow, const struct profile *profile, u32 kernel, struct diag *diag);
void flow_free(struct flow *flow);

#endif
