// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "base/bytes.h"
#include "base/text.h"
#include "base/vec.h"
#include "ui/grid.h"
#include "ui/ui.h"

#define ROWS_HELD 2000
#define BYTES_HELD MIB(4) /* a name from a capture can be of any length */
#define WIDE_ROOM ((size_t)400)
#define NAME_WIDTH_MIN ((size_t)16)

struct grid {
	struct output *output;
	VEC(struct grid_column) columns;
	struct buffer cells; /* each ends with a NUL; the headings are the first row */
	size_t cell_count;
	size_t room;
	bool headings_written;
};

struct grid *grid_new(struct output *output)
{
	struct grid *grid = calloc(1, sizeof(*grid));

	if (grid)
		*grid = (struct grid){ .output = output, .room = ui_width() };
	return grid;
}

void grid_widen(struct grid *grid)
{
	grid->room = max(grid->room, WIDE_ROOM);
}

static void hold_cell(struct grid *grid, struct grid_column *column, const char *text)
{
	column->natural_width = max(column->natural_width, text_width(text));
	buffer_add(&grid->cells, text, strlen(text) + 1);
	grid->cell_count++;
}

struct grid_column grid_column(const char *heading, bool to_the_left)
{
	return (struct grid_column){
		.natural_width = text_width(heading),
		.to_the_left = to_the_left,
		/* Kernels and paths are mostly told apart by how they end. */
		.keeps_end = !strcmp(heading, "kernel") || !strcmp(heading, "input"),
		.wraps = !strcmp(heading, "advice"),
	};
}

void grid_add_column(struct grid *grid, const char *heading, bool to_the_left)
{
	if (vec_add(&grid->columns, grid_column(heading, to_the_left)))
		grid->cells.failed = true;
	else
		hold_cell(grid, vec_last(&grid->columns), heading);
}

void grid_fit(struct grid_column *columns, u32 count, size_t room)
{
	size_t total = 0;

	room += GRID_GAP;
	for (struct grid_column *column = columns; column < columns + count; column++) {
		column->width = column->natural_width;
		if (column->to_the_left)
			column->width = min(column->width, max(room, NAME_WIDTH_MIN));
		total += column->width + GRID_GAP;
	}
	for (; total > room; total--) {
		struct grid_column *widest = NULL;

		for (struct grid_column *column = columns; column < columns + count; column++) {
			if (column->to_the_left &&
			    column->width > (widest ? widest->width : NAME_WIDTH_MIN))
				widest = column;
		}
		if (!widest)
			break;
		widest->width--;
	}
}

/* Gives the width that it took. */
static size_t write_cell(struct output *output, const struct grid_column *column, const char *cell)
{
	const char *end = cell + strlen(cell);
	size_t used;

	if (column->keeps_end && text_width(cell) > column->width) {
		for (size_t room = column->width / 3; room && end > cell && isprint((u8)end[-1]);
		     room--)
			end--;
		end += strspn(end, ".");
	}
	used = output_text_cut(output, cell, column->width - text_width(end));
	return used + output_text_cut(output, end, column->width - used);
}

/* Gives the next row. Spaces are owed, not written, so that none trails. */
static const char *write_row(struct grid *grid, const char *cell)
{
	size_t owed = 0, indent = 0;

	vec_for_each(column, &grid->columns) {
		size_t used = 0,
		       before = column->to_the_left ? 0 : column->width - text_width(cell);

		if (*cell) {
			output_printf(grid->output, "%*s", (int)(owed + before), "");
			if (column->wraps)
				output_text_wrapped(grid->output, cell, indent, column->width);
			else
				used = before + write_cell(grid->output, column, cell);
			owed = 0;
		}
		owed += column->width - used + GRID_GAP;
		indent += column->width + GRID_GAP;
		cell += strlen(cell) + 1;
	}
	return cell;
}

static void write_held(struct grid *grid)
{
	const char *cell = (const char *)grid->cells.bytes;

	if (grid->cells.failed) {
		grid->output->error = grid->output->error ?: ENOMEM;
		return;
	}
	if (!grid->columns.count)
		return;
	grid_fit(grid->columns.items, grid->columns.count, grid->room);
	for (size_t row = 0; row < grid->cell_count / grid->columns.count; row++) {
		if (!grid->headings_written)
			ui_style(grid->output, STYLE_BOLD);
		cell = write_row(grid, cell);
		if (!grid->headings_written)
			ui_style(grid->output, STYLE_PLAIN);
		output_char(grid->output, '\n');
		grid->headings_written = true;
	}
	grid->cells.size = 0;
	grid->cell_count = 0;
}

void grid_add_cell(struct grid *grid, const char *text)
{
	if (grid->cells.failed) {
		write_held(grid);
		return;
	}
	hold_cell(grid, &grid->columns.items[grid->cell_count % grid->columns.count], text);
	if (grid->cell_count == (size_t)ROWS_HELD * grid->columns.count ||
	    (grid->cells.size > BYTES_HELD && grid->cell_count % grid->columns.count == 0))
		write_held(grid);
}

void grid_end(struct grid *grid)
{
	write_held(grid);
	buffer_free(&grid->cells);
	vec_free(&grid->columns);
	free(grid);
}
