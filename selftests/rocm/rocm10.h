/* SPDX-License-Identifier: MIT */
/* The call by which ROCm 10 makes queues. No runtime that the tests can get has it: see rocm10.c. */
#ifndef ROCM_ROCM10_H
#define ROCM_ROCM10_H

#include <hsa/hsa.h>

#include "base/util.h"

struct rocm10_queue {
	u16 version, flags;
	u8 engine, reserved[3];
	u32 ring_bytes, priority;
	void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data);
	void *callback_data;
	hsa_queue_t *queue;
	const u32 *cu_mask;
	u32 type, scratch_bytes, cu_mask_bits;
	u32 reserved2[9];
};

__attribute__((visibility("default"))) hsa_status_t hsa_amd_queue_create(
	hsa_agent_t agent, struct rocm10_queue *queues, u32 count);

#endif
