// SPDX-License-Identifier: MIT
/*
 * The agent's packets against those that AMD's aqlprofile built. For the same settings they must
 * be the same dwords. What our defaults change is listed here, each with its reason.
 */
#include "unit/support.h"

#include <stdio.h>

#include "record/pm4/aql.h"

/* What the recordings asked for. */
#define STATUS_ADDRESS 0x123400000000
#define DATA_ADDRESS 0x123500000000
#define DATA_SIZE MIB(96)
#define CU 1
#define SIMD 3
/* aqlprofile sets a page aside for each of so many engines that is not traced. */
#define AMD_ENGINE_SLOTS 64
#define AQL_IB_CONTROL 4

#define SET_UCONFIG_REG 0xc0017900
#define UCONFIG_DWORD(reg) (((reg)-0x30000) / 4)
#define GFX9_TOKEN_MASK 0x30ccc

static const struct recording {
	const char *file;
	enum generation generation;
	u32 engine_count, xccs, engines;
} recordings[] = {
	{ "gfx90a.default", GFX9, 8, 1, 0x1 },	   { "gfx90a.engines", GFX9, 8, 1, 0xff },
	{ "gfx942.default", GFX9, 32, 8, 0x1 },	   { "gfx942.engines", GFX9, 32, 8, 0x80000021 },
	{ "gfx950.default", GFX9, 32, 8, 0x1 },	   { "gfx950.engines", GFX9, 32, 8, 0x80000021 },
	{ "gfx1030.default", GFX10_3, 4, 1, 0x1 }, { "gfx1030.engines", GFX10_3, 4, 1, 0xf },
	{ "gfx1100.default", GFX11, 6, 1, 0x1 },   { "gfx1100.engines", GFX11, 6, 1, 0x3f },
	{ "gfx1201.default", GFX12, 4, 1, 0x1 },   { "gfx1201.engines", GFX12, 4, 1, 0xf },
};

#define for_each_recording(recording)                        \
	for (const struct recording *recording = recordings; \
	     (recording) < recordings + ARRAY_SIZE(recordings); (recording)++)

/* Appends the dwords that follow the line which starts with @title. Gives how many. */
static u32 read_part(const char *text, const char *title, u32 *dwords)
{
	const char *at = strstr(text, title);
	u32 count = 0;
	int length;

	assert_non_null(at);
	for (at = strchr(at, '\n'); sscanf(at, "%x%n", &dwords[count], &length) == 1; at += length)
		count++;
	return count;
}

static void read_recording(const struct recording *recording, struct trace_packets *packets)
{
	const char *text =
		(const char *)read_file(reference_path("aqlprofile/%s.txt", recording->file), NULL);

	read_part(text, "[aql start", packets->dwords);
	packets->ib_flags = packets->dwords[AQL_IB_CONTROL];
	packets->start_dwords = read_part(text, "[raw start", packets->dwords);
	packets->stop_dwords = read_part(text, "[raw stop",
					 packets->dwords + packets->start_dwords);
	packets->ib_flags -= packets->start_dwords;
}

/* aqlprofile traces every chosen engine in detail, and leaves out some classes of token. */
static struct aql_plan amd_plan(const struct recording *recording)
{
	u32 traced = (u32)__builtin_popcount(recording->engines);
	u32 left_out = BIT(TOKENS_EXECUTION) |
		       (recording->generation == GFX12 ? 0 : BIT(TOKENS_EVENTS));

	return (struct aql_plan){
		.generation = recording->generation,
		.engine_count = recording->engine_count,
		.xccs = recording->xccs,
		.engines = recording->engines,
		.detail_engines = recording->engines,
		.cu = CU,
		.simd = SIMD,
		.tokens = ALL_TOKEN_CLASSES & ~left_out,
		.detail_size = (DATA_SIZE / SQTT_PAGE_SIZE - (AMD_ENGINE_SLOTS - traced)) / traced *
			       SQTT_PAGE_SIZE,
	};
}

