/* SPDX-License-Identifier: MIT */
/* What amdgpu says about a GPU, as a struct device. */
#ifndef RECORD_AMDGPU_CHIP_H
#define RECORD_AMDGPU_CHIP_H

#include <amdgpu_drm.h>

#include "base/diag.h"
#include "capture/device.h"

#define GC_VERSION(major, minor, revision) ((major) << 16 | (minor) << 8 | (revision))
#define GC_MAJOR GENMASK(23, 16)
#define GC_MINOR GENMASK(15, 8)
#define GC_REVISION GENMASK(7, 0)

/* AMDGPU_INFO_DEV_INFO's answer, with fields that older headers lack. Older kernels leave them 0. */
union chip_info {
	struct drm_amdgpu_info_device base;
	struct {
		u8 older[offsetof(struct drm_amdgpu_info_device, tcc_disabled_mask) + sizeof(u64)];
		u64 min_engine_clock, min_memory_clock;
		u32 tcp_cache_kib, sqcs_per_wgp, sqc_data_cache_kib, sqc_instruction_cache_kib;
		u32 gl1c_cache_kib, gl2c_cache_kib;
		u64 mall_bytes;
	} later;
};

/*
 * Fills @device, except its name, host, PCI address and VRAM size. -EOPNOTSUPP for an unknown chip.
 */
int chip_describe(struct device *device, u32 gc_version, const union chip_info *info,
		  struct diag *diag);

/*
 * amdgpu describes only the first of @xccs XCCs. This adds the others' engines, with as many CUs.
 * Which CUs those are, only the module can find out.
 */
int chip_add_xccs(struct device *device, u32 xccs, struct diag *diag);

/* False for gfx11.7, whose tokens and counters we have not seen. It can still be sampled. */
bool chip_traces_are_known(const struct target *target);

/* A bit for each engine that is not fused off. */
u32 chip_engine_mask(const struct device *device);

/* How many of a shader array's WGPs lie on its first side. The rest lie on the second. */
u32 chip_wgps_per_side(const struct target *target);

bool chip_is_virtual_function(const union chip_info *info);

#endif
