// SPDX-License-Identifier: MIT
#include "cmd/record/via.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/gpus.h"
#include "cli/launch.h"
#include "cli/record_options.h"
#include "command.h"
#include "record/via/needs.h"
#include "ui/ui.h"

#define POLL_MS 50
/* rocprofv3 keeps a set with every launch of the range in it. */
#define MAX_COUNT 1000000
#define SKIP_NOT_GIVEN UINT64_MAX

static const char *const runtime_names[RUNTIME_COUNT + 1] = {
	[RUNTIME_ROCM] = "rocm",
	[RUNTIME_MESA] = "mesa",
	[RUNTIME_ROCPROFV3] = "rocprofv3",
};

static u32 chosen_runtime = RUNTIME_COUNT;
static struct via_request wanted = { .skip = SKIP_NOT_GIVEN };
static struct string_list extras;

const struct option_spec via_options[] = {
	{ .name = "via",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_runtime,
	  .choices = runtime_names,
	  .argument = "RUNTIME",
	  .help = "Who traces the command, with no root and no module [rocm or mesa, to suit it]" },
	{ .name = "kernel",
	  .kind = OPTION_STRING,
	  .variable = &wanted.kernel,
	  .argument = "REGEX",
	  .help = "ROCm: trace only the kernels whose symbol or demangled name matches" },
	{ .name = "range",
	  .kind = OPTION_STRING,
	  .variable = &wanted.range,
	  .argument = "REGEX",
	  .help = "ROCm: trace only launches inside a ROCTx range that matches" },
	{ .name = "no-call-graph",
	  .kind = OPTION_FLAG,
	  .variable = &wanted.no_stacks,
	  .help = "ROCm: do not record the CPU stack of each launch" },
	{ .name = "skip",
	  .kind = OPTION_NUMBER,
	  .variable = &wanted.skip,
	  .most = INT32_MAX,
	  .help = "Pass over this many launches of each kernel, or Mesa's submissions [0; through rocm, a first launch that is not the only one]" },
	{ .name = "count",
	  .kind = OPTION_NUMBER,
	  .variable = &wanted.count,
	  .least = 1,
	  .most = MAX_COUNT,
	  .help = "Launches of each kernel, frames or submissions to trace [1; every submission or triggered frame]" },
	{ .name = "frame",
	  .kind = OPTION_NUMBER,
	  .variable = &wanted.frame,
	  .least = 1,
	  .most = INT32_MAX,
	  .help = "Mesa: the frame to trace; SIGUSR2 asks for the next [1]" },
	{ .name = "trigger",
	  .kind = OPTION_STRING,
	  .variable = &wanted.trigger,
	  .argument = "FILE",
	  .help = "Mesa: trace a frame whenever this file is created" },
	{ .name = "per-submit",
	  .kind = OPTION_FLAG,
	  .variable = &wanted.per_submit,
	  .help = "Mesa: trace submissions, for a program that presents no frames" },
	{ .name = "via-option",
	  .kind = OPTION_LIST,
	  .variable = &extras,
	  .argument = "WORD",
	  .help = "One more argument for rocprofv3, or NAME=VALUE for Mesa; may be repeated" },
	{ 0 },
};

static enum runtime_id named_runtime(void)
{
	if (chosen_runtime != RUNTIME_COUNT)
		return chosen_runtime;
	if (wanted.frame || wanted.trigger || wanted.per_submit)
		return RUNTIME_MESA;
	return wanted.kernel || wanted.range || wanted.no_stacks ? RUNTIME_ROCM : RUNTIME_COUNT;
}

bool via_is_asked_for(void)
{
	return named_runtime() != RUNTIME_COUNT || wanted.skip != SKIP_NOT_GIVEN || wanted.count ||
	       extras.strings.count;
}

static const char *scope_problem(const struct via_request *request)
{
	if (!request->command || recording.all || recording.pids.count)
		return "a runtime traces only a command that sqtrace starts: give one after --, and neither -a nor -p";
	if (gpu_choice || recording.duration_ns)
		return "a runtime takes no --gpu or --duration; the command chooses its GPU, and --count bounds the trace; -e pc samples through the module instead";
	return NULL;
}

