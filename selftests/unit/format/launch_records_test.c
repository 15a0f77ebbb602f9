// SPDX-License-Identifier: MIT
/* Launch records: what is added comes back, from memory and from sqtrace.data. */
#include "unit/captures.h"

#include "capture/launches.h"
#include "format/data/data.h"
#include "format/input.h"

#define LAUNCHES 50000
#define FRAMES 3U

/* That came before those of these launches. */
static u32 earlier_frames;

/* Like a real program's, with now and then any value at all. The same for the same @number. */
static struct launch_record make_launch(u64 number)
{
	static const char *const kernels[] = { "copy", "_Z4gemmPf", "" };
	u64 seed = number;
	u32 kernel = random_below(&seed, ARRAY_SIZE(kernels));
	struct launch_record launch = {
		.kernel = kernels[kernel],
		.number = number,
		.begin_time = number * 50000 + random_below(&seed, 9000),
		.queue = 1,
		.grid = { 1024U << kernel, 1, 1 },
		.group = { 256, 1, 1 },
		.stack_plus_one = kernel,
		.range_plus_one = number / 7000 % 2 ? FRAMES : 0,
	};

	if (number % 1000 == 0)
		random_fill(&seed, &launch.submit_time,
			    offsetof(struct launch_record, stack_plus_one) -
				    offsetof(struct launch_record, submit_time));
	else
		launch.end_time = launch.begin_time + random_below(&seed, 30000);
	return launch;
}

static int check_launch(void *context, const struct launch_record *launch)
{
	u64 *count = context;
	struct launch_record expected = make_launch(++*count);

	assert_string_equal(launch->kernel, expected.kernel);
	expected.kernel = launch->kernel;
	expected.stack_plus_one += expected.stack_plus_one ? earlier_frames : 0;
	expected.range_plus_one += expected.range_plus_one ? earlier_frames : 0;
	assert_memory_equal(launch, &expected, sizeof(expected));
	return 0;
}

static u64 checked_count(const struct capture *capture, struct heard *heard)
{
	u64 count = 0;

	assert_ok(launch_for_each(capture, check_launch, &count, &heard->diag), &heard->diag);
	return count;
}

static void build_launches(struct capture *capture, u64 count)
{
	struct launch_writer writer = { 0 };

	build_capture(capture);
	earlier_frames = 0;
	for (u32 line = 1, index = NO_INDEX; line <= FRAMES; line++) {
		struct host_frame frame = { .outer = index, .kind = FRAME_LIBRARY, .line = line };

		assert_int_equal(launch_writer_name(&writer, capture, "solve", &frame.name), 0);
		assert_int_equal(launch_writer_name(&writer, capture, "main.c", &frame.file), 0);
		assert_int_equal(launch_writer_frame(&writer, capture, frame, &index), 0);
	}
	for (u64 number = 1; number <= count; number++) {
		struct launch_record launch = make_launch(number);

		assert_int_equal(launch_writer_add(&writer, capture, &launch), 0);
		if (number == count / 10 || number == count)
			assert_int_equal(launch_writer_flush(&writer, capture), 0);
	}
	launch_writer_free(&writer);
}

static void test_round_trip(void **state __maybe_unused)
{
	const char *path = scratch_path("launches.data");
	struct capture capture = { 0 }, copy = { 0 };
	struct heard heard;
	size_t size;

	heard_init(&heard);
	build_launches(&capture, LAUNCHES);
	assert_true(capture.launch_sets.count > 2);
	assert_int_equal(checked_count(&capture, &heard), LAUNCHES);
	assert_ok(data_write(&capture, path, &heard.diag), &heard.diag);
	read_file(path, &size);
	assert_true(size < 17 * (size_t)LAUNCHES);

	/* After another input, every name and frame has another index. */
	assert_int_equal(vec_add(&copy.names, (const char *)"earlier"), 0);
	assert_int_equal(vec_add(&copy.frames, (struct host_frame){ .outer = NO_INDEX }), 0);
	earlier_frames = 1;
	assert_ok(capture_read(&copy, path, &(struct input_hints){ 0 }, &heard.diag), &heard.diag);
	assert_int_equal(checked_count(&copy, &heard), LAUNCHES);
	assert_int_equal(vec_last(&copy.frames)->outer, FRAMES - 1);
	assert_int_equal(vec_last(&copy.frames)->kind, FRAME_LIBRARY);
	assert_int_equal(vec_last(&copy.frames)->line, FRAMES);
	assert_string_equal(copy.names.items[vec_last(&copy.frames)->name], "solve");
	assert_string_equal(copy.names.items[vec_last(&copy.frames)->file], "main.c");
	capture_free(&capture);
	capture_free(&copy);
}

static void test_damage(void **state __maybe_unused)
{
	struct capture capture = { 0 };
	struct heard heard;

	heard_init(&heard);
	build_launches(&capture, 100);
	vec_last(&capture.launch_sets)->source.size--;
	assert_int_equal(checked_count(&capture, &heard), 99);
	assert_contains(heard.text, "a launch is damaged");
	vec_last(&capture.launch_sets)->frame_count = 0;
	assert_in_range(checked_count(&capture, &heard), 10, 20);
	vec_last(&capture.launch_sets)->name_count = 0;
	assert_int_equal(checked_count(&capture, &heard), 10);
	capture_free(&capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_round_trip),
		cmocka_unit_test(test_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
