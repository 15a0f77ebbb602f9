// SPDX-License-Identifier: MIT
#include "capture/status.h"
#include "record/pm4/sqtt_registers.h"

u32 sqtt_unwanted_tokens(enum generation generation, u32 wanted)
{
	static const struct {
		u32 gfx9, rdna;
	} classes[TOKEN_CLASS_COUNT] = {
		[TOKENS_INSTRUCTIONS] = { BIT(10) | BIT(11) | BIT(13), BIT(2) | BIT(5) | BIT(8) },
		[TOKENS_EXECUTION] = { 0, BIT(0) | BIT(1) },
		[TOKENS_READINESS] = { 0, BIT(3) },
		[TOKENS_REGISTERS] = { BIT(2) | BIT(5) | BIT(15), BIT(6) },
		[TOKENS_EVENTS] = { BIT(7) | BIT(8) | BIT(9), BIT(7) },
	};
	u32 bits = 0;

	for (u32 i = 0; i < TOKEN_CLASS_COUNT; i++) {
		if (!(wanted & BIT(i)))
			bits |= generation == GFX9 ? classes[i].gfx9 : classes[i].rdna;
	}
	return bits;
}

static u64 first_page(const struct sqtt_engine *engine)
{
	return (engine->address & GPU_ADDRESS_MASK) / SQTT_PAGE_SIZE;
}

static u32 page_count(const struct sqtt_plan *plan)
{
	return (u32)(plan->buffer_size / SQTT_PAGE_SIZE);
}

static u32 control_value(enum generation generation, const struct sqtt_plan *plan, bool on)
{
	const struct sqtt_registers *regs = sqtt_registers_of(generation);
	u32 value = regs->control_bits | FIELD_PREP(status_layout_of(generation)->mode, on);

	if (generation == GFX9 && !on)
		return 0;
	if (generation == GFX9 && !plan->compute_only)
		value |= GFX9_MODE_GRAPHICS_STAGES;
	/* Cleared with the stop, so that the next tracer does not inherit it. */
	return plan->all_processes && on ? value | regs->all_vmids : value;
}

static void program_gfx9(struct pm4 *pm4, const struct sqtt_plan *plan,
			 const struct sqtt_engine *engine)
{
	const struct sqtt_registers *regs = sqtt_registers_of(GFX9);

	pm4_set(pm4, regs->base_high, (u32)(first_page(engine) >> 32));
	pm4_set(pm4, regs->base, (u32)first_page(engine));
	pm4_set(pm4, regs->size, page_count(plan));
	pm4_set(pm4, GFX9_CTRL, GFX9_CTRL_RESET_BUFFER);
	pm4_set(pm4, regs->mask,
		regs->mask_bits | FIELD_PREP(GFX9_MASK_CU, engine->cu) |
			FIELD_PREP(GFX9_MASK_ARRAY, engine->array) |
			FIELD_PREP(GFX9_MASK_ALL_VMIDS, plan->all_processes));
	pm4_set(pm4, regs->token_mask,
		regs->token_bits & ~sqtt_unwanted_tokens(GFX9, engine->tokens));
	pm4_set(pm4, GFX9_PERF_MASK, UINT32_MAX);
	pm4_set(pm4, GFX9_TOKEN_MASK2, UINT32_MAX);
	pm4_set(pm4, GFX9_HIWATER, GFX9_HIWATER_LEVEL);
	pm4_set(pm4, regs->status, 0);
}

static void program_rdna_masks(struct pm4 *pm4, const struct sqtt_plan *plan,
			       const struct sqtt_engine *engine)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

	pm4_set_banked(pm4, regs->mask,
		       regs->mask_bits | FIELD_PREP(MASK_SIMD, plan->simd) |
			       FIELD_PREP(MASK_WGP, engine->cu) |
			       FIELD_PREP(MASK_ARRAY, engine->array));
	pm4_set_banked(pm4, regs->token_mask,
		       regs->token_bits | sqtt_unwanted_tokens(pm4->generation, engine->tokens));
}

static void program_gfx10(struct pm4 *pm4, const struct sqtt_plan *plan,
			  const struct sqtt_engine *engine)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

	pm4_set_banked(pm4, regs->size,
		       FIELD_PREP(SIZE_PAGES, page_count(plan)) |
			       FIELD_PREP(SIZE_BASE_HIGH, first_page(engine) >> 32));
	pm4_set_banked(pm4, regs->base, (u32)first_page(engine));
	program_rdna_masks(pm4, plan, engine);
}

static void program_gfx12(struct pm4 *pm4, const struct sqtt_plan *plan,
			  const struct sqtt_engine *engine)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

	pm4_set_banked(pm4, regs->size, page_count(plan));
	pm4_set_banked(pm4, regs->base, (u32)first_page(engine));
	/* Unlike its predecessors, this field has room for the address's sign extension. */
	pm4_set_banked(pm4, regs->base_high,
		       (u32)(engine->address / SQTT_PAGE_SIZE >> 32) & GFX12_BASE_HIGH);
	pm4_set_banked(pm4, regs->write_pointer, 0);
	program_rdna_masks(pm4, plan, engine);
}

