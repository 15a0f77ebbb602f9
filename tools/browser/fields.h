/* SPDX-License-Identifier: MIT */
/* Labelled paragraphs, as in the summary: facts, notes and help. All zeros is none. */
#ifndef TOOLS_BROWSER_FIELDS_H
#define TOOLS_BROWSER_FIELDS_H

#include "browser/terminal.h"
#include "view/view.h"

struct fields {
	struct buffer packed; /* of each: its style, then its label and its text with their NULs */
	int label_width;
};

/* With an empty @label, the text takes the whole width. */
__printf(4, 5) void fields_add(struct fields *fields, enum ui_style style, const char *label,
			       const char *format, ...);
void fields_add_heading(struct fields *fields, const char *heading);

/* The named cells of a view of facts. */
int fields_add_facts(struct fields *fields, const struct view_spec *spec,
		     const struct view_request *request);

/* A view's warning and notes; the meaning of each column that people are shown. */
void fields_add_notes(struct fields *fields, const struct view *view);
void fields_add_meanings(struct fields *fields, struct view *view);

/* An instruction's address and disassembly; its source line, if it has one. */
void fields_add_code(struct fields *fields, const struct analysis *analysis, const char *label,
		     struct code_address address);
void fields_add_source(struct fields *fields, const struct analysis *analysis,
		       struct code_address address);

/* Draws what fits in @area, after the first @skipped rows. Gives the rows that all of them take. */
int fields_draw(const struct fields *fields, struct area area, int skipped);

static inline int fields_rows(const struct fields *fields)
{
	return fields_draw(fields, (struct area){ 0 }, 0);
}

void fields_free(struct fields *fields);

#endif
