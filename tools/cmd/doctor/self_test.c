// SPDX-License-Identifier: MIT
/* "doctor --self-test": tries the real GPU, from the least risky step to the most. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "analyze/health.h"
#include "analyze/hot_spots.h"
#include "base/number.h"
#include "cmd/doctor/steps.h"
#include "record/flight.h"
#include "record/system.h"
#include "ui/ui.h"

#define WANTED_PROBES 2000
#define WANTED_WINDOWS 10
#define TRIAL_LIMIT_NS (30 * NSEC_PER_SEC)
#define RUN_A_PROGRAM "keep a GPU program running, and try again"

/* A short recording of every process, in memory. */
struct excerpt {
	struct capture capture;
	struct flight flight;
	struct code_cache *code;
};

static bool is_enough(const struct capture *capture)
{
	struct health health;

	health_init(&health, capture);
	return health.probes >= WANTED_PROBES || capture->windows.count >= WANTED_WINDOWS;
}

static int excerpt_record(struct excerpt *excerpt, struct trial *trial, enum recorder_event event)
{
	struct gpu_list gpus = { .nodes = { .items = &trial->node, .count = 1 } };
	struct recorder_options options = {
		.events = BIT(event),
		.experimental = true,
		.trace = { .window_ns = TRIAL_WINDOW_NS, .buffer_size = TRIAL_BUFFER_SIZE },
		.keep_code = true,
		.sink = flight_keep,
		.context = &excerpt->flight,
	};
	u64 deadline = monotonic_ns() + TRIAL_LIMIT_NS;
	struct diag *diag = &trial->diag;
	struct recorder *recorder;
	int err;

	*excerpt = (struct excerpt){ .flight = { .windows = 2 * WANTED_WINDOWS,
						 .samples_ns = 2 * TRIAL_LIMIT_NS } };
	err = recorder_open(&gpus, &options, &excerpt->capture, &recorder, diag);
	err = err ?: recorder_start(recorder, diag);
	while (!err && !is_enough(&excerpt->capture) && monotonic_ns() < deadline)
		err = recorder_step(recorder, diag);
	err = err ?: recorder_stop(recorder, diag);
	recorder_close(recorder, diag);
	excerpt->code = code_cache_new(&excerpt->capture);
	return err ?: excerpt->code ? 0 : diag_no_memory(diag);
}

static void excerpt_free(struct excerpt *excerpt)
{
	code_cache_free(excerpt->code);
	flight_free(&excerpt->flight, &excerpt->capture);
	capture_free(&excerpt->capture);
}

static bool has_code(const struct capture *capture, u32 process)
{
	vec_for_each(load, &capture->loads) {
		if (load->process == process)
			return true;
	}
	return false;
}

static enum doctor_result judge_samples(struct trial *trial, const struct capture *capture,
					const struct hot_spots *hot)
{
	u64 owned = 0, checkable = 0, inside = 0;
	bool sound;

	vec_for_each(spot, &hot->kernels.spots) {
		if (spot->process == NO_INDEX || !capture->processes.items[spot->process].pid)
			continue;
		owned += spot->samples;
		checkable += has_code(capture, spot->process) ? spot->samples : 0;
		inside += spot->kernel ? spot->samples : 0;
	}
	if (!hot->samples && hot->lost <= hot->probes / 2)
		return trial_result(trial, RESULT_SKIPPED,
				    "%s probes found no wave; " RUN_A_PROGRAM,
				    count_text(hot->probes).text);
	trial->saw_waves = hot->samples;
	/* A wave can end between two reads, and a process between two polls: allow a tenth. */
	sound = hot->lost <= hot->probes / 2 && owned >= hot->samples - hot->samples / 10 &&
		inside >= checkable - checkable / 10;
	return trial_result(trial, sound ? RESULT_OK : RESULT_FAILED,
			    "%" PRIu64 " probes, %" PRIu64 " lost, %" PRIu64 " samples; %" PRIu64
			    " have a process; %" PRIu64 " of ROCm programs' %" PRIu64
			    " lie in a kernel",
			    hot->probes, hot->lost, hot->samples, owned, inside, checkable);
}

static enum doctor_result try_samples(struct trial *trial)
{
	enum doctor_result result = RESULT_FAILED;
	struct hot_spots hot = {};
	struct excerpt excerpt;

	if (!excerpt_record(&excerpt, trial, EVENT_PC) &&
	    !hot_spots_build(&hot, &excerpt.capture, excerpt.code, &trial->diag))
		result = judge_samples(trial, &excerpt.capture, &hot);
	hot_spots_free(&hot);
	excerpt_free(&excerpt);
	return result;
}

static enum doctor_result judge_waves(struct trial *trial, const struct health *health)
{
	const struct trace_summary *trace = &health->trace;

	if (trace->waves)
		return trial_result(trial, RESULT_OK,
				    "%" PRIu64 " waves of other processes, %" PRIu64
				    " with instructions; %" PRIu64 " of %" PRIu64
				    " instructions have an address",
				    trace->waves, trace->traced_waves,
				    trace->rows - trace->unresolved_rows, trace->rows);
	if (trial->saw_waves)
		return trial_result(trial, RESULT_FAILED,
				    "sampling found waves, but %s of trace holds none",
				    size_text(health->trace_bytes).text);
	return trial_result(trial, RESULT_SKIPPED, "the trace holds no wave; " RUN_A_PROGRAM);
}

