/* SPDX-License-Identifier: MIT */
/*
 * A command's own table, of things that are not in a capture. Its columns are stated as a view's
 * are (see view/define.h), and its rows are printed as they come. print_end() ends it.
 */
#ifndef TOOLS_UI_ROW_H
#define TOOLS_UI_ROW_H

#include "ui/print.h"
#include "ui/ui.h"
#include "view/define.h"

#define print_row(printer, columns, item) print_items(printer, columns, item, sizeof(*(item)), 1)

/* CSV and JSON need this before a table that may have no rows. */
#define print_header(printer, columns, type) print_items(printer, columns, NULL, sizeof(type), 0)

static inline void print_items(struct printer *printer,
			       void (*columns)(struct view *view, const void *item),
			       const void *items, size_t item_size, u32 count)
{
	const struct view_spec spec = { .item_size = item_size, .columns = columns };
	struct view view;
	int err = view_open_blank(&view, &spec, &ui_diag);

	view_add_rows(&view, items, count);
	if (view_close(&view, err ?: print_rows(printer, api_view(&view))))
		printer->output->error = ENOMEM;
}

#endif
