// SPDX-License-Identifier: MIT
#include "record/amdgpu/chip.h"

#include <linux/sqtrace.h>

#include "base/text.h"
#include "record/pm4/sqtt.h"

#define HZ_PER_KHZ UINT64_C(1000)
#define IDS_FLAGS_MODE GENMASK_ULL(9, 8)
#define MODE_VIRTUAL_FUNCTION 1

/* cu_bitmap has four rows; later engines go on in the next columns. */
#define BITMAP_ROWS 4

/* clang-format off */
static const struct {
	u32 gc_version;
	const char *target;
} chips[] = {
	{ GC_VERSION(9, 0, 1), "gfx900" },    { GC_VERSION(9, 1, 0), "gfx902" },
	{ GC_VERSION(9, 2, 1), "gfx904" },    { GC_VERSION(9, 2, 2), "gfx902" },
	{ GC_VERSION(9, 3, 0), "gfx90c" },    { GC_VERSION(9, 4, 0), "gfx906" },
	{ GC_VERSION(9, 4, 1), "gfx908" },    { GC_VERSION(9, 4, 2), "gfx90a" },
	{ GC_VERSION(9, 4, 3), "gfx942" },    { GC_VERSION(9, 4, 4), "gfx942" },
	{ GC_VERSION(9, 5, 0), "gfx950" },
	{ GC_VERSION(10, 1, 1), "gfx1012" },  { GC_VERSION(10, 1, 2), "gfx1011" },
	{ GC_VERSION(10, 1, 3), "gfx1013" },  { GC_VERSION(10, 1, 4), "gfx1013" },
	{ GC_VERSION(10, 1, 10), "gfx1010" },
	{ GC_VERSION(10, 3, 0), "gfx1030" },  { GC_VERSION(10, 3, 1), "gfx1033" },
	{ GC_VERSION(10, 3, 2), "gfx1031" },  { GC_VERSION(10, 3, 3), "gfx1035" },
	{ GC_VERSION(10, 3, 4), "gfx1032" },  { GC_VERSION(10, 3, 5), "gfx1034" },
	{ GC_VERSION(10, 3, 6), "gfx1036" },  { GC_VERSION(10, 3, 7), "gfx1036" },
	{ GC_VERSION(11, 0, 0), "gfx1100" },  { GC_VERSION(11, 0, 1), "gfx1103" },
	{ GC_VERSION(11, 0, 2), "gfx1102" },  { GC_VERSION(11, 0, 3), "gfx1101" },
	{ GC_VERSION(11, 0, 4), "gfx1103" },
	{ GC_VERSION(11, 5, 0), "gfx1150" },  { GC_VERSION(11, 5, 1), "gfx1151" },
	{ GC_VERSION(11, 5, 2), "gfx1152" },  { GC_VERSION(11, 5, 3), "gfx1153" },
	{ GC_VERSION(11, 5, 4), "gfx1154" },  { GC_VERSION(11, 5, 6), "gfx1154" },
	{ GC_VERSION(11, 7, 0), "gfx1170" },  { GC_VERSION(11, 7, 1), "gfx1171" },
	{ GC_VERSION(12, 0, 0), "gfx1200" },  { GC_VERSION(12, 0, 1), "gfx1201" },
};
/* clang-format on */

static const struct target *target_of(u32 gc_version)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		if (chips[i].gc_version == gc_version)
			return target_by_name(chips[i].target);
	}
	return NULL;
}

static void describe_cus(struct device *device, const struct drm_amdgpu_info_device *info)
{
	for (u32 engine = 0; engine < device->engines; engine++) {
		for (u32 array = 0; array < device->arrays_per_engine; array++) {
			u32 column = engine / BITMAP_ROWS * device->arrays_per_engine + array;
			u32 mask = info->cu_bitmap[engine % BITMAP_ROWS][column];

			device->cu_mask[engine][array] = mask;
			device->cus_per_array = max(device->cus_per_array,
						    (u32)__builtin_popcount(mask));
		}
	}
}

