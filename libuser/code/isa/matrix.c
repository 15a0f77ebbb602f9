// SPDX-License-Identifier: MIT
/*
 * Matrix instructions. The cycle counts are those of AMD's matrix instruction calculator, and for
 * CDNA4, which it does not cover, four for each pass in LLVM's scheduling model.
 */
#include "code/isa/encoding.h"

enum {
	MI100 = BIT(0),
	MI200 = BIT(1),
	MI300 = BIT(2),
	MI350 = BIT(3),
	RDNA3 = BIT(4),
	RDNA4 = BIT(5),
	UP_TO_MI200 = MI100 | MI200,
	FROM_MI300 = MI300 | MI350,
	ALL_CDNA = UP_TO_MI200 | FROM_MI300,
};

enum {
	MFMA_LOAD_SCALE = 0x2c,
	MFMA_16X16X128_F8F6F4 = 0x2d,
	MFMA_32X32X64_F8F6F4 = 0x2e,
};

/* The element types of an F8F6F4 instruction's two inputs. */
#define F8F6F4_TYPE_A GENMASK(10, 8)
#define F8F6F4_TYPE_B GENMASK(31, 29)
#define F8F6F4_FIRST_NARROW_TYPE 2

/* clang-format off */
static const struct matrix_row {
	u8 chips;
	u8 first, last; /* VOP3P opcodes */
	u8 cycles;
} rows[] = {
	{ ALL_CDNA,    0x40, 0x40, 64 }, /* 32x32x1 f32 */
	{ ALL_CDNA,    0x41, 0x41, 32 }, /* 16x16x1 f32 */
	{ ALL_CDNA,    0x42, 0x42,  8 }, /* 4x4x1 f32 */
	{ ALL_CDNA,    0x44, 0x44, 64 }, /* 32x32x2 f32 */
	{ ALL_CDNA,    0x45, 0x45, 32 }, /* 16x16x4 f32 */
	{ ALL_CDNA,    0x48, 0x48, 64 }, /* 32x32x4 f16 */
	{ ALL_CDNA,    0x49, 0x49, 32 }, /* 16x16x4 f16 */
	{ ALL_CDNA,    0x4a, 0x4a,  8 }, /* 4x4x4 f16 */
	{ ALL_CDNA,    0x50, 0x50, 64 }, /* 32x32x4 i8 */
	{ ALL_CDNA,    0x51, 0x51, 32 }, /* 16x16x4 i8 */
	{ ALL_CDNA,    0x52, 0x52,  8 }, /* 4x4x4 i8 */

	{ UP_TO_MI200, 0x4c, 0x4c, 64 }, /* 32x32x8 f16 */
	{ UP_TO_MI200, 0x4d, 0x4d, 32 }, /* 16x16x16 f16 */
	{ UP_TO_MI200, 0x54, 0x54, 64 }, /* 32x32x8 i8 */
	{ UP_TO_MI200, 0x55, 0x55, 32 }, /* 16x16x16 i8 */
	{ UP_TO_MI200, 0x68, 0x68, 64 }, /* 32x32x2 bf16 */
	{ UP_TO_MI200, 0x69, 0x69, 32 }, /* 16x16x2 bf16 */
	{ UP_TO_MI200, 0x6b, 0x6b,  8 }, /* 4x4x2 bf16 */
	{ UP_TO_MI200, 0x6c, 0x6c, 64 }, /* 32x32x4 bf16 */
	{ UP_TO_MI200, 0x6d, 0x6d, 32 }, /* 16x16x8 bf16 */
	{ MI200,       0x63, 0x63, 64 }, /* 32x32x4 bf16_1k */
	{ MI200,       0x64, 0x64, 32 }, /* 16x16x4 bf16_1k */
	{ MI200,       0x65, 0x65,  8 }, /* 4x4x4 bf16_1k */
	{ MI200,       0x66, 0x66, 64 }, /* 32x32x8 bf16_1k */
	{ MI200,       0x67, 0x67, 32 }, /* 16x16x16 bf16_1k */

	{ MI200 | MI300,      0x6e, 0x6e, 32 }, /* 16x16x4 f64 */
	{ MI350,              0x6e, 0x6e, 64 },
	{ MI200 | FROM_MI300, 0x6f, 0x6f, 16 }, /* 4x4x4 f64 */

	{ MI300,       0x3e, 0x3e, 16 }, /* 16x16x8 xf32 */
	{ MI300,       0x3f, 0x3f, 32 }, /* 32x32x4 xf32 */
	{ FROM_MI300,  0x4c, 0x4c, 32 }, /* 32x32x8 f16 */
	{ FROM_MI300,  0x4d, 0x4d, 16 }, /* 16x16x16 f16 */
	{ FROM_MI300,  0x56, 0x56, 32 }, /* 32x32x16 i8 */
	{ FROM_MI300,  0x57, 0x57, 16 }, /* 16x16x32 i8 */
	{ FROM_MI300,  0x5d, 0x5d, 64 }, /* 32x32x4 bf16 */
	{ FROM_MI300,  0x5e, 0x5e, 32 }, /* 16x16x4 bf16 */
	{ FROM_MI300,  0x5f, 0x5f,  8 }, /* 4x4x4 bf16 */
	{ FROM_MI300,  0x60, 0x60, 32 }, /* 32x32x8 bf16 */
	{ FROM_MI300,  0x61, 0x62, 16 }, /* 16x16x16 bf16; sparse 16x16x32 f16 */
	{ FROM_MI300,  0x64, 0x64, 32 }, /* sparse 32x32x16 f16 */
	{ FROM_MI300,  0x66, 0x66, 16 }, /* sparse 16x16x32 bf16 */
	{ FROM_MI300,  0x68, 0x68, 32 }, /* sparse 32x32x16 bf16 */
	{ FROM_MI300,  0x6a, 0x6a, 16 }, /* sparse 16x16x64 i8 */
	{ FROM_MI300,  0x6c, 0x6c, 32 }, /* sparse 32x32x32 i8 */
	{ FROM_MI300,  0x70, 0x73, 16 }, /* 16x16x32 fp8 */
	{ FROM_MI300,  0x74, 0x77, 32 }, /* 32x32x16 fp8 */
	{ FROM_MI300,  0x78, 0x7b, 16 }, /* sparse 16x16x64 fp8 */
	{ FROM_MI300,  0x7c, 0x7f, 32 }, /* sparse 32x32x32 fp8 */

	{ MI350,       0x2d, 0x2d, 16 }, /* 16x16x128 f8f6f4 */
	{ MI350,       0x2e, 0x2e, 32 }, /* 32x32x64 f8f6f4 */
	{ MI350,       0x35, 0x36, 16 }, /* 16x16x32 bf16; 16x16x64 i8 */
	{ MI350,       0x37, 0x38, 32 }, /* 32x32x16 bf16; 32x32x32 i8 */
	{ MI350,       0x39, 0x3d, 16 }, /* sparse 16x16x64 bf16; 16x16x128 i8, fp8 */
	{ MI350,       0x43, 0x43, 16 }, /* sparse 16x16x128 fp8 */
	{ MI350,       0x46, 0x47, 32 }, /* sparse 32x32x32 bf16; 32x32x64 i8 */
	{ MI350,       0x4b, 0x4b, 32 }, /* sparse 32x32x64 fp8 */
	{ MI350,       0x4e, 0x4f, 32 },
	{ MI350,       0x53, 0x53, 32 },
	{ MI350,       0x54, 0x54, 16 }, /* 16x16x32 f16 */
	{ MI350,       0x55, 0x55, 32 }, /* 32x32x16 f16 */
	{ MI350,       0x5a, 0x5a, 16 }, /* sparse 16x16x64 f16 */
	{ MI350,       0x5b, 0x5b, 32 }, /* sparse 32x32x32 f16 */

	{ RDNA3,       0x40, 0x44, 32 }, /* f16, bf16, iu8 */
	{ RDNA3,       0x45, 0x45, 16 }, /* iu4 */
	{ RDNA4,       0x40, 0x43, 16 }, /* f16, bf16 */
	{ RDNA4,       0x44, 0x4a,  8 }, /* iu8, iu4, fp8 */
	{ RDNA4,       0x50, 0x53, 16 }, /* sparse f16, bf16 */
	{ RDNA4,       0x54, 0x5a,  8 }, /* sparse iu8, iu4, fp8 */
};
/* clang-format on */

