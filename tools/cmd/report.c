// SPDX-License-Identifier: MIT
#include "browser/browser.h"
#include "cli/analysis.h"
#include "cli/filter.h"
#include "cli/sources.h"
#include "command.h"
#include "ui/ui.h"
#include "view/labels.h"
#include "view/views.h"

/* What a table's other columns take, where kernels are named. */
#define OTHER_COLUMNS_WIDTH 54

static const char *const view_names[] = { REPORT_VIEWS(VIEW_NAME) NULL };
static const struct view_spec *const views[] = { REPORT_VIEWS(VIEW_ADDRESS) NULL };

static u32 chosen_view = NO_INDEX;
static bool in_browser;

static const struct option_spec options[] = {
	BY_OPTION(chosen_view, view_names),
	{ .name = "tui",
	  .kind = OPTION_FLAG,
	  .variable = &in_browser,
	  .help = "Browse every table, the code and the timeline in the terminal; '?' lists the keys" },
	{ 0 },
};

static int as_first_facts(struct printer *printer, struct sqtrace_view *view)
{
	output_char(printer->output, '\n');
	return as_facts(printer, view);
}

struct part {
	const char *view;
	view_layout *layout;
	size_t limit;
};

/* The limits make it fit one screen. */
static const struct part summary[] = {
	{ "summary.capture", as_facts, 0 },	   { "summary.processes", as_section, 4 },
	{ "summary.kernels", as_section, 4 },	   { "summary.causes", as_section, 5 },
	{ "summary.kernel", as_first_facts, 0 },   { "summary.findings", as_facts, 0 },
	{ "summary.instructions", as_section, 5 },
};

static size_t label_width(const struct view_spec *spec)
{
	size_t room = ui_width() - min(ui_width(), (size_t)OTHER_COLUMNS_WIDTH);

	return max(spec && spec->lists_code ? room / 3 : room, LEAST_LABEL_WIDTH);
}

static int print_part(struct printer *printer, struct sqtrace_analysis *analysis,
		      const struct part *part)
{
	struct sqtrace_error error;
	struct sqtrace_view *view;
	int err = sqtrace_view_open(analysis, part->view, part->limit, &view, &error);

	/* With no kernel to explain, the parts before have said why. */
	if (err == -ENODATA)
		return 0;
	if (err)
		return diag_fail(&ui_diag, -err, "%s", error.message);
	err = part->layout(printer, view);
	sqtrace_view_close(view);
	return err;
}

/* The summary if @spec is NULL. */
static int print_report(struct printer *printer, const struct view_spec *spec,
			struct inputs *inputs)
{
	const struct part table = { spec ? spec->name : NULL, as_table, chosen_limit() };
	const struct part *parts = spec ? &table : summary;
	size_t count = spec ? 1 : ARRAY_SIZE(summary);
	const char *names[ARRAY_SIZE(summary) + 1] = { 0 };
	struct sqtrace_analysis *analysis;
	int err;

	for (size_t i = 0; i < count; i++)
		names[i] = parts[i].view;
	err = open_analysis(inputs, names, display_for(printer->format, label_width(spec)),
			    &analysis);
	if (err)
		return err;
	printer->output = ui_output_open(spec && printer->format == FORMAT_TEXT);
	for (size_t i = 0; printer->output && !err && i < count; i++)
		err = print_part(printer, analysis, &parts[i]);
	err = printer->output ? ui_output_close(err) : -ENOMEM;
	sqtrace_analysis_close(analysis);
	return err;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct printer printer = chosen_printer();
	const struct view_spec *usual = printer.format == FORMAT_TEXT ? NULL : &kernel_view;
	const struct view_spec *spec = chosen_view == NO_INDEX ? usual : views[chosen_view];
	const char *problem = spec ? view_filter_problem(spec, &chosen_filter) : NULL;
	struct inputs inputs;
	int err;

	if (problem)
		return ui_usage_error("%s", problem);
	if (in_browser)
		return browse(spec, label_width(NULL));
	err = inputs_open(&inputs) ?: print_report(&printer, spec, &inputs);
	inputs_close(&inputs);
	return ui_exit_status(err);
}

const struct command report_command = {
	.name = "report",
	.summary = "Say where the time went, and why",
	.operands = PATH_OPERANDS,
	.operands_are_files = true,
	.description =
		"With no options, prints one screen: the device, the capture's health, the "
		"kernels by time, and for the costliest its top-down, main loop, opportunities "
		"and instructions. --by gives one "
		"table in full; CSV and JSON without it give the kernels.\n"
		"Kernels are ranked by their GPU time. Instructions and lines are ranked by exposed "
		"cycles: their part of that time on the traced SIMDs, where each cycle goes to the "
		"instruction that keeps a pipe busy, or else to those that hold the waves. "
		"PC samples are ranked by their count, and "
		"each share comes with its margin at 95% confidence.",
	.examples = "sqtrace report\n"
		    "# Browse the tables, the code and the waves\n"
		    "sqtrace report --tui\n"
		    "# What each kernel could gain, and how\n"
		    "sqtrace report --by advice\n"
		    "# The loads that one kernel's waits were for\n"
		    "sqtrace report --by blame --kernel gemm\n"
		    "# One capture for each MPI rank, merged\n"
		    "sqtrace report -i rank0.data -i rank1.data --by line --format csv",
	.options = { options, input_options, filter_options, format_options, view_options,
		     source_options, reading_options },
	.views = views,
	.run = run,
};
