// SPDX-License-Identifier: MIT
/* The public interface, as a program that was built against another version would use it. */
#include "unit/support.h"

#include <pthread.h>
#include <sqtrace/decode.h>

#define THREADS 4

static struct sqtrace_capture *open_path(const char *path,
					 const struct sqtrace_open_options *options)
{
	struct sqtrace_capture *capture;
	struct sqtrace_error error;

	if (sqtrace_capture_open(&path, 1, options, &capture, &error))
		fail_msg("%s", error.message);
	return capture;
}

static void never_called(void *context __maybe_unused, enum sqtrace_level level __maybe_unused,
			 const char *message)
{
	fail_msg("a listener past the stated size heard: %s", message);
}

static void released_layouts_stay(void **state __maybe_unused)
{
	if (sizeof(void *) != sizeof(u64))
		skip();
	assert_int_equal(sizeof(struct sqtrace_error), 1024);
	assert_int_equal(offsetof(struct sqtrace_open_options, context), 16);
	assert_int_equal(offsetof(struct sqtrace_write_options, format), 8);
	assert_int_equal(offsetof(struct sqtrace_stream_info, bytes), 48);
	assert_int_equal(sizeof(struct sqtrace_address), 32);
	assert_int_equal(offsetof(struct sqtrace_event, address), 56);
	assert_int_equal(offsetof(struct sqtrace_pc_sample, address), 40);
	assert_int_equal(offsetof(struct sqtrace_counter_value, name), 32);
}

static void options_of_other_versions(void **state __maybe_unused)
{
	const char *path = build_path("tapes/navi31");
	struct {
		struct sqtrace_open_options known;
		u64 future;
	} later = { .known.size = sizeof(later) };
	struct sqtrace_open_options earlier = { .size = sizeof(size_t), .listener = never_called };
	struct sqtrace_capture *capture;
	struct sqtrace_error error;

	sqtrace_capture_close(open_path(path, &later.known));
	sqtrace_capture_close(open_path(path, &earlier));

	later.future = 1;
	assert_int_equal(sqtrace_capture_open(&path, 1, &later.known, &capture, &error), -E2BIG);
	assert_contains(error.message, "needs a later libsqtrace");
	later.known.size = 0;
	assert_int_equal(sqtrace_capture_open(&path, 1, &later.known, &capture, NULL), -EINVAL);
	assert_null(capture);
}

static void results_fit_the_caller(void **state __maybe_unused)
{
	struct sqtrace_capture *capture = open_path(build_path("tapes/navi31"), NULL);
	struct sqtrace_stream_info info = { .size = offsetof(struct sqtrace_stream_info, bytes),
					    .bytes = 7 };
	struct sqtrace_decoder *decoder;

	assert_int_equal(sqtrace_capture_stream_count(capture), 2);
	assert_int_equal(sqtrace_capture_stream_info(capture, 1, &info, NULL), 0);
	assert_string_equal(info.name, "d1_se2.att");
	assert_string_equal(info.target, "gfx1100");
	assert_int_equal(info.engine, 2);
	assert_int_equal(info.bytes, 7);
	assert_int_equal(sqtrace_capture_stream_info(capture, 2, &info, NULL), -ERANGE);
	assert_int_equal(sqtrace_decoder_open(capture, 2, &decoder, NULL), -ERANGE);
	sqtrace_capture_close(capture);
}

static void failures_name_their_cause(void **state __maybe_unused)
{
	const char *missing = scratch_path("missing"), *junk = scratch_path("junk");
	struct sqtrace_capture *capture;
	struct sqtrace_error error;

	assert_int_equal(sqtrace_capture_open(&missing, 1, NULL, &capture, &error), -ENOENT);
	assert_contains(error.message, missing);
	write_file(junk, "this is not a capture of any kind at all", 40);
	assert_int_equal(sqtrace_capture_open(&junk, 1, NULL, &capture, &error), -EBADMSG);
	assert_int_equal(sqtrace_capture_open(NULL, 0, NULL, &capture, &error), -EINVAL);
}

static void writing_fails_as_documented(void **state __maybe_unused)
{
	struct sqtrace_capture *capture = open_path(tree_path("selftests/fuzz/samples.json"), NULL);
	struct sqtrace_write_options options = { sizeof(options), SQTRACE_FORMAT_RGP };
	const char *path = scratch_path("copy");

	assert_int_equal(sqtrace_capture_write(capture, path, &options, NULL), -ENODATA);
	options.format = UINT32_MAX;
	assert_int_equal(sqtrace_capture_write(capture, path, &options, NULL), -EINVAL);
	assert_int_equal(sqtrace_capture_write(capture, path, NULL, NULL), 0);
	sqtrace_capture_close(capture);

	capture = open_path(path, NULL);
	assert_int_equal(sqtrace_capture_write(capture, path, NULL, NULL), -EEXIST);
	sqtrace_capture_close(capture);
}