static u32 chip_of(const struct target *target, enum isa_family family)
{
	static const u8 by_cdna[] = {
		[CDNA1] = MI100, [CDNA2] = MI200, [CDNA3] = MI300, [CDNA4] = MI350
	};
	static const u8 by_family[ISA_FAMILY_COUNT] = { [ISA_GFX11] = RDNA3, [ISA_GFX12] = RDNA4 };

	return by_cdna[target->cdna] | by_family[family];
}

static bool is_f8f6f4(const struct encoding *encoding)
{
	return encoding->format == FORMAT_VOP3P && (encoding->opcode == MFMA_16X16X128_F8F6F4 ||
						    encoding->opcode == MFMA_32X32X64_F8F6F4);
}

/* An F8F6F4 instruction runs at half rate if either input has 8-bit elements. */
static bool is_half_rate(const struct encoding *encoding)
{
	return is_f8f6f4(encoding) &&
	       (FIELD_GET(F8F6F4_TYPE_A, encoding->words[0]) < F8F6F4_FIRST_NARROW_TYPE ||
		FIELD_GET(F8F6F4_TYPE_B, encoding->words[1]) < F8F6F4_FIRST_NARROW_TYPE);
}

bool is_matrix_opcode(const struct encoding *encoding)
{
	/* The gaps hold packed 32-bit arithmetic and the moves to and from AGPRs. */
	static const struct opcode_range ranges[] = {
		{ ON_GFX9, FORMAT_VOP3P, 0x2d, 0x2f },
		{ ON_GFX9, FORMAT_VOP3P, 0x34, 0x57 },
		{ ON_GFX9, FORMAT_VOP3P, 0x5a, 0x7f },
		{ FROM_GFX11, FORMAT_VOP3P, 0x40, 0xff },
	};

	return encoding_among(encoding, ranges, ARRAY_SIZE(ranges));
}

u8 matrix_cycles(const struct target *target, const struct encoding *encoding)
{
	u32 chip = chip_of(target, encoding->family);

	for (const struct matrix_row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if ((row->chips & chip) && encoding->opcode >= row->first &&
		    encoding->opcode <= row->last)
			return (u8)(row->cycles << is_half_rate(encoding));
	}
	return 0;
}

bool matrix_is_scaled(const struct target *target, const struct encoding *scale,
		      const struct encoding *next)
{
	return target->cdna == CDNA4 && scale->format == FORMAT_VOP3P &&
	       scale->opcode == MFMA_LOAD_SCALE && is_f8f6f4(next);
}
