/* SPDX-License-Identifier: MIT */
/* An instruction's length and class from its encoding: all that following a wave needs. */
#ifndef CODE_ISA_ISA_H
#define CODE_ISA_ISA_H

#include "capture/target.h"

/* The longest are gfx10's image instructions with a list of address registers. */
#define INSN_MAX_LENGTH 20

/* The most that an ordinary load or store moves for a lane. */
#define WIDEST_ACCESS_BYTES 16

enum insn_class {
	INSN_INVALID,  /* padding, or no known encoding */
	INSN_SILENT,   /* leaves no token in a trace: s_delay_alu, s_wait_alu */
	INSN_OPTIONAL, /* may or may not leave a token: s_waitcnt_depctr, s_barrier_wait */
	INSN_WAIT,     /* s_waitcnt and its kin, s_nop, s_sleep */
	INSN_BARRIER,  /* s_barrier */
	INSN_BRANCH,
	INSN_CALL, /* writes the PC: calls and returns */
	INSN_END,
	INSN_CONTROL,
	INSN_SALU,
	INSN_SMEM,
	INSN_VALU,
	INSN_MATRIX, /* MFMA and WMMA */
	INSN_LDS,
	INSN_FLAT, /* flat, global and scratch */
	INSN_VMEM, /* buffer and image */
	INSN_EXPORT,
	INSN_CLASS_COUNT,
};

enum insn_flag {
	INSN_UNCONDITIONAL = BIT(0),  /* a branch that is always taken */
	INSN_BARRIER_WAIT = BIT(1),   /* s_barrier_wait */
	INSN_SCALED_MATRIX = BIT(2),  /* gfx950: a scale and an MFMA that share one token */
	INSN_UNKNOWN_MATRIX = BIT(3), /* in no table, so @matrix_cycles is only the least of any */
	INSN_NO_OPERATION = BIT(4),   /* s_nop */
};

struct insn {
	u8 length;	  /* bytes; 4 if invalid */
	u8 class;	  /* enum insn_class */
	u8 flags;	  /* enum insn_flag */
	u8 matrix_cycles; /* how long an INSN_MATRIX keeps the matrix pipe busy */
	u8 access_bytes;  /* for each lane, of a vector-memory or LDS access; 0 for images */
	s16 immediate;	  /* of SOPP and SOPK; for a branch, words from its end to its target */
};

/* Decodes the instruction at @bytes. One that does not fit in @size is INSN_INVALID. */
struct insn isa_decode(const struct target *target, const u8 *bytes, size_t size);

/* Identifies an instruction's opcode, without its operands. Comparable only within a generation. */
u32 isa_operation(const struct target *target, const u8 *bytes, size_t size);

const char *insn_class_name(enum insn_class class);

#endif
