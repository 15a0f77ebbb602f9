// SPDX-License-Identifier: MIT
/* Every real RDNA capture becomes a file that RGP takes, however it had been recorded. */
#include "unit/rgp/round_trip.h"

#include <glob.h>

#include "decode/token.h"

#define USERDATA_2 0xc342
#define USERDATA_3 0xc343
#define EVENT_REGISTER 0xff
#define MARKER_EVENT_NUMBER 0x35
#define LINE_BITS 256

enum recorder {
	AS_CAPTURED,  /* by tinygrad, with its markers */
	BY_SQTRACE,   /* none of those */
	BY_ROCPROFV3, /* with ROCm's words instead, and without some kinds of token */
};

struct rewriter {
	enum recorder recorder;
	const struct capture *capture;
	bool is_gfx12;
	const u8 *original;
	struct buffer out;
	u64 bits, time;
};

static void put_bits(struct rewriter *rewriter, u64 value, u32 count)
{
	for (u32 i = 0; i < count; i++, rewriter->bits++) {
		if (rewriter->bits % 8 == 0)
			buffer_u8(&rewriter->out, 0);
		rewriter->out.bytes[rewriter->bits / 8] |= (u8)((value >> i & 1)
								<< rewriter->bits % 8);
	}
}

static u64 field_of(const struct token *token, const char *name)
{
	for (u32 i = 0; i < token->field_count; i++) {
		if (!strcmp(token->fields[i].name, name))
			return token->fields[i].value;
	}
	return 0;
}

static bool is_left_out(const struct rewriter *rewriter, const struct token *token)
{
	u64 number = field_of(token, "number");

	if (!strcmp(token->name, "REG"))
		return number == USERDATA_2 || number == USERDATA_3 ||
		       (number == EVENT_REGISTER &&
			field_of(token, "value") == MARKER_EVENT_NUMBER);
	if (!strcmp(token->name, "EVENT"))
		return number == MARKER_EVENT_NUMBER || rewriter->recorder == BY_ROCPROFV3;
	return rewriter->recorder == BY_ROCPROFV3 &&
	       (strstr(token->name, "_EXEC") || !strcmp(token->name, "UTIL"));
}

static void put_rocm_word(struct rewriter *rewriter, u64 word)
{
	put_bits(rewriter, 0xc3420209 | word << 32, 64);
}

static void announce_code(struct rewriter *rewriter)
{
	put_rocm_word(rewriter, 0x434f5200);
	vec_for_each(load, &rewriter->capture->loads) {
		const struct code_object *object = &rewriter->capture->objects.items[load->object];
		u64 size = MIB(1);
		u64 fields[][2] = { { 2, (u32)load->base },
				    { 3, load->base >> 32 },
				    { 1, 0 },
				    { 4, 0 },
				    { 0, object->number << 2 } };

		vec_for_each(other, &rewriter->capture->loads)
			size = other->base > load->base ? min(size, other->base - load->base)
							: size;
		fields[2][1] = size;
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
			put_rocm_word(rewriter, 4 | fields[i][0] << 8);
			put_rocm_word(rewriter, fields[i][1]);
		}
	}
}

static int rewrite_token(void *context, const struct token *token)
{
	struct rewriter *rewriter = context;
	u64 delta = token->time - rewriter->time;

	rewriter->time = token->time;
	if (is_left_out(rewriter, token)) {
		if (delta)
			put_bits(rewriter, 1 | delta << 12, rewriter->is_gfx12 ? 64 : 48);
		return 0;
	}
	for (u64 at = token->bit_offset; at < token->bit_offset + token->bits; at += 4)
		put_bits(rewriter, rewriter->original[at / 8] >> at % 8, 4);
	if (!token->bit_offset && rewriter->recorder == BY_ROCPROFV3)
		announce_code(rewriter);
	return 0;
}

