// SPDX-License-Identifier: MIT
/* The self-test's steps that use a tracer directly. Their jobs are idle packets, with no shader. */
#include "cmd/doctor/steps.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "capture/counter.h"
#include "capture/status.h"
#include "decode/spm.h"
#include "record/origin.h"

#define FILL_STEP MIB(256)

int rig_open(struct rig *rig, struct trial *trial, enum recorder_event event, u64 window_ns)
{
	struct trace_options options = { .sqtt = event == EVENT_SQTT,
					 .spm = event == EVENT_SPM,
					 .all_processes = event == EVENT_SPM,
					 .buffer_size = TRIAL_BUFFER_SIZE,
					 .window_ns = window_ns };
	struct diag *diag = &trial->diag;
	int err;

	*rig = (struct rig){};
	err = gpu_open(&rig->gpu, &trial->node, diag);
	err = err ?: module_open(&rig->module, diag);
	err = err ?: module_attach(&rig->module, &rig->gpu, 0, diag);
	err = err ?: tracer_open(&rig->tracer, &rig->gpu, &rig->module, &options, 1, diag);
	err = err ?: window_timer_open(&rig->timer, &rig->tracer, diag);
	err = err ?: origin_add_local(&rig->capture, "", "", diag);
	return err ?: origin_add_device(&rig->capture, &rig->gpu.device, diag);
}

void rig_close(struct rig *rig, struct trial *trial)
{
	window_timer_close(&rig->timer);
	tracer_close(&rig->tracer, &trial->diag);
	module_close(&rig->module);
	gpu_close(&rig->gpu);
	capture_free(&rig->capture);
}

/* Fails unless every engine wrote a sound stream. */
static int rig_run_window(struct rig *rig, struct diag *diag)
{
	struct capture *capture = &rig->capture;
	int err = window_timer_start(&rig->timer, diag);

	capture->windows.count = capture->streams.count = capture->counter_sets.count = 0;
	err = err ?: window_timer_finish(&rig->timer, &rig->result, diag);
	err = err ?: tracer_add_window(&rig->tracer, &rig->result, capture, 0, NO_INDEX, diag);
	vec_for_each(stream, &capture->streams) {
		if (!err && stream->verdict != VERDICT_COMPLETE && stream->verdict != VERDICT_FULL)
			err = diag_fail(diag, EIO,
					"engine %u: %s; status %#x, status2 %#x, pointer %#x",
					stream->engine, stream_verdict_name(stream->verdict),
					stream->status.status, stream->status.status2,
					stream->status.write_pointer);
	}
	return err;
}

#define STATUS_FORMAT "engine %u: control %#x, status %#x, status2 %#x, pointer %#x, counter %#x"
#define STATUS_WORDS(from) \
	(from)->control, (from)->status, (from)->status2, (from)->write_pointer, (from)->counter

enum doctor_result try_registers(struct trial *trial)
{
	struct module_snapshot snapshot = {};
	struct diag *diag = &trial->diag;
	struct module module = {};
	struct gpu gpu;
	int err = gpu_open(&gpu, &trial->node, diag) ?: module_open(&module, diag);

	err = err ?: module_attach(&module, &gpu, SQTRACE_ATTACH_OBSERVE, diag);
	err = err ?: module_snapshot(&module, &snapshot, diag);
	module_close(&module);
	gpu_close(&gpu);
	if (err)
		return RESULT_FAILED;
	for (u32 i = 0; i < snapshot.count; i++)
		trial_fact(trial, "status", STATUS_FORMAT, snapshot.engines[i].engine,
			   STATUS_WORDS(&snapshot.engines[i]));
	return trial_result(trial, RESULT_OK, "the module read the trace unit of %u engine%s",
			    snapshot.count, plural(snapshot.count));
}

enum doctor_result try_idle_job(struct trial *trial)
{
	struct rig rig;
	int err = rig_open(&rig, trial, EVENT_SQTT, TRIAL_WINDOW_NS);

	if (!err)
		diag_set(&trial->diag,
			 "a packet takes %.0f ns, with the shaders fixed at %" PRIu64 " MHz",
			 rig.timer.packet_ns, gpu_read_clocks(&rig.gpu).shader_hz / HZ_PER_MHZ);
	rig_close(&rig, trial);
	return err ? RESULT_FAILED : RESULT_OK;
}

/* A stream begins with a header and a time, which hold nothing of any program. */
static void show_streams(struct trial *trial, const struct rig *rig)
{
	vec_for_each(stream, &rig->capture.streams) {
		const u8 *bytes = rig->tracer.banks[0].engines[stream->engine].cpu;

		trial_fact(trial, "status", STATUS_FORMAT "; begins %016" PRIx64 " %016" PRIx64,
			   stream->engine, STATUS_WORDS(&stream->status), get_le64(bytes),
			   get_le64(bytes + sizeof(u64)));
	}
}

