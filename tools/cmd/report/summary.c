// SPDX-License-Identifier: MIT
/* The one screen that "sqtrace report" prints with no options. */
#include <math.h>
#include <stdio.h>

#include "analyze/lines.h"
#include "cmd/report/report.h"
#include "ui/ui.h"

#define PROCESSES_SHOWN 4U
#define KERNELS_SHOWN 5U
#define REASONS_SHOWN 5U
#define INSTRUCTIONS_SHOWN 5U
#define LEAST_REASON_PERCENT 1.0
#define BAR_WIDTH 20
/* With the matrix pipe this busy, what waves wait for hardly matters. */
#define MATRIX_BOUND_PERCENT 80.0
#define CELL_TEXT_MAX 320

/* As write_rows(), with a limit of its own. */
static int write_top(struct report *report, u32 limit, const struct layout *layout, u32 *order,
		     u32 count, row_writer *write)
{
	report->limit = limit;
	return write_rows(report, layout, order, count, write, NULL);
}

/* Samples rank only where there are no cycles. */
static void layout_rank(struct layout *layout, const struct analysis *analysis)
{
	bool by_samples = !has_cycles(analysis) && has_samples(analysis);

	layout_add_text(layout, COLUMN_PERCENT, has_cost(analysis) ? "share" : NULL);
	layout_add_text(layout, COLUMN_NUMBER, by_samples ? "+/-" : NULL);
	layout_add_text(layout, COLUMN_COUNT, by_samples ? "samples" : NULL);
}

static void rank_cells(struct table *table, const struct profile *profile, const struct cost *cost)
{
	table_real(table, rank_percent(share_of(cost), share_of(&profile->total)));
	table_real(table, sample_margin(cost->samples, profile->total.samples));
	table_u64(table, cost->samples);
}

static void kernel_row(struct report *report, struct table *table,
		       const void *context __maybe_unused, u32 index)
{
	const struct profile *profile = &report->analysis.profile;
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	struct share whole = share_of(&kernel->cost);

	rank_cells(table, profile, &kernel->cost);
	table_text(table, kernel->dispatches ? duration_text(kernel->dispatch_ns).text : NULL);
	table_u64(table, kernel->waves.seen);
	for (enum reason_group group = 0; group < GROUP_COUNT; group++) {
		double percent = time_percent(breakdown_group(&kernel->reasons, group), whole);
		char text[CELL_TEXT_MAX];

		snprintf(text, sizeof(text), "%.0f%%", percent);
		table_text(table, whole.cycles || whole.samples ? text : NULL);
	}
	table_text(table, kernel->label);
}

static int write_kernels(struct report *report)
{
	static const char *const headings[GROUP_COUNT] = {
		[GROUP_EXECUTING] = "exec", [GROUP_MEMORY] = "mem",    [GROUP_LDS] = "LDS",
		[GROUP_BARRIER] = "sync",   [GROUP_STALLED] = "stall", [GROUP_OTHER] = "other",
	};
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	bool has_reasons = has_cycles(analysis) || profile->samples.with_reason;
	struct layout layout = { 0 };
	u32 count, *order = rank_kernels(profile, &count);
	char more[CELL_TEXT_MAX] = "";

	if (count > KERNELS_SHOWN)
		snprintf(more, sizeof(more), " (%u of %u)", KERNELS_SHOWN, count);
	write_heading(analysis,
		      has_cycles(analysis) ? "Kernels by exposed cycles, and where their time goes"
		      : has_cost(analysis) ? "Kernels by samples, and where their time goes"
					   : "Kernels by time",
		      more);
	layout_rank(&layout, analysis);
	layout_add_text(&layout, COLUMN_NUMBER, profile->waves.seen ? "time" : NULL);
	layout_add_text(&layout, COLUMN_COUNT, has_cost(analysis) ? NULL : "waves");
	for (enum reason_group group = 0; group < GROUP_COUNT; group++) {
		bool needs_reasons = group == GROUP_EXECUTING || group == GROUP_STALLED;

		layout_add_text(&layout, COLUMN_NUMBER,
				(needs_reasons ? has_reasons : has_cost(analysis)) ? headings[group]
										   : NULL);
	}
	layout_add_text(&layout, COLUMN_NAME, "kernel");
	return write_top(report, KERNELS_SHOWN, &layout, order, count, kernel_row);
}

