/* SPDX-License-Identifier: MIT */
/* The host's clocks. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

#include "base/util.h"

/* In nanoseconds. 0 if @clock cannot be read, such as the CPU clock of a thread that has ended. */
static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + (u64)now.tv_nsec;
}

#endif