/* Checks that the module reads from the registers what the job copied out with packets. */
static int compare_with_snapshot(struct rig *rig, struct diag *diag)
{
	enum generation generation = rig->gpu.device.target->generation;
	struct module_snapshot snapshot;
	int err = module_snapshot(&rig->module, &snapshot, diag);

	for (u32 i = 0; i < snapshot.count && !err; i++) {
		u32 engine = snapshot.engines[i].engine;
		struct trace_status read = module_trace_status(&snapshot.engines[i]);
		const struct trace_status *copied = &rig->result.page.engines[engine];
		struct status_fields a = status_decode(generation, &read);
		struct status_fields b = status_decode(generation, copied);

		if (a.on || a.busy || a.write_error || a.written_bytes != b.written_bytes)
			err = diag_fail(
				diag, EIO,
				"engine %u: the module read control %#x, status %#x, pointer %#x; the job copied %#x, %#x, %#x",
				engine, read.control, read.status, read.write_pointer,
				copied->control, copied->status, copied->write_pointer);
	}
	return err;
}

enum doctor_result try_own_trace(struct trial *trial)
{
	struct rig rig;
	int err = rig_open(&rig, trial, EVENT_SQTT, TRIAL_WINDOW_NS)
			  ?: rig_run_window(&rig, &trial->diag);
	bool readable = rig.module.capabilities & SQTRACE_CAP_SNAPSHOT;

	show_streams(trial, &rig);
	if (!err && readable)
		err = compare_with_snapshot(&rig, &trial->diag);
	if (!err)
		diag_set(&trial->diag, "%u engine%s wrote; %s; a window of %s took %s",
			 rig.capture.streams.count, plural(rig.capture.streams.count),
			 readable ? "the module read the same pointers as the job"
				  : "the module cannot read the registers to compare",
			 duration_text(TRIAL_WINDOW_NS).text,
			 duration_text(rig.capture.windows.items->end_time -
				       rig.capture.windows.items->begin_time)
				 .text);
	rig_close(&rig, trial);
	return err ? RESULT_FAILED : RESULT_OK;
}

/* Beside a busy program every instance should count, so this shows one that we misnumber. */
static void show_instances(struct trial *trial, const struct capture *capture,
			   struct spm_reader *reader)
{
	enum generation generation = capture->devices.items->target->generation;
	const struct counter_set *set = capture->counter_sets.items;
	u32 instances[COUNTER_ID_COUNT] = {}, counting[COUNTER_ID_COUNT] = {};
	struct buffer text = {};

	for (u32 i = 0; i < set->series_count; i++) {
		enum counter_id id = counter_by_event(generation, set->series[i].block,
						      set->series[i].event);
		u32 sample = spm_sample_count(reader);

		while (sample && !spm_value(reader, i, sample - 1))
			sample--;
		instances[id]++;
		counting[id] += sample > 0;
	}
	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		if (instances[id])
			buffer_printf(&text, ", %s %u/%u", counter_name(id), counting[id],
				      instances[id]);
	}
	trial_fact(trial, "instances", "those that counted%s", text.size ? (char *)text.bytes : "");
	buffer_free(&text);
}

static enum doctor_result judge_readings(struct trial *trial, const struct capture *capture)
{
	const struct counter_set *set = capture->counter_sets.items;
	struct spm_reader *reader;
	u32 count, ordered = 1;

	trial_fact(trial, "ring", "pointer %#x; %u bytes every %u cycles",
		   get_le32(set->source.memory), set->timestamp_stride, set->interval);
	if (spm_open(capture, 0, &reader, &trial->diag))
		return RESULT_FAILED;
	show_instances(trial, capture, reader);
	count = spm_sample_count(reader);
	while (ordered < count &&
	       spm_timestamp(reader, ordered) > spm_timestamp(reader, ordered - 1))
		ordered++;
	spm_close(reader);
	if (!count)
		return trial_result(trial, RESULT_FAILED, "the ring stayed empty");
	if (ordered < count)
		return trial_result(trial, RESULT_FAILED,
				    "the timestamp of reading %u of %u does not advance", ordered,
				    count);
	return trial_result(trial, RESULT_OK, "%s readings, in order", count_text(count).text);
}

enum doctor_result try_counters(struct trial *trial)
{
	enum doctor_result result = RESULT_FAILED;
	struct rig rig;
	int err = rig_open(&rig, trial, EVENT_SPM, TRIAL_WINDOW_NS);

	if (rig.gpu.device.target && !spm_counters_of(rig.gpu.device.target->generation))
		result = trial_result(trial, RESULT_SKIPPED, "it has no such counters");
	else if (!err && !rig_run_window(&rig, &trial->diag))
		result = judge_readings(trial, &rig.capture);
	if (rig.tracer.counter_lock.held)
		trial_fact(trial, "counter_lock", "KFD had every queue count");
	rig_close(&rig, trial);
	return result;
}

