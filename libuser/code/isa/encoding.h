/* SPDX-License-Identifier: MIT */
/* Instruction formats and their opcodes, on which the rest of this folder builds. */
#ifndef CODE_ISA_ENCODING_H
#define CODE_ISA_ENCODING_H

#include "capture/target.h"

#define WORD_SIZE 4

/* Generations that share their encodings. */
enum isa_family {
	ISA_GFX9,
	ISA_GFX10,
	ISA_GFX11,
	ISA_GFX12,
	ISA_FAMILY_COUNT,
};

/* Sets of families, for table rows. */
#define ON_GFX9 BIT(ISA_GFX9)
#define ON_GFX10 BIT(ISA_GFX10)
#define ON_GFX11 BIT(ISA_GFX11)
#define ON_GFX12 BIT(ISA_GFX12)
#define UP_TO_GFX10 (ON_GFX9 | ON_GFX10)
#define UP_TO_GFX11 (UP_TO_GFX10 | ON_GFX11)
#define FROM_GFX11 (ON_GFX11 | ON_GFX12)
#define FROM_GFX10 (ON_GFX10 | FROM_GFX11)
#define ON_ALL (ON_GFX9 | FROM_GFX10)

/* As AMD's instruction set manuals name them. */
enum insn_format {
	FORMAT_UNKNOWN,
	FORMAT_SOPP,
	FORMAT_SOPC,
	FORMAT_SOP1,
	FORMAT_SOPK,
	FORMAT_SOP2,
	FORMAT_SMEM,
	FORMAT_VOP, /* VOP2, two of whose opcodes stand for VOP1 and VOPC */
	FORMAT_VOP3,
	FORMAT_VOP3P,
	FORMAT_VOPD,
	FORMAT_VINTERP,
	FORMAT_LDSDIR,
	FORMAT_DS,
	FORMAT_FLAT,
	FORMAT_MUBUF, /* and gfx12's VBUFFER */
	FORMAT_MTBUF,
	FORMAT_MIMG, /* and gfx12's VIMAGE */
	FORMAT_VSAMPLE,
	FORMAT_EXP,
	FORMAT_COUNT,
};

#define SCALAR_IMMEDIATE GENMASK(15, 0)

struct encoding {
	enum isa_family family;
	enum insn_format format;
	u32 opcode;
	u32 length;   /* bytes, with literals and address words */
	u32 words[2]; /* the second is 0 where the bytes end */
};

/* Opcodes @first to @last of one format. */
struct opcode_range {
	u8 families;
	u8 format;
	u16 first, last;
};

static inline bool encoding_in(const struct encoding *encoding, const struct opcode_range *range)
{
	return encoding->format == range->format && (range->families & BIT(encoding->family)) &&
	       encoding->opcode >= range->first && encoding->opcode <= range->last;
}

static inline bool encoding_among(const struct encoding *encoding,
				  const struct opcode_range *ranges, size_t count)
{
	return find_first(range, ranges, count, encoding_in(encoding, range));
}

/* Parses the instruction at @bytes. One that does not fit in @size has FORMAT_UNKNOWN. */
struct encoding encoding_of(const struct target *target, const u8 *bytes, size_t size);

/* The opcode of a VOP1 or VOPC instruction, or of a VOPD's second half; else 0. */
u32 encoding_inner_opcode(const struct encoding *encoding);

enum isa_family isa_family_of(const struct target *target);

enum memory_operation {
	MEMORY_OTHER,
	MEMORY_LOAD,
	MEMORY_STORE,
	MEMORY_ATOMIC,
	MEMORY_BVH, /* gfx12's ray tracing, which has a counter of its own */
	MEMORY_WRITE_BACK,
	MEMORY_MESSAGE,
	MEMORY_UNCOUNTED, /* cannot be waited for */
	MEMORY_COUNT,
};

enum memory_operation memory_operation_of(const struct encoding *encoding);

/* As struct insn has it. */
u8 access_bytes(const struct encoding *encoding);

#define LEAST_MATRIX_CYCLES 8

/* Whether its opcode lies among those that are set aside for matrix instructions. */
bool is_matrix_opcode(const struct encoding *encoding);

/* The cycles for which it keeps the matrix pipe busy; 0 if @target has no such instruction. */
u8 matrix_cycles(const struct target *target, const struct encoding *encoding);

/* Whether @scale and the instruction after it, @next, issue as one. */
bool matrix_is_scaled(const struct target *target, const struct encoding *scale,
		      const struct encoding *next);

#endif
