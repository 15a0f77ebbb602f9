/* SPDX-License-Identifier: MIT */
/* The trace unit's registers and their fields, for the two ways of programming it: sqtt.c and aql.c. */
#ifndef RECORD_PM4_SQTT_REGISTERS_H
#define RECORD_PM4_SQTT_REGISTERS_H

#include "record/pm4/sqtt.h"

#define COMPUTE_THREAD_TRACE_ENABLE 0xb878

#define SPI_CONFIG_CNTL 0x31100
#define SPI_CONFIG_SQG_EVENTS GENMASK(25, 24)
#define SPI_CONFIG_GFX9_PRIORITIES 0x0062c688
#define SPI_CONFIG_RDNA_PRIORITIES 0xc062c688
#define SPI_SQG_EVENT_CTL 0x31120
#define SPI_SQG_EVENTS GENMASK(1, 0)

/* Registers that only gfx9 has, and its fields. */
#define GFX9_PERF_MASK 0x30cd0
#define GFX9_CTRL 0x30cd4
#define GFX9_TOKEN_MASK2 0x30ce0
#define GFX9_HIWATER 0x30cec
#define GFX9_HIWATER_LEVEL 4
#define GFX9_CTRL_RESET_BUFFER BIT(31)
#define GFX9_MASK_CU GENMASK(4, 0)
#define GFX9_MASK_ARRAY BIT(5)
#define GFX9_MASK_ALL_SIMDS GENMASK(11, 8)
#define GFX9_MASK_ALL_VMIDS BIT(12)
#define GFX9_MASK_STALLS (BIT(7) | BIT(14) | BIT(15))
#define GFX9_MODE_GRAPHICS_STAGES 0x9249
#define GFX9_MODE_COMPUTE_STAGE BIT(18)
#define GFX9_MODE_AUTOFLUSH BIT(25)
#define GFX9_MODE_TC_PERF BIT(26)
#define GFX9_TOKENS_BUT_PERF 0xbfff
#define GFX9_TOKENS_ALL_REGISTERS GENMASK(23, 16)

#define SIZE_BASE_HIGH GENMASK(3, 0)
#define SIZE_PAGES GENMASK(29, 8)

#define GFX12_BASE_HIGH GENMASK(12, 0)

#define MASK_SIMD GENMASK(1, 0)
#define MASK_WGP GENMASK(7, 4)
#define MASK_ARRAY BIT(9)
#define MASK_SEVEN_STAGES (0x7f << 10)
#define MASK_FOUR_STAGES (0x55 << 10)

#define TOKENS_NO_PERF BIT(11)
#define TOKENS_BOTTOM_OF_PIPE BIT(12)
#define TOKENS_USUAL_REGISTERS GENMASK(21, 16)
#define TOKENS_GFX12_BOTTOM_OF_PIPE BIT(13)
#define TOKENS_GFX12_NO_BARRIER_WAITS BIT(14)
#define TOKENS_GFX12_NO_GRBM_COMPUTE_REGISTERS BIT(27)

#define CTRL_ALL_VMIDS BIT(2)
#define CTRL_COMMON (5 << 6 /* high water */ | BIT(31) /* draw events */)
#define CTRL_GFX10_STALLS GENMASK(11, 9)
#define CTRL_GFX11_STALLS GENMASK(12, 10)
#define CTRL_UTIL_TIMER BIT(13)
#define CTRL_GFX12_UTIL_TIMER BIT(14)
#define CTRL_REALTIME_EVERY_4096 (2 << 16)
#define CTRL_LOW_WATER (4 << 20)
#define CTRL_AUTO_FLUSH BIT(29)

/* Addresses are 0 where a generation has no such register. */
struct sqtt_registers {
	u32 base, base_high, size, mask, token_mask;
	u32 control, status, status2, write_pointer, counter;
	u32 clock_control;
	u32 events, events_off, events_on;

	u32 control_bits, mask_bits, token_bits; /* set in every trace */
	u32 all_vmids; /* the bit in @control; on gfx12 only the module can set it */
	bool detail_on_last_cu;
	void (*program)(struct pm4 *pm4, const struct sqtt_plan *plan,
			const struct sqtt_engine *engine);
};

const struct sqtt_registers *sqtt_registers_of(enum generation generation);

/* The bits of TOKEN_MASK for the classes that are not @wanted. gfx9 clears them; RDNA sets them. */
u32 sqtt_unwanted_tokens(enum generation generation, u32 wanted);

#endif
