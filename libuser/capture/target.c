// SPDX-License-Identifier: MIT
#include <string.h>

#include "capture/target.h"

/* clang-format off */
#define CARD(...) { __VA_ARGS__, .integrated = false }
#define APU(...) { __VA_ARGS__, .integrated = true }

/* The first of each generation is its typical one. MI300 and MI350 count every die's engines. */
static const struct target targets[] = {
	/* name      mach  generation         waves  VGPRs step   PCI id  SE SA  CU  MHz: GPU, memory */
	{ "gfx900",  0x2c, GFX9,    NOT_CDNA, 10,  256,  4, CARD(0x687f,  4, 1, 16, 1630,  945) },
	{ "gfx902",  0x2d, GFX9,    NOT_CDNA, 10,  256,  4,  APU(0x15dd,  1, 1, 11, 1250, 1200) },
	{ "gfx904",  0x2e, GFX9,    NOT_CDNA, 10,  256,  4, CARD(0x69af,  4, 1,  5, 1300,  740) },
	{ "gfx906",  0x2f, GFX9,    NOT_CDNA, 10,  256,  4, CARD(0x66af,  4, 1, 15, 1800, 1000) },
	{ "gfx908",  0x30, GFX9,    CDNA1,    10,  256,  4, CARD(0x738c,  8, 1, 15, 1502, 1200) },
	{ "gfx909",  0x31, GFX9,    NOT_CDNA, 10,  256,  4,  APU(0x15d8,  1, 1,  3, 1200, 1200) },
	{ "gfx90a",  0x3f, GFX9,    CDNA2,     8,  512,  8, CARD(0x740f,  8, 1, 13, 1700, 1600) },
	{ "gfx90c",  0x32, GFX9,    NOT_CDNA, 10,  256,  4,  APU(0x1636,  1, 1,  8, 1750, 1600) },
	{ "gfx940",  0x40, GFX9,    CDNA3,     8,  512,  8,  APU(0x74a0, 24, 1, 10, 2100, 1300) },
	{ "gfx941",  0x4b, GFX9,    CDNA3,     8,  512,  8, CARD(0x74a1, 32, 1, 10, 2100, 1300) },
	{ "gfx942",  0x4c, GFX9,    CDNA3,     8,  512,  8, CARD(0x74a1, 32, 1, 10, 2100, 1300) },
	{ "gfx950",  0x4f, GFX9,    CDNA4,     8,  512,  8, CARD(0x75a0, 32, 1,  8, 2200, 2000) },
	{ "gfx1010", 0x33, GFX10,   NOT_CDNA, 20, 1024,  8, CARD(0x731f,  2, 2, 10, 2100,  875) },
	{ "gfx1011", 0x34, GFX10,   NOT_CDNA, 20, 1024,  8, CARD(0x7360,  2, 2, 10, 1035,  770) },
	{ "gfx1012", 0x35, GFX10,   NOT_CDNA, 20, 1024,  8, CARD(0x7340,  1, 2, 12, 1845,  875) },
	{ "gfx1013", 0x42, GFX10,   NOT_CDNA, 20, 1024,  8,  APU(0x13fe,  2, 2,  6, 2000,  875) },
	{ "gfx1030", 0x36, GFX10_3, NOT_CDNA, 16, 1024, 16, CARD(0x73bf,  4, 2, 10, 2475, 1000) },
	{ "gfx1031", 0x37, GFX10_3, NOT_CDNA, 16, 1024, 16, CARD(0x73df,  2, 2, 10, 2581, 1000) },
	{ "gfx1032", 0x38, GFX10_3, NOT_CDNA, 16, 1024, 16, CARD(0x73ff,  2, 2,  8, 2589, 1000) },
	{ "gfx1033", 0x39, GFX10_3, NOT_CDNA, 16, 1024, 16,  APU(0x163f,  1, 1,  8, 1600,  687) },
	{ "gfx1034", 0x3e, GFX10_3, NOT_CDNA, 16, 1024, 16, CARD(0x743f,  1, 2,  8, 2815, 1124) },
	{ "gfx1035", 0x3d, GFX10_3, NOT_CDNA, 16, 1024, 16,  APU(0x1681,  1, 2,  6, 2200,  800) },
	{ "gfx1036", 0x45, GFX10_3, NOT_CDNA, 16, 1024, 16,  APU(0x164e,  1, 1,  2, 2200, 2400) },
	{ "gfx1100", 0x41, GFX11,   NOT_CDNA, 16, 1536, 24, CARD(0x744c,  6, 2,  8, 2371, 1249) },
	{ "gfx1101", 0x46, GFX11,   NOT_CDNA, 16, 1536, 24, CARD(0x747e,  3, 2, 10, 2430, 1218) },
	{ "gfx1102", 0x47, GFX11,   NOT_CDNA, 16, 1024, 16, CARD(0x7480,  2, 2,  8, 2655, 1124) },
	{ "gfx1103", 0x44, GFX11,   NOT_CDNA, 16, 1024, 16,  APU(0x15bf,  1, 2,  6, 2700,  800) },
	{ "gfx1150", 0x43, GFX11_5, NOT_CDNA, 16, 1024, 16,  APU(0x150e,  1, 2,  8, 2900,  937) },
	{ "gfx1151", 0x4a, GFX11_5, NOT_CDNA, 16, 1536, 24,  APU(0x1586,  2, 2, 10, 2900, 1000) },
	{ "gfx1152", 0x55, GFX11_5, NOT_CDNA, 16, 1024, 16,  APU(0x1114,  1, 2,  4, 3000,  937) },
	{ "gfx1153", 0x58, GFX11_5, NOT_CDNA, 16, 1024, 16,  APU(0x1902,  1, 1,  4, 2800,  937) },
	/* No product's figures are known for these three, so they have those of gfx1150. */
	{ "gfx1154", 0x57, GFX11_5, NOT_CDNA, 16, 1024, 16,  APU(     0,  1, 2,  8, 2900,  937) },
	{ "gfx1170", 0x5d, GFX11_5, NOT_CDNA, 16, 1024, 16,  APU(     0,  1, 2,  8, 2900,  937) },
	{ "gfx1171", 0x5e, GFX11_5, NOT_CDNA, 16, 1024, 16,  APU(     0,  1, 2,  8, 2900,  937) },
	{ "gfx1201", 0x4e, GFX12,   NOT_CDNA, 16, 1536, 24, CARD(0x7550,  4, 2,  8, 2460, 1258) },
	{ "gfx1200", 0x48, GFX12,   NOT_CDNA, 16, 1536, 24, CARD(0x7590,  2, 2,  8, 2620, 1258) },
};

