// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>

#include "cmd/diff/diff.h"
#include "cmd/report/report.h"
#include "ui/ui.h"

#define KERNELS_EXPLAINED 3
#define ITEMS_SHOWN 5U
/* Of the largest change in its kernel: less is not worth a row of the summary. */
#define LEAST_ITEM_PART 0.02

const char *diff_label(const struct diff *diff, const struct diff_kernel *pair)
{
	enum side side = pair->kernel[AFTER] == NO_INDEX ? BEFORE : AFTER;

	return diff->profiles[side]->kernels.items[pair->kernel[side]].label;
}

static void signed_cell(struct table *table, const char *unit, double value)
{
	struct short_text text;

	snprintf(text.text, sizeof(text.text), "%+.1f%s", value, unit);
	table_text(table, isfinite(value) ? text.text : NULL);
}

static void layout_estimate(struct layout *layout, const char *const names[4])
{
	for (u32 i = 0; i < 4; i++)
		layout_add(layout, names[i], COLUMN_NUMBER, NULL);
}

#define ESTIMATE_NAMES(name) \
	((const char *const[]){ name "_before", name "_after", name "_change", name "_noise" })

static void estimate_cells(struct table *table, const struct estimate *estimate)
{
	table_real(table, estimate->mean[BEFORE]);
	table_real(table, estimate->mean[AFTER]);
	table_real(table, estimate->change);
	table_real(table, estimate->noise);
}

static void shown_mean_cell(struct table *table, const struct diff_kernel *pair, enum side side)
{
	double mean = pair->by_samples ? pair->samples.mean[side] : pair->cycles.mean[side];

	table_real(table, pair->kernel[side] == NO_INDEX ? NAN : mean);
}

static void kernel_row(struct table *table, const struct diff *diff, const struct diff_kernel *pair)
{
	const struct estimate *measure = diff_measure(pair);
	bool paired = pair->kernel[BEFORE] != NO_INDEX && pair->kernel[AFTER] != NO_INDEX;

	table_text(table, diff_verdict_name(pair->verdict));
	signed_cell(table, "%", paired ? measure->change : NAN);
	table_real(table, paired ? measure->change : NAN);
	table_real(table, paired ? measure->noise : NAN);
	table_text(table, pair->by_samples ? "samples" : "cycles");
	shown_mean_cell(table, pair, BEFORE);
	shown_mean_cell(table, pair, AFTER);
	signed_cell(table, "%", pair->duration_ns.change);
	signed_cell(table, "%", pair->wave_cycles.change);
	for (enum side side = 0; side < SIDES; side++) {
		const struct profile *profile = diff->profiles[side];

		table_u64(table, pair->kernel[side] == NO_INDEX
					 ? 0
					 : profile->kernels.items[pair->kernel[side]].dispatches);
	}
	table_real(table, pair->waves[BEFORE]);
	table_real(table, pair->waves[AFTER]);
	estimate_cells(table, &pair->duration_ns);
	estimate_cells(table, &pair->wave_cycles);
	table_text(table, diff_label(diff, pair));
}

static int write_kernels(struct comparison *comparison, u32 limit)
{
	const struct diff *diff = &comparison->diff;
	bool noise = false, cycles = false, samples = false;
	struct layout layout = { 0 };
	struct table *table;

	vec_for_each(pair, &diff->kernels) {
		noise |= isfinite(diff_measure(pair)->noise);
		cycles |= !pair->by_samples;
		samples |= pair->by_samples;
	}
	layout_add(&layout, "verdict", COLUMN_NAME, "verdict");
	layout_add_text(&layout, COLUMN_NUMBER, "change");
	layout_add(&layout, "change", COLUMN_NUMBER, NULL);
	layout_add(&layout, "noise", COLUMN_PERCENT, noise ? "noise" : NULL);
	layout_add(&layout, "unit", COLUMN_NAME, cycles && samples ? "unit" : NULL);
	layout_add(&layout, "before", COLUMN_COUNT,
		   cycles && samples ? "before"
		   : cycles	     ? "cycles before"
				     : "samples before");
	layout_add(&layout, "after", COLUMN_COUNT, "after");
	layout_add_text(&layout, COLUMN_NUMBER, cycles ? "in ns" : NULL);
	layout_add_text(&layout, COLUMN_NUMBER, cycles ? "per wave" : NULL);
	layout_add(&layout, "dispatches_before", COLUMN_COUNT, NULL);
	layout_add(&layout, "dispatches_after", COLUMN_COUNT, NULL);
	layout_add(&layout, "waves_before", COLUMN_COUNT, NULL);
	layout_add(&layout, "waves_after", COLUMN_COUNT, NULL);
	layout_estimate(&layout, ESTIMATE_NAMES("duration_ns"));
	layout_estimate(&layout, ESTIMATE_NAMES("cycles_per_wave"));
	layout_add(&layout, "kernel", COLUMN_NAME, "kernel");

	table = table_begin(comparison->sides[AFTER].output, chosen_format, layout.columns,
			    layout.count);
	if (!table)
		return diag_no_memory(&ui_diag);
	for (u32 i = 0; i < min(diff->kernels.count, limit); i++)
		kernel_row(table, diff, &diff->kernels.items[i]);
	return table_end(table, 0, &ui_diag)
		       ?: write_more(comparison->sides[AFTER].output, diff->kernels.count, limit);
}

