// SPDX-License-Identifier: MIT
#include "record/pm4/spm.h"

#define COMPUTE_PERFCOUNT_ENABLE 0xb82c
#define CP_PERFMON_CNTL 0x36020
#define SQG_PERFCOUNTER_CTRL 0x36760
#define SQ_PERFCOUNTER_CTRL 0x36780
#define RLC_SPM_PERFMON_CNTL 0x37200
#define RLC_SPM_RING_BASE_LO 0x37204
#define RLC_SPM_RING_BASE_HI 0x37208
#define RLC_SPM_RING_SIZE 0x3720c
#define RLC_SPM_ACCUM_MODE 0x3726c

#define PERFMON_INTERVAL GENMASK(31, 16)
#define PERFMON_RESET 0x00
#define PERFMON_START 0x10
#define PERFMON_STOP 0x20

#define GFX10_SEGMENT_SIZE 0x37210
#define GFX10_ENGINE_SEGMENT_SIZES 0x3727c
#define GFX10_GLOBAL_SEGMENT_SIZE 0x37280
#define GFX10_ENGINES 4
#define GFX10_TOTAL_LINES GENMASK(7, 0)
#define GFX10_GLOBAL_LINES GENMASK(15, 8)

#define GFX11_RING_WRPTR 0x37210
#define GFX11_SEGMENT_SIZE 0x3721c
#define GFX11_TOTAL_LINES GENMASK(15, 0)
#define GFX11_GLOBAL_LINES GENMASK(23, 16)
#define GFX11_ENGINE_LINES GENMASK(31, 24)

#define LINE_DWORDS (SPM_LINE_WORDS / 2)

static void set_gfx10_sizes(struct pm4 *pm4, const struct spm_plan *plan)
{
	u32 sizes = 0;

	for (u32 engine = 0; engine < GFX10_ENGINES; engine++)
		sizes |= plan->segments[engine].lines << (8 * engine);
	pm4_set(pm4, GFX10_SEGMENT_SIZE, 0);
	pm4_set(pm4, GFX10_ENGINE_SEGMENT_SIZES, sizes);
	pm4_set(pm4, GFX10_GLOBAL_SEGMENT_SIZE,
		FIELD_PREP(GFX10_TOTAL_LINES, plan->sample_lines) |
			FIELD_PREP(GFX10_GLOBAL_LINES, plan->segments[SPM_GLOBAL_SEGMENT].lines));
}

static void set_gfx11_sizes(struct pm4 *pm4, const struct spm_plan *plan)
{
	pm4_set(pm4, GFX11_SEGMENT_SIZE,
		FIELD_PREP(GFX11_TOTAL_LINES, plan->sample_lines) |
			FIELD_PREP(GFX11_GLOBAL_LINES, plan->segments[SPM_GLOBAL_SEGMENT].lines) |
			FIELD_PREP(GFX11_ENGINE_LINES, plan->segments[0].lines));
	pm4_set(pm4, GFX11_RING_WRPTR, 0);
}

#define GFX10_ROW \
	.stages = 0x7f, .engine_mux = 0x3721c, .global_mux = 0x37224, .set_sizes = set_gfx10_sizes
#define GFX11_ROW                                                                      \
	.stages = 0x55, .has_sqg = true, .engine_mux = 0x37228, .global_mux = 0x37220, \
	.set_sizes = set_gfx11_sizes

static const struct spm_registers {
	u32 stages;
	bool has_sqg;
	u32 engine_mux, global_mux; /* address registers of the multiplexers' RAM; data is next */
	void (*set_sizes)(struct pm4 *pm4, const struct spm_plan *plan);
	bool never_stop;    /* the SQ's counters would not start again */
	bool no_stop_event; /* like RADV, send no PERFCOUNTER_STOP event */
} registers[GENERATION_COUNT] = {
	[GFX10] = { GFX10_ROW, .never_stop = true },
	[GFX10_3] = { GFX10_ROW, .never_stop = true },
	[GFX11] = { GFX11_ROW, .no_stop_event = true },
	[GFX11_5] = { GFX11_ROW },
	[GFX12] = { GFX11_ROW },
};

static void load_mux(struct pm4 *pm4, const struct spm_segment *segment, u32 bank, u32 reg)
{
	if (!segment->even_words && !segment->odd_words)
		return;
	pm4_set(pm4, GRBM_GFX_INDEX, bank);
	for (u32 line = 0; line < segment->lines; line++) {
		pm4_set_banked(pm4, reg, line * LINE_DWORDS);
		pm4_feed(pm4, reg + 4, segment->selects[line], LINE_DWORDS);
	}
}

void spm_emit_setup(struct pm4 *pm4, const struct spm_plan *plan)
{
	const struct spm_registers *regs = &registers[pm4->generation];

	spm_emit_reset(pm4);
	pm4_set(pm4, SQ_PERFCOUNTER_CTRL, regs->stages);
	if (regs->has_sqg)
		pm4_set(pm4, SQG_PERFCOUNTER_CTRL, regs->stages);
	pm4_set(pm4, RLC_SPM_PERFMON_CNTL, FIELD_PREP(PERFMON_INTERVAL, plan->interval));
	pm4_set(pm4, RLC_SPM_RING_BASE_LO, (u32)plan->address);
	pm4_set(pm4, RLC_SPM_RING_BASE_HI, (u32)((plan->address & GPU_ADDRESS_MASK) >> 32));
	pm4_set(pm4, RLC_SPM_RING_SIZE, (u32)plan->ring_size);
	pm4_set(pm4, RLC_SPM_ACCUM_MODE, 0);
	regs->set_sizes(pm4, plan);

	for (u32 engine = 0; engine < MAX_ENGINES; engine++)
		load_mux(pm4, &plan->segments[engine],
			 GRBM_ALL_ARRAYS | GRBM_ALL_INSTANCES | FIELD_PREP(GRBM_ENGINE, engine),
			 regs->engine_mux);
	load_mux(pm4, &plan->segments[SPM_GLOBAL_SEGMENT], GRBM_BROADCAST, regs->global_mux);

	vec_for_each(write, &plan->writes) {
		if (write->reg == GRBM_GFX_INDEX)
			pm4_set(pm4, write->reg, write->value);
		else
			pm4_set_banked(pm4, write->reg, write->value);
	}
	pm4_set(pm4, GRBM_GFX_INDEX, GRBM_BROADCAST);
}

void spm_emit_start(struct pm4 *pm4)
{
	pm4_set(pm4, CP_PERFMON_CNTL, PERFMON_START);
	if (pm4->queue == QUEUE_GRAPHICS)
		pm4_event(pm4, EVENT_PERFCOUNTER_START);
	pm4_set(pm4, COMPUTE_PERFCOUNT_ENABLE, 1);
}

void spm_emit_stop(struct pm4 *pm4)
{
	const struct spm_registers *regs = &registers[pm4->generation];

	if (pm4->queue == QUEUE_GRAPHICS && !regs->no_stop_event)
		pm4_event(pm4, EVENT_PERFCOUNTER_STOP);
	pm4_set(pm4, COMPUTE_PERFCOUNT_ENABLE, 0);
	pm4_set(pm4, CP_PERFMON_CNTL, regs->never_stop ? PERFMON_START : PERFMON_STOP);
}

void spm_emit_reset(struct pm4 *pm4)
{
	pm4_set(pm4, CP_PERFMON_CNTL, PERFMON_RESET);
}
