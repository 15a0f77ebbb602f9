// SPDX-License-Identifier: MIT
/* Neither a second thread nor the processor's vectors change a result. */
#include "unit/support.h"

#include "analyze/profile.h"
#include "base/vector.h"
#include "decode/ahead.h"
#include "format/input.h"
#include "unit/decode/decoded.h"

#define ALL_PARTS (PROFILE_REASONS | PROFILE_LOOPS | PROFILE_BARRIERS | PROFILE_WAITS)

/* Each is long enough to get a second thread, and to fill the ring between the two many times. */
static const char *const traces[] = {
	"corpus/gfx1200-gemm1024/d3_se0.att",
	"corpus/gfx950-pytorch/382_26423_shader_engine_0_5.att",
	"field/gfx950-triton-barrier/49424_1026_shader_engine_0_20.att",
};

static struct code_cache *open_trace(struct capture *capture, const char *name)
{
	struct diag diag = { 0 };

	*capture = (struct capture){ 0 };
	assert_ok(capture_read(capture, reference_path("%s", name), &(struct input_hints){ 0 },
			       &diag),
		  &diag);
	assert_int_equal(capture->streams.count, 1);
	return code_cache_new(capture);
}

static void assert_same_event(const struct trace_event *a, const struct trace_event *b)
{
	assert_true(a->kind == b->kind && a->time == b->time);
	if (a->kind == TRACE_MARKER)
		assert_string_equal(a->marker.name, b->marker.name);
	if (a->kind != TRACE_INSNS)
		return;
	assert_int_equal(a->insns.count, b->insns.count);
	for (u32 i = 0; i < a->insns.count; i++) {
		if (memcmp(&a->insns.items[i], &b->insns.items[i],
			   offsetof(struct trace_insn, category) + 1) != 0)
			fail_msg("instruction %u differs", i);
	}
}

/* Reads at most @events events both ways, and gives how many messages came with them. */
static u32 compare_ahead(const struct capture *capture, struct code_cache *code, u64 events)
{
	struct trace_decoder *plain = trace_decoder_new(capture, code);
	struct trace_decoder *other = trace_decoder_new(capture, code);
	const u32 wanted = (ALL_EVENTS | BIT(TRACE_CHECKPOINT)) & ~BIT(TRACE_STATE);
	struct heard plain_heard, other_heard;
	struct trace_ahead *ahead;
	int result = 1;

	heard_init(&plain_heard);
	heard_init(&other_heard);
	assert_ok(trace_start(plain, 0, wanted, &plain_heard.diag), &plain_heard.diag);
	assert_ok(trace_start(other, 0, wanted, &other_heard.diag), &other_heard.diag);
	ahead = trace_ahead_start(other);
	assert_non_null(ahead);
	while (result > 0 && events--) {
		const struct trace_event *a, *b;

		result = trace_next(plain, &a);
		assert_int_equal(trace_ahead_next(ahead, &b), result);
		if (result > 0)
			assert_same_event(a, b);
	}
	trace_ahead_stop(ahead);
	assert_string_equal(plain_heard.text, other_heard.text);
	assert_memory_equal(trace_summary(plain), trace_summary(other),
			    offsetof(struct trace_summary, lacks_stalls));
	trace_decoder_free(plain);
	trace_decoder_free(other);
	return plain_heard.counts[DIAG_WARNING] + plain_heard.counts[DIAG_DAMAGE];
}

static void a_decoder_ahead_gives_the_same(void **state __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(traces); i++) {
		struct capture capture;
		struct code_cache *code = open_trace(&capture, traces[i]);

		compare_ahead(&capture, code, UINT64_MAX);
		/* The other thread meets the cut, but a reader who stops early must not hear of it. */
		capture.streams.items->source.size = KIB(64);
		assert_int_not_equal(compare_ahead(&capture, code, UINT64_MAX), 0);
		assert_int_equal(compare_ahead(&capture, code, 20), 0);
		code_cache_free(code);
		capture_free(&capture);
	}
}

#define describe(text, ...)                                             \
	do {                                                            \
		const u64 values[] = { __VA_ARGS__ };                   \
                                                                        \
		for (size_t n = 0; n < ARRAY_SIZE(values); n++)         \
			buffer_printf(text, "%" PRIu64 " ", values[n]); \
	} while (0)

static struct buffer describe_pass(const struct capture *capture, struct code_cache *code,
				   u32 threads)
{
	struct profile_request request = { .parts = ALL_PARTS, .threads = threads };
	struct buffer text = { 0 };
	struct diag diag = { 0 };
	struct profile profile;

	assert_ok(profile_build(&profile, capture, code, &request, &diag), &diag);
	assert_true(profile.charges.count && profile.loops.count && profile.waits.count);
	vec_for_each(site, &profile.sites)
		describe(&text, site->cost.hits, site->cost.stall, site->cost.latency,
			 site->cost.idle);
	vec_for_each(charge, &profile.charges)
		describe(&text, charge->site, charge->bucket, charge->cycles);
	vec_for_each(loop, &profile.loops) {
		describe(&text, loop->head, loop->trips, loop->cycles, loop->vmem_bytes);
		for (u32 limit = 0; limit < LIMIT_COUNT; limit++)
			buffer_printf(&text, "%a ", loop->floors[limit]);
	}
	vec_for_each(wait, &profile.waits)
		describe(&text, wait->site, wait->load, wait->blocked, wait->lead);
	vec_for_each(barrier, &profile.barriers)
		describe(&text, barrier->site, barrier->from, barrier->cycles);
	profile_free(&profile);
	return text;
}

/* Makes the processor look like one without extensions, or gives them back. */
static void swap_features(u32 *features __maybe_unused)
{
#ifdef __x86_64__
	/* Where libgcc and compiler-rt keep what __builtin_cpu_supports() reads. Clang must not see the name. */
	struct {
		u32 vendor, type, subtype, features;
	} * model;

	asm("lea __cpu_model(%%rip), %0" : "=r"(model));
	swap(model->features, *features);
#endif
}

static void threads_and_vectors_change_no_profile(void **state __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(traces); i++) {
		struct capture capture;
		struct code_cache *code = open_trace(&capture, traces[i]);
		struct buffer usual = describe_pass(&capture, code, 1);
		struct buffer split = describe_pass(&capture, code, 2), portable;
		u32 features = 0;

		swap_features(&features);
		assert_false(has_vectors());
		portable = describe_pass(&capture, code, 1);
		swap_features(&features);

		assert_string_equal((char *)usual.bytes, (char *)split.bytes);
		assert_string_equal((char *)usual.bytes, (char *)portable.bytes);
		buffer_free(&usual);
		buffer_free(&split);
		buffer_free(&portable);
		code_cache_free(code);
		capture_free(&capture);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_decoder_ahead_gives_the_same),
		cmocka_unit_test(threads_and_vectors_change_no_profile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
