// SPDX-License-Identifier: MIT
#include "cli/analysis.h"
#include "cli/filter.h"
#include "cli/sources.h"
#include "cli/writers.h"
#include "command.h"
#include "export/export.h"
#include "format/sharing.h"
#include "format/writer.h"
#include "ui/ui.h"
#include "view/diff/comparison.h"
#include "view/views.h"

#define LABEL_WIDTH 32
/* In the summary. */
#define KERNELS_EXPLAINED 3
#define BUCKETS_SHOWN 5
#define PLACES_SHOWN 4

static const char *const view_names[] = { "kernel", "line", "instruction", "topdown", NULL };
static const struct view_spec *const views[] = { &diff_kernel_view, &diff_line_view,
						 &diff_instruction_view, &diff_topdown_view, NULL };

static struct string_list paths[SIDES];
static u32 chosen_view = NO_INDEX;
static double fail_above = NAN;
static const char *page_path;

static const struct option_spec options[] = {
	BY_OPTION(chosen_view, view_names),
	{ .name = "before",
	  .kind = OPTION_LIST,
	  .variable = &paths[BEFORE],
	  .argument = "PATH",
	  .help = "A capture from before the change; repeat it for more runs" },
	{ .name = "after",
	  .kind = OPTION_LIST,
	  .variable = &paths[AFTER],
	  .argument = "PATH",
	  .help = "A capture from after the change; repeat it for more runs" },
	{ .letter = 'o',
	  .name = "output",
	  .kind = OPTION_STRING,
	  .variable = &page_path,
	  .argument = "PATH",
	  .help = "Write an .html page with the two side by side; - is standard output" },
	{ .name = "fail-above",
	  .kind = OPTION_REAL,
	  .variable = &fail_above,
	  .argument = "PERCENT",
	  .help = "Exit with 3 if a kernel is slower by more than this, or if that cannot be decided" },
	{ 0 },
};

static int explain_kernel(struct printer *printer, struct view_request request,
			  const struct diff_kernel *pair)
{
	int err;

	request.pair = pair;
	request.limit = BUCKETS_SHOWN;
	output_char(printer->output, '\n');
	print_field(printer->output, "Kernel", pair_label(&request.comparison->diff, pair));
	err = print_view(printer, as_facts, &diff_facts_view, &request);
	err = err ?: print_view(printer, as_section, &diff_topdown_view, &request);
	request.limit = PLACES_SHOWN;
	err = err ?: print_view(printer, as_section, &diff_line_view, &request);
	return err ?: print_view(printer, as_section, &diff_instruction_view, &request);
}

static int print_summary(struct printer *printer, struct view_request request)
{
	const struct diff *diff = &request.comparison->diff;
	struct view changes;
	u32 explained = 0;
	int err = diff->kernels.count ? print_view(printer, as_table, &diff_kernel_view, &request)
				      : 0;

	vec_for_each(pair, &diff->kernels) {
		if (!err && pair_changed(pair) && explained++ < KERNELS_EXPLAINED)
			err = explain_kernel(printer, request, pair);
	}
	if (err || !kernels_are_same(diff))
		return err;
	err = view_open(&changes, &diff_instruction_view, &request);
	if (!err && !changes.rows.count)
		output_string(printer->output, "\nNothing changed.\n");
	return view_close(&changes, err);
}

static int print_comparison(struct comparison *comparison)
{
	struct printer printer = chosen_printer();
	struct view_request request = { .analysis = &comparison->sides[AFTER],
					.limit = chosen_limit(),
					.comparison = comparison };
	int err;

	printer.output = ui_output_open(false);
	if (!printer.output)
		return -ENOMEM;
	if (chosen_view != NO_INDEX)
		err = print_view(&printer, as_table, views[chosen_view], &request);
	else if (printer.format != FORMAT_TEXT)
		err = print_view(&printer, as_table, &diff_kernel_view, &request);
	else
		err = print_summary(&printer, request);
	err = ui_output_close(err);
	comparison_explain(comparison);
	return err;
}

