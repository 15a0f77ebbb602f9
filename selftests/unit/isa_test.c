// SPDX-License-Identifier: MIT
/* Lengths, classes and wait counters, against what LLVM makes of the same bytes. */
#include "unit/support.h"

#include <fnmatch.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>

#include "base/map.h"
#include "base/text.h"
#include "code/encoding.h"
#include "code/image.h"
#include "code/isa.h"
#include "code/llvm.h"
#include "code/wait.h"

#define SAMPLES_PER_TARGET 30000
#define ORACLE_VERSION 22
#define SOURCE_SDWA 249
#define SOURCE_DPP16 250
#define SOURCE_LITERAL 255

struct oracle {
	const struct target *target;
	void *context;
	u32 agreed;
	u32 lengths[FORMAT_COUNT]; /* a bit for each length in words that was seen */
};

static struct llvm llvm;
/* LLVM's contexts are never freed, so they are kept where a leak checker sees them. */
static void *contexts[UINT8_MAX + 1];

static bool matches(const char *mnemonic, const char *pattern)
{
	return !fnmatch(pattern, mnemonic, FNM_EXTMATCH);
}

static enum insn_class class_of_text(const struct target *target, const char *mnemonic)
{
	static const struct {
		const char *pattern;
		enum insn_class class;
	} rules[] = {
		{ "@(s_code_end|v_illegal)", INSN_INVALID },
		{ "s_@(delay_alu|wait_alu)", INSN_SILENT },
		{ "s_@(waitcnt_depctr|barrier_wait)", INSN_OPTIONAL },
		{ "s_@(nop|sleep|clause|waitcnt|wait_*cnt)", INSN_WAIT },
		{ "s_barrier", INSN_BARRIER },
		{ "s_@(setpc*|swappc*|call*|rfe*|cbranch_?_fork|cbranch_join)", INSN_CALL },
		{ "s_?(c)branch*", INSN_BRANCH },
		{ "s_endpgm*", INSN_END },
		{ "s_@(wait*|wakeup|set@(kill|halt|prio|vskip)|sendmsg*|trap|icache_inv|*perflevel|"
		  "ttracedata*|set_gpr_idx_@(off|mode)|inst_prefetch|set_inst_prefetch*|"
		  "@(round|denorm)_mode|version|*barrier*|alloc_vgpr|sleep_var)",
		  INSN_CONTROL },
		{ "s_@(load|store|buffer|scratch|atomic|dcache|gl1|mem*time|atc|prefetch|get_waveid)*",
		  INSN_SMEM },
		{ "s_*", INSN_SALU },
		{ "v_mfma_ld_scale*", INSN_VALU },
		{ "v_@(mfma|smfmac|wmma|swmmac)*", INSN_MATRIX },
		{ "v_*", INSN_VALU },
		{ "?(l)ds_*", INSN_LDS },
		{ "@(flat|global|scratch)_*", INSN_FLAT },
		{ "@(buffer|tbuffer|image)_*", INSN_VMEM },
		{ "exp?(ort)", INSN_EXPORT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (matches(mnemonic, rules[i].pattern))
			return rules[i].class;
	}
	fail_msg("%s: no rule for %s", target->name, mnemonic);
	return INSN_INVALID;
}

static enum access_kind kind_of_text(const char *mnemonic)
{
	if (matches(mnemonic, "@(*_atomic_*|ds_storexchg*)"))
		return ACCESS_ATOMIC;
	if (matches(mnemonic, "@(!(s_wait)_store*|ds_write?(2*|_*))"))
		return ACCESS_STORE;
	if (matches(mnemonic, "@(!(s_wait)_load*|ds_read*|image_*)"))
		return ACCESS_LOAD;
	if (matches(mnemonic, "ds_!(nop|gws*|swizzle*|*permute*|bvh*)"))
		return ACCESS_ATOMIC;
	return ACCESS_OTHER;
}

static const char *space_of_text(const char *mnemonic, enum insn_class class)
{
	static const char *const spaces[] = { "global", "scratch", "flat", "buffer", "image" };

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		if (starts_with(mnemonic + (*mnemonic == 't'), spaces[i]))
			return spaces[i];
	}
	if (matches(mnemonic, "s_@(sendmsg*|barrier_signal_isfirst|get_barrier_state)"))
		return "message";
	if (class == INSN_LDS || class == INSN_EXPORT)
		return insn_class_name(class);
	return class == INSN_SMEM ? "scalar" : "none";
}

