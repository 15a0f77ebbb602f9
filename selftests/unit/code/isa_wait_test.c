// SPDX-License-Identifier: MIT
/* Wait counters, as LLVM's pass that inserts waits models them. */
#include "unit/code/isa_oracle.h"

#include "code/isa/wait.h"

#define GDS (BIT(WAIT_LDS) | BIT(WAIT_EXPORT))

static struct wait_effect effect_of(const char *target, u32 first_word)
{
	return isa_wait_effect(target_by_name(target), WORDS(first_word).bytes, INSN_MAX_LENGTH);
}

static void waits_give_their_thresholds(void **state __maybe_unused)
{
	struct wait_effect effect = effect_of("gfx1201", 0xbfc80305); /* s_wait_loadcnt_dscnt */

	assert_int_equal(effect.awaits, BIT(WAIT_LOAD) | BIT(WAIT_LDS));
	assert_int_equal(effect.thresholds[WAIT_LOAD], 3);
	assert_int_equal(effect.thresholds[WAIT_LDS], 5);
	assert_int_equal(effect_of("gfx1201", 0xbfc90000).awaits, BIT(WAIT_STORE) | BIT(WAIT_LDS));
	assert_int_equal(effect_of("gfx1201", 0xbfc70002).thresholds[WAIT_SCALAR], 2);
	assert_int_equal(effect_of("gfx1201", 0xbfc0003f).awaits, 0);
	assert_int_equal(effect_of("gfx1100", 0xbc7c0004).thresholds[WAIT_STORE], 4);
	assert_int_equal(effect_of("gfx1030", 0xbbfd0000).awaits, BIT(WAIT_STORE));
}

static void thresholds_agree_with_llvm(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx900", "gfx1030", "gfx1100" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct oracle oracle = oracle_for(target_by_name(names[i]));
		u32 word = oracle.target->generation < GFX11 ? 0xbf8c0000 : 0xbf890000;

		for (u32 immediate = 0; immediate <= UINT16_MAX; immediate += 5)
			assert_int_equal(oracle_check(&oracle, WORDS(word | immediate).bytes,
						      WORD_SIZE),
					 WORD_SIZE);
	}
}

static void accesses_raise_their_counters(void **state __maybe_unused)
{
	static const struct {
		const char *target;
		u32 word;
		u8 raises;
	} cases[] = {
		{ "gfx942", 0xdc508000, BIT(WAIT_LOAD) },		    /* global_load_dword */
		{ "gfx942", 0xdc708000, BIT(WAIT_LOAD) },		    /* global_store_dword */
		{ "gfx942", 0xdc500000, BIT(WAIT_LOAD) | BIT(WAIT_LDS) },   /* flat_load_dword */
		{ "gfx942", 0xc0020000, BIT(WAIT_LDS) },		    /* s_load_dword */
		{ "gfx942", 0xd86c0000, BIT(WAIT_LDS) },		    /* ds_read_b32 */
		{ "gfx942", 0x7e000280, 0 },				    /* v_mov_b32 */
		{ "gfx1030", 0xdc708000, BIT(WAIT_STORE) },		    /* global_store_dword */
		{ "gfx1030", 0xdc300000, BIT(WAIT_LOAD) | BIT(WAIT_LDS) },  /* flat_load_dword */
		{ "gfx1201", 0xec068000, BIT(WAIT_STORE) | BIT(WAIT_LDS) }, /* flat_store_b32 */
		{ "gfx900", 0xd8010000, GDS },				    /* ds_add_u32 gds */
		{ "gfx1030", 0xd8020000, GDS },
		{ "gfx1100", 0xd8020000, GDS },
		{ "gfx1100", 0xd8000000, BIT(WAIT_LDS) },    /* ds_add_u32 */
		{ "gfx1201", 0xee0ac000, BIT(WAIT_LOAD) },   /* global_inv */
		{ "gfx1201", 0xee0b0000, BIT(WAIT_STORE) },  /* global_wb */
		{ "gfx1201", 0xe4060000, BIT(WAIT_SAMPLE) }, /* image_msaa_load */
		{ "gfx1201", 0xbe804fc1, BIT(WAIT_SCALAR) }, /* s_barrier_signal_isfirst */
		{ "gfx1100", 0xe0ac0000, 0 },		     /* buffer_gl0_inv */
		{ "gfx1100", 0xf8000000, BIT(WAIT_EXPORT) }, /* exp */
		{ "gfx1100", 0xce000000, BIT(WAIT_EXPORT) }, /* lds_param_load */
		{ "gfx1201", 0xf4000000, BIT(WAIT_SCALAR) }, /* s_load_b32 */
		{ "gfx1201", 0xf404c000, 0 },		     /* s_prefetch_data */
		{ "gfx1201", 0xee068000, BIT(WAIT_STORE) },  /* global_store_b32 */
		{ "gfx1201", 0xe406c000, BIT(WAIT_SAMPLE) }, /* image_sample */
		{ "gfx1201", 0xd0064000, BIT(WAIT_BVH) },    /* image_bvh_intersect_ray */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wait_effect effect = effect_of(cases[i].target, cases[i].word);

		if (effect.raises != cases[i].raises)
			fail_msg("%s: %08x raises %#x", cases[i].target, cases[i].word,
				 effect.raises);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waits_give_their_thresholds),
		cmocka_unit_test(thresholds_agree_with_llvm),
		cmocka_unit_test(accesses_raise_their_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
