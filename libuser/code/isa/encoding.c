// SPDX-License-Identifier: MIT
#include "base/bytes.h"
#include "code/isa/encoding.h"

#define SCALAR_SOURCE0 GENMASK(7, 0)
#define SCALAR_SOURCE1 GENMASK(15, 8)
#define VECTOR_SOURCE0 GENMASK(8, 0)
#define VECTOR_SOURCE1 GENMASK(17, 9)
#define VECTOR_SOURCE2 GENMASK(26, 18)
#define VOP3_SOURCES 3
#define VOP1_OPCODE GENMASK(16, 9)
#define VOPC_OPCODE GENMASK(24, 17)
#define VOPD_OPCODE_X GENMASK(25, 22)
#define VOPD_OPCODE_Y GENMASK(21, 17)
#define GFX10_MIMG_ADDRESS_WORDS GENMASK(2, 1)
#define GFX11_MIMG_ADDRESS_WORDS BIT(0)
#define GFX10_MIMG_OPCODE_HIGH BIT(0)

/* Operand codes which mean that an extra word follows the instruction. */
enum {
	SOURCE_DPP8 = 233,
	SOURCE_DPP8_FETCH_INACTIVE = 234,
	SOURCE_SDWA = 249,
	SOURCE_DPP16 = 250,
	SOURCE_LITERAL = 255,
};

enum {
	VOPD_FMAAK = 1,
	VOPD_FMAMK = 2,
};

enum {
	VOP_IS_VOPC = 62,
	VOP_IS_VOP1 = 63,
};

struct format_row {
	u8 families;
	u8 prefix_bits; /* at the top of the first word */
	u16 prefix;
	u8 format;
	u8 length;
	u32 opcode;
};

/* The first row that matches applies. */
/* clang-format off */
static const struct format_row formats[] = {
	{ ON_ALL,      1, 0x000, FORMAT_VOP,      4, GENMASK(30, 25) },
	{ ON_ALL,      9, 0x17f, FORMAT_SOPP,     4, GENMASK(22, 16) },
	{ ON_ALL,      9, 0x17e, FORMAT_SOPC,     4, GENMASK(22, 16) },
	{ ON_ALL,      9, 0x17d, FORMAT_SOP1,     4, GENMASK(15, 8) },
	{ ON_ALL,      4, 0x00b, FORMAT_SOPK,     4, GENMASK(27, 23) },
	{ ON_ALL,      2, 0x002, FORMAT_SOP2,     4, GENMASK(29, 23) },

	{ ON_GFX9,     9, 0x1a7, FORMAT_VOP3P,    8, GENMASK(22, 16) },
	{ ON_GFX9,     6, 0x034, FORMAT_VOP3,     8, GENMASK(25, 16) },
	{ ON_GFX9,     6, 0x035, FORMAT_VINTERP,  4, GENMASK(17, 16) },
	{ FROM_GFX10,  8, 0x0cc, FORMAT_VOP3P,    8, GENMASK(22, 16) },
	{ FROM_GFX10,  6, 0x035, FORMAT_VOP3,     8, GENMASK(25, 16) },
	{ ON_GFX10,    6, 0x032, FORMAT_VINTERP,  4, GENMASK(17, 16) },
	{ FROM_GFX11,  6, 0x032, FORMAT_VOPD,     8, VOPD_OPCODE_X },
	{ FROM_GFX11,  8, 0x0cd, FORMAT_VINTERP,  8, GENMASK(22, 16) },

	{ ON_GFX9,     6, 0x030, FORMAT_SMEM,     8, GENMASK(25, 18) },
	{ ON_GFX12,    6, 0x03d, FORMAT_SMEM,     8, GENMASK(18, 13) },
	{ FROM_GFX10,  6, 0x03d, FORMAT_SMEM,     8, GENMASK(25, 18) },
	{ ON_GFX9,     6, 0x036, FORMAT_DS,       8, GENMASK(24, 17) },
	{ FROM_GFX10,  6, 0x036, FORMAT_DS,       8, GENMASK(25, 18) },
	{ FROM_GFX11,  8, 0x0ce, FORMAT_LDSDIR,   4, GENMASK(21, 20) },
	{ ON_GFX9,     6, 0x031, FORMAT_EXP,      8, GENMASK(9, 4) },
	{ FROM_GFX10,  6, 0x03e, FORMAT_EXP,      8, GENMASK(9, 4) },

	{ UP_TO_GFX11, 6, 0x037, FORMAT_FLAT,     8, GENMASK(24, 18) },
	{ ON_GFX9,     6, 0x038, FORMAT_MUBUF,    8, GENMASK(24, 18) },
	{ UP_TO_GFX11, 6, 0x038, FORMAT_MUBUF,    8, GENMASK(25, 18) },
	/* Without the opcode's D16 bit. */
	{ ON_GFX10,    6, 0x03a, FORMAT_MTBUF,    8, GENMASK(18, 16) },
	{ UP_TO_GFX11, 6, 0x03a, FORMAT_MTBUF,    8, GENMASK(17, 15) }, /* likewise */
	{ UP_TO_GFX10, 6, 0x03c, FORMAT_MIMG,     8, GENMASK(24, 18) },
	{ ON_GFX11,    6, 0x03c, FORMAT_MIMG,     8, GENMASK(25, 18) },
	{ ON_GFX12,    6, 0x03b, FORMAT_FLAT,    12, GENMASK(21, 14) },
	{ ON_GFX12,    6, 0x031, FORMAT_MUBUF,   12, GENMASK(21, 14) },
	{ ON_GFX12,    6, 0x034, FORMAT_MIMG,    12, GENMASK(21, 14) },
	{ ON_GFX12,    6, 0x039, FORMAT_VSAMPLE, 12, GENMASK(21, 14) },
};

