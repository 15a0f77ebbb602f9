// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "calls.h"
#include "gpu.h"

static int control(unsigned long command, void *argument)
{
	int fd = open(SIM_CONTROL_PATH, O_RDWR | O_CLOEXEC);
	int result;

	must(fd >= 0);
	result = call(fd, command, argument);
	close(fd);
	return result;
}

struct sim_state gpu_now(const struct sim_state *gpu)
{
	struct sim_state state = { .slot = gpu->slot };

	must(!control(SIM_IOC_STATE, &state));
	return state;
}

struct sim_state gpu_plug(const char *chip, uint32_t flags)
{
	struct sim_plug plug = { .flags = flags };

	snprintf(plug.chip, sizeof(plug.chip), "%s", chip);
	must(!control(SIM_IOC_PLUG, &plug));
	return gpu_now(&(struct sim_state){ .slot = plug.slot });
}

void gpu_unplug(const struct sim_state *gpu)
{
	must(!control(SIM_IOC_UNPLUG, (void *)(uintptr_t)gpu->slot));
}

void gpu_fault_after(const struct sim_state *gpu, enum sim_fault_kind kind, uint32_t value,
		     uint32_t skip, uint32_t times)
{
	struct sim_fault fault = {
		.slot = gpu->slot, .kind = kind, .value = value, .skip = skip, .times = times
	};

	must(!control(SIM_IOC_FAULT, &fault));
}

void gpu_fault(const struct sim_state *gpu, enum sim_fault_kind kind, uint32_t value)
{
	gpu_fault_after(gpu, kind, value, 0, 0);
}

void gpu_fault_once(const struct sim_state *gpu, enum sim_fault_kind kind, uint32_t value,
		    uint32_t skip)
{
	gpu_fault_after(gpu, kind, value, skip, 1);
}

void gpu_reset(const struct sim_state *gpu, uint32_t flags)
{
	must(!control(SIM_IOC_RESET, &(struct sim_reset){ .slot = gpu->slot, .flags = flags }));
}

static int open_path(const char *path, int mode)
{
	int fd = open(path, mode | O_CLOEXEC);

	must(fd >= 0);
	return fd;
}

int gpu_open_node(const struct sim_state *gpu)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/dri/renderD%u", gpu->render);
	return open_path(path, O_RDWR);
}

int gpu_open_debugfs(const struct sim_state *gpu, const char *name, int mode)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/kernel/debug/dri/%u/%s", gpu->card, name);
	return open_path(path, mode);
}

struct sim_verdict gpus_verdict(void)
{
	struct sim_verdict verdict;

	must(!control(SIM_IOC_VERDICT, &verdict));
	return verdict;
}

uint32_t gpus_present(void)
{
	uint32_t present = 0;

	for (uint32_t slot = 0; slot < SIM_MAX_GPUS; slot++) {
		if (!control(SIM_IOC_STATE, &(struct sim_state){ .slot = slot }))
			present |= 1U << slot;
	}
	return present;
}

/* SIM_CHANGED_* of every GPU together. */
static uint32_t changed_state(void)
{
	uint32_t changed = 0;

	for (uint32_t slot = 0; slot < SIM_MAX_GPUS; slot++) {
		struct sim_state state = { .slot = slot };

		if (!control(SIM_IOC_STATE, &state))
			changed |= state.changed;
	}
	return changed;
}

static bool all_is_released(void)
{
	struct sim_verdict verdict = gpus_verdict();

	return !verdict.pins && !verdict.buffers && !verdict.files && !changed_state();
}

bool gpus_are_clean(void)
{
	/* The last reference to a file may be dropped by a kernel worker, a moment later. */
	bool clean = eventually(all_is_released());
	struct sim_verdict verdict = gpus_verdict();
	struct sqtrace_info info = module_info();

	for (int kind = 0; kind < SIM_VIOLATION_KINDS; kind++) {
		if (verdict.violations[kind])
			fprintf(stderr, "# %u violations of kind %d\n", verdict.violations[kind],
				kind);
		clean &= !verdict.violations[kind];
	}
	if (clean && !info.pinned_bytes && !info.quarantined)
		return true;
	fprintf(stderr,
		"# left: %u pins, %u buffers, %u files, state %#x, %llu bytes, %u in quarantine\n",
		verdict.pins, verdict.buffers, verdict.files, changed_state(), info.pinned_bytes,
		info.quarantined);
	return false;
}

void gpus_clear(uint32_t slots_to_keep)
{
	uint32_t added = gpus_present() & ~slots_to_keep;
	struct sqtrace_recover recovered;
	struct sim_verdict verdict;

	for (uint32_t slot = 0; slot < SIM_MAX_GPUS; slot++) {
		if (added & 1U << slot)
			gpu_unplug(&(struct sim_state){ .slot = slot });
	}
	must(!module_recover(&recovered));
	must(!control(SIM_IOC_FORGIVE, &verdict));
}
