/* SPDX-License-Identifier: MIT */
/* Prints any view, as text, CSV or JSON. It reads them through the public interface. */
#ifndef TOOLS_UI_PRINT_H
#define TOOLS_UI_PRINT_H

#include "api/handle.h"
#include "ui/table.h"

struct printer {
	struct output *output;
	enum table_format format;
	bool with_code; /* in CSV and JSON too */
	/* The table under way, and a bit for each column of the view that it has. */
	struct table *table;
	u64 columns;
};

typedef int view_layout(struct printer *printer, struct sqtrace_view *view);

/* A table on its own. Its notes go to standard error, and so does why it has no rows. */
view_layout as_table;

/* A part of a summary, with its title and footnote. A view that has no title is left out. */
view_layout as_section;

/* A view of one row, with a field for each cell. */
view_layout as_facts;

/* Opens and prints a view that has no public name. */
int print_view(struct printer *printer, view_layout *layout, const struct view_spec *spec,
	       const struct view_request *request);

/* The steps of as_table(), for a table that takes the rows of several views of one kind. */
void print_notes(const struct sqtrace_view *view);
int print_rows(struct printer *printer, struct sqtrace_view *view);
int print_end(struct printer *printer, int result);

/* A label, and beside it @text, wrapped and escaped. */
void print_field(struct output *output, const char *label, const char *text);

/* After an empty line. @name may come from the capture. */
void print_heading(struct output *output, const char *words, const char *name);

/* Whether the locale has block and line characters. */
bool can_draw(void);

#endif
