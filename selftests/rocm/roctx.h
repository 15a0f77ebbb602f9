/* SPDX-License-Identifier: MIT */
/* ROCTx, by which a program names ranges of its run. Debian 12 has no such library, so we have one. */
#ifndef ROCM_ROCTX_H
#define ROCM_ROCTX_H

#include "base/util.h"

#pragma GCC visibility push(default)
int roctxRangePushA(const char *name);
int roctxRangePop(void);
u64 roctxRangeStartA(const char *name);
void roctxRangeStop(u64 id);
int roctxProfilerPause(u64 thread);
int roctxProfilerResume(u64 thread);
#pragma GCC visibility pop

#endif
