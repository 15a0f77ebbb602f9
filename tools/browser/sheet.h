/* SPDX-License-Identifier: MIT */
/* Any view as a table that scrolls both ways, sorts and filters. */
#ifndef TOOLS_BROWSER_SHEET_H
#define TOOLS_BROWSER_SHEET_H

#include "browser/pane.h"
#include "ui/grid.h"

enum sheet_order {
	ORDER_OF_VIEW,
	ORDER_DESCENDING,
	ORDER_ASCENDING,
};

struct sheet {
	struct view view;
	u32 kernel;    /* the only one whose rows are shown, or NO_INDEX */
	VEC(u32) rows; /* of the view, as they are shown */
	struct scroller scroller;
	char filter[SEARCH_MAX];

	/* The columns that are shown: the view's index of each, and its layout. */
	u32 indexes[VIEW_COLUMNS_MAX];
	struct grid_column columns[VIEW_COLUMNS_MAX];
	u32 column_count;
	u32 chosen_column, first_column, sorted_column;
	enum sheet_order order;
};

/* Leaves @sheet fit to close. */
int sheet_open(struct sheet *sheet, struct analysis *analysis, const struct view_spec *spec,
	       u32 kernel);
void sheet_close(struct sheet *sheet);

void sheet_draw(struct sheet *sheet, struct area area);
int sheet_press(struct sheet *sheet, int key);

/* Shows only the rows that hold @text, in any case. */
int sheet_filter(struct sheet *sheet, const char *text);

/* Of the chosen row. */
struct view_link sheet_link(struct sheet *sheet);

#endif