static void process_row(struct report *report, struct table *table,
			const void *context __maybe_unused, u32 index)
{
	const struct profile *profile = &report->analysis.profile;
	const struct profile_process *sums = &profile->processes.items[index];

	rank_cells(table, profile, &sums->cost);
	process_cells(table, profile->capture, sums->process);
}

/* Only where they have names that tell them apart. */
static int write_processes(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	struct layout layout = { 0 };
	u32 named = 0;

	vec_for_each(sums, &profile->processes)
		named += sums->process != NO_INDEX &&
			 *profile->capture->processes.items[sums->process].command;
	if (named < 2)
		return 0;
	write_heading(&report->analysis, "Processes", "");
	layout_rank(&layout, &report->analysis);
	layout_process(&layout);
	return write_top(report, PROCESSES_SHOWN, &layout, profile_rank(&profile->processes),
			 profile->processes.count, process_row);
}

static void write_reason(struct analysis *analysis, const struct profile_kernel *kernel,
			 enum reason reason)
{
	struct share part = kernel->reasons.of[reason], whole = share_of(&kernel->cost);
	double percent = time_percent(part, whole);
	long bar = lround(percent * BAR_WIDTH / 100);
	struct output *output = analysis->output;

	output_printf(output, "%5.1f%%", percent);
	if (!whole.cycles)
		output_printf(output, " +/-%4.1f", sample_margin(part.samples, whole.samples));
	output_string(output, "  ");
	ui_style(output, reason == REASON_EXECUTING ? STYLE_GREEN : STYLE_YELLOW);
	for (long i = 0; i < BAR_WIDTH; i++)
		output_string(output, i >= bar ? " " : can_draw() ? "█" : "#");
	ui_style(output, STYLE_PLAIN);
	output_printf(output, "  %s\n", reason_info(reason)->description);
}

static void advise(struct analysis *analysis, u32 index, enum reason main, struct buffer *text)
{
	const struct profile_kernel *kernel = &analysis->profile.kernels.items[index];
	struct occupancy occupancy = kernel_occupancy(&analysis->profile, analysis->inspector,
						      index);
	const struct reason_info *reason = reason_info(main);

	if (kernel_matrix_percent(kernel) >= MATRIX_BOUND_PERCENT) {
		buffer_printf(text, "less matrix work: that pipe is nearly full");
		return;
	}
	if (!reason->advice)
		return;
	buffer_printf(text, "%s", reason->advice);
	if (!reason->can_be_hidden)
		return;
	if (is_underfilled(kernel, &occupancy))
		buffer_printf(text, "; or hide it with more waves, for which there is room");
	else if (occupancy.limiter != LIMITER_SLOTS)
		buffer_printf(text, "; or hide it with more waves, by lifting the limit above");
}

static void write_top_kernel(struct analysis *analysis, u32 index)
{
	const struct profile_kernel *kernel = &analysis->profile.kernels.items[index];
	enum reason reasons[REASON_COUNT];
	u32 count = rank_reasons(&kernel->reasons, reasons);
	struct buffer text = { 0 };

	write_heading(analysis, count ? "Where waves spend their time in " : "", kernel->label);
	for (u32 i = 0; i < min(count, REASONS_SHOWN); i++) {
		if (time_percent(kernel->reasons.of[reasons[i]], share_of(&kernel->cost)) >=
		    LEAST_REASON_PERCENT)
			write_reason(analysis, kernel, reasons[i]);
	}
	write_kernel_facts(analysis, index);
	if (count)
		advise(analysis, index, reasons[0], &text);
	write_field(analysis, "Try", &text);
	buffer_free(&text);
}

static void place_cells(struct table *table, struct analysis *analysis,
			const struct profile_site *site, const char *before, const char *after)
{
	struct source_frame source = source_of(analysis->inspector, site->address);
	char text[CELL_TEXT_MAX];

	snprintf(text, sizeof(text), "%s%s%s", before, instruction_text(analysis, site->address),
		 after);
	table_u64_if(table, site->address.object != NO_INDEX, site->address.vaddr);
	table_text(table, *source.file ? source_text(analysis, &source) : NULL);
	table_text(table, text);
}

