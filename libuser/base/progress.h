/* SPDX-License-Identifier: MIT */
/* How far long work has come, in bytes of input. Workers count; whoever draws a bar reads. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdatomic.h>

#include "base/util.h"

struct progress {
	_Atomic u64 done;
	_Atomic u64 total;
};

/* Here and below, @progress is NULL if nobody watches. */
static inline void progress_expect(struct progress *progress, u64 bytes)
{
	if (progress)
		atomic_fetch_add_explicit(&progress->total, bytes, memory_order_relaxed);
}

static inline void progress_advance(struct progress *progress, u64 bytes)
{
	if (progress)
		atomic_fetch_add_explicit(&progress->done, bytes, memory_order_relaxed);
}

#endif
