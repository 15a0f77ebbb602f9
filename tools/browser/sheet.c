// SPDX-License-Identifier: MIT
#include "browser/sheet.h"

#define ROWS_MEASURED 200U /* at first; a wider cell widens its column when it is shown */
#define MEANING_ROWS 2
#define NOTE_ROWS 4
#define SORT_MARK_WIDTH 1

struct sort_key {
	struct cell cell;
	u32 row;
};

static const struct view_column *column_at(const struct sheet *sheet, u32 column)
{
	return &sheet->view.columns[sheet->indexes[column]];
}

/* It lasts until the next cell is read. */
static const char *text_at(struct sheet *sheet, u32 row, u32 column, struct short_text *room)
{
	return cell_format(view_cell(&sheet->view, row, sheet->indexes[column]),
			   column_at(sheet, column)->style, room);
}

static bool passes(struct sheet *sheet, u32 row)
{
	struct short_text room;

	if (sheet->kernel != NO_INDEX && view_link(&sheet->view, row).kernel != sheet->kernel)
		return false;
	for (u32 column = 0; *sheet->filter && column < sheet->column_count; column++) {
		if (strcasestr(text_at(sheet, row, column, &room), sheet->filter))
			return true;
	}
	return !*sheet->filter;
}

static double number_of(struct cell cell)
{
	return cell.type == CELL_REAL ? cell.real : (double)cell.integer;
}

static int compare_cells(struct cell a, struct cell b)
{
	if (a.type == CELL_TEXT || b.type == CELL_TEXT)
		return cmp_int(a.type, b.type) ?: strverscmp(a.text, b.text);
	if (a.type == CELL_INTEGER && b.type == CELL_INTEGER)
		return cmp_int(a.integer, b.integer);
	return cmp_int(number_of(a), number_of(b));
}

/* Empty cells come last either way, and equal ones keep the view's order. */
static int compare_keys(const void *first, const void *second, void *context)
{
	const struct sort_key *a = first, *b = second;
	const enum sheet_order *order = context;
	int result = cmp_int(a->cell.type == CELL_NONE, b->cell.type == CELL_NONE);

	if (!result && a->cell.type != CELL_NONE)
		result = *order == ORDER_ASCENDING ? compare_cells(a->cell, b->cell)
						   : compare_cells(b->cell, a->cell);
	return result ?: cmp_int(a->row, b->row);
}

/* A column of numbers may hold them as text, beside a named one that holds their values. */
static u32 sorting_index(const struct sheet *sheet)
{
	const struct view_column *column = column_at(sheet, sheet->sorted_column);

	return column->same_as && column->style != COLUMN_NAME
		       ? view_find(&sheet->view, column->same_as)
		       : sheet->indexes[sheet->sorted_column];
}

static int sort_rows(struct sheet *sheet)
{
	struct pool pool = { 0 };
	struct sort_key *keys = pool_alloc(&pool, sheet->rows.count + 1, sizeof(*keys));
	u32 index = sorting_index(sheet);

	for (u32 i = 0; keys && i < sheet->rows.count; i++) {
		struct cell cell = text_cell(NULL);

		if (sheet->order != ORDER_OF_VIEW)
			cell = view_cell(&sheet->view, sheet->rows.items[i], index);
		if (cell.type == CELL_TEXT)
			cell = text_cell(pool_strdup(&pool, cell.text));
		keys[i] = (struct sort_key){ cell, sheet->rows.items[i] };
	}
	if (!keys)
		return diag_no_memory(&ui_diag);
	qsort_r(keys, sheet->rows.count, sizeof(*keys), compare_keys, &sheet->order);
	for (u32 i = 0; i < sheet->rows.count; i++)
		sheet->rows.items[i] = keys[i].row;
	pool_free(&pool);
	sheet->scroller.chosen = 0;
	return 0;
}

static int choose_rows(struct sheet *sheet)
{
	sheet->rows.count = 0;
	sheet->scroller.chosen = 0;
	for (u32 row = 0; row < sheet->view.rows.count; row++) {
		if (passes(sheet, row) && vec_add(&sheet->rows, row))
			return diag_no_memory(&ui_diag);
	}
	return sheet->order == ORDER_OF_VIEW ? 0 : sort_rows(sheet);
}

static void measure(struct sheet *sheet, u32 first, u32 count)
{
	struct short_text room;

	for (u32 i = first; i < min(first + count, sheet->rows.count); i++) {
		for (u32 column = 0; column < sheet->column_count; column++) {
			size_t *width = &sheet->columns[column].natural_width;

			*width = max(*width,
				     (size_t)text_columns(
					     text_at(sheet, sheet->rows.items[i], column, &room)));
		}
	}
}

