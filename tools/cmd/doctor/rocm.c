// SPDX-License-Identifier: MIT
/* The self-test of the agent. HIP fills memory with a kernel of its own, so no compiler is needed. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyze/health.h"
#include "cmd/doctor/steps.h"
#include "format/input.h"
#include "record/system.h"
#include "record/via/needs.h"

#define FILL_BYTES MIB(16)
/* Enough for a warm launch, and for a trace to be taken again. */
#define FILLS 4
#define LIMIT_NS (120 * NSEC_PER_SEC)

/* The child's exit status. */
enum fill_result {
	FILLED,
	NO_LIBRARY,
	NO_DEVICE,
	CALL_FAILED,
};

static enum fill_result fill_memory(const char *hip_path, const char *pci_address)
{
	void *hip = dlopen(hip_path, RTLD_NOW), *memory;
	int (*find_device)(int *device, const char *address), (*use_device)(int device);
	int (*allocate)(void **memory, size_t size), (*fill)(void *memory, int value, size_t size);
	int (*synchronize)(void);
	int device, failed;

	if (!hip)
		return NO_LIBRARY;
	find_device = (typeof(find_device))dlsym(hip, "hipDeviceGetByPCIBusId");
	use_device = (typeof(use_device))dlsym(hip, "hipSetDevice");
	allocate = (typeof(allocate))dlsym(hip, "hipMalloc");
	fill = (typeof(fill))dlsym(hip, "hipMemset");
	synchronize = (typeof(synchronize))dlsym(hip, "hipDeviceSynchronize");
	if (!find_device || !use_device || !allocate || !fill || !synchronize)
		return NO_LIBRARY;
	if (find_device(&device, pci_address) || use_device(device))
		return NO_DEVICE;
	failed = allocate(&memory, FILL_BYTES);
	for (int i = 0; i < FILLS && !failed; i++)
		failed = fill(memory, i, FILL_BYTES) || synchronize();
	return failed ? CALL_FAILED : FILLED;
}

/* Gives the child's wait status, or a negative errno. */
static int run_child(struct via *via, struct trial *trial, const char *hip_path)
{
	u64 deadline = monotonic_ns() + LIMIT_NS;
	pid_t pid = fork();
	int status;

	if (!pid) {
		for (char **variable = via->environment.words.items; *variable; variable++)
			putenv(*variable);
		exit((int)fill_memory(hip_path, trial->node.pci_address));
	}
	if (pid < 0)
		return diag_errno(&trial->diag, "cannot start a process");
	while (!waitpid(pid, &status, WNOHANG)) {
		via_serve(via);
		if (monotonic_ns() > deadline)
			kill(pid, SIGKILL);
	}
	return status;
}

static int name_file(void *via, struct capture *capture, const char **path, struct diag *diag)
{
	*path = pool_printf(&capture->pool, "%s/self-test.data", ((struct via *)via)->folder);
	capture->origins.items[0].path = *path ?: "";
	return *path ? 0 : diag_no_memory(diag);
}

static enum doctor_result judge_file(struct trial *trial, const char *path)
{
	enum doctor_result result = RESULT_FAILED;
	struct code_cache *code = NULL;
	struct capture capture = {};
	struct health health;

	if (!capture_read(&capture, path, &(struct input_hints){}, &trial->diag))
		code = code_cache_new(&capture);
	if (code && !health_scan(&health, &capture, code, 1, &trial->diag)) {
		const struct trace_summary *trace = &health.trace;

		result = trial_result(
			trial, trace->rows && !trace->unresolved_rows ? RESULT_OK : RESULT_FAILED,
			"%" PRIu64 " waves of a HIP kernel, %" PRIu64 " with instructions; %" PRIu64
			" of %" PRIu64 " instructions have an address",
			trace->waves, trace->traced_waves, trace->rows - trace->unresolved_rows,
			trace->rows);
	}
	code_cache_free(code);
	capture_free(&capture);
	return result;
}

static enum doctor_result trace_fills(struct via *via, struct trial *trial, const char *hip_path)
{
	enum doctor_result result = RESULT_FAILED;
	int status = run_child(via, trial, hip_path);
	struct capture capture = {};

	if (status < 0)
		return RESULT_FAILED;
	if (WIFSIGNALED(status))
		return trial_result(trial, RESULT_FAILED, "the HIP program ended by signal %d",
				    WTERMSIG(status));
	if (WEXITSTATUS(status) == NO_LIBRARY)
		return trial_result(trial, RESULT_SKIPPED, "%s cannot be loaded", hip_path);
	if (WEXITSTATUS(status) == NO_DEVICE)
		return trial_result(trial, RESULT_SKIPPED, "%s does not offer this GPU", hip_path);
	if (WEXITSTATUS(status))
		return trial_result(trial, RESULT_FAILED, "HIP could not fill memory on this GPU");
	if (!via_collect(via, &capture, &trial->diag))
		result = judge_file(trial, capture.origins.items[0].path);
	capture_free(&capture);
	return result;
}

enum doctor_result try_rocm(struct trial *trial)
{
	char hip_path[PATH_MAX], prefix[PATH_MAX];
	enum doctor_result result = RESULT_SKIPPED;
	struct via via = {};
	struct via_request request = { .runtime = RUNTIME_ROCM,
				       .command = (char *[]){ NULL },
				       .command_line = "",
				       .data_path = prefix,
				       .claim = name_file,
				       .context = &via,
				       .kernel = "fillBuffer" };

	if (!rocm_find_hip(hip_path))
		return trial_result(
			trial, RESULT_SKIPPED,
			"HIP is not installed; set ROCM_PATH or LD_LIBRARY_PATH to find another copy");
	snprintf(prefix, sizeof(prefix), "%s/sqtrace", getenv("TMPDIR") ?: "/tmp");
	if (!via_prepare(&via, &request, &trial->diag))
		result = trace_fills(&via, trial, hip_path);
	via_close(&via, false);
	return result;
}
