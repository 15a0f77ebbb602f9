// SPDX-License-Identifier: MIT
#include <sys/stat.h>

#include "base/number.h"
#include "cli/launch.h"
#include "cli/record_options.h"
#include "cmd/record/output.h"
#include "cmd/record/via.h"
#include "command.h"
#include "format/data/data.h"
#include "record/flight.h"
#include "record/system.h"
#include "ui/ui.h"

#define DEFAULT_KEPT_WINDOWS 10
#define MAX_KEPT_WINDOWS 10000

static const char *const event_names[] = {
	[EVENT_PC] = "pc", [EVENT_SPM] = "spm", [EVENT_SQTT] = "sqtt", NULL
};

static u32 events;
static const char *output_pattern = DATA_DEFAULT_PATH;
static bool experimental, overwrite;
static u64 kept_windows, max_size;

static const struct option_spec options[] = {
	{ .letter = 'e',
	  .name = "events",
	  .kind = OPTION_SET,
	  .variable = &events,
	  .choices = event_names,
	  .help = "What to record [sqtt of a command, through its runtime; else pc]" },
	{ .letter = 'o',
	  .name = "output",
	  .kind = OPTION_STRING,
	  .variable = &output_pattern,
	  .argument = "FILE",
	  .help = "An ending that convert knows, such as .rgp or .html, is written as well as the data; %h is the host, %p the pid and %q{VAR} a variable [" DATA_DEFAULT_PATH
		  "]" },
	{ .name = "experimental",
	  .kind = OPTION_FLAG,
	  .variable = &experimental,
	  .help = "Allow -e sqtt, which may disturb or corrupt other programs" },
	{ .name = "max-size",
	  .kind = OPTION_SIZE,
	  .variable = &max_size,
	  .help = "Stop recording once the file is this large; a command runs on" },
	{ .name = "overwrite",
	  .kind = OPTION_FLAG,
	  .variable = &overwrite,
	  .help = "Keep only the last windows, and save them on SIGUSR2 and at the end" },
	{ .name = "keep",
	  .kind = OPTION_NUMBER,
	  .variable = &kept_windows,
	  .argument = "WINDOWS",
	  .least = 1,
	  .most = MAX_KEPT_WINDOWS,
	  .help = "How many --overwrite keeps [10]" },
	{ 0 },
};

struct session {
	char **command; /* or NULL */
	struct buffer command_line;
	struct record_output output;
	struct gpu_list gpus;
	struct capture capture;
	struct recorder *recorder;
	struct data_writer *writer; /* unless the flight keeps the capture */
	struct flight flight;
	bool too_large, write_failed;
	int launch_error;
};

static int append_to_file(void *context, struct capture *capture, struct diag *diag)
{
	struct session *session = context;
	int err = data_writer_append(session->writer, capture, diag);
	struct stat file;

	session->write_failed = err;
	session->too_large = max_size && !stat(session->output.data_path, &file) &&
			     (u64)file.st_size >= max_size;
	return err;
}

static int open_recorder(struct session *session)
{
	struct recorder_options wanted = {
		.events = events,
		.experimental = experimental,
		.keep_code = overwrite,
		.path = session->output.data_path,
		.command = (const char *)session->command_line.bytes,
		.sink = overwrite ? flight_keep : append_to_file,
		.context = overwrite ? (void *)&session->flight : session,
	};

	recording_apply(&wanted, session->command);
	session->flight.windows = (u32)kept_windows ?: DEFAULT_KEPT_WINDOWS;
	session->flight.samples_ns = session->flight.windows *
				     (wanted.trace.window_ns ?: DEFAULT_WINDOW_NS);
	/* --keep counts windows of the length that was asked for. */
	if (wanted.events & WINDOW_EVENTS)
		session->flight.windows *= window_parts(wanted.trace.window_ns
								?: DEFAULT_WINDOW_NS);
	return recorder_open(&session->gpus, &wanted, &session->capture, &session->recorder,
			     &ui_diag);
}

