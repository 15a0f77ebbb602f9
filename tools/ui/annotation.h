/* SPDX-License-Identifier: MIT */
/*
 * A kernel's listing laid out in lines: figures, arrows for branches, and code among its source.
 * 'annotate' prints them all, and the browser draws those that are on the screen.
 */
#ifndef TOOLS_UI_ANNOTATION_H
#define TOOLS_UI_ANNOTATION_H

#include "analyze/flow.h"
#include "code/symbolize/listing.h"
#include "ui/ui.h"
#include "view/view.h"

enum line_kind {
	LINE_SOURCE, /* comes before its step */
	LINE_STEP,
	LINE_WAITS_FOR, /* this and the next come after their step */
	LINE_TRIPS,
	LINE_FOLD, /* stands for steps that have no cost */
};

struct annotation_line {
	enum line_kind kind;
	u32 step;	 /* a row of the listing */
	u32 folded;	 /* LINE_FOLD: the steps that it hides, from @step on */
	u8 frame, depth; /* LINE_SOURCE: which of source_frames(), and how deeply it is inlined */
};

/* Takes a line piece by piece. A piece is cut or padded to @width, unless that is REST_OF_LINE. */
struct pen {
	void (*put)(struct pen *pen, enum ui_style style, const char *text, size_t width);
};

#define REST_OF_LINE SIZE_MAX

struct annotation {
	struct view *view;
	struct listings *sources;
	const struct flow_step *steps;
	VEC(struct annotation_line) lines; /* in the order of their steps */

	struct margin *margins;
	u32 lanes;
	u8 widths[VIEW_COLUMNS_MAX]; /* 0 for a column that is not shown */
	int address_width;
	size_t figures_width;
	struct buffer text;
};

/* @view is a whole listing_view. Leaves @annotation fit to free. */
int annotation_build(struct annotation *annotation, struct view *view, struct listings *sources,
		     bool unfolded);

/* Gives @result, or else a failure if a line could not be made. */
int annotation_free(struct annotation *annotation, int result);

void annotation_put_headings(struct annotation *annotation, struct pen *pen);
void annotation_put_line(struct annotation *annotation, u32 index, struct pen *pen);

/* The text of a source line without its indentation, added to @text; nothing if it is not found. */
void add_source_line(struct buffer *text, struct listings *sources,
		     const struct source_frame *frame);

#endif
