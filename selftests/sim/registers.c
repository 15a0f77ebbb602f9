// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The register file. Most registers only keep what was written; the units watch a few. */
#include "sim.h"

#define COMPUTE_THREAD_TRACE_ENABLE 0xb878
#define GRBM_SE_INDEX GENMASK(23, 16)
#define GRBM_SE_BROADCAST BIT(31)
#define GRBM_BROADCAST_ALL GENMASK(31, 29)
#define PERFMON_COUNTING 1

void sim_registers_reset(struct sim_gpu *gpu)
{
	const struct sim_generation *generation = gpu->chip->generation;

	if (sim_sqtt_engines_on(gpu))
		sim_sqtt_end_window(gpu);
	memset(gpu->hw, 0, sizeof(*gpu->hw));
	*sim_register(gpu, GRBM_GFX_INDEX) = GRBM_BROADCAST_ALL;
	*sim_register(gpu, GB_ADDR_CONFIG) = gpu->chip->address_config;
	*sim_register(gpu, generation->sqg_events) = generation->sqg_events_default;
}

/* The bank that packets address. The host names its own with each access. */
int sim_selected_engine(struct sim_gpu *gpu)
{
	u32 index = *sim_register(gpu, GRBM_GFX_INDEX);

	return index & GRBM_SE_BROADCAST ? SIM_ALL_ENGINES : FIELD_GET(GRBM_SE_INDEX, index);
}

static bool engine_exists(const struct sim_gpu *gpu, int engine)
{
	return engine < SIM_MAX_ENGINES && gpu->chip->engines & BIT(engine);
}

u32 sim_register_read(const struct sim_access *access, u32 address)
{
	struct sim_gpu *gpu = access->gpu;
	int engine = access->engine == SIM_ALL_ENGINES ? 0 : access->engine;
	u32 vmid = address / 4 - (gpu->chip->ih_base ?: SIM_USUAL_IH_BASE);

	if (vmid < SIM_VMIDS)
		return gpu->vmids[vmid] ? gpu->vmids[vmid]->pasid : 0;
	if (sim_sqtt_is_banked(gpu, address))
		return engine_exists(gpu, engine) ? sim_sqtt_read(gpu, engine, address) : 0;
	if (address == CP_PERFMON_CNTL && gpu->faults[SIM_FAULT_COMPETING_COUNTERS].value)
		return PERFMON_COUNTING;
	return address < SIM_REGISTER_BYTES ? *sim_register(gpu, address) : 0;
}

static bool is_off_limits(const struct sim_gpu *gpu, u32 address)
{
	if (address == CP_PERFMON_CNTL)
		return gpu->faults[SIM_FAULT_COMPETING_COUNTERS].value;
	/* AMD never writes SPI_CONFIG_CNTL on an Instinct, where its priorities may be others. */
	if (address == gpu->chip->generation->sqg_events)
		return !gpu->chip->rb_count;
	return address >= SIM_REGISTER_BYTES || address == GB_ADDR_CONFIG;
}

void sim_register_write(const struct sim_access *access, u32 address, u32 value)
{
	struct sim_gpu *gpu = access->gpu;

	if (is_off_limits(gpu, address)) {
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "write to register %#x", address);
		return;
	}
	if (sim_sqtt_is_banked(gpu, address)) {
		for (int engine = 0; engine < SIM_MAX_ENGINES; engine++)
			if (engine_exists(gpu, engine) &&
			    (access->engine == SIM_ALL_ENGINES || access->engine == engine))
				sim_sqtt_write(access, engine, address, value);
		return;
	}
	*sim_register(gpu, address) = value;
	if (address == COMPUTE_THREAD_TRACE_ENABLE && value)
		sim_sqtt_enable(gpu);
	else if (gpu->chip->generation->spm)
		sim_spm_write(access, address, value);
}
