// SPDX-License-Identifier: MIT
#include "code/isa/encoding.h"
#include "code/isa/isa.h"

#define OPERATION_FORMAT GENMASK(31, 24)
#define OPERATION_OPCODE GENMASK(23, 8)
#define OPERATION_INNER_OPCODE GENMASK(7, 0)

static const u8 format_classes[FORMAT_COUNT] = {
	[FORMAT_SOPP] = INSN_CONTROL, [FORMAT_SOPC] = INSN_SALU,    [FORMAT_SOP1] = INSN_SALU,
	[FORMAT_SOPK] = INSN_SALU,    [FORMAT_SOP2] = INSN_SALU,    [FORMAT_SMEM] = INSN_SMEM,
	[FORMAT_VOP] = INSN_VALU,     [FORMAT_VOP3] = INSN_VALU,    [FORMAT_VOP3P] = INSN_VALU,
	[FORMAT_VOPD] = INSN_VALU,    [FORMAT_VINTERP] = INSN_VALU, [FORMAT_LDSDIR] = INSN_LDS,
	[FORMAT_DS] = INSN_LDS,	      [FORMAT_FLAT] = INSN_FLAT,    [FORMAT_MUBUF] = INSN_VMEM,
	[FORMAT_MTBUF] = INSN_VMEM,   [FORMAT_MIMG] = INSN_VMEM,    [FORMAT_VSAMPLE] = INSN_VMEM,
	[FORMAT_EXP] = INSN_EXPORT,
};

/* Opcodes whose class is not that of their format. */
/* clang-format off */
static const struct class_row {
	struct opcode_range opcodes;
	u8 class;
	u8 flags;
} exceptions[] = {
	{ { ON_ALL,      FORMAT_SOPP,  0,  0 }, INSN_WAIT, INSN_NO_OPERATION },
	{ { ON_ALL,      FORMAT_SOPP, 31, 31 }, INSN_INVALID, 0 },  /* s_code_end */
	{ { FROM_GFX10,  FORMAT_VOP,   0,  0 }, INSN_INVALID, 0 },  /* v_illegal: zeros */
	{ { FROM_GFX10,  FORMAT_SOPK,  1,  1 }, INSN_CONTROL, 0 },  /* s_version */

	{ { UP_TO_GFX10, FORMAT_SOPP,  1,  1 }, INSN_END, 0 },      /* s_endpgm */
	{ { UP_TO_GFX10, FORMAT_SOPP,  2,  2 }, INSN_BRANCH, INSN_UNCONDITIONAL },
	{ { UP_TO_GFX10, FORMAT_SOPP,  4,  9 }, INSN_BRANCH, 0 },
	{ { UP_TO_GFX10, FORMAT_SOPP, 10, 10 }, INSN_BARRIER, 0 },
	{ { UP_TO_GFX10, FORMAT_SOPP, 12, 12 }, INSN_WAIT, 0 },     /* s_waitcnt */
	{ { UP_TO_GFX10, FORMAT_SOPP, 14, 14 }, INSN_WAIT, 0 },     /* s_sleep */
	{ { UP_TO_GFX10, FORMAT_SOPP, 23, 26 }, INSN_BRANCH, 0 },   /* s_cbranch_cdbg* */
	{ { UP_TO_GFX10, FORMAT_SOPP, 27, 27 }, INSN_END, 0 },      /* s_endpgm_saved */
	{ { UP_TO_GFX10, FORMAT_SOPP, 30, 30 }, INSN_END, 0 },      /* s_endpgm_ordered_ps_done */

	{ { ON_GFX9,     FORMAT_SOPC, 16, 16 }, INSN_CONTROL, 0 },  /* s_setvskip */
	{ { ON_GFX9,     FORMAT_SOP1, 29, 31 }, INSN_CALL, 0 },     /* s_setpc, s_swappc, s_rfe */
	{ { ON_GFX9,     FORMAT_SOP1, 46, 46 }, INSN_CALL, 0 },     /* s_cbranch_join */
	{ { ON_GFX9,     FORMAT_SOPK, 16, 16 }, INSN_CALL, 0 },     /* s_cbranch_i_fork */
	{ { ON_GFX9,     FORMAT_SOPK, 21, 21 }, INSN_CALL, 0 },     /* s_call */
	{ { ON_GFX9,     FORMAT_SOP2, 41, 41 }, INSN_CALL, 0 },     /* s_cbranch_g_fork */
	{ { ON_GFX9,     FORMAT_SOP2, 43, 43 }, INSN_CALL, 0 },     /* s_rfe_restore */

	{ { ON_GFX10,    FORMAT_SOPP, 33, 33 }, INSN_WAIT, 0 },     /* s_clause */
	{ { ON_GFX10,    FORMAT_SOPP, 35, 35 }, INSN_OPTIONAL, 0 }, /* s_waitcnt_depctr */
	{ { ON_GFX10,    FORMAT_SOP1, 32, 34 }, INSN_CALL, 0 },     /* s_setpc, s_swappc, s_rfe */
	{ { ON_GFX10,    FORMAT_SOPK, 22, 22 }, INSN_CALL, 0 },     /* s_call */
	{ { ON_GFX10,    FORMAT_SOPK, 23, 26 }, INSN_CONTROL, 0 },  /* waits with a register */

	{ { FROM_GFX11,  FORMAT_SOPP,  3,  3 }, INSN_WAIT, 0 },     /* s_sleep */
	{ { FROM_GFX11,  FORMAT_SOPP,  5,  5 }, INSN_WAIT, 0 },     /* s_clause */
	{ { FROM_GFX11,  FORMAT_SOPP,  7,  7 }, INSN_SILENT, 0 },   /* s_delay_alu */
	{ { FROM_GFX11,  FORMAT_SOPP,  9,  9 }, INSN_WAIT, 0 },     /* s_waitcnt */
	{ { FROM_GFX11,  FORMAT_SOPP, 32, 32 }, INSN_BRANCH, INSN_UNCONDITIONAL },
	{ { FROM_GFX11,  FORMAT_SOPP, 33, 42 }, INSN_BRANCH, 0 },
	{ { FROM_GFX11,  FORMAT_SOPP, 48, 50 }, INSN_END, 0 },
	{ { FROM_GFX11,  FORMAT_SOP1, 72, 74 }, INSN_CALL, 0 },     /* s_setpc, s_swappc, s_rfe */
	{ { FROM_GFX11,  FORMAT_SOP1, 76, 77 }, INSN_CONTROL, 0 },  /* s_sendmsg_rtn */
	{ { FROM_GFX11,  FORMAT_SOPK, 20, 20 }, INSN_CALL, 0 },     /* s_call */

	{ { ON_GFX11,    FORMAT_SOPP,  8,  8 }, INSN_OPTIONAL, 0 }, /* s_waitcnt_depctr */
	{ { ON_GFX11,    FORMAT_SOPP, 61, 61 }, INSN_BARRIER, 0 },
	{ { ON_GFX11,    FORMAT_SOPK, 24, 27 }, INSN_CONTROL, 0 },  /* waits with a register */

	{ { ON_GFX12,    FORMAT_SOPP,  8,  8 }, INSN_SILENT, 0 },   /* s_wait_alu */
	{ { ON_GFX12,    FORMAT_SOPP, 20, 20 }, INSN_OPTIONAL, INSN_BARRIER_WAIT },
	{ { ON_GFX12,    FORMAT_SOPP, 64, 73 }, INSN_WAIT, 0 },     /* s_wait_*cnt */
	{ { ON_GFX12,    FORMAT_SOP1, 78, 88 }, INSN_CONTROL, 0 },  /* barriers to s_sleep_var */
};
/* clang-format on */

