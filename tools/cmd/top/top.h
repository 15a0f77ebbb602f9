/* SPDX-License-Identifier: MIT */
/* What "sqtrace top" shows of one interval. */
#ifndef TOOLS_CMD_TOP_TOP_H
#define TOOLS_CMD_TOP_TOP_H

#include "analyze/hot_spots.h"
#include "cli/live.h"
#include "ui/print.h"

struct top_view {
	const struct live *live;
	struct hot_spots hot;
	u64 number; /* of the interval, from 1; 0 before the first has ended */
	u64 end_time, length_ns;
};

/* As text, in @lines lines at most. */
int top_write_text(struct output *output, const struct top_view *view, u32 lines);

/* For CSV and JSON, one table holds every interval. The first call begins it, even with no rows. */
void top_add_rows(struct printer *printer, const struct top_view *view);

#endif
