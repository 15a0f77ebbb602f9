// SPDX-License-Identifier: MIT
/* Disassembly and names. */
#include "unit/code/code_support.h"

#include <glob.h>
#include <stdio.h>

#include "base/text.h"
#include "code/symbolize/inspect.h"
#include "code/symbolize/names.h"

#define WIDTH 64
#define MOVE 0x7e000280

static struct insn_text text_of(struct disassembler *disassembler, const char *target, u32 first,
				u32 second, struct heard *heard)
{
	u8 bytes[2 * sizeof(u32)];

	put_le32(bytes, first);
	put_le32(bytes + sizeof(u32), second);
	return disassemble(disassembler, target_by_name(target), false, bytes, sizeof(bytes),
			   &heard->diag);
}

#define assert_text(target, first, second, expected)                                           \
	do {                                                                                   \
		struct insn_text given = text_of(disassembler, target, first, second, &heard); \
		assert_string_equal(given.text, expected);                                     \
	} while (0)

static struct disassembler *disassembler_new(void)
{
	struct disassembler *disassembler = calloc(1, sizeof(*disassembler));

	disassembler->helper = helper_new();
	return disassembler;
}

static void disassembler_free(struct disassembler *disassembler)
{
	helper_free(disassembler->helper);
	memo_free(&disassembler->texts);
	free(disassembler);
}

static int forget_choice(void **state __maybe_unused)
{
	return unsetenv("SQTRACE_LLVM");
}

static void every_target_has_text(void **state __maybe_unused)
{
	struct disassembler *disassembler = disassembler_new();
	struct heard heard;

	heard_init(&heard);
	for (size_t i = 0; target_at(i); i++) {
		/* The tests' LLVM is older than gfx11.7. */
		if (!strstr(target_at(i)->name, "gfx117"))
			assert_text(target_at(i)->name, MOVE, 0, "v_mov_b32_e32 v0, 0");
	}
	assert_text("gfx1100", 0xffffffff, 0, "<invalid> ffffffff");
	assert_string_equal(heard.text, "");
	disassembler_free(disassembler);
}

static void a_preload_changes_no_text(void **state __maybe_unused)
{
	struct disassembler *disassembler = disassembler_new();
	struct heard heard;

	heard_init(&heard);
	disassembler_preload(disassembler->helper, target_by_name("gfx942"));
	assert_text("gfx1100", MOVE, 0, "v_mov_b32_e32 v0, 0");
	assert_text("gfx1100", MOVE + 1, 0, "v_mov_b32_e32 v0, 1");
	assert_string_equal(heard.text, "");
	/* Its reply is never read. */
	disassembler_preload(disassembler->helper, target_by_name("gfx942"));
	disassembler_free(disassembler);
}

static void words_that_crash_llvm_cost_only_themselves(void **state __maybe_unused)
{
	const u32 words[] = { htole32(MOVE + 1), htole32(0x7a9700f9), htole32(0x8f432215) };
	struct disassembler *disassembler = disassembler_new();
	struct heard heard;

	heard_init(&heard);
	/* The first instruction is sound, but the words after it are asked about with it. */
	assert_string_equal(disassemble(disassembler, target_by_name("gfx950"), false,
					(const u8 *)words, sizeof(words), &heard.diag)
				    .text,
			    "v_mov_b32_e32 v0, 1");
	assert_text("gfx950", 0x7a9700f9, 0x8f432215, "<valu> 7a9700f9 8f432215");
	assert_text("gfx950", MOVE, 0, "v_mov_b32_e32 v0, 0");
	assert_string_equal(heard.text, "");
	disassembler_free(disassembler);
}

static void without_llvm_there_are_raw_words(void **state __maybe_unused)
{
	struct disassembler *disassembler = disassembler_new();
	struct heard heard;

	heard_init(&heard);
	setenv("SQTRACE_LLVM", scratch_path("libLLVM.so.22.1"), 1);
	assert_text("gfx1100", 0x7e0002ff, 0x1234, "<valu> 7e0002ff 00001234");
	assert_text("gfx942", MOVE, 0, "<valu> 7e000280");
	assert_int_equal(heard.counts[DIAG_WARNING], 1);
	assert_contains(heard.text, "SQTRACE_LLVM");
	disassembler_free(disassembler);
}

