/* SPDX-License-Identifier: MIT */
/* System memory that both the GPU and the CPU have mapped. */
#ifndef RECORD_AMDGPU_BUFFER_H
#define RECORD_AMDGPU_BUFFER_H

#include "record/amdgpu/gpu.h"

struct gpu_buffer {
	amdgpu_bo_handle bo;
	amdgpu_va_handle range;
	u32 kms_handle;
	u64 address;
	u64 size;
	void *cpu;
};

enum buffer_use {
	BUFFER_DATA,
	BUFFER_COMMANDS,
	BUFFER_STATUS, /* read while a job runs, so the GPU does not cache it */
};

/* gpu_buffer_free() is safe after a failure here, and on a buffer that is all zeros. */
int gpu_buffer_create(struct gpu_buffer *buffer, const struct gpu *gpu, u64 size,
		      enum buffer_use use, struct diag *diag);
void gpu_buffer_free(struct gpu_buffer *buffer, const struct gpu *gpu);

/* Waits until no job uses @buffer, or until the time @deadline. Gives 1 if idle, 0 if busy. */
int gpu_buffer_wait(const struct gpu_buffer *buffer, const struct gpu *gpu, u64 deadline,
		    struct diag *diag);

#endif
