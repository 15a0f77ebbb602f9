// SPDX-License-Identifier: MIT
/* Every opcode, and random operands, against LLVM. */
#include "unit/code/isa_oracle.h"

#define SAMPLES_PER_TARGET 30000
#define SOURCE_SDWA 249
#define SOURCE_DPP16 250
#define SOURCE_LITERAL 255

/* Few random words are instructions, so most bits stay clear and special operands are favoured. */
static void generate(u64 *seed, u8 *bytes)
{
	static const u8 prefixes[] = { 0xbf, 0xbf, 0xbe, 0xcc, 0xcd, 0xce, 0xd3, 0xd4, 0xd5, 0xd6 };
	static const u32 sources[] = { 233, 234, 249, 250, 255, 257 };
	static const u32 shifts[] = { 0, 0, 8, 9, 18 };
	u32 words[INSN_MAX_LENGTH / WORD_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		words[i] = (u32)random_next(seed);
		for (u32 thinning = 1 + random_below(seed, 5); thinning; thinning--)
			words[i] &= (u32)random_next(seed);
	}
	words[0] |= (u32)random_next(seed) & GENMASK(31, random_below(seed, 2) ? 18 : 14);
	if (!random_below(seed, 3))
		words[0] = (words[0] & GENMASK(23, 0)) |
			   (u32)prefixes[random_below(seed, ARRAY_SIZE(prefixes))] << 24;
	if (!random_below(seed, 3)) {
		u32 *word = &words[random_below(seed, 2)];
		u32 shift = shifts[random_below(seed, ARRAY_SIZE(shifts))];

		*word &= ~(GENMASK(8, 0) << shift);
		*word |= sources[random_below(seed, ARRAY_SIZE(sources))] << shift;
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		put_le32(bytes + i * WORD_SIZE, words[i]);
}

/*
 * LLVM crashes on a reserved SDWA selector, a 16-bit constant of 255, a literal barrier number and
 * some loads to LDS.
 */
static bool crashes_llvm(const struct target *target, const u8 *bytes)
{
	static const u32 selectors[] = { GENMASK(10, 8), GENMASK(12, 11), GENMASK(18, 16),
					 GENMASK(26, 24) };
	struct encoding encoding = encoding_of(target, bytes, INSN_MAX_LENGTH);

	if (encoding.format == FORMAT_VOP && (encoding.words[0] & GENMASK(8, 0)) == SOURCE_SDWA) {
		for (size_t i = 0; i < ARRAY_SIZE(selectors); i++) {
			if ((encoding.words[1] & selectors[i]) == selectors[i])
				return true;
		}
	}
	if (encoding.format == FORMAT_VOP && encoding.words[1] == SOURCE_LITERAL)
		return true;
	if (encoding.format == FORMAT_SOP1 && target->generation == GFX12 &&
	    encoding.length > WORD_SIZE)
		return isa_decode(target, bytes, INSN_MAX_LENGTH).class == INSN_CONTROL;
	return target->cdna && encoding.format == FORMAT_MUBUF && (encoding.words[0] & BIT(16));
}

/* What LLVM disassembles but would not assemble: gfx9's v_fma_mix on RDNA; gfx9 VOP3 literals. */
static bool fools_llvm(const struct target *target, const u8 *bytes)
{
	struct encoding encoding = encoding_of(target, bytes, INSN_MAX_LENGTH);

	if (target_is_rdna(target))
		return get_le32(bytes) >> 18 == 0xd3a0 >> 2;
	for (u32 shift = 0; shift <= 18; shift += 9) {
		if ((encoding.format == FORMAT_VOP3 || encoding.format == FORMAT_VOP3P) &&
		    (encoding.words[1] >> shift & GENMASK(8, 0)) == SOURCE_LITERAL)
			return true;
	}
	return false;
}

static void check_coverage(const struct oracle *oracle)
{
	static const struct {
		u8 families, format, lengths;
	} wanted[] = {
		{ ON_ALL, FORMAT_SOPP, BIT(1) },
		{ ON_ALL, FORMAT_SOPC, BIT(1) | BIT(2) },
		{ ON_ALL, FORMAT_SOP1, BIT(1) | BIT(2) },
		{ ON_ALL, FORMAT_SOP2, BIT(1) | BIT(2) },
		{ ON_ALL, FORMAT_SOPK, BIT(1) | BIT(2) },
		{ ON_ALL, FORMAT_SMEM, BIT(2) },
		{ ON_ALL, FORMAT_VOP, BIT(1) | BIT(2) },
		{ ON_ALL, FORMAT_DS, BIT(2) },
		{ ON_GFX9, FORMAT_VOP3, BIT(2) },
		{ ON_GFX9, FORMAT_VOP3P, BIT(2) },
		{ FROM_GFX10, FORMAT_VOP3, BIT(2) | BIT(3) },
		{ FROM_GFX10, FORMAT_VOP3P, BIT(2) | BIT(3) },
		{ FROM_GFX11, FORMAT_VOPD, BIT(2) | BIT(3) },
		{ FROM_GFX11, FORMAT_VINTERP, BIT(2) },
		{ FROM_GFX11, FORMAT_LDSDIR, BIT(1) },
		{ FROM_GFX10, FORMAT_EXP, BIT(2) },
		{ UP_TO_GFX11, FORMAT_FLAT, BIT(2) },
		{ UP_TO_GFX11, FORMAT_MUBUF, BIT(2) },
		{ UP_TO_GFX11, FORMAT_MTBUF, BIT(2) },
		{ ON_GFX10, FORMAT_VINTERP, BIT(1) },
		{ ON_GFX10, FORMAT_MIMG, BIT(2) | BIT(3) },
		{ ON_GFX11, FORMAT_MIMG, BIT(2) | BIT(3) },
		{ ON_GFX12, FORMAT_FLAT, BIT(3) },
		{ ON_GFX12, FORMAT_MUBUF, BIT(3) },
		{ ON_GFX12, FORMAT_MIMG, BIT(3) },
		{ ON_GFX12, FORMAT_VSAMPLE, BIT(3) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if ((wanted[i].families & BIT(isa_family_of(oracle->target))) &&
		    (wanted[i].lengths & ~oracle->lengths[wanted[i].format]))
			fail_msg("%s: format %u was seen only with lengths %#x",
				 oracle->target->name, wanted[i].format,
				 oracle->lengths[wanted[i].format]);
	}
}

static void check_sample(struct oracle *oracle, const u8 *bytes)
{
	if (!crashes_llvm(oracle->target, bytes) && !fools_llvm(oracle->target, bytes))
		oracle_check(oracle, bytes, INSN_MAX_LENGTH);
}

/* Each value of the top 14 bits, which hold most opcodes, then the low ones of SOPP and SOP1. */
static void sweep_opcodes(struct oracle *oracle)
{
	static const u32 operands[][2] = { { 0, 0 },
					   { 0xf00, 0 },
					   { 0x28000, 0x7c0000 },
					   { 0x10000, SOURCE_LITERAL },
					   { 0, SOURCE_DPP16 },
					   { 0, 0x04020100 } };
	u8 bytes[INSN_MAX_LENGTH] = { 0 };

	for (u32 top = BIT(13); top < BIT(14); top++) {
		for (size_t i = 0; i < ARRAY_SIZE(operands); i++) {
			put_le32(bytes, top << 18 | operands[i][0]);
			put_le32(bytes + WORD_SIZE, operands[i][1]);
			check_sample(oracle, bytes);
		}
	}
	put_le32(bytes + WORD_SIZE, 0);
	for (u32 opcode = 0; opcode < 256; opcode++) {
		const u32 words[] = {
			0xbf800000 | (opcode & 0x7f) << 16, 0xbe800000 | opcode << 8,
			0xee00007c | opcode << 14,	    0xc4000000 | opcode << 14,
			0xd0400000 | opcode << 14,	    0xf4000000 | opcode << 13,
			0xd8000000 | opcode << 17,	    opcode << 25 | 0x101,
			0xbe8000ff | opcode << 8,	    0xbf0000ff | (opcode & 0x7f) << 16,
			0x8000ff00 | opcode << 23
		};

		for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
			put_le32(bytes, words[i]);
			check_sample(oracle, bytes);
		}
	}
}

static void generated_encodings_agree_with_llvm(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx900",	"gfx90a",  "gfx950",  "gfx1010",
					     "gfx1030", "gfx1100", "gfx1151", "gfx1201" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct oracle oracle = oracle_for(target_by_name(names[i]));
		u8 bytes[INSN_MAX_LENGTH];
		u64 seed = i + 1;

		sweep_opcodes(&oracle);
		for (u32 n = 0; n < SAMPLES_PER_TARGET; n++) {
			generate(&seed, bytes);
			check_sample(&oracle, bytes);
		}
		check_coverage(&oracle);
		print_message("%s: %u encodings agree\n", names[i], oracle.agreed);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generated_encodings_agree_with_llvm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