int sheet_open(struct sheet *sheet, struct analysis *analysis, const struct view_spec *spec,
	       u32 kernel)
{
	struct view_request request = { .analysis = analysis };
	const char *problem = view_filter_problem(spec, &analysis->profile.filter);
	struct view *view = &sheet->view;
	int err;

	*sheet = (struct sheet){ .kernel = kernel };
	if (kernel != NO_INDEX)
		request.kernel = &analysis->profile.kernels.items[kernel];
	err = problem ? view_open_blank(view, spec, &ui_diag) : view_open(view, spec, &request);
	view->why_empty = problem ?: view->why_empty;
	for (u32 i = 0; !err && i < view->column_count; i++) {
		const struct view_column *column = &view->columns[i];

		if (!view_shows(view, i) || (request.kernel && !strcmp(column->heading, "kernel")))
			continue;
		sheet->indexes[sheet->column_count] = i;
		sheet->columns[sheet->column_count++] = grid_column(column->heading,
								    column->style == COLUMN_NAME);
	}
	err = err ?: choose_rows(sheet);
	measure(sheet, 0, ROWS_MEASURED);
	return err;
}

void sheet_close(struct sheet *sheet)
{
	view_close(&sheet->view, 0);
	vec_free(&sheet->rows);
}

static int column_x(const struct sheet *sheet, u32 column)
{
	size_t x = 0;

	for (u32 i = sheet->first_column; i < column; i++)
		x += sheet->columns[i].width + GRID_GAP;
	return (int)x;
}

static bool is_in_sight(const struct sheet *sheet, u32 column)
{
	return column >= sheet->first_column &&
	       column_x(sheet, column + 1) - GRID_GAP + SORT_MARK_WIDTH <= COLS;
}

static void fit_columns(struct sheet *sheet)
{
	grid_fit(sheet->columns, sheet->column_count, (size_t)max(COLS - SORT_MARK_WIDTH, 0));
	sheet->first_column = 0;
	while (sheet->first_column < sheet->chosen_column &&
	       !is_in_sight(sheet, sheet->chosen_column))
		sheet->first_column++;
}

/* A number that does not fit is left out, since a part of it would be another number. */
static void draw_cell(const struct sheet *sheet, int y, u32 column, attr_t attributes,
		      const char *text)
{
	const struct grid_column *layout = &sheet->columns[column];
	int x = column_x(sheet, column), width = (int)layout->width;

	if (layout->keeps_end)
		draw_text_ends(y, x, width, attributes, text);
	else if (layout->to_the_left)
		draw_text(y, x, width, attributes, text);
	else if (is_in_sight(sheet, column))
		draw_text(y, x + width - text_columns(text), width, attributes, text);
}

static void draw_headings(const struct sheet *sheet, int y)
{
	for (u32 i = sheet->first_column; i < sheet->column_count; i++) {
		const char *heading = column_at(sheet, i)->heading;
		int width = sheet->columns[i].to_the_left ? text_columns(heading)
							  : (int)sheet->columns[i].width;
		attr_t chosen = A_UNDERLINE | style_attributes(STYLE_CYAN);

		draw_cell(sheet, y, i, A_BOLD | (i == sheet->chosen_column ? chosen : 0), heading);
		if (sheet->order != ORDER_OF_VIEW && i == sheet->sorted_column)
			draw_text(y, column_x(sheet, i) + width, SORT_MARK_WIDTH, A_BOLD,
				  sheet->order == ORDER_ASCENDING ? glyph("▲", "^")
								  : glyph("▼", "v"));
	}
	if (!is_in_sight(sheet, sheet->column_count - 1))
		draw_text(y, COLS - 1, 1, A_REVERSE, ">");
}

/* The colour of the state that the row is about, if any, for its bar. */
static attr_t row_colour(struct sheet *sheet, u32 row)
{
	struct short_text room;

	for (u32 i = 0; i < sheet->column_count; i++) {
		for (enum bucket state = 0;
		     state < BUCKET_COUNT && !strcmp(column_at(sheet, i)->heading, "bucket");
		     state++) {
			if (!strcmp(text_at(sheet, row, i, &room), bucket_info(state)->name))
				return state_attributes(state, false);
		}
	}
	return A_NORMAL;
}

/* Draws it at the top of @area, and gives its height. With an empty area it only measures. */
static int draw_row(struct sheet *sheet, u32 at, struct area area)
{
	u32 row = sheet->rows.items[at];
	struct short_text room;
	int height = 1;

	for (u32 i = sheet->first_column; i < sheet->column_count; i++) {
		bool is_bar = !*column_at(sheet, i)->heading;
		attr_t attributes = is_bar && area.rows ? row_colour(sheet, row) : A_NORMAL;

		if (sheet->columns[i].wraps && is_in_sight(sheet, i))
			height = draw_wrapped(area, area.top, column_x(sheet, i),
					      (int)sheet->columns[i].width, attributes,
					      text_at(sheet, row, i, &room));
		else if (area.rows)
			draw_cell(sheet, area.top, i, attributes, text_at(sheet, row, i, &room));
	}
	for (int y = 0; at == sheet->scroller.chosen && y < min(height, area.rows); y++)
		highlight_row(area.top + y);
	return height;
}

