/* SPDX-License-Identifier: MIT */
/* gfx9's tokens and their clock. Tokens are one to four 16-bit words, and follow without gaps. */
#ifndef DECODE_GFX9_TOKEN_H
#define DECODE_GFX9_TOKEN_H

#include "decode/decoder.h"

#define GFX9_WORD 2

/* The clock moves in steps of four cycles, in each of which every SIMD has one turn to issue. */
#define GFX9_STEP 4

#define GFX9_SIMDS 4
#define GFX9_SLOTS 10

enum gfx9_type {
	GFX9_MISC,
	GFX9_TIMESTAMP,
	GFX9_REG,
	GFX9_WAVE_START,
	GFX9_WAVE_ALLOC,
	GFX9_REG_CS_PRIV,
	GFX9_WAVE_END,
	GFX9_EVENT,
	GFX9_EVENT_CS,
	GFX9_EVENT_GFX1,
	GFX9_INST,
	GFX9_INST_PC,
	GFX9_SHADER_DATA,
	GFX9_ISSUE,
	GFX9_PERF,
	GFX9_REG_CS,
	GFX9_TYPE_COUNT,
};

/* A field of at most 32 bits. */
#define gfx9_field(mask, token) ((u32)FIELD_GET(mask, token))

#define GFX9_TYPE GENMASK_ULL(3, 0)
#define GFX9_DELTA BIT_ULL(4) /* in all but MISC and TIMESTAMP */

#define GFX9_MISC_DELTA GENMASK_ULL(11, 4)
#define GFX9_MISC_ARRAY BIT_ULL(12)
#define GFX9_MISC_KIND GENMASK_ULL(15, 13)

enum gfx9_misc_kind {
	GFX9_MISC_TIME = 0,
	GFX9_MISC_TIME_RESET = 1,
	GFX9_MISC_DATA_LOST = 2,
	GFX9_MISC_CONTEXT_SAVE = 6,
};

#define GFX9_TIMESTAMP_CYCLES GENMASK_ULL(63, 16)

/* In REG, REG_CS and REG_CS_PRIV. */
#define GFX9_REG_PIPE GENMASK_ULL(6, 5)
#define GFX9_REG_ME GENMASK_ULL(8, 7)

#define GFX9_REG_DROPPED BIT_ULL(9)
#define GFX9_REG_CLASS GENMASK_ULL(12, 10)
#define GFX9_REG_IS_WRITE BIT_ULL(15)
#define GFX9_REG_ADDRESS GENMASK_ULL(31, 16)
#define GFX9_REG_VALUE GENMASK_ULL(63, 32)

#define GFX9_REG_CS_REGISTER GENMASK_ULL(15, 9)
#define GFX9_REG_CS_VALUE GENMASK_ULL(47, 16)

/* Where a wave is, in the WAVE tokens and SHADER_DATA. PERF has the first two. */
#define GFX9_PLACE GENMASK_ULL(15, 5)
#define GFX9_PLACE_ARRAY BIT_ULL(5)
#define GFX9_PLACE_CU GENMASK_ULL(9, 6)
#define GFX9_PLACE_SLOT GENMASK_ULL(13, 10)
#define GFX9_PLACE_SIMD GENMASK_ULL(15, 14)

#define GFX9_START_PIPE GENMASK_ULL(17, 16)
#define GFX9_START_ME BIT_ULL(18)
#define GFX9_START_SOURCE GENMASK_ULL(20, 19) /* 0 for the eight compute pipes */
#define GFX9_START_LANES GENMASK_ULL(28, 22)
#define GFX9_START_GROUP GENMASK_ULL(31, 29)

#define GFX9_EVENT_STAGE GENMASK_ULL(8, 6)
#define GFX9_EVENT_NUMBER GENMASK_ULL(15, 10)

/* In INST and INST_PC. The SIMD and slot together number a wave's track. */
#define GFX9_INST_SLOT GENMASK_ULL(8, 5)
#define GFX9_INST_SIMD GENMASK_ULL(10, 9)
#define GFX9_INST_TRACK (GFX9_INST_SIMD | GFX9_INST_SLOT)
#define GFX9_TRACKS_PER_SIMD 16

#define GFX9_INST_OP GENMASK_ULL(15, 11)

enum gfx9_op {
	GFX9_OP_SMEM_READ = 0,
	GFX9_OP_SALU_32 = 1,
	GFX9_OP_VMEM_READ = 2,
	GFX9_OP_VMEM_WRITE = 3,
	GFX9_OP_FLAT_WRITE = 4,
	GFX9_OP_VALU_32 = 5,
	GFX9_OP_LDS = 6,
	GFX9_OP_PC = 7,
	GFX9_OP_EXPORT_GDS = 8,
	GFX9_OP_EXPORT = 9,
	GFX9_OP_GRANT_COLOUR = 10,
	GFX9_OP_GRANT_POSITION = 11,
	GFX9_OP_JUMP = 12,
	GFX9_OP_NEXT = 13,
	GFX9_OP_FLAT_READ = 14,
	GFX9_OP_MESSAGE = 15,
	GFX9_OP_SMEM_WRITE = 16,
	GFX9_OP_SALU_64 = 17,
	GFX9_OP_VALU_64 = 18,
	GFX9_OP_MATRIX = 28,
	GFX9_OP_TRAP = 29,
	GFX9_OP_COUNT = 32,
};

#define GFX9_PC_TRAP_ERROR BIT_ULL(15)
#define GFX9_PC_DWORD GENMASK_ULL(63, 16)

#define GFX9_DATA_VALUE GENMASK_ULL(47, 16)

#define GFX9_ISSUE_SIMD GENMASK_ULL(6, 5)
#define GFX9_ISSUE_CODES GENMASK_ULL(27, 8) /* one for each slot */
#define GFX9_CODE_BITS 2
#define GFX9_CODE_MASK GENMASK(GFX9_CODE_BITS - 1, 0)

enum gfx9_code {
	GFX9_CODE_NOTHING,
	GFX9_CODE_STALLED,
	GFX9_CODE_ISSUED,    /* an INST will say what it was */
	GFX9_CODE_IMMEDIATE, /* done at once, such as the end of a wait; no INST follows */
};

/* The bit of each code that both ways of issuing set. */
#define GFX9_CODES_ISSUING 0xaaaaaU

#define GFX9_PERF_BANK GENMASK_ULL(11, 10)
#define GFX9_PERF_COUNT(n) GENMASK_ULL(24 + 13 * (n), 12 + 13 * (n))

/* How far after a time reset its TIMESTAMP is looked for. Real traces have it within 20 bytes. */
#define GFX9_LOOK_AHEAD 256

struct gfx9_clock {
	u64 now;
	u64 base; /* a TIMESTAMP's value at time 0 */
	bool has_base;
};

u32 gfx9_token_size(enum gfx9_type type);

/*
 * Reads the token at byte @at of the window, moves @clock to its time, and gives its size.
 * That is 0 if the window must slide first, or the stream has no further whole token.
 */
u32 gfx9_read_token(const struct trace_input *input, size_t at, struct gfx9_clock *clock,
		    u64 *token);

int gfx9_list_tokens(struct trace_input *input, token_consumer *consume, void *context,
		     struct diag *diag);

#endif
