// SPDX-License-Identifier: MIT
/* Properties of the gfx9 decoder, on seeded random traces and on real ones. */
#include "unit/support.h"

#include "decode/token.h"
#include "format/input.h"
#include "traces/assembler.h"
#include "unit/decode/decoded.h"

#define STEP 4
#define SIMDS 4
#define SLOTS 10
#define TRACKS_PER_SIMD 16
#define STREAMS 6
#define STEPS 2500
#define NO_OP UINT8_MAX
#define OP_JUMP 12
#define NO_STATES (ALL_EVENTS & ~BIT(TRACE_STATE))

/* A loop without end. Its last line is the branch back. */
static const struct line {
	const char *text;
	u8 size, op, category;
} program[] = {
	{ "v_add_f32 v0, v0, v0", 4, 5, CATEGORY_VALU },
	{ "s_mov_b32 s0, 0x12345", 8, 17, CATEGORY_SALU },
	{ "global_load_dword v1, v0, s[0:1]", 8, 14, CATEGORY_FLAT },
	{ "s_cbranch_scc0 kernel", 4, 13, CATEGORY_NEXT },
	{ "s_waitcnt vmcnt(0)", 4, NO_OP, CATEGORY_IMMED },
	{ "ds_read_b32 v2, v0", 8, 6, CATEGORY_LDS },
	{ "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[0:1], v[2:3], a[0:3]", 8, 28, CATEGORY_VALU },
	{ "s_load_dword s2, s[0:1], 0", 8, 0, CATEGORY_SMEM },
	{ "s_nop 0", 4, NO_OP, CATEGORY_IMMED },
	{ "v_mov_b32 v0, v1", 4, 5, CATEGORY_VALU },
	{ "s_branch kernel", 4, OP_JUMP, CATEGORY_JUMP },
};

/* A made-up wave. It runs the program in order, and INST tokens lag by a random time. */
struct player {
	u32 issued, answered;
	u64 issue_times[STEPS];
};

static struct player players[STREAMS][TRACE_TRACKS];
static struct capture made_up;

static const struct line *line_of(u32 number)
{
	return &program[number % ARRAY_SIZE(program)];
}

static u32 choose_code(struct player *player, u64 *seed, u32 pace, u64 time)
{
	bool in_jump = player->answered < player->issued &&
		       line_of(player->issued - 1)->op == OP_JUMP;

	if (in_jump || player->issued - player->answered > 2 || random_below(seed, pace))
		return 0;
	if (!random_below(seed, 4))
		return 1;
	player->issue_times[player->issued] = time;
	return line_of(player->issued++)->op == NO_OP ? 3 : 2;
}

static void answer(struct buffer *text, struct player *player, u32 simd, u32 slot)
{
	while (player->answered < player->issued) {
		u8 op = line_of(player->answered++)->op;

		if (op != NO_OP) {
			buffer_printf(text, "inst simd=%u slot=%u op=%u\n", simd, slot, op);
			return;
		}
	}
}

static void play_step(struct buffer *text, struct player *waves, u32 simd, u64 *seed, u32 pace,
		      u64 time)
{
	bool any = false;

	/* Within a step, an INST can come before the SIMD's ISSUE or after it. */
	for (u32 slot = 0; slot < SLOTS; slot++)
		if (!random_below(seed, 3))
			answer(text, &waves[slot], simd, slot);
	for (u32 slot = 0; slot < SLOTS; slot++) {
		u32 code = time < STEPS * STEP ? choose_code(&waves[slot], seed, pace, time) : 0;

		/* The hardware writes one token for the SIMD, but a split one must do as well. */
		if (code && (!any || !random_below(seed, 8)))
			buffer_printf(text, "\n@%" PRIu64 " issue simd=%u", time, simd);
		if (code)
			buffer_printf(text, " slot%u=%u", slot, code);
		any |= code;
	}
	buffer_printf(text, "\n");
	for (u32 slot = 0; slot < SLOTS; slot++)
		if (time >= STEPS * STEP || random_below(seed, 2))
			answer(text, &waves[slot], simd, slot);
}

static void play_stream(struct buffer *text, u32 stream)
{
	u32 pace = 2U << stream;
	u64 seed = stream + 1;

	buffer_printf(text, "stream d1_se%u\n@8 dispatch kernel\n", stream);
	for (u32 wave = 0; wave < SIMDS * SLOTS; wave++)
		buffer_printf(text, "@40 start simd=%u slot=%u\n", wave / SLOTS, wave % SLOTS);
	for (u64 time = 100; time < (STEPS + 8) * STEP; time += STEP) {
		buffer_printf(text, "@%" PRIu64 " misc\n", time);
		for (u32 simd = 0; simd < SIMDS; simd++)
			play_step(text, &players[stream][simd * TRACKS_PER_SIMD], simd, &seed, pace,
				  time);
	}
}

static void read_capture(struct capture *capture, const char *path)
{
	struct diag diag = { 0 };

	assert_ok(capture_read(capture, path, &(struct input_hints){ 0 }, &diag), &diag);
}

static int make_capture(void **state __maybe_unused)
{
	struct buffer text = { 0 };
	struct diag diag = { 0 };

	buffer_printf(&text, "target gfx942\ncode {\nkernel:\n");
	for (size_t i = 0; i < ARRAY_SIZE(program); i++)
		buffer_printf(&text, "%s\n", program[i].text);
	buffer_printf(&text, "}\n");
	for (u32 stream = 0; stream < STREAMS; stream++)
		play_stream(&text, stream);
	assert_ok(assemble_trace("random", (char *)text.bytes, NULL, scratch_path("random"), &diag),
		  &diag);
	buffer_free(&text);
	read_capture(&made_up, scratch_path("random"));
	return 0;
}

