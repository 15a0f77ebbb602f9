// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The judge, which counts what would have harmed a real machine; and injected faults. */
#include "sim.h"

#define AUDIT_WAIT_SECONDS 20

atomic_t sim_pins, sim_buffers, sim_files;
static atomic_t violations[SIM_VIOLATION_KINDS];

void sim_violation(struct sim_gpu *gpu, enum sim_violation kind, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list arguments;

	atomic_inc(&violations[kind]);
	va_start(arguments, format);
	message.va = &arguments;
	dev_notice_ratelimited(gpu->drm.dev, "violation: %pV\n", &message);
	va_end(arguments);
}

void sim_judge_verdict(struct sim_verdict *verdict, bool forgive)
{
	for (int kind = 0; kind < SIM_VIOLATION_KINDS; kind++)
		verdict->violations[kind] = forgive ? atomic_xchg(&violations[kind], 0)
						    : atomic_read(&violations[kind]);
	verdict->pins = atomic_read(&sim_pins);
	verdict->buffers = atomic_read(&sim_buffers);
	verdict->files = atomic_read(&sim_files);
}

/* Units are numbered by engine, and SPM comes last. Returns whether this one is writing. */
static bool unit_target(struct sim_gpu *gpu, int unit, struct sim_target **target)
{
	struct sim_hardware *hw = gpu->hw;

	if (unit == SIM_MAX_ENGINES) {
		*target = &hw->spm.target;
		return hw->spm.on;
	}
	*target = &hw->sqtt[unit].target;
	return sim_sqtt_engines_on(gpu) & BIT(unit);
}

void sim_judge_unmap(struct sim_mapping *mapping)
{
	struct sim_gpu *gpu = mapping->client->gpu;
	struct sim_target *target;

	for (int unit = 0; unit <= SIM_MAX_ENGINES; unit++) {
		bool writing = unit_target(gpu, unit, &target);

		if (target->mapping != mapping)
			continue;
		target->mapping = NULL;
		if (writing)
			sim_violation(gpu, SIM_VIOLATION_MEMORY,
				      "a unit still writes to %#llx, which was unmapped",
				      target->va);
	}
}

/* With neither a pin nor a pending job, nothing keeps a buffer where the unit expects it. */
void sim_judge_unpin(struct sim_gpu *gpu, struct sim_bo *bo)
{
	struct sim_target *target;

	for (int unit = 0; unit <= SIM_MAX_ENGINES; unit++)
		if (unit_target(gpu, unit, &target) && target->mapping &&
		    target->mapping->bo == bo && !sim_has_jobs(target->mapping->client, U64_MAX))
			sim_violation(gpu, SIM_VIOLATION_MEMORY,
				      "a unit still writes to %#llx, which was unpinned",
				      target->va);
}

static u32 changed_registers(struct sim_gpu *gpu)
{
	const struct sim_generation *generation = gpu->chip->generation;
	const struct sim_sqtt_layout *sqtt = generation->sqtt;
	u32 changed = 0;

	if (*sim_register(gpu, generation->sqg_events) & generation->sqg_events_mask)
		changed |= SIM_CHANGED_SQG_EVENTS;
	if (generation->clock_inhibit && *sim_register(gpu, generation->clock_inhibit))
		changed |= SIM_CHANGED_CLOCK_GATING;
	/* Where the bit is the unit's own, the next tracer overwrites it. */
	if (!sim_sqtt_is_banked(gpu, sqtt->all_vmid) &&
	    *sim_register(gpu, sqtt->all_vmid) & sqtt->all_vmid_mask)
		changed |= SIM_CHANGED_ALL_VMID;
	if (sim_selected_engine(gpu) != SIM_ALL_ENGINES)
		changed |= SIM_CHANGED_BANK;
	return changed;
}

void sim_judge_state(struct sim_gpu *gpu, struct sim_state *state)
{
	struct device *dev = gpu->drm.dev;
	u32 slot = state->slot;

	*state = gpu->state;
	state->slot = slot;
	strscpy(state->chip, gpu->chip->name, sizeof(state->chip));
	strscpy(state->pci_address, dev_name(dev), sizeof(state->pci_address));
	state->card = gpu->drm.primary->index;
	state->render = gpu->drm.render->index;
	state->gc_version = gpu->chip->gc_version;
	state->engines = gpu->chip->engines;
	state->sqtt_on = sim_sqtt_engines_on(gpu);
	state->spm_on = gpu->hw->spm.on;
	state->pm_references = atomic_read(&dev->power.usage_count) - gpu->idle_pm_references;
	state->changed = changed_registers(gpu) | (state->sqtt_on ? SIM_CHANGED_SQTT : 0) |
			 (state->spm_on ? SIM_CHANGED_SPM : 0) |
			 (state->vetoes ? SIM_CHANGED_VETOES : 0) |
			 (state->pstate ? SIM_CHANGED_PSTATE : 0) |
			 (state->pins ? SIM_CHANGED_PINS : 0) |
			 (state->pm_references ? SIM_CHANGED_PM : 0) |
			 (state->reserved_vmids ? SIM_CHANGED_VMID : 0);
}

void sim_judge_audit(struct sim_gpu *gpu)
{
	struct sim_state state = {};

	wait_event_timeout(gpu->changed, !READ_ONCE(gpu->state.jobs), AUDIT_WAIT_SECONDS * HZ);
	mutex_lock(&gpu->lock);
	sim_judge_state(gpu, &state);
	if (state.changed || state.jobs)
		sim_violation(gpu, SIM_VIOLATION_STATE, "left changed: %#x, with %u jobs pending",
			      state.changed, state.jobs);
	mutex_unlock(&gpu->lock);
}

void sim_fault_set(struct sim_gpu *gpu, const struct sim_fault *fault)
{
	gpu->faults[fault->kind] = *fault;
	if (fault->kind == SIM_FAULT_STUCK_BUSY)
		sim_sqtt_unstick(gpu);
	wake_up_all(&gpu->changed);
}

/* Returns the fault's value if it spoils this call. */
u32 sim_fault_take(struct sim_gpu *gpu, enum sim_fault_kind kind)
{
	struct sim_fault *fault = &gpu->faults[kind];
	u32 value = fault->value;

	if (fault->skip) {
		fault->skip--;
		return 0;
	}
	if (fault->times && !--fault->times)
		fault->value = 0;
	return value;
}
