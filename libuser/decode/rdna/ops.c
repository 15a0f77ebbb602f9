// SPDX-License-Identifier: MIT
/* What the op of an INST token says: the instruction's category, and how long it takes to issue. */
#include <string.h>

#include "decode/rdna/format.h"

#define V10 BIT(RDNA_GFX10)
#define V11 BIT(RDNA_GFX11)
#define V12 BIT(RDNA_GFX12)
#define ALL (V10 | V11 | V12)

#define OP_SET_PC 5
#define OP_TRAP 6
#define OP_SUBVECTOR_BEGIN 112
#define OP_SUBVECTOR_END 113
#define OP_RETURN_FROM_HANDLER 117

enum range_flag {
	RISING = BIT(0),   /* each op takes a cycle more than the one before */
	DOUBLING = BIT(1), /* or twice as long */
	DOUBLE_PRECISION = BIT(2),
	DERATED = BIT(3),
	OTHER_SIMD = BIT(4),
};

static const struct op_range {
	u8 versions;
	u8 first, last;
	u8 category;
	u8 cycles; /* of the first */
	u8 flags;
} ranges[] = {
	{ ALL, 0, 0, CATEGORY_SALU, 1, 0 },
	{ ALL, 1, 2, CATEGORY_SMEM, 1, 0 },
	{ ALL, 3, 3, CATEGORY_JUMP, 1, 0 },
	{ ALL, 4, 4, CATEGORY_NEXT, 1, 0 },
	{ ALL, OP_SET_PC, OP_SET_PC, CATEGORY_SALU, 1, 0 },
	{ ALL, 7, 7, CATEGORY_SALU, 1, 0 },
	{ ALL, 8, 8, CATEGORY_CONTEXT, 1, 0 }, /* fatal halt */
	{ ALL, 9, 9, CATEGORY_MESSAGE, 1, 0 },
	{ ALL, 10, 10, CATEGORY_VALU, 1, 0 },
	{ ALL, 11, 11, CATEGORY_VALU, 4, 0 },
	{ V10, 12, 14, CATEGORY_VALU, 1, DOUBLING | DOUBLE_PRECISION },
	{ V10, 15, 15, CATEGORY_VALU, 16, DOUBLE_PRECISION },
	{ V10, 16, 17, CATEGORY_VALU, 1, DOUBLE_PRECISION },
	{ V11 | V12, 12, 14, CATEGORY_VALU, 1, DOUBLING },
	{ V11 | V12, 15, 15, CATEGORY_VALU, 16, 0 },
	{ V11, 16, 17, CATEGORY_VALU, 1, 0 },
	{ ALL, 18, 18, CATEGORY_VALU, 1, 0 },
	{ ALL, 19, 19, CATEGORY_IMMED, 1, 0 }, /* barrier */
	{ V10, 30, 34, CATEGORY_FLAT, 1, RISING },
	{ V10, 35, 35, CATEGORY_VMEM, 1, 0 },
	{ V10, 36, 40, CATEGORY_VMEM, 1, RISING },
	{ V11 | V12, 28, 32, CATEGORY_FLAT, 2, RISING },
	{ V11 | V12, 33, 34, CATEGORY_VMEM, 1, RISING },
	{ V11 | V12, 35, 40, CATEGORY_VMEM, 1, RISING },
	{ ALL, 41, 41, CATEGORY_LDS, 1, 0 },
	{ ALL, 42, 46, CATEGORY_LDS, 1, RISING },
	{ ALL, 47, 48, CATEGORY_VMEM, 1, RISING }, /* buffer */
	{ ALL, 49, 54, CATEGORY_VMEM, 1, RISING },
	{ ALL, 55, 66, CATEGORY_VMEM, 1, RISING }, /* sample */
	{ ALL, 68, 71, CATEGORY_VMEM, 1, RISING }, /* image */
	{ ALL, 72, 78, CATEGORY_VMEM, 2, RISING },
	{ V11 | V12, 80, 84, CATEGORY_LDS, 1, RISING | OTHER_SIMD },
	{ V11 | V12, 85, 89, CATEGORY_FLAT, 2, RISING | OTHER_SIMD },
	{ V11, 90, 102, CATEGORY_VMEM, 1, RISING | OTHER_SIMD },
	{ ALL, 103, 104, CATEGORY_BVH, 8, RISING },
	{ ALL, 105, 106, CATEGORY_BVH, 11, RISING },
	{ ALL, 110, 111, CATEGORY_LDS, 1, 0 },
	{ V10 | V11, OP_SUBVECTOR_BEGIN, OP_SUBVECTOR_END, CATEGORY_SALU, 1, 0 },
	{ V11 | V12, 114, 114, CATEGORY_SALU, 1, 0 }, /* these three write EXEC */
	{ V11 | V12, 115, 116, CATEGORY_VALU, 1, RISING },
	{ V11, 118, 118, CATEGORY_LDS, 6, 0 },
	{ V12, 118, 118, CATEGORY_BVH, 6, 0 },
	{ V11 | V12, 119, 119, CATEGORY_LDS, 6, OTHER_SIMD },
	{ V12, 120, 120, CATEGORY_LDS, 10, OTHER_SIMD },
	{ V12, 121, 121, CATEGORY_BVH, 10, 0 },
	{ V12, 122, 122, CATEGORY_MESSAGE, 1, 0 }, /* barrier signal */
	{ V12, 135, 137, CATEGORY_SALU, 1, 0 },
	{ V12, 138, 138, CATEGORY_MESSAGE, 1, 0 },     /* barrier join */
	{ V12, 140, 143, CATEGORY_VALU, 8, DOUBLING }, /* matrix */
	{ V12, 146, 146, CATEGORY_VALU, 1, DOUBLE_PRECISION },
	{ V12, 147, 147, CATEGORY_VALU, 1, DOUBLE_PRECISION | DERATED },
	{ V12, 150, 151, CATEGORY_SMEM, 1, 0 },
	{ V12, 152, 152, CATEGORY_SALU, 3, 0 },
	{ V12, 153, 153, CATEGORY_VALU, 1, 0 },
	{ V12, 155, 155, CATEGORY_SALU, 2, 0 },
	{ V12, 156, 156, CATEGORY_SALU, 5, 0 },
	{ V12, 188, 221, CATEGORY_VMEM, 1, RISING | OTHER_SIMD },
	{ V12, 222, 255, CATEGORY_VMEM, 1, RISING },
};

