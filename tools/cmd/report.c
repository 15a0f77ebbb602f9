// SPDX-License-Identifier: MIT
#include "cli/analysis.h"
#include "cli/filter.h"
#include "command.h"
#include "ui/ui.h"
#include "view/caveat.h"
#include "view/views.h"

/* What a table's other columns take, where kernels are named. */
#define OTHER_COLUMNS_WIDTH 54
#define LEAST_LABEL_WIDTH ((size_t)16)

/* The summary fits one screen. */
#define PROCESSES_SHOWN 4
#define KERNELS_SHOWN 4
#define CAUSES_SHOWN 5
#define INSTRUCTIONS_SHOWN 5

static const char *const view_names[] = { REPORT_VIEWS(VIEW_NAME) NULL };
static const struct view_spec *const views[] = { REPORT_VIEWS(VIEW_ADDRESS) NULL };

static u32 chosen_view = NO_INDEX;

static const struct option_spec options[] = {
	BY_OPTION(chosen_view, view_names),
	{ 0 },
};

static int print_summary(struct printer *printer, struct analysis *analysis)
{
	struct view_request request = { .analysis = analysis, .limit = PROCESSES_SHOWN };
	struct view kernels;
	int err = view_open(&kernels, &kernel_view, &request);

	err = err ?: print_facts(printer->output, &capture_facts_view, &request);
	err = err ?: print_section(printer, &top_processes_view, &request);
	request.limit = KERNELS_SHOWN;
	err = err ?: print_section(printer, &top_kernels_view, &request);
	vec_for_each(row, &kernels.rows) {
		if (!request.kernel && kernel_was_seen(*row))
			request.kernel = *row;
	}
	if (err || !request.kernel)
		return view_close(&kernels, err);

	request.limit = CAUSES_SHOWN;
	err = print_section(printer, &top_causes_view, &request);
	output_char(printer->output, '\n');
	err = err ?: print_facts(printer->output, &kernel_facts_view, &request);
	err = err ?: print_facts(printer->output, &findings_view, &request);
	request.limit = INSTRUCTIONS_SHOWN;
	err = err ?: print_section(printer, &top_instructions_view, &request);
	return view_close(&kernels, err);
}

static size_t label_width(const struct view_spec *spec)
{
	size_t room = ui_width() - min(ui_width(), (size_t)OTHER_COLUMNS_WIDTH);

	return max(spec && spec->lists_code ? room / 3 : room, LEAST_LABEL_WIDTH);
}

/* The summary if @spec is NULL. */
static int print_report(struct printer *printer, const struct view_spec *spec,
			struct analysis *analysis)
{
	struct view_request request = { .analysis = analysis, .limit = chosen_limit() };

	if (spec)
		note_conditions(analysis, 1);
	printer->output = ui_output_open(spec && printer->format == FORMAT_TEXT);
	if (!printer->output)
		return -ENOMEM;
	return ui_output_close(spec ? print_view(printer, spec, &request)
				    : print_summary(printer, analysis));
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct printer printer = chosen_printer();
	const struct view_spec *usual = printer.format == FORMAT_TEXT ? NULL : &kernel_view;
	const struct view_spec *spec = chosen_view == NO_INDEX ? usual : views[chosen_view];
	struct analysis_request request = {
		.profile = { .parts = spec ? spec->parts : SUMMARY_PARTS | PROFILE_LAUNCHED,
			     .filter = chosen_filter },
		.display = display_for(printer.format, label_width(spec)),
	};
	struct analysis analysis = { 0 };
	struct inputs inputs;
	int err;

	if (request.profile.parts == PROFILE_COUNTERS &&
	    (chosen_filter.kernel || chosen_filter.pid_count || chosen_filter.by_dispatch))
		return ui_usage_error(
			"counters cover the whole GPU, so only --time can narrow them");

	err = inputs_open(&inputs) ?: analyze_inputs(&analysis, &inputs, request);
	err = err ?: print_report(&printer, spec, &analysis);
	analysis_free(&analysis);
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
		    "# What each kernel could gain, and how\n"
		    "sqtrace report --by advice\n"
		    "# The loads that one kernel's waits were for\n"
		    "sqtrace report --by blame --kernel gemm\n"
		    "# One capture for each MPI rank, merged\n"
		    "sqtrace report -i rank0.data -i rank1.data --by line --format csv",
	.options = { options, input_options, filter_options, format_options, view_options,
		     reading_options },
	.views = views,
	.run = run,
};
