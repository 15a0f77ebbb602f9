/* SPDX-License-Identifier: MIT */
/* Lays a table's cells out as aligned text. It holds a few screens of rows to find the widths. */
#ifndef TOOLS_UI_GRID_H
#define TOOLS_UI_GRID_H

#include "base/io/output.h"

#define GRID_GAP 2 /* between two columns */

struct grid_column {
	size_t natural_width; /* of its widest cell */
	size_t width;
	bool to_the_left;
	bool keeps_end; /* a cell that is too wide is cut in the middle */
	bool wraps;	/* it holds sentences, and is the last */
};

struct grid_column grid_column(const char *heading, bool to_the_left);

/* Sets the widths. Numbers are never cut. Names give way, the widest first, but only so far. */
void grid_fit(struct grid_column *columns, u32 count, size_t room);

struct grid;

/* NULL without memory. */
struct grid *grid_new(struct output *output);

void grid_add_column(struct grid *grid, const char *heading, bool to_the_left);
void grid_add_cell(struct grid *grid, const char *text);

/* Writes what it holds, and frees it. */
void grid_end(struct grid *grid);

/* Lets rows run past the terminal's edge, where names would otherwise be cut. */
void grid_widen(struct grid *grid);

#endif