static int keep_sample(void *context, const struct sqtrace_pc_sample *sample)
{
	*(struct sqtrace_pc_sample *)context = *sample;
	return sample->timestamp == 3000;
}

static void samples_are_visited(void **state __maybe_unused)
{
	struct sqtrace_capture *capture = open_path(tree_path("selftests/fuzz/samples.json"), NULL);
	struct sqtrace_pc_sample sample;

	assert_int_equal(sqtrace_capture_pc_samples(capture, keep_sample, &sample, NULL),
			 -ECANCELED);
	assert_int_equal(sample.pid, 4242);
	assert_int_equal(sample.exec_mask, 255);
	assert_null(sample.reason);
	assert_string_equal(sqtrace_capture_symbol(capture, &sample.address), "_Z5scalePf");
	sqtrace_capture_close(capture);
}

struct count {
	const struct sqtrace_capture *capture;
	u64 kinds[SQTRACE_EVENT_GAP + 1];
	u64 in_kernel;
	int result;
};

static void *count_events(void *context)
{
	struct count *count = context;
	const struct sqtrace_event *event;
	struct sqtrace_decoder *decoder;

	count->result = sqtrace_decoder_open(count->capture, 0, &decoder, NULL);
	while (decoder && (count->result = sqtrace_decoder_next(decoder, &event, NULL)) > 0) {
		count->kinds[event->kind]++;
		if (event->kind == SQTRACE_EVENT_INSTRUCTION)
			count->in_kernel += !strcmp(
				sqtrace_capture_symbol(count->capture, &event->address) ?: "",
				"matmul_tiled");
	}
	sqtrace_decoder_close(decoder);
	return NULL;
}

static void threads_share_a_capture(void **state __maybe_unused)
{
	struct sqtrace_capture *capture = open_path(build_path("tapes/navi31"), NULL);
	struct count counts[THREADS] = { 0 };
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		counts[i].capture = capture;
		assert_int_equal(pthread_create(&threads[i], NULL, count_events, &counts[i]), 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < THREADS; i++) {
		assert_int_equal(counts[i].result, 0);
		/* The tape plays 24 waves on each of 8 SIMDs. */
		assert_int_equal(counts[i].kinds[SQTRACE_EVENT_WAVE_BEGIN], 24 * 8);
		assert_int_equal(counts[i].kinds[SQTRACE_EVENT_WAVE_END], 24 * 8);
		assert_int_equal(counts[i].kinds[SQTRACE_EVENT_GAP], 0);
		assert_true(counts[i].in_kernel > 24 * 32 * 16);
		assert_int_equal(counts[i].in_kernel, counts[i].kinds[SQTRACE_EVENT_INSTRUCTION]);
	}
	sqtrace_capture_close(capture);
}

static int count_value(void *context, const struct sqtrace_counter_value *value)
{
	*(u64 *)context += value->name != NULL;
	return 0;
}

static int keep_first_value(void *context, const struct sqtrace_counter_value *value)
{
	*(struct sqtrace_counter_value *)context = *value;
	return 1;
}

static void counters_are_visited(void **state __maybe_unused)
{
	struct sqtrace_capture *capture = open_path(reference_path("mesa/mesa-25.0.7/navi31.rgp"),
						    NULL);
	struct sqtrace_counter_value first;
	u64 named = 0;

	assert_int_equal(sqtrace_capture_counters(capture, count_value, &named, NULL), 0);
	assert_int_equal(named, 624 * 25);
	assert_int_equal(sqtrace_capture_counters(capture, keep_first_value, &first, NULL),
			 -ECANCELED);
	assert_string_equal(first.name, "l0_requests");
	assert_int_equal(first.value, 48976);
	sqtrace_capture_close(capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(released_layouts_stay),
		cmocka_unit_test(options_of_other_versions),
		cmocka_unit_test(results_fit_the_caller),
		cmocka_unit_test(failures_name_their_cause),
		cmocka_unit_test(writing_fails_as_documented),
		cmocka_unit_test(samples_are_visited),
		cmocka_unit_test(threads_share_a_capture),
		cmocka_unit_test(counters_are_visited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