/* Gives what is wrong with the result, or NULL. */
static const char *complete(struct via_request *request)
{
	struct recorder_options shared = {};
	enum runtime_id runtime = named_runtime();

	if (scope_problem(request))
		return scope_problem(request);
	if (runtime == RUNTIME_COUNT)
		runtime = runtime_for_program(request->command[0]);
	if (runtime == RUNTIME_ROCM && chosen_runtime == RUNTIME_COUNT && extras.strings.count)
		runtime = RUNTIME_ROCPROFV3;

	recording_apply(&shared, true);
	request->runtime = runtime;
	request->trace = shared.trace;
	request->sample_rate = shared.sample_rate;
	request->kernel = wanted.kernel;
	request->range = wanted.range;
	request->no_stacks = wanted.no_stacks;
	request->skip_given = wanted.skip != SKIP_NOT_GIVEN;
	request->skip = request->skip_given ? wanted.skip : 0;
	request->count = wanted.count;
	request->frame = wanted.frame;
	request->trigger = wanted.trigger;
	request->per_submit = wanted.per_submit;
	request->extras = extras.strings.items;
	request->extra_count = extras.strings.count;
	return via_request_problem(request);
}

/* Why the module cannot record, unless it can or a runtime would fail for the same reason. */
static const char *module_obstacle(const struct gpu_list *gpus, const struct findings *findings)
{
	const char *first = NULL;
	u32 reachable = gpus->nodes.count;

	if (recording_is_possible(gpus, findings))
		return NULL;
	vec_for_each(finding, &findings->list) {
		if (finding->outcome != OUTCOME_FAILED)
			continue;
		if (finding->check == CHECK_ACCESS || finding->check == CHECK_QUARANTINE)
			reachable -= reachable > 0;
		else
			first = first ?: finding->problem;
	}
	return reachable ? first : NULL;
}

bool via_stands_in(struct via_request *request)
{
	struct findings findings = {};
	struct gpu_list gpus = {};
	struct need needs[RUNTIME_NEEDS_MAX];
	const char *obstacle = NULL;
	bool stands_in;

	if (request->events == BIT(EVENT_PC) && !scope_problem(request) && !gpus_chosen(&gpus) &&
	    !checks_run(recorder_checks(BIT(EVENT_PC)), &gpus, &findings, &ui_diag))
		obstacle = module_obstacle(&gpus, &findings);
	stands_in = obstacle && !complete(request) && request->runtime == RUNTIME_ROCM &&
		    !first_unmet(needs, runtime_needs(RUNTIME_ROCM, needs));
	if (stands_in)
		diag_note(&ui_diag, "%s, so falling back to --via %s", obstacle,
			  runtime_names[request->runtime]);
	vec_free(&findings.list);
	vec_free(&gpus.nodes);
	return stands_in;
}

/* The runtime has the last word, since it may reach a GPU that we cannot see. */
static void announce(const struct via_request *request)
{
	struct findings findings = {};
	struct gpu_list gpus = {};

	if (!gpu_list_all(&gpus, &ui_diag))
		checks_run(BIT(CHECK_GPU) | BIT(CHECK_ACCESS), &gpus, &findings, &ui_diag);
	vec_for_each(finding, &findings.list) {
		if (finding->outcome == OUTCOME_FAILED)
			diag_warn(&ui_diag, "%s; %s", finding->problem, finding->fix);
	}
	vec_free(&findings.list);
	vec_free(&gpus.nodes);

	if (request->runtime == RUNTIME_ROCM)
		diag_note(&ui_diag, "recording via rocm%s",
			  request->events == BIT(EVENT_PC) || request->skip_given ||
					  request->count || request->kernel || request->range
				  ? ""
				  : ": every launch is timed, and one of each kernel is traced");
	else if (request->runtime == RUNTIME_ROCPROFV3)
		diag_note(
			&ui_diag, "recording via rocprofv3%s",
			request->events == BIT(EVENT_PC) || request->skip || request->count
				? ""
				: ": the first launch of each kernel; --skip passes over warm-up");
	else
		diag_note(
			&ui_diag, "recording via mesa%s",
			request->frame || request->trigger || request->per_submit
				? ""
				: ": frame 1; --frame, --trigger and --per-submit choose other work");
}

/* Starts the command with a pipe for its standard error, and gives our end. */
static int start_overheard(struct via *via, int *messages)
{
	int ends[2], ours = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), err;

	if (ours < 0 || pipe2(ends, O_CLOEXEC))
		return diag_errno(&ui_diag, "cannot listen to %s", via->argv.words.items[0]);
	dup2(ends[1], STDERR_FILENO);
	err = launch_start(via->argv.words.items, via->environment.words.items, &ui_diag);
	dup2(ours, STDERR_FILENO);
	close(ours);
	close(ends[1]);
	*messages = ends[0];
	return err;
}

