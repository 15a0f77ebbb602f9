// SPDX-License-Identifier: MIT
/* The tokens of gfx10 to gfx12. */
#include "traces/encoder.h"

#define G10 (BIT(GFX10) | BIT(GFX10_3))
#define G11 (BIT(GFX11) | BIT(GFX11_5))
#define G12 BIT(GFX12)
#define ALL (G10 | G11 | G12)

#define TICK_LEAST 4
#define TICK_MOST UINT64_C(19)
#define STAMP_MOST GENMASK_ULL(35, 0)
#define GFX10_STAMP_TIME 1
#define GFX10_STAMP_REALTIME 2
#define INITIATOR_DISPATCH 2
#define FULL_WAVE32 127
/* Compute registers, in dwords from COMPUTE_DISPATCH_INITIATOR. */
#define COMPUTE_DISPATCH_END 0x7e
#define COMPUTE_EVENT 0xff
#define EVENT_THREAD_TRACE_MARKER 0x35
/* The field "unit" of alu_exec, which is a mask, and of mem_exec. */
#define UNIT_SCALAR BIT(0)
#define UNIT_VECTOR BIT(1)
#define UNIT_LDS 0
#define UNIT_MEMORY 2

enum op {
	OP_SALU = 0,
	OP_SMEM = 1,
	OP_TAKEN = 3,
	OP_NOT_TAKEN = 4,
	OP_MESSAGE = 9,
	OP_BARRIER = 19,
	OP_GLOBAL = 36,
	OP_LDS = 42,
	OP_BUFFER = 47,
};

/* clang-format off */
#define HEADER(version) USUALLY("version", 12, 7, version), F("simd", 14, 13), F("wgp", 17, 15), \
	F("sa", 19, 19), F("dp", 31, 28), F("derate", 35, 33)
#define START_OLD F("sa", 7, 7), F("simd", 9, 8), F("wgp", 12, 10), F("slot", 17, 13), \
	F("queue", 20, 18), F("pipe", 22, 21), USUALLY("me", 23, 23, 1), F("dispatcher", 24, 24), \
	USUALLY("count", 31, 25, FULL_WAVE32)
#define START_NEW F("sa", 7, 7), F("simd", 9, 8), F("wgp", 13, 10), F("slot", 19, 15), \
	F("pipe", 21, 20), USUALLY("me", 22, 22, 1), USUALLY("count", 31, 25, FULL_WAVE32)
#define PLACE_OLD F("sa", 8, 8), F("simd", 10, 9), F("wgp", 13, 11), F("slot", 19, 15)
#define DATA_NEW F("sa", 10, 10), F("simd", 12, 11), F("wgp", 16, 13), F("slot", 21, 17)
#define EVENT F("bottom", 11, 11), F("pipe", 15, 14), USUALLY("me", 17, 16, 1), F("event", 23, 18)

