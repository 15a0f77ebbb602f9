// SPDX-License-Identifier: MIT
/*
 * The helper program, in which LLVM, libdw and libiberty parse a stranger's code. Crafted input can
 * make each of them crash, or take any time or memory, and that then costs only this process.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/clock.h"
#include "code/helper/services.h"

/* The demangler recurses for each byte of a name. This fits the longest that it is given. */
#define STACK_SIZE MIB(64)
#define CPU_TIME_PER_REQUEST NSEC_PER_MSEC
#define DATA_FIELD_OF_STATM 6

/*
 * Some runaways take no memory, so CPU time has a limit too. Each request adds many tens of
 * times what real input of its size needs, and what it does not use stays for the later ones.
 */
static struct {
	int (*serve)(struct cursor request, struct buffer *reply, struct diag *diag);
	u64 cpu_time_per_byte, cpu_time_left; /* ns */
} services[SERVICE_COUNT] = {
	[SERVICE_NAME] = { serve_name, 4 * NSEC_PER_USEC, NSEC_PER_SEC / 4 },
	[SERVICE_TEXT] = { serve_text, 100 * NSEC_PER_USEC, 10 * NSEC_PER_SEC },
	[SERVICE_LINES] = { serve_lines, 4 * NSEC_PER_USEC, NSEC_PER_SEC },
	[SERVICE_HOST] = { serve_host, 0, 20 * NSEC_PER_SEC },
};

static void set_limit(unsigned int resource, u64 value)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return;
	limit.rlim_cur = (rlim_t)min(value, (u64)limit.rlim_max);
	setrlimit(resource, &limit);
}

u64 limit_growth(u64 bytes)
{
	char text[128] = "", *at = text;
	int statm = open("/proc/self/statm", O_RDONLY);
	u64 size = 0;

	if (read(statm, text, sizeof(text) - 1) < 0)
		_exit(EXIT_FAILURE);
	close(statm);
	for (int i = 0; i < DATA_FIELD_OF_STATM; i++)
		size = (u64)strtoull(at, &at, 10) * (u64)getpagesize();
	set_limit(RLIMIT_DATA, size + bytes);
	return size;
}

/* SIGPROF ends the process. 0 is no limit. */
static void limit_cpu_time(u64 time)
{
	struct timeval value = { (time_t)(time / NSEC_PER_SEC),
				 (suseconds_t)(time % NSEC_PER_SEC / NSEC_PER_USEC) };

	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = value }, NULL);
}

static int serve(const struct message_header *header, const struct buffer *request,
		 struct buffer *reply)
{
	typeof(*services) *service = &services[header->service];
	u64 start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct diag diag = { 0 };
	int err;

	service->cpu_time_left += CPU_TIME_PER_REQUEST +
				  service->cpu_time_per_byte * header->input_size;
	limit_cpu_time(service->cpu_time_left);
	limit_growth(budget_for(header->input_size));
	errno = 0;
	err = service->serve(cursor_over(request->bytes, request->size), reply, &diag);
	/* libdw takes some failed allocations quietly, and would give a part of the answer. */
	if (errno == ENOMEM || err == -ENOMEM || reply->failed)
		_exit(EXIT_FAILURE);
	set_limit(RLIMIT_DATA, UINT64_MAX);
	limit_cpu_time(0);
	service->cpu_time_left -= min(service->cpu_time_left,
				      clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start);
	if (err) {
		reply->size = 0;
		buffer_printf(reply, "%s", diag.error);
	}
	return err;
}

/* It must not hold the caller's files open, print, or leave a core file. */
static void detach(void)
{
	int null = open("/dev/null", O_WRONLY);

	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	prctl(PR_SET_DUMPABLE, 0);
}

int main(int argc __maybe_unused, char **argv)
{
	struct buffer request = { 0 }, reply = { 0 };
	struct message_header header = { 0 };

	detach();
	prctl(PR_SET_NAME, argv[0]);
	set_limit(RLIMIT_STACK, STACK_SIZE);
	while (message_send(STDIN_FILENO, header, &reply) &&
	       message_receive(STDIN_FILENO, &header, &request)) {
		reply.size = 0;
		header.error = serve(&header, &request, &reply);
	}
	/* Taking LLVM down in order would only keep the caller waiting. */
	_exit(EXIT_SUCCESS);
}
