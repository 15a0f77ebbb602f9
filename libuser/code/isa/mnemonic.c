// SPDX-License-Identifier: MIT
/* Rules are extended shell patterns. In each table the first that matches applies. */
#include "code/isa/mnemonic.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "code/isa/access.h"

#define MNEMONIC_MAX 64
#define TEXT_MAX 256

/* The element types of an F8F6F4 instruction below this one have 8 bits. */
#define FIRST_NARROW_TYPE 2

struct rule {
	const char *pattern;
	u8 value;
};

struct mnemonic {
	char text[MNEMONIC_MAX];
};

/* clang-format off */
static const struct rule classes[] = {
	{ "@(s_code_end|v_illegal)", INSN_INVALID },
	{ "v_mfma_ld_scale*", INSN_VALU },
	{ "v_@(mfma|smfmac|wmma|swmmac)*", INSN_MATRIX },
	{ "v_*", INSN_VALU },
	{ "?(l)ds_*", INSN_LDS },
	{ "@(flat|global|scratch)_*", INSN_FLAT },
	{ "@(buffer|tbuffer|image)_*", INSN_VMEM },
	{ "exp?(ort)", INSN_EXPORT },
	{ "s_@(delay_alu|wait_alu)", INSN_SILENT },
	{ "s_@(waitcnt_depctr|barrier_wait)", INSN_OPTIONAL },
	{ "s_@(nop|sleep|clause|waitcnt|wait_*cnt)", INSN_WAIT },
	{ "s_barrier", INSN_BARRIER },
	{ "s_@(setpc*|swappc*|call*|rfe*|cbranch_?_fork|cbranch_join)", INSN_CALL },
	{ "s_?(c)branch*", INSN_BRANCH },
	{ "s_endpgm*", INSN_END },
	{ "s_@(wait*|wakeup|set@(kill|halt|prio|vskip)|sendmsg*|trap|icache_inv|*perflevel|"
	  "ttracedata*|set_gpr_idx_@(off|mode)|inst_prefetch|set_inst_prefetch*|"
	  "@(round|denorm)_mode|version|*barrier*|alloc_vgpr|sleep_var)", INSN_CONTROL },
	{ "s_@(load|store|buffer|scratch|atomic|dcache|gl1|mem*time|atc|prefetch|get_waveid)*",
	  INSN_SMEM },
	{ "s_*", INSN_SALU },
	{ "*", INSN_INVALID },
};

static const struct rule spaces[] = {
	{ "global_*", SPACE_GLOBAL },
	{ "scratch_*", SPACE_SCRATCH },
	{ "flat_*", SPACE_FLAT },
	{ "?(t)buffer_*", SPACE_BUFFER },
	{ "image_*", SPACE_IMAGE },
	{ "?(l)ds_*", SPACE_LDS },
	{ "s_@(sendmsg*|barrier_signal_isfirst|get_barrier_state)", SPACE_MESSAGE },
	{ "exp?(ort)", SPACE_EXPORT },
	{ "*", SPACE_NONE },
};

static const struct rule operations[] = {
	{ "@(s_prefetch*|s_buffer_prefetch*|buffer_wbinvl1*|buffer_gl?_inv)", MEMORY_UNCOUNTED },
	{ "global_wb*", MEMORY_WRITE_BACK },
	{ "@(*_atomic_*|ds_storexchg*)", MEMORY_ATOMIC },
	{ "@(*_store*|ds_write?(2*|_*))", MEMORY_STORE },
	{ "image_bvh*", MEMORY_BVH },
	{ "@(*_load*|ds_read*|image_*)", MEMORY_LOAD },
	{ "ds_!(nop|gws*|swizzle*|*permute*|bvh*)", MEMORY_ATOMIC },
	{ "*", MEMORY_OTHER },
};

/* A lane's bytes. */
static const struct rule widths[] = {
	{ "*_block", 128 },
	{ "*@(dwordx4|_b128|_xyzw)*", 16 },
	{ "*@(dwordx3|_b96|_xyz)*", 12 },
	{ "*@(dwordx2|_[biuf]64|_xy|_x2|gs_reg)*", 8 },
	{ "*_pk_*", 4 },
	{ "*@(short|_[biu]16)*", 2 },
	{ "*@(byte|_[biu]8)*", 1 },
	{ "*", 4 },
};

