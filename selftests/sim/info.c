// SPDX-License-Identifier: GPL-2.0 OR MIT
/* AMDGPU_INFO. */
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "sim.h"

/* So that a tool which mistakes the GPU's clock for the CPU's is found out. */
#define CLOCK_AT_BOOT 0x123456789ULL

union answer {
	u32 word;
	u64 wide;
	u32 max_ibs[AMDGPU_HW_IP_NUM];
	struct drm_amdgpu_info_device device;
	struct drm_amdgpu_info_hw_ip ip;
	struct drm_amdgpu_info_firmware firmware;
	struct drm_amdgpu_info_vram_gtt sizes;
	struct drm_amdgpu_memory_info memory;
	struct drm_amdgpu_info_video_caps video;
};

u64 sim_gpu_clock(const struct sim_gpu *gpu, u64 ns)
{
	return CLOCK_AT_BOOT + mul_u64_u32_div(ns, gpu->chip->counter_khz, NSEC_PER_MSEC);
}

static void describe_device(const struct sim_gpu *gpu, struct drm_amdgpu_info_device *info)
{
	const struct sim_chip *chip = gpu->chip;
	unsigned long engines = chip->engines;
	int se;

	info->device_id = chip->device_id;
	info->chip_rev = chip->chip_revision;
	info->external_rev = chip->external_revision;
	info->pci_rev = chip->pci_revision;
	info->family = chip->family;
	info->num_shader_engines = chip->engine_count;
	info->num_shader_arrays_per_engine = chip->arrays;
	info->gpu_counter_freq = chip->counter_khz;
	info->max_engine_clock = chip->hides_clocks ? 0 : chip->engine_khz;
	info->max_memory_clock = chip->hides_clocks ? 0 : chip->memory_khz;
	info->cu_active_number = hweight32(chip->engines) * chip->arrays * chip->cus_per_array;
	info->num_cu_per_sh = chip->cus_per_array;
	/* Engines from the fifth on use the spare columns of the first four. */
	for_each_set_bit(se, &engines, SIM_MAX_ENGINES)
		for (int sa = 0; sa < chip->arrays; sa++)
			info->cu_bitmap[se % 4][se / 4 * chip->arrays + sa] = sim_cu_mask(gpu, 0,
											  se);
	info->enabled_rb_pipes_mask = chip->rb_mask & ~(gpu->flags & SIM_PLUG_FUSED_RB ? 1 : 0);
	info->num_rb_pipes = chip->rb_count;
	info->num_hw_gfx_contexts = 8;
	info->ids_flags = chip->is_apu ? AMDGPU_IDS_FLAGS_FUSION : 0;
	info->virtual_address_offset = SZ_2M;
	info->virtual_address_max = BIT_ULL(47);
	info->high_va_offset = -BIT_ULL(47);
	info->high_va_max = info->high_va_offset | sim_va_end(gpu);
	info->virtual_address_alignment = PAGE_SIZE;
	info->pte_fragment_size = SZ_2M;
	info->gart_page_size = PAGE_SIZE;
	info->ce_ram_size = chip->ce_ram_size;
	info->vram_type = chip->vram_type;
	info->vram_bit_width = chip->vram_bits;
	info->wave_front_size = chip->generation->has_wgps ? 32 : 64;
	info->num_shader_visible_vgprs = chip->vgprs;
	info->num_tcc_blocks = chip->l2_blocks;
	info->gs_vgt_table_depth = 32;
	info->gs_prim_buffer_depth = 1792;
	info->max_gs_waves_per_vgt = 32;
	info->pa_sc_tile_steering_override = chip->tile_steering;
#if !SIM_OLD_KERNEL
	info->tcp_cache_size = chip->l0_kib;
	info->num_sqc_per_wgp = !!chip->scalar_kib;
	info->sqc_data_cache_size = chip->scalar_kib;
	info->sqc_inst_cache_size = chip->instruction_kib;
	info->gl1c_cache_size = chip->l1_kib;
	info->gl2c_cache_size = chip->l2_kib;
	info->mall_size = (u64)chip->mall_mib * SZ_1M;
#endif
}

/* An Instinct has no render backend, and no graphics ring. */
u32 sim_available_rings(const struct sim_gpu *gpu, u32 ip)
{
	if (gpu->flags & SIM_PLUG_NO_RINGS)
		return 0;
	return ip == AMDGPU_HW_IP_GFX ? !!gpu->chip->rb_count : BIT(SIM_COMPUTE_RINGS) - 1;
}

static int describe_ip(const struct sim_gpu *gpu, u32 type, struct drm_amdgpu_info_hw_ip *ip)
{
	const struct sim_chip *chip = gpu->chip;

	if (type >= AMDGPU_HW_IP_NUM)
		return -EINVAL;
	if (type == AMDGPU_HW_IP_GFX || type == AMDGPU_HW_IP_COMPUTE) {
		ip->hw_ip_version_major = chip->gc_version >> 16;
		ip->ip_discovery_version = chip->gc_version;
		ip->ib_start_alignment = 32;
		ip->ib_size_alignment = 32;
		ip->available_rings = sim_available_rings(gpu, type);
	}
	return sizeof(*ip);
}