/* The linters bring LLVM 14. */
static void an_old_llvm_serves_only_old_targets(void **state __maybe_unused)
{
	struct disassembler *disassembler;
	struct heard heard;
	glob_t found;

	if (glob("/usr/lib/*/libLLVM-14.so.1", 0, NULL, &found))
		skip();
	setenv("SQTRACE_LLVM", found.gl_pathv[0], 1);
	globfree(&found);
	heard_init(&heard);
	disassembler = disassembler_new();
	assert_text("gfx1201", MOVE, 0, "<valu> 7e000280");
	assert_text("gfx1201", MOVE + 1, 0, "<valu> 7e000281");
	assert_text("gfx1030", MOVE, 0, "v_mov_b32_e32 v0, 0");
	assert_int_equal(heard.counts[DIAG_WARNING], 1);
	assert_contains(heard.text, "gfx1201 needs LLVM 18");
	disassembler_free(disassembler);
}

/* An instruction's implicit mask is vcc_lo in wave32 and vcc in wave64. */
static void text_follows_the_wave_size(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx1100", "gfx1100-wave64" };
	struct capture capture = { 0 };
	struct diag diag = { 0 };
	struct inspector *inspector;
	struct code_cache *cache;

	assert_non_null(vec_extend(&capture.objects, 2));
	vec_for_each(object, &capture.objects) {
		struct source file = fixture_source(names[vec_index(&capture.objects, object)]);
		struct code_image *image = open_image(&file);
		u8 *bytes = (u8 *)read_file(file.path, NULL);
		size_t size;
		const u8 *code = image_code_at(image, symbol_named(image, "tiled")->vaddr, &size);

		put_le32(memmem(bytes, file.size, code, size), 0x02000201);
		object->source = source_from_memory(file.path, bytes, file.size);
		image_close(image);
	}
	cache = code_cache_new(&capture);
	inspector = inspector_new(cache, &diag);
	for (u32 i = 0; i < ARRAY_SIZE(names); i++) {
		struct code_address at = {
			i, symbol_named(code_cache_image(cache, i), "tiled")->vaddr
		};
		struct insn_text text = inspect_text(inspector, at, NULL);
		struct source_frame frame;

		assert_string_equal(text.text, i ? "v_cndmask_b32_e32 v0, s1, v1, vcc"
						 : "v_cndmask_b32_e32 v0, s1, v1, vcc_lo");
		at.vaddr += 8;
		assert_int_equal(inspect_resources(inspector, at)->lds_bytes, 4096);
		assert_int_equal(inspect_frames(inspector, at, &frame, 1), 1);
	}
	inspector_free(inspector);
	code_cache_free(cache);
	capture_free(&capture);
}

static void check_and_free(char *given, const char *expected)
{
	assert_string_equal(given, expected);
	free(given);
}

static void names_are_demangled(void **state __maybe_unused)
{
	struct capture capture = { 0 };
	struct code_cache *cache = code_cache_new(&capture);
	struct buffer name = { 0 };
	const char *plain;

	assert_string_equal(code_demangle(cache, "_ZN2ns4gemmIDF16bLi8EEEvPT_"),
			    "void ns::gemm<std::bfloat16_t, 8>(std::bfloat16_t*)");
	assert_string_equal(code_demangle(cache, "plain"), "plain");
	assert_string_equal(code_demangle(cache, "_Z99short"), "_Z99short");

	buffer_printf(&name, "_Z1fI");
	for (int i = 0; i < 400; i++)
		buffer_printf(&name, "Li%dE", i);
	buffer_printf(&name, "Evv");
	plain = code_demangle(cache, (char *)name.bytes);
	assert_true(ends_with(plain, "398, 399>()"));
	assert_ptr_equal(code_demangle(cache, (char *)name.bytes), plain);
	code_cache_free(cache);
	buffer_free(&name);
}

/* A name that is @head, @middle @count times, then @tail. "?" refers back to the part before. */
struct shape {
	const char *head, *middle;
	int count;
	const char *tail;
};

static const struct shape silent_runaway = { "Dp1bI1aIiE", "S0_IS?_S?_S?_S?_E", 36, "E" };