static const u16 category_fits[CATEGORY_COUNT] = {
	[CATEGORY_SMEM] = FIT_SMEM,    [CATEGORY_SALU] = FIT_SALU,
	[CATEGORY_VMEM] = FIT_MEMORY,  [CATEGORY_FLAT] = FIT_MEMORY,
	[CATEGORY_LDS] = FIT_MEMORY,   [CATEGORY_BVH] = FIT_MEMORY,
	[CATEGORY_VALU] = FIT_VALU,    [CATEGORY_IMMED] = FIT_IMMED,
	[CATEGORY_JUMP] = FIT_TAKEN,   [CATEGORY_NEXT] = FIT_NOT_TAKEN,
	[CATEGORY_CONTEXT] = FIT_HALT, [CATEGORY_MESSAGE] = FIT_MESSAGE,
};

static struct rdna_op insn_op(u8 category, u32 cycles)
{
	return (struct rdna_op){ cycles, category_fits[category], category, ACTION_INSN };
}

static void add_range(struct rdna_format *format, const struct op_range *range)
{
	u64 rate = rdna_get(format, HEADER_DP_RATE, format->header);
	u32 cycles = range->cycles;

	if ((range->flags & DOUBLE_PRECISION) && rate)
		cycles <<= rate - 1;
	if (range->flags & DERATED)
		cycles <<= rdna_get(format, HEADER_DP_DERATE, format->header);

	for (u32 op = range->first; op <= range->last; op++) {
		if (range->flags & OTHER_SIMD)
			format->ops[op] = (struct rdna_op){ .cycles = cycles,
							    .category = range->category,
							    .action = ACTION_OTHER_SIMD };
		else
			format->ops[op] = insn_op(range->category, cycles);
		if (range->flags & RISING)
			cycles++;
		if (range->flags & DOUBLING)
			cycles *= 2;
	}
}

void rdna_load_ops(struct rdna_format *format)
{
	static const u8 acted_on[] = { RDNA_READY, RDNA_STAMP,	    RDNA_STATUS,   RDNA_PC,
				       RDNA_START, RDNA_START_EXT,  RDNA_END,	   RDNA_REG,
				       RDNA_DATA,  RDNA_DATA_SHORT, RDNA_INITIATOR };
	struct rdna_op *ops = format->ops;

	memset(format->ops, 0, sizeof(format->ops));
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		if (ranges[i].versions & BIT(format->version))
			add_range(format, &ranges[i]);
	}
	ops[OP_SET_PC].fit = FIT_SET_PC;
	ops[OP_TRAP].action = ACTION_ENTER_HANDLER;
	ops[OP_RETURN_FROM_HANDLER].action = ACTION_LEAVE_HANDLER;
	if (format->version == RDNA_GFX10)
		ops[OP_SUBVECTOR_BEGIN].fit = ops[OP_SUBVECTOR_END].fit = FIT_SUBVECTOR;

	ops[RDNA_KIND_OP(RDNA_VALU)] = insn_op(CATEGORY_VALU, 1);
	ops[RDNA_KIND_OP(RDNA_IMMED)] = insn_op(CATEGORY_IMMED, 1);
	for (size_t i = 0; i < ARRAY_SIZE(acted_on); i++)
		ops[RDNA_KIND_OP(acted_on[i])].action = ACTION_BY_KIND;
}
