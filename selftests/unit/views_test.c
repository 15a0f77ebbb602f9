// SPDX-License-Identifier: MIT
/* The command's views and exports, on captures that the trace language cannot describe. */
#include "unit/frame.h"

#include <float.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>

#include "analyze/counters.h"
#include "format/data/data.h"

static const char *run_sqtrace(const char *arguments)
{
	char *program = realpath(build_path("sqtrace"), NULL), *command;

	assert_true(asprintf(&command, "cd '%s' && COLUMNS=200 '%s' %s >out 2>&1",
			     scratch_path("."), program, arguments) > 0);
	assert_int_equal(system(command), 0);
	free(command);
	free(program);
	return (const char *)read_file(scratch_path("out"), NULL);
}

static void save_capture(struct capture *capture)
{
	struct diag diag = { 0 };

	assert_ok(data_write(capture, scratch_path(DATA_DEFAULT_PATH), &diag), &diag);
	capture_free(capture);
}

/* Perfetto's is not text, but its names are. */
static void assert_export_holds(const char *format, const char *text)
{
	const u8 *bytes;
	char *arguments;
	size_t size;

	assert_true(asprintf(&arguments, "convert --to %s -o export", format) > 0);
	run_sqtrace(arguments);
	free(arguments);
	bytes = read_file(scratch_path("export"), &size);
	if (!memmem(bytes, size, text, strlen(text)))
		fail_msg("--to %s does not say '%s'", format, text);
}

static void forced_clocks_and_dead_counters_are_stated(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_counters(&capture);
	capture.windows.items->clocks_forced = true;
	save_capture(&capture);

	assert_contains(run_sqtrace("report"), "1.00 GHz, measured in the trace; forced");
	assert_contains(run_sqtrace("report"), "l0 100% (suspect), l2 60%\n");
	assert_contains(run_sqtrace("report --by kernel"), "clocks were forced");
	assert_contains(run_sqtrace("report --by counter"), "1 counter never left 0");
	assert_contains(run_sqtrace("report --by counter --time 1us, --format csv"),
			"l2_hit_rate,50.0000,percent,300,1,rate,0,");
	assert_contains(run_sqtrace("diff frame " DATA_DEFAULT_PATH), "clocks were forced after");
}

/* Four slots, all filled, and a write pointer that has come round to the second. */
static void add_wrapped_ring(struct capture *capture)
{
	enum {
		LINE = 32,
		SLOTS = 4
	};
	static const struct counter_series series = { .width = sizeof(u16),
						      .offset = LINE + sizeof(u64),
						      .stride = LINE };
	static u8 ring[LINE + SLOTS * LINE];

	memset(ring, 1, sizeof(ring));
	put_le32(ring, 1);
	*push(&capture->counter_sets) = (struct counter_set){
		.source = source_from_memory("ring", ring, sizeof(ring)),
		.is_ring = true,
		.ring_size = sizeof(ring),
		.timestamp_offset = LINE,
		.timestamp_stride = LINE,
		.series = &series,
		.series_count = 1,
	};
}

static void a_wrapped_ring_is_stated_wherever_counters_show(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_wrapped_ring(&capture);
	save_capture(&capture);

	assert_contains(run_sqtrace("report"), "NOT WHOLE: a counter ring wrapped");
	assert_contains(run_sqtrace("report --by counter"), "only its last 4 samples are left");
	assert_contains(run_sqtrace("script --show counters"), "only its last 4 samples are left");
	assert_export_holds("html", "NOT WHOLE: a counter ring wrapped");
	assert_export_holds("perfetto", "not whole: a counter ring wrapped");
	assert_export_holds("perfetto", "counter_ring_wrapped");
}

static void cut_counters_are_stated_in_the_exports(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_counters(&capture);
	capture.counter_sets.items->sample_count++;
	save_capture(&capture);

	assert_export_holds("html", "NOT WHOLE: part of it is damaged");
	assert_export_holds("perfetto", "not whole: part of it is damaged");
	assert_export_holds("perfetto", "counters_damaged");
}

static void counters_alone_are_not_empty(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	capture.streams.count = 0;
	add_counters(&capture);
	save_capture(&capture);

	assert_contains(run_sqtrace("report --time 1s,"), "Health     ok");
	assert_export_holds("html", "\"isWhole\":1");
}