/* LLVM's generic targets. Code built for one is decoded as if for @member. */
static const struct {
	const char *name;
	u8 elf_mach;
	const char *member;
} families[] = {
	{ "gfx9-generic",    0x51, "gfx900" },
	{ "gfx9-4-generic",  0x5f, "gfx942" },
	{ "gfx10-1-generic", 0x52, "gfx1010" },
	{ "gfx10-3-generic", 0x53, "gfx1030" },
	{ "gfx11-generic",   0x54, "gfx1100" },
	{ "gfx12-generic",   0x59, "gfx1201" },
};
/* clang-format on */

static bool is_named(const char *name, const char *wanted)
{
	size_t length = strcspn(wanted, ":");

	return !strncmp(name, wanted, length) && !name[length];
}

const struct target *target_at(size_t index)
{
	return index < ARRAY_SIZE(targets) ? &targets[index] : NULL;
}

const struct target *target_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (is_named(families[i].name, name))
			name = families[i].member;
	}
	return array_find(target, targets, is_named(target->name, name));
}

const struct target *target_by_elf_mach(u8 elf_mach)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (families[i].elf_mach == elf_mach)
			return target_by_name(families[i].member);
	}
	return array_find(target, targets, target->elf_mach == elf_mach);
}

const struct target *target_typical(enum generation generation)
{
	const struct target *target = targets;

	while (target->generation != generation)
		target++;
	return target;
}

const char *generation_name(enum generation generation)
{
	static const char *const names[GENERATION_COUNT] = {
		[GFX9] = "gfx9",   [GFX10] = "gfx10",	  [GFX10_3] = "gfx10.3",
		[GFX11] = "gfx11", [GFX11_5] = "gfx11.5", [GFX12] = "gfx12",
	};

	return names[generation];
}
