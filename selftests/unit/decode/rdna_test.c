// SPDX-License-Identifier: MIT
/* Properties of the gfx10 to gfx12 decoder. Single cases are in selftests/traces/cases. */
#include "unit/support.h"

#include "decode/rdna/backend.h"
#include "format/input.h"
#include "traces/assembler.h"
#include "unit/decode/rdna_program.h"

#define RUN_TOKENS 12000
#define DAMAGE_ROUNDS 60
#define HEADER_BYTES 8

#define ROWS_AND_WAVES (BIT(TRACE_INSNS) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END))

struct subject {
	struct capture capture;
	struct code_cache *code;
	struct heard heard;
	struct random_run run;
};

static const char *const targets[] = { "gfx1010", "gfx1030", "gfx1100", "gfx1100",
				       "gfx1151", "gfx1201", "gfx1201" };
static struct subject subjects[ARRAY_SIZE(targets)];

#define each_subject(subject)                      \
	struct subject *subject = subjects;        \
	subject < subjects + ARRAY_SIZE(subjects); \
	subject++

static void open_subject(struct subject *subject, const char *path)
{
	heard_init(&subject->heard);
	assert_ok(capture_read(&subject->capture, path, &(struct input_hints){ 0 },
			       &subject->heard.diag),
		  &subject->heard.diag);
	subject->code = code_cache_new(&subject->capture);
}

static void close_subject(struct subject *subject)
{
	code_cache_free(subject->code);
	capture_free(&subject->capture);
	random_run_free(&subject->run);
}

static int make_subjects(void **state __maybe_unused)
{
	for (u32 i = 0; i < ARRAY_SIZE(subjects); i++) {
		const char *folder = scratch_path("run%u", i);
		struct random_run *run = &subjects[i].run;
		struct diag diag = { 0 };

		make_random_run(run, target_by_name(targets[i]), i + 1, RUN_TOKENS);
		assert_ok(assemble_trace("random", (const char *)run->text.bytes, NULL, folder,
					 &diag),
			  &diag);
		open_subject(&subjects[i], folder);
	}
	return 0;
}

static int free_subjects(void **state __maybe_unused)
{
	for (each_subject(subject))
		close_subject(subject);
	return 0;
}

struct way {
	u32 stream;
	u32 unwanted;
	size_t read_size;
	bool portable;
	u32 flags;
};

static void decode(struct decoded *decoded, struct subject *subject, struct way way)
{
	struct trace_decoder *decoder = trace_decoder_new(&subject->capture, subject->code);

	assert_non_null(decoder);
	heard_init(&subject->heard);
	if (way.read_size)
		trace_set_read_size(decoder, way.read_size);
	assert_ok(trace_start(decoder, way.stream, (ALL_EVENTS & ~way.unwanted) | way.flags,
			      &subject->heard.diag),
		  &subject->heard.diag);
	if (way.portable)
		((struct rdna *)decoder->state)->scan.use_vectors = false;
	decode_all(decoded, decoder);
	trace_decoder_free(decoder);
}

/* Leaving out states lets rows take the hot loop. */
static const struct way quickly = { .unwanted = BIT(TRACE_STATE) };

static int by_wave_and_issue(const void *left, const void *right)
{
	const struct decoded_row *a = left, *b = right;

	return cmp_int(a->wave, b->wave)
		       ?: cmp_int(a->row.time + a->row.stall, b->row.time + b->row.stall);
}

static void assembled_runs_come_back(void **state __maybe_unused)
{
	for (each_subject(subject)) {
		struct decoded *expected = &subject->run.expected, got;

		decode(&got, subject, quickly);
		assert_string_equal(subject->heard.text, "");
		assert_true(got.rows.count > RUN_TOKENS / 4);
		assert_int_equal(got.waves.count, expected->waves.count);
		for (u32 i = 0; i < got.waves.count; i++) {
			assert_int_equal(got.waves.items[i].slot, expected->waves.items[i].slot);
			assert_int_equal(got.waves.items[i].begin, expected->waves.items[i].begin);
			assert_int_equal(got.waves.items[i].end, expected->waves.items[i].end);
		}
		vec_sort(&got.rows, by_wave_and_issue);
		vec_sort(&expected->rows, by_wave_and_issue);
		assert_same_rows(&got, expected);
		decoded_free(&got);
	}
}