static const struct token_layout tokens[] = {
	/* name        in         bits  prefix  delta */
	{ "pad",        ALL,        4,  0x00,  0, 0, NONE },
	{ "tick",       ALL,        8,  0x08,  0, 0, { F("extra", 7, 4) } },
	{ "stamp",      G10,       64,  0x01,  0, 0, { F("kind", 15, 14), F("value", 63, 16) } },
	{ "stamp",      G11,       48,  0x01,  0, 0, { F("lost", 8, 8), F("realtime", 9, 9), F("value", 47, 12) } },
	{ "stamp",      G12,       64,  0x01,  0, 0, { F("realtime", 7, 7), F("lost", 8, 8), F("value", 63, 12) } },
	{ "header",     G10,       64,  0x11,  0, 0, { HEADER(2) } },
	{ "header",     G11,       64,  0x11,  0, 0, { HEADER(3) } },
	{ "header",     G12,       64,  0x11,  0, 0, { HEADER(4), F("double_buffer", 43, 43),
						       USUALLY("no_barrier_wait", 59, 59, 1) } },
	{ "status",     ALL,       24,  0x51, 15, 7, { F("lost", 16, 16), F("save", 19, 19), F("stall", 21, 20),
						       F("throttle", 23, 22) } },
	{ "inst",       G10 | G11, 20,  0x02,  6, 4, { F("wave64", 7, 7), F("slot", 12, 8), F("op", 19, 13) } },
	{ "inst",       G12,       20,  0x02,  5, 3, { F("wave64", 6, 6), F("slot", 11, 7), F("op", 19, 12) } },
	{ "valu",       ALL,       12,  0x03,  5, 3, { F("wave64", 6, 6), F("slot", 11, 7) } },
	{ "immed",      ALL,       12,  0x0d,  6, 4, { F("slot", 11, 7) } },
	{ "immed_mask", ALL,       24,  0x04,  7, 5, { F("mask", 23, 8) } },
	{ "ready",      ALL,       24,  0x14,  7, 5, { F("mask", 23, 8) } },
	{ "pc",         G10 | G11, 64,  0x21, 10, 8, { F("slot", 15, 11), ADDRESS("pc", 61, 16), F("error", 62, 62) } },
	{ "pc",         G12,       72,  0x21, 10, 8, { F("slot", 15, 11), ADDRESS("pc", 70, 16), F("error", 71, 71) } },
	{ "alu_exec",   ALL,        8,  0x0e,  5, 4, { F("unit", 7, 6) } },
	{ "mem_exec",   ALL,        8,  0x0f,  5, 4, { F("unit", 7, 6) } },
	{ "start",      G10 | G11, 32,  0x0c,  6, 5, { START_OLD } },
	{ "start",      G12,       32,  0x0c,  6, 5, { START_NEW } },
	{ "start_ext",  G10 | G11, 48,  0x1c,  6, 5, { START_OLD, F("extra", 47, 32) } },
	{ "start_ext",  G12,       40,  0x1c,  6, 5, { START_NEW, F("extra", 39, 32) } },
	{ "alloc",      G10 | G11, 20,  0x05,  7, 5, NONE },
	{ "alloc",      G12,       24,  0x05,  7, 5, NONE },
	{ "end",        G10 | G11, 20,  0x15,  7, 5, { PLACE_OLD } },
	{ "end",        G12,       20,  0x15,  7, 5, { F("sa", 8, 8), F("simd", 10, 9), F("wgp", 14, 11), F("slot", 19, 15) } },
	{ "reg",        ALL,       64,  0x09,  6, 4, { F("pipe", 8, 7), USUALLY("me", 10, 9, 1), F("compute", 15, 15),
						       F("reg", 31, 16), F("value", 63, 32) } },
	{ "initiator",  ALL,       64,  0x71,  9, 7, { F("vmid", 13, 10), F("pipe", 15, 14), USUALLY("me", 17, 16, 1),
						       F("type", 19, 18), F("value", 51, 20) } },
	{ "event",      ALL,       24,  0x61, 10, 8, { EVENT } },
	{ "event_sync", ALL,       32,  0xe1, 10, 8, { EVENT } },
	{ "util",       G10,       64,  0x31,  8, 7, NONE },
	{ "util",       G11 | G12, 48,  0x31,  8, 7, NONE },
	{ "data",       G10 | G11, 52,  0x06,  7, 5, { PLACE_OLD, F("discard", 14, 14), F("value", 51, 20) } },
	{ "data_short", G10 | G11, 28,  0x16,  7, 5, { PLACE_OLD, F("discard", 14, 14), F("value", 27, 20) } },
	{ "data",       G12,       56,  0x06,  9, 7, { DATA_NEW, F("value", 53, 22), F("privileged", 55, 54) } },
	{ "data_short", G12,       32,  0x46,  9, 7, { DATA_NEW, F("value", 29, 22), F("privileged", 31, 30) } },
	{ "lanes1",     G12,       24,  0x66,  9, 7, NONE },
	{ "lanes3",     G12,       48,  0x16,  8, 6, NONE },
	{ 0 },
};
/* clang-format on */

static bool is_gfx10(const struct encoder *encoder)
{
	return BIT(encoder->target->generation) & G10;
}

static void pass_time(struct encoder *encoder, u64 room)
{
	while (encoder->time - encoder->clock > room && !encoder->error) {
		u64 gap = encoder->time - encoder->clock, step;

		if (gap >= TICK_LEAST && gap <= TICK_MOST + room) {
			step = min(gap, TICK_MOST);
			emit_untimed(encoder, "tick", FIELDS({ "extra", step - TICK_LEAST }));
		} else {
			step = min(gap, STAMP_MOST);
			emit_untimed(encoder, "stamp",
				     is_gfx10(encoder) ? FIELDS({ "kind", GFX10_STAMP_TIME },
								{ "value", step })
						       : FIELDS({ "value", step }));
		}
		encoder->clock += step;
	}
}

