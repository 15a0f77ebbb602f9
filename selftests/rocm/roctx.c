// SPDX-License-Identifier: MIT
/* Each call is printed, so that a test can see that it still reaches the library. */
#include <stdio.h>

#include "rocm/roctx.h"

static __thread int depth;

int roctxRangePushA(const char *name)
{
	printf("roctx push %s\n", name);
	return depth++;
}

int roctxRangePop(void)
{
	printf("roctx pop\n");
	return depth ? --depth : -1;
}

u64 roctxRangeStartA(const char *name)
{
	static u64 last_id = 1000;

	printf("roctx start %s\n", name);
	return __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

void roctxRangeStop(u64 id)
{
	printf("roctx stop %" PRIu64 "\n", id);
}

int roctxProfilerPause(u64 thread __maybe_unused)
{
	printf("roctx pause\n");
	return 0;
}

int roctxProfilerResume(u64 thread __maybe_unused)
{
	printf("roctx resume\n");
	return 0;
}
