/* SPDX-License-Identifier: MIT */
/* All of one kernel's instructions, run or not, with its branches and loops. */
#ifndef ANALYZE_FLOW_H
#define ANALYZE_FLOW_H

#include "analyze/profile.h"

/* After so many, only the instructions that have a cost are listed. */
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

/* Where a branch goes. Its immediate counts words from the next instruction. */
static inline u64 branch_vaddr(const struct flow_step *step)
{
	return step->address.vaddr + step->insn.length +
	       (u64)(s64)step->insn.immediate * sizeof(u32);
}

/* Every site of the kernel gets a step. Trip counts need PROFILE_REASONS. Leaves @flow fit to free. */
int flow_build(struct flow *flow, const struct profile *profile, u32 kernel, struct diag *diag);
void flow_free(struct flow *flow);

/* NULL if no instruction starts there. */
const struct flow_step *flow_step_at(const struct flow *flow, u64 vaddr);

#endif