static void check_access(const struct target *target, struct wait_effect effect, const char *text,
			 const char *mnemonic, enum insn_class class)
{
	bool returns = strstr(text, " glc") || strstr(text, "_RETURN");

	if (effect.kind != kind_of_text(mnemonic) ||
	    strcmp(access_space_name(effect.space), space_of_text(mnemonic, class)))
		fail_msg("%s: %s is no %s %s", target->name, text, access_space_name(effect.space),
			 access_kind_name(effect.kind));
	if (effect.kind == ACCESS_ATOMIC && (class == INSN_FLAT || class == INSN_VMEM) &&
	    !strstr(text, "ATOMIC_0x") && !strstr(text, "CASCADE") &&
	    !!(effect.raises & BIT(WAIT_LOAD)) != (returns || !target_is_rdna(target)))
		fail_msg("%s: %s raises %#x", target->name, text, effect.raises);
}

/* LLVM leaves out the counters that are not waited for, unless that is all of them. */
static void check_waitcnt(const struct target *target, struct wait_effect effect, const char *text)
{
	for (u32 i = 0; i < WAIT_COUNTER_COUNT; i++) {
		const char *name = wait_counter_name(target, i);
		const char *at = name ? strstr(text, name) : NULL;
		u32 limit = wait_counter_max(target, i);
		u64 stated = at ? strtoul(at + strlen(name) + 1, NULL, 0) : limit;

		if (stated != (effect.awaits & BIT(i) ? effect.thresholds[i] : limit))
			fail_msg("%s: %s: wrong %s", target->name, text, name);
	}
}

static sigjmp_buf before_llvm;
static volatile sig_atomic_t inside_llvm;

static void leave_llvm(int number)
{
	if (inside_llvm)
		siglongjmp(before_llvm, 1);
	signal(number, SIG_DFL);
}

/*
 * LLVM's complaint of a register out of range points into a dead stack frame, so whether it crashes
 * depends on how the caller was compiled. A crash counts as a rejection.
 */
static size_t ask_llvm(const struct oracle *oracle, const u8 *bytes, size_t size, char *text,
		       size_t room)
{
	volatile size_t length = 0;

	inside_llvm = true;
	if (!sigsetjmp(before_llvm, false))
		length = llvm.disassemble(oracle->context, bytes, size, 0, text, room);
	inside_llvm = false;
	return length;
}

/* Gives LLVM's length, or 0 if it rejects the bytes. */
static size_t check(struct oracle *oracle, const u8 *bytes, size_t size)
{
	const struct target *target = oracle->target;
	struct insn insn = isa_decode(target, bytes, size);
	struct encoding encoding = encoding_of(target, bytes, size);
	struct wait_effect effect = isa_wait_effect(target, bytes, size);
	char text[512], mnemonic[64];
	size_t length = ask_llvm(oracle, bytes, size, text, sizeof(text));

	/* LLVM marks an operand that the hardware would not take with a comment. */
	if (!length || strstr(text, "/*") || sscanf(text, "%63s", mnemonic) != 1)
		return 0;
	if (insn.length != length || insn.class != class_of_text(target, mnemonic))
		fail_msg("%s: %08x %08x: %s has %zu bytes, not %s of %u", target->name,
			 encoding.words[0], encoding.words[1], text, length,
			 insn_class_name(insn.class), insn.length);
	assert_int_equal(!!(insn.flags & INSN_UNCONDITIONAL), !strcmp(mnemonic, "s_branch"));
	assert_int_equal(!!(insn.flags & INSN_SCALED_MATRIX),
			 starts_with(mnemonic, "v_mfma_scale"));
	check_access(target, effect, text, mnemonic, insn.class);
	if (!strcmp(mnemonic, "s_waitcnt") && target->generation < GFX12)
		check_waitcnt(target, effect, text);
	else if (effect.awaits && !matches(mnemonic, "s_wait*@(cnt|idle)"))
		fail_msg("%s: %s is no wait", target->name, text);
	else if (effect.awaits && !matches(mnemonic, "s_wait@(cnt|_idle)"))
		assert_contains(mnemonic,
				wait_counter_name(target, (u32)__builtin_ctz(effect.awaits)));

	oracle->agreed++;
	oracle->lengths[encoding.format] |= BIT(length / WORD_SIZE);
	return length;
}

static struct oracle oracle_for(const struct target *target)
{
	struct oracle oracle = { .target = target };
	struct diag diag = { 0 };

	if (!llvm.create)
		assert_ok(llvm_load(&llvm, &diag), &diag);
	assert_true(llvm.version >= ORACLE_VERSION);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = leave_llvm, .sa_flags = SA_NODEFER },
		  NULL);
	if (!contexts[target->elf_mach])
		assert_ok(llvm_context(&llvm, target, false, &contexts[target->elf_mach], &diag),
			  &diag);
	oracle.context = contexts[target->elf_mach];
	return oracle;
}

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
		check(oracle, bytes, INSN_MAX_LENGTH);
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
				check(&oracle, code + at, size - at);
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

