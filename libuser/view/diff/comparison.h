/* SPDX-License-Identifier: MIT */
/* What diff's views are drawn from: two analyses, their differences, and the verdict on them. */
#ifndef VIEW_DIFF_COMPARISON_H
#define VIEW_DIFF_COMPARISON_H

#include "analyze/diff.h"
#include "view/analysis.h"

/* The caller zeroes it and builds @sides, with PROFILE_WAVES. */
struct comparison {
	struct analysis sides[SIDES];
	struct diff diff;
	/* Found for the first view that needs them. */
	struct profile_lines lines[SIDES];
	struct diff_items line_changes, instruction_changes;
};

/* Pairs the kernels, and warns of devices and settings that differ. */
int comparison_build(struct comparison *comparison, struct diag *diag);
void comparison_free(struct comparison *comparison); /* with its sides */

/*
 * Says what is in doubt. Gives whether a gate of @fail_above percent fails, and says why; NAN is
 * no gate.
 */
bool comparison_fails(const struct comparison *comparison, double fail_above, struct diag *diag);

/* Whether there are kernels, and each takes just the time that it took. */
bool kernels_are_same(const struct diff *diff);

/* As it is called after, if it is there. */
const char *pair_label(const struct diff *diff, const struct diff_kernel *pair);

static inline bool pair_changed(const struct diff_kernel *pair)
{
	return pair->verdict == DIFF_SLOWER || pair->verdict == DIFF_FASTER;
}

#endif
