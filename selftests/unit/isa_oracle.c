// SPDX-License-Identifier: MIT
#include "unit/isa_oracle.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "code/isa/wait.h"
#include "code/helper/llvm.h"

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

static enum access_space space_of_text(const char *mnemonic, enum insn_class class)
{
	static const char *const patterns[SPACE_COUNT] = {
		[SPACE_GLOBAL] = "global_*",
		[SPACE_SCRATCH] = "scratch_*",
		[SPACE_FLAT] = "flat_*",
		[SPACE_BUFFER] = "?(t)buffer_*",
		[SPACE_IMAGE] = "image_*",
		[SPACE_LDS] = "?(l)ds_*",
		[SPACE_MESSAGE] = "s_@(sendmsg*|barrier_signal_isfirst|get_barrier_state)",
		[SPACE_EXPORT] = "exp?(ort)",
	};

	for (enum access_space space = 0; space < SPACE_COUNT; space++) {
		if (patterns[space] && matches(mnemonic, patterns[space]))
			return space;
	}
	return class == INSN_SMEM ? SPACE_SCALAR : SPACE_NONE;
}

static const char *counter_name(const struct target *target, enum wait_counter counter)
{
	static const char *const names[WAIT_COUNTER_COUNT][2] = {
		[WAIT_LOAD] = { "vmcnt", "loadcnt" }, [WAIT_STORE] = { "vscnt", "storecnt" },
		[WAIT_LDS] = { "lgkmcnt", "dscnt" },  [WAIT_EXPORT] = { "expcnt", "expcnt" },
		[WAIT_SCALAR] = { "kmcnt", "kmcnt" }, [WAIT_SAMPLE] = { "samplecnt", "samplecnt" },
		[WAIT_BVH] = { "bvhcnt", "bvhcnt" },
	};

	return names[counter][target->generation >= GFX12];
}

static void check_access(const struct target *target, struct wait_effect effect, const char *text,
			 const char *mnemonic, enum insn_class class)
{
	bool returns = strstr(text, " glc") || strstr(text, "_RETURN");

	if (effect.kind != kind_of_text(mnemonic) || effect.space != space_of_text(mnemonic, class))
		fail_msg("%s: %s is not of space %u and kind %u", target->name, text, effect.space,
			 effect.kind);
	if (effect.kind == ACCESS_ATOMIC && (class == INSN_FLAT || class == INSN_VMEM) &&
	    !strstr(text, "ATOMIC_0x") && !strstr(text, "CASCADE") &&
	    !!(effect.raises & BIT(WAIT_LOAD)) != (returns || !target_is_rdna(target)))
		fail_msg("%s: %s raises %#x", target->name, text, effect.raises);
}

/* A lane's bytes, as the mnemonic spells them. */
static u32 bytes_of_text(const char *mnemonic)
{
	static const struct {
		const char *pattern;
		u32 bytes;
	} rules[] = {
		{ "*_block", 128 },
		{ "*@(dwordx4|_b128|_xyzw)*", 16 },
		{ "*@(dwordx3|_b96|_xyz)*", 12 },
		{ "*@(dwordx2|_[biuf]64|_xy|_x2|gs_reg)*", 8 },
		{ "*_pk_*", 4 },
		{ "*@(short|_[biu]16)*", 2 },
		{ "*@(byte|_[biu]8)*", 1 },
		{ "*", 4 },
	};
	size_t i = 0;

	while (!matches(mnemonic, rules[i].pattern))
		i++;
	return rules[i].bytes << matches(mnemonic, "ds_@(read2|write2|wrxchg2|*2addr)*");
}

static void check_width(const struct target *target, struct insn insn, const char *mnemonic)
{
	bool has_width = matches(mnemonic, "@(flat|global|scratch|?(t)buffer|ds)_*") &&
			 !matches(mnemonic, "ds_@(param|direct)_load") &&
			 kind_of_text(mnemonic) != ACCESS_OTHER;

	if (insn.access_bytes != (has_width ? bytes_of_text(mnemonic) : 0))
		fail_msg("%s: %s does not move %u bytes", target->name, mnemonic,
			 insn.access_bytes);
}

/* LLVM leaves out the counters that are not waited for, unless that is all of them. */
static void check_waitcnt(const struct target *target, struct wait_effect effect, const char *text)
{
	bool is_idle = !effect.awaits && strstr(text, "vmcnt(63) expcnt(7) lgkmcnt(") &&
		       strstr(text, target_is_rdna(target) ? "lgkmcnt(63)" : "lgkmcnt(15)");

	for (u32 i = 0; !is_idle && i <= WAIT_EXPORT; i++) {
		const char *name = counter_name(target, i), *at = strstr(text, name);

		if (!at != !(effect.awaits & BIT(i)) ||
		    (at && strtoul(at + strlen(name) + 1, NULL, 0) != effect.thresholds[i]))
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
static size_t ask_llvm(struct oracle *oracle, const u8 *bytes, size_t size)
{
	volatile size_t length = 0;

	inside_llvm = true;
	if (!sigsetjmp(before_llvm, false))
		length = llvm.disassemble(oracle->context, bytes, size, 0, oracle->text,
					  sizeof(oracle->text));
	inside_llvm = false;
	return length;
}

size_t oracle_check(struct oracle *oracle, const u8 *bytes, size_t size)
{
	const struct target *target = oracle->target;
	struct insn insn = isa_decode(target, bytes, size);
	struct encoding encoding = encoding_of(target, bytes, size);
	struct wait_effect effect = isa_wait_effect(target, bytes, size);
	char *text = oracle->text, mnemonic[64];
	size_t length = ask_llvm(oracle, bytes, size);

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
	assert_false(insn.flags & INSN_UNKNOWN_MATRIX);
	check_access(target, effect, text, mnemonic, insn.class);
	check_width(target, insn, mnemonic);
	if (!strcmp(mnemonic, "s_waitcnt") && target->generation < GFX12)
		check_waitcnt(target, effect, text);
	else if (effect.awaits && !matches(mnemonic, "s_wait*@(cnt|idle)"))
		fail_msg("%s: %s is no wait", target->name, text);
	else if (effect.awaits && !matches(mnemonic, "s_wait@(cnt|_idle)"))
		assert_contains(mnemonic, counter_name(target, (u32)__builtin_ctz(effect.awaits)));

	oracle->agreed++;
	oracle->lengths[encoding.format] |= BIT(length / WORD_SIZE);
	return length;
}

struct oracle oracle_for(const struct target *target)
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

struct words pack_words(const u32 words[INSN_MAX_LENGTH / WORD_SIZE])
{
	struct words packed;

	for (size_t i = 0; i < INSN_MAX_LENGTH / WORD_SIZE; i++)
		put_le32(packed.bytes + i * WORD_SIZE, words[i]);
	return packed;
}
