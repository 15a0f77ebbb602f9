/* SPDX-License-Identifier: MIT */
/* A recording that is shown as it runs and never saved, for "top" and "stat". */
#ifndef TOOLS_CLI_LIVE_H
#define TOOLS_CLI_LIVE_H

#include "record/recorder.h"

/* Start with all zeros. The capture's devices are in the order of @gpus. */
struct live {
	struct gpu_list gpus;
	struct capture capture;
	struct recorder *recorder;
	u64 start_time;
};

/* Checks and opens the GPUs, and starts. Set only @events, the sink and @keep_code in @options. */
int live_start(struct live *live, struct recorder_options *options, bool has_command);

/* Stops and closes the GPUs, but keeps the capture. Gives @result, or else any failure to stop. */
int live_stop(struct live *live, int result);

void live_free(struct live *live);

#endif