static void build(const struct aql_plan *plan, struct trace_packets *packets)
{
	assert_int_equal(aql_build(plan, (struct trace_addresses){ STATUS_ADDRESS, DATA_ADDRESS },
				   DATA_SIZE, packets),
			 0);
}

static void assert_same(const struct recording *recording, const struct trace_packets *ours,
			const struct trace_packets *expected)
{
	assert_int_equal(ours->ib_flags, expected->ib_flags);
	for (u32 i = 0; i < expected->start_dwords + expected->stop_dwords; i++) {
		if (ours->dwords[i] != expected->dwords[i])
			fail_msg("%s: dword %u is %#x, not %#x", recording->file, i,
				 ours->dwords[i], expected->dwords[i]);
	}
	assert_int_equal(ours->start_dwords, expected->start_dwords);
	assert_int_equal(ours->stop_dwords, expected->stop_dwords);
}

static struct trace_packets ours, amd;

static void equals_aqlprofile_for_its_settings(void **state __maybe_unused)
{
	for_each_recording(recording)
	{
		struct aql_plan plan = amd_plan(recording);

		read_recording(recording, &amd);
		build(&plan, &ours);
		assert_same(recording, &ours, &amd);
	}
}

/* Changes each @old in AMD's start packets but the first @spared, and gives how many it changed. */
static u32 change_amd(u32 old, u32 new, u32 spared)
{
	u32 seen = 0;

	for (u32 i = 0; i < amd.start_dwords; i++) {
		if (amd.dwords[i] == old && seen++ >= spared)
			amd.dwords[i] = new;
	}
	return seen - spared;
}

/* TOKEN_MASK as AMD has it, with our tokens, and on our engines that are not traced in detail. */
static const struct {
	u32 amd, all_tokens, no_detail;
} token_masks[GENERATION_COUNT] = {
	[GFX9] = { 0x000fbc6f, 0x000fbc6f, 0x000f906f },
	[GFX10_3] = { 0x00080683, 0x00080600, 0x0008072f },
	[GFX11] = { 0x0c080683, 0x0c080600, 0x0c08072f },
	[GFX12] = { 0x8c1f4003, 0x8c1f4000, 0x8c1f412f },
};

/*
 * Difference 1: on RDNA we keep execution and event tokens. Every producer of files that Radeon
 * GPU Profiler shows has them, and they cannot be made up afterwards.
 */
static void keeps_the_tokens_that_rgp_needs(void **state __maybe_unused)
{
	for_each_recording(recording)
	{
		struct aql_plan plan = amd_plan(recording);

		read_recording(recording, &amd);
		assert_int_not_equal(change_amd(token_masks[plan.generation].amd,
						token_masks[plan.generation].all_tokens, 0),
				     0);
		plan.tokens = ALL_TOKEN_CLASSES;
		build(&plan, &ours);
		assert_same(recording, &ours, &amd);
	}
}

/* gfx9's mask is written once for all engines, so the others each get a write of their own. */
static u32 remove_gfx9_token_masks(u32 value)
{
	const u32 write[] = { SET_UCONFIG_REG, UCONFIG_DWORD(GFX9_TOKEN_MASK), value };
	u32 removed = 0;

	for (u32 *at = ours.dwords; at < ours.dwords + ours.start_dwords; at++) {
		if (memcmp(at, write, sizeof(write)))
			continue;
		memmove(at, at + ARRAY_SIZE(write),
			(size_t)(ours.dwords + AGENT_PM4_DWORDS - at) * sizeof(u32) -
				sizeof(write));
		ours.start_dwords -= (u32)ARRAY_SIZE(write);
		removed++;
	}
	return removed;
}

/*
 * Difference 2: only the first engine traces instructions, and the others just their waves. The
 * analysis needs every wave, while instructions from 32 engines would make files 30 times as large.
 *
 * Difference 3 is in no packet: we send no code-object markers, as the capture lists the loads.
 */