static bool stays_mangled(struct inspection *inspection, u32 number, struct shape shape)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	struct buffer name = { 0 };
	bool unchanged;

	buffer_printf(&name, "_Z3f%02u%s", number, shape.head);
	for (int i = 0; i < shape.count; i++) {
		for (const char *at = shape.middle; *at; at++)
			buffer_printf(&name, "%c", *at == '?' ? digits[i] : *at);
	}
	buffer_printf(&name, "%s", shape.tail);
	unchanged = !strcmp(code_demangle(inspection->cache, (char *)name.bytes),
			    (char *)name.bytes);
	code_cache_report(inspection->cache, &inspection->heard.diag);
	buffer_free(&name);
	return unchanged;
}

static void a_hostile_name_costs_only_itself(void **state __maybe_unused)
{
	const struct shape shapes[] = {
		{ "1aIiE", "S_IS?_S?_E", 36, "" }, /* 2^36 bytes of text */
		{ "", "P", 60000, "i" },	   /* as deep as it is long */
		silent_runaway,
	};
	struct inspection inspection;

	inspection_open(&inspection, NULL, 0);
	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++) {
		assert_true(stays_mangled(&inspection, i, shapes[i]));
		assert_false(stays_mangled(&inspection, i, (struct shape){ "", "P", 3, "i" }));
	}
	assert_int_equal(inspection.heard.counts[DIAG_WARNING], 1);
	assert_contains(inspection.heard.text, "some C++ names stay mangled, such as _Z3f001aIiE");
	inspection_close(&inspection);
}

/* Otherwise a small file could hold hours of them, or gigabytes. */
static void many_hostile_names_end_the_demangling(void **state __maybe_unused)
{
	const struct shape half_a_megabyte = { "1aIiE", "S_IS?_S?_E", 15, "" };
	const struct shape shapes[] = { silent_runaway, half_a_megabyte };

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct inspection inspection;

		inspection_open(&inspection, NULL, 0);
		for (u32 number = 0; number < 40; number++)
			stays_mangled(&inspection, number, shapes[i]);
		assert_string_equal(code_demangle(inspection.cache, "_Z1gv"), "_Z1gv");
		assert_int_equal(inspection.heard.counts[DIAG_WARNING], 1);
		inspection_close(&inspection);
	}
}

