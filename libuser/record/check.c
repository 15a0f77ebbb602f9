// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capture/status.h"
#include "record/check.h"
#include "record/system.h"

#define RUNTIME_ROUTE "trace one program through its runtime, with \"sqtrace record -- COMMAND\""

/* The machine or GPU being checked. A check that lacks what it needs gives OUTCOME_SKIPPED. */
struct subject {
	const struct gpu_list *gpus;
	struct gpu gpu;
	struct gpu_node node;
	int open_error;
	struct diag why;
	struct finding *finding;
};

/* Records a failure: the problem is the text in @subject->why, and the remedy is @fix. */
__printf(2, 3) static enum outcome fail(struct subject *subject, const char *fix, ...)
{
	va_list arguments;

	memcpy(subject->finding->problem, subject->why.error, sizeof(subject->why.error));
	va_start(arguments, fix);
	vsnprintf(subject->finding->fix, sizeof(subject->finding->fix), fix, arguments);
	va_end(arguments);
	return OUTCOME_FAILED;
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static bool is_privileged(void)
{
	char status[4096];
	const char *capabilities;

	read_text(status, sizeof(status), "/proc/self/status");
	capabilities = text_field(status, "CapEff:");
	return capabilities ? strtoull(capabilities, NULL, 16) & BIT_ULL(CAP_SYS_ADMIN)
			    : !geteuid();
}

static enum outcome check_gpu(struct subject *subject)
{
	if (subject->gpus->nodes.count)
		return OUTCOME_PASSED;
	diag_set(&subject->why, "no AMD GPU found: %s",
		 exists("/sys/module/amdgpu") ? "the amdgpu driver has no device"
					      : "the amdgpu driver is not loaded");
	return fail(
		subject,
		"if there is one, run \"sudo modprobe amdgpu\" and look in dmesg; captures from other machines open without a GPU");
}

static enum outcome check_module(struct subject *subject)
{
	struct module module;
	int err = module_open(&module, &subject->why);

	module_close(&module);
	if (!err || (!is_privileged() && exists(MODULE_PATH)))
		return OUTCOME_PASSED;
	if (exists("/sys/module/sqtrace"))
		return fail(subject,
			    "in a container, pass " MODULE_PATH " through; or " RUNTIME_ROUTE);
	diag_set(&subject->why, "the sqtrace kernel module is not loaded");
	return fail(
		subject,
		"run \"sudo modprobe sqtrace\", or insmod the sqtrace.ko that make built; or " RUNTIME_ROUTE);
}

static enum outcome check_privilege(struct subject *subject)
{
	if (is_privileged())
		return OUTCOME_PASSED;
	diag_set(&subject->why, "the module needs root privilege (CAP_SYS_ADMIN)");
	return fail(subject,
		    "use sudo, under which a command still runs as you; or " RUNTIME_ROUTE);
}

static enum outcome check_access(struct subject *subject)
{
	if (!subject->open_error || subject->open_error == -EOPNOTSUPP)
		return OUTCOME_PASSED;
	if (subject->open_error == -EACCES)
		return fail(subject,
			    "join the group that owns it, usually \"render\", or use sudo");
	return fail(
		subject,
		"in a container, pass /dev/dri through; else look in dmesg for amdgpu's errors");
}

/* Linux 6.12 has no flag for a virtual function, so there only attaching finds one out. */
static bool denies_registers(struct subject *subject)
{
	struct module module;
	int err;

	if (module_open(&module, &subject->why))
		return false;
	err = module_attach(&module, &subject->gpu, SQTRACE_ATTACH_OBSERVE, &subject->why);
	module_close(&module);
	return err == -EACCES;
}

static enum outcome check_chip(struct subject *subject)
{
	if (subject->open_error && subject->open_error != -EOPNOTSUPP)
		return OUTCOME_SKIPPED;
	if (!subject->open_error && !gpu_check_drivable(&subject->gpu, &subject->why) &&
	    !denies_registers(subject))
		return OUTCOME_PASSED;
	return fail(subject, RUNTIME_ROUTE);
}

static bool has_debugfs(const struct subject *subject)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DEBUGFS_DRI "/%u", subject->node.card);
	return exists(path);
}