static void record_again(struct capture *capture, enum recorder recorder)
{
	vec_for_each(stream, &capture->streams) {
		struct rewriter rewriter = {
			.recorder = recorder,
			.capture = capture,
			.is_gfx12 = stream_device(capture, stream)->target->generation == GFX12,
			.original = read_file(stream->source.path, NULL),
		};
		struct diag diag = { 0 };

		assert_ok(token_for_each(capture, vec_index(&capture->streams, stream),
					 rewrite_token, &rewriter, &diag),
			  &diag);
		while (rewriter.bits % LINE_BITS)
			put_bits(&rewriter, 0, 4);
		stream->source = source_from_memory(stream->name,
						    pool_adopt(&capture->pool, rewriter.out.bytes),
						    rewriter.out.size);
	}
	if (recorder == BY_ROCPROFV3)
		capture->loads.count = 0;
}

/* tinygrad's own markers have the true grid. */
static void assert_true_events(const struct round_trip *trip, const struct capture *original)
{
	for (u32 i = 0; i < original->streams.count; i++) {
		marked_dispatches want = list_dispatches(original, i);
		marked_dispatches got = list_dispatches(&trip->after, i);

		assert_int_equal(got.count, 1);
		assert_int_equal(got.items->groups, want.items->groups);
		assert_int_equal(got.items->time, want.items->time);
		assert_true(got.items->pipeline && got.items->name[0] && got.items->name[0] != '(');
		vec_free(&want);
		vec_free(&got);
	}
}

static void assert_same_bytes(const struct round_trip *trip)
{
	for (u32 i = 0; i < trip->before.streams.count; i++) {
		struct diag diag = { 0 };
		struct hash before, after;

		assert_ok(source_hash(&trip->before.streams.items[i].source, &before, &diag),
			  &diag);
		assert_ok(source_hash(&trip->after.streams.items[i].source, &after, &diag), &diag);
		assert_true(hash_equal(before, after));
	}
}

static bool has_metadata(const struct capture *capture)
{
	vec_for_each(object, &capture->objects) {
		size_t size;
		const u8 *bytes = read_file(object->source.path, &size);

		if (!memmem(bytes, size, "amdhsa.kernels", strlen("amdhsa.kernels")))
			return false;
	}
	return true;
}

static void check_capture(const char *folder, enum recorder recorder)
{
	struct round_trip trip, original;

	trip_read(&trip, folder);
	trip_read(&original, folder);
	if (recorder != AS_CAPTURED)
		record_again(&trip.before, recorder);
	trip_convert(&trip);
	assert_int_equal(trip.heard.counts[DIAG_WARNING] + trip.heard.counts[DIAG_DAMAGE], 0);
	assert_int_equal(trip.after.streams.count, trip.before.streams.count);
	if (recorder == AS_CAPTURED)
		assert_same_bytes(&trip);
	else
		assert_true_events(&trip, &original.before);
	swap(trip.before, original.before);
	assert_same_traces(&trip);
	/* rocprofv3 records no execution tokens, and some of the captures have none either. */
	if (has_metadata(&trip.before))
		assert_rgp_takes(&trip, "--shows", "N6");
	else
		assert_rgp_takes(&trip, "--opens", "S3 S4 N6");
	trip_free(&trip);
	trip_free(&original);
}

static void check_corpus(enum recorder recorder)
{
	glob_t lists;

	assert_int_equal(
		glob(reference_path("corpus/gfx1[12]*/load_addresses.txt"), 0, NULL, &lists), 0);
	assert_true(lists.gl_pathc >= 29);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		*strrchr(lists.gl_pathv[i], '/') = '\0';
		check_capture(lists.gl_pathv[i], recorder);
	}
	globfree(&lists);
}

static void marked_traces_are_left_alone(void **state __maybe_unused)
{
	check_corpus(AS_CAPTURED);
}

static void unmarked_traces_get_markers(void **state __maybe_unused)
{
	check_corpus(BY_SQTRACE);
}

static void rocms_words_give_way_to_markers(void **state __maybe_unused)
{
	check_corpus(BY_ROCPROFV3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(marked_traces_are_left_alone),
		cmocka_unit_test(unmarked_traces_get_markers),
		cmocka_unit_test(rocms_words_give_way_to_markers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
