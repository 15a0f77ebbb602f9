// SPDX-License-Identifier: MIT
/* A 32-bit x86 program that makes every call. It uses no C library, so none need be installed. */
#include <asm/unistd_32.h>

#include "compat.h"

#define LAYOUT_CHECK(actual, expected) _Static_assert((actual) == (expected), #actual)
#include "layout.h"

static struct compat_session session;

static int system_call(int number, int first, unsigned long second, unsigned long third)
{
	int result;

	asm volatile("int $0x80"
		     : "=a"(result)
		     : "a"(number), "b"(first), "c"(second), "d"(third)
		     : "memory");
	return result;
}

static void call(unsigned long command, void *argument)
{
	if (!session.result)
		session.result = system_call(__NR_ioctl, session.device_fd, command,
					     (unsigned long)argument);
}

void _start(void);

void _start(void)
{
	system_call(__NR_read, 0, (unsigned long)&session, sizeof(session));
	session.read.samples = (unsigned long)session.samples;
	session.snapshot.engines = (unsigned long)session.engines;

	call(SQTRACE_IOC_ATTACH, &session.attach);
	call(SQTRACE_IOC_PIN, &session.pin);
	call(SQTRACE_IOC_SAMPLER, &session.sampler);
	call(SQTRACE_IOC_READ_SAMPLES, &session.read);
	call(SQTRACE_IOC_ARM, &session.arm);
	call(SQTRACE_IOC_DISARM, &session.disarm);
	call(SQTRACE_IOC_SNAPSHOT, &session.snapshot);
	call(SQTRACE_IOC_RECOVER, &session.recover);
	call(SQTRACE_IOC_ARM, &session.arm);
	call(SQTRACE_IOC_INFO, &session.info);
	system_call(__NR_write, 0, (unsigned long)&session, sizeof(session));

	/* Stay armed until killed. */
	system_call(__NR_read, 0, (unsigned long)&session, sizeof(session));
	system_call(__NR_exit, 0, 0, 0);
}
