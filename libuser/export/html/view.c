// SPDX-License-Identifier: MIT
/* A view as the page's data: the columns that the terminal shows, with the same text in them. */
#include "export/html/html.h"

#define CELL_BYTES_MAX 800

static void write_string(struct output *output, const char *text)
{
	char cut[CELL_BYTES_MAX];

	*(char *)mempcpy(cut, text, strnlen(text, sizeof(cut) - 1)) = '\0';
	json_text(output, cut);
}

u64 html_begin_view(struct output *output, const char *key, struct view *view)
{
	u64 columns = 0;

	output_char(key ? json_key(output, key) : output, '{');
	json_text(json_key(output, "name"), view->spec->name);
	json_text(json_key(output, "help"), view->spec->help);
	json_text(json_key(output, "title"), view->title);
	json_text(json_key(output, "footnote"), view->footnote);
	json_text(json_key(output, "whyEmpty"), view->rows.count ? NULL : view->why_empty);
	json_u64(json_key(output, "leftOut"), view->left_out);
	output_char(json_key(output, "notes"), '[');
	if (view->warning)
		json_text(output, view->warning);
	vec_for_each(note, &view->notes)
		json_text(output, *note);
	json_close(output, ']');

	output_char(json_key(output, "columns"), '[');
	for (u32 i = 0; i < view->column_count; i++) {
		if (!view_shows(view, i))
			continue;
		columns |= BIT_ULL(i);
		output_char(output, '{');
		json_text(json_key(output, "heading"), view->columns[i].heading);
		json_text(json_key(output, "help"), view->columns[i].help);
		json_u64(json_key(output, "isNumber"), view->columns[i].style != COLUMN_NAME);
		json_close(output, '}');
	}
	json_close(output, ']');
	output_char(json_key(output, "rows"), '[');
	return columns;
}

void html_begin_row(struct output *output, struct view *view, u32 row, u64 columns)
{
	struct short_text room;

	output_char(output, '{');
	output_char(json_key(output, "cells"), '[');
	for (u32 i = 0; i < view->column_count; i++) {
		if (columns & BIT_ULL(i))
			write_string(output, cell_format(view_cell(view, row, i),
							 view->columns[i].style, &room));
	}
	json_close(output, ']');
}

int html_end_view(struct output *output, struct view *view, int result)
{
	json_close(output, ']');
	json_close(output, '}');
	return view_close(view, result);
}

int html_write_view(struct output *output, const char *key, const struct view_spec *spec,
		    const struct view_request *request)
{
	/* A row that has these leads to its kernel's code. */
	static const char *const links[] = { "kernel", "vaddr" };
	struct short_text room;
	struct view view;
	int err = view_open(&view, spec, request);
	u64 columns = html_begin_view(output, key, &view);

	for (u32 row = 0; !err && row < view.rows.count; row++) {
		html_begin_row(output, &view, row, columns);
		for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
			u32 column = view_find(&view, links[i]);

			if (column != NO_INDEX)
				write_string(json_key(output, links[i]),
					     cell_format(view_cell(&view, row, column), COLUMN_HEX,
							 &room));
		}
		json_close(output, '}');
	}
	return html_end_view(output, &view, err);
}
