// SPDX-License-Identifier: MIT
#include <signal.h>

#include "base/text.h"
#include "cli/analysis.h"
#include "cli/sources.h"
#include "command.h"
#include "export/export.h"
#include "format/att/att.h"
#include "format/data/data.h"
#include "format/rgp/rgp.h"
#include "format/writer.h"
#include "ui/ui.h"

static const char *output_path;
static u32 chosen_writer = NO_INDEX;
static u32 chosen_spm = NO_INDEX;
static struct selection chosen_windows;

static int write_rgp(struct analysis *analysis, const char *path)
{
	struct rgp_options options = {
		.spm = chosen_spm == NO_INDEX ? RGP_SPM_AS_IS : RGP_SPM_RAW + chosen_spm,
		.windows = chosen_windows,
	};

	return rgp_write(&analysis->inputs.capture, path, &options, &ui_diag);
}

static int write_data(struct analysis *analysis, const char *path)
{
	return data_write(&analysis->inputs.capture, path, &ui_diag);
}

/* The signals that would have ended the command, while they are held back. */
static sigset_t held_signals;

static bool signal_is_waiting(void)
{
	sigset_t waiting;

	sigpending(&waiting);
	sigandset(&waiting, &waiting, &held_signals);
	return !sigisemptyset(&waiting);
}

static void hold_signals(void)
{
	static const int ending[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU };
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	sigemptyset(&held_signals);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++) {
		struct sigaction action;

		/* One that is ignored, as under nohup, would wait too once it is blocked. */
		if (!sigaction(ending[i], NULL, &action) && action.sa_handler == SIG_DFL &&
		    !sigismember(&blocked, ending[i]))
			sigaddset(&held_signals, ending[i]);
	}
	sigprocmask(SIG_BLOCK, &held_signals, NULL);
}

/* Unlike a file, a folder has a name while it is filled, so a signal waits until that is gone. */
static int write_att(struct analysis *analysis, const char *path)
{
	struct att_options options = { .windows = chosen_windows, .cancelled = signal_is_waiting };
	int err;

	hold_signals();
	err = att_write(&analysis->inputs.capture, path, &options, &ui_diag);
	sigprocmask(SIG_UNBLOCK, &held_signals, NULL);
	return err;
}

static int write_export(struct analysis *analysis, const char *path, u32 parts,
			int (*write)(const struct exporter *exporter))
{
	struct output output;
	struct exporter exporter = {
		.profile = &analysis->profile,
		.health = &analysis->health,
		.listings = &source_files,
		.progress = &analysis->inputs.progress,
		.output = &output,
		.diag = &ui_diag,
	};
	int err = output_create(&output, path, OUTPUT_MODE, &ui_diag)
			  ?: analysis_build(analysis, parts, 0);

	if (!err) {
		if (!has_cost(analysis))
			diag_warn(&ui_diag, "no instruction has a cost: %s", why_no_cost(analysis));
		exporter.inspector = analysis->inspector;
		ui_progress_start(exporter.progress, "Writing");
		err = write(&exporter);
		ui_progress_stop();
	}
	return output_finish(&output, err, &ui_diag);
}

static int write_stats_csv(struct analysis *analysis, const char *path)
{
	return write_export(analysis, path, STATS_CSV_PARTS, export_stats_csv);
}

static int write_perfetto(struct analysis *analysis, const char *path)
{
	return write_export(analysis, path, PERFETTO_PARTS, export_perfetto);
}

static int write_pprof(struct analysis *analysis, const char *path)
{
	return write_export(analysis, path, STACK_PARTS, export_pprof);
}

static int write_folded(struct analysis *analysis, const char *path)
{
	return write_export(analysis, path, STACK_PARTS, export_folded);
}

static int write_html(struct analysis *analysis, const char *path)
{
	return write_export(analysis, path, HTML_PARTS, export_html);
}

/* The options that only some formats take. */
enum writer_option {
	TAKES_WINDOW = BIT(0),
	TAKES_SPM = BIT(1),
	TAKES_FILTER = BIT(2),
};

/* A row for each format: its name for --to, the ending that implies it, its options, its writer. */
/* clang-format off */
#define WRITERS(ROW)							\
	ROW("rgp",	".rgp",		TAKES_WINDOW | TAKES_SPM,	write_rgp)	\
	ROW("sqtrace",	".data",	0,				write_data)	\
	ROW("att",	"/",		TAKES_WINDOW,			write_att)	\
	ROW("stats-csv", ".csv",	TAKES_FILTER,			write_stats_csv) \
	ROW("perfetto",	".pftrace",	0,				write_perfetto)	\
	ROW("pprof",	".pb.gz",	TAKES_FILTER,			write_pprof)	\
	ROW("folded",	".folded",	TAKES_FILTER,			write_folded)	\
	ROW("html",	".html",	TAKES_FILTER,			write_html)
/* clang-format on */

#define AS_WRITER(...) { __VA_ARGS__ },
#define AS_NAME(name, ...) name,

static const struct writer {
	const char *name;
	const char *ending;
	u32 options;
	int (*write)(struct analysis *analysis, const char *path);
} writers[] = { WRITERS(AS_WRITER) };

static int parse_windows(const char *text, void *selection, struct diag *diag)
{
	return selection_parse(selection, text, diag);
}

static const struct option_spec options[] = {
	{ .letter = 'o',
	  .name = "output",
	  .kind = OPTION_STRING,
	  .variable = &output_path,
	  .argument = "PATH",
	  .help = "What to write; - is standard output" },
	{ .name = "to",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_writer,
	  .argument = "FORMAT",
	  .help = "The format to write [by the output's ending]",
	  .choices = (const char *const[]){ WRITERS(AS_NAME) NULL } },
	{ .name = "window",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_windows,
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

static const struct writer *pick_writer(void)
{
	if (chosen_writer != NO_INDEX)
		return &writers[chosen_writer];
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		if (ends_with(output_path, writers[i].ending))
			return &writers[i];
	}
	return NULL;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	const struct writer *writer;
	struct analysis analysis = { 0 };
	int err;

	if (!output_path || !*output_path)
		return ui_usage_error("name the output, as in -o capture.rgp");
	writer = pick_writer();
	if (!writer)
		return ui_usage_error("the ending of '%s' implies no format; choose one with --to",
				      output_path);
	if (chosen_windows.count && !(writer->options & TAKES_WINDOW))
		return ui_usage_error("--window does not apply to --to %s", writer->name);
	if (chosen_spm != NO_INDEX && !(writer->options & TAKES_SPM))
		return ui_usage_error("--spm does not apply to --to %s", writer->name);
	if (profile_filter_is_set(&chosen_filter) && !(writer->options & TAKES_FILTER))
		return ui_usage_error(
			"--kernel, --pid, --dispatch and --time do not apply to --to %s",
			writer->name);

	err = inputs_open(&analysis.inputs)
		      ?: refuse_overwrite(&analysis.inputs.capture, output_path, &ui_diag);
	err = err ?: writer->write(&analysis, output_path);
	analysis_close(&analysis);
	return ui_exit_status(err);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "Write a capture in another format",
	.description =
		"Writes any input in the format that the output's ending implies: .rgp for AMD's "
		"Radeon GPU Profiler, .data for sqtrace's own file, or / for a folder of .att "
		"traces with their code. Only sqtrace's own file holds everything; a notice names "
		"what another leaves out.\n"
		"For other viewers: .html is one page with a summary, flame graph, plots and "
		"annotated code; .pftrace is a timeline for Perfetto; .pb.gz is for pprof; .folded "
		"is for flame graph scripts; .csv is rocprofv3's table of statistics.\n"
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
