// SPDX-License-Identifier: MIT
/*
 * Recording through Mesa: RADV for Vulkan, radeonsi for OpenGL. Both always write to
 * /tmp/PROGRAM_DATE_TIME.rgp, a name that does not identify the process. So a file counts as ours
 * only if the command announced it on its standard error.
 */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "record/via/needs.h"
#include "record/via/runtime.h"

#define MESA_FOLDER "/tmp/"
#define MESA_ENDING ".rgp"
#define MESA_ENABLED "Thread trace support is"
/* Older versions read the size into an int. */
#define MESA_MAX_BUFFER_SIZE (GIB(2) - SQTT_PAGE_SIZE)
/* Files are stamped by a coarser clock than ours. */
#define CLOCK_SLACK_SECONDS 1

#define WRONG_POWER_LEVEL \
	"Mesa cancelled a trace because the GPU's power level is not one for profiling; as root, write profile_peak to /sys/class/drm/card*/device/power_dpm_force_performance_level"

static const char *mesa_problem(const struct via_request *request)
{
	const struct trace_options *trace = &request->trace;

	if (request->events & BIT(EVENT_PC) || request->sample_rate)
		return "Mesa does not sample PCs; it records sqtt and spm";
	if (request->kernel)
		return "Mesa traces whole frames or submissions, so it takes no --kernel; give that to \"sqtrace report\"";
	if (trace->engines || trace->detail_engines || trace->detail_cu_given || trace->detail_simd)
		return "Mesa chooses the engines, the CU and the SIMD itself";
	if (request->per_submit && (request->frame || request->trigger))
		return "--per-submit does not go with --frame or --trigger";
	if (request->skip && !request->per_submit)
		return "for Mesa, --skip counts submissions and needs --per-submit; --frame chooses a frame";
	for (u32 i = 0; i < request->extra_count; i++) {
		if (request->extras[i][0] == '=' || !strchr(request->extras[i], '='))
			return "for Mesa, --via-option takes NAME=VALUE";
	}
	return NULL;
}

/* Older versions of RADV know only the RADV_ names, and newer ones only the MESA_ names. */
static void choose_frames(struct via *via)
{
	const struct via_request *request = via->request;
	u64 frame = request->frame ?: !request->trigger;

	set_variable(via, "MESA_VK_TRACE_TRIGGER=%s", via->mesa.trigger);
	set_variable(via, "RADV_THREAD_TRACE_TRIGGER=%s", via->mesa.trigger);
	if (!frame)
		return;
	set_variable(via, "MESA_VK_TRACE_FRAME=%" PRIu64, frame);
	set_variable(via, "RADV_THREAD_TRACE=%" PRIu64, frame);
}

/* radeonsi has one variable for a frame's number or a trigger, and cannot watch for both. */
static void choose_opengl_frames(struct via *via)
{
	const struct via_request *request = via->request;
	const char *flags = getenv("AMD_DEBUG") ?: "";

	set_variable(via, "AMD_DEBUG=%s%ssqtt", flags, *flags ? "," : "");
	if (request->trigger && !request->frame)
		set_variable(via, "AMD_THREAD_TRACE_TRIGGER=%s", via->mesa.trigger);
	else
		set_variable(via, "AMD_THREAD_TRACE_TRIGGER=%" PRIu64, request->frame ?: 1);
}

static void set_variables(struct via *via)
{
	const struct via_request *request = via->request;
	const struct trace_options *trace = &request->trace;
	u64 size = min(round_up(trace->buffer_size, SQTT_PAGE_SIZE), MESA_MAX_BUFFER_SIZE);
	bool counters = request->events & BIT(EVENT_SPM);
	bool timing = trace->tokens & BIT(TOKENS_INSTRUCTIONS);

	set_variable(via, "MESA_VK_TRACE=rgp");
	set_variable(via, MESA_PER_SUBMIT "=%d", request->per_submit);
	if (!request->per_submit) {
		choose_frames(via);
		choose_opengl_frames(via);
	}
	if (request->events) {
		set_variable(via, "RADV_THREAD_TRACE_CACHE_COUNTERS=%d", counters);
		set_variable(via, "AMD_THREAD_TRACE_SPM=%d", counters);
	}
	if (trace->tokens) {
		set_variable(via, "RADV_THREAD_TRACE_INSTRUCTION_TIMING=%d", timing);
		set_variable(via, "AMD_THREAD_TRACE_INSTRUCTION_TIMING=%d", timing);
	}
	if (size) {
		set_variable(via, "RADV_THREAD_TRACE_BUFFER_SIZE=%" PRIu64, size);
		set_variable(via, "AMD_THREAD_TRACE_BUFFER_SIZE=%" PRIu64, size / KIB(1));
	}
	for (u32 i = 0; i < request->extra_count; i++)
		set_variable(via, "%s", request->extras[i]);
}

