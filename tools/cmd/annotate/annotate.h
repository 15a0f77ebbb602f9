/* SPDX-License-Identifier: MIT */
/* One kernel's code as text, with its cost, branches and source. */
#ifndef TOOLS_CMD_ANNOTATE_ANNOTATE_H
#define TOOLS_CMD_ANNOTATE_ANNOTATE_H

#include "analyze/flow.h"
#include "cli/analysis.h"

struct annotation {
	struct analysis *analysis;
	u32 kernel;
	struct flow flow;
	bool unfolded; /* show long stretches that have no cost, too */
};

int write_annotation(const struct annotation *annotation);

#endif
