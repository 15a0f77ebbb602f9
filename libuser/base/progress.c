// SPDX-License-Identifier: MIT
#include "base/progress.h"

struct progress process_progress;

void progress_begin(enum phase phase, u64 total)
{
	process_progress.done = 0;
	process_progress.bytes_read = 0;
	process_progress.total = total;
	process_progress.phase = phase;
}
