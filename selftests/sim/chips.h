/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SIM_CHIPS_H
#define SIM_CHIPS_H

#include <linux/types.h>

#define SIM_GC(major, minor, revision) ((major) << 16 | (minor) << 8 | (revision))

/* Registers are byte addresses throughout; 0 means that the generation has none. */
struct sim_sqtt_layout {
	u32 first; /* Start of the registers that each engine has its own copy of. */
	u32 base, base_hi, base_hi_mask;
	u32 size, size_mask;
	u32 control, mode_mask;
	u32 mask, token_mask; /* Which SIMD and which tokens; not simulated on gfx9. */
	u32 rewind;	      /* Its top bit zeroes the write pointer. */
	u32 all_vmid, all_vmid_mask, all_vmid_value;
	u32 wptr, counter, status2;
	u32 status, pending, done, error, busy, full;
	bool counts_produced; /* The counter is of all data, not of what was dropped. */
	bool keeps_wptr;      /* A start does not zero the write pointer. */
	bool needs_enable;    /* Waves are seen only after the start event or the compute enable. */
	u64 header;	      /* The first token of every stream. */
};

struct sim_spm_layout {
	u32 global_address, global_data, engine_address, engine_data;
	u32 counter_mask, block_mask, instance_mask; /* Fields of a muxsel entry. */
	u32 sq_wgp_mask; /* Likewise; 0 if the SQ counts for a whole engine. */
	bool equal_segments;
	u32 sq_block, sq_values_per_select;
	/* Event numbers. Hits, misses and duplicate misses follow one another. */
	u32 l0_miss, l2_miss, scalar_hit, instruction_hit;
};

struct sim_generation {
	const struct sim_sqtt_layout *sqtt;
	const struct sim_spm_layout *spm;
	u32 sqg_events, sqg_events_mask, sqg_events_default;
	u32 clock_inhibit;
	u32 wave_format, wave_dwords, wave_slots;
	u32 spm_wptr_unit;
	bool wptr_is_address;
	bool has_wgps;
	bool has_register_pairs;
};

struct sim_chip {
	const char *name;
	const struct sim_generation *generation;
	u32 gc_version;
	u16 device_id;
	u8 pci_revision, chip_revision, external_revision, family;
	u32 engine_count, engines, arrays, cus_per_array;
	u32 wgps_per_side; /* On an array's first side, if it has WGPs on the second too; else 0. */
	u32 counter_khz, engine_khz, memory_khz;
	u32 rb_count, rb_mask, l2_blocks, vgprs;
	u32 vram_type, vram_bits, vram_mib, gtt_mib;
	u32 ce_ram_size, tile_steering, address_config;
	u32 l0_kib, scalar_kib, instruction_kib, l1_kib, l2_kib, mall_mib;
	u32 me_firmware, pfp_firmware, mec_firmware, firmware_feature;
	u32 xcc_mask; /* The XCCs that are not fused off; 0 before MI300. */
	u32 ih_base;  /* In dwords, if it is not the usual one. */
	bool is_apu;
	bool lacks_ip_discovery;
	bool hides_clocks; /* Only the sensors tell them; the highest clocks read 0. */
	bool bad_finish;   /* See sim_sqtt_finish(). */
};

const struct sim_chip *sim_chip_find(const char *name);

#endif
