// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/number.h"
#include "record/amdgpu/module.h"

#define PERFMON_STATE GENMASK(3, 0)
#define PERFMON_SPM_STATE GENMASK(7, 4)
#define PERFMON_COUNTING 1

#define QUARANTINE_ADVICE "run \"sudo sqtrace doctor --recover\""

/* What an errno means for one ioctl, or with a request of 0 for any. Each text follows "GPU N". */
static const struct {
	unsigned long request;
	int code;
	const char *meaning;
} meanings[] = {
	{ SQTRACE_IOC_ATTACH, EBUSY, "is in use by another recorder; wait for it to finish" },
	{ SQTRACE_IOC_ATTACH, EUCLEAN,
	  "is in quarantine, as an earlier trace was not seen to stop; " QUARANTINE_ADVICE },
	{ SQTRACE_IOC_ATTACH, EACCES,
	  "is an SR-IOV virtual function, whose registers belong to the host" },
	{ SQTRACE_IOC_ARM, EBUSY, "is being traced or counted by another program" },
	{ SQTRACE_IOC_DISARM, ETIMEDOUT, "has not finished the job that traces it" },
	{ SQTRACE_IOC_DISARM, EBUSY, "has a trace unit that does not stop" },
	{ SQTRACE_IOC_SNAPSHOT, EAGAIN, "kept starting and stopping traces; try again" },
	{ SQTRACE_IOC_READ_SAMPLES, EIO,
	  "was reset, or has registers that cannot be read, which ends the sampling" },
	{ 0, E2BIG,
	  "needs this release's kernel module, and an older one is loaded; run \"sudo modprobe -r sqtrace && sudo modprobe sqtrace\"" },
	{ 0, EIO,
	  "has registers that cannot be read, or read as nonsense; it may be hung or in reset" },
	{ 0, ENODEV, "was unplugged" },
};

static int call(const struct module *module, unsigned long request, void *argument)
{
	while (ioctl(module->fd, request, argument)) {
		if (errno != EINTR)
			return diag_negative(-errno);
	}
	return 0;
}

static int explain(const struct module *module, unsigned long request, int err, const char *action,
		   struct diag *diag)
{
	if (!err)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (meanings[i].code == -err && (meanings[i].request ?: request) == request)
			return diag_fail(diag, -err, "GPU %u %s", module->gpu_index,
					 meanings[i].meaning);
	}
	return diag_fail(diag, -err, "the module cannot %s GPU %u: %s", action, module->gpu_index,
			 strerror(-err));
}

static int command(const struct module *module, unsigned long request, void *argument,
		   const char *action, struct diag *diag)
{
	return explain(module, request, call(module, request, argument), action, diag);
}

int module_open(struct module *module, struct diag *diag)
{
	int err;

	*module = (struct module){ .fd = open(MODULE_PATH, O_RDWR | O_CLOEXEC),
				   .info.size = sizeof(module->info) };
	if (module->fd < 0)
		return diag_errno(diag, "cannot open " MODULE_PATH);
	module->open = true;
	err = call(module, SQTRACE_IOC_INFO, &module->info);
	if (err) {
		module_close(module);
		return diag_fail(diag, -err, MODULE_PATH " does not answer: %s", strerror(-err));
	}
	return 0;
}

void module_close(struct module *module)
{
	if (module->open)
		close(module->fd);
	*module = (struct module){};
}

int module_open_debugfs(const struct gpu_node *node, const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DEBUGFS_DRI "/%u/%s", node->card, name);
	return open(path, flags | O_CLOEXEC);
}

static void correct_cus(struct gpu *gpu, const struct sqtrace_attach *attach, u32 per_xcc)
{
	struct device *device = &gpu->device;

	for (u32 engine = 0; engine < device->engines; engine++)
		device->cu_mask[engine][0] = attach->xcc_cus[engine / per_xcc][engine % per_xcc] &
					     (BIT(gpu->cu_places) - 1);
}

int module_attach(struct module *module, struct gpu *gpu, u32 flags, struct diag *diag)
{
	u32 xccs = gpu->discovery.xcc_count, per_xcc = gpu->device.engines / (xccs ?: 1);
	int files[] = {
		module_open_debugfs(&gpu->node, xccs ? "amdgpu_regs2" : "amdgpu_regs", O_RDWR),
		module_open_debugfs(&gpu->node, "amdgpu_gfxoff", O_WRONLY),
		module_open_debugfs(&gpu->node, xccs ? "amdgpu_gprwave" : "amdgpu_wave", O_RDONLY),
	};
	bool has_registers = files[0] >= 0 && files[1] >= 0;
	struct sqtrace_attach attach = {
		.size = sizeof(attach),
		.flags = flags,
		.drm_fd = amdgpu_device_get_fd(gpu->handle),
		.regs_fd = has_registers ? files[0] : -1,
		.gfxoff_fd = has_registers ? files[1] : -1,
		.wave_fd = has_registers ? files[2] : -1,
		.gc_major = FIELD_GET(GC_MAJOR, gpu->gc_version),
		.gc_minor = FIELD_GET(GC_MINOR, gpu->gc_version),
		.engine_mask = chip_engine_mask(&gpu->device) & (BIT(per_xcc) - 1),
		.pasid_table = gpu->discovery.pasid_table,
		.xcc_count = xccs,
	};
	int err;

	memcpy(attach.xcc_offsets, gpu->discovery.xcc_offsets, sizeof(attach.xcc_offsets));
	module->gpu_index = gpu->node.index;
	module->xccs = xccs ?: 1;
	module->engines_per_xcc = per_xcc;
	err = call(module, SQTRACE_IOC_ATTACH, &attach);
	/* In an SR-IOV guest amdgpu refuses every read, even one of no registers. */
	if (err == -EIO && read(files[0], &attach, 0) < 0 && errno == EPERM)
		err = -EACCES;
	err = explain(module, SQTRACE_IOC_ATTACH, err, "attach to", diag);
	module->capabilities = err ? 0 : attach.capabilities;
	if (!err && xccs && has_registers)
		correct_cus(gpu, &attach, per_xcc);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (files[i] >= 0)
			close(files[i]);
	}
	return err;
}

