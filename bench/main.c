// SPDX-License-Identifier: MIT
/* sqtrace-bench: what bench.sh measures with. */
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "bench.h"
#include "decode/input.h"
#include "format/input.h"

#define USEC_PER_SEC 1e6

static const char usage[] = "usage: sqtrace-bench time RUNS COMMAND...       CPU, wall, peak KiB\n"
			    "       sqtrace-bench walk RUNS FILE.att         CPU, tokens\n"
			    "       sqtrace-bench profile RUNS FILE.att      CPU, instructions\n"
			    "       sqtrace-bench amd RUNS FILE.att LIBRARY  CPU, instructions\n"
			    "       sqtrace-bench repeat COPIES FILE.att OUT\n"
			    "       sqtrace-bench link FILE <NAMES\n";

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / USEC_PER_SEC;
}

static int run_quietly(char **command, struct rusage *used, struct diag *diag)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	errno = posix_spawnp(&child, command[0], &actions, NULL, command, environ);
	status = errno;
	posix_spawn_file_actions_destroy(&actions);
	if (status || wait4(child, &status, 0, used) < 0)
		return diag_errno(diag, "%s", command[0]);
	return status ? diag_fail(diag, EIO, "%s failed", command[0]) : 0;
}

/* Noise only ever adds time, so the least of several runs is the best estimate. */
static int time_command(u32 runs, char **command, struct diag *diag)
{
	double cpu = INFINITY, wall = INFINITY;
	long peak = 0;

	while (runs--) {
		double start = clock_seconds(CLOCK_MONOTONIC);
		struct rusage used;
		int err = run_quietly(command, &used, diag);

		if (err)
			return err;
		wall = min(wall, clock_seconds(CLOCK_MONOTONIC) - start);
		cpu = min(cpu, seconds(used.ru_utime) + seconds(used.ru_stime));
		peak = max(peak, used.ru_maxrss);
	}
	printf("%f %f %ld\n", cpu, wall, peak);
	return 0;
}

/* Thousands of calls of ln would take longer than what they are for. */
static int link_names(const char *file, struct diag *diag)
{
	char name[PATH_MAX];

	while (fgets(name, sizeof(name), stdin)) {
		name[strcspn(name, "\n")] = '\0';
		if (link(file, name))
			return diag_errno(diag, "%s", name);
	}
	return 0;
}

static int load_workload(struct workload *workload, const char *path, struct diag *diag)
{
	struct source file;
	int err = capture_read(&workload->capture, path, &(struct input_hints){ 0 }, diag)
			  ?: source_from_file(&file, path, diag);

	if (err)
		return err;
	if (workload->capture.streams.count != 1)
		return diag_fail(diag, EINVAL, "%s: not one thread trace", path);
	workload->stream = workload->capture.streams.items;
	workload->header_size = workload->stream->source.offset;
	workload->size = file.size;
	workload->file = calloc(1, file.size + INPUT_SLACK);
	if (!workload->file)
		return diag_no_memory(diag);
	return source_peek(&file, 0, workload->file, file.size, diag);
}

/* @last is the argument after the file, or NULL. */
static int use_workload(struct workload *workload, const char *verb, u32 count, const char *last,
			struct diag *diag)
{
	struct pass pass;
	int err = 0;

	if (!strcmp(verb, "repeat") && last)
		return write_repeated(workload, count, last, diag);
	if (!strcmp(verb, "amd") && last)
		err = time_amd_decoder(workload, last, count, &pass, diag);
	else if (!strcmp(verb, "profile"))
		err = time_profile(workload, count, &pass, diag);
	else if (!strcmp(verb, "walk"))
		pass = time_bare_walk(workload, count);
	else
		return diag_fail(diag, EINVAL, "bad arguments for '%s'", verb);
	if (!err)
		printf("%f %" PRIu64 "\n", pass.seconds, pass.count);
	return err;
}

int main(int argc, char **argv)
{
	struct workload workload = { 0 };
	struct diag diag = { 0 };
	u64 count;
	int err;

	if (argc == 3 && !strcmp(argv[1], "link")) {
		err = link_names(argv[2], &diag);
	} else if (argc < 4 || !parse_u64(argv[2], &count) || !count || count > UINT32_MAX) {
		fputs(usage, stderr);
		return 2;
	} else if (!strcmp(argv[1], "time")) {
		err = time_command((u32)count, argv + 3, &diag);
	} else {
		err = load_workload(&workload, argv[3], &diag)
			      ?: use_workload(&workload, argv[1], (u32)count, argv[4], &diag);
	}
	if (err)
		fprintf(stderr, "sqtrace-bench: %s\n", diag.error);
	free(workload.file);
	capture_free(&workload.capture);
	return !!err;
}