/* Starts a trace that only the module can stop. It reports a failure, or dies by SIGKILL. */
static _Noreturn void trace_and_die(struct trial *trial, int report)
{
	struct rig rig;
	int err = rig_open(&rig, trial, EVENT_SQTT, TRIAL_WINDOW_NS);

	err = err ?: window_timer_start_unstopped(&rig.timer, &trial->diag);
	err = err ?: tracer_wait(&rig.tracer, &trial->diag);
	if (!err)
		raise(SIGKILL);
	_exit(write(report, trial->diag.error, sizeof(trial->diag.error)) < 0);
}

static int kill_a_tracer(struct trial *trial)
{
	int ends[2], status = 0;
	ssize_t reported;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return diag_errno(&trial->diag, "cannot make a pipe");
	pid = fork();
	if (!pid)
		trace_and_die(trial, ends[1]);
	close(ends[1]);
	reported = read(ends[0], trial->diag.error, sizeof(trial->diag.error));
	close(ends[0]);
	if (pid > 0)
		waitpid(pid, &status, 0);
	if (reported > 0)
		return -EIO;
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		return diag_fail(&trial->diag, EIO, "the tracer's process did not get that far");
	return 0;
}

enum doctor_result try_kill(struct trial *trial)
{
	struct rig rig;
	int err = kill_a_tracer(trial);

	if (err)
		return RESULT_FAILED;
	/* The module refuses a GPU that is in quarantine, and will not arm while a unit is on. */
	err = rig_open(&rig, trial, EVENT_SQTT, TRIAL_WINDOW_NS)
		      ?: rig_run_window(&rig, &trial->diag);
	rig_close(&rig, trial);
	if (err)
		return RESULT_FAILED;
	return trial_result(
		trial, RESULT_OK,
		"the module stopped a trace whose owner was killed, and the next one worked");
}

/* Waits for a byte on @go, then allocates VRAM. Exits with the percentage that it got. */
static _Noreturn void fill_memory(struct trial *trial, int go)
{
	struct amdgpu_bo_alloc_request request = { .alloc_size = FILL_STEP,
						   .preferred_heap = AMDGPU_GEM_DOMAIN_VRAM,
						   .flags = AMDGPU_GEM_CREATE_VRAM_CLEARED };
	amdgpu_bo_handle buffer;
	struct gpu gpu;
	u64 taken = 0;
	char ready;

	if (read(go, &ready, 1) != 1 || gpu_open(&gpu, &trial->node, &trial->diag) ||
	    !gpu.device.vram_bytes)
		_exit(0);
	while (taken < gpu.device.vram_bytes && !amdgpu_bo_alloc(gpu.handle, &request, &buffer))
		taken += FILL_STEP;
	_exit((int)min(taken * 100 / gpu.device.vram_bytes, (u64)100));
}

/* Gives the number of windows, and the filler's status. */
static int trace_beside_filler(struct trial *trial, pid_t filler, int go, int *status)
{
	struct rig rig;
	int err = rig_open(&rig, trial, EVENT_SQTT, TRIAL_WINDOW_NS), windows = 0;
	pid_t ended = 0;

	if (!err && write(go, "", 1) != 1)
		err = diag_errno(&trial->diag, "cannot start to fill the memory");
	close(go);
	while (!err && !ended) {
		ended = waitpid(filler, status, WNOHANG);
		err = rig_run_window(&rig, &trial->diag);
		windows++;
	}
	rig_close(&rig, trial);
	if (!ended)
		waitpid(filler, status, 0);
	return err ?: windows;
}

enum doctor_result try_memory_pressure(struct trial *trial)
{
	int go[2], status = 0, windows;
	pid_t filler;

	if (pipe2(go, O_CLOEXEC))
		return trial_result(trial, RESULT_FAILED, "cannot make a pipe: %s",
				    strerror(errno));
	/* Fork before the GPU is open, or libdrm would give both the same address space. */
	filler = fork();
	if (!filler) {
		close(go[1]);
		fill_memory(trial, go[0]);
	}
	close(go[0]);
	if (filler < 0) {
		close(go[1]);
		return trial_result(trial, RESULT_FAILED, "cannot start a second process");
	}
	windows = trace_beside_filler(trial, filler, go[1], &status);
	if (windows < 0)
		return RESULT_FAILED;
	if (!WIFEXITED(status) || !WEXITSTATUS(status))
		return trial_result(trial, RESULT_SKIPPED, "another process could take no memory");
	return trial_result(trial, RESULT_OK,
			    "%d sound window%s while another process took %d%% of VRAM", windows,
			    plural((u64)windows), WEXITSTATUS(status));
}
