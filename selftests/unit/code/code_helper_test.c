// SPDX-License-Identifier: MIT
/* Names and lines come from another process, whatever the program that asks for them is doing. */
#include "unit/code/code_support.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code/helper/dwarf.h"
#include "code/symbolize/inspect.h"

#define THREADS 4
#define NAMES 200

static void frames_are_those_of_the_dwarf(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx942", "gfx1100-dwarf4", "gfx1100-compressed" };
	struct source sources[ARRAY_SIZE(names)];
	struct inspection inspection;
	u32 deepest = 0;

	for (u32 i = 0; i < ARRAY_SIZE(names); i++)
		sources[i] = fixture_source(names[i]);
	inspection_open(&inspection, sources, ARRAY_SIZE(sources));
	for (u32 i = 0; i < ARRAY_SIZE(names); i++) {
		const struct code_image *image = code_cache_image(inspection.cache, i);
		struct code_extent code = image_code_extent(image);
		struct line_table *table;

		assert_ok(lines_open(image, &table, &inspection.heard.diag),
			  &inspection.heard.diag);
		for (u64 at = code.vaddr - 8; at < code.vaddr + code.size + 8; at += 4) {
			struct source_frame given[SOURCE_FRAMES_MAX], read[SOURCE_FRAMES_MAX];
			u32 count = lines_at(table, at, read, SOURCE_FRAMES_MAX);

			assert_int_equal(inspect_frames(inspection.inspector,
							(struct code_address){ i, at }, given,
							SOURCE_FRAMES_MAX),
					 count);
			deepest = max(deepest, count);
			while (count--) {
				assert_string_equal(given[count].function, read[count].function);
				assert_string_equal(given[count].file, read[count].file);
				assert_int_equal(given[count].line, read[count].line);
				assert_int_equal(!given[count].md5, !read[count].md5);
				if (read[count].md5)
					assert_memory_equal(given[count].md5, read[count].md5,
							    MD5_SIZE);
			}
		}
		lines_close(table);
	}
	assert_int_equal(deepest, 3);
	assert_string_equal(inspection.heard.text, "");
	inspection_close(&inspection);
}

static bool demangles(struct code_cache *cache, u32 number)
{
	char mangled[32], plain[32];

	snprintf(mangled, sizeof(mangled), "_Z1fILi%uEEvv", number);
	snprintf(plain, sizeof(plain), "void f<%u>()", number);
	return !strcmp(code_demangle(cache, mangled), plain);
}

static void *demangle_many(void *cache)
{
	static _Atomic u32 next;

	for (u32 i = 0; i < NAMES; i++) {
		if (!demangles(cache, next++))
			return NULL;
	}
	return cache;
}

static void threads_each_get_their_own_answers(void **state __maybe_unused)
{
	struct inspection inspection;
	pthread_t threads[THREADS];
	void *result;

	inspection_open(&inspection, NULL, 0);
	for (u32 i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, demangle_many, inspection.cache),
				 0);
	for (u32 i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &result);
		assert_non_null(result);
	}
	inspection_close(&inspection);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

/* Runs @work in a fork that shares a running helper. The parent's answers must go on afterwards. */
static void check_in_a_fork(bool (*work)(struct inspection *inspection))
{
	struct inspection inspection;
	int status;
	pid_t child;

	inspection_open(&inspection, NULL, 0);
	assert_true(demangles(inspection.cache, 1));
	child = fork();
	if (!child) {
		bool right = work(&inspection);

		inspection_close(&inspection);
		_exit(!right);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_true(demangles(inspection.cache, 2));
	inspection_close(&inspection);
}

static bool as_a_daemon(struct inspection *inspection)
{
	signal(SIGCHLD, SIG_IGN);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	return demangles(inspection->cache, 3);
}

static void do_nothing(int number __maybe_unused)
{
}

static bool through_ctrl_c(struct inspection *inspection)
{
	signal(SIGINT, do_nothing);
	return !setpgid(0, 0) && demangles(inspection->cache, 3) && !killpg(getpid(), SIGINT) &&
	       demangles(inspection->cache, 4);
}

static bool without_descriptors(struct inspection *inspection)
{
	struct rlimit limit;
	bool refused;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
	refused = !strcmp(code_demangle(inspection->cache, "_Z1gv"), "_Z1gv");
	setrlimit(RLIMIT_NOFILE, &limit);
	code_cache_report(inspection->cache, &inspection->heard.diag);
	return refused && strstr(inspection->heard.text, "cannot start the helper process");
}

static void the_caller_may_fork_and_catch_signals(void **state __maybe_unused)
{
	check_in_a_fork(as_a_daemon);
	check_in_a_fork(through_ctrl_c);
	check_in_a_fork(without_descriptors);
}

static void the_callers_pipes_are_not_held_open(void **state __maybe_unused)
{
	struct inspection inspection;
	int ends[2];
	char byte;

	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	inspection_open(&inspection, NULL, 0);
	assert_true(demangles(inspection.cache, 1));
	close(ends[1]);
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);
	inspection_close(&inspection);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_are_those_of_the_dwarf),
		cmocka_unit_test(threads_each_get_their_own_answers),
		cmocka_unit_test(the_caller_may_fork_and_catch_signals),
		cmocka_unit_test(the_callers_pipes_are_not_held_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
