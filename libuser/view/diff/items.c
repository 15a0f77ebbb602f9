// SPDX-License-Identifier: MIT
/* The buckets, source lines and instructions whose cost changed. */
#include "view/columns.h"
#include "view/diff/comparison.h"
#include "view/views.h"

/* Of the largest change in its kernel: less is not worth a row of the summary. */
#define LEAST_PART 0.05
/* Less than this is an error of rounding. */
#define LEAST_CHANGE 1e-6

static double change_of(const struct diff_item *item)
{
	return item->cost[AFTER] - item->cost[BEFORE];
}

static const struct diff_kernel *pair_of(const struct view *view, const struct diff_item *item)
{
	return &view->request.comparison->diff.kernels.items[item->kernel];
}

/* Where it is shown from: after, if it is still there. */
static enum side side_of(const struct diff_item *item)
{
	return item->index[AFTER] == NO_INDEX ? BEFORE : AFTER;
}

/* Gives the change in what it leaves out of a summary. */
static double add_rows(struct view *view, const struct diff_items *changes, const char *kind)
{
	const struct diff_kernel *pair = view->request.pair;
	double least = LEAST_CHANGE, rest = 0;

	vec_for_each(item, &changes->items) {
		if (pair && pair_of(view, item) != pair)
			continue;
		if (pair)
			least = fmax(least, LEAST_PART * fabs(item->change_per_work));
		if (pair && (fabs(item->change_per_work) < least ||
			     view->rows.count == view->request.limit))
			rest += item->change_per_work;
		else if (fmax(fabs(item->change_per_work), fabs(change_of(item))) >= least)
			view_add_row(view, item);
	}
	view->why_empty = "nothing changed in the code that both captures traced";
	if (pair && view->rows.count)
		view->title = pool_printf(&view->pool, "%s by %s",
					  pair->by_samples ? "Samples" : "Cycles of a dispatch,",
					  kind);
	return rest;
}

/* @lines is as for diff_items_build(), and @kind its name. */
static int add_changes(struct view *view, struct diff_items *changes,
		       const struct profile_lines *lines, const char *kind)
{
	const struct comparison *comparison = view->request.comparison;
	struct inspector *const inspectors[SIDES] = { comparison->sides[BEFORE].inspector,
						      comparison->sides[AFTER].inspector };
	int err = changes->items.items ? 0
				       : diff_items_build(changes, &comparison->diff, inspectors,
							  lines, view->analysis->diag);

	add_rows(view, changes, kind);
	return err;
}

static struct cell per_work_cell(const struct view *view, const struct diff_item *item)
{
	return CELL_IF(diff_work_ratio(pair_of(view, item)) != 1, item->change_per_work);
}

static double effect_of(const struct view *view, const struct diff_item *item)
{
	return 100 * item->change_per_work / diff_measure(pair_of(view, item))->mean[BEFORE];
}

/* The last for programs; change_columns() shows them to people. */
static void effect_columns(struct view *view, const struct diff_item *item)
{
	COLUMN(view, "change_per_work", COLUMN_CHANGE, per_work_cell(view, item),
	       "If the matrix work differs, the change with the cost after scaled to the work before");
	COLUMN(view, "effect_percent", COLUMN_CHANGE_PERCENT, effect_of(view, item),
	       "That, or else the change, in percent of the kernel's time before");
}

static void change_columns(struct view *view, const struct diff_item *item)
{
	COLUMN(view, NULL, COLUMN_CHANGE_PERCENT, effect_of(view, item), NULL,
	       SHOWN_UNLESS_EMPTY("effect"));
	COLUMN(view, NULL, COLUMN_CHANGE, per_work_cell(view, item), NULL,
	       SHOWN_UNLESS_EMPTY("for equal work"));
	COLUMN(view, "change", COLUMN_CHANGE, change_of(item), "After, less before",
	       SHOWN("change"));
	COLUMN(view, "noise", COLUMN_NUMBER, item->noise,
	       "For samples, half the width of that change's 95% interval",
	       SHOWN_UNLESS_EMPTY("+/-"));
	COLUMN(view, "unit", COLUMN_NAME, pair_of(view, item)->by_samples ? "samples" : "cycles",
	       "cycles of a dispatch that the top-down charges to it (from statistics, of one wave) or, without traces, samples of one input");
	COLUMN(view, "before", COLUMN_COUNT,
	       CELL_IF(item->index[BEFORE] != NO_INDEX, item->cost[BEFORE]),
	       "Its cost before; empty if it is new", SHOWN("before"));
	COLUMN(view, "after", COLUMN_COUNT,
	       CELL_IF(item->index[AFTER] != NO_INDEX, item->cost[AFTER]), "Its cost after",
	       SHOWN("after"));
}

static void pair_column(struct view *view, const struct diff_item *item)
{
	const struct diff_item *first = view->rows.count ? view->rows.items[0] : item;
	const struct diff_item *last = view->rows.count ? *vec_last(&view->rows) : item;

	COLUMN(view, "kernel", COLUMN_NAME,
	       pair_label(&view->request.comparison->diff, pair_of(view, item)),
	       "The kernel's short name", SHOWN_IF(first->kernel != last->kernel, "kernel"));
}

