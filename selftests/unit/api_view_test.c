// SPDX-License-Identifier: MIT
/* <sqtrace/view.h>'s options and refusals. library_test.sh compares its tables with the command's. */
#include "unit/support.h"

#include <sqtrace/view.h>

#define VIEWS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define OPTIONS(...)                                                                          \
	(&(struct sqtrace_analysis_options){ .size = sizeof(struct sqtrace_analysis_options), \
					     __VA_ARGS__ })

static struct sqtrace_capture *capture;
static struct sqtrace_error error;

static int open_tape(void **state __maybe_unused)
{
	const char *path = build_path("tapes/navi31");

	return sqtrace_capture_open(&path, 1, NULL, &capture, &error);
}

static int close_tape(void **state __maybe_unused)
{
	sqtrace_capture_close(capture);
	return 0;
}

static struct sqtrace_analysis *analyze(const struct sqtrace_analysis_options *options)
{
	struct sqtrace_analysis *analysis;

	if (sqtrace_analysis_open(capture, options, &analysis, &error))
		fail_msg("%s", error.message);
	return analysis;
}

static void expect_refusal(const struct sqtrace_analysis_options *options, int result,
			   const char *reason)
{
	struct sqtrace_analysis *analysis;

	assert_int_equal(sqtrace_analysis_open(capture, options, &analysis, &error), result);
	assert_contains(error.message, reason);
	assert_null(analysis);
}

static void bad_options_are_refused(void **state __maybe_unused)
{
	expect_refusal(OPTIONS(.views = VIEWS("kernel", "kernels")), -ENOENT, "no view 'kernels'");
	expect_refusal(OPTIONS(.name_width = 15), -EINVAL, "at least 16");
	expect_refusal(OPTIONS(.flags = 4), -E2BIG, "later libsqtrace");
	expect_refusal(OPTIONS(.pid_count = 1), -EINVAL, "pids");
	expect_refusal(OPTIONS(.begin_ns = 5, .end_ns = 5), -EINVAL, "end after it begins");
	expect_refusal(OPTIONS(.kernel = "gemm("), -EINVAL, "no regular expression");
}

static void a_view_needs_its_analysis(void **state __maybe_unused)
{
	struct sqtrace_analysis *analysis =
		analyze(OPTIONS(.views = VIEWS("kernel", "counter", "code"), .kernel = "absent"));
	struct sqtrace_view *view;

	assert_int_equal(sqtrace_view_open(analysis, "loop", 0, &view, &error), -EINVAL);
	assert_contains(error.message, "not opened for the view 'loop'");
	assert_int_equal(sqtrace_view_open(analysis, "counter", 0, &view, &error), -EINVAL);
	assert_contains(error.message, "whole GPU");
	assert_int_equal(sqtrace_view_open(analysis, "code", 0, &view, &error), -ENODATA);
	assert_int_equal(sqtrace_view_open(analysis, NULL, 0, &view, NULL), -ENOENT);
	assert_null(view);
	sqtrace_analysis_close(analysis);
}

static size_t rows_of(const char *name, const struct sqtrace_analysis_options *options)
{
	struct sqtrace_analysis *analysis = analyze(options);
	struct sqtrace_view_info info = { .size = sizeof(info) };
	struct sqtrace_view *view;

	assert_int_equal(sqtrace_view_open(analysis, name, 0, &view, &error), 0);
	assert_int_equal(sqtrace_view_info(view, &info, &error), 0);
	sqtrace_view_close(view);
	sqtrace_analysis_close(analysis);
	return info.rows;
}

static size_t dispatches(const struct sqtrace_analysis_options *options)
{
	return rows_of("dispatch", options);
}

/* Counters alone are summed without the costs of the code. */
static void counters_take_no_rows_from_another_view(void **state __maybe_unused)
{
	struct sqtrace_analysis *analysis = analyze(OPTIONS(.views = VIEWS("counter")));
	size_t rows = rows_of("instruction", NULL);
	struct sqtrace_view *view;

	assert_true(rows > 0);
	assert_int_equal(rows_of("instruction", OPTIONS(.views = VIEWS("counter", "instruction"))),
			 rows);
	assert_int_equal(sqtrace_view_open(analysis, "instruction", 0, &view, &error), -EINVAL);
	sqtrace_analysis_close(analysis);
}