static const struct opcode_range always_with_literal[] = {
	{ ON_GFX9,    FORMAT_VOP,  23, 24 }, /* v_madmk_f32, v_madak_f32 */
	{ ON_GFX9,    FORMAT_VOP,  36, 37 }, /* v_madmk_f16, v_madak_f16 */
	{ ON_GFX10,   FORMAT_VOP,  32, 33 }, /* v_madmk_f32, v_madak_f32 */
	{ FROM_GFX10, FORMAT_VOP,  44, 45 }, /* v_fmamk_f32, v_fmaak_f32 */
	{ FROM_GFX10, FORMAT_VOP,  55, 56 }, /* v_fmamk_f16, v_fmaak_f16 */
	{ FROM_GFX11, FORMAT_SOP2, 69, 70 }, /* s_fmaak_f32, s_fmamk_f32 */
	{ ON_GFX9,    FORMAT_SOPK, 20, 20 }, /* s_setreg_imm32_b32 */
	{ ON_GFX10,   FORMAT_SOPK, 21, 21 },
	{ FROM_GFX11, FORMAT_SOPK, 19, 19 },
};

static const struct opcode_range never_with_literal[] = {
	{ ON_GFX9,    FORMAT_SOP1, 28, 28 }, /* s_getpc_b64 has no source */
	{ ON_GFX10,   FORMAT_SOP1, 31, 31 },
	{ FROM_GFX11, FORMAT_SOP1, 71, 71 },
	{ FROM_GFX11, FORMAT_SOP1, 76, 77 }, /* s_sendmsg_rtn keeps its message there */
};

/* VOP3 and VOP3P have three source fields. An unused one may look like a literal, and is not. */
static const struct {
	struct opcode_range opcodes;
	u8 count;
} fewer_sources[] = {
	{ { FROM_GFX10, FORMAT_VOP3,  0x000, 0x13f }, 2 }, /* VOPC and VOP2 in the long form */
	{ { FROM_GFX10, FORMAT_VOP3,  0x180, 0x180 }, 0 }, /* v_nop */
	{ { FROM_GFX10, FORMAT_VOP3,  0x19b, 0x19b }, 0 }, /* v_pipeflush */
	{ { ON_GFX10,   FORMAT_VOP3,  0x1c1, 0x1c1 }, 0 }, /* v_clrexcp */
	{ { FROM_GFX10, FORMAT_VOP3,  0x181, 0x1ff }, 1 }, /* VOP1 in the long form */
	{ { ON_GFX12,   FORMAT_VOP3,  0x280, 0x289 }, 1 }, /* v_s_exp_f32 and its kin */
	{ { ON_GFX10,   FORMAT_VOP3,  0x164, 0x16c }, 2 },
	{ { ON_GFX10,   FORMAT_VOP3,  0x174, 0x174 }, 2 },
	{ { ON_GFX10,   FORMAT_VOP3,  0x2ff, 0x314 }, 2 },
	{ { ON_GFX10,   FORMAT_VOP3,  0x360, 0x36a }, 2 },
	{ { ON_GFX10,   FORMAT_VOP3,  0x376, 0x376 }, 2 },
	{ { ON_GFX10,   FORMAT_VOP3,  0x37f, 0x37f }, 2 },
	{ { FROM_GFX11, FORMAT_VOP3,  0x300, 0x3ff }, 2 },
	{ { FROM_GFX10, FORMAT_VOP3P, 0x001, 0x008 }, 2 }, /* packed, other than multiply-add */
	{ { FROM_GFX10, FORMAT_VOP3P, 0x00a, 0x00d }, 2 },
	{ { FROM_GFX10, FORMAT_VOP3P, 0x00f, 0x012 }, 2 },
	{ { ON_GFX12,   FORMAT_VOP3P, 0x01b, 0x01e }, 2 },
};
/* clang-format on */

static const u8 families[GENERATION_COUNT] = {
	[GFX9] = ISA_GFX9,   [GFX10] = ISA_GFX10,   [GFX10_3] = ISA_GFX10,
	[GFX11] = ISA_GFX11, [GFX11_5] = ISA_GFX11, [GFX12] = ISA_GFX12,
};

enum isa_family isa_family_of(const struct target *target)
{
	return families[target->generation];
}

static const struct format_row *find_format(enum isa_family family, u32 word)
{
	return array_find(row, formats,
			  word >> (32 - row->prefix_bits) == row->prefix &&
				  (row->families & BIT(family)));
}

