// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The registers of a GPU with XCCs, as the host sees them. Nothing is traced there. */
#include "sim.h"

#define XCC_BYTES (SIM_XCC_STRIDE * 4)
#define FIRST_GC_REGISTER 0x8000
#define ATC_VMID0_PASID_MAPPING ((SIM_ATHUB_BASE + 0x3f) * 4)
#define ATC_MAPPING_VALID BIT(31)
#define CC_GC_SHADER_ARRAY_CONFIG 0x89bc
#define INACTIVE_CUS GENMASK(31, 16)
#define ADDRESS_CONFIG 0x2a114042

/* The interrupt handler's table reads as 0: its index register points at no XCC. */
static u32 read_shared(const struct sim_gpu *gpu, u32 address)
{
	u32 vmid = (address - ATC_VMID0_PASID_MAPPING) / 4;

	if (vmid >= SIM_VMIDS || !gpu->vmids[vmid])
		return 0;
	return ATC_MAPPING_VALID | gpu->vmids[vmid]->pasid;
}

/* SIM_FAULT_COMPETING_TRACER numbers the engines of all XCCs in one run. */
static u32 read_banked(const struct sim_gpu *gpu, u32 xcc, u32 engine, u32 reg)
{
	const struct sim_sqtt_layout *sqtt = gpu->chip->generation->sqtt;
	u32 traced = gpu->faults[SIM_FAULT_COMPETING_TRACER].value;

	if (reg == CC_GC_SHADER_ARRAY_CONFIG)
		return FIELD_PREP(INACTIVE_CUS, (BIT(gpu->chip->cus_per_array) - 1) &
							~sim_cu_mask(gpu, xcc, engine));
	if (reg == sqtt->control && traced & BIT(xcc * gpu->chip->engine_count + engine))
		return BIT(__ffs(sqtt->mode_mask));
	return 0;
}

/*
 * The address says which XCC answers, by its place on the package. @bank_xcc counts only those that
 * are present, and says no more than whose GRBM_GFX_INDEX amdgpu has set.
 */
u32 sim_xcc_register_read(const struct sim_access *access, u32 bank_xcc, u32 address)
{
	struct sim_gpu *gpu = access->gpu;
	u32 place = address / XCC_BYTES, reg = address % XCC_BYTES, xcc;

	if (address < FIRST_GC_REGISTER)
		return read_shared(gpu, address);
	if (place >= SIM_MAX_XCCS || !(gpu->chip->xcc_mask & BIT(place)))
		return U32_MAX;
	if (access->engine == SIM_ALL_ENGINES)
		return reg == GB_ADDR_CONFIG ? ADDRESS_CONFIG : 0;

	xcc = hweight32(gpu->chip->xcc_mask & (BIT(place) - 1));
	if (xcc != bank_xcc)
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "XCC %u was read with XCC %u's bank set",
			      xcc, bank_xcc);
	return read_banked(gpu, xcc, access->engine, reg);
}
