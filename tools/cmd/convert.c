// SPDX-License-Identifier: MIT
#include "cli/filter.h"
#include "cli/sources.h"
#include "cli/writers.h"
#include "command.h"
#include "ui/ui.h"

static struct write_request request;
static u32 chosen_writer = NO_INDEX;
static u32 chosen_spm = NO_INDEX;

static int parse_windows(const char *text, void *selection, struct diag *diag)
{
	return selection_parse(selection, text, diag);
}

static const struct option_spec options[] = {
	{ .letter = 'o',
	  .name = "output",
	  .kind = OPTION_STRING,
	  .variable = &request.path,
	  .argument = "PATH",
	  .help = "What to write; - is standard output" },
	{ .name = "to",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_writer,
	  .argument = "FORMAT",
	  .help = "The format to write [by the output's ending]",
	  .choices = writer_names },
	{ .name = "window",
	  .kind = OPTION_CUSTOM,
	  .variable = &request.windows,
	  .argument = "LIST",
	  .help = "The windows or dispatches to write, by number, such as 1,4-6,20- [all]",
	  .parse = parse_windows },
	{ .name = "spm",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_spm,
	  .argument = "KIND",
	  .help = "RGP's counters: raw, or the hit rates that RGP 2.6 and later read [as captured]",
	  .choices = (const char *const[]){ "raw", "derived", NULL } },
	{ 0 },
};

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	const struct writer *writer;
	struct inputs inputs;
	int err;

	if (!request.path || !*request.path)
		return ui_usage_error("name the output, as in -o capture.rgp");
	writer = chosen_writer == NO_INDEX ? writer_for_path(request.path)
					   : &writers[chosen_writer];
	if (!writer)
		return ui_usage_error("the ending of '%s' implies no format; choose one with --to",
				      request.path);
	if (request.windows.count && !(writer->flags & TAKES_WINDOW))
		return ui_usage_error("--window does not apply to --to %s", writer->name);
	if (chosen_spm != NO_INDEX && !(writer->flags & TAKES_SPM))
		return ui_usage_error("--spm does not apply to --to %s", writer->name);
	if (profile_filter_is_set(&chosen_filter) && !(writer->flags & TAKES_FILTER))
		return ui_usage_error(
			"--kernel, --pid, --dispatch and --time do not apply to --to %s",
			writer->name);

	request.spm = chosen_spm == NO_INDEX ? RGP_SPM_AS_IS : RGP_SPM_RAW + chosen_spm;
	request.filter = chosen_filter;
	err = inputs_open(&inputs) ?: writer_run(writer, &inputs, &request);
	inputs_close(&inputs);
	return ui_exit_status(err);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "Write a capture in another format",
	.operands = PATH_OPERANDS,
	.operands_are_files = true,
	.description =
		"Writes any input in the format that the output's ending implies: .rgp for AMD's "
		"Radeon GPU Profiler, .data for sqtrace's own file, or / for a folder of .att "
		"traces with their code. Only sqtrace's own file holds everything; a notice names "
		"what another leaves out.\n"
		"For other viewers: .html is one page with a summary, timeline, flame graph and "
		"annotated code; .pftrace is a timeline for Perfetto; .pb.gz is for pprof; .folded "
		"is for flame graph scripts; .csv is rocprofv3's table of statistics; .json is "
		"the summary as one document, for scripts. Only "
		"sqtrace's own file keeps the recorded command's arguments.\n"
		"An RDNA trace gets the event markers that RGP needs. RGP never opens gfx9. "
		"An RGP file holds one window or dispatch. The first that has waves goes to x.rgp, "
		"later ones to x.2.rgp and so on, up to 16 files unless --window selects more. "
		"Inputs of one window each, such as a file for each submit, are counted from 1.",
	.examples = "sqtrace convert -o capture.rgp\n"
		    "sqtrace convert -o report.html\n"
		    "# Two dispatches of a rocprofv3 run\n"
		    "sqtrace convert -i rocprof_out --window 5,6 -o gemm.rgp\n"
		    "# Every rank, in one file to keep or send\n"
		    "sqtrace convert -i rank0 -i rank1 -o job.data",
	.options = { options, input_options, filter_options, source_options, reading_options },
	.run = run,
};