/* The items of one view. */
struct item_table {
	struct comparison *comparison;
	const struct profile_lines *lines; /* NULL for instructions */
	struct diff_items items;
	bool has_lines;
};

static double change_of(const struct diff_item *item)
{
	return item->cost[AFTER] - item->cost[BEFORE];
}

static void line_cells(struct table *table, const struct item_table *view,
		       const struct diff_item *item, enum side side)
{
	const struct source_frame *source =
		&view->lines[side].lines.items[item->index[side]].source;

	for (enum side each = 0; each < SIDES; each++) {
		u32 index = item->index[each];
		u32 line = index == NO_INDEX ? 0 : view->lines[each].lines.items[index].source.line;

		table_u64_if(table, line, line);
	}
	table_text(table, *source->file ? source_text(&view->comparison->sides[side], source)
					: "[no line]");
	table_text(table, *source->file ? source->file : NULL);
}

static void instruction_cells(struct table *table, const struct item_table *view,
			      const struct diff_item *item, enum side side)
{
	struct analysis *sides = view->comparison->sides;
	struct code_address addresses[SIDES] = { { .object = NO_INDEX }, { .object = NO_INDEX } };

	for (enum side each = 0; each < SIDES; each++) {
		if (item->index[each] != NO_INDEX)
			addresses[each] =
				sides[each].profile.sites.items[item->index[each]].address;
		table_u64_if(table, addresses[each].object != NO_INDEX, addresses[each].vaddr);
	}
	table_u64_if(table, addresses[side].object != NO_INDEX, addresses[side].vaddr);
	code_cells(table, &sides[side], addresses[side]);
}

static void item_row(struct table *table, const struct item_table *view,
		     const struct diff_item *item)
{
	const struct diff *diff = &view->comparison->diff;
	const struct diff_kernel *pair = &diff->kernels.items[item->kernel];
	enum side side = item->index[AFTER] == NO_INDEX ? BEFORE : AFTER;

	signed_cell(table, "", change_of(item));
	table_real(table, change_of(item));
	table_real(table, item->noise);
	table_text(table, pair->by_samples ? "samples" : "cycles");
	for (enum side each = 0; each < SIDES; each++)
		table_real(table, item->index[each] == NO_INDEX ? NAN : item->cost[each]);
	if (view->lines)
		line_cells(table, view, item, side);
	else
		instruction_cells(table, view, item, side);
	table_label(table, diff_label(diff, pair));
}

static int write_items(const struct item_table *view, const struct diff_item *items, u32 count)
{
	bool several = count && items[0].kernel != items[count - 1].kernel;
	struct layout layout = { 0 };
	struct table *table;

	layout_add_text(&layout, COLUMN_NUMBER, "change");
	layout_add(&layout, "change", COLUMN_NUMBER, NULL);
	layout_add(&layout, "noise", COLUMN_NUMBER, count && isfinite(items->noise) ? "+/-" : NULL);
	layout_add(&layout, "unit", COLUMN_NAME, NULL);
	layout_add(&layout, "before", COLUMN_COUNT, "before");
	layout_add(&layout, "after", COLUMN_COUNT, "after");
	layout_add(&layout, view->lines ? "line_before" : "vaddr_before", COLUMN_NUMBER, NULL);
	layout_add(&layout, view->lines ? "line_after" : "vaddr_after", COLUMN_NUMBER, NULL);
	if (view->lines) {
		layout_add_text(&layout, COLUMN_NAME, "line");
		layout_add(&layout, "file", COLUMN_NAME, NULL);
	} else {
		layout_add_text(&layout, COLUMN_HEX, "address");
		layout_code(&layout, view->has_lines);
	}
	layout_add(&layout, "kernel", COLUMN_NAME, several ? "kernel" : NULL);

	table = table_begin(view->comparison->sides[AFTER].output, chosen_format, layout.columns,
			    layout.count);
	if (!table)
		return diag_no_memory(&ui_diag);
	for (u32 i = 0; i < count; i++)
		item_row(table, view, &items[i]);
	return table_end(table, 0, &ui_diag);
}