static int name_trigger(struct via *via, struct diag *diag)
{
	const char *given = via->request->trigger;
	char here[PATH_MAX];

	if (!given)
		via->mesa.trigger = pool_printf(&via->pool, "%s/trigger", via->folder);
	else if (!access(given, F_OK))
		return diag_fail(diag, EEXIST, "the trigger %s exists, and Mesa would delete it",
				 given);
	else if (given[0] == '/')
		via->mesa.trigger = given;
	else if (getcwd(here, sizeof(here)))
		via->mesa.trigger = pool_printf(&via->pool, "%s/%s", here, given);
	else
		return diag_errno(diag, "cannot find the current directory");
	return via->mesa.trigger ? 0 : diag_no_memory(diag);
}

static int mesa_prepare(struct via *via, struct diag *diag)
{
	/* Beside Mesa's files, so that they can be moved while they are still open. */
	int err = via_make_folder(via, MESA_FOLDER "sqtrace-", diag) ?: name_trigger(via, diag);

	if (err)
		return err;
	via->listens = true;
	via->mesa.start = time(NULL) - CLOCK_SLACK_SECONDS;
	set_variables(via);
	return 0;
}

int via_trigger(const struct via *via, struct diag *diag)
{
	int fd;

	if (!via->mesa.trigger || via->request->per_submit)
		return diag_fail(diag, EOPNOTSUPP, "only Mesa's frames can be triggered");
	fd = open(via->mesa.trigger, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (fd >= 0)
		close(fd);
	else if (errno != EEXIST)
		return diag_errno(diag, "cannot create the trigger %s", via->mesa.trigger);
	return 0;
}

/* A command may print anything, such as an old log, so check a file before moving it. */
static bool is_of_this_run(const struct via *via, const struct stat *file)
{
	return S_ISREG(file->st_mode) && file->st_uid == geteuid() &&
	       file->st_mtime >= via->mesa.start;
}

static bool is_wanted(struct via *via)
{
	const struct via_request *request = via->request;

	if (++via->mesa.announced <= request->skip ||
	    (request->count && via->inputs.count >= request->count))
		return false;
	if (!request->max_size || via->mesa.bytes < request->max_size)
		return true;
	via->mesa.over_cap++;
	return false;
}

/* Mesa takes one frame number, so the rest of --count are triggered in turn. */
static void ask_for_more(const struct via *via, struct diag *diag)
{
	const struct via_request *request = via->request;

	if (request->per_submit || request->trigger || via->inputs.count >= request->count ||
	    (request->max_size && via->mesa.bytes >= request->max_size))
		return;
	if (via_trigger(via, diag))
		diag_warn(diag, "%s", diag->error);
}

static void claim(struct via *via, const char *path, struct diag *diag)
{
	char kept[PATH_MAX];
	struct stat file;

	if (lstat(path, &file)) {
		via->mesa.overwritten++;
		return;
	}
	if (!is_of_this_run(via, &file))
		return;
	if (!is_wanted(via)) {
		unlink(path);
		return;
	}
	snprintf(kept, sizeof(kept), "%s/%" PRIu64 MESA_ENDING, via->folder, via->mesa.announced);
	/* If it cannot be moved, it is read where it lies, and left there. */
	via_add_input(via, rename(path, kept) ? path : kept);
	via->mesa.bytes += (u64)file.st_size;
	ask_for_more(via, diag);
}

static void hear_line(struct via *via, char *line, struct diag *diag)
{
	char *path = strstr(line, MESA_ANNOUNCEMENT " '"), *end = strrchr(line, '\'');

	via->mesa.enabled |= strstr(line, MESA_ENABLED) != NULL;
	via->mesa.overflowed |= strstr(line, "because the buffer") && strstr(line, "too small");
	via->mesa.clocks_refused |= strstr(line, "failed to set new pstate") != NULL;
	via->mesa.cancelled |= strstr(line, "Canceling RGP trace request") != NULL;
	if (!path)
		return;
	path += strlen(MESA_ANNOUNCEMENT " '");
	*end = '\0';
	if (starts_with(path, MESA_FOLDER) && path_leaf(path) == path + strlen(MESA_FOLDER) &&
	    ends_with(path, MESA_ENDING))
		claim(via, path, diag);
}

void via_hear(struct via *via, const char *bytes, size_t size, struct diag *diag)
{
	struct mesa_progress *mesa = &via->mesa;
	const size_t half = sizeof(mesa->line) / 2;

	for (const char *byte = bytes; byte < bytes + size; byte++) {
		/* Mesa's message may follow any length of a progress bar that has no newline. */
		if (mesa->line_length == sizeof(mesa->line)) {
			memcpy(mesa->line, mesa->line + half, half);
			mesa->line_length = half;
		}
		if (*byte && *byte != '\n') {
			mesa->line[mesa->line_length++] = *byte;
			continue;
		}
		mesa->line[mesa->line_length] = '\0';
		mesa->line_length = 0;
		hear_line(via, mesa->line, diag);
	}
}

/* Finds a capture that was made during the run but not announced, and so may not be ours. */
static bool find_stray(const struct via *via, char path[PATH_MAX])
{
	bool found = false;
	struct stat file;
	glob_t matches;

	if (glob(MESA_FOLDER "*" MESA_ENDING, 0, NULL, &matches))
		return false;
	for (size_t i = 0; i < matches.gl_pathc && !found; i++) {
		found = !lstat(matches.gl_pathv[i], &file) && is_of_this_run(via, &file);
		snprintf(path, PATH_MAX, "%s", matches.gl_pathv[i]);
	}
	globfree(&matches);
	return found;
}

static int explain_silence(const struct via *via, struct diag *diag)
{
	struct need needs[RUNTIME_NEEDS_MAX];
	const struct need *unmet = first_unmet(needs, runtime_needs(RUNTIME_MESA, needs));
	char stray[PATH_MAX];

	if (find_stray(via, stray))
		return diag_fail(
			diag, ENODATA,
			"the command announced no capture, so %s was left alone; if it is yours, open it with -i, and do not redirect the command's standard error",
			stray);
	if (unmet)
		return diag_fail(diag, ENODATA, "%s; %s", unmet->detail, unmet->fix);
	if (via->request->per_submit && !mesa_traces_submissions())
		return diag_fail(
			diag, ENODATA,
			"this Mesa is too old for --per-submit; trace a frame, or upgrade");
	return diag_fail(
		diag, ENODATA,
		"Mesa never said that it was tracing, so the command used no Vulkan device or OpenGL context of its AMD drivers; for HIP or OpenCL, use --via rocm");
}

static int explain_nothing(const struct via *via, struct diag *diag)
{
	const struct via_request *request = via->request;

	if (via->mesa.announced)
		return diag_fail(diag, ENODATA, "--skip passed over all %s submissions",
				 count_text(via->mesa.announced).text);
	if (via->mesa.overwritten)
		return diag_fail(diag, ENODATA,
				 "Mesa's files are not in our " MESA_FOLDER
				 "; run sqtrace inside the command's container");
	if (via->mesa.overflowed)
		return diag_fail(diag, ENODATA,
				 "Mesa's trace buffer was too small; raise --buffer-size");
	if (via->mesa.cancelled)
		return diag_fail(diag, ENODATA, WRONG_POWER_LEVEL);
	if (via->mesa.clocks_refused)
		return diag_fail(diag, ENODATA,
				 "RADV could not fix the clocks; \"sqtrace doctor\" gives the fix");
	if (!via->mesa.enabled)
		return explain_silence(via, diag);
	if (request->per_submit)
		return diag_fail(
			diag, ENODATA,
			"the command submitted no work, or its Mesa is too old for --per-submit");
	if (request->trigger && !request->frame)
		return diag_fail(diag, ENODATA, "no frame was presented after %s was created",
				 via->mesa.trigger);
	return diag_fail(
		diag, ENODATA,
		"the command did not finish frame %" PRIu64
		"; choose an earlier --frame, or --per-submit for a program that presents none",
		request->frame ?: 1);
}

static int mesa_gather(struct via *via, struct diag *diag)
{
	const struct mesa_progress *mesa = &via->mesa;
	u64 wanted = via->request->count;

	if (!via->inputs.count)
		return explain_nothing(via, diag);
	if (mesa->overwritten)
		diag_warn(diag,
			  "lost %s capture%s, as this Mesa gives those of one second the same name",
			  count_text(mesa->overwritten).text, plural(mesa->overwritten));
	if (mesa->cancelled)
		diag_warn(diag, WRONG_POWER_LEVEL);
	if (mesa->overflowed && via->request->per_submit)
		diag_warn(diag,
			  "Mesa dropped submissions that filled its buffer; raise --buffer-size");
	if (mesa->over_cap)
		diag_warn(diag, "left out %s capture%s past --max-size",
			  count_text(mesa->over_cap).text, plural(mesa->over_cap));
	else if (via->inputs.count < wanted)
		diag_warn(diag, "got %u of the %s captures that --count asked for",
			  via->inputs.count, count_text(wanted).text);
	return 0;
}

const struct runtime mesa_runtime = {
	.problem = mesa_problem,
	.prepare = mesa_prepare,
	.gather = mesa_gather,
	.repeats_code = true,
	.when_empty = "Mesa's captures hold no thread trace",
};
