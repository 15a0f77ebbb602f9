// SPDX-License-Identifier: MIT
/* "doctor --self-test": tries the real GPU, from the least risky step to the most. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/number.h"
#include "cmd/doctor/steps.h"
#include "record/system.h"
#include "ui/ui.h"

static const struct step {
	const char *name;
	enum doctor_result (*run)(struct trial *trial);
	u32 needs;	   /* it runs where these events can be recorded */
	bool risky;	   /* it needs --risky */
	bool proves_trace; /* if it fails, no step that needs a trace follows */
} steps[] = {
	{ "registers", try_registers, BIT(EVENT_PC), false, false },
	{ "rocm", try_rocm, 0, false, false },
	{ "idle_job", try_idle_job, BIT(EVENT_SQTT), false, true },
	{ "counters", try_counters, BIT(EVENT_SPM), false, false },
	{ "own_trace", try_own_trace, BIT(EVENT_SQTT), false, true },
	{ "interference", try_interference, BIT(EVENT_SQTT), false, false },
	/* Like sampling, a forced stop needs the registers. */
	{ "kill", try_kill, BIT(EVENT_SQTT) | BIT(EVENT_PC), true, true },
	{ "memory_pressure", try_memory_pressure, BIT(EVENT_SQTT), true, true },
	{ "samples", try_samples, BIT(EVENT_PC), true, false },
	{ "other_processes", try_other_processes, BIT(EVENT_SQTT), true, false },
};

struct self_test {
	struct doctor *doctor;
	bool risky;
	int log;      /* /dev/kmsg, or -1 */
	bool alarmed; /* amdgpu has logged trouble, so no further step is tried */
};

/* Each read gives one record: "level,sequence,time,flags;text". */
static void check_kernel_log(struct self_test *test)
{
	static const char *const alarms[] = { "page fault", "timeout", "GPU reset",
					      "IO_PAGE_FAULT" };
	char record[8192];
	ssize_t size;

	while ((size = read(test->log, record, sizeof(record) - 1)) > 0 ||
	       (size && errno == EPIPE)) {
		const char *text, *program;

		record[max(size, 0)] = '\0';
		record[strcspn(record, "\n")] = '\0';
		text = strchr(record, ';');
		for (size_t i = 0; text && strstr(text, "amdgpu") && i < ARRAY_SIZE(alarms); i++) {
			if (!strstr(text, alarms[i]))
				continue;
			/* The line may go on to name a program, which is nobody else's business. */
			program = strcasestr(++text, " process ") ?: text + strlen(text);
			doctor_add(test->doctor, "kernel_log", RESULT_FAILED,
				   "add dmesg to the report", "%.*s", (int)(program - text), text);
			test->alarmed = true;
			return;
		}
	}
}

/* Whether @step may run. If not, the trial's diag says why. */
static bool may_run(const struct self_test *test, const struct step *step, struct trial *trial,
		    bool trace_failed)
{
	const struct finding *obstacle =
		step->needs ? doctor_obstacle(test->doctor, trial->node.index, step->needs) : NULL;

	if (obstacle)
		diag_set(&trial->diag, "stopped by the %s check", check_name(obstacle->check));
	else if (step->risky && !test->risky)
		diag_set(&trial->diag, "needs --risky");
	else if (test->alarmed || (trace_failed && step->needs & BIT(EVENT_SQTT)))
		diag_set(&trial->diag, "too risky after a failure");
	else
		return true;
	return false;
}

static void test_gpu(struct self_test *test, const struct gpu_node *node)
{
	struct doctor *doctor = test->doctor;
	struct trial trial = { .doctor = doctor, .node = *node, .diag.listener = ui_diag.listener };
	bool trace_failed = false;

	doctor->gpu = node->index;
	doctor_describe_gpu(doctor, node);
	for (const struct step *step = steps; step < steps + ARRAY_SIZE(steps); step++) {
		enum doctor_result result;
		u64 began;

		if (!may_run(test, step, &trial, trace_failed)) {
			doctor_add(doctor, step->name, RESULT_SKIPPED, NULL, "%s",
				   trial.diag.error);
			continue;
		}
		/* If the machine hangs, this is the report's last line. */
		doctor_add(doctor, step->name, RESULT_TRYING, NULL, "%s", "");
		began = monotonic_ns();
		result = step->run(&trial);
		doctor_add(doctor, step->name, result, NULL, "%s [%s]", trial.diag.error,
			   duration_text(monotonic_ns() - began).text);
		trace_failed |= result == RESULT_FAILED && step->proves_trace;
		if (test->log >= 0)
			check_kernel_log(test);
	}
}

static void conclude(const struct self_test *test)
{
	struct doctor *doctor = test->doctor;
	const u32 *counts = doctor->counts[SECTION_SELF_TEST];

	doctor->gpu = NO_INDEX;
	if (!counts[RESULT_OK] && !counts[RESULT_FAILED])
		doctor_add(doctor, "kernel_log", RESULT_SKIPPED, NULL, "no step could run");
	else if (test->log < 0)
		doctor_add(doctor, "kernel_log", RESULT_SKIPPED, NULL, "/dev/kmsg cannot be read");
	else if (!test->alarmed)
		doctor_add(doctor, "kernel_log", RESULT_OK, NULL,
			   "amdgpu logged no fault, time-out or reset meanwhile");
	doctor_add(
		doctor, "rgp", RESULT_MANUAL, NULL,
		"say whether Radeon GPU Profiler opens the files of \"sqtrace record --via mesa -e sqtt,spm -o driver.rgp -- vkcube\" and of \"sudo sqtrace record -a -e sqtt,spm --experimental --duration 1s -o recorded.rgp\", and shows a named event with its waves and instruction timing");
	if (doctor->simulated)
		doctor_add(doctor, "simulated", RESULT_INFO, NULL,
			   "the GPU is simulated, so this says nothing about hardware");
}

void doctor_self_test(struct doctor *doctor, bool risky)
{
	struct self_test test = { .doctor = doctor,
				  .risky = risky,
				  .log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC) };

	if (test.log >= 0)
		lseek(test.log, 0, SEEK_END);
	/* If SIGCHLD were inherited as ignored, the exit status of a step's process would be lost. */
	signal(SIGCHLD, SIG_DFL);
	doctor->section = SECTION_SELF_TEST;
	doctor->gpu = NO_INDEX;
	if (doctor->gpus.nodes.count)
		doctor_describe_driver(doctor);
	vec_for_each(node, &doctor->gpus.nodes)
		test_gpu(&test, node);
	conclude(&test);
	if (test.log >= 0)
		close(test.log);
}
