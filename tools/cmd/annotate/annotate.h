/* SPDX-License-Identifier: MIT */
/* One kernel's code as text, with its cost, branches and source. */
#ifndef TOOLS_CMD_ANNOTATE_ANNOTATE_H
#define TOOLS_CMD_ANNOTATE_ANNOTATE_H

#include "code/symbolize/listing.h"
#include "ui/print.h"

/* @view is a listing_view. Unless @unfolded, long stretches that have no cost are left out. */
int print_annotation(struct output *output, struct view *view, struct listings *sources,
		     bool unfolded);

#endif
