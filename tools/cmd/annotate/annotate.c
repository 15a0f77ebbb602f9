// SPDX-License-Identifier: MIT
#include "cmd/annotate/annotate.h"

#include "cli/analysis.h"
#include "cli/filter.h"
#include "cli/sources.h"
#include "command.h"
#include "ui/ui.h"
#include "view/caveat.h"
#include "view/labels.h"
#include "view/views.h"

#define KERNELS_SUGGESTED 5U
#define HEADING_WIDTH ((size_t)16) /* of the line that names a kernel, without its short name */

static bool unfolded;
static u64 limit;

static const struct option_spec options[] = {
	{ .name = "all",
	  .kind = OPTION_FLAG,
	  .variable = &unfolded,
	  .help = "Show long stretches of code that have no cost, too" },
	{ .letter = 'n',
	  .name = "limit",
	  .kind = OPTION_NUMBER,
	  .variable = &limit,
	  .help = "Of a longer kernel, show only this many instructions, the costliest first",
	  .most = UINT32_MAX },
	{ 0 },
};

/* Keeps the rows that @wanted names, or without it the first with code, and counts them. */
static int pick_kernels(struct view *kernels, const char *wanted, u32 *count)
{
	struct map entries = { 0 };
	int err = wanted ? choose_kernels(&entries, kernels->profile, wanted) : 0;

	for (u32 i = 0; !err && i < kernels->rows.count && (wanted || !*count); i++) {
		const struct profile_kernel *kernel = kernels->rows.items[i];

		if (kernel->entry.object != NO_INDEX &&
		    (!wanted || is_chosen(&entries, kernel->entry)))
			kernels->rows.items[(*count)++] = kernel;
	}
	map_free(&entries);
	return err ? diag_no_memory(&ui_diag) : 0;
}

static int explain_none(struct view *kernels, const char *wanted)
{
	struct buffer names = { 0 };
	int err;

	if (!kernels->rows.count)
		return diag_fail(&ui_diag, ENOENT, "nothing to annotate: %s", kernels->why_empty);
	if (!wanted || kernels->profile->kernels.items->entry.object == NO_INDEX)
		return diag_fail(
			&ui_diag, ENOENT,
			"nothing to annotate: the capture does not hold the code that ran");
	for (u32 i = 0; i < min(kernels->rows.count, KERNELS_SUGGESTED); i++)
		buffer_printf(&names, "%s%s", i ? "; " : "",
			      view_cell(kernels, i, view_find(kernels, "kernel")).text);
	err = diag_fail(&ui_diag, ENOENT, "no kernel that ran matches '%s'; the costliest are: %s",
			wanted, names.failed ? "" : (const char *)names.bytes);
	buffer_free(&names);
	return err;
}

static int print_kernel(struct printer *printer, struct analysis *analysis,
			const struct profile_kernel *kernel)
{
	struct view_request request = { .analysis = analysis,
					.kernel = kernel,
					.limit = (u32)limit };
	struct view view;
	int err = view_open(&view, &listing_view, &request);

	if (!err && view.left_out && printer->format == FORMAT_TEXT) {
		print_heading(printer->output, "Costliest instructions of ", kernel->label);
		return view_close(&view,
				  print_view(printer, as_table, &instruction_view, &request));
	}
	print_notes(api_view(&view));
	if (printer->format == FORMAT_TEXT)
		err = err ?: print_annotation(printer->output, &view, &source_files, unfolded);
	else
		err = err ?: print_rows(printer, api_view(&view));
	return view_close(&view, err);
}

static int annotate(struct printer *printer, struct analysis *analysis, const char *wanted)
{
	struct view kernels;
	int err = view_open(&kernels, &kernel_view, &(struct view_request){ .analysis = analysis });
	u32 count = 0;

	err = err ?: pick_kernels(&kernels, wanted, &count);
	note_conditions(analysis, 1);
	if (err || !count)
		return view_close(&kernels, err ?: explain_none(&kernels, wanted));
	printer->output = ui_output_open(printer->format == FORMAT_TEXT);
	if (!printer->output)
		return view_close(&kernels, -ENOMEM);
	progress_begin(PHASE_WRITING, TALLY_KERNELS, count);
	for (u32 i = 0; !err && i < count; i++) {
		err = print_kernel(printer, analysis, kernels.rows.items[i]);
		progress_count(TALLY_KERNELS, 1);
	}
	return view_close(&kernels, ui_output_close(print_end(printer, err)));
}

static int run(int argc, char **argv)
{
	struct printer printer = chosen_printer();
	struct analysis_request request = {
		.profile = { .parts = listing_view.parts | kernel_facts_view.parts,
			     .filter = chosen_filter },
		.display = display_for(printer.format,
				       max(ui_width(), 2 * HEADING_WIDTH) - HEADING_WIDTH),
		.shows_code = true,
	};
	struct analysis analysis = { 0 };
	struct inputs inputs;
	int err;

	if (argc && inputs_is_path(argv[0])) {
		argc--;
		if (inputs_add_path(*argv++))
			return ui_exit_status(-ENOMEM);
	}
	if (argc > 1)
		return ui_usage_error(
			"give one capture and then one kernel; -i adds captures, and '|' joins kernels");
	err = inputs_open(&inputs) ?: analyze_inputs(&analysis, &inputs, request);
	err = err ?: annotate(&printer, &analysis, argc ? argv[0] : NULL);
	analysis_free(&analysis);
	inputs_close(&inputs);
	return ui_exit_status(err);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a kernel's source and disassembly with their cost",
	.operands = "[PATH] [KERNEL]",
	.operands_are_files = true,
	.description =
		"Lists the instructions of the costliest kernel, or of those that KERNEL names: in "
		"full, as a table prints it, in part or as a regular expression. Code compiled with -g is interleaved "
		"with its source, inlined calls included.\n"
		"'share' is an instruction's part of the kernel's time, or of its "
		"samples. 'blame' is the part spent in waits for that load or store. 'cycles' are "
		"for each hit, with the idle time before it. 'live' counts the vector registers "
		"that hold a value which is still needed.",
	.examples = "sqtrace annotate\n"
		    "# Built in a container, read on a laptop\n"
		    "sqtrace annotate gemm --source /build/src=$HOME/src",
	.options = { options, source_options, input_options, filter_options, format_options,
		     ASM_OPTIONS, reading_options },
	.views = (const struct view_spec *const[]){ &listing_view, NULL },
	.run = run,
};