static void describe_firmware(const struct sim_chip *chip, u32 type,
			      struct drm_amdgpu_info_firmware *firmware)
{
	if (type == AMDGPU_INFO_FW_GFX_ME)
		firmware->ver = chip->me_firmware;
	else if (type == AMDGPU_INFO_FW_GFX_PFP)
		firmware->ver = chip->pfp_firmware;
	else if (type == AMDGPU_INFO_FW_GFX_MEC)
		firmware->ver = chip->mec_firmware;
	firmware->feature = firmware->ver ? chip->firmware_feature : 0;
}

static struct drm_amdgpu_heap_info heap(u64 mib)
{
	return (struct drm_amdgpu_heap_info){
		.total_heap_size = mib * SZ_1M,
		.usable_heap_size = mib * SZ_1M,
		.max_allocation = mib * SZ_1M / 4 * 3,
	};
}

static int read_sensor(const struct sim_chip *chip, u32 type, u32 *mhz)
{
	switch (type) {
	case AMDGPU_INFO_SENSOR_GFX_SCLK:
	case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_SCLK:
#if !SIM_OLD_KERNEL
	case AMDGPU_INFO_SENSOR_PEAK_PSTATE_GFX_SCLK:
#endif
		*mhz = chip->engine_khz / 1000;
		return sizeof(*mhz);
	case AMDGPU_INFO_SENSOR_GFX_MCLK:
	case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_MCLK:
#if !SIM_OLD_KERNEL
	case AMDGPU_INFO_SENSOR_PEAK_PSTATE_GFX_MCLK:
#endif
		*mhz = chip->memory_khz / 1000;
		return sizeof(*mhz);
	default:
		return -EINVAL;
	}
}

/* Returns the answer's size. */
static int query(const struct sim_gpu *gpu, const struct drm_amdgpu_info *info, union answer *out)
{
	const struct sim_chip *chip = gpu->chip;

	switch (info->query) {
	case AMDGPU_INFO_ACCEL_WORKING:
		out->word = 1;
		return sizeof(out->word);
	case AMDGPU_INFO_DEV_INFO:
		describe_device(gpu, &out->device);
		return sizeof(out->device);
	case AMDGPU_INFO_HW_IP_INFO:
		return describe_ip(gpu, info->query_hw_ip.type, &out->ip);
	case AMDGPU_INFO_FW_VERSION:
		describe_firmware(chip, info->query_fw.fw_type, &out->firmware);
		return sizeof(out->firmware);
	case AMDGPU_INFO_TIMESTAMP:
		out->wide = sim_gpu_clock(gpu, ktime_get_ns());
		return sizeof(out->wide);
	case AMDGPU_INFO_SENSOR:
		return read_sensor(chip, info->sensor_info.type, &out->word);
	case AMDGPU_INFO_MEMORY:
		out->memory.vram = heap(chip->vram_mib);
		out->memory.cpu_accessible_vram = heap(chip->vram_mib);
		out->memory.gtt = heap(chip->gtt_mib);
		return sizeof(out->memory);
	case AMDGPU_INFO_VRAM_GTT:
		out->sizes.vram_size = (u64)chip->vram_mib * SZ_1M;
		out->sizes.vram_cpu_accessible_size = out->sizes.vram_size;
		out->sizes.gtt_size = (u64)chip->gtt_mib * SZ_1M;
		return sizeof(out->sizes);
	case AMDGPU_INFO_VRAM_USAGE:
	case AMDGPU_INFO_VIS_VRAM_USAGE:
	case AMDGPU_INFO_GTT_USAGE:
		return sizeof(out->wide);
	case AMDGPU_INFO_VIDEO_CAPS:
		return sizeof(out->video);
	case AMDGPU_INFO_READ_MMR_REG:
		out->word = chip->address_config;
		if (info->read_mmr_reg.dword_offset != GB_ADDR_CONFIG / 4 ||
		    info->read_mmr_reg.count != 1)
			return -EFAULT;
		return sizeof(out->word);
#if !SIM_OLD_KERNEL
	case AMDGPU_INFO_MAX_IBS:
		out->max_ibs[AMDGPU_HW_IP_GFX] = SIM_MAX_GFX_IBS;
		out->max_ibs[AMDGPU_HW_IP_COMPUTE] = SIM_MAX_COMPUTE_IBS;
		return sizeof(out->max_ibs);
#endif
	default:
		return -EINVAL;
	}
}

int sim_ioctl_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_amdgpu_info *info = data;
	union answer answer;
	int size;

	if (!info->return_size || !info->return_pointer)
		return -EINVAL;
	memset(&answer, 0, sizeof(answer));
	size = query(to_sim_gpu(drm), info, &answer);
	if (size < 0)
		return size;
	if (copy_to_user(u64_to_user_ptr(info->return_pointer), &answer,
			 min_t(u32, size, info->return_size)))
		return -EFAULT;
	return 0;
}