static void write_compute_register(struct encoder *encoder, const struct launch *launch, u32 reg,
				   u64 value)
{
	emit_token(encoder, "reg",
		   FIELDS({ "me", launch->me }, { "pipe", launch->pipe }, { "compute", 1 },
			  { "reg", reg }, { "value", value }));
}

static void initiate(struct encoder *encoder, const struct launch *launch, u32 initiator)
{
	emit_token(encoder, "initiator",
		   FIELDS({ "me", launch->me }, { "pipe", launch->pipe },
			  { "type", INITIATOR_DISPATCH }, { "value", initiator }));
}

static void stall(struct encoder *encoder, u32 slot)
{
	emit_token(encoder, "ready", FIELDS({ "mask", BIT(slot) }));
}

static void issue(struct encoder *encoder, u32 slot, struct insn insn, bool taken)
{
	static const u8 ops[INSN_CLASS_COUNT] = {
		[INSN_BARRIER] = OP_BARRIER, [INSN_BRANCH] = OP_NOT_TAKEN,
		[INSN_CONTROL] = OP_MESSAGE, [INSN_SALU] = OP_SALU,
		[INSN_SMEM] = OP_SMEM,	     [INSN_LDS] = OP_LDS,
		[INSN_FLAT] = OP_GLOBAL,     [INSN_VMEM] = OP_BUFFER,
	};

	if (insn.class == INSN_VALU || insn.class == INSN_MATRIX)
		emit_token(encoder, "valu", FIELDS({ "slot", slot }));
	else if (insn.class == INSN_WAIT ||
		 (insn.class == INSN_OPTIONAL && !(insn.flags & INSN_BARRIER_WAIT)))
		emit_token(encoder, "immed", FIELDS({ "slot", slot }));
	else if (insn.class != INSN_OPTIONAL && insn.class != INSN_END)
		emit_token(encoder, "inst",
			   FIELDS({ "slot", slot }, { "op", taken ? OP_TAKEN : ops[insn.class] }));
}

static void stamp_realtime(struct encoder *encoder, u64 value)
{
	emit_token(encoder, "stamp",
		   is_gfx10(encoder) ? FIELDS({ "kind", GFX10_STAMP_REALTIME }, { "value", value })
				     : FIELDS({ "realtime", 1 }, { "value", value }));
}

static void execute(struct encoder *encoder, u32 units)
{
	u32 alus = (units & BIT(EXEC_SCALAR) ? UNIT_SCALAR : 0) |
		   (units & BIT(EXEC_VECTOR) ? UNIT_VECTOR : 0);

	if (alus)
		emit_token(encoder, "alu_exec", FIELDS({ "unit", alus }));
	if (units & BIT(EXEC_LDS))
		emit_token(encoder, "mem_exec", FIELDS({ "unit", UNIT_LDS }));
	if (units & BIT(EXEC_MEMORY))
		emit_token(encoder, "mem_exec", FIELDS({ "unit", UNIT_MEMORY }));
}

/* The hardware's own write, then the event that drivers send after each dispatch. */
static void end_launch(struct encoder *encoder, const struct launch *launch)
{
	write_compute_register(encoder, launch, COMPUTE_DISPATCH_END, 0);
	write_compute_register(encoder, launch, COMPUTE_EVENT, EVENT_THREAD_TRACE_MARKER);
	if (encoder->target->generation < GFX12)
		emit_token(encoder, "event",
			   FIELDS({ "me", launch->me }, { "pipe", launch->pipe },
				  { "event", EVENT_THREAD_TRACE_MARKER }));
}

const struct dialect rdna_dialect = {
	.tokens = tokens,
	.unit_field = "wgp",
	.cycles_per_step = 1,
	.pass_time = pass_time,
	.write_compute_register = write_compute_register,
	.initiate = initiate,
	.stall = stall,
	.issue = issue,
	.stamp_realtime = stamp_realtime,
	.execute = execute,
	.end_launch = end_launch,
};
