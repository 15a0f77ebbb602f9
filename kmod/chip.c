// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The table of generations. Offsets and fields are those of amdgpu's gc_*_offset.h and masks. */
#include <linux/kernel.h>
#include <linux/sqtrace.h>

#include "chip.h"

#define SPI_CONFIG_CNTL 0x31100
#define ENABLE_SQG_EVENTS GENMASK(25, 24)
#define GFX12_SPI_SQG_EVENT_CTL 0x31120
#define GFX12_ENABLE_SQG_EVENTS GENMASK(1, 0)
#define GFX9_RLC_PERFMON_CLK_CNTL 0x372fc
#define GFX10_RLC_PERFMON_CLK_CNTL 0x37390
#define PERFMON_CLOCK_STATE BIT(0)
#define GFX12_SQG_THREAD_TRACE_CONFIG 0x8c28
#define ALL_VMID BIT(0)

static const struct sqtrace_wave_layout gcn_wave = {
	.slot = GENMASK(3, 0),
	.simd = GENMASK(5, 4),
	.cu = GENMASK(11, 8),
	.array = BIT(12),
	.engine = GENMASK(14, 13),
	.vmid_word = WAVE_HW_ID,
	.vmid = GENMASK(23, 20),
};

static const struct sqtrace_wave_layout rdna_wave = {
	.slot = GENMASK(4, 0),
	.simd = GENMASK(9, 8),
	.cu = GENMASK(13, 10),
	.array = BIT(16),
	.engine = GENMASK(19, 18),
	.vmid_word = WAVE_HW_ID2,
	.vmid = GENMASK(27, 24),
};

/* Registers that two generations share. */
#define GFX10_REGISTERS                                                                   \
	.sqtt.mode = { 0x8d1c, GENMASK(1, 0) }, .sqtt.busy = { 0x8d20, BIT(25) },         \
	.sqtt.write_pointer = 0x8d10, .sqtt.counter = 0x8d24, .sqtt.buffer_size = 0x8d04, \
	.sqtt.mask = 0x8d14,                                                              \
	.switches[SQTRACE_SWITCH_SQG_EVENTS] = { SPI_CONFIG_CNTL, ENABLE_SQG_EVENTS },    \
	.switches[SQTRACE_SWITCH_CLOCK_INHIBIT] = { GFX10_RLC_PERFMON_CLK_CNTL,           \
						    PERFMON_CLOCK_STATE }
#define GFX11_REGISTERS                                                                  \
	.sqtt.mode = { 0x367b0, GENMASK(1, 0) }, .sqtt.busy = { 0x367d0, BIT(25) },      \
	.sqtt.status2 = 0x367d4, .sqtt.write_pointer = 0x367bc, .sqtt.counter = 0x367e8, \
	.sqtt.mask = 0x367b4

static const struct sqtrace_chip chips[] = {
	{
		.major = 9,
		.last_minor = 5,
		.sqtt.mode = { 0x30cd8, GENMASK(22, 21) },
		.sqtt.busy = { 0x30ce8, BIT(30) },
		.sqtt.write_pointer = 0x30ce4,
		.sqtt.counter = 0x30cf0,
		.sqtt.buffer_size = 0x30cc4,
		.sqtt.mask = 0x30cc8,
		.switches[SQTRACE_SWITCH_SQG_EVENTS] = { SPI_CONFIG_CNTL, ENABLE_SQG_EVENTS },
		.switches[SQTRACE_SWITCH_CLOCK_INHIBIT] = { GFX9_RLC_PERFMON_CLK_CNTL,
							    PERFMON_CLOCK_STATE },
		.wave = &gcn_wave,
		.wave_format = 1,
		.wave_slots = 10,
	},
	{
		.major = 10,
		.first_minor = 1,
		.last_minor = 1,
		.has_spm = true,
		GFX10_REGISTERS,
		.wave = &rdna_wave,
		.wave_format = 2,
		.wave_slots = 20,
		.wgps_per_side = SQTRACE_GFX10_1_WGPS_PER_SIDE,
	},
	{
		.major = 10,
		.first_minor = 3,
		.last_minor = 3,
		.has_spm = true,
		GFX10_REGISTERS,
		.sqtt.status2 = 0x8d3c,
		.wave = &rdna_wave,
		.wave_format = 2,
		.wave_slots = 16,
		.wgps_per_side = SQTRACE_WGPS_PER_SIDE,
	},
	{
		.major = 11,
		.last_minor = 7,
		.has_spm = true,
		GFX11_REGISTERS,
		.sqtt.buffer_size = 0x367a4,
		.switches[SQTRACE_SWITCH_SQG_EVENTS] = { SPI_CONFIG_CNTL, ENABLE_SQG_EVENTS },
		.wave = &rdna_wave,
		.wave_format = 3,
		.wave_slots = 16,
		.wgps_per_side = SQTRACE_WGPS_PER_SIDE,
	},
	{
		.major = 12,
		.has_spm = true,
		GFX11_REGISTERS,
		.sqtt.buffer_size = 0x36798,
		.switches[SQTRACE_SWITCH_SQG_EVENTS] = { GFX12_SPI_SQG_EVENT_CTL,
							 GFX12_ENABLE_SQG_EVENTS },
		.switches[SQTRACE_SWITCH_ALL_VMID] = { GFX12_SQG_THREAD_TRACE_CONFIG, ALL_VMID },
		.wave = &rdna_wave,
		.wave_format = 4,
		.wave_slots = 16,
		.wgps_per_side = SQTRACE_WGPS_PER_SIDE,
	},
};

const struct sqtrace_chip *sqtrace_chip_find(u32 major, u32 minor)
{
	const struct sqtrace_chip *chip;

	for (chip = chips; chip < chips + ARRAY_SIZE(chips); chip++) {
		if (major == chip->major && minor >= chip->first_minor && minor <= chip->last_minor)
			return chip;
	}
	return NULL;
}
