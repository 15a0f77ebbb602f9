/* SPDX-License-Identifier: MIT */
/* Processes, files and waiting. A helper that cannot do its job says why and fails the test. */
#ifndef KMOD_SUPPORT_H
#define KMOD_SUPPORT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PAGE_BYTES 4096
#define NS_PER_MS 1000000ULL
#define PATIENCE_MS 30000

void give_up(const char *file, int line, const char *what) __attribute__((noreturn));
#define must(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))

uint64_t now_ns(void);
void sleep_ns(uint64_t ns);

/* Polls, and tells whether the condition came true. The limit only keeps a failure from hanging. */
#define eventually(condition)                                         \
	({                                                            \
		uint64_t limit_ = now_ns() + PATIENCE_MS * NS_PER_MS; \
		bool met_;                                            \
		while (!(met_ = (condition)) && now_ns() < limit_)    \
			sleep_ns(NS_PER_MS);                          \
		met_;                                                 \
	})

/* Returns 0 or a negative errno, so that one comparison checks the exact result. */
int call(int fd, unsigned long command, void *argument);
int write_text(const char *path, const char *text);
long read_number(const char *path);
void write_number(const char *path, long value);
/* Zeroed memory that children share. */
void *shared_memory(size_t size);

/* Keeps sending this process a signal that does nothing but interrupt it. */
void interrupt_often(bool on);

/* The child does not outlive the test. */
pid_t fork_child(void);
/* The child's exit status, or 128 plus the signal that ended it. */
int reap(pid_t child);
void kill_and_reap(pid_t child);
/* As in ps: R, S, D, T or Z. */
char process_state(pid_t process);

#endif
