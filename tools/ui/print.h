/* SPDX-License-Identifier: MIT */
/* Prints any view, as text, CSV or JSON. */
#ifndef TOOLS_UI_PRINT_H
#define TOOLS_UI_PRINT_H

#include "ui/table.h"
#include "view/view.h"

struct printer {
	struct output *output;
	enum table_format format;
	bool with_code; /* in CSV and JSON too */
	/* The table under way, and a bit for each column of the view that it has. */
	struct table *table;
	u64 columns;
};

/* A table on its own. Its notes go to standard error, and so does why it has no rows. */
int print_view(struct printer *printer, const struct view_spec *spec,
	       const struct view_request *request);

/* Its parts, for a table that takes the rows of several views of one kind. */
void print_notes(const struct view *view);
int print_rows(struct printer *printer, struct view *view);
int print_end(struct printer *printer, int result);

/* A part of a summary, with its title and footnote. A view that has no title is left out. */
int print_section(struct printer *printer, const struct view_spec *spec,
		  const struct view_request *request);

/* A view of facts, a field for each cell. */
int print_facts(struct output *output, const struct view_spec *spec,
		const struct view_request *request);

/* A label, and beside it @text, wrapped and escaped. */
void print_field(struct output *output, const char *label, const char *text);

/* After an empty line. @name may come from the capture. */
void print_heading(struct output *output, const char *words, const char *name);

/* Whether the locale has block and line characters. */
bool can_draw(void);

#endif
