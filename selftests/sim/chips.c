// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What differs between GPUs. The product has tables of its own on purpose: a slip in either one
 * makes a test fail.
 */
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include <drm/amdgpu_drm.h>

#include "chips.h"

/* Newer than Linux 6.1's header. */
#define FAMILY_GC_11_5 150
#define FAMILY_GC_12 152
#define VRAM_TYPE_DDR5 10
#define VRAM_TYPE_LPDDR5 12

static const struct sim_sqtt_layout gfx9_sqtt = {
	.first = 0x30cc0,
	.base = 0x30cc0,
	.base_hi = 0x30cdc,
	.base_hi_mask = GENMASK(3, 0),
	.size = 0x30cc4,
	.size_mask = GENMASK(21, 0),
	.control = 0x30cd8,
	.mode_mask = GENMASK(22, 21),
	.rewind = 0x30cd4,
	.all_vmid = 0x30cc8,
	.all_vmid_mask = GENMASK(13, 12),
	.all_vmid_value = BIT(12),
	.wptr = 0x30ce4,
	.counter = 0x30cf0,
	.status = 0x30ce8,
	.done = BIT(16),
	.error = BIT(28),
	.busy = BIT(30),
	.full = BIT(31),
	.counts_produced = true,
	.keeps_wptr = true,
	.header = 0x10001, /* A timestamp. */
};

#define RDNA_SQTT_FIELDS                                                                  \
	.mode_mask = GENMASK(1, 0), .pending = BIT(2), .done = BIT(12), .error = BIT(24), \
	.busy = BIT(25), .needs_enable = true

static const struct sim_sqtt_layout gfx10_sqtt = {
	RDNA_SQTT_FIELDS,
	.first = 0x8d00,
	.base = 0x8d00,
	.base_hi = 0x8d04,
	.base_hi_mask = GENMASK(3, 0),
	.size = 0x8d04,
	.size_mask = GENMASK(29, 8),
	.control = 0x8d1c,
	.mask = 0x8d14,
	.token_mask = 0x8d18,
	.all_vmid = 0x8d1c,
	.all_vmid_mask = BIT(2),
	.all_vmid_value = BIT(2),
	.wptr = 0x8d10,
	.counter = 0x8d24,
	.status = 0x8d20,
	.status2 = 0x8d3c,
	.header = 0x111,
};

static const struct sim_sqtt_layout gfx11_sqtt = {
	RDNA_SQTT_FIELDS,
	.first = 0x36790,
	.base = 0x367a0,
	.base_hi = 0x367a4,
	.base_hi_mask = GENMASK(3, 0),
	.size = 0x367a4,
	.size_mask = GENMASK(29, 8),
	.control = 0x367b0,
	.mask = 0x367b4,
	.token_mask = 0x367b8,
	.all_vmid = 0x367b0,
	.all_vmid_mask = BIT(2),
	.all_vmid_value = BIT(2),
	.wptr = 0x367bc,
	.counter = 0x367e8,
	.status = 0x367d0,
	.status2 = 0x367d4,
	.header = 0x191,
};

static const struct sim_sqtt_layout gfx12_sqtt = {
	RDNA_SQTT_FIELDS,
	.first = 0x36790,
	.base = 0x3679c,
	.base_hi = 0x367a0,
	.base_hi_mask = GENMASK(12, 0),
	.size = 0x36798,
	.size_mask = GENMASK(21, 0),
	.control = 0x367b0,
	.mask = 0x367b4,
	.token_mask = 0x367b8,
	.all_vmid = 0x8c28,
	.all_vmid_mask = BIT(0),
	.all_vmid_value = BIT(0),
	.wptr = 0x367bc,
	.counter = 0x367e8,
	.status = 0x367d0,
	.status2 = 0x367d4,
	.keeps_wptr = true,
	.header = 0x211,
};

#define GFX10_SPM_FIELDS                                                                    \
	.engine_address = 0x3721c, .engine_data = 0x37220, .global_address = 0x37224,       \
	.global_data = 0x37228, .counter_mask = GENMASK(5, 0), .block_mask = GENMASK(9, 6), \
	.instance_mask = GENMASK(15, 11), .sq_block = 9, .sq_values_per_select = 2,         \
	.l0_miss = 0x12, .scalar_hit = 0x14f, .instruction_hit = 0x12c

#define GFX11_SPM_FIELDS                                                                      \
	.global_address = 0x37220, .global_data = 0x37224, .engine_address = 0x37228,         \
	.engine_data = 0x3722c, .counter_mask = GENMASK(4, 0), .block_mask = GENMASK(15, 11), \
	.instance_mask = GENMASK(9, 5), .sq_wgp_mask = GENMASK(9, 6), .equal_segments = true, \
	.sq_block = 17, .sq_values_per_select = 1, .l0_miss = 0x11