/* The figures of matrix.c, by shape. From MI300 on, an underscore comes before the input's type. */
static const struct rule cdna_matrix_cycles[] = {
	{ "*_4x4x4*f64", 16 },
	{ "*_4x4x*", 8 },
	{ "*_16x16x+([0-9])@([bfi]*|_?(+([0-9])b_*|f32|f64))", 32 },
	{ "*_16x16x*", 16 },
	{ "*_32x32x+([0-9])@([bfi]*|_?(+([0-9])b_*|f32))", 64 },
	{ "*", 32 },
};

static const char *const counter_names[WAIT_COUNTER_COUNT][2] = {
	[WAIT_LOAD] = { "vmcnt", "loadcnt" },
	[WAIT_STORE] = { "vscnt", "storecnt" },
	[WAIT_LDS] = { "lgkmcnt", "dscnt" },
	[WAIT_EXPORT] = { "expcnt", "expcnt" },
	[WAIT_SCALAR] = { "kmcnt", "kmcnt" },
	[WAIT_SAMPLE] = { "samplecnt", "samplecnt" },
	[WAIT_BVH] = { "bvhcnt", "bvhcnt" },
};

/* Newest first. These match the whole text, and cover what nearly every kernel uses. */
static const struct {
	const char *pattern;
	const char *target;
} novelties[] = {
	{ "s_@(wait_*cnt|barrier_signal) *", "gfx1200" },
	{ "@(s_delay_alu|v_dual_|s_load_b[0-9]|global_load_b[0-9]|global_store_b[0-9])*", "gfx1100" },
	{ "@(s_clause|s_waitcnt_vscnt|v_add_nc_|v_add_co_ci_)*", "gfx1030" },
	{ "@(v_mfma_*_@(f8f6f4|16x16x32_?(b)f16|32x32x16_?(b)f16|16x16x64_i8|32x32x32_i8)|"
	  "ds_read_b*_tr_b|v_bitop3|v_cvt_pk_bf16_f32|v_cvt_scalef32|v_permlane*_swap)*", "gfx950" },
	{ "@(v_mfma_*x+([0-9])_|v_smfmac|v_lshl_add_u64|v_mov_b64|* sc[01])*", "gfx942" },
	{ "@(v_mfma|v_accvgpr|v_pk_*_f32 )*", "gfx90a" },
};
/* clang-format on */

static bool matches(const char *text, const char *pattern)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

static u8 apply(const struct rule *rule, const struct mnemonic *mnemonic)
{
	while (!matches(mnemonic->text, rule->pattern))
		rule++;
	return rule->value;
}

static struct mnemonic mnemonic_of(const char *text)
{
	struct mnemonic mnemonic = { "" };

	text += strspn(text, " \t");
	memcpy(mnemonic.text, text, min(strcspn(text, " \t"), sizeof(mnemonic.text) - 1));
	return mnemonic;
}

/* The number after the first @label, or 0. */
static u32 number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? (u32)strtol(at + strlen(label), NULL, 0) : 0;
}

static u32 last_operand(const char *text)
{
	return number_after(strrchr(text, ' ') ?: "", " ");
}

static u8 text_matrix_cycles(const struct target *target, const struct mnemonic *mnemonic,
			     const char *text)
{
	u8 cycles;

	if (target->generation >= GFX12)
		return matches(mnemonic->text, "*x+([0-9])_?(b)f16") ? 16 : 8;
	if (target_is_rdna(target))
		return matches(mnemonic->text, "*_iu4") ? 16 : 32;
	cycles = apply(cdna_matrix_cycles, mnemonic);
	if (matches(mnemonic->text, "*_f8f6f4"))
		cycles <<= min(number_after(text, "cbsz:"), number_after(text, "blgp:")) <
			   FIRST_NARROW_TYPE;
	if (matches(mnemonic->text, "*_16x16x4_f64"))
		cycles <<= target->cdna == CDNA4;
	return cycles;
}

