// SPDX-License-Identifier: MIT
#include "ui/print.h"

#include "base/text.h"
#include "ui/ui.h"

#define FIELD_LABEL_WIDTH 11

static struct table *begin_table(struct printer *printer, struct view *view)
{
	struct column columns[VIEW_COLUMNS_MAX];
	u32 count = 0;

	printer->columns = 0;
	for (u32 i = 0; i < view->column_count; i++) {
		const struct view_column *column = &view->columns[i];

		if (printer->format == FORMAT_TEXT
			    ? !view_shows(view, i)
			    : !column->name || (column->is_code && !printer->with_code))
			continue;
		printer->columns |= BIT_ULL(i);
		columns[count++] = (struct column){ column->name, column->style, COLUMN_ALWAYS,
						    column->heading };
	}
	return table_begin(printer->output, printer->format, columns, count);
}

int print_rows(struct printer *printer, struct view *view)
{
	if (!view->rows.count && printer->format == FORMAT_TEXT)
		return 0;
	printer->table = printer->table ?: begin_table(printer, view);
	if (!printer->table)
		return diag_no_memory(&ui_diag);
	for (u32 row = 0; row < view->rows.count && !printer->output->error; row++) {
		for (u32 i = 0; i < view->column_count; i++) {
			if (printer->columns & BIT_ULL(i))
				table_cell(printer->table, view_cell(view, row, i));
		}
	}
	return 0;
}

int print_end(struct printer *printer, int result)
{
	if (printer->table)
		result = table_end(printer->table, result, &ui_diag);
	printer->table = NULL;
	return result;
}

void print_notes(const struct view *view)
{
	if (view->warning)
		diag_warn(&ui_diag, "%s", view->warning);
	vec_for_each(note, &view->notes)
		diag_note(&ui_diag, "%s", *note);
}

int print_view(struct printer *printer, const struct view_spec *spec,
	       const struct view_request *request)
{
	struct view view;
	int err = view_open(&view, spec, request);

	if (err)
		return view_close(&view, err);
	print_notes(&view);
	if (!view.rows.count)
		diag_note(&ui_diag, "no rows: %s", view.why_empty);
	err = print_end(printer, print_rows(printer, &view));
	if (view.left_out && printer->format == FORMAT_TEXT)
		output_printf(printer->output, "and %s more; -n 0 shows all\n",
			      count_text(view.left_out).text);
	return view_close(&view, err);
}

int print_section(struct printer *printer, const struct view_spec *spec,
		  const struct view_request *request)
{
	struct view view;
	int err = view_open(&view, spec, request);

	if (err || !view.title)
		return view_close(&view, err);
	print_heading(printer->output, view.title, view.subject ?: "");
	if (!view.rows.count && view.why_empty)
		print_field(printer->output, "None:", view.why_empty);
	err = print_end(printer, print_rows(printer, &view));
	if (view.footnote)
		output_printf(printer->output, "\n%s.\n", view.footnote);
	return view_close(&view, err);
}

int print_facts(struct output *output, const struct view_spec *spec,
		const struct view_request *request)
{
	struct view view;
	int err = view_open(&view, spec, request);

	for (u32 i = 0; !err && i < view.column_count; i++) {
		if (view_shows(&view, i))
			print_field(output, view.columns[i].heading,
				    view_cell(&view, 0, i).text ?: "");
	}
	return view_close(&view, err);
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
