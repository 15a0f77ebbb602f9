// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

#define INTERRUPT_PERIOD_US 20000
#define NS_PER_SECOND (1000 * NS_PER_MS)

void give_up(const char *file, int line, const char *what)
{
	fprintf(stderr, "# %s:%d: %s failed (errno: %s)\n", file, line, what, strerror(errno));
	abort();
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void sleep_ns(uint64_t ns)
{
	struct timespec span = { (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };

	nanosleep(&span, NULL);
}

int call(int fd, unsigned long command, void *argument)
{
	return ioctl(fd, command, argument) < 0 ? -errno : 0;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int result;

	if (fd < 0)
		return -errno;
	result = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return result;
}

static void read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, text, size - 1);

	must(length > 0);
	text[length] = '\0';
	close(fd);
}

long read_number(const char *path)
{
	char text[32];

	read_text(path, text, sizeof(text));
	return strtol(text, NULL, 0);
}

void write_number(const char *path, long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", value);
	must(!write_text(path, text));
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(memory != MAP_FAILED);
	return memory;
}

static void ignore_signal(int signal)
{
	(void)signal;
}

void interrupt_often(bool on)
{
	struct timeval period = { .tv_usec = on ? INTERRUPT_PERIOD_US : 0 };

	must(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL));
	must(!setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL));
}

pid_t fork_child(void)
{
	pid_t child = fork();

	must(child >= 0);
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

int reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void kill_and_reap(pid_t child)
{
	must(!kill(child, SIGKILL));
	must(reap(child) == 128 + SIGKILL);
}

char process_state(pid_t process)
{
	char path[32], text[128];
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%d/stat", process);
	read_text(path, text, sizeof(text));
	name_end = strrchr(text, ')');
	must(name_end);
	return name_end[2];
}