static void short_names_keep_what_tells_most(void **state __maybe_unused)
{
	static const char *const cases[][2] = {
		{ "void ns::gemm<float, 8>(float*, int)", "ns::gemm<float, 8>" },
		{ "(anonymous namespace)::fill(int) [clone .1]", "(anonymous namespace)::fill" },
		{ "my kernel (second try)", "my kernel (second try)" },
		{ "void lib::detail::(anonymous namespace)::apply<lib::detail::Add<lib::half>, 4>(int)",
		  "apply<Add<half>, 4>" },
		{ "void lib::each<lib::copy(lib::Iterator&)::{lambda()#3}::operator()() const::"
		  "{lambda(lib::half)#1}>(int)",
		  "each<copy::{lambda()#3}::{lambda(half)#1}>" },
		{ "void lib::vectorized_elementwise_kernel<8, lib::UnaryAdapter<lib::BFloat16, "
		  "lib::BFloat16, lib::Multiply<float> >, std::array<char*, 2ul> >(int)",
		  "vectorized_elementwise_kernel<8, BFloat16, Multiply, float, ...>" },
		{ "void unrolled_elementwise_kernel<128, 8, launch<copy_with_cast(Iterator&)::"
		  "{lambda(BFloat16)#1}>(Iterator&)::{lambda(int, bool)#1}>(int)",
		  "unrolled_elementwise_kernel<128, 8, launch, copy_with_cast, ...>" },
		{ "Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x256x64_MI16x16x1_SN_LDSB1",
		  "Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x256x64..." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_and_free(name_shorten(cases[i][0], WIDTH), cases[i][1]);
}

static void check_distinct(const char **names, u32 count, size_t width, const char **results,
			   struct pool *pool)
{
	assert_int_equal(names_shorten(names, count, width, results, pool), 0);
	for (u32 i = 0; i < count; i++) {
		assert_true(strlen(results[i]) <= width);
		for (u32 j = 0; j < i; j++)
			assert_int_equal(!strcmp(results[i], results[j]),
					 !strcmp(names[i], names[j]));
	}
}

static void look_alikes_show_where_they_part(void **state __maybe_unused)
{
	const char *names[] = {
		"Cijk_Alik_Bljk_BBS_BH_MT256x256x64_MI16x16x1_SN_LDSB1_WG32",
		"Cijk_Alik_Bljk_BBS_BH_MT256x256x64_MI16x16x1_SN_LDSB1_WG64",
		"void run<Policy, Layout, Pipeline, Scheduler, Stages<2> >(int)",
		"void run<Policy, Layout, Pipeline, Scheduler, Stages<3> >(int)",
		"fill(float*)",
		"fill(int*)",
		"fill(int*)",
	};
	const char *results[ARRAY_SIZE(names)];
	struct pool pool = { 0 };

	check_distinct(names, ARRAY_SIZE(names), 32, results, &pool);
	assert_string_equal(results[1], "Cijk_Alik_Bljk_BBS_BH..._WG64");
	assert_string_equal(results[3], "run<Policy, Layout, 3, ...>");
	assert_true(starts_with(results[4], "fill#"));
	pool_free(&pool);
}

static void any_names_fit_and_stay_apart(void **state __maybe_unused)
{
	static const char *const parts[] = { "<",	 ">",  "(",	   ")",		"::", "_",
					     " ",	 ", ", "ab",	   "7",		"-",  "#",
					     "{lambda(", "}",  "\xc3\xa9", "operator()" };
	const char *names[100], *results[ARRAY_SIZE(names)];
	u64 seed = 1;

	for (size_t width = 16; width < 80; width += 3) {
		struct pool pool = { 0 };

		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			struct buffer name = { 0 };

			for (u32 count = 1 + random_below(&seed, i ? 60 : 5000); count; count--)
				buffer_printf(&name, "%s",
					      parts[random_below(&seed, ARRAY_SIZE(parts))]);
			names[i] = pool_adopt(&pool, name.bytes);
		}
		check_distinct(names, ARRAY_SIZE(names), width, results, &pool);
		pool_free(&pool);
	}
}

static void real_kernels_stay_apart(void **state __maybe_unused)
{
	const char *path = reference_path("corpus/gfx950-pytorch/382_gfx950_code_object_id_4.out");
	const struct code_symbol *symbols;
	struct code_image *image;
	struct pool pool = { 0 };
	struct diag diag = { 0 };
	struct capture capture = { 0 };
	struct code_cache *cache = code_cache_new(&capture);
	struct source source;
	const char **names;
	u32 count;

	assert_ok(source_from_file(&source, path, &diag), &diag);
	image = open_image(&source);
	symbols = image_symbols(image, &count);
	assert_int_equal(count, 340);
	names = pool_alloc(&pool, count, sizeof(*names));
	for (u32 i = 0; i < count; i++) {
		names[i] = code_demangle(cache, symbols[i].name);
		assert_false(starts_with(names[i], "_Z"));
	}
	check_distinct(names, count, WIDTH, pool_alloc(&pool, count, sizeof(*names)), &pool);
	pool_free(&pool);
	code_cache_free(cache);
	image_close(image);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(every_target_has_text, forget_choice),
		cmocka_unit_test(a_preload_changes_no_text),
		cmocka_unit_test(words_that_crash_llvm_cost_only_themselves),
		cmocka_unit_test_teardown(without_llvm_there_are_raw_words, forget_choice),
		cmocka_unit_test_teardown(an_old_llvm_serves_only_old_targets, forget_choice),
		cmocka_unit_test(text_follows_the_wave_size),
		cmocka_unit_test(names_are_demangled),
		cmocka_unit_test(a_hostile_name_costs_only_itself),
		cmocka_unit_test(many_hostile_names_end_the_demangling),
		cmocka_unit_test(short_names_keep_what_tells_most),
		cmocka_unit_test(look_alikes_show_where_they_part),
		cmocka_unit_test(any_names_fit_and_stay_apart),
		cmocka_unit_test(real_kernels_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
