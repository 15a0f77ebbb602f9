// SPDX-License-Identifier: MIT
#include "cmd/report/report.h"
#include "command.h"
#include "ui/ui.h"

/* What a table's other columns take, where kernels are named. */
#define OTHER_COLUMNS_WIDTH 54
#define LEAST_LABEL_WIDTH 16

/* Counters come last, and have no view of a profile. */
#define VIEWS(VIEW)                           \
	VIEW("kernel", kernel_view)           \
	VIEW("dispatch", dispatch_view)       \
	VIEW("marker", marker_view)           \
	VIEW("queue", queue_view)             \
	VIEW("process", process_view)         \
	VIEW("line", line_view)               \
	VIEW("instruction", instruction_view) \
	VIEW("reason", reason_view)           \
	VIEW("blame", blame_view)             \
	VIEW("occupancy", occupancy_view)
#define VIEW_NAME(name, view) name,
#define VIEW_ADDRESS(name, view) &(view),

static const char *const view_names[] = { VIEWS(VIEW_NAME) "counter", NULL };
static const struct report_view *const views[] = { VIEWS(VIEW_ADDRESS) NULL };

static u32 chosen_view = NO_INDEX;

static const struct option_spec options[] = {
	BY_OPTION(chosen_view, view_names),
	{ 0 },
};

u32 *sort_indices(u32 count, int (*compare)(const void *, const void *, void *),
		  const void *context)
{
	u32 *order = calloc((size_t)count + 1, sizeof(*order));

	if (!order)
		return NULL;
	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare, (void *)context);
	return order;
}

int write_rows(struct report *report, const struct layout *layout, u32 *order, u32 count,
	       row_writer *write, const void *context)
{
	struct output *output = report->analysis.output;
	struct table *table = NULL;

	report->rows = max(report->rows, count);
	if (order && !count && chosen_format == FORMAT_TEXT) {
		free(order);
		return 0;
	}
	if (order)
		table = table_begin(output, chosen_format, layout->columns, layout->count);
	for (u32 i = 0; table && i < min(count, report->limit) && !output->error; i++)
		write(report, table, context, order[i]);
	free(order);
	return table ? table_end(table, 0, &ui_diag) : diag_no_memory(&ui_diag);
}

static int write_view(struct report *report, int (*write)(struct report *report))
{
	bool is_text = chosen_format == FORMAT_TEXT;
	int err;

	if (write != summary_view.write)
		note_conditions(&report->analysis, 1);
	report->analysis.output = ui_output_open(is_text && chosen_view != NO_INDEX);
	if (!report->analysis.output)
		return -ENOMEM;
	err = write(report);
	if (!err && chosen_view != NO_INDEX)
		err = write_more(report->analysis.output, report->rows, report->limit);
	err = ui_output_close(err);
	if (!err && !report->rows && write != summary_view.write)
		diag_note(&ui_diag, "no rows: %s", report->empty ?: why_no_cost(&report->analysis));
	return err;
}

static int write_report(struct report *report, const struct report_view *view)
{
	size_t label_width = max(ui_width(), (size_t)OTHER_COLUMNS_WIDTH + LEAST_LABEL_WIDTH) -
			     OTHER_COLUMNS_WIDTH;

	if (!view)
		return write_view(report, write_counters);
	if (view->lists_code)
		label_width = max(label_width / 3, (size_t)LEAST_LABEL_WIDTH);
	return analysis_build(&report->analysis, view->parts, label_width)
		       ?: write_view(report, view->write);
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	bool is_text = chosen_format == FORMAT_TEXT;
	const struct report_view *view = is_text ? &summary_view : &kernel_view;
	struct report report = { .limit = row_limit() };
	int err;

	if (chosen_view != NO_INDEX)
		view = views[chosen_view];
	if (!view && (chosen_filter.kernel || chosen_filter.pid_count || chosen_filter.by_dispatch))
		return ui_usage_error(
			"counters cover the whole GPU, so only --time can narrow them");

	err = inputs_open(&report.analysis.inputs) ?: write_report(&report, view);
	analysis_close(&report.analysis);
	return ui_exit_status(err);
}

const struct command report_command = {
	.name = "report",
	.summary = "Say where the time went, and why",
	.description =
		"With no options, prints one screen: the device, the capture's health, the "
		"kernels, where their cycles go, and the costliest instructions. --by gives one "
		"table in full; CSV and JSON without it give the kernels.\n"
		"Thread traces are ranked by exposed cycles: the part of an instruction's latency "
		"in which no other wave of its SIMD issued anything and no matrix pipe was busy. "
		"That is the part that can be won back. PC samples are ranked by their count, and "
		"each share comes with its margin at 95% confidence.",
	.examples = "sqtrace report\n"
		    "# The loads that one kernel's waits were for\n"
		    "sqtrace report --by blame --kernel gemm\n"
		    "# One capture for each MPI rank, merged\n"
		    "sqtrace report -i rank0.data -i rank1.data --by line --format csv",
	.options = { options, input_options, filter_options, format_options, view_options,
		     reading_options },
	.run = run,
};
