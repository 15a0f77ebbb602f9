/* SPDX-License-Identifier: MIT */
/* The two halves of "sqtrace diff": its checks, and its tables. */
#ifndef TOOLS_CMD_DIFF_DIFF_H
#define TOOLS_CMD_DIFF_DIFF_H

#include "analyze/diff.h"
#include "cli/analysis.h"

enum diff_view {
	DIFF_BY_KERNEL,
	DIFF_BY_LINE,
	DIFF_BY_INSTRUCTION,
	DIFF_SUMMARY,
};

struct comparison {
	struct analysis sides[SIDES];
	struct diff diff;
};

/* As it is called after, if it is there. */
const char *diff_label(const struct diff *diff, const struct diff_kernel *pair);

int write_comparison(struct comparison *comparison, enum diff_view view, u32 limit);

#endif
