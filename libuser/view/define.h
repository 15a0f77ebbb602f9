/* SPDX-License-Identifier: MIT */
/*
 * How a view is written; report/process.c is a short example. Its find_rows() picks and ranks the
 * items, and its columns() states each column once, with COLUMN(). That function runs for every
 * cell that is read, and computes only the value that was asked for.
 *
 * It also runs to list the columns, on an item of all zeros and perhaps an empty profile. No value
 * is computed then, but whatever stands outside a value is.
 */
#ifndef VIEW_DEFINE_H
#define VIEW_DEFINE_H

#include "view/view.h"

/* @value is of any type that CELL() takes. The help follows it, then perhaps SHOWN() and flags. */
#define COLUMN(view, name_, style_, value, ...)                                             \
	do {                                                                                \
		if ((view)->next++ == (view)->wanted)                                       \
			(view)->cell = CELL(value);                                         \
		else if ((view)->wanted == NO_INDEX)                                        \
			view_add_column(view, (struct view_column){ .name = name_,          \
								    .style = style_,        \
								    .help = __VA_ARGS__ }); \
	} while (0)

/* In place of the help of a column that repeats, for people, the one called @name. */
#define SEE(name) NULL, .same_as = (name)

#define SHOWN(text) .heading = (text)
#define SHOWN_IF(condition, text) .heading = (text), .hidden = !(condition)
#define SHOWN_UNLESS_EMPTY(text) .heading = (text), .unless_empty = true

/* A column whose value is the sentence that the call @describe writes into view->text. */
#define FACT(view, name, label, describe)                                    \
	COLUMN(view, name, COLUMN_NAME, ((describe), view_text(view)), NULL, \
	       SHOWN_UNLESS_EMPTY(label))

/* Gives the columns of the call @group to programs alone. */
#define DATA_ONLY(view, group) ((view)->data_only = true, (group), (view)->data_only = false)

/* Says where the row leads, by a member of struct view_link. kernel_column() gives the kernel. */
#define LEADS_TO(view, member, index)                  \
	do {                                           \
		if ((view)->wanted == VIEW_WANTS_LINK) \
			(view)->link.member = (index); \
	} while (0)

#define VIEW_WANTS_LINK VIEW_COLUMNS_MAX

void view_add_column(struct view *view, struct view_column column);

/* What has been written into view->text for this cell; NULL if nothing. */
const char *view_text(const struct view *view);

/* Adds to that text, and gives all of it. */
#define view_printf(view, ...) (buffer_printf(&(view)->text, __VA_ARGS__), view_text(view))

/* For find_rows(). A lack of memory is noted in the view, so that callers need not check. */
void view_add_row(struct view *view, const void *item);
void view_add_rows(struct view *view, const void *items, u32 count);
void view_adopt_rows(struct view *view, void *items, u32 count); /* takes over a malloc() block */
void view_copy_row(struct view *view, const void *item);
void view_note(struct view *view, const char *text);

struct rank {
	u64 first;
	u32 second;
	u32 index; /* in the array; filled in by the view */
};

/* For a view whose items are those of a compact array: adds them all, the highest rank first. */
void view_add_ranked(struct view *view, const struct compact *items,
		     struct rank (*rank_of)(const void *item));

/* @compare gets two items. Those that it finds equal keep the order of their array. */
void view_sort(struct view *view, int (*compare)(const void *, const void *));

/* Costliest first, for items of a @type that has a member called cost. */
#define view_rank(view, type) view_rank_at(view, offsetof(type, cost))
void view_rank_at(struct view *view, size_t cost_offset);

/* Leaves out the rows past the limit now, which view_open() would do after find_rows(). */
void view_cut(struct view *view);

#endif