/* clang-format off */
#define GFX10_COMMON                                                                            \
	.base = 0x8d00, .size = 0x8d04, .write_pointer = 0x8d10, .mask = 0x8d14,                \
	.token_mask = 0x8d18, .control = 0x8d1c, .status = 0x8d20, .counter = 0x8d24,           \
	.clock_control = 0x37390,                                                               \
	.events = SPI_CONFIG_CNTL, .events_off = SPI_CONFIG_RDNA_PRIORITIES,                    \
	.events_on = SPI_CONFIG_SQG_EVENTS,                                                     \
	.mask_bits = MASK_SEVEN_STAGES, .all_vmids = CTRL_ALL_VMIDS, .program = program_gfx10
#define GFX11_COMMON                                                                            \
	.control = 0x367b0, .mask = 0x367b4, .token_mask = 0x367b8, .write_pointer = 0x367bc,   \
	.status = 0x367d0, .status2 = 0x367d4, .counter = 0x367e8, .mask_bits = MASK_FOUR_STAGES

static const struct sqtt_registers gfx9 = {
	.base = 0x30cc0, .size = 0x30cc4, .mask = 0x30cc8, .token_mask = 0x30ccc,
	.control = 0x30cd8, .base_high = 0x30cdc, .write_pointer = 0x30ce4, .status = 0x30ce8,
	.counter = 0x30cf0, .clock_control = 0x372fc,
	.events = SPI_CONFIG_CNTL, .events_off = SPI_CONFIG_GFX9_PRIORITIES,
	.events_on = SPI_CONFIG_SQG_EVENTS,
	.control_bits = GFX9_MODE_COMPUTE_STAGE | GFX9_MODE_AUTOFLUSH | GFX9_MODE_TC_PERF,
	.mask_bits = GFX9_MASK_ALL_SIMDS | GFX9_MASK_STALLS,
	.token_bits = GFX9_TOKENS_BUT_PERF | GFX9_TOKENS_ALL_REGISTERS,
	.program = program_gfx9,
};

static const struct sqtt_registers gfx10 = {
	GFX10_COMMON,
	.control_bits = CTRL_COMMON | CTRL_GFX10_STALLS | CTRL_UTIL_TIMER | CTRL_REALTIME_EVERY_4096,
	.token_bits = TOKENS_USUAL_REGISTERS | TOKENS_NO_PERF,
};

static const struct sqtt_registers gfx10_3 = {
	GFX10_COMMON, .status2 = 0x8d3c,
	.control_bits = CTRL_COMMON | CTRL_GFX10_STALLS | CTRL_UTIL_TIMER | CTRL_REALTIME_EVERY_4096 |
			CTRL_LOW_WATER | CTRL_AUTO_FLUSH,
	.token_bits = TOKENS_USUAL_REGISTERS | TOKENS_NO_PERF | TOKENS_BOTTOM_OF_PIPE,
};

static const struct sqtt_registers gfx11 = {
	GFX11_COMMON, .base = 0x367a0, .size = 0x367a4,
	.events = SPI_CONFIG_CNTL, .events_off = SPI_CONFIG_RDNA_PRIORITIES,
	.events_on = SPI_CONFIG_SQG_EVENTS,
	.control_bits = CTRL_COMMON | CTRL_GFX11_STALLS | CTRL_UTIL_TIMER | CTRL_REALTIME_EVERY_4096,
	.token_bits = TOKENS_USUAL_REGISTERS | TOKENS_BOTTOM_OF_PIPE,
	.all_vmids = CTRL_ALL_VMIDS, .detail_on_last_cu = true, .program = program_gfx10,
};

static const struct sqtt_registers gfx12 = {
	GFX11_COMMON, .size = 0x36798, .base = 0x3679c, .base_high = 0x367a0,
	.events = SPI_SQG_EVENT_CTL, .events_on = SPI_SQG_EVENTS,
	.control_bits = CTRL_COMMON | CTRL_GFX11_STALLS | CTRL_GFX12_UTIL_TIMER | CTRL_LOW_WATER,
	.token_bits = TOKENS_USUAL_REGISTERS | TOKENS_GFX12_BOTTOM_OF_PIPE |
		      TOKENS_GFX12_NO_BARRIER_WAITS | TOKENS_GFX12_NO_GRBM_COMPUTE_REGISTERS,
	.program = program_gfx12,
};
/* clang-format on */

const struct sqtt_registers *sqtt_registers_of(enum generation generation)
{
	static const struct sqtt_registers *const rows[GENERATION_COUNT] = {
		[GFX9] = &gfx9,	  [GFX10] = &gfx10,   [GFX10_3] = &gfx10_3,
		[GFX11] = &gfx11, [GFX11_5] = &gfx11, [GFX12] = &gfx12,
	};

	return rows[generation];
}

