/* SPDX-License-Identifier: MIT */
/* The GPUs of commands that look at them without recording. */
#ifndef TOOLS_GPUS_H
#define TOOLS_GPUS_H

#include "base/output.h"
#include "options.h"
#include "record/gpu.h"

/* --gpu */
extern const struct option_spec gpu_options[];

/* Those that --gpu chose, or all. Having none is no failure. */
int gpus_chosen(struct gpu_list *gpus);

/* "GPU 0: Radeon RX 7900 XTX (gfx1100, 0000:03:00.0)", with no newline. */
void output_gpu_title(struct output *output, u32 index, const struct device *device);

#endif
