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

/* A failure leaves @buffer fit to free, as is one that is all zeros. */
int gpu_buffer_create(struct gpu_buffer *buffer, const struct gpu *gpu, u64 size,
		      enum buffer_use use, struct diag *diag);
void gpu_buffer_free(struct gpu_buffer *buffer, const struct gpu *gpu);

/* Waits for the jobs that list it until the time @deadline. 1: none is left; 0: one still is. */
int gpu_buffer_wait(const struct gpu_buffer *buffer, const struct gpu *gpu, u64 deadline,
		    struct diag *diag);

#endif
