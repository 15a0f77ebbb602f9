// SPDX-License-Identifier: MIT
#include "ui/print.h"

#include "base/text.h"
#include "ui/ui.h"

#define FIELD_LABEL_WIDTH 11

static struct sqtrace_view_info info_of(const struct sqtrace_view *view)
{
	struct sqtrace_view_info info = { .size = sizeof(info) };

	sqtrace_view_info(view, &info, NULL);
	return info;
}

static struct sqtrace_column column_of(const struct sqtrace_view *view, size_t index)
{
	struct sqtrace_column column = { .size = sizeof(column) };

	sqtrace_view_column(view, index, &column, NULL);
	return column;
}

static struct table *begin_table(struct printer *printer, struct sqtrace_view *view)
{
	struct column columns[VIEW_COLUMNS_MAX];
	u32 count = 0;

	printer->columns = 0;
	for (size_t i = 0; i < info_of(view).columns; i++) {
		struct sqtrace_column column = column_of(view, i);
		bool unwanted_code = (column.flags & SQTRACE_COLUMN_CODE) && !printer->with_code;

		if (printer->format == FORMAT_TEXT ? !sqtrace_view_shows(view, i)
						   : !column.name || unwanted_code)
			continue;
		printer->columns |= BIT_ULL(i);
		columns[count++] = (struct column){
			.name = column.name,
			.style = column.flags & SQTRACE_COLUMN_WORDS ? COLUMN_NAME : COLUMN_NUMBER,
			.heading = column.heading,
		};
	}
	return table_begin(printer->output, printer->format, columns, count);
}

static int print_cell(struct printer *printer, struct sqtrace_view *view, size_t row, size_t column)
{
	struct sqtrace_cell cell = { .size = sizeof(cell) };

	if (printer->format == FORMAT_TEXT) {
		cell.text = sqtrace_view_text(view, row, column);
		if (!cell.text)
			return diag_no_memory(&ui_diag);
	} else if (sqtrace_view_cell(view, row, column, &cell, NULL)) {
		return diag_no_memory(&ui_diag);
	}
	if (cell.type == SQTRACE_CELL_INTEGER)
		table_u64(printer->table, cell.integer);
	else if (cell.type == SQTRACE_CELL_REAL)
		table_real(printer->table, cell.real);
	else
		table_text(printer->table, cell.text);
	return 0;
}

int print_rows(struct printer *printer, struct sqtrace_view *view)
{
	struct sqtrace_view_info info = info_of(view);
	int err = 0;

	if (!info.rows && printer->format == FORMAT_TEXT)
		return 0;
	printer->table = printer->table ?: begin_table(printer, view);
	if (!printer->table)
		return diag_no_memory(&ui_diag);
	for (size_t row = 0; !err && row < info.rows && !printer->output->error; row++) {
		progress_count(TALLY_ROWS, 1);
		for (size_t i = 0; !err && i < info.columns; i++) {
			if (printer->columns & BIT_ULL(i))
				err = print_cell(printer, view, row, i);
		}
	}
	return err;
}

int print_end(struct printer *printer, int result)
{
	if (printer->table)
		result = table_end(printer->table, result, &ui_diag);
	printer->table = NULL;
	return result;
}

void print_notes(const struct sqtrace_view *view)
{
	struct sqtrace_view_info info = info_of(view);

	if (info.warning)
		diag_warn(&ui_diag, "%s", info.warning);
	for (size_t i = 0; i < info.note_count; i++)
		diag_note(&ui_diag, "%s", info.notes[i]);
}

int as_table(struct printer *printer, struct sqtrace_view *view)
{
	struct sqtrace_view_info info = info_of(view);
	struct progress_goal outer;
	int err;

	print_notes(view);
	if (!info.rows)
		diag_note(&ui_diag, "no rows: %s", info.why_empty);
	outer = progress_begin(PHASE_WRITING, TALLY_ROWS, info.rows);
	err = print_end(printer, print_rows(printer, view));
	progress_resume(outer);
	if (info.left_out && printer->format == FORMAT_TEXT)
		output_printf(printer->output, "and %s more; -n 0 shows all\n",
			      count_text(info.left_out).text);
	return err;
}

int as_section(struct printer *printer, struct sqtrace_view *view)
{
	struct sqtrace_view_info info = info_of(view);
	int err;

	if (!info.title)
		return 0;
	print_heading(printer->output, info.title, info.subject ?: "");
	if (info.why_empty)
		print_field(printer->output, "None:", info.why_empty);
	err = print_end(printer, print_rows(printer, view));
	if (info.footnote)
		output_printf(printer->output, "\n%s.\n", info.footnote);
	return err;
}

int as_facts(struct printer *printer, struct sqtrace_view *view)
{
	for (size_t i = 0; i < info_of(view).columns; i++) {
		const char *text;

		if (!sqtrace_view_shows(view, i))
			continue;
		text = sqtrace_view_text(view, 0, i);
		if (!text)
			return diag_no_memory(&ui_diag);
		print_field(printer->output, column_of(view, i).heading, text);
	}
	return 0;
}

int print_view(struct printer *printer, view_layout *layout, const struct view_spec *spec,
	       const struct view_request *request)
{
	struct view view;
	int err = view_open(&view, spec, request);

	return view_close(&view, err ?: layout(printer, api_view(&view)));
}

void print_field(struct output *output, const char *label, const char *text)
{
	ui_style(output, STYLE_BOLD);
	output_printf(output, "%-*s", FIELD_LABEL_WIDTH, label);
	ui_style(output, STYLE_PLAIN);
	output_text_wrapped(output, text, FIELD_LABEL_WIDTH,
			    max(ui_width(), (size_t)2 * FIELD_LABEL_WIDTH) - FIELD_LABEL_WIDTH);
	output_char(output, '\n');
}

void print_heading(struct output *output, const char *words, const char *name)
{
	size_t width = max(ui_width(), 2 * strlen(words));

	output_char(output, '\n');
	ui_style(output, STYLE_CYAN);
	output_string(output, words);
	output_text_cut(output, name, width - strlen(words));
	ui_style(output, STYLE_PLAIN);
	output_char(output, '\n');
}

bool can_draw(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *locale = getenv(variables[i]);

		if (locale && *locale)
			return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
	}
	return false;
}
