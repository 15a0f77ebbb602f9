/* SPDX-License-Identifier: MIT */
/*
 * KFD's lock on a GPU's counters. It keeps other profilers off them, and turns counting on in
 * every ROCm queue: without that, the counters inside the shader cores may miss those queues' work.
 */
#ifndef RECORD_AMDGPU_COUNTER_LOCK_H
#define RECORD_AMDGPU_COUNTER_LOCK_H

#include "record/amdgpu/gpu.h"

/* All zeros means not held. */
struct counter_lock {
	bool held;
	int fd;
	u32 gpu_id; /* KFD's */
};

/* -EBUSY if another profiler holds it. Where the kernel has no such lock, it gives 0 without. */
int counter_lock_take(struct counter_lock *lock, const struct gpu_node *node, struct diag *diag);
void counter_lock_release(struct counter_lock *lock);

#endif
