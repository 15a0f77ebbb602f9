/* SPDX-License-Identifier: MIT */
/* What "sqtrace timeline" prints. Failures have their reason in ui_diag. */
#ifndef TOOLS_CMD_TIMELINE_PRINT_H
#define TOOLS_CMD_TIMELINE_PRINT_H

#include "timeline/timeline.h"
#include "ui/print.h"

#define MOST_CELLS 4096

struct canvas {
	struct output *output;
	enum table_format format;
	const struct timeline *timeline;
	u32 cells; /* in a lane */
};

/* The columns before a lane's cells. */
#define LANE_NAME_WIDTH 14

/* @chosen is an instruction to explain, or NO_INDEX. */
int print_stretch(const struct canvas *canvas, const struct stretch *stretch, const char *subject,
		  u32 chosen);
int print_run(const struct canvas *canvas);

/* Marks evenly spaced cells with their distance from the first, out of @length. */
void print_axis(const struct canvas *canvas, const char *name, u64 length,
		struct short_text (*label)(u64 distance));

#endif
