/* SPDX-License-Identifier: MIT */
/*
 * Work inside another library cannot be stopped half way. So it is first done in a child process,
 * under limits, and done for real only if that went well.
 */
#ifndef CODE_SYMBOLIZE_REHEARSAL_H
#define CODE_SYMBOLIZE_REHEARSAL_H

#include "base/diag.h"

struct allowance {
	u64 cpu_time; /* ns */
	u64 memory;   /* bytes */
};

typedef void rehearsed_work(void *context);

/*
 * Takes what @work used from @allowance. It is -EFBIG, and leaves none, if the work needed more or
 * crashed. The caller's memory does not change.
 */
int rehearse(struct allowance *allowance, rehearsed_work *work, void *context, struct diag *diag);

#endif