static void draw_rows(struct sheet *sheet, struct area area)
{
	struct scroller *scroller = &sheet->scroller;
	int needed = 0;

	/* Rows that wrap take more room than scroller_fit() counted on. */
	for (u32 at = scroller->chosen + 1; at-- > scroller->first;) {
		needed += draw_row(sheet, at, (struct area){ 0 });
		if (needed > area.rows)
			scroller->first = min(at + 1, scroller->chosen);
	}
	for (u32 at = scroller->first; at < sheet->rows.count && area.rows > 0; at++) {
		int height = draw_row(sheet, at, area);

		area = (struct area){ area.top + height, area.rows - height };
	}
}

/* The row's place, and the whole of its texts that are cut. */
static void draw_status(struct sheet *sheet, int y)
{
	struct short_text room;
	int x;

	draw_rule(y);
	x = draw_format(y, 0, A_DIM, "%s of %s ", count_text(sheet->scroller.chosen + 1).text,
			count_text(sheet->rows.count).text);
	if (*sheet->filter)
		x += draw_format(y, x, style_attributes(STYLE_YELLOW), "with '%s' ", sheet->filter);
	for (u32 i = sheet->chosen_column; i < sheet->column_count; i++) {
		const char *text = text_at(sheet, sheet->rows.items[sheet->scroller.chosen], i,
					   &room);

		if (sheet->columns[i].to_the_left && !sheet->columns[i].wraps && *text &&
		    (!is_in_sight(sheet, i) ||
		     (size_t)text_columns(text) > sheet->columns[i].width))
			x += draw_format(y, x, A_NORMAL, " %s ", text);
	}
}

static void draw_why_empty(const struct sheet *sheet, struct area area)
{
	struct fields why = { 0 };

	if (*sheet->filter)
		fields_add(&why, STYLE_PLAIN, "No rows", "none holds '%s'; '/' and Enter shows all",
			   sheet->filter);
	else
		fields_add(&why, STYLE_PLAIN, "No rows", "%s",
			   sheet->view.rows.count || !sheet->view.why_empty
				   ? "none is of this kernel"
				   : sheet->view.why_empty);
	fields_add_notes(&why, &sheet->view);
	fields_draw(&why, area, 0);
	fields_free(&why);
}

void sheet_draw(struct sheet *sheet, struct area area)
{
	struct fields meaning = { 0 }, notes = { 0 };
	struct area status, headings;

	if (!sheet->rows.count || !sheet->column_count) {
		draw_why_empty(sheet, area);
		return;
	}
	fields_add(&meaning, STYLE_PLAIN, column_at(sheet, sheet->chosen_column)->heading, "%s",
		   view_meaning(&sheet->view, sheet->indexes[sheet->chosen_column]) ?: "");
	fields_draw(&meaning, take_bottom(&area, MEANING_ROWS), 0);
	status = take_bottom(&area, 1);
	fields_add_notes(&notes, &sheet->view);
	fields_draw(&notes, take_bottom(&area, min(fields_rows(&notes), NOTE_ROWS)), 0);
	headings = take_top(&area, 1);

	scroller_fit(&sheet->scroller, area.rows, sheet->rows.count);
	measure(sheet, sheet->scroller.first, (u32)area.rows);
	fit_columns(sheet);
	if (headings.rows)
		draw_headings(sheet, headings.top);
	draw_rows(sheet, area);
	if (status.rows)
		draw_status(sheet, status.top);
	fields_free(&meaning);
	fields_free(&notes);
}

/* Amounts are largest first, and names and addresses in order. Then the other way; then unsorted. */
static int sort_by_chosen_column(struct sheet *sheet)
{
	enum column_style style = column_at(sheet, sheet->chosen_column)->style;
	bool ascends = style == COLUMN_NAME || style == COLUMN_HEX;
	enum sheet_order first = ascends ? ORDER_ASCENDING : ORDER_DESCENDING;

	if (sheet->order == ORDER_OF_VIEW || sheet->sorted_column != sheet->chosen_column)
		sheet->order = first;
	else if (sheet->order == first)
		sheet->order = ascends ? ORDER_DESCENDING : ORDER_ASCENDING;
	else
		sheet->order = ORDER_OF_VIEW;
	sheet->sorted_column = sheet->chosen_column;
	return sort_rows(sheet);
}

int sheet_press(struct sheet *sheet, int key)
{
	if (key == KEY_LEFT && sheet->chosen_column)
		sheet->chosen_column--;
	else if (key == KEY_RIGHT && sheet->chosen_column + 1 < sheet->column_count)
		sheet->chosen_column++;
	else if (key == 's' && sheet->column_count)
		return sort_by_chosen_column(sheet);
	scroller_press(&sheet->scroller, key, sheet->rows.count);
	return 0;
}

int sheet_filter(struct sheet *sheet, const char *text)
{
	snprintf(sheet->filter, sizeof(sheet->filter), "%s", text);
	return choose_rows(sheet);
}

struct view_link sheet_link(struct sheet *sheet)
{
	struct view_link link =
		view_link(&sheet->view,
			  sheet->rows.count ? sheet->rows.items[sheet->scroller.chosen] : NO_INDEX);

	if (link.kernel == NO_INDEX)
		link.kernel = sheet->kernel;
	return link;
}
