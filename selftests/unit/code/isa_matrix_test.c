// SPDX-License-Identifier: MIT
/* How long matrix instructions keep their pipe busy. */
#include "unit/code/isa_oracle.h"

#include <limits.h>
#include <stdio.h>

/* Writes each matrix instruction that LLVM knows as a line of assembly, and keeps our cycles. */
static u32 list_matrix_instructions(const struct target *target, const char *path, u8 *cycles)
{
	struct oracle oracle = oracle_for(target);
	FILE *list = fopen(path, "w");
	u32 count = 0;

	for (u32 opcode = 0; opcode < 128; opcode++) {
		/* Operands that make the two F8F6F4 instructions fp4: llvm-mca has no other rate. */
		u32 typed = opcode == 0x2d || opcode == 0x2e;
		struct words words = WORDS(0xd3808000 | opcode << 16 | typed << 10,
					   0x04020100 | typed << 31);

		if (!oracle_check(&oracle, words.bytes, sizeof(words)))
			continue;
		cycles[count] = isa_decode(target, words.bytes, sizeof(words)).matrix_cycles;
		if (!cycles[count])
			continue;
		fprintf(list, "%s\n", oracle.text);
		count++;
	}
	fclose(list);
	return count;
}

static void matrix_cycles_agree_with_llvm_mca(void **state __maybe_unused)
{
	static const struct {
		const char *name;
		u32 count;
	} chips[] = { { "gfx908", 20 }, { "gfx90a", 27 }, { "gfx942", 46 }, { "gfx950", 66 } };
	const char *path = scratch_path("matrix.s");

	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		u8 cycles[128];
		u32 count = list_matrix_instructions(target_by_name(chips[i].name), path, cycles);
		u32 seen = 0;
		char line[PATH_MAX + 256], passes[16];
		FILE *mca;

		assert_int_equal(count, chips[i].count);
		snprintf(
			line, sizeof(line),
			"llvm-mca-%d -mtriple=amdgcn -mcpu=%s -iterations=1 -resource-pressure=0 '%s'",
			ORACLE_VERSION, chips[i].name, path);
		mca = popen(line, "r");
		while (fgets(line, sizeof(line), mca)) {
			if (strstr(line, " v_") && sscanf(line, "%*s %*s %15s", passes) == 1)
				assert_int_equal(cycles[seen++], 4 * strtoul(passes, NULL, 10));
		}
		assert_int_equal(pclose(mca), 0);
		assert_int_equal(seen, count);
	}
}

/* As AMD's calculator has them: the narrowest types take half the time. */
static u32 wmma_cycles(const struct target *target, const char *text)
{
	if (target->generation == GFX12)
		return strstr(text, "f16 ") ? 16 : 8;
	return strstr(text, "iu4") ? 16 : 32;
}

static u32 matrix_opcode_count(const struct target *target)
{
	static const u32 by_cdna[] = { [CDNA1] = 20, [CDNA2] = 27, [CDNA3] = 46, [CDNA4] = 66 };
	static const u32 by_generation[] = { [GFX11] = 6, [GFX11_5] = 6, [GFX12] = 22 };

	return by_cdna[target->cdna] + by_generation[target->generation];
}

/* The oracle fails for an instruction that LLVM calls a matrix one, and whose cycles we lack. */
static void every_matrix_opcode_of_every_target_is_covered(void **state __maybe_unused)
{
	const struct target *target;

	for (size_t i = 0; (target = target_at(i)); i++) {
		bool rdna = target_is_rdna(target);
		struct oracle oracle;
		u32 count = 0;

		/* The tests' LLVM has dropped two early names of gfx942, and predates gfx11.7. */
		if ((target->cdna == CDNA3 && strcmp(target->name, "gfx942") != 0) ||
		    strstr(target->name, "gfx117"))
			continue;
		oracle = oracle_for(target);
		for (u32 opcode = 0; opcode < 128; opcode++) {
			struct words words = rdna ? WORDS(0xcc004000 | opcode << 16, 0x1c020100)
						  : WORDS(0xd3808000 | opcode << 16, 0x04020100);
			struct insn insn = isa_decode(target, words.bytes, sizeof(words));

			if (!oracle_check(&oracle, words.bytes, sizeof(words)) ||
			    insn.class != INSN_MATRIX)
				continue;
			if (rdna)
				assert_int_equal(insn.matrix_cycles,
						 wmma_cycles(target, oracle.text));
			count++;
		}
		assert_int_equal(count, matrix_opcode_count(target));
	}
}

static void an_unknown_matrix_opcode_is_not_free(void **state __maybe_unused)
{
	/* gfx950's v_mfma_f32_16x16x32_f16, and an opcode that no RDNA chip has. */
	const struct insn unknown[] = { DECODE("gfx942", 0xd3d48000, 0x04020100),
					DECODE("gfx1201", 0xcc604000, 0x1c020100) };

	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		assert_int_equal(unknown[i].class, INSN_MATRIX);
		assert_int_equal(unknown[i].flags, INSN_UNKNOWN_MATRIX);
		assert_int_equal(unknown[i].matrix_cycles, 8);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(matrix_cycles_agree_with_llvm_mca),
		cmocka_unit_test(every_matrix_opcode_of_every_target_is_covered),
		cmocka_unit_test(an_unknown_matrix_opcode_is_not_free),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