static int free_capture(void **state __maybe_unused)
{
	capture_free(&made_up);
	return 0;
}

static struct decoded decode(const struct capture *capture, u32 stream, u32 wanted,
			     size_t read_size)
{
	struct code_cache *code = code_cache_new(capture);
	struct trace_decoder *decoder = trace_decoder_new(capture, code);
	struct diag diag = { 0 };
	struct decoded decoded;

	if (read_size)
		trace_set_read_size(decoder, read_size);
	assert_ok(trace_start(decoder, stream, wanted, &diag), &diag);
	decode_all(&decoded, decoder);
	trace_decoder_free(decoder);
	code_cache_free(code);
	return decoded;
}

static u64 issue_time(const struct trace_insn *row)
{
	return row->time + row->stall - (row->category == CATEGORY_IMMED ? STEP : 0);
}

static void gives_back_what_was_assembled(void **state __maybe_unused)
{
	for (u32 stream = 0; stream < STREAMS; stream++) {
		struct decoded decoded = decode(&made_up, stream, ALL_EVENTS, 0);
		u32 counts[TRACE_TRACKS] = { 0 };

		vec_for_each(item, &decoded.rows) {
			const struct trace_insn *row = &item->row;
			u32 number = counts[row->track]++;
			u64 vaddr = 0x1000;

			for (const struct line *line = program; line < line_of(number); line++)
				vaddr += line->size;
			assert_int_equal(row->category, line_of(number)->category);
			assert_int_equal(item->site.address.vaddr, vaddr);
			assert_int_equal(issue_time(row),
					 players[stream][row->track].issue_times[number]);
		}
		for (u32 track = 0; track < TRACE_TRACKS; track++)
			assert_int_equal(counts[track], players[stream][track].issued);
		assert_true(decoded.rows.count > 500);
		decoded_free(&decoded);
	}
}

/* States turn off the quick way of taking ISSUE tokens, and small reads the vector scan. */
static void check_every_way(const struct capture *capture, u32 stream, u64 *seed)
{
	struct decoded want = decode(capture, stream, NO_STATES, 0), got;

	got = decode(capture, stream, NO_STATES, 1 + random_below(seed, 100));
	assert_same_decoding(&got, &want);
	decoded_free(&got);

	got = decode(capture, stream, ALL_EVENTS, 1 + random_below(seed, 1000));
	assert_same_rows(&got, &want);
	assert_memory_equal(&got.summary, &want.summary, sizeof(want.summary));
	decoded_free(&got);

	got = decode(capture, stream, NO_STATES | IN_ROUNDS_BY_WAVE, 0);
	assert_same_by_wave(&got, &want);
	decoded_free(&got);
	decoded_free(&want);
}

static void any_split_gives_the_same_result(void **state __maybe_unused)
{
	u64 seed = 1;

	for (u32 stream = 0; stream < STREAMS; stream++)
		check_every_way(&made_up, stream, &seed);
}

static void all_that_holds_for_real_traces(void **state __maybe_unused)
{
	struct capture capture = { 0 };
	u64 seed = 1;

	read_capture(&capture, reference_path("corpus/gfx950-pytorch"));
	assert_true(capture.streams.count);
	for (u32 stream = 0; stream < capture.streams.count; stream++) {
		if (capture.streams.items[stream].source.size < MIB(1))
			check_every_way(&capture, stream, &seed);
	}
	capture_free(&capture);
}

/* Words that keep the stream readable, and reach the rare paths: ops, PCs, starts and ends. */
static u16 random_word(u64 *seed)
{
	static const u16 types[] = { 0x0, 0xa, 0xa, 0xa, 0xb, 0xd, 0x3, 0x6 };
	u16 type = types[random_below(seed, ARRAY_SIZE(types))];
	u16 mask = type == 0xa || type == 0xb ? 0xfef0 : 0xdc10;

	return (u16)(type | (random_next(seed) & (type && type != 0xd ? mask : 0xfff0)));
}

static void damage_changes_none_of_that(void **state __maybe_unused)
{
	struct source *source = &made_up.streams.items[0].source, whole = *source;
	struct diag diag = { 0 };
	u64 seed = 1;
	u8 bytes[4096];

	for (u32 round = 0; round < 1500; round++) {
		size_t size = random_below(&seed, sizeof(bytes));

		assert_ok(source_peek(&whole, 0, bytes, sizeof(bytes), &diag), &diag);
		for (u32 changes = random_below(&seed, 200); changes; changes--)
			put_le16(bytes + 2 * random_below(&seed, sizeof(bytes) / 2),
				 random_word(&seed));
		if (round % 10 == 0)
			random_fill(&seed, bytes + size / 2, size / 2);
		*source = source_from_memory("damaged", bytes, size);
		check_every_way(&made_up, 0, &seed);
		*source = whole;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gives_back_what_was_assembled),
		cmocka_unit_test(any_split_gives_the_same_result),
		cmocka_unit_test(all_that_holds_for_real_traces),
		cmocka_unit_test(damage_changes_none_of_that),
	};

	return cmocka_run_group_tests(tests, make_capture, free_capture);
}
