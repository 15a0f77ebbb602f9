/* SPDX-License-Identifier: MIT */
/* Submitting packets to a compute ring. */
#ifndef RECORD_AMDGPU_JOB_H
#define RECORD_AMDGPU_JOB_H

#include "record/amdgpu/buffer.h"
#include "record/pm4/pm4.h"

/* amdgpu takes 125 indirect buffers in a compute job, and such a ring cannot nest them. */
#define JOB_MAX_RANGES 125
#define JOB_MAX_BUFFERS 16

struct command_range {
	u64 address;
	u32 bytes;
};

struct gpu_job {
	u32 ring;
	struct command_range ranges[JOB_MAX_RANGES];
	const struct gpu_buffer
		*buffers[JOB_MAX_BUFFERS]; /* all that the packets lie in or reach */
	u32 range_count, buffer_count;
};

int gpu_job_submit(const struct gpu_job *job, const struct gpu *gpu, amdgpu_context_handle context,
		   struct diag *diag);

/* Creates a buffer that holds the packets of @pm4, and frees those. */
int gpu_job_load(struct gpu_buffer *buffer, const struct gpu *gpu, struct pm4 *pm4,
		 struct diag *diag);

#endif