static struct insn classify(const struct encoding *encoding)
{
	struct insn insn = { .class = format_classes[encoding->format] };

	for (size_t i = 0; i < ARRAY_SIZE(exceptions); i++) {
		if (encoding_in(encoding, &exceptions[i].opcodes)) {
			insn.class = exceptions[i].class;
			insn.flags = exceptions[i].flags;
			break;
		}
	}
	insn.length = (u8)(insn.class == INSN_INVALID ? WORD_SIZE : encoding->length);
	if (encoding->format == FORMAT_SOPP || encoding->format == FORMAT_SOPK)
		insn.immediate = (s16)FIELD_GET(SCALAR_IMMEDIATE, encoding->words[0]);
	return insn;
}

struct insn isa_decode(const struct target *target, const u8 *bytes, size_t size)
{
	struct encoding encoding = encoding_of(target, bytes, size), next;
	struct insn insn = classify(&encoding);

	insn.access_bytes = access_bytes(&encoding);
	if (encoding.format != FORMAT_VOP3P)
		return insn;

	next = encoding_of(target, bytes + encoding.length, size - encoding.length);
	if (matrix_is_scaled(target, &encoding, &next)) {
		insn.length = (u8)(encoding.length + next.length);
		insn.flags |= INSN_SCALED_MATRIX;
		encoding = next;
	}
	if (!is_matrix_opcode(&encoding))
		return insn;
	insn.class = INSN_MATRIX;
	insn.matrix_cycles = matrix_cycles(target, &encoding);
	if (!insn.matrix_cycles) {
		insn.matrix_cycles = LEAST_MATRIX_CYCLES;
		insn.flags |= INSN_UNKNOWN_MATRIX;
	}
	return insn;
}

u32 isa_operation(const struct target *target, const u8 *bytes, size_t size)
{
	struct encoding encoding = encoding_of(target, bytes, size);

	return FIELD_PREP(OPERATION_FORMAT, encoding.format) |
	       FIELD_PREP(OPERATION_OPCODE, encoding.opcode) |
	       FIELD_PREP(OPERATION_INNER_OPCODE, encoding_inner_opcode(&encoding));
}

const char *insn_class_name(enum insn_class class)
{
	static const char *const names[INSN_CLASS_COUNT] = {
		[INSN_INVALID] = "invalid",   [INSN_SILENT] = "silent",
		[INSN_OPTIONAL] = "optional", [INSN_WAIT] = "wait",
		[INSN_BARRIER] = "barrier",   [INSN_BRANCH] = "branch",
		[INSN_CALL] = "call",	      [INSN_END] = "end",
		[INSN_CONTROL] = "control",   [INSN_SALU] = "salu",
		[INSN_SMEM] = "smem",	      [INSN_VALU] = "valu",
		[INSN_MATRIX] = "matrix",     [INSN_LDS] = "lds",
		[INSN_FLAT] = "flat",	      [INSN_VMEM] = "vmem",
		[INSN_EXPORT] = "export",
	};

	return names[class];
}