static enum outcome check_debugfs(struct subject *subject)
{
	if (has_debugfs(subject))
		return OUTCOME_PASSED;
	if (!is_privileged())
		return OUTCOME_SKIPPED;
	diag_set(&subject->why, "GPU %u has no folder in " DEBUGFS_DRI, subject->node.index);
	return fail(subject, "run \"sudo mount -t debugfs none /sys/kernel/debug\"");
}

static enum outcome check_lockdown(struct subject *subject)
{
	int fd;

	if (!is_privileged() || !has_debugfs(subject))
		return OUTCOME_SKIPPED;
	fd = module_open_debugfs(&subject->node, "amdgpu_regs", O_RDWR);
	if (fd >= 0) {
		close(fd);
		return OUTCOME_PASSED;
	}
	diag_set_errno(&subject->why,
		       "amdgpu withholds the registers of GPU %u, as it does under kernel lockdown",
		       subject->node.index);
	return fail(subject,
		    "Secure Boot turns lockdown on, so boot without it; or " RUNTIME_ROUTE);
}

static enum outcome check_quarantine(struct subject *subject)
{
	struct module module;
	int err = 0;

	if (subject->open_error || module_open(&module, &subject->why))
		return OUTCOME_SKIPPED;
	if (module.info.quarantined)
		err = module_attach(&module, &subject->gpu, 0, &subject->why);
	module_close(&module);
	if (err != -EUCLEAN)
		return OUTCOME_PASSED;
	diag_set(&subject->why, "GPU %u is in quarantine, as an earlier trace was not seen to stop",
		 subject->node.index);
	return fail(subject, "run \"sudo sqtrace doctor --recover\"");
}

static enum outcome check_traceable(struct subject *subject)
{
	if (subject->open_error || gpu_check_drivable(&subject->gpu, &subject->why))
		return OUTCOME_SKIPPED;
	if (!gpu_check_traceable(&subject->gpu, &subject->why))
		return OUTCOME_PASSED;
	return fail(subject, "use -e pc%s",
		    subject->gpu.device.target->cdna
			    ? ", or trace one program's threads with \"sqtrace record -- COMMAND\""
			    : "");
}

static enum outcome check_rings(struct subject *subject)
{
	if (subject->open_error)
		return OUTCOME_SKIPPED;
	if (subject->gpu.compute_rings)
		return OUTCOME_PASSED;
	diag_set(&subject->why, "GPU %u has no compute ring, as amdgpu's kernel queues are off",
		 subject->node.index);
	return fail(subject,
		    "boot without amdgpu.user_queue=2 and amdgpu.num_kcq=0; or " RUNTIME_ROUTE);
}

static enum outcome check_isolation(struct subject *subject)
{
	char setting[64];
	/*
	 * The file has a digit for each partition. Linux 6.12 has it only on gfx9; elsewhere the
	 * module's parameter says Y or N.
	 */
	bool has_file = gpu_read_attribute(&subject->node, "enforce_isolation", setting,
					   sizeof(setting));

	if (!has_file)
		read_text(setting, sizeof(setting),
			  "/sys/module/amdgpu/parameters/enforce_isolation");
	if (!strpbrk(setting, "123456789Y"))
		return OUTCOME_PASSED;
	diag_set(
		&subject->why,
		"GPU %u enforces process isolation, which makes every program share the tracer's VMID",
		subject->node.index);
	if (!has_file)
		return fail(subject, "boot with amdgpu.enforce_isolation=0");
	return fail(subject, "run \"echo 0 | sudo tee /sys/bus/pci/devices/%s/enforce_isolation\"",
		    subject->node.pci_address);
}

int find_other_tracer(struct module *module, const struct gpu *gpu, struct diag *diag)
{
	struct module_snapshot snapshot = {};
	int err = module_snapshot(module, &snapshot, diag);
	/* -EAGAIN means that traces kept starting and stopping. */
	bool busy = err || snapshot.spm_running || snapshot.counters_running;

	if (err && err != -EAGAIN)
		return err;
	for (u32 i = 0; i < snapshot.count; i++) {
		struct trace_status status = module_trace_status(&snapshot.engines[i]);
		struct status_fields fields = status_decode(gpu->device.target->generation,
							    &status);

		busy |= fields.on || fields.busy;
	}
	if (!busy)
		return 0;
	return diag_fail(diag, EBUSY, "GPU %u is being traced by another program", gpu->node.index);
}

