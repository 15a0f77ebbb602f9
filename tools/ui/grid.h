/* SPDX-License-Identifier: MIT */
/* Lays a table's cells out as aligned text. It holds a few screens of rows to find the widths. */
#ifndef TOOLS_UI_GRID_H
#define TOOLS_UI_GRID_H

#include "base/io/output.h"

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