static int write_page(struct comparison *comparison)
{
	struct output output;
	struct exporter exporter = { .listings = &source_files,
				     .messages = ui_keep_messages(),
				     .output = &output,
				     .diag = &ui_diag };
	int err = output_create(&output, page_path, OUTPUT_MODE, &ui_diag);

	comparison_explain(comparison);
	return output_finish(&output, err ?: export_html_page(&exporter, comparison), &ui_diag);
}

static int read_side(struct analysis *analysis, struct inputs *inputs, enum side side)
{
	struct analysis_request wanted = { .profile = { .parts = PROFILE_WAVES,
							.filter = chosen_filter },
					   .display = display_for(chosen_format, LABEL_WIDTH) };
	u64 damage = ui_message_count(DIAG_DAMAGE);
	int err = inputs_open_paths(inputs, paths[side].strings.items, paths[side].strings.count);

	if (!err && page_path) {
		wanted.profile.parts = html_parts();
		wanted.display = (struct display){ .counter_steps = HTML_PLOT_STEPS };
		err = refuse_overwrite(&inputs->capture, page_path, &ui_diag)
			      ?: share_capture(&inputs->capture, &ui_diag);
	}
	err = err ?: analyze_inputs(analysis, inputs, wanted);
	/* Damage to the other side is not this one's. */
	analysis->health.damaged = ui_message_count(DIAG_DAMAGE) > damage;
	return err;
}

static int compare(struct comparison *comparison, struct inputs inputs[SIDES])
{
	int err = 0;

	for (enum side side = 0; !err && side < SIDES; side++)
		err = read_side(&comparison->sides[side], &inputs[side], side);
	err = err ?: comparison_build(comparison);
	return err ?: page_path ? write_page(comparison) : print_comparison(comparison);
}

static int run(int argc, char **argv)
{
	struct comparison comparison;
	struct inputs inputs[SIDES] = { 0 };
	int err, status;

	for (int i = 0; argc == SIDES && i < argc; i++) {
		if (vec_add(&paths[i].strings, argv[i]))
			return ui_exit_status(diag_no_memory(&ui_diag));
	}
	if ((argc && argc != SIDES) || !paths[BEFORE].strings.count || !paths[AFTER].strings.count)
		return ui_usage_error("name two captures, or use --before and --after");
	if (page_path && strcmp(page_path, "-") &&
	    writer_for_path(page_path) != writer_for_path(".html"))
		return ui_usage_error("-o writes a page, so its name must end in .html");
	if (page_path && (chosen_view != NO_INDEX || chosen_format != FORMAT_TEXT))
		return ui_usage_error("--by and --format do not apply to a page");

	comparison_init(&comparison, fail_above, &ui_diag);
	err = compare(&comparison, inputs);
	comparison_free(&comparison);
	inputs_close(&inputs[BEFORE]);
	inputs_close(&inputs[AFTER]);
	status = ui_exit_status(err);
	/* A capture too damaged to open has failed the check as well. */
	if (err ? err == -EBADMSG && !isnan(fail_above) : comparison.result != GATE_PASS)
		return EXIT_CHECK_FAILED;
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Say what changed between two captures",
	.operands = "[BEFORE AFTER]",
	.operands_are_files = true,
	.description =
		"Pairs the kernels of two captures by name, and their lines and instructions by "
		"what they do, so that a recompile does not matter. The summary says which buckets of the top-down changed, and where.\n"
		"A kernel is judged by the cycles that a dispatch takes and by those of all its dispatches, not by those of a wave: a "
		"larger tile makes waves longer and fewer. Dispatches of one size are repeats, which "
		"give the noise at 95% confidence. Without thread traces, PC samples are compared.\n"
		"--fail-above does not pass what it cannot decide: noise that could hide such a change, "
		"a capture that is empty, cut or has no code, or a kernel that the other side lacks.",
	.examples = "sqtrace diff sqtrace.data.old sqtrace.data\n"
		    "# A page for a pull request\n"
		    "sqtrace diff before after -o change.html\n"
		    "# In CI, with two runs of each\n"
		    "sqtrace diff --before a1 --before a2 --after b1 --after b2 --fail-above 3",
	.options = { options, filter_options, format_options, view_options, source_options,
		     reading_options },
	.views = views,
	.run = run,
};
