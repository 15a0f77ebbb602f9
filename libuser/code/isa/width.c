// SPDX-License-Identifier: MIT
/* How many bytes a vector-memory or LDS instruction moves for each lane. */
#include <string.h>

#include "code/isa/encoding.h"

#define PATTERN_MAX 16

/*
 * The first row that matches applies. Its widths are those of its opcodes in order, and repeat.
 * A buffer opcode that has no row of its own is numbered as the flat one is.
 */
/* clang-format off */
static const struct width_row {
	struct opcode_range opcodes;
	u8 bytes[PATTERN_MAX];
} rows[] = {
	/* A descriptor gives the size of a formatted element, so these are the largest. */
	{ { ON_ALL,     FORMAT_MTBUF,   0,   7 }, { 4, 8, 12, 16 } },
	{ { ON_GFX10,   FORMAT_MUBUF,   8,  15 }, { 1, 1, 2, 2, 4, 8, 16, 12 } },
	{ { ON_ALL,     FORMAT_MUBUF,   0,  15 }, { 4, 8, 12, 16 } },
	{ { ON_ALL,     FORMAT_MUBUF,  38,  39 }, { 4 } },
	{ { FROM_GFX10, FORMAT_MUBUF, 128, 143 }, { 4, 8, 12, 16 } },

	{ { ON_GFX10,   FORMAT_FLAT,    8,  15 }, { 1, 1, 2, 2, 4, 8, 16, 12 } },
	{ { ON_GFX10,   FORMAT_FLAT,   22,  23 }, { 4 } },
	{ { ON_GFX10,   FORMAT_FLAT,   24,  31 }, { 1, 1, 2, 2, 4, 8, 16, 12 } },
	{ { ON_GFX9,    FORMAT_FLAT,   16,  31 }, { 1, 1, 2, 2, 4, 8, 12, 16 } },
	{ { UP_TO_GFX10, FORMAT_FLAT,  32,  37 }, { 1, 1, 1, 1, 2, 2 } }, /* half a register */
	{ { ON_GFX9,    FORMAT_FLAT,   38,  41 }, { 1, 1, 2, 2 } },       /* loads to LDS */
	{ { ON_GFX9,    FORMAT_FLAT,  125, 126 }, { 16, 12 } },
	{ { ON_GFX9,    FORMAT_FLAT,   79,  81 }, { 8 } },                /* atomics */
	{ { ON_GFX9,    FORMAT_FLAT,   96, 108 }, { 8 } },
	{ { ON_GFX10,   FORMAT_FLAT,   80,  96 }, { 8 } },
	{ { FROM_GFX11, FORMAT_FLAT,   16,  29 }, { 1, 1, 2, 2, 4, 8, 12, 16, 1, 2, 4, 8, 12, 16 } },
	{ { FROM_GFX11, FORMAT_FLAT,   30,  37 }, { 1, 1, 2, 1, 1, 2, 1, 2 } },
	{ { FROM_GFX11, FORMAT_FLAT,   65,  77 }, { 8 } },                /* atomics */
	{ { ON_GFX12,   FORMAT_FLAT,  115, 115 }, { 8 } },
	{ { ON_GFX12,   FORMAT_FLAT,   83,  84 }, { 128 } },              /* up to 32 registers */
	{ { ON_GFX12,   FORMAT_FLAT,   87,  88 }, { 16, 8 } },            /* transposing loads */

	{ { ON_ALL,     FORMAT_DS,     14,  15 }, { 8 } },                /* two addresses */
	{ { ON_ALL,     FORMAT_DS,     30,  31 }, { 1, 2 } },
	{ { ON_ALL,     FORMAT_DS,     46,  47 }, { 8 } },
	{ { ON_ALL,     FORMAT_DS,     55,  60 }, { 8, 8, 1, 1, 2, 2 } },
	{ { ON_ALL,     FORMAT_DS,     78,  79 }, { 16 } },
	{ { ON_ALL,     FORMAT_DS,    110, 111 }, { 16 } },
	{ { ON_ALL,     FORMAT_DS,    119, 120 }, { 16 } },
	{ { ON_GFX9,    FORMAT_DS,     84,  91 }, { 1, 2, 1, 1, 1, 1, 2, 2 } }, /* half a register */
	{ { FROM_GFX10, FORMAT_DS,    160, 167 }, { 1, 2, 1, 1, 1, 1, 2, 2 } },
	{ { ON_GFX10,   FORMAT_DS,     85,  85 }, { 4 } },                /* ds_add_rtn_f32 */
	{ { FROM_GFX11, FORMAT_DS,    121, 121 }, { 4 } },
	{ { ON_ALL,     FORMAT_DS,     64, 126 }, { 8 } },
	{ { UP_TO_GFX10, FORMAT_DS,   192, 211 }, { 8 } },
	{ { ON_ALL,     FORMAT_DS,    222, 223 }, { 12, 16 } },
	{ { ON_GFX9,    FORMAT_DS,    224, 227 }, { 8, 12, 8, 8 } },      /* transposing loads */
	{ { ON_ALL,     FORMAT_DS,    254, 255 }, { 12, 16 } },
};
/* clang-format on */

static u8 row_bytes(const struct encoding *encoding)
{
	for (const struct width_row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (encoding_in(encoding, &row->opcodes))
			return row->bytes[(encoding->opcode - row->opcodes.first) %
					  strnlen((const char *)row->bytes, PATTERN_MAX)];
	}
	return 0;
}

u8 access_bytes(const struct encoding *encoding)
{
	enum insn_format format = encoding->format;
	struct encoding as_flat = *encoding;
	enum memory_operation operation;

	if (format != FORMAT_DS && format != FORMAT_FLAT && format != FORMAT_MUBUF &&
	    format != FORMAT_MTBUF)
		return 0;
	operation = memory_operation_of(encoding);
	if (operation != MEMORY_LOAD && operation != MEMORY_STORE && operation != MEMORY_ATOMIC)
		return 0;
	if (format == FORMAT_MUBUF)
		as_flat.format = FORMAT_FLAT;
	return row_bytes(encoding) ?: row_bytes(&as_flat) ?: WORD_SIZE;
}