static void for_real_captures(void (*check)(struct subject *), const char *large)
{
	const char *const names[] = {
		"gfx1100-gemm64",
		"gfx1100-all-ops",
		"gfx1100-barrier-4096waves",
		"gfx1151-plus",
		"gfx1200-gemm64-3kernels",
		"gfx1201-barrier-4096waves",
		"gfx1201-lds-sync-long",
		"gfx1201-handwritten-1024waves",
		"gfx1201-wmma",
		large,
	};

	for (size_t i = 0; i < ARRAY_SIZE(names) && names[i]; i++) {
		struct subject subject = { 0 };

		open_subject(&subject, reference_path("corpus/%s", names[i]));
		check(&subject);
		close_subject(&subject);
	}
}

/* However the stream is read, whichever instructions scan it, and whichever loop takes its rows. */
static void check_all_ways(struct subject *subject, u32 stream, size_t read_size)
{
	struct way way = { stream, .unwanted = quickly.unwanted };
	struct decoded want, got;

	decode(&want, subject, (struct way){ stream, .unwanted = ~ROWS_AND_WAVES });
	decoded_free(&want);

	decode(&want, subject, way);
	way.read_size = read_size;
	decode(&got, subject, way);
	assert_same_decoding(&got, &want);
	decoded_free(&got);

	way.portable = true;
	decode(&got, subject, way);
	assert_same_decoding(&got, &want);
	decoded_free(&got);

	decode(&got, subject, (struct way){ .stream = stream });
	assert_same_rows(&got, &want);
	decoded_free(&got);

	decode(&got, subject, (struct way){ stream, quickly.unwanted, .flags = IN_ROUNDS_BY_WAVE });
	assert_same_by_wave(&got, &want);
	decoded_free(&got);
	decoded_free(&want);
}

static void check_splits(struct subject *subject)
{
	static const size_t sizes[] = { 1, 7, 512, 4093 };

	for (u32 stream = 0; stream < subject->capture.streams.count; stream++) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			check_all_ways(subject, stream, sizes[i]);
	}
}

static void any_split_gives_the_same(void **state __maybe_unused)
{
	for (each_subject(subject))
		check_splits(subject);
}

static void any_split_of_real_captures_gives_the_same(void **state __maybe_unused)
{
	for_real_captures(check_splits, NULL);
}

static int count_token(void *context, const struct token *token __maybe_unused)
{
	(*(u64 *)context)++;
	return 0;
}

static void check_bytes(struct subject *subject, const u8 *bytes, size_t size)
{
	struct source *source = &subject->capture.streams.items[0].source, original = *source;
	struct diag diag = { 0 };
	u64 tokens = 0;

	*source = source_from_memory("changed", bytes, size);
	check_all_ways(subject, 0, 1 + size % 1000);
	assert_in_range(subject->heard.counts[DIAG_DAMAGE], 0, 1);
	assert_ok(token_for_each(&subject->capture, 0, count_token, &tokens, &diag), &diag);
	assert_true(tokens <= size);
	*source = original;
}

/* A token of every kind is as likely as a common one is, and none is invalid. */
static void fill_with_tokens(u64 *random, u8 *bytes, size_t size)
{
	struct rdna_format format;

	rdna_format_reset(&format);
	assert_true(rdna_format_load(&format, get_le64(bytes)));
	random_fill(random, bytes + HEADER_BYTES, size - HEADER_BYTES);
	for (size_t at = 2 * HEADER_BYTES; at / 2 + 2 * sizeof(u64) < size;) {
		struct rdna_shape shape = format.shapes[(u8)rdna_read(&format, bytes, at)];
		bool has_place = shape.kind == RDNA_START || shape.kind == RDNA_END;
		u32 shift = (u32)(at % 2 * NIBBLE_BITS), low = get_le32(bytes + at / 2);

		if (shape.kind == RDNA_INVALID || shape.kind == RDNA_HEADER) {
			put_le32(bytes + at / 2, low & ~(GENMASK(3, 0) << shift));
			continue;
		}
		/* Put most waves on the traced SIMD. */
		if (has_place && random_below(random, 8))
			put_le32(bytes + at / 2, low & ~(GENMASK(13, 7) << shift));
		at += shape.nibbles;
	}
}

static void damage(u64 *random, u8 *bytes, size_t size, u32 round)
{
	if (round % 4 == 1) {
		for (u32 i = random_below(random, 20); i--;)
			bytes[random_below(random, (u32)size)] ^= (u8)BIT(random_below(random, 8));
	} else if (round % 4 == 2) {
		fill_with_tokens(random, bytes, size);
	} else if (round % 4 == 3) {
		/* The same few tokens over and over, perhaps with the clock standing still. */
		size_t from = random_below(random, (u32)size),
		       period = 1 + random_below(random, 12);

		for (size_t i = from + period; i < size; i++)
			bytes[i] = bytes[i - period];
	}
}

