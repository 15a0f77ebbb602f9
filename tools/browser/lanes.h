/* SPDX-License-Identifier: MIT */
/* What the timeline's two panes share: lanes of cells under an axis, with their names to the left. */
#ifndef TOOLS_BROWSER_LANES_H
#define TOOLS_BROWSER_LANES_H

#include "browser/pane.h"

#define LANE_NAME_WIDTH 14
#define LANE_CELLS_MAX 1024

/* A range of cycles or nanoseconds. */
struct period {
	u64 begin, end;
};

/* As many as the screen has room for. */
u32 lane_cells(void);

/* The cell that holds @time, or the nearest; and the middle of a cell. */
u32 cell_holding(struct period shown, u64 time);
u64 cell_middle(struct period shown, u32 cell);

/* The period of @length with @middle in its middle, moved and cut to lie in @whole. */
struct period period_around(u64 middle, u64 length, struct period whole);

/* Acts on the keys that zoom and pan, and says whether @key is one. The cursor moves along. */
bool period_press(struct period *shown, u64 *cursor, struct period whole, int key);

/* Ticks that count from the period's begin, each named by @format. */
void draw_axis(int y, struct period shown, const char *name, struct short_text (*format)(u64));

/* Over a rule: the cursor's place, and its @name. */
void draw_cursor(int y, struct period shown, u64 cursor, const char *name);

/* Over a rule too: how many of the @count lanes are scrolled out of sight, if any. */
void draw_hidden_lanes(int y, const struct scroller *lanes, u32 count);

/* A cell that is filled from below for @part of its height. */
void draw_level(int y, u32 cell, attr_t attributes, double part);

/* The whole run, at the traced unit of @stream. It shows @shown nanoseconds, or all if that is empty. */
int open_run(struct browser *browser, u32 stream, struct period shown, u64 cursor);
int open_dispatch(struct browser *browser, u32 index);

int open_stretch(struct browser *browser, const struct timeline_place *place);

#endif