static void announce(const struct session *session)
{
	struct buffer names = {};

	for (u32 event = 0; event_names[event]; event++) {
		if (events & BIT(event))
			buffer_printf(&names, "%s%s", names.size ? "," : "", event_names[event]);
	}
	for (u32 i = 0; i < session->gpus.nodes.count && !names.failed; i++)
		diag_note(&ui_diag, "recording %s through the module on GPU %u, %s", names.bytes,
			  session->gpus.nodes.items[i].index,
			  session->capture.devices.items[i].name);
	buffer_free(&names);

	if (!session->command && !recording.duration_ns)
		diag_note(&ui_diag, "press Ctrl-C to stop");
}

/* Everything that can be refused is, before the command starts or an earlier file is touched. */
static int prepare(struct session *session)
{
	int err = recording_choose(recorder_checks(events), &session->gpus);
	err = err ?: launch_create_files_as_sudo_user(&ui_diag);
	err = err ?: record_output_open(&session->output, &ui_diag);
	if (!err && session->command)
		err = session->launch_error = launch_check(session->command[0], &ui_diag);
	err = err ?: open_recorder(session);
	if (err || overwrite)
		return err;
	err = record_output_claim(&session->output, &session->capture, &ui_diag);
	return err
		       ?: data_writer_create(session->output.data_path, &session->capture,
					     &session->writer, &ui_diag);
}

static int keep_recording(struct session *session)
{
	u64 start_time = monotonic_ns();
	int err = 0;

	while (!err && !session->too_large && !recording_is_over(start_time)) {
		err = recorder_step(session->recorder, &ui_diag);
		/* One save that fails is no reason to miss the next. */
		if (!err && launch_save_requested() && overwrite &&
		    !ui_exit_status(
			    record_output_save(&session->output, &session->capture, &ui_diag)))
			record_output_convert(&session->output);
	}
	if (session->too_large)
		diag_warn(&ui_diag, "stopping, as the file has reached %s",
			  size_text(max_size).text);
	return err;
}

/* Gives the exit status so far. What follows from a first failure is not worth telling. */
static int record(struct session *session)
{
	int err, stop_err, status;
	u64 foreign;

	launch_catch_signals();
	if (events & BIT(EVENT_SQTT))
		diag_warn(
			&ui_diag,
			"tracing every process rests on a hardware switch that no driver uses; it may disturb or corrupt other programs");
	err = recorder_start(session->recorder, &ui_diag);
	if (!err)
		announce(session);
	if (!err && session->command)
		err = session->launch_error = launch_start(session->command, NULL, &ui_diag);
	err = err ?: keep_recording(session);
	status = ui_exit_status(err);

	stop_err = recorder_stop(session->recorder, &ui_diag);
	status = status ?: ui_exit_status(stop_err);
	foreign = recorder_foreign_samples(session->recorder);
	if (foreign)
		diag_note(&ui_diag, "left out %s sample%s of other processes; -a keeps them",
			  count_text(foreign).text, plural(foreign));
	recorder_close(session->recorder, &ui_diag);
	session->recorder = NULL;
	return status;
}

static int save(struct session *session, bool complete)
{
	int err;

	if (overwrite)
		return record_output_save(&session->output, &session->capture, &ui_diag);
	err = data_writer_close(session->writer, complete, &ui_diag);
	if (session->write_failed) {
		diag_note(&ui_diag, "%s holds what was recorded until then",
			  session->output.data_path);
		return 0;
	}
	if (!err)
		record_output_tell(&session->output, &session->capture, &ui_diag);
	return err;
}

static int record_through_module(struct session *session)
{
	int status, command_status;

	events = events ?: BIT(EVENT_PC);
	if ((events & BIT(EVENT_SQTT)) && !experimental)
		return ui_usage_error(
			"-e sqtt traces every process, which may disturb or corrupt them; add --experimental to accept that, or leave -e out to trace one program");
	if (record_output_problem(&session->output, events, &ui_diag))
		return ui_usage_error("%s", ui_diag.error);

	status = ui_exit_status(prepare(session));
	if (!status) {
		status = record(session);
		status = ui_exit_status(save(session, !status)) ?: status;
	}
	recorder_close(session->recorder, &ui_diag);
	status = record_output_close(&session->output) ?: status;
	command_status = launch_wait();
	if (session->launch_error)
		return launch_failure_status(session->launch_error);
	return status ?: command_status;
}

