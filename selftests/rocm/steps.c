// SPDX-License-Identifier: MIT
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rocm/steps.h"

#define POLL_USEC 5000
#define WAIT_LIMIT_SECONDS 120

static __thread char *const *next_word;

u32 step_number(const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 0);

	if (end == text || *end || number > UINT32_MAX)
		errx(2, "'%s' is not a number", text);
	return (u32)number;
}

void *read_whole(const char *path, size_t *size)
{
	FILE *file = fopen(path, "re");
	struct stat status;
	void *bytes = file && !stat(path, &status) ? malloc((size_t)status.st_size) : NULL;

	if (!bytes || fread(bytes, (size_t)status.st_size, 1, file) != 1)
		err(1, "%s", path);
	fclose(file);
	*size = (size_t)status.st_size;
	return bytes;
}

static void touch(const char *path)
{
	if (close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644)))
		err(1, "%s", path);
}

static void await(const char *path)
{
	for (u32 polls = 0; access(path, F_OK); polls++) {
		if (polls > WAIT_LIMIT_SECONDS * 1000000 / POLL_USEC)
			errx(1, "%s never appeared", path);
		usleep(POLL_USEC);
	}
}

static void shell(const char *command)
{
	if (system(command))
		errx(1, "'%s' failed", command);
}

/* The child leaves by exit(), and so runs every handler that it has inherited. */
static void fork_child(const char *value __maybe_unused)
{
	int status;
	pid_t pid = fork();

	if (!pid)
		exit(0);
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "the child failed");
}

static void exec(const char *value __maybe_unused)
{
	execvp(next_word[0], next_word);
	err(1, "%s", next_word[0]);
}

static void leave(const char *status)
{
	exit((int)step_number(status));
}

static void send_signal(const char *number)
{
	kill(getpid(), (int)step_number(number));
}

static void limit_file_size(const char *bytes)
{
	if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){ step_number(bytes), RLIM_INFINITY }))
		err(1, "limiting the size of files");
}

static const struct step common_steps[] = {
	{ "touch", touch },
	{ "await", await },
	{ "shell", shell },
	{ "fork", fork_child },
	{ "exec", exec },
	{ "exit", leave },
	{ "kill", send_signal },
	{ "limit-file-size", limit_file_size },
	{},
};

static const struct step *find_step(const struct step *steps, const char *word, size_t length)
{
	for (; steps->name; steps++) {
		if (!strncmp(steps->name, word, length) && !steps->name[length])
			return steps;
	}
	return NULL;
}

void run_steps(const struct step *steps, char *const *words)
{
	for (next_word = words; *next_word;) {
		const char *word = *next_word++;
		size_t length = strcspn(word, "=");
		const struct step *step = find_step(steps, word, length)
						  ?: find_step(common_steps, word, length);

		if (!step)
			errx(2, "there is no step '%s'", word);
		step->run(word + length + !!word[length]);
		fflush(stdout);
	}
}

char *const *take_later_steps(void)
{
	char *const *later = next_word;

	while (*next_word)
		next_word++;
	return later;
}