/* A wait is followed by the access that it was mostly for. */
static void instruction_row(struct report *report, struct table *table,
			    const void *context __maybe_unused, u32 index)
{
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	const struct profile_site *site = &profile->sites.items[index];
	const u32 figures = 4;
	char others[CELL_TEXT_MAX] = "";
	u32 count;
	const struct profile_blame *blame = profile_blame_of(profile, index, &count);

	rank_cells(table, profile, &site->cost);
	table_real(table, (double)cost_cycles(&site->cost) / (double)site->cost.hits);
	place_cells(table, analysis, site, "", "");
	if (!count)
		return;

	if (count > 1)
		snprintf(others, sizeof(others), " (+%u more)", count - 1);
	for (u32 i = 0; i < figures; i++)
		table_empty(table);
	place_cells(table, analysis, &profile->sites.items[blame->access], "  for ", others);
}

static int write_instructions(struct report *report, u32 top_kernel)
{
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	bool any_line = false;
	u32 ranked, count = 0, *order = rank_sites(profile, &ranked);
	struct layout layout = { 0 };

	for (u32 i = 0; order && i < ranked && count < INSTRUCTIONS_SHOWN; i++) {
		const struct profile_site *site = &profile->sites.items[order[i]];

		if (site->kernel != top_kernel)
			continue;
		any_line |= *source_of(analysis->inspector, site->address).file != '\0';
		order[count++] = order[i];
	}
	write_heading(analysis, "Its costliest instructions",
		      any_line ? "" : " (compile with -g to see their source lines)");
	layout_rank(&layout, analysis);
	layout_add_text(&layout, COLUMN_COUNT, has_cycles(analysis) ? "cycles/hit" : NULL);
	layout_add_text(&layout, COLUMN_HEX, "address");
	layout_add_text(&layout, COLUMN_NAME, any_line ? "line" : NULL);
	layout_add_text(&layout, COLUMN_NAME, "instruction");
	return write_top(report, INSTRUCTIONS_SHOWN, &layout, order, count, instruction_row);
}

static void write_absence(struct analysis *analysis, const char *heading, const char *reason)
{
	struct buffer text = { 0 };

	write_heading(analysis, heading, "");
	buffer_printf(&text, "%s", reason);
	write_field(analysis, "None:", &text);
	buffer_free(&text);
}

static int write_details(struct report *report, u32 top_kernel)
{
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	const struct profile_kernel *kernel = &profile->kernels.items[top_kernel];
	int err = 0;

	write_top_kernel(analysis, top_kernel);
	if (!kernel->site_count)
		write_absence(analysis, "Its costliest instructions", why_no_cost(analysis));
	else if (kernel->entry.object == NO_INDEX)
		write_absence(
			analysis, "Its costliest instructions",
			profile->capture->objects.count
				? "what ran is not in the capture's code objects, or does not fit them"
				: "the capture holds no code objects");
	else
		err = write_instructions(report, top_kernel);
	if (has_cycles(analysis))
		output_printf(
			analysis->output,
			"\nShares are of exposed cycles, which no other wave hid: %.0f%% of all latency.\n",
			percent_of(profile->total.exposed, profile->total.latency));
	return err;
}

static int write_summary(struct report *report)
{
	struct analysis *analysis = &report->analysis;
	u32 count, *order;
	int err = write_overview(analysis);

	if (err)
		return err;
	if (!analysis->profile.kernels.count) {
		write_absence(analysis, "Kernels", why_no_cost(analysis));
		return 0;
	}
	order = rank_kernels(&analysis->profile, &count);
	if (!order)
		return diag_no_memory(&ui_diag);
	err = write_processes(report) ?: write_kernels(report) ?: write_details(report, order[0]);
	free(order);
	return err;
}

const struct report_view summary_view = { .parts = PROFILE_REASONS | PROFILE_OCCUPANCY,
					  .write = write_summary };
