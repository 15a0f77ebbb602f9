// SPDX-License-Identifier: MIT
#include <signal.h>
#include <strings.h>

#include "cli/analysis.h"
#include "cli/sources.h"
#include "cli/writers.h"
#include "export/export.h"
#include "format/att/att.h"
#include "format/data/data.h"
#include "format/sharing.h"
#include "format/writer.h"
#include "ui/ui.h"
#include "view/rank.h"
#include "view/views.h"

static int write_rgp(struct inputs *inputs, const struct write_request *request)
{
	struct rgp_options options = { .spm = request->spm, .windows = request->windows };

	return rgp_write(&inputs->capture, request->path, &options, &ui_diag);
}

static int write_data(struct inputs *inputs, const struct write_request *request)
{
	return data_write(&inputs->capture, request->path, &ui_diag);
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

		/* Skip ignored ones, as under nohup: once blocked, they would show as pending. */
		if (!sigaction(ending[i], NULL, &action) && action.sa_handler == SIG_DFL &&
		    !sigismember(&blocked, ending[i]))
			sigaddset(&held_signals, ending[i]);
	}
	sigprocmask(SIG_BLOCK, &held_signals, NULL);
}

/* Unlike a file, a folder has a name while it is filled, so a signal waits until that is gone. */
static int write_att(struct inputs *inputs, const struct write_request *request)
{
	struct att_options options = { .windows = request->windows,
				       .cancelled = signal_is_waiting };
	int err;

	hold_signals();
	err = att_write(&inputs->capture, request->path, &options, &ui_diag);
	sigprocmask(SIG_UNBLOCK, &held_signals, NULL);
	return err;
}

static int write_export(struct inputs *inputs, const struct write_request *request, u32 parts,
			int (*write)(const struct exporter *exporter))
{
	struct analysis_request wanted = { .profile = { .parts = parts, .filter = request->filter },
					   .display.counter_steps = HTML_PLOT_STEPS,
					   .shows_code = write == export_html };
	struct analysis analysis = { 0 };
	struct output output;
	struct exporter exporter = {
		.analysis = &analysis,
		.profile = &analysis.profile,
		.listings = &source_files,
		.messages = ui_keep_messages(),
		.output = &output,
		.diag = &ui_diag,
	};
	int err = output_create(&output, request->path, OUTPUT_MODE, &ui_diag);

	err = err ?: analyze_inputs(&analysis, inputs, wanted);
	if (!err) {
		progress_begin(PHASE_WRITING, TALLY_STEPS, 0);
		err = write(&exporter);
	}
	if (!err && !has_cost(&analysis.profile))
		diag_warn(&ui_diag, "no instruction has a cost: %s", why_no_cost(&analysis));
	analysis_free(&analysis);
	return output_finish(&output, err, &ui_diag);
}

static int write_stats_csv(struct inputs *inputs, const struct write_request *request)
{
	return write_export(inputs, request, STATS_CSV_PARTS, export_stats_csv);
}

static int write_perfetto(struct inputs *inputs, const struct write_request *request)
{
	return write_export(inputs, request, perfetto_parts(&request->filter), export_perfetto);
}

static int write_pprof(struct inputs *inputs, const struct write_request *request)
{
	return write_export(inputs, request, stack_parts(&inputs->capture), export_pprof);
}

static int write_folded(struct inputs *inputs, const struct write_request *request)
{
	return write_export(inputs, request, stack_parts(&inputs->capture), export_folded);
}

static int write_summary(struct inputs *inputs, const struct write_request *request)
{
	return write_export(inputs, request, SUMMARY_PARTS | PROFILE_LAUNCHED, export_summary);
}

static int write_html(struct inputs *inputs, const struct write_request *request)
{
	return write_export(inputs, request, html_parts(), export_html);
}

#define HOLDS_ALL (HOLDS_SAMPLES | HOLDS_COUNTERS)

/* clang-format off */
#define WRITERS(ROW) \
	ROW("rgp", ".rgp", "an RGP file", TAKES_WINDOW | TAKES_SPM | HOLDS_COUNTERS, write_rgp) \
	ROW("sqtrace", ".data", "sqtrace's file", HOLDS_ALL | IS_NATIVE, write_data) \
	ROW("att", "/", "a folder of traces", TAKES_WINDOW | IS_FOLDER, write_att) \
	ROW("stats-csv", ".csv", "the table of statistics", TAKES_FILTER, write_stats_csv) \
	ROW("perfetto", ".pftrace", "a timeline", TAKES_FILTER | HOLDS_ALL, write_perfetto) \
	ROW("pprof", ".pb.gz", "a pprof profile", TAKES_FILTER | HOLDS_SAMPLES, write_pprof) \
	ROW("folded", ".folded", "a list of stacks", TAKES_FILTER | HOLDS_SAMPLES, write_folded) \
	ROW("html", ".html", "a page", TAKES_FILTER | HOLDS_ALL, write_html) \
	ROW("json", ".json", "a summary", TAKES_FILTER | HOLDS_ALL, write_summary)
/* clang-format on */

#define AS_WRITER(...) { __VA_ARGS__ },
#define AS_NAME(name, ...) name,

const struct writer writers[] = { WRITERS(AS_WRITER) };
const char *const writer_names[] = { WRITERS(AS_NAME) NULL };

const struct writer *writer_for_path(const char *path)
{
	size_t length = strlen(path);

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		if (!strcasecmp(path + length - min(length, strlen(writers[i].ending)),
				writers[i].ending))
			return &writers[i];
	}
	return NULL;
}

int writer_run(const struct writer *writer, struct inputs *inputs,
	       const struct write_request *request)
{
	struct capture *capture = &inputs->capture;
	int err = refuse_overwrite(capture, request->path, &ui_diag);

	progress_begin(PHASE_CONVERTING, TALLY_READ, 0);
	if (!err && !(writer->flags & IS_NATIVE))
		err = share_capture(capture, &ui_diag);
	return err ?: writer->write(inputs, request);
}