static enum outcome check_other_tracer(struct subject *subject)
{
	struct module module;
	int err;

	if (subject->open_error || gpu_check_drivable(&subject->gpu, &subject->why) ||
	    module_open(&module, &subject->why))
		return OUTCOME_SKIPPED;
	err = module_attach(&module, &subject->gpu, SQTRACE_ATTACH_OBSERVE, &subject->why);
	err = err ?: find_other_tracer(&module, &subject->gpu, &subject->why);
	module_close(&module);
	if (err != -EBUSY)
		return err ? OUTCOME_SKIPPED : OUTCOME_PASSED;
	return fail(
		subject,
		"wait for it, or end it: look for sqtrace, rocprofv3 or a program run with MESA_VK_TRACE");
}

static enum outcome check_power_state(struct subject *subject)
{
	amdgpu_context_handle context;
	int err;

	if (subject->open_error || gpu_check_traceable(&subject->gpu, &subject->why) ||
	    amdgpu_cs_ctx_create(subject->gpu.handle, &context))
		return OUTCOME_SKIPPED;
	err = gpu_fix_clocks(&subject->gpu, context, &subject->why);
	amdgpu_cs_ctx_free(context);
	if (!err)
		return OUTCOME_PASSED;
	if (err == -EBUSY)
		return fail(subject, "wait for it, or end it");
	return fail(
		subject,
		"run \"echo profile_peak | sudo tee /sys/bus/pci/devices/%s/power_dpm_force_performance_level\", and write the earlier level there afterwards",
		subject->node.pci_address);
}

static const struct {
	const char *name;
	enum outcome (*run)(struct subject *subject);
} table[CHECK_COUNT] = {
	[CHECK_GPU] = { "gpu", check_gpu },
	[CHECK_MODULE] = { "module", check_module },
	[CHECK_PRIVILEGE] = { "privilege", check_privilege },
	[CHECK_ACCESS] = { "access", check_access },
	[CHECK_CHIP] = { "chip", check_chip },
	[CHECK_DEBUGFS] = { "debugfs", check_debugfs },
	[CHECK_LOCKDOWN] = { "lockdown", check_lockdown },
	[CHECK_QUARANTINE] = { "quarantine", check_quarantine },
	[CHECK_TRACEABLE] = { "traceable", check_traceable },
	[CHECK_RINGS] = { "rings", check_rings },
	[CHECK_ISOLATION] = { "isolation", check_isolation },
	[CHECK_OTHER_TRACER] = { "other_tracer", check_other_tracer },
	[CHECK_POWER_STATE] = { "power_state", check_power_state },
};

const char *check_name(enum check check)
{
	return table[check].name;
}

static int examine(struct subject *subject, u32 checks, u32 gpu, struct findings *findings)
{
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		if (!(checks & BIT(check)))
			continue;
		subject->finding = vec_push(&findings->list);
		if (!subject->finding)
			return -ENOMEM;
		subject->finding->check = check;
		subject->finding->gpu = gpu;
		subject->finding->outcome = table[check].run(subject);
	}
	return 0;
}

int checks_run(u32 checks, const struct gpu_list *gpus, struct findings *findings,
	       struct diag *diag)
{
	const u32 of_machine = BIT(CHECK_ACCESS) - 1;
	struct subject subject = { .gpus = gpus };
	int err = examine(&subject, checks & of_machine, NO_INDEX, findings);

	for (u32 i = 0; i < gpus->nodes.count && !err; i++) {
		subject.node = gpus->nodes.items[i];
		subject.open_error = gpu_open(&subject.gpu, &subject.node, &subject.why);
		err = examine(&subject, checks & ~of_machine, subject.node.index, findings);
		gpu_close(&subject.gpu);
	}
	return err ? diag_no_memory(diag) : 0;
}

bool checks_allow(const struct findings *findings, u32 gpu)
{
	return !vec_find(finding, &findings->list,
			 finding->outcome == OUTCOME_FAILED &&
				 (finding->gpu == gpu || finding->gpu == NO_INDEX));
}
