// SPDX-License-Identifier: MIT
/* A view as the page's data: the columns that the terminal shows, with the same text in them. */
#include "export/html/html.h"

static const char *style_name(enum column_style style)
{
	switch (style) {
	case COLUMN_NAME:
		return "name";
	case COLUMN_HEX:
		return "address";
	case COLUMN_PERCENT:
		return "share";
	case COLUMN_CHANGE_PERCENT:
		return "change";
	default:
		return "number";
	}
}

u64 html_describe_view(struct page *page, struct view *view)
{
	struct output *output = page->output;
	u64 shown = 0;

	page_text_member(page, "name", view->spec->name);
	page_text_member(page, "help", view->spec->help);
	page_text_member(page, "title", view->title);
	page_text_member(page, "subject", view->subject);
	page_text_member(page, "whyEmpty", view->rows.count ? NULL : view->why_empty);
	output_char(json_key(output, "notes"), '[');
	if (view->warning)
		page_text(page, view->warning);
	vec_for_each(note, &view->notes)
		page_text(page, *note);
	if (view->footnote)
		page_text(page, view->footnote);
	json_close(output, ']');

	output_char(json_key(output, "columns"), '[');
	for (u32 i = 0; i < view->column_count; i++) {
		if (!view_shows(view, i))
			continue;
		shown |= BIT_ULL(i);
		output_char(output, '[');
		page_text(page, view->columns[i].heading);
		page_text(page, view->columns[i].help);
		json_text(output, style_name(view->columns[i].style));
		json_close(output, ']');
	}
	json_close(output, ']');
	return shown;
}

static void write_address(struct page *page, struct view *view, u32 row, const char *column,
			  const char *key)
{
	struct cell cell = view_cell(view, row, view_find(view, column));

	if (cell.type == CELL_INTEGER)
		json_u64(json_key(page->output, key), cell.integer);
}

/* A row leads to a pair of kernels, and perhaps to an instruction on each side. */
static void link_change(struct page *page, struct view *view, u32 row)
{
	struct cell kernel = view_cell(view, row, view_find(view, "kernel"));

	if (kernel.type == CELL_TEXT)
		page_text_member(page, "pair", kernel.text);
	write_address(page, view, row, "vaddr_before", "before");
	write_address(page, view, row, "vaddr_after", "after");
}

static void link_row(struct page *page, struct view *view, u32 row)
{
	struct view_link link = view_link(view, row);

	if (link.kernel != NO_INDEX)
		json_u64(json_key(page->output, "kernel"), link.kernel);
	if (link.site != NO_INDEX) {
		const struct profile_site *site = &view->profile->sites.items[link.site];

		json_u64(json_key(page->output, "code"), site->kernel);
		json_u64(json_key(page->output, "at"), site->address.vaddr);
	}
}

void html_write_rows(struct page *page, const char *key, struct view *view)
{
	struct output *output = page->output;
	struct short_text room;
	u32 row = 0;
	u64 shown;

	output_char(key ? json_key(output, key) : output, '{');
	shown = html_describe_view(page, view);
	output_char(json_key(output, "rows"), '[');
	/* A view of facts has one row, which is never left out. */
	for (; row < view->rows.count && (!row || page_room(page)); row++) {
		output_char(output, '{');
		output_char(json_key(output, "cells"), '[');
		for (u32 i = 0; i < view->column_count; i++) {
			if (shown & BIT_ULL(i))
				page_text(page, cell_format(view_cell(view, row, i),
							    view->columns[i].style, &room));
		}
		json_close(output, ']');
		if (view->request.comparison)
			link_change(page, view, row);
		else
			link_row(page, view, row);
		json_close(output, '}');
	}
	json_close(output, ']');
	json_u64(json_key(output, "leftOut"), view->left_out + view->rows.count - row);
	json_close(output, '}');
}

int html_write_view(struct page *page, const char *key, const struct view_spec *spec,
		    const struct view_request *request)
{
	struct view view;
	int err = view_open(&view, spec, request);

	if (!err)
		html_write_rows(page, key, &view);
	return view_close(&view, err);
}