int chip_describe(struct device *device, u32 gc_version, const union chip_info *info,
		  struct diag *diag)
{
	const struct drm_amdgpu_info_device *base = &info->base;

	*device = (struct device){
		.target = target_of(gc_version),
		.integrated = base->ids_flags & AMDGPU_IDS_FLAGS_FUSION,
		.pci_id = base->device_id,
		.pci_revision = base->pci_rev,
		.engines = base->num_shader_engines,
		.arrays_per_engine = base->num_shader_arrays_per_engine,
		.hardware_contexts = base->num_hw_gfx_contexts,
		.timestamp_hz = base->gpu_counter_freq * HZ_PER_KHZ,
		.max_shader_hz = base->max_engine_clock * HZ_PER_KHZ,
		.max_memory_hz = base->max_memory_clock * HZ_PER_KHZ,
		.vram_type = base->vram_type,
		.vram_bus_bits = base->vram_bit_width,
		.vector_cache_bytes = (u32)KIB(info->later.tcp_cache_kib),
		.scalar_cache_bytes = (u32)KIB(info->later.sqc_data_cache_kib),
		.instruction_cache_bytes = (u32)KIB(info->later.sqc_instruction_cache_kib),
		.gl1_cache_bytes = (u32)KIB(info->later.gl1c_cache_kib),
		.l2_cache_bytes = (u32)KIB(info->later.gl2c_cache_kib),
		.l2_channels = base->num_tcc_blocks,
		.mall_bytes = info->later.mall_bytes,
	};
	if (!device->target)
		return diag_fail(
			diag, EOPNOTSUPP,
			"graphics core %u.%u.%u is unknown to this release of sqtrace, which knows chips from 9.0 to 12.0",
			FIELD_GET(GC_MAJOR, gc_version), FIELD_GET(GC_MINOR, gc_version),
			FIELD_GET(GC_REVISION, gc_version));
	if (device->engines > MAX_ENGINES || device->arrays_per_engine > DEVICE_MAX_ARRAYS)
		return diag_fail(diag, EOPNOTSUPP,
				 "%u shader engines of %u arrays are more than sqtrace can drive",
				 device->engines, device->arrays_per_engine);
	describe_cus(device, base);
	if (!device->cus_per_array || !device->timestamp_hz)
		return diag_fail(diag, EIO, "amdgpu reports no compute units, or no clock");
	return 0;
}

int chip_add_xccs(struct device *device, u32 xccs, struct diag *diag)
{
	u32 per_xcc = device->engines;

	if (xccs * per_xcc > DEVICE_MAX_ENGINES)
		return diag_fail(diag, EOPNOTSUPP,
				 "%u XCCs of %u shader engines are more than sqtrace can drive",
				 xccs, per_xcc);
	for (; device->engines < xccs * per_xcc; device->engines++)
		memcpy(device->cu_mask[device->engines], device->cu_mask[device->engines % per_xcc],
		       sizeof(*device->cu_mask));
	return 0;
}

bool chip_traces_are_known(const struct target *target)
{
	return !starts_with(target->name, "gfx117");
}

u32 chip_engine_mask(const struct device *device)
{
	u32 mask = 0;

	for (u32 engine = 0; engine < DEVICE_MAX_ENGINES; engine++)
		mask |= (u32)device_has_engine(device, engine) << engine;
	return mask;
}

u32 chip_wgps_per_side(const struct target *target)
{
	return target->generation == GFX10 ? SQTRACE_GFX10_1_WGPS_PER_SIDE : SQTRACE_WGPS_PER_SIDE;
}

bool chip_is_virtual_function(const union chip_info *info)
{
	return FIELD_GET(IDS_FLAGS_MODE, info->base.ids_flags) == MODE_VIRTUAL_FUNCTION;
}