/* Probing waves is never done unasked, since it may disturb other programs. */
static bool is_for_runtime(const struct session *session)
{
	return via_is_asked_for() ||
	       (session->command && !events && !recording.all && !recording.pids.count);
}

static int record_by_best_route(struct session *session)
{
	struct via_request request = { .command = session->command,
				       .command_line = (const char *)session->command_line.bytes,
				       .events = events,
				       .max_size = max_size };

	if (is_for_runtime(session) || (!overwrite && via_stands_in(&request)))
		return record_via(&request, &session->output);
	return record_through_module(session);
}

static const char *usage_problem(const struct session *session)
{
	if (overwrite && is_for_runtime(session))
		return "--overwrite needs the module, which -e, -a or -p chooses; a runtime has no flight recorder";
	if (kept_windows && !overwrite)
		return "--keep needs --overwrite";
	if (max_size && overwrite)
		return "--max-size does not go with --overwrite; --keep sets how much that holds";
	return recording_usage_problem();
}

static int run(int argc, char **argv)
{
	struct session session = { .command = argc ? argv : NULL };
	int status;

	for (int i = 0; i < argc; i++)
		buffer_printf(&session.command_line, "%s%s", i ? " " : "", argv[i]);
	if (usage_problem(&session))
		status = ui_usage_error("%s", usage_problem(&session));
	else if (record_output_name(&session.output, output_pattern, &ui_diag))
		status = ui_usage_error("%s", ui_diag.error);
	else
		status = record_by_best_route(&session);

	flight_free(&session.flight, &session.capture);
	capture_free(&session.capture);
	vec_free(&session.gpus.nodes);
	record_output_free(&session.output);
	buffer_free(&session.command_line);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "Record what the shader cores do",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.description =
		"Records COMMAND and its children, the processes of -p, or with -a every process, "
		"until the command ends or Ctrl-C. It exits with the command's status. Under sudo, "
		"the command runs as you and the recording is yours.\n"
		"A command alone is traced through its own runtime, which needs neither root nor the "
		"module. In a ROCm program every launch is timed, and one warm launch of each kernel "
		"is traced. A trace that catches no wave or fills its buffer is taken again at the "
		"kernel's next launch. In a Vulkan or OpenGL program, Mesa traces a frame.\n"
		"With -e, -a or -p, and no --via, the module records. pc samples the program counters "
		"of running waves, without halting them; one report suggests that this can hang the "
		"GPU. spm reads the cache counters over time. sqtt traces waves and their "
		"instructions. The last two see the whole GPU, work in windows with short gaps "
		"between them, and fix the clocks at their peak meanwhile.\n"
		"Recorders that run at once with one output name, and the ranks of one mpirun or srun "
		"job, each keep their capture. Reading that name merges them.",
	.examples = "sqtrace record -- ./train --steps 10\n"
		    "# The eleventh launch of a HIP kernel; a Vulkan frame\n"
		    "sqtrace record --kernel gemm --skip 10 -- ./train\n"
		    "sqtrace record --frame 300 -- ./game\n"
		    "# Everything, for Radeon GPU Profiler too\n"
		    "sudo sqtrace record -a -e sqtt,spm,pc --experimental -o out.rgp -- ./app\n"
		    "# A flight recorder, which saves on SIGUSR2\n"
		    "sudo sqtrace record -p 4242 --overwrite\n"
		    "# Every rank, in one page\n"
		    "srun sqtrace record -o solver.html -- ./solver",
	.runs_program = true,
	.options = { options, scope_options, sampling_options, counter_options, tracing_options,
		     via_options },
	.run = run,
};