bool sqtt_choose_cu(struct sqtt_engine *plan, const struct device *device, u32 engine, u32 wanted)
{
	u32 cus_per_unit = target_is_rdna(device->target) ? 2 : 1;
	u32 mask;

	plan->array = device->cu_mask[engine][0] ? 0 : 1;
	mask = device->cu_mask[engine][plan->array];
	if (wanted != NO_INDEX) {
		plan->cu = wanted;
		return wanted < 32 / cus_per_unit && (mask & BIT(wanted * cus_per_unit));
	}
	if (sqtt_registers_of(device->target->generation)->detail_on_last_cu)
		plan->cu = (u32)(31 - __builtin_clz(mask)) / cus_per_unit;
	else
		plan->cu = (u32)__builtin_ctz(mask) / cus_per_unit;
	return true;
}

/*
 * Fusing off render backends breaks the handshake on Navi 23, Van Gogh, Navi 24 and Rembrandt. Mesa
 * (has_sqtt_rb_harvest_bug) and PAL (waBadSqttFinishResults) wait for idle there instead.
 */
bool sqtt_has_bad_finish(const struct target *target)
{
	static const char *const names[] = { "gfx1032", "gfx1033", "gfx1034", "gfx1035" };

	return array_find(name, names, !strcmp(target->name, *name));
}

/* The register also holds wave priorities. AMD traces an Instinct without touching it. */
static void set_events(struct pm4 *pm4, const struct sqtt_plan *plan, bool on)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

	if (!plan || !plan->compute_only)
		pm4_set(pm4, regs->events, regs->events_off | (on ? regs->events_on : 0));
}

void sqtt_emit_wake(struct pm4 *pm4, const struct sqtt_plan *plan)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

	if (regs->clock_control)
		pm4_set(pm4, regs->clock_control, 1);
	set_events(pm4, plan, true);
}

void sqtt_emit_sleep(struct pm4 *pm4, const struct sqtt_plan *plan)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

	set_events(pm4, plan, false);
	if (regs->clock_control)
		pm4_set(pm4, regs->clock_control, 0);
}

static void select_engine(struct pm4 *pm4, u32 engine)
{
	pm4_set(pm4, GRBM_GFX_INDEX, GRBM_ALL_INSTANCES | FIELD_PREP(GRBM_ENGINE, engine));
}

void sqtt_emit_start(struct pm4 *pm4, const struct sqtt_plan *plan)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

	for_each_engine(engine, plan->engine_mask) {
		select_engine(pm4, engine);
		regs->program(pm4, plan, &plan->engines[engine]);
		pm4_set_banked(pm4, regs->control, control_value(pm4->generation, plan, true));
	}
	pm4_set(pm4, GRBM_GFX_INDEX, GRBM_BROADCAST);
	if (pm4->queue == QUEUE_GRAPHICS)
		pm4_event(pm4, EVENT_THREAD_TRACE_START);
	else
		pm4_set(pm4, COMPUTE_THREAD_TRACE_ENABLE, 1);
}

static void store_status(struct pm4 *pm4, u64 address)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);

#define store(field) \
	pm4_store_register(pm4, address + offsetof(struct trace_status, field), regs->field)
	store(write_pointer);
	store(status);
	store(counter);
	store(control);
	if (regs->status2)
		store(status2);
#undef store
}

void sqtt_emit_stop(struct pm4 *pm4, const struct sqtt_plan *plan, u64 statuses)
{
	const struct sqtt_registers *regs = sqtt_registers_of(pm4->generation);
	const struct status_layout *fields = status_layout_of(pm4->generation);

	if (pm4->queue == QUEUE_GRAPHICS)
		pm4_event(pm4, EVENT_THREAD_TRACE_STOP);
	else
		pm4_set(pm4, COMPUTE_THREAD_TRACE_ENABLE, 0);
	if (!plan->compute_only)
		pm4_event(pm4, EVENT_THREAD_TRACE_FINISH);
	if (plan->bad_finish)
		pm4_drain(pm4);

	for_each_engine(engine, plan->engine_mask) {
		select_engine(pm4, engine);
		/* Mesa waits for FINISH_DONE, but that never comes on a unit that is off already. */
		if (pm4->generation >= GFX10 && !plan->bad_finish)
			pm4_wait_until_clear(pm4, regs->status, fields->finish_pending);
		pm4_set_banked(pm4, regs->control, control_value(pm4->generation, plan, false));
		/* An Instinct gets no finish event, and AMD's own stop there never tests BUSY. */
		if (plan->compute_only)
			pm4_drain(pm4);
		else
			pm4_wait_until_clear(pm4, regs->status, fields->busy);
		store_status(pm4, statuses + engine * sizeof(struct trace_status));
	}
	pm4_set(pm4, GRBM_GFX_INDEX, GRBM_BROADCAST);
}