static const struct sim_spm_layout gfx10_spm = { GFX10_SPM_FIELDS, .l2_miss = 0x23 };
static const struct sim_spm_layout gfx10_3_spm = { GFX10_SPM_FIELDS, .l2_miss = 0x2b };

static const struct sim_spm_layout gfx11_spm = {
	GFX11_SPM_FIELDS,
	.l2_miss = 0x2b,
	.scalar_hit = 0x126,
	.instruction_hit = 0x10e,
};

static const struct sim_spm_layout gfx12_spm = {
	GFX11_SPM_FIELDS,
	.l2_miss = 0x2a,
	.scalar_hit = 0x146,
	.instruction_hit = 0x12e,
};

#define SPI_CONFIG_CNTL(value) \
	.sqg_events = 0x31100, .sqg_events_mask = GENMASK(25, 24), .sqg_events_default = (value)

static const struct sim_generation gfx9 = {
	SPI_CONFIG_CNTL(0x0062c688), .sqtt = &gfx9_sqtt, .clock_inhibit = 0x372fc, .wave_format = 1,
	.wave_dwords = 16,	     .wave_slots = 10,
};

static const struct sim_generation gfx10 = {
	SPI_CONFIG_CNTL(0xc062c688),
	.sqtt = &gfx10_sqtt,
	.spm = &gfx10_spm,
	.clock_inhibit = 0x37390,
	.wave_format = 2,
	.wave_dwords = 17,
	.wave_slots = 20,
	.spm_wptr_unit = 1,
	.has_wgps = true,
};

static const struct sim_generation gfx10_3 = {
	SPI_CONFIG_CNTL(0xc062c688),
	.sqtt = &gfx10_sqtt,
	.spm = &gfx10_3_spm,
	.clock_inhibit = 0x37390,
	.wave_format = 2,
	.wave_dwords = 17,
	.wave_slots = 16,
	.spm_wptr_unit = 1,
	.has_wgps = true,
};

#define GFX11_FIELDS                                                                           \
	SPI_CONFIG_CNTL(0xc062c688), .sqtt = &gfx11_sqtt, .spm = &gfx11_spm, .wave_format = 3, \
				     .wave_dwords = 16, .wave_slots = 16, .spm_wptr_unit = 32, \
				     .has_wgps = true

static const struct sim_generation gfx11 = { GFX11_FIELDS, .wptr_is_address = true };
static const struct sim_generation gfx11_5 = { GFX11_FIELDS };

static const struct sim_generation gfx12 = {
	.sqtt = &gfx12_sqtt,
	.spm = &gfx12_spm,
	.sqg_events = 0x31120,
	.sqg_events_mask = GENMASK(1, 0),
	.wave_format = 4,
	.wave_dwords = 24,
	.wave_slots = 16,
	.spm_wptr_unit = 1,
	.has_wgps = true,
	.has_register_pairs = true,
};