/* The tape's one dispatch is number 1. */
static void filters_narrow_a_view(void **state __maybe_unused)
{
	assert_int_equal(dispatches(NULL), 1);
	assert_int_equal(dispatches(OPTIONS(.dispatch_end = 1)), 0);
	assert_int_equal(dispatches(OPTIONS(.dispatch_end = 2)), 1);
	assert_int_equal(dispatches(OPTIONS(.dispatch_begin = 1)), 1);
	assert_int_equal(dispatches(OPTIONS(.dispatch_begin = 2)), 0);
	assert_int_equal(dispatches(OPTIONS(.begin_ns = NSEC_PER_SEC)), 0);
	assert_int_equal(dispatches(OPTIONS(.pids = (u32[]){ 7 }, .pid_count = 1)), 0);
}

static void cells_are_read_by_name(void **state __maybe_unused)
{
	char wanted[] = "matmul";
	struct sqtrace_analysis *analysis = analyze(OPTIONS(.kernel = wanted));
	struct sqtrace_column column = { .size = sizeof(column) };
	struct sqtrace_cell cell = { .size = sizeof(cell) };
	struct sqtrace_view *view;
	size_t waves, share;

	wanted[0] = '?';
	assert_int_equal(sqtrace_view_open(analysis, "kernel", 0, &view, &error), 0);
	waves = sqtrace_view_find(view, "waves");
	share = sqtrace_view_find(view, "time_percent");
	assert_int_equal(sqtrace_view_cell(view, 0, waves, &cell, &error), 0);
	assert_int_equal(cell.type, SQTRACE_CELL_INTEGER);
	assert_int_equal(cell.integer, 2 * 192);
	assert_string_equal(sqtrace_view_text(view, 0, share), "100.0%");

	assert_int_equal(sqtrace_view_cell(view, 1, waves, &cell, &error), -ERANGE);
	assert_int_equal(sqtrace_view_column(view, sqtrace_view_find(view, "x"), &column, NULL),
			 -ERANGE);
	assert_null(sqtrace_view_text(view, 0, SIZE_MAX));
	assert_false(sqtrace_view_shows(view, SIZE_MAX));
	sqtrace_view_close(view);
	sqtrace_analysis_close(analysis);
}

static void a_column_for_people_has_a_meaning_and_no_name(void **state __maybe_unused)
{
	struct sqtrace_analysis *analysis = analyze(OPTIONS(.views = VIEWS("topdown")));
	struct sqtrace_column share = { .size = sizeof(share) }, percent = share;
	struct sqtrace_view *view;

	assert_int_equal(sqtrace_view_open(analysis, "topdown", 0, &view, &error), 0);
	for (size_t i = 0; !share.heading || strcmp(share.heading, "share"); i++)
		assert_int_equal(sqtrace_view_column(view, i, &share, &error), 0);
	assert_int_equal(
		sqtrace_view_column(view, sqtrace_view_find(view, "percent"), &percent, &error), 0);
	assert_non_null(share.meaning);
	assert_string_equal(share.meaning, percent.meaning);
	assert_null(share.name);
	assert_int_equal(sqtrace_view_find(view, share.name), SIZE_MAX);
	sqtrace_view_close(view);
	sqtrace_analysis_close(analysis);
}

static int stop_at_once(void *calls, const struct sqtrace_instruction *const *batch, size_t count)
{
	assert_true(count > 1);
	assert_string_equal(batch[count - 1]->kernel, "matmul_tiled");
	return ++*(int *)calls;
}

static void a_listing_can_be_stopped(void **state __maybe_unused)
{
	struct sqtrace_analysis *analysis = analyze(OPTIONS(.views = VIEWS("kernel")));
	int calls = 0;

	assert_int_equal(sqtrace_analysis_instructions(analysis, stop_at_once, &calls, &error),
			 -ECANCELED);
	assert_int_equal(calls, 1);
	sqtrace_analysis_close(analysis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bad_options_are_refused),
		cmocka_unit_test(a_view_needs_its_analysis),
		cmocka_unit_test(counters_take_no_rows_from_another_view),
		cmocka_unit_test(filters_narrow_a_view),
		cmocka_unit_test(cells_are_read_by_name),
		cmocka_unit_test(a_column_for_people_has_a_meaning_and_no_name),
		cmocka_unit_test(a_listing_can_be_stopped),
	};

	return cmocka_run_group_tests(tests, open_tape, close_tape);
}
