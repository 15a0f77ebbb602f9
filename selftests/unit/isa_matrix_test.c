// SPDX-License-Identifier: MIT
/* How long matrix instructions keep their pipe busy. */
#include "unit/isa_oracle.h"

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

static void wmma_cycles_follow_the_chip_and_the_type(void **state __maybe_unused)
{
	assert_int_equal(DECODE("gfx1100", 0xcc404000, 0x1c020100).matrix_cycles, 32);
	assert_int_equal(DECODE("gfx1201", 0xcc404000, 0x1c020100).matrix_cycles, 16);
	assert_int_equal(DECODE("gfx1201", 0xcc464000, 0x1c020100).matrix_cycles, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(matrix_cycles_agree_with_llvm_mca),
		cmocka_unit_test(wmma_cycles_follow_the_chip_and_the_type),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
