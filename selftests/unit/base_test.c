// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/io/tree.h"
#include "base/map.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/text.h"

static void numbers_print_as_printf_prints_them(void **state __maybe_unused)
{
	u64 seed = 1, power = 1;

	for (u32 i = 0; i < 100000; i++) {
		u64 value = random_next(&seed) >> random_below(&seed, 64);
		char ours[U64_TEXT_MAX], theirs[U64_TEXT_MAX];

		/* First both sides of each power of ten. */
		if (i < 40) {
			value = power - (i % 2 == 0);
			power *= i % 2 ? 10 : 1;
		}
		*format_u64(ours, value) = '\0';
		snprintf(theirs, sizeof(theirs), "%" PRIu64, value);
		assert_string_equal(ours, theirs);
	}
	assert_string_equal(count_text(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(size_text(KIB(1536)).text, "1.5 MiB");
	assert_string_equal(duration_text(100 * NSEC_PER_MSEC).text, "100 ms");
}

static void quantities_parse_whole_or_not_at_all(void **state __maybe_unused)
{
	u64 value;

	assert_true(parse_size("1.5M", &value) && value == KIB(1536));
	assert_true(parse_size("2 GiB", &value) && value == GIB(2));
	assert_true(parse_duration("2.5", &value) && value == 2500 * NSEC_PER_MSEC);
	assert_true(parse_duration("50us", &value) && value == 50000);
	assert_true(parse_u64("0X1f", &value) && value == 31);
	assert_true(parse_u64("010", &value) && value == 10);
	assert_false(parse_u64("18446744073709551616", &value));
	assert_false(parse_u64("-1", &value));
	assert_false(parse_u64("", &value));
	assert_false(parse_hex("0x", &value));
	assert_false(parse_size("1,5M", &value));
	assert_false(parse_size("99999999999G", &value));
}

static const char *escaped(const char *text, enum text_style style)
{
	struct diag diag = { 0 };
	struct output output;

	assert_ok(output_create(&output, scratch_path("text"), 0600, &diag), &diag);
	output_text(&output, text, style);
	assert_ok(output_commit(&output, &diag), &diag);
	return (const char *)read_file(scratch_path("text"), NULL);
}

static void hostile_names_stay_text(void **state __maybe_unused)
{
	const char *name = "</script>\033[2J\n\"\xff\xc2\x9b\xe2\x80\xae\xc3\xa9";

	assert_string_equal(escaped(name, TEXT_TERMINAL),
			    "</script>\\x1b[2J\\x0a\"\\xff\\x9b\\u202e\xc3\xa9");
	assert_string_equal(
		escaped(name, TEXT_JSON),
		"\"\\u003c/script\\u003e\\u001b[2J\\u000a\\\"\\ufffd\\u009b\\u202e\xc3\xa9\"");
	assert_string_equal(escaped("=cmd(\"a\",1)", TEXT_CSV), "\"'=cmd(\"\"a\"\",1)\"");
	assert_int_equal(text_width("\xc3\xa9\n"), 5);
}

static void a_map_keeps_what_it_is_given(void **state __maybe_unused)
{
	struct map map = { 0 };

	for (u32 i = 0; i < 10000; i++)
		assert_int_equal(map_set(&map, i % 100, (u64)i << 32, i), 0);
	assert_int_equal(map_set(&map, 7, UINT64_C(7) << 32, 1), 0);
	for (u32 i = 0; i < 10000; i++)
		assert_int_equal(map_get(&map, i % 100, (u64)i << 32), i == 7 ? 1 : i);
	assert_int_equal(map_get(&map, 1, 0), NO_INDEX);
	assert_int_equal(map.count, 10000);
	map_free(&map);
}

static void a_compressed_source_reads_like_a_plain_one(void **state __maybe_unused)
{
	enum {
		SIZE = 600000,
		PART_MAX = 200000,
		SKIP = 1000
	};
	static u8 plain[SIZE], packed[ZSTD_COMPRESSBOUND(SIZE)], part[PART_MAX];
	struct source whole = source_from_memory("packed", packed, SIZE), slice;
	struct source_reader reader;
	struct diag diag = { 0 };
	u64 seed = 2;

	random_fill(&seed, plain, SIZE / 2);
	whole.zstd_size = ZSTD_compress(packed, sizeof(packed), plain, SIZE, 1);
	slice = source_slice(&whole, SKIP, UINT64_MAX);
	assert_ok(source_open(&reader, &slice, &diag), &diag);
	for (int i = 0; i < 30; i++) {
		u32 size = random_below(&seed, PART_MAX),
		    at = random_below(&seed, SIZE - SKIP - size);

		assert_ok(source_read(&reader, at, part, size, &diag), &diag);
		assert_memory_equal(part, plain + SKIP + at, size);
	}
	source_close(&reader);

	whole.size++;
	assert_int_equal(source_peek(&whole, SIZE, part, 1, &diag), -EBADMSG);
	assert_contains(diag.error, "less than its stated size");
}

static void a_file_that_shrinks_is_an_error(void **state __maybe_unused)
{
	const char *path = scratch_path("shrinks");
	struct diag diag = { 0 };
	struct source source;
	u8 bytes[10];

	write_file(path, "0123456789", sizeof(bytes));
	assert_ok(source_from_file(&source, path, &diag), &diag);
	assert_int_equal(truncate(path, 4), 0);
	assert_int_equal(source_peek(&source, 0, bytes, sizeof(bytes), &diag), -EBADMSG);
	assert_contains(diag.error, "shrinks: offset 4: the file shrank");

	assert_int_equal(mkfifo(scratch_path("fifo"), 0600), 0);
	assert_int_equal(source_from_file(&source, scratch_path("fifo"), &diag), -EINVAL);
}

static void an_output_appears_whole_or_not_at_all(void **state __maybe_unused)
{
	const char *path = scratch_path("atomic/file");
	struct diag diag = { 0 };
	struct dirent **names;
	struct output output;
	int count;

	assert_int_equal(mkdir(scratch_path("atomic"), 0700), 0);
	write_file(path, "old", 3);
	assert_ok(output_create(&output, path, 0600, &diag), &diag);
	output_zeros(&output, 2 * OUTPUT_BUFFER_SIZE);
	assert_string_equal(read_file(path, NULL), "old");
	assert_int_equal(output_finish(&output, -EIO, &diag), -EIO);
	assert_string_equal(read_file(path, NULL), "old");

	count = scandir(scratch_path("atomic"), &names, NULL, NULL);
	for (int i = 0; i < count; i++)
		free(names[i]);
	free(names);
	assert_int_equal(count, 3); /* with . and .. */
}

static void an_output_follows_no_link(void **state __maybe_unused)
{
	write_file(scratch_path("precious"), "kept", 4);
	assert_int_equal(symlink("precious", scratch_path("link")), 0);
	write_file(scratch_path("link"), "new", 3);
	assert_string_equal(read_file(scratch_path("precious"), NULL), "kept");
	assert_string_equal(read_file(scratch_path("link"), NULL), "new");
}

static void removing_a_tree_follows_no_link(void **state __maybe_unused)
{
	assert_int_equal(mkdir(scratch_path("outside"), 0700), 0);
	assert_int_equal(mkdir(scratch_path("tree"), 0700), 0);
	assert_int_equal(mkdir(scratch_path("tree/below"), 0700), 0);
	write_file(scratch_path("outside/file"), "kept", 4);
	write_file(scratch_path("tree/below/.file"), "", 0);
	assert_int_equal(symlink("../outside", scratch_path("tree/link")), 0);

	tree_remove(scratch_path("tree/link"));
	tree_remove(scratch_path("tree"));
	assert_int_not_equal(access(scratch_path("tree"), F_OK), 0);
	assert_string_equal(read_file(scratch_path("outside/file"), NULL), "kept");
}

/* Only asked, not written: as root, a mistake here would replace the system's links. */
static void descriptors_are_not_files(void **state __maybe_unused)
{
	assert_false(output_is_file("/dev/stderr"));
	assert_false(output_is_file("/proc/self/fd/2"));
	assert_true(output_is_file("/dev/fd/x"));
}

static void a_full_disk_is_an_error(void **state __maybe_unused)
{
	struct diag diag = { 0 };
	struct output output;

	assert_ok(output_create(&output, "/dev/full", 0600, &diag), &diag);
	output_string(&output, "lost");
	assert_int_equal(output_commit(&output, &diag), -ENOSPC);
	assert_contains(diag.error, "cannot write /dev/full");
}

static int speak_or_fail(void *context __maybe_unused, u32 worker __maybe_unused, u32 index,
			 struct diag *diag)
{
	usleep(index % 3 * 500);
	diag_note(diag, "%u", index);
	return index >= 6 ? diag_fail(diag, EIO, "task %u", index) : 0;
}

static void parallel_work_speaks_in_task_order(void **state __maybe_unused)
{
	for (u32 workers = 1; workers <= 8; workers++) {
		struct heard heard;

		heard_init(&heard);
		assert_int_equal(parallel_run(workers, 100, speak_or_fail, NULL, &heard.diag),
				 -EIO);
		assert_string_equal(heard.text, "0\n1\n2\n3\n4\n5\n6\n");
		assert_string_equal(heard.diag.error, "task 6");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_print_as_printf_prints_them),
		cmocka_unit_test(quantities_parse_whole_or_not_at_all),
		cmocka_unit_test(hostile_names_stay_text),
		cmocka_unit_test(a_map_keeps_what_it_is_given),
		cmocka_unit_test(a_compressed_source_reads_like_a_plain_one),
		cmocka_unit_test(a_file_that_shrinks_is_an_error),
		cmocka_unit_test(an_output_appears_whole_or_not_at_all),
		cmocka_unit_test(an_output_follows_no_link),
		cmocka_unit_test(removing_a_tree_follows_no_link),
		cmocka_unit_test(descriptors_are_not_files),
		cmocka_unit_test(a_full_disk_is_an_error),
		cmocka_unit_test(parallel_work_speaks_in_task_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