static bool source_adds_word(enum isa_family family, u32 source)
{
	switch (source) {
	case SOURCE_DPP8:
	case SOURCE_DPP8_FETCH_INACTIVE:
		return family >= ISA_GFX10;
	case SOURCE_SDWA:
		return family <= ISA_GFX10;
	default:
		return source == SOURCE_DPP16 || source == SOURCE_LITERAL;
	}
}

static u32 vop3_source_count(const struct encoding *encoding)
{
	for (size_t i = 0; i < ARRAY_SIZE(fewer_sources); i++) {
		if (encoding_in(encoding, &fewer_sources[i].opcodes))
			return fewer_sources[i].count;
	}
	return VOP3_SOURCES;
}

/* VOP3 and VOP3P can have a literal from gfx10 on, and a DPP word from gfx11 on. */
static bool vop3_adds_word(const struct encoding *encoding)
{
	static const u32 fields[VOP3_SOURCES] = { VECTOR_SOURCE0, VECTOR_SOURCE1, VECTOR_SOURCE2 };
	u32 count = encoding->family == ISA_GFX9 ? 0 : vop3_source_count(encoding);

	for (u32 i = 0; i < ARRAY_SIZE(fields); i++) {
		if (i < count && FIELD_GET(fields[i], encoding->words[1]) == SOURCE_LITERAL)
			return true;
	}
	return count && encoding->family >= ISA_GFX11 &&
	       source_adds_word(encoding->family, FIELD_GET(VECTOR_SOURCE0, encoding->words[1]));
}

static bool vopd_half_has_literal(u32 opcode, u32 word)
{
	return opcode == VOPD_FMAAK || opcode == VOPD_FMAMK ||
	       FIELD_GET(VECTOR_SOURCE0, word) == SOURCE_LITERAL;
}

static u32 extra_words(const struct encoding *encoding)
{
	u32 first = encoding->words[0], second = encoding->words[1];

	if (encoding_among(encoding, always_with_literal, ARRAY_SIZE(always_with_literal)))
		return 1;
	switch (encoding->format) {
	case FORMAT_SOP1:
		return FIELD_GET(SCALAR_SOURCE0, first) == SOURCE_LITERAL &&
		       !encoding_among(encoding, never_with_literal,
				       ARRAY_SIZE(never_with_literal));
	case FORMAT_SOP2:
	case FORMAT_SOPC:
		return FIELD_GET(SCALAR_SOURCE0, first) == SOURCE_LITERAL ||
		       FIELD_GET(SCALAR_SOURCE1, first) == SOURCE_LITERAL;
	case FORMAT_VOP:
		return source_adds_word(encoding->family, FIELD_GET(VECTOR_SOURCE0, first));
	case FORMAT_VOP3:
	case FORMAT_VOP3P:
		return vop3_adds_word(encoding);
	case FORMAT_VOPD:
		return vopd_half_has_literal(FIELD_GET(VOPD_OPCODE_X, first), first) ||
		       vopd_half_has_literal(FIELD_GET(VOPD_OPCODE_Y, first), second);
	case FORMAT_MIMG:
		if (encoding->family == ISA_GFX10)
			return FIELD_GET(GFX10_MIMG_ADDRESS_WORDS, first);
		return encoding->family == ISA_GFX11 && (first & GFX11_MIMG_ADDRESS_WORDS);
	default:
		return 0;
	}
}

struct encoding encoding_of(const struct target *target, const u8 *bytes, size_t size)
{
	const struct encoding unknown = { .family = isa_family_of(target), .length = WORD_SIZE };
	struct encoding encoding = unknown;
	const struct format_row *row;

	if (size < WORD_SIZE)
		return unknown;
	encoding.words[0] = get_le32(bytes);
	if (size >= sizeof(encoding.words))
		encoding.words[1] = get_le32(bytes + WORD_SIZE);
	row = find_format(encoding.family, encoding.words[0]);
	if (!row)
		return unknown;

	encoding.format = row->format;
	encoding.opcode = FIELD_GET(row->opcode, encoding.words[0]);
	if (encoding.family == ISA_GFX10 && encoding.format == FORMAT_MIMG)
		encoding.opcode |= FIELD_PREP(BIT(7), encoding.words[0] & GFX10_MIMG_OPCODE_HIGH);
	encoding.length = row->length + WORD_SIZE * extra_words(&encoding);
	return encoding.length <= size ? encoding : unknown;
}

u32 encoding_inner_opcode(const struct encoding *encoding)
{
	if (encoding->format == FORMAT_VOPD)
		return FIELD_GET(VOPD_OPCODE_Y, encoding->words[0]);
	if (encoding->format == FORMAT_VOP && encoding->opcode == VOP_IS_VOP1)
		return FIELD_GET(VOP1_OPCODE, encoding->words[0]);
	if (encoding->format == FORMAT_VOP && encoding->opcode == VOP_IS_VOPC)
		return FIELD_GET(VOPC_OPCODE, encoding->words[0]);
	return 0;
}