int module_pin(struct module *module, const struct gpu_buffer *buffer, u32 phase_offset,
	       struct diag *diag)
{
	struct sqtrace_pin pin = { .size = sizeof(pin) };
	u32 fd;
	int err = amdgpu_bo_export(buffer->bo, amdgpu_bo_handle_type_dma_buf_fd, &fd);

	if (err)
		return diag_errno(diag, "cannot export a buffer of GPU %u", module->gpu_index);
	pin.dmabuf_fd = (s32)fd;
	if (phase_offset != NO_INDEX) {
		pin.flags = SQTRACE_PIN_STATUS;
		pin.phase_offset = phase_offset;
	}
	err = call(module, SQTRACE_IOC_PIN, &pin);
	close(pin.dmabuf_fd);
	if (err == -ENOSPC)
		return diag_fail(
			diag, ENOSPC,
			"the buffers need more than the %s that the module may pin; use smaller ones or fewer engines, or raise /sys/module/sqtrace/parameters/max_pinned_mb",
			size_text(module->info.max_pinned_bytes).text);
	if (err)
		return diag_fail(diag, -err, "the module cannot pin a buffer of GPU %u: %s",
				 module->gpu_index, strerror(-err));
	return 0;
}

int module_arm(struct module *module, u32 flags, u32 deadline_ms, struct diag *diag)
{
	struct sqtrace_arm arm = { .size = sizeof(arm),
				   .flags = flags,
				   .deadline_ms = min(deadline_ms, module->info.max_deadline_ms) };

	return command(module, SQTRACE_IOC_ARM, &arm, "watch", diag);
}

int module_disarm(struct module *module, struct sqtrace_disarm *result, struct diag *diag)
{
	*result = (struct sqtrace_disarm){ .size = sizeof(*result) };
	return command(module, SQTRACE_IOC_DISARM, result, "stop", diag);
}

static int add_xcc(struct module *module, u32 xcc, struct module_snapshot *snapshot,
		   struct diag *diag)
{
	struct sqtrace_engine_status *engines = snapshot->engines + snapshot->count;
	struct sqtrace_snapshot request = { .size = sizeof(request),
					    .capacity = module->engines_per_xcc,
					    .engines = (uintptr_t)engines,
					    .xcc = xcc };
	int err = command(module, SQTRACE_IOC_SNAPSHOT, &request, "read the registers of", diag);

	if (err)
		return err;
	snapshot->time = request.timestamp_ns;
	snapshot->phase = request.phase;
	snapshot->spm_running |= FIELD_GET(PERFMON_SPM_STATE, request.perfmon_control) ==
				 PERFMON_COUNTING;
	snapshot->counters_running |= FIELD_GET(PERFMON_STATE, request.perfmon_control) ==
				      PERFMON_COUNTING;
	for (u32 i = 0; i < request.count; i++)
		engines[i].engine += xcc * module->engines_per_xcc;
	snapshot->count += request.count;
	return 0;
}

int module_snapshot(struct module *module, struct module_snapshot *snapshot, struct diag *diag)
{
	int err = 0;

	*snapshot = (struct module_snapshot){};
	for (u32 xcc = 0; xcc < module->xccs && !err; xcc++)
		err = add_xcc(module, xcc, snapshot, diag);
	return err;
}

struct trace_status module_trace_status(const struct sqtrace_engine_status *engine)
{
	return (struct trace_status){ .control = engine->control,
				      .status = engine->status,
				      .status2 = engine->status2,
				      .write_pointer = engine->write_pointer,
				      .counter = engine->counter };
}

int module_set_sampler(struct module *module, const struct device *device, u32 *rate,
		       struct diag *diag)
{
	struct sqtrace_sampler sampler = { .size = sizeof(sampler),
					   .rate = *rate,
					   .slots = device->target->waves_per_simd };
	int err;

	/* One mask serves all XCCs, and the module leaves out the CUs that each one lacks. */
	for (u32 engine = 0; engine < device->engines; engine++) {
		u32 *masks = sampler.cu_mask[engine % module->engines_per_xcc];

		for (u32 array = 0; array < SQTRACE_MAX_ARRAYS; array++)
			masks[array] |= device->cu_mask[engine][array];
	}
	err = command(module, SQTRACE_IOC_SAMPLER, &sampler, "sample", diag);
	*rate = sampler.rate;
	return err;
}

int module_read_samples(struct module *module, struct sqtrace_wave_sample *samples, u32 capacity,
			struct sampler_totals *totals, struct diag *diag)
{
	struct sqtrace_read_samples request = { .size = sizeof(request),
						.capacity = capacity,
						.samples = (uintptr_t)samples };
	int err = command(module, SQTRACE_IOC_READ_SAMPLES, &request, "sample", diag);

	if (err)
		return err;
	*totals = (struct sampler_totals){ request.totals, request.unreadable };
	return (int)request.count;
}

int module_recover(struct module *module, struct sqtrace_recover *result, struct diag *diag)
{
	int err;

	*result = (struct sqtrace_recover){ .size = sizeof(*result) };
	err = call(module, SQTRACE_IOC_RECOVER, result);
	if (err)
		return diag_fail(diag, -err, "%u GPU%s still cannot be seen to stop: %s",
				 result->remaining, plural(result->remaining), strerror(-err));
	return 0;
}