static int find_buckets(struct view *view)
{
	struct comparison *comparison = view->request.comparison;
	struct diff_items *changes = &comparison->bucket_changes;
	int err = changes->items.items
			  ? 0
			  : diff_buckets_build(changes, &comparison->diff, view->analysis->diag);
	double rest = add_rows(view, changes, "bucket");

	if (view->title)
		rest = 100 * rest / view->request.pair->cycles.mean[BEFORE];
	if (fabs(rest) >= LEAST_SHOWN_POINTS)
		view->footnote = pool_printf(&view->pool, "The other buckets: %+.1f%%", rest);
	return err;
}

static void bucket_columns(struct view *view, const void *row)
{
	const struct diff_item *item = row;

	change_columns(view, item);
	COLUMN(view, "bucket", COLUMN_NAME, bucket_info(item->index[AFTER])->name,
	       "As in 'report --by topdown'", SHOWN("bucket"));
	pair_column(view, item);
	effect_columns(view, item);
}

const struct view_spec diff_topdown_view = {
	.name = "topdown",
	.help = "A row for each bucket of the top-down that changed: by kernel, the largest change "
		"first. A kernel's rows sum to the change of one dispatch",
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct diff_item),
	.find_rows = find_buckets,
	.columns = bucket_columns,
};

static int find_lines(struct view *view)
{
	struct comparison *comparison = view->request.comparison;
	struct profile_lines *lines = comparison->lines;
	int err = 0;

	for (enum side side = 0; !err && side < SIDES; side++) {
		struct analysis *analysis = &comparison->sides[side];

		if (!lines[side].line_of_site)
			err = profile_lines_build(&lines[side], &analysis->profile,
						  analysis->inspector, analysis->diag);
	}
	if (!has_lines(&lines[BEFORE]) || !has_lines(&lines[AFTER])) {
		if (view->request.pair)
			return err;
		view_note(view, "not both captures have line tables; compile with -g");
	}
	return err ?: add_changes(view, &comparison->line_changes, lines, "line");
}

static struct source_frame source_on(const struct view *view, const struct diff_item *item,
				     enum side side)
{
	if (item->index[side] == NO_INDEX)
		return (struct source_frame){ .file = "" };
	return view->request.comparison->lines[side].lines.items[item->index[side]].source;
}

static void line_columns(struct view *view, const void *item)
{
	change_columns(view, item);
	COLUMN(view, "line_before", COLUMN_NUMBER, line_cell(source_on(view, item, BEFORE)),
	       "Its number before");
	COLUMN(view, "line_after", COLUMN_NUMBER, line_cell(source_on(view, item, AFTER)),
	       "Its number after");
	COLUMN(view, NULL, COLUMN_NAME,
	       source_text(view, source_on(view, item, side_of(item))) ?: "[no line]",
	       "Its file and number: after, unless it is gone", SHOWN("line"));
	COLUMN(view, "file", COLUMN_NAME, file_cell(source_on(view, item, side_of(item))),
	       "The source file's path, as it was compiled");
	pair_column(view, item);
	effect_columns(view, item);
}

const struct view_spec diff_line_view = {
	.name = "line",
	.help = "A row for each source line whose cost changed: by kernel, the largest change "
		"first. Lines pair by what they do, so those that only shifted still match",
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct diff_item),
	.find_rows = find_lines,
	.columns = line_columns,
};

static int find_instructions(struct view *view)
{
	return add_changes(view, &view->request.comparison->instruction_changes, NULL,
			   "instruction");
}

static struct code_address address_on(const struct view *view, const struct diff_item *item,
				      enum side side)
{
	const struct comparison *comparison = view->request.comparison;

	if (!comparison || item->index[side] >= comparison->sides[side].profile.sites.count)
		return (struct code_address){ .object = NO_INDEX };
	return comparison->sides[side].profile.sites.items[item->index[side]].address;
}

static void instruction_columns(struct view *view, const void *item)
{
	const struct comparison *comparison = view->request.comparison;
	enum side side = side_of(item);

	change_columns(view, item);
	COLUMN(view, "vaddr_before", COLUMN_NUMBER, vaddr_cell(address_on(view, item, BEFORE)),
	       "Its address before");
	COLUMN(view, "vaddr_after", COLUMN_NUMBER, vaddr_cell(address_on(view, item, AFTER)),
	       "Its address after");
	COLUMN(view, NULL, COLUMN_HEX, vaddr_cell(address_on(view, item, side)),
	       "The one after, unless it is gone", SHOWN("address"));
	code_columns(view, comparison ? &comparison->sides[side] : view->analysis,
		     address_on(view, item, side));
	pair_column(view, item);
	effect_columns(view, item);
}

const struct view_spec diff_instruction_view = {
	.name = "instruction",
	.help = "A row for each instruction whose cost changed: by kernel, the largest change "
		"first. Instructions pair by what they do, so code that moved still matches",
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct diff_item),
	.find_rows = find_instructions,
	.columns = instruction_columns,
};