/* Gives how many bytes it passed on; 0 at the end. */
static ssize_t relay(struct via *via, int messages)
{
	char bytes[PIPE_BUF];
	ssize_t size = max(read(messages, bytes, sizeof(bytes)), 0), written = 0;

	via_hear(via, bytes, (size_t)size, &ui_diag);
	for (ssize_t at = 0; at < size && written >= 0; at += written)
		written = write(STDERR_FILENO, bytes + at, (size_t)(size - at));
	return size;
}

/* Processes that outlive the command would die at their next message if nobody read it. */
static void relay_the_rest(struct via *via, int messages)
{
	struct pollfd watched = { .fd = messages, .events = POLLIN };
	posix_spawn_file_actions_t actions;
	int waiting = 0;
	pid_t pid;

	ioctl(messages, FIONREAD, &waiting);
	while (waiting > 0)
		waiting -= (int)relay(via, messages) ?: waiting;
	if (poll(&watched, 1, 0) > 0 && !(watched.revents & POLLIN))
		return;
	diag_note(&ui_diag,
		  "the command left processes running; their later captures stay in /tmp");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, messages, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	posix_spawnp(&pid, "cat", &actions, NULL, (char *[]){ "cat", NULL }, environ);
	posix_spawn_file_actions_destroy(&actions);
}

static void attend(struct via *via, int messages)
{
	struct pollfd watched = { .fd = messages, .events = POLLIN };

	/* Whoever reads our messages may leave; the recording goes on. */
	signal(SIGPIPE, SIG_IGN);
	while (!launch_has_ended()) {
		if (!via_serve(via) && poll(&watched, 1, POLL_MS) > 0 && !relay(via, messages))
			watched.fd = -1;
		if (launch_save_requested() && via_trigger(via, &ui_diag))
			diag_warn(&ui_diag, "%s", ui_diag.error);
	}
	if (watched.fd >= 0)
		relay_the_rest(via, messages);
}

static int run_command(struct via *via)
{
	int messages = -1, err;

	announce(via->request);
	launch_catch_signals();
	if (via->listens)
		err = start_overheard(via, &messages);
	else
		err = launch_start(via->argv.words.items, via->environment.words.items, &ui_diag);
	if (!err)
		attend(via, messages);
	if (messages >= 0)
		close(messages);
	return err;
}

/* Gives the exit status. What could not be saved is kept as the runtime wrote it. */
static int save(struct via *via, struct record_output *output, bool *keep_files)
{
	struct capture capture = {};
	int err = via_collect(via, &capture, &ui_diag), status;

	/* The agent's logs are of no use to anyone else. */
	*keep_files = err != -ENODATA && !via->rocm;
	if (!err && via->saved)
		record_output_tell(output, &capture, &ui_diag);
	else if (!err)
		err = record_output_save(output, &capture, &ui_diag);
	*keep_files &= !output->saved || ui_message_count(DIAG_DAMAGE);
	status = ui_exit_status(err);
	if (err && via->saved)
		diag_note(&ui_diag, "%s has the launches and their times", output->data_path);
	if (*keep_files)
		diag_note(&ui_diag, "the runtime's own files are kept in %s", via->folder);
	capture_free(&capture);
	return status;
}

static int claim_file(void *context, struct capture *capture, const char **path, struct diag *diag)
{
	struct record_output *output = context;
	int err = record_output_claim(output, capture, diag);

	*path = output->data_path;
	return err;
}

int record_via(struct via_request *request, struct record_output *output)
{
	const char *problem = complete(request);
	struct via via = {};
	bool keep_files = false;
	int err, launch_error = 0, status;

	if (problem)
		return ui_usage_error("%s", problem);
	if (record_output_problem(output, via_events(request), &ui_diag))
		return ui_usage_error("%s", ui_diag.error);

	/* Root must not move and delete files on the word of a user's program. */
	err = launch_become_sudo_user() ? 0 : diag_errno(&ui_diag, "cannot give up root");
	err = err ?: record_output_open(output, &ui_diag);
	request->data_path = output->data_path;
	request->claim = claim_file;
	request->context = output;
	if (!err)
		err = launch_error = launch_check(request->command[0], &ui_diag);
	err = err ?: via_prepare(&via, request, &ui_diag);
	if (!err)
		err = launch_error = run_command(&via);
	status = err ? ui_exit_status(err) : save(&via, output, &keep_files);
	via_close(&via, keep_files);
	status = record_output_close(output) ?: status;
	if (launch_error)
		return launch_failure_status(launch_error);
	return launch_wait() ?: status;
}
