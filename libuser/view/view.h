/* SPDX-License-Identifier: MIT */
/*
 * A view is a table as data: ranked rows, named columns with their meanings, and cells that can be
 * read in any order. Front ends only draw views, so they cannot disagree. This is their side;
 * define.h is for the views themselves.
 */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "base/bytes.h"
#include "view/analysis.h"
#include "view/cell.h"

#define VIEW_COLUMNS_MAX 64

struct view;

struct view_spec {
	const char *name; /* as --by takes it */
	const char *help; /* what a row is, and their order; no full stop */
	u32 parts;	  /* enum profile_part: what the analysis must have been built with */
	bool lists_code;  /* so that its text has less room for kernel names */
	size_t item_size; /* of what a row stands for */
	int (*find_rows)(struct view *view);
	void (*columns)(struct view *view, const void *item);
};

struct view_column {
	const char *name;    /* for programs, and public for ever; NULL if it is only for people */
	const char *heading; /* for people; NULL if it is only for programs */
	const char *help; /* no full stop; NULL if it only puts a named column in another place */
	const char *same_as; /* the name of that column */
	enum column_style style;
	bool hidden;	   /* from people, since it would say nothing of this capture */
	bool unless_empty; /* hidden too if it is empty in every row */
	bool is_code;	   /* it needs disassembly or source lines, which are slow to load */
};

struct view_request {
	struct analysis *analysis;
	u32 limit;			     /* on the rows; 0 for none */
	const struct profile_kernel *kernel; /* for the views of one kernel */
	struct comparison *comparison;	     /* for diff's views */
	const struct diff_kernel *pair;	     /* narrows those to one kernel's main changes */
};

/* Where a row leads. Each is an index in the profile, or NO_INDEX. */
struct view_link {
	u32 kernel;
	u32 site; /* its code is in the listing of the site's own kernel, which may be a function */
	u32 dispatch;
};

struct view {
	const struct view_spec *spec;
	struct view_request request;
	struct analysis *analysis;
	const struct profile *profile;

	VEC(const void *) rows; /* see view_item() */
	u32 left_out;		/* by the limit */
	struct view_column columns[VIEW_COLUMNS_MAX];
	u32 column_count;

	/* To be said with the table. Each may be missing. */
	const char *title;   /* in a summary */
	const char *subject; /* follows the title, and may be a kernel's name */
	const char *footnote;
	const char *why_empty;
	const char *warning;
	VEC(const char *) notes;

	/* For define.h. */
	struct pool pool;	  /* lasts as long as the view */
	struct buffer text;	  /* of the cell being read */
	struct short_text number; /* the same cell as people read it */
	struct cell cell;
	struct view_link link;
	const struct compact *compact; /* if set, it has the items, and @rows only point the way */
	void *item;		       /* a copy from there */
	const struct rank *item_rank;
	u32 wanted; /* the column being read, or NO_INDEX while they are listed */
	u32 next;   /* the column that columns() comes to next */
	bool data_only;
	bool failed; /* for lack of memory */
};

/* Why @spec cannot follow @filter, or NULL. */
const char *view_filter_problem(const struct view_spec *spec, const struct profile_filter *filter);

/* Speaks through the analysis's diag. Leaves @view fit to close. */
int view_open(struct view *view, const struct view_spec *spec, const struct view_request *request);

/* The same with no capture, and so no rows, to learn the columns. */
int view_open_blank(struct view *view, const struct view_spec *spec, struct diag *diag);

/* Gives @result, or else a failure if a cell could not be made. */
int view_close(struct view *view, int result);

/* None outside the table. A text lasts until the next cell of @view is read. */
struct cell view_cell(struct view *view, u32 row, u32 column);

struct view_link view_link(struct view *view, u32 row);

/* The column with this name, or NO_INDEX. */
u32 view_find(const struct view *view, const char *name);

/* The column's help, or that of the one that it repeats; NULL if neither has any. */
const char *view_meaning(const struct view *view, u32 column);

/* Whether people are shown the column. It may read every row to tell. */
bool view_shows(struct view *view, u32 column);

#endif
