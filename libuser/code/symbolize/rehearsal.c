// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "code/symbolize/child.h"
#include "code/symbolize/rehearsal.h"

struct rehearsal {
	struct allowance allowance;
	rehearsed_work *work;
	void *context;
};

/* 0 without /proc, and then only time is limited. */
static u64 mapped_bytes(void)
{
	char pages[sizeof("18446744073709551615")] = "";
	int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return 0;
	length = read(fd, pages, sizeof(pages) - 1);
	close(fd);
	return length > 0 ? (u64)strtoull(pages, NULL, 10) * (u64)getpagesize() : 0;
}

static struct allowance used_so_far(void)
{
	return (struct allowance){ clock_ns(CLOCK_PROCESS_CPUTIME_ID), mapped_bytes() };
}

/* SIGPROF ends the process. A timer of 0 would never send it. */
static void set_limits(struct allowance allowance, u64 mapped)
{
	u64 time = allowance.cpu_time + NSEC_PER_USEC;
	struct itimerval timer = { .it_value = {
					   (time_t)(time / NSEC_PER_SEC),
					   (suseconds_t)(time % NSEC_PER_SEC / NSEC_PER_USEC) } };
	struct rlimit limit;

	setitimer(ITIMER_PROF, &timer, NULL);
	if (mapped && !getrlimit(RLIMIT_AS, &limit)) {
		limit.rlim_cur = (rlim_t)min((u64)limit.rlim_cur, mapped + allowance.memory);
		setrlimit(RLIMIT_AS, &limit);
	}
}

static u64 minus(u64 from, u64 taken)
{
	return from - min(from, taken);
}

/* Sends what is left of the allowance. Work that was refused memory would get it for real. */
static void perform(int socket, void *context)
{
	const struct rehearsal *rehearsal = context;
	struct allowance left = rehearsal->allowance, before = used_so_far(), after;

	set_limits(left, before.memory);
	errno = 0;
	rehearsal->work(rehearsal->context);
	if (errno == ENOMEM)
		return;
	after = used_so_far();
	left.cpu_time = minus(left.cpu_time, after.cpu_time - before.cpu_time);
	left.memory = minus(left.memory, minus(after.memory, before.memory));
	if (left.cpu_time)
		child_send(socket, &left, sizeof(left));
}

int rehearse(struct allowance *allowance, rehearsed_work *work, void *context, struct diag *diag)
{
	struct rehearsal rehearsal = { *allowance, work, context };
	struct child child;
	bool finished;
	int err = child_start(&child, perform, &rehearsal);

	if (err) {
		diag_set(diag, "cannot start a process: %s", strerror(-err));
		return err;
	}
	finished = child_receive(child.socket, allowance, sizeof(*allowance));
	child_stop(&child);
	if (finished)
		return 0;
	*allowance = (struct allowance){ 0 };
	return diag_fail(diag, EFBIG, "it takes more time or memory than is allowed, or crashes");
}
