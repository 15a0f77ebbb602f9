/* SPDX-License-Identifier: MIT */
/* Choosing GPUs with --gpu, and naming them. */
#ifndef TOOLS_CLI_GPUS_H
#define TOOLS_CLI_GPUS_H

#include "base/io/output.h"
#include "cli/options.h"
#include "record/amdgpu/gpu.h"

extern const char *gpu_choice; /* the argument of --gpu, or NULL */

/* --gpu alone, for commands that do not record. */
extern const struct option_spec gpu_options[];

/* Lists the GPUs that --gpu chose, or all of them. An empty list is no failure. */
int gpus_chosen(struct gpu_list *gpus);

/* "GPU 0: Radeon RX 7900 XTX (gfx1100, 0000:03:00.0)", with no newline. */
void output_gpu_title(struct output *output, u32 index, const struct device *device);

#endif
