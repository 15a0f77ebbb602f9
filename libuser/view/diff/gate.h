/* SPDX-License-Identifier: MIT */
/* diff --fail-above: whether a comparison passes, and the reasons if it does not. */
#ifndef VIEW_DIFF_GATE_H
#define VIEW_DIFF_GATE_H

#include "view/diff/comparison.h"

struct gate {
	enum gate_result result;
	u32 runs_needed;	 /* on each side, if noise is why it is undecided; else 0 */
	char why[DIAG_TEXT_MAX]; /* empty if it passes */
};

/* All pass if the comparison has no limit. */
struct gate kernel_gate(const struct comparison *comparison, const struct diff_kernel *pair);
enum gate_result comparison_gate(const struct comparison *comparison);

/* Why a side is no basis for a comparison, or NULL. */
const char *side_problem(const struct analysis *side);

#endif
