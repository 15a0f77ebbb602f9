/* SPDX-License-Identifier: MIT */
/* One kernel's code as text, with its cost, branches and source. */
#ifndef TOOLS_ANNOTATE_H
#define TOOLS_ANNOTATE_H

#include "analysis.h"
#include "analyze/flow.h"

struct annotation {
	struct analysis *analysis;
	u32 kernel;
	struct flow flow;
	bool unfolded; /* show long stretches that have no cost, too */
};

int write_annotation(const struct annotation *annotation);

#endif