static void damaged_bytes_keep_every_promise(void **state __maybe_unused)
{
	u64 random = 1;

	for (each_subject(subject)) {
		size_t whole;
		const u8 *original = read_file(subject->capture.streams.items[0].source.path,
					       &whole);

		for (u32 round = 0; round < DAMAGE_ROUNDS; round++) {
			size_t size = 2 * HEADER_BYTES + random_below(&random, (u32)whole / 3);
			u8 *bytes = malloc(size);

			memcpy(bytes, original, size);
			damage(&random, bytes, size, round);
			check_bytes(subject, bytes, size);
			free(bytes);
		}
		for (size_t size = 0; size < 2 * HEADER_BYTES; size++)
			check_bytes(subject, original, size);
	}
}

static void a_decoder_can_leave_a_stream_half_read(void **state __maybe_unused)
{
	struct subject *subject = &subjects[0];
	struct trace_decoder *decoder = trace_decoder_new(&subject->capture, subject->code);
	struct diag *diag = &subject->heard.diag;
	const struct trace_event *event;
	struct decoded want, got;

	assert_ok(trace_start(decoder, 0, BIT(TRACE_INSNS), diag), diag);
	assert_int_equal(trace_next(decoder, &event), 1);
	assert_ok(trace_start(decoder, 0, ALL_EVENTS & ~quickly.unwanted, diag), diag);
	decode_all(&got, decoder);
	decode(&want, subject, quickly);
	assert_same_decoding(&got, &want);
	decoded_free(&got);
	decoded_free(&want);
	trace_decoder_free(decoder);
}

static void a_file_that_shrinks_is_damage(void **state __maybe_unused)
{
	struct subject *subject = &subjects[0];
	struct source *source = &subject->capture.streams.items[0].source, original = *source;
	struct decoded decoded;

	source->path = scratch_path("shrunk.att");
	write_file(source->path, read_file(original.path, NULL), original.size / 2);
	decode(&decoded, subject, (struct way){ .read_size = KIB(1) });
	assert_int_equal(subject->heard.counts[DIAG_DAMAGE], 1);
	assert_contains(subject->heard.text, "shrunk.att");
	assert_int_equal(decoded.summary.gaps[GAP_BAD_TOKEN], 1);
	assert_in_range(decoded.rows.count, 1, subject->run.expected.rows.count - 1);
	decoded_free(&decoded);
	*source = original;
}

/* Each row has 16 ways through this code to be tried, for as far as the next branch. */
static void trial_walks_are_bounded_by_the_stream(void **state __maybe_unused)
{
	static const char text[] =
		"target gfx1100\n"
		"code {\nkernel:\n.rept 63\ns_waitcnt_depctr 0xfffe\n.endr\ns_branch kernel\n}\n"
		"stream d1_se0\ndispatch kernel\nstart\n"
		"repeat 100 {\nrepeat 63 {\n+1 immed\n}\n+1 inst op=3\n}\n+9 end\n";
	struct trace_decoder *decoder;
	struct subject subject = { 0 };
	struct diag diag = { 0 };
	struct decoded decoded;

	assert_ok(assemble_trace("walks", text, NULL, scratch_path("walks"), &diag), &diag);
	open_subject(&subject, scratch_path("walks"));
	decoder = trace_decoder_new(&subject.capture, subject.code);
	assert_ok(trace_start(decoder, 0, ROWS_AND_WAVES, &diag), &diag);
	decode_all(&decoded, decoder);
	assert_in_range(((struct rdna *)decoder->state)->walk_steps, 1000000, 2000000);
	assert_int_equal(decoded.summary.unresolved_rows, 1); /* the END, which does not fit */
	decoded_free(&decoded);
	trace_decoder_free(decoder);
	check_all_ways(&subject, 0, 1);
	close_subject(&subject);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(assembled_runs_come_back),
		cmocka_unit_test(any_split_gives_the_same),
		cmocka_unit_test(any_split_of_real_captures_gives_the_same),
		cmocka_unit_test(damaged_bytes_keep_every_promise),
		cmocka_unit_test(a_decoder_can_leave_a_stream_half_read),
		cmocka_unit_test(a_file_that_shrinks_is_damage),
		cmocka_unit_test(trial_walks_are_bounded_by_the_stream),
	};

	return cmocka_run_group_tests(tests, make_subjects, free_subjects);
}