static void traces_other_engines_without_instructions(void **state __maybe_unused)
{
	for_each_recording(recording)
	{
		struct aql_plan plan = amd_plan(recording);
		const typeof(token_masks[0]) *masks = &token_masks[plan.generation];
		u32 others = (u32)__builtin_popcount(plan.engines) - 1;

		/* There, the added write also lengthens a PRED_EXEC: the simulator checks those. */
		if (plan.xccs > 1)
			continue;
		read_recording(recording, &amd);
		plan.tokens = ALL_TOKEN_CLASSES;
		plan.detail_engines = BIT(0);
		plan.other_size = plan.detail_size;
		build(&plan, &ours);
		if (plan.generation == GFX9) {
			assert_int_equal(remove_gfx9_token_masks(masks->no_detail), others);
		} else {
			assert_int_equal(change_amd(masks->amd, masks->no_detail, 1), others);
			change_amd(masks->amd, masks->all_tokens, 0);
		}
		assert_same(recording, &ours, &amd);
	}
}

/*
 * Difference 4: where Mesa and PAL do not trust the FINISH bits, we wait for idle as they do. One
 * that an earlier tracer left pending would hang the program's queue, which has no time-out.
 */
static void does_not_wait_for_a_finish_that_may_never_come(void **state __maybe_unused)
{
	static const u32 wait[] = { 0xc0053c00, 3, 0x8d20 / 4, 0, 0, 0x3fc, 4 };
	static const u32 idle[] = { 0xc0004600, 0x407 };
	const struct recording *recording = recordings;
	struct aql_plan plan;
	u32 *at = amd.dwords;

	while (recording->generation != GFX10_3)
		recording++;
	read_recording(recording, &amd);
	while (memcmp(at, wait, sizeof(wait)))
		assert_in_range(++at - amd.dwords, 0, amd.start_dwords + amd.stop_dwords);
	amd.stop_dwords -= (u32)(ARRAY_SIZE(wait) - ARRAY_SIZE(idle));
	memmove(at + ARRAY_SIZE(idle), at + ARRAY_SIZE(wait), amd.stop_dwords * sizeof(u32));
	memcpy(at, idle, sizeof(idle));

	plan = amd_plan(recording);
	plan.bad_finish = sqtt_has_bad_finish(target_by_name("gfx1032"));
	build(&plan, &ours);
	assert_same(recording, &ours, &amd);
	assert_false(sqtt_has_bad_finish(target_by_name("gfx1030")));
}

static void buffers_neither_overlap_nor_pass_the_end(void **state __maybe_unused)
{
	u64 seed = 1;

	for (u32 round = 0; round < 100; round++) {
		struct aql_plan plan =
			amd_plan(&recordings[random_below(&seed, ARRAY_SIZE(recordings))]);
		u32 all = GENMASK(plan.engine_count - 1, 0);
		u64 end = 0;

		plan.engines = round % 2 ? all : ((u32)random_next(&seed) & all) | 1;
		plan.detail_engines = plan.engines & (u32)random_next(&seed);
		plan.other_size = (1 + random_below(&seed, 1000)) * SQTT_PAGE_SIZE;
		build(&plan, &ours);
		for (u32 engine = 0; engine < AGENT_MAX_ENGINES; engine++) {
			assert_int_equal(!ours.engines[engine].size, !(plan.engines & BIT(engine)));
			if (!ours.engines[engine].size)
				continue;
			assert_in_range(ours.engines[engine].offset, end, UINT64_MAX);
			end = ours.engines[engine].offset + ours.engines[engine].size;
		}
		assert_in_range(end, 1, aql_data_size(&plan));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equals_aqlprofile_for_its_settings),
		cmocka_unit_test(keeps_the_tokens_that_rgp_needs),
		cmocka_unit_test(traces_other_engines_without_instructions),
		cmocka_unit_test(does_not_wait_for_a_finish_that_may_never_come),
		cmocka_unit_test(buffers_neither_overlap_nor_pass_the_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