struct words {
	u8 bytes[INSN_MAX_LENGTH];
};

static struct words pack(const u32 *words)
{
	struct words packed;

	for (size_t i = 0; i < INSN_MAX_LENGTH / WORD_SIZE; i++)
		put_le32(packed.bytes + i * WORD_SIZE, words[i]);
	return packed;
}

#define WORDS(...) pack((u32[INSN_MAX_LENGTH / WORD_SIZE]){ __VA_ARGS__ }).bytes
#define DECODE(name, ...) isa_decode(target_by_name(name), WORDS(__VA_ARGS__), INSN_MAX_LENGTH)
#define OPERATION(...) isa_operation(target_by_name("gfx1100"), WORDS(__VA_ARGS__), INSN_MAX_LENGTH)

static void the_longest_instructions(void **state __maybe_unused)
{
	/* image_sample_c_d with 10 addresses listed, and a scaled 16x16x128 multiply of fp8 or fp4. */
	struct words sample = pack((u32[]){ 0xf0a80f16, 0x03214020, 0x02040810, 0x15140001, 0x16 });
	struct words scaled = pack((u32[]){ 0xd3ac0000, 0x00020100, 0xd3ad0800, 0x04020100, 0 });
	struct oracle rdna = oracle_for(target_by_name("gfx1030"));
	struct oracle cdna = oracle_for(target_by_name("gfx950"));

	assert_int_equal(check(&rdna, sample.bytes, sizeof(sample)), 20);
	assert_int_equal(check(&cdna, scaled.bytes, sizeof(scaled)), 16);
	assert_int_equal(isa_decode(cdna.target, scaled.bytes, 16).matrix_cycles, 32);
	assert_int_equal(DECODE("gfx950", 0xd3ac0000, 0, 0xd3ad0c00, 0x84020100).matrix_cycles, 16);
	assert_int_equal(DECODE("gfx950", 0xd3ac0000, 0, 0xbf800000).length, 8);
	for (size_t size = 0; size < sizeof(sample); size++) {
		struct insn cut = isa_decode(rdna.target, sample.bytes, size);

		assert_int_equal(cut.class, INSN_INVALID);
		assert_int_equal(cut.length, WORD_SIZE);
	}
}

/* Writes each matrix instruction that LLVM knows as a line of assembly, and keeps our cycles. */
static u32 list_matrix_instructions(const struct target *target, const char *path, u8 *cycles)
{
	struct oracle oracle = oracle_for(target);
	FILE *list = fopen(path, "w");
	char text[512];
	u32 count = 0;

	for (u32 opcode = 0; opcode < 128; opcode++) {
		/* Operands that make the two F8F6F4 instructions fp4: llvm-mca has no other rate. */
		bool typed = opcode == 0x2d || opcode == 0x2e;
		struct words words = pack((u32[]){ 0xd3808000 | opcode << 16 | typed << 10,
						   0x04020100 | (u32)typed << 31, 0, 0, 0 });

		if (!check(&oracle, words.bytes, sizeof(words)))
			continue;
		cycles[count] = isa_decode(target, words.bytes, sizeof(words)).matrix_cycles;
		if (!cycles[count])
			continue;
		llvm.disassemble(oracle.context, words.bytes, sizeof(words), 0, text, sizeof(text));
		fprintf(list, "%s\n", text);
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
		u32 seen = 0,
		    count = list_matrix_instructions(target_by_name(chips[i].name), path, cycles);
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
	assert_int_equal(DECODE("gfx1100", 0xcc404000, 0x1c020100).matrix_cycles, 32);
	assert_int_equal(DECODE("gfx1201", 0xcc404000, 0x1c020100).matrix_cycles, 16);
	assert_int_equal(DECODE("gfx1201", 0xcc464000, 0x1c020100).matrix_cycles, 8);
}

static void thresholds_agree_with_llvm(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx900", "gfx1030", "gfx1100" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct oracle oracle = oracle_for(target_by_name(names[i]));
		u32 word = oracle.target->generation < GFX11 ? 0xbf8c0000 : 0xbf890000;

		for (u32 immediate = 0; immediate <= UINT16_MAX; immediate += 5)
			assert_int_equal(check(&oracle, WORDS(word | immediate), WORD_SIZE),
					 WORD_SIZE);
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
		cmocka_unit_test(generated_encodings_agree_with_llvm),
		cmocka_unit_test(real_code_agrees_with_llvm),
		cmocka_unit_test(the_longest_instructions),
		cmocka_unit_test(matrix_cycles_agree_with_llvm_mca),
		cmocka_unit_test(thresholds_agree_with_llvm),
		cmocka_unit_test(operands_are_no_part_of_an_operation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
