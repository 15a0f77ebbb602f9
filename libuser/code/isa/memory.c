// SPDX-License-Identifier: MIT
/* What each memory and message opcode does. */
#include "code/isa/encoding.h"

/* The first row that matches applies. */
/* clang-format off */
static const struct {
	struct opcode_range opcodes;
	u8 operation;
} rows[] = {
	{ { ON_ALL,      FORMAT_SMEM,      0,  15 }, MEMORY_LOAD },
	{ { ON_GFX12,    FORMAT_SMEM,     16,  31 }, MEMORY_LOAD },
	{ { ON_GFX12,    FORMAT_SMEM,     36,  40 }, MEMORY_UNCOUNTED }, /* s_prefetch_* */
	{ { UP_TO_GFX10, FORMAT_SMEM,     16,  26 }, MEMORY_STORE },
	{ { UP_TO_GFX10, FORMAT_SMEM,     64, 255 }, MEMORY_ATOMIC },

	{ { UP_TO_GFX10, FORMAT_SOPP,     16,  17 }, MEMORY_MESSAGE }, /* s_sendmsg */
	{ { FROM_GFX11,  FORMAT_SOPP,     54,  55 }, MEMORY_MESSAGE },
	{ { FROM_GFX11,  FORMAT_SOP1,     76,  77 }, MEMORY_MESSAGE }, /* s_sendmsg_rtn */
	{ { ON_GFX12,    FORMAT_SOP1,     79,  80 }, MEMORY_MESSAGE }, /* barrier queries */

	{ { FROM_GFX11,  FORMAT_LDSDIR,    0,   3 }, MEMORY_LOAD },
	{ { ON_ALL,      FORMAT_DS,       13,  15 }, MEMORY_STORE },
	{ { ON_ALL,      FORMAT_DS,       20,  20 }, MEMORY_OTHER }, /* ds_nop */
	{ { ON_ALL,      FORMAT_DS,       30,  31 }, MEMORY_STORE },
	{ { ON_ALL,      FORMAT_DS,       54,  60 }, MEMORY_LOAD },
	{ { ON_ALL,      FORMAT_DS,       77,  79 }, MEMORY_STORE },
	{ { ON_ALL,      FORMAT_DS,      118, 120 }, MEMORY_LOAD },
	{ { ON_ALL,      FORMAT_DS,      222, 223 }, MEMORY_STORE },
	{ { ON_ALL,      FORMAT_DS,      254, 255 }, MEMORY_LOAD },
	{ { UP_TO_GFX10, FORMAT_DS,      141, 141 }, MEMORY_STORE },
	{ { UP_TO_GFX10, FORMAT_DS,      205, 205 }, MEMORY_STORE },
	{ { ON_GFX9,     FORMAT_DS,       29,  29 }, MEMORY_STORE },
	{ { ON_GFX9,     FORMAT_DS,       61,  63 }, MEMORY_OTHER }, /* lane shuffles */
	{ { ON_GFX9,     FORMAT_DS,       84,  85 }, MEMORY_STORE },
	{ { ON_GFX9,     FORMAT_DS,       86,  91 }, MEMORY_LOAD },
	{ { ON_GFX9,     FORMAT_DS,      152, 157 }, MEMORY_OTHER }, /* ds_gws_* */
	{ { ON_GFX9,     FORMAT_DS,      182, 182 }, MEMORY_LOAD },
	{ { ON_GFX9,     FORMAT_DS,      224, 227 }, MEMORY_LOAD },
	{ { FROM_GFX10,  FORMAT_DS,       24,  29 }, MEMORY_OTHER }, /* ds_gws_* */
	{ { FROM_GFX10,  FORMAT_DS,       53,  53 }, MEMORY_OTHER }, /* ds_swizzle */
	{ { FROM_GFX10,  FORMAT_DS,      160, 161 }, MEMORY_STORE },
	{ { FROM_GFX10,  FORMAT_DS,      162, 167 }, MEMORY_LOAD },
	{ { FROM_GFX10,  FORMAT_DS,      176, 176 }, MEMORY_STORE },
	{ { FROM_GFX10,  FORMAT_DS,      177, 177 }, MEMORY_LOAD },
	{ { FROM_GFX10,  FORMAT_DS,      178, 179 }, MEMORY_OTHER }, /* lane shuffles */
	{ { ON_GFX11,    FORMAT_DS,      173, 173 }, MEMORY_OTHER }, /* ds_bvh_stack */
	{ { ON_GFX12,    FORMAT_DS,      205, 205 }, MEMORY_OTHER }, /* ds_bpermute_fi */
	{ { ON_GFX12,    FORMAT_DS,      224, 226 }, MEMORY_OTHER }, /* ds_bvh_stack_* */
	{ { ON_ALL,      FORMAT_DS,        0, 255 }, MEMORY_ATOMIC },

	{ { ON_GFX9,     FORMAT_FLAT,     24,  31 }, MEMORY_STORE },
	{ { ON_GFX9,     FORMAT_FLAT,     64, 108 }, MEMORY_ATOMIC },
	{ { ON_GFX10,    FORMAT_FLAT,     23,  31 }, MEMORY_STORE },
	{ { ON_GFX10,    FORMAT_FLAT,     48,  96 }, MEMORY_ATOMIC },
	{ { FROM_GFX11,  FORMAT_FLAT,     24,  29 }, MEMORY_STORE },
	{ { FROM_GFX11,  FORMAT_FLAT,     36,  37 }, MEMORY_STORE },
	{ { FROM_GFX11,  FORMAT_FLAT,     41,  41 }, MEMORY_STORE },
	{ { ON_GFX12,    FORMAT_FLAT,     43,  43 }, MEMORY_OTHER }, /* global_inv */
	{ { ON_GFX12,    FORMAT_FLAT,     44,  44 }, MEMORY_WRITE_BACK },
	{ { ON_GFX12,    FORMAT_FLAT,     79,  79 }, MEMORY_WRITE_BACK },
	{ { ON_GFX12,    FORMAT_FLAT,     83,  83 }, MEMORY_LOAD },
	{ { ON_GFX12,    FORMAT_FLAT,     84,  84 }, MEMORY_STORE },
	{ { ON_GFX12,    FORMAT_FLAT,     87,  88 }, MEMORY_LOAD },
	{ { FROM_GFX11,  FORMAT_FLAT,     51, 115 }, MEMORY_ATOMIC },
	{ { ON_ALL,      FORMAT_FLAT,      0, 255 }, MEMORY_LOAD },

	{ { ON_ALL,      FORMAT_MUBUF,     4,   7 }, MEMORY_STORE },
	{ { ON_ALL,      FORMAT_MUBUF,    39,  39 }, MEMORY_STORE },
	{ { ON_GFX9,     FORMAT_MUBUF,    12,  15 }, MEMORY_STORE },
	{ { ON_GFX9,     FORMAT_MUBUF,    40,  41 }, MEMORY_OTHER }, /* buffer_wbl2, buffer_inv */
	{ { ON_GFX9,     FORMAT_MUBUF,    61,  61 }, MEMORY_STORE },
	{ { ON_GFX9,     FORMAT_MUBUF,    62,  63 }, MEMORY_UNCOUNTED }, /* cache invalidation */
	{ { ON_GFX9,     FORMAT_MUBUF,    64, 108 }, MEMORY_ATOMIC },
	{ { UP_TO_GFX10, FORMAT_MUBUF,    24,  31 }, MEMORY_STORE },
	{ { ON_GFX10,    FORMAT_MUBUF,    48,  96 }, MEMORY_ATOMIC },
	{ { ON_GFX10,    FORMAT_MUBUF,   113, 114 }, MEMORY_UNCOUNTED }, /* cache invalidation */
	{ { FROM_GFX10,  FORMAT_MUBUF,   132, 135 }, MEMORY_STORE },
	{ { FROM_GFX11,  FORMAT_MUBUF,    12,  15 }, MEMORY_STORE },
	{ { FROM_GFX11,  FORMAT_MUBUF,    24,  29 }, MEMORY_STORE },
	{ { FROM_GFX11,  FORMAT_MUBUF,    36,  37 }, MEMORY_STORE },
	{ { ON_GFX11,    FORMAT_MUBUF,    43,  44 }, MEMORY_UNCOUNTED }, /* cache invalidation */
	{ { FROM_GFX11,  FORMAT_MUBUF,    51,  90 }, MEMORY_ATOMIC },
	{ { ON_GFX12,    FORMAT_MUBUF,   140, 143 }, MEMORY_STORE },
	{ { ON_ALL,      FORMAT_MUBUF,     0, 255 }, MEMORY_LOAD },
	{ { ON_ALL,      FORMAT_MTBUF,     0,   3 }, MEMORY_LOAD },
	{ { ON_ALL,      FORMAT_MTBUF,     4,   7 }, MEMORY_STORE },

	{ { UP_TO_GFX10, FORMAT_MIMG,      8,  11 }, MEMORY_STORE },
	{ { UP_TO_GFX10, FORMAT_MIMG,     15,  31 }, MEMORY_ATOMIC },
	{ { FROM_GFX11,  FORMAT_MIMG,      6,   9 }, MEMORY_STORE },
	{ { FROM_GFX11,  FORMAT_MIMG,     10,  22 }, MEMORY_ATOMIC },
	{ { ON_GFX12,    FORMAT_MIMG,     25, 129 }, MEMORY_BVH },
	{ { ON_GFX12,    FORMAT_MIMG,    131, 135 }, MEMORY_ATOMIC },
	{ { ON_ALL,      FORMAT_MIMG,      0, 255 }, MEMORY_LOAD },
	{ { ON_GFX12,    FORMAT_VSAMPLE,   0, 255 }, MEMORY_LOAD },
};
/* clang-format on */

enum memory_operation memory_operation_of(const struct encoding *encoding)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (encoding_in(encoding, &rows[i].opcodes))
			return rows[i].operation;
	}
	return MEMORY_OTHER;
}