/* Each has a name of its own, and the one sample @value. */
static void add_derived(struct capture *capture, u32 count, double value)
{
	struct derived_item *items = pool_alloc(&capture->pool, count, sizeof(*items));
	u8 *bytes = pool_alloc(&capture->pool, count + 1, sizeof(u64));
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	for (u32 i = 0; i < count; i++) {
		items[i] = (struct derived_item){ .name = pool_printf(&capture->pool, "c%u", i),
						  .description = "",
						  .unit = UNIT_ITEMS };
		put_le64(bytes + (i + 1) * sizeof(u64), bits);
	}
	*push(&capture->derived_sets) = (struct derived_set){
		.sample_count = 1,
		.source = source_from_memory("derived", bytes, (count + 1) * sizeof(u64)),
		.value_offset = sizeof(u64),
		.items[DERIVED_COUNTER] = items,
		.counts[DERIVED_COUNTER] = count,
	};
}

static void too_many_counters_are_cut_aloud(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_derived(&capture, COUNTERS_MAX + 1, 1234567);
	save_capture(&capture);

	assert_contains(run_sqtrace("report --by counter"), "more than 1,024 different counters");
	assert_export_holds("html", "\"counterCount\":1024");
	assert_export_holds("html", "\"value\":1234567,");
}

static void a_huge_value_keeps_its_size(void **state __maybe_unused)
{
	struct capture capture;

	read_frame(&capture);
	add_derived(&capture, 1, 1e300);
	save_capture(&capture);

	assert_contains(run_sqtrace("report --by counter"), " 1e+300 ");
	assert_contains(run_sqtrace("report --by counter --format json"), "\"value\":1e+300,");
}

/* Each must end well, and write no number that JSON lacks. */
static void run_every_view(void)
{
	static const char *const commands[] = {
		"report",
		"report --time 1us,",
		"report --format json --by kernel",
		"report --format json --by dispatch",
		"report --format json --by marker",
		"report --format json --by queue",
		"report --format json --by process",
		"report --format json --by line",
		"report --format json --by blame",
		"report --format json --by occupancy",
		"report --format json --by counter --time ,1s",
		"diff --format json " DATA_DEFAULT_PATH " " DATA_DEFAULT_PATH,
		"script --format json",
		"convert -o - --to html",
		"convert -o export --to perfetto",
		"convert -o export --to pprof",
		"convert -o export --to folded",
	};
	regex_t not_json;

	assert_int_equal(regcomp(&not_json, "[,:[]-?(nan|inf)[],}]", REG_EXTENDED | REG_NOSUB), 0);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!regexec(&not_json, run_sqtrace(commands[i]), 0, NULL, 0))
			fail_msg("%s writes nan or inf", commands[i]);
	}
	regfree(&not_json);
}

static void every_view_takes_a_capture_with_no_items(void **state __maybe_unused)
{
	struct capture capture = { 0 };

	save_capture(&capture);
	run_every_view();
}

static u64 extreme(u64 *seed)
{
	static const u64 values[] = { 0, 1, UINT32_MAX, INT64_MAX, UINT64_MAX };

	return values[random_below(seed, ARRAY_SIZE(values))];
}

static void every_view_takes_any_clocks_and_times(void **state __maybe_unused)
{
	static const double values[] = { NAN, INFINITY, -DBL_MAX, DBL_MAX };
	u64 seed = 1;

	for (u32 round = 0; round < 2 * ARRAY_SIZE(values); round++) {
		struct capture capture;

		read_frame(&capture);
		add_counters(&capture);
		add_derived(&capture, 2, values[round / 2]);
		add_derived(&capture, 2, values[round / 2]);
		capture.counter_sets.items->interval = (u32)extreme(&seed);
		capture.devices.items->timestamp_hz = extreme(&seed);
		capture.devices.items->max_shader_hz = extreme(&seed);
		assert_non_null(vec_push(&capture.windows));
		capture.windows.items[1] = capture.windows.items[0];
		capture.streams.items[1].window = 1;
		vec_for_each(window, &capture.windows) {
			window->number = extreme(&seed);
			window->begin_time = extreme(&seed);
			window->end_time = extreme(&seed);
			window->shader_hz = extreme(&seed);
		}
		save_capture(&capture);
		run_every_view();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(forced_clocks_and_dead_counters_are_stated),
		cmocka_unit_test(a_wrapped_ring_is_stated_wherever_counters_show),
		cmocka_unit_test(cut_counters_are_stated_in_the_exports),
		cmocka_unit_test(counters_alone_are_not_empty),
		cmocka_unit_test(too_many_counters_are_cut_aloud),
		cmocka_unit_test(a_huge_value_keeps_its_size),
		cmocka_unit_test(every_view_takes_a_capture_with_no_items),
		cmocka_unit_test(every_view_takes_any_clocks_and_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