static enum doctor_result try_other_processes(struct trial *trial)
{
	enum doctor_result result = RESULT_FAILED;
	struct excerpt excerpt;
	struct health health;

	if (!excerpt_record(&excerpt, trial, EVENT_SQTT) &&
	    !health_scan(&health, &excerpt.capture, excerpt.code, 1, NULL, &trial->diag))
		result = judge_waves(trial, &health);
	excerpt_free(&excerpt);
	return result;
}

static const struct step {
	const char *name;
	enum doctor_result (*run)(struct trial *trial);
	u32 needs; /* it runs where these events can be recorded */
	bool risky;
	bool vital; /* if it fails, no risky step follows */
} steps[] = {
	{ "samples", try_samples, BIT(EVENT_PC), false, false },
	{ "own_trace", try_own_trace, BIT(EVENT_SQTT), false, true },
	{ "counters", try_counters, BIT(EVENT_SPM), false, true },
	/* Like sampling, a forced stop needs the registers. */
	{ "kill", try_kill, BIT(EVENT_SQTT) | BIT(EVENT_PC), true, true },
	{ "other_processes", try_other_processes, BIT(EVENT_SQTT), true, false },
	{ "memory_pressure", try_memory_pressure, BIT(EVENT_SQTT), true, false },
};

static void test_gpu(struct doctor *doctor, const struct gpu_node *node, bool risky)
{
	struct trial trial = { .node = *node, .diag.listener = ui_diag.listener };
	bool failed = false;

	doctor->gpu = node->index;
	doctor_test_rocm(doctor, node);
	for (const struct step *step = steps; step < steps + ARRAY_SIZE(steps); step++) {
		const struct finding *obstacle = doctor_obstacle(doctor, node->index, step->needs);
		enum doctor_result result = RESULT_SKIPPED;

		if (obstacle) {
			diag_set(&trial.diag, "stopped by the %s check",
				 check_name(obstacle->check));
		} else if (step->risky && (!risky || failed)) {
			diag_set(&trial.diag,
				 risky ? "too risky after a failure" : "needs --risky");
		} else {
			/* If the machine hangs, this is all that the user will have. */
			diag_note(&ui_diag, "GPU %u: trying %s", node->index, step->name);
			result = step->run(&trial);
		}
		failed |= result == RESULT_FAILED && step->vital;
		doctor_add(doctor, step->name, result, NULL, "%s", trial.diag.error);
	}
}

/* Each read gives one record: "level,sequence,time,flags;text". */
static void check_kernel_log(struct doctor *doctor, int log)
{
	static const char *const alarms[] = { "page fault", "timeout", "GPU reset",
					      "IO_PAGE_FAULT" };
	char record[8192];
	ssize_t size;

	while ((size = read(log, record, sizeof(record) - 1)) > 0 || (size && errno == EPIPE)) {
		const char *text;

		record[max(size, 0)] = '\0';
		record[strcspn(record, "\n")] = '\0';
		text = strchr(record, ';');
		for (size_t i = 0; text && strstr(text, "amdgpu") && i < ARRAY_SIZE(alarms); i++) {
			if (!strstr(text, alarms[i]))
				continue;
			doctor_add(doctor, "kernel_log", RESULT_FAILED, "add dmesg to the report",
				   "%s", text + 1);
			return;
		}
	}
	doctor_add(doctor, "kernel_log", RESULT_OK, NULL,
		   "amdgpu logged no fault, time-out or reset meanwhile");
}

static bool any_step_ran(const struct doctor *doctor)
{
	vec_for_each(row, &doctor->rows) {
		if (row->section == SECTION_SELF_TEST && row->result != RESULT_SKIPPED)
			return true;
	}
	return false;
}

void doctor_self_test(struct doctor *doctor, bool risky)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool has_log = log >= 0 && lseek(log, 0, SEEK_END) >= 0;

	/*
	 * If we inherited SIGCHLD as ignored, the exit status of the steps' processes would be
	 * lost.
	 */
	signal(SIGCHLD, SIG_DFL);
	doctor->section = SECTION_SELF_TEST;
	vec_for_each(node, &doctor->gpus.nodes)
		test_gpu(doctor, node, risky);

	doctor->gpu = NO_INDEX;
	if (has_log && any_step_ran(doctor))
		check_kernel_log(doctor, log);
	else
		doctor_add(doctor, "kernel_log", RESULT_SKIPPED, NULL,
			   any_step_ran(doctor) ? "/dev/kmsg cannot be read" : "no step could run");
	if (log >= 0)
		close(log);
	doctor_add(
		doctor, "rgp", RESULT_MANUAL, NULL,
		"say whether Radeon GPU Profiler opens the files of \"sqtrace record --via mesa -e sqtt,spm -o driver.rgp -- vkcube\" and of \"sudo sqtrace record -a -e sqtt,spm --experimental --duration 1s -o recorded.rgp\", and shows a named event with its waves and instruction timing");
}