static u8 text_access_bytes(const struct mnemonic *mnemonic)
{
	enum memory_operation operation = apply(operations, mnemonic);

	if (matches(mnemonic->text, "@(image_*|*ds_@(param|direct)_load)") ||
	    (operation != MEMORY_LOAD && operation != MEMORY_STORE && operation != MEMORY_ATOMIC))
		return 0;
	return (u8)(apply(widths, mnemonic)
		    << matches(mnemonic->text, "ds_@(read2|write2|wrxchg2|*2addr)*"));
}

struct insn text_decode(const struct target *target, const char *text)
{
	struct mnemonic mnemonic = mnemonic_of(text);
	struct insn insn = { .class = apply(classes, &mnemonic) };

	if (insn.class == INSN_MATRIX) {
		insn.matrix_cycles = text_matrix_cycles(target, &mnemonic, text);
		insn.flags = matches(mnemonic.text, "v_mfma_scale*") ? INSN_SCALED_MATRIX : 0;
	} else if (insn.class == INSN_BRANCH) {
		insn.immediate = (s16)last_operand(text);
		insn.flags = strcmp(mnemonic.text, "s_branch") ? 0 : INSN_UNCONDITIONAL;
	} else if (insn.class == INSN_LDS || insn.class == INSN_FLAT || insn.class == INSN_VMEM) {
		insn.access_bytes = text_access_bytes(&mnemonic);
	} else if (!strcmp(mnemonic.text, "s_barrier_wait")) {
		insn.flags = INSN_BARRIER_WAIT;
	} else if (!strcmp(mnemonic.text, "s_nop")) {
		insn.flags = INSN_NO_OPERATION;
	}
	return insn;
}

/* s_waitcnt names its counters among its operands, and the other waits in their mnemonics. */
static void find_waits(enum isa_family family, const char *mnemonic, const char *text,
		       struct wait_effect *effect)
{
	bool is_plain = !strcmp(mnemonic, "s_waitcnt");
	bool is_pair = matches(mnemonic, "s_wait_*cnt_dscnt");
	bool all = !strcmp(mnemonic, "s_wait_idle") || (is_plain && family == ISA_GFX12);

	for (u32 i = 0; i < WAIT_COUNTER_COUNT; i++) {
		const char *name = counter_names[i][family == ISA_GFX12];
		const char *at = strstr(is_plain ? text : mnemonic, name);
		u32 threshold = is_plain ? number_after(at ?: "", "(") : last_operand(text);

		if (is_pair)
			threshold = i == WAIT_LDS ? FIELD_GET(PAIRED_WAIT_LDS, threshold)
						  : FIELD_GET(PAIRED_WAIT_OTHER, threshold);
		if (at || all)
			wait_effect_await(effect, family, i, all ? 0 : threshold);
	}
}

struct wait_effect text_wait_effect(const struct target *target, const char *text)
{
	struct mnemonic mnemonic = mnemonic_of(text);
	struct access access = { .family = isa_family_of(target),
				 .space = apply(spaces, &mnemonic) };
	struct wait_effect effect;

	if (apply(classes, &mnemonic) == INSN_SMEM)
		access.space = SPACE_SCALAR;
	if (access.space != SPACE_NONE)
		access.operation = apply(operations, &mnemonic);
	access.returns = strstr(text, " glc") || strstr(text, "_RETURN") || strstr(text, "_RT_RET");
	access.uses_gds = access.space == SPACE_LDS && strstr(text, " gds");
	access.uses_sampler = matches(mnemonic.text, "image_@(sample|gather|get_lod|msaa_load)*");
	access.is_direct = matches(mnemonic.text, "*ds_@(param|direct)_load");
	effect = access_effect(&access);
	if (matches(mnemonic.text, "s_wait*"))
		find_waits(access.family, mnemonic.text, text, &effect);
	return effect;
}

u32 text_operation(const char *text)
{
	struct mnemonic mnemonic = mnemonic_of(text);

	return (u32)hash_bytes(mnemonic.text, strlen(mnemonic.text)).low;
}

const struct target *text_oldest_target(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(novelties) && strlen(text) < TEXT_MAX; i++) {
		if (matches(text, novelties[i].pattern))
			return target_by_name(novelties[i].target);
	}
	return NULL;
}