/* What real cards answer to AMDGPU_INFO, as Mesa has recorded it; memory is rounded to MiB. */
/* clang-format off */
static const struct sim_chip chips[] = {
	{
		.name = "vega10", .generation = &gfx9, .gc_version = SIM_GC(9, 0, 1),
		.device_id = 0x687f, .pci_revision = 0xc1, .chip_revision = 1,
		.external_revision = 0x01, .family = AMDGPU_FAMILY_AI,
		.engine_count = 4, .engines = 0xf, .arrays = 1, .cus_per_array = 16,
		.counter_khz = 27000, .engine_khz = 1630000, .memory_khz = 945000,
		.rb_count = 16, .rb_mask = 0xffff, .l2_blocks = 16, .vgprs = 256,
		.vram_type = AMDGPU_VRAM_TYPE_HBM, .vram_bits = 2048, .vram_mib = 8176,
		.gtt_mib = 7971, .ce_ram_size = 0x8000, .address_config = 0x2a114042,
		.me_firmware = 166, .pfp_firmware = 194, .mec_firmware = 33236,
		.firmware_feature = 53, .lacks_ip_discovery = true,
	},
	{
		/* The Instinct rows are from data sheets, and describe one XCC. */
		.name = "mi210", .generation = &gfx9, .gc_version = SIM_GC(9, 4, 2),
		.device_id = 0x740f, .pci_revision = 0x02, .family = AMDGPU_FAMILY_AI,
		.engine_count = 8, .engines = 0xff, .arrays = 1, .cus_per_array = 13,
		.counter_khz = 100000, .engine_khz = 1700000, .memory_khz = 1600000,
		.l2_blocks = 32, .vgprs = 512, .vram_type = AMDGPU_VRAM_TYPE_HBM,
		.vram_bits = 4096, .vram_mib = 65520, .gtt_mib = 31713, .mec_firmware = 78,
		.address_config = 0x22014042,
	},
	{
		.name = "mi300x", .generation = &gfx9, .gc_version = SIM_GC(9, 4, 3),
		.device_id = 0x74a1, .family = AMDGPU_FAMILY_AI, .xcc_mask = 0xff,
		.engine_count = 4, .engines = 0xf, .arrays = 1, .cus_per_array = 10,
		.counter_khz = 100000, .engine_khz = 2100000, .memory_khz = 1300000,
		.l2_blocks = 16, .vgprs = 512, .vram_type = AMDGPU_VRAM_TYPE_HBM,
		.vram_bits = 8192, .vram_mib = 196592, .gtt_mib = 31713, .mec_firmware = 150,
	},
	{
		/* Which six of the eight XCCs it has is made up. */
		.name = "mi300a", .generation = &gfx9, .gc_version = SIM_GC(9, 4, 3),
		.device_id = 0x74a0, .family = AMDGPU_FAMILY_AI, .xcc_mask = 0xf3, .is_apu = true,
		.engine_count = 4, .engines = 0xf, .arrays = 1, .cus_per_array = 10,
		.counter_khz = 100000, .engine_khz = 2100000, .memory_khz = 1300000,
		.l2_blocks = 16, .vgprs = 512, .vram_type = AMDGPU_VRAM_TYPE_HBM,
		.vram_bits = 8192, .vram_mib = 512, .gtt_mib = 131072, .mec_firmware = 150,
	},
	{
		.name = "mi350x", .generation = &gfx9, .gc_version = SIM_GC(9, 5, 0),
		.device_id = 0x75a0, .family = AMDGPU_FAMILY_AI, .xcc_mask = 0xff,
		.engine_count = 4, .engines = 0xf, .arrays = 1, .cus_per_array = 8,
		.counter_khz = 100000, .engine_khz = 2200000, .memory_khz = 2000000,
		.l2_blocks = 16, .vgprs = 512, .vram_type = AMDGPU_VRAM_TYPE_HBM,
		.vram_bits = 8192, .vram_mib = 294896, .gtt_mib = 31713, .mec_firmware = 150,
	},
	{
		.name = "navi10", .generation = &gfx10, .gc_version = SIM_GC(10, 1, 10),
		.device_id = 0x731f, .pci_revision = 0xc1, .chip_revision = 2,
		.external_revision = 0x03, .family = AMDGPU_FAMILY_NV,
		.engine_count = 2, .engines = 0x3, .arrays = 2, .cus_per_array = 10,
		.wgps_per_side = 3,
		.counter_khz = 100000, .engine_khz = 2100000, .memory_khz = 875000,
		.rb_count = 16, .rb_mask = 0xffff, .l2_blocks = 16, .vgprs = 1024,
		.vram_type = AMDGPU_VRAM_TYPE_GDDR6, .vram_bits = 256, .vram_mib = 8176,
		.gtt_mib = 7971, .ce_ram_size = 0x10000, .tile_steering = 0x122000,
		.address_config = 0x100044,
		.me_firmware = 100, .pfp_firmware = 155, .mec_firmware = 146,
		.firmware_feature = 34,
	},
	{
		/* An RX 6800, whose second engine is fused off. */
		.name = "navi21", .generation = &gfx10_3, .gc_version = SIM_GC(10, 3, 0),
		.device_id = 0x73bf, .pci_revision = 0xc3, .chip_revision = 1,
		.external_revision = 0x29, .family = AMDGPU_FAMILY_NV,
		.engine_count = 4, .engines = 0xd, .arrays = 2, .cus_per_array = 10,
		.counter_khz = 100000, .engine_khz = 2475000, .memory_khz = 1000000,
		.rb_count = 16, .rb_mask = 0xff0f, .l2_blocks = 16, .vgprs = 1024,
		.vram_type = AMDGPU_VRAM_TYPE_GDDR6, .vram_bits = 256, .vram_mib = 16368,
		.gtt_mib = 15970, .ce_ram_size = 0x10000, .address_config = 0x444, .mall_mib = 128,
		.me_firmware = 64, .pfp_firmware = 95, .mec_firmware = 104, .firmware_feature = 42,
	},
	{
		/* A Steam Deck. */
		.name = "vangogh", .generation = &gfx10_3, .gc_version = SIM_GC(10, 3, 1),
		.device_id = 0x163f, .pci_revision = 0xae, .external_revision = 0x01,
		.family = AMDGPU_FAMILY_VGH, .is_apu = true, .bad_finish = true,
		.engine_count = 1, .engines = 0x1, .arrays = 1, .cus_per_array = 8,
		.counter_khz = 100000, .engine_khz = 1300000, .memory_khz = 687000,
		.hides_clocks = true,
		.rb_count = 2, .rb_mask = 0x3, .l2_blocks = 4, .vgprs = 1024,
		.vram_type = VRAM_TYPE_DDR5, .vram_bits = 256, .vram_mib = 1024,
		.gtt_mib = 8128, .ce_ram_size = 0x10000, .address_config = 0x142,
		.me_firmware = 64, .pfp_firmware = 95, .mec_firmware = 98, .firmware_feature = 41,
	},
	{
		.name = "navi31", .generation = &gfx11, .gc_version = SIM_GC(11, 0, 0),
		.device_id = 0x744c, .pci_revision = 0xc8, .chip_revision = 0,
		.external_revision = 0x01, .family = AMDGPU_FAMILY_GC_11_0_0,
		.engine_count = 6, .engines = 0x3f, .arrays = 2, .cus_per_array = 8,
		.counter_khz = 100000, .engine_khz = 2371000, .memory_khz = 1249000,
		.rb_count = 24, .rb_mask = 0xffffff, .l2_blocks = 24, .vgprs = 1536,
		.vram_type = AMDGPU_VRAM_TYPE_GDDR6, .vram_bits = 384, .vram_mib = 24560,
		.gtt_mib = 31713, .address_config = 0x545,
		.l0_kib = 32, .scalar_kib = 16, .instruction_kib = 32, .l1_kib = 256,
		.l2_kib = 6144, .mall_mib = 96,
		.me_firmware = 1486, .pfp_firmware = 1525, .mec_firmware = 494,
		.firmware_feature = 29,
	},
	{
		.name = "strix1", .generation = &gfx11_5, .gc_version = SIM_GC(11, 5, 0),
		.device_id = 0x150e, .pci_revision = 0xd1, .chip_revision = 1,
		.external_revision = 0x11, .family = FAMILY_GC_11_5, .is_apu = true,
		.engine_count = 1, .engines = 0x1, .arrays = 2, .cus_per_array = 8,
		.counter_khz = 100000, .engine_khz = 2900000, .memory_khz = 937000,
		.rb_count = 4, .rb_mask = 0xf, .l2_blocks = 4, .vgprs = 1024,
		.vram_type = VRAM_TYPE_LPDDR5, .vram_bits = 128, .vram_mib = 512,
		.gtt_mib = 15724, .address_config = 0x242,
		.l0_kib = 32, .scalar_kib = 16, .instruction_kib = 32, .l1_kib = 256,
		.l2_kib = 2048,
		.me_firmware = 29, .pfp_firmware = 39, .mec_firmware = 24, .firmware_feature = 35,
	},
	{
		/* Made up from strix1, and so is the base that only IP discovery tells. */
		.name = "gfx1170", .generation = &gfx11_5, .gc_version = SIM_GC(11, 7, 0),
		.device_id = 0x1170, .family = FAMILY_GC_11_5, .is_apu = true, .ih_base = 0x1120,
		.engine_count = 1, .engines = 0x1, .arrays = 2, .cus_per_array = 8,
		.counter_khz = 100000, .engine_khz = 2900000, .memory_khz = 937000,
		.rb_count = 4, .rb_mask = 0xf, .l2_blocks = 4, .vgprs = 1024,
		.vram_type = VRAM_TYPE_LPDDR5, .vram_bits = 128, .vram_mib = 512,
		.gtt_mib = 15724, .address_config = 0x242,
	},
	{
		.name = "gfx1201", .generation = &gfx12, .gc_version = SIM_GC(12, 0, 1),
		.device_id = 0x7550, .pci_revision = 0xc0, .chip_revision = 1,
		.external_revision = 0x51, .family = FAMILY_GC_12,
		.engine_count = 4, .engines = 0xf, .arrays = 2, .cus_per_array = 8,
		.counter_khz = 100000, .engine_khz = 2460000, .memory_khz = 1258000,
		.rb_count = 16, .rb_mask = 0xffff, .l2_blocks = 32, .vgprs = 1536,
		.vram_type = AMDGPU_VRAM_TYPE_GDDR6, .vram_bits = 256, .vram_mib = 16304,
		.gtt_mib = 16007, .address_config = 0x8200545,
		.l0_kib = 32, .scalar_kib = 16, .instruction_kib = 32, .l1_kib = 256,
		.l2_kib = 8192, .mall_mib = 64,
		.me_firmware = 2590, .pfp_firmware = 2630, .mec_firmware = 2800,
		.firmware_feature = 29,
	},
};

/* clang-format on */

const struct sim_chip *sim_chip_find(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(chips); i++)
		if (!strcmp(chips[i].name, name))
			return &chips[i];
	return NULL;
}