/* Leaves only what changed. */
static int find_changes(struct item_table *view)
{
	int err = diff_items_build(&view->items, &view->comparison->diff, view->lines, &ui_diag);
	u32 kept = 0;

	vec_for_each(item, &view->items.items) {
		if (change_of(item) != 0)
			view->items.items.items[kept++] = *item;
	}
	view->items.items.count = kept;
	return err;
}

static int write_view(struct item_table *view, u32 limit)
{
	u32 count = view->items.items.count;

	if (!count)
		diag_note(&ui_diag,
			  "no rows: nothing changed in the code that both captures traced");
	if (!count && chosen_format == FORMAT_TEXT)
		return 0;
	return write_items(view, view->items.items.items, min(count, limit))
		       ?: write_more(view->comparison->sides[AFTER].output, count, limit);
}

static int explain_kernel(const struct item_table *view, const struct diff_kernel *pair)
{
	const struct diff *diff = &view->comparison->diff;
	const struct diff_item *first = NULL;
	u32 count = 0;

	vec_for_each(item, &view->items.items) {
		if (&diff->kernels.items[item->kernel] != pair)
			continue;
		first = first ?: item;
		count += fabs(change_of(item)) >= LEAST_ITEM_PART * fabs(change_of(first));
	}
	if (!first)
		return 0;
	write_heading(&view->comparison->sides[AFTER],
		      pair->by_samples
			      ? view->lines ? "Samples by line in " : "Samples by instruction in "
		      : view->lines ? "Cycles for the work of one wave, by line, in "
				    : "Cycles for the work of one wave, by instruction, in ",
		      diff_label(diff, pair));
	return write_items(view, first, min(count, ITEMS_SHOWN));
}

static int write_summary(const struct item_table *lines, const struct item_table *instructions,
			 u32 limit)
{
	struct comparison *comparison = lines->comparison;
	u32 explained = 0, same = 0;
	int err;

	if (!comparison->diff.kernels.count)
		return 0;
	err = write_kernels(comparison, limit);
	vec_for_each(pair, &comparison->diff.kernels) {
		same += pair->verdict == DIFF_SAME || pair->verdict == DIFF_CALLED;
		if (err || (pair->verdict != DIFF_SLOWER && pair->verdict != DIFF_FASTER) ||
		    explained++ >= KERNELS_EXPLAINED)
			continue;
		if (lines->has_lines)
			err = explain_kernel(lines, pair);
		err = err ?: explain_kernel(instructions, pair);
	}
	if (same == comparison->diff.kernels.count && !instructions->items.items.count)
		output_string(comparison->sides[AFTER].output, "\nNothing changed.\n");
	return err;
}

int write_comparison(struct comparison *comparison, enum diff_view view, u32 limit)
{
	struct profile_lines source[SIDES] = { 0 };
	struct item_table lines = { .comparison = comparison, .lines = source };
	struct item_table instructions = { .comparison = comparison };
	bool needs_lines = view == DIFF_BY_LINE || chosen_format == FORMAT_TEXT;
	int err = 0;

	if (view == DIFF_BY_KERNEL)
		return write_kernels(comparison, limit);
	for (enum side side = 0; needs_lines && !err && side < SIDES; side++)
		err = profile_lines_build(&source[side], &comparison->sides[side].profile,
					  comparison->sides[side].inspector, &ui_diag);
	lines.has_lines = has_lines(&source[BEFORE]) && has_lines(&source[AFTER]);
	instructions.has_lines = has_lines(&source[AFTER]);
	if (view == DIFF_BY_LINE && !lines.has_lines)
		diag_note(&ui_diag, "not both captures have line tables; compile with -g");

	if (!err && view != DIFF_BY_INSTRUCTION)
		err = find_changes(&lines);
	if (!err && view != DIFF_BY_LINE)
		err = find_changes(&instructions);
	if (!err)
		err = view == DIFF_SUMMARY
			      ? write_summary(&lines, &instructions, limit)
			      : write_view(view == DIFF_BY_LINE ? &lines : &instructions, limit);
	vec_free(&lines.items.items);
	vec_free(&instructions.items.items);
	profile_lines_free(&source[BEFORE]);
	profile_lines_free(&source[AFTER]);
	return err;
}
