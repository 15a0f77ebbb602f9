// SPDX-License-Identifier: MIT
/* The tokens of gfx9. */
#include <stdio.h>

#include "traces/encoder.h"

#define G9 BIT(GFX9)
#define CYCLES_PER_STEP 4
#define MISC_DELTA_MOST UINT64_C(255)
#define COMPUTE_DISPATCH_INITIATOR 0

enum issue_code {
	ISSUE_STALLED = 1,
	ISSUE_ISSUED = 2,
	ISSUE_IMMEDIATE = 3,
};

enum op {
	OP_SMEM = 0,
	OP_SALU = 1,
	OP_VMEM = 2,
	OP_VALU = 5,
	OP_LDS = 6,
	OP_TAKEN = 12,
	OP_NOT_TAKEN = 13,
	OP_FLAT = 14,
	OP_MESSAGE = 15,
	OP_SALU_LONG = 17,
	OP_VALU_LONG = 18,
	OP_MATRIX = 28,
};

/* clang-format off */
#define PLACE F("sa", 5, 5), F("cu", 9, 6), F("slot", 13, 10), F("simd", 15, 14)
#define QUEUE F("pipe", 6, 5), USUALLY("me", 8, 7, 1)
#define REG_CS QUEUE, F("reg", 15, 9), F("value", 47, 16)
#define EVENT F("sa", 5, 5), F("stage", 8, 6), F("event", 15, 10)
#define SLOT(n) F("slot" #n, 9 + 2 * (n), 8 + 2 * (n))

static const struct token_layout tokens[] = {
	/* name          bits prefix delta */
	/* The word that capturing software puts first. */
	{ "header",     G9, 64, 0x11, 0, 0, { USUALLY("version", 15, 13, 4), USUALLY("simds", 19, 16, 0xf),
					      F("cu", 23, 20), F("engine", 31, 26) } },
	{ "misc",       G9, 16,  0, 11, 4, { F("sa", 12, 12), F("kind", 15, 13) } },
	{ "tick",       G9, 16,  0,  0, 0, { F("steps", 11, 4) } },
	{ "timestamp",  G9, 64,  1,  0, 0, { F("value", 63, 16) } },
	{ "reg",        G9, 64,  2,  4, 4, { QUEUE, F("dropped", 9, 9), USUALLY("class", 12, 10, 3),
					     USUALLY("write", 15, 15, 1), F("reg", 31, 16), F("value", 63, 32) } },
	{ "start",      G9, 32,  3,  4, 4, { PLACE, F("pipe", 17, 16), F("me_index", 18, 18), F("source", 20, 19),
					     USUALLY("count", 28, 22, 64), F("group", 31, 29) } },
	{ "alloc",      G9, 16,  4,  4, 4, { PLACE } },
	{ "reg_priv",   G9, 48,  5,  4, 4, { REG_CS } },
	{ "end",        G9, 16,  6,  4, 4, { PLACE } },
	{ "event",      G9, 16,  7,  4, 4, { EVENT } },
	{ "event_cs",   G9, 16,  8,  4, 4, { EVENT } },
	{ "event_gfx1", G9, 16,  9,  4, 4, { EVENT } },
	{ "inst",       G9, 16, 10,  4, 4, { F("slot", 8, 5), F("simd", 10, 9), F("op", 15, 11) } },
	{ "pc",         G9, 64, 11,  4, 4, { F("slot", 8, 5), F("simd", 10, 9), F("error", 15, 15), ADDRESS("pc", 63, 16) } },
	{ "data",       G9, 48, 12,  4, 4, { PLACE, F("value", 47, 16) } },
	{ "issue",      G9, 32, 13,  4, 4, { F("simd", 6, 5), SLOT(0), SLOT(1), SLOT(2), SLOT(3), SLOT(4),
					     SLOT(5), SLOT(6), SLOT(7), SLOT(8), SLOT(9) } },
	{ "perf",       G9, 64, 14,  4, 4, { F("sa", 5, 5), F("cu", 9, 6), F("bank", 11, 10), F("count0", 24, 12),
					     F("count1", 37, 25), F("count2", 50, 38), F("count3", 63, 51) } },
	{ "reg_cs",     G9, 48, 15,  4, 4, { REG_CS } },
	{ 0 },
};
/* clang-format on */

static void pass_time(struct encoder *encoder, u64 room)
{
	while ((encoder->time - encoder->clock) / CYCLES_PER_STEP > room && !encoder->error) {
		u64 steps = min((encoder->time - encoder->clock) / CYCLES_PER_STEP,
				MISC_DELTA_MOST);

		emit_untimed(encoder, "tick", FIELDS({ "steps", steps }));
		encoder->clock += steps * CYCLES_PER_STEP;
	}
}

static void write_compute_register(struct encoder *encoder, const struct launch *launch, u32 reg,
				   u64 value)
{
	emit_token(encoder, "reg_cs",
		   FIELDS({ "me", launch->me }, { "pipe", launch->pipe }, { "reg", reg },
			  { "value", value }));
}

static void initiate(struct encoder *encoder, const struct launch *launch, u32 initiator)
{
	write_compute_register(encoder, launch, COMPUTE_DISPATCH_INITIATOR, initiator);
}

static void emit_issue(struct encoder *encoder, u32 slot, enum issue_code code)
{
	char name[sizeof("slot4294967295")];

	snprintf(name, sizeof(name), "slot%u", slot);
	emit_token(encoder, "issue", FIELDS({ name, code }));
}

static void stall(struct encoder *encoder, u32 slot)
{
	emit_issue(encoder, slot, ISSUE_STALLED);
}

static void issue(struct encoder *encoder, u32 slot, struct insn insn, bool taken)
{
	/* For an instruction of one dword, and for a longer one. */
	static const u8 ops[INSN_CLASS_COUNT][2] = {
		[INSN_BRANCH] = { OP_NOT_TAKEN, OP_NOT_TAKEN },
		[INSN_END] = { OP_MESSAGE, OP_MESSAGE },
		[INSN_SALU] = { OP_SALU, OP_SALU_LONG },
		[INSN_SMEM] = { OP_SMEM, OP_SMEM },
		[INSN_VALU] = { OP_VALU, OP_VALU_LONG },
		[INSN_MATRIX] = { OP_MATRIX, OP_MATRIX },
		[INSN_LDS] = { OP_LDS, OP_LDS },
		[INSN_FLAT] = { OP_FLAT, OP_FLAT },
		[INSN_VMEM] = { OP_VMEM, OP_VMEM },
	};

	if (insn.class == INSN_WAIT || insn.class == INSN_BARRIER || insn.class == INSN_CONTROL) {
		emit_issue(encoder, slot, ISSUE_IMMEDIATE);
		return;
	}
	emit_issue(encoder, slot, ISSUE_ISSUED);
	emit_token(encoder, "inst",
		   FIELDS({ "slot", slot },
			  { "op", taken ? OP_TAKEN : ops[insn.class][insn.length > sizeof(u32)] }));
}

const struct dialect gfx9_dialect = {
	.tokens = tokens,
	.unit_field = "cu",
	.cycles_per_step = CYCLES_PER_STEP,
	.pass_time = pass_time,
	.write_compute_register = write_compute_register,
	.initiate = initiate,
	.stall = stall,
	.issue = issue,
};
