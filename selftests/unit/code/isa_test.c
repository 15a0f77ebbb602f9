// SPDX-License-Identifier: MIT
/* Lengths and classes of real code, and of instructions that are special. */
#include "unit/code/isa_oracle.h"

#include <glob.h>

#include "base/map.h"
#include "code/object/image.h"

#define OPERATION(...) \
	isa_operation(target_by_name("gfx1100"), WORDS(__VA_ARGS__).bytes, INSN_MAX_LENGTH)

static u32 check_object(const char *path)
{
	const struct code_symbol *symbols;
	struct code_image *image;
	struct diag diag = { 0 };
	struct map seen = { 0 };
	struct source source;
	struct oracle oracle;
	u32 count;

	assert_ok(source_from_file(&source, path, &diag), &diag);
	assert_ok(image_open(&source, &image, &diag), &diag);
	assert_null(image_damage(image));
	oracle = oracle_for(image_target(image));
	symbols = image_symbols(image, &count);
	for (u32 i = 0; i < count; i++) {
		size_t size;
		const u8 *code = image_code_at(image, symbols[i].vaddr, &size);

		for (size_t at = 0, length; at < symbols[i].size; at += length) {
			struct hash key;

			length = isa_decode(oracle.target, code + at, size - at).length;
			key = hash_bytes(code + at, length);
			if (map_get(&seen, key.low, key.high) == NO_INDEX)
				oracle_check(&oracle, code + at, size - at);
			assert_int_equal(map_set(&seen, key.low, key.high, 0), 0);
		}
	}
	map_free(&seen);
	image_close(image);
	assert_true(oracle.agreed);
	return oracle.agreed;
}

static void real_code_agrees_with_llvm(void **state __maybe_unused)
{
	u32 agreed = 0;
	glob_t found;

	assert_int_equal(glob(reference_path("corpus/*/*code_object*.out"), 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		agreed += check_object(found.gl_pathv[i]);
	print_message("%u distinct instructions of %zu code objects agree\n", agreed,
		      found.gl_pathc);
	globfree(&found);
}

static void the_longest_instructions(void **state __maybe_unused)
{
	/* image_sample_c_d with 10 addresses listed, and a scaled 16x16x128 multiply of fp8 or fp4. */
	struct words sample = WORDS(0xf0a80f16, 0x03214020, 0x02040810, 0x15140001, 0x16);
	struct words scaled = WORDS(0xd3ac0000, 0x00020100, 0xd3ad0800, 0x04020100);
	struct oracle rdna = oracle_for(target_by_name("gfx1030"));
	struct oracle cdna = oracle_for(target_by_name("gfx950"));

	assert_int_equal(oracle_check(&rdna, sample.bytes, sizeof(sample)), 20);
	assert_int_equal(oracle_check(&cdna, scaled.bytes, sizeof(scaled)), 16);
	assert_int_equal(isa_decode(cdna.target, scaled.bytes, 16).matrix_cycles, 32);
	assert_int_equal(DECODE("gfx950", 0xd3ac0000, 0, 0xd3ad0c00, 0x84020100).matrix_cycles, 16);
	assert_int_equal(DECODE("gfx950", 0xd3ac0000, 0, 0xbf800000).length, 8);
	for (size_t size = 0; size < sizeof(sample); size++) {
		struct insn cut = isa_decode(rdna.target, sample.bytes, size);

		assert_int_equal(cut.class, INSN_INVALID);
		assert_int_equal(cut.length, WORD_SIZE);
	}
}

static void operands_are_no_part_of_an_operation(void **state __maybe_unused)
{
	/* v_mov_b32 twice, then v_cvt_f32_i32; and a branch back by two words. */
	assert_int_equal(OPERATION(0x7e000280), OPERATION(0x7e0a02ff, 0x1234));
	assert_int_not_equal(OPERATION(0x7e000280), OPERATION(0x7e000a80));
	assert_int_equal(DECODE("gfx1100", 0xbfa2fffe).immediate, -2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(real_code_agrees_with_llvm),
		cmocka_unit_test(the_longest_instructions),
		cmocka_unit_test(operands_are_no_part_of_an_operation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
