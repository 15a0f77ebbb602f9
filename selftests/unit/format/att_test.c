// SPDX-License-Identifier: MIT
/* Writing folders of traces: the cases that the command cannot set up. */
#include "unit/captures.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/att/att.h"
#include "format/input.h"

static u32 files_begun;

/* What the owner of the parent folder can do while root writes there. */
static bool plant_link(void)
{
	glob_t hidden;

	if (files_begun++)
		return false;
	assert_int_equal(glob(scratch_path(".sqtrace-*"), 0, NULL, &hidden), 0);
	assert_int_equal(rename(hidden.gl_pathv[0], scratch_path("moved")), 0);
	assert_int_equal(symlink(scratch_path("decoy"), hidden.gl_pathv[0]), 0);
	globfree(&hidden);
	return false;
}

static void follows_no_link_planted_while_it_writes(void **state __maybe_unused)
{
	struct att_options options = { .cancelled = plant_link };
	struct diag diag = { 0 };
	struct capture capture;

	assert_int_equal(mkdir(scratch_path("victim"), 0700), 0);
	assert_int_equal(mkdir(scratch_path("decoy"), 0700), 0);
	assert_int_equal(mkdir(scratch_path("decoy/root"), 0700), 0);
	assert_int_equal(symlink(scratch_path("victim"), scratch_path("decoy/root/1")), 0);
	build_capture(&capture);
	assert_ok(att_write(&capture, scratch_path("out"), &options, &diag), &diag);
	capture_free(&capture);

	assert_true(files_begun > 1);
	assert_int_equal(rmdir(scratch_path("victim")), 0);
	assert_int_equal(access(scratch_path("out/" ATT_LOAD_LIST), F_OK), 0);
}

static void writes_no_file_for_an_empty_stream(void **state __maybe_unused)
{
	struct capture capture, again = { 0 };
	const char *path = scratch_path("one");
	struct heard heard;

	heard_init(&heard);
	build_capture(&capture);
	capture.streams.items[1].source = source_from_memory("empty", "", 0);
	assert_ok(att_write(&capture, path, &(struct att_options){ 0 }, &heard.diag), &heard.diag);
	assert_ok(capture_read(&again, path, &(struct input_hints){ 0 }, &heard.diag), &heard.diag);
	assert_int_equal(again.streams.count, 1);
	capture_free(&again);
	capture_free(&capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_no_link_planted_while_it_writes),
		cmocka_unit_test(writes_no_file_for_an_empty_stream),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
