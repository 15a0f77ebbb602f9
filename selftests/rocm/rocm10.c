// SPDX-License-Identifier: MIT
/*
 * Makes ROCr 6.3 look like ROCm 10's to the tools that it loads after this one: its table of AMD's
 * calls grows, and gains hsa_amd_queue_create(). Like the real one, that call does not pass through
 * the table's hsa_queue_create().
 */
#include <string.h>

#include "rocm/rocm10.h"

#define STEP_WITH_QUEUE_CREATE 0x10
#define CORE_QUEUE_CREATE 7
#define AMD_QUEUE_CREATE 86

struct table {
	u32 major, size, step, reserved;
	void *slots[AMD_QUEUE_CREATE + 1];
};

static struct table amd;
static typeof(hsa_queue_create) *create_queue;

static hsa_status_t create_queues(hsa_agent_t agent, struct rocm10_queue *queues, u32 count)
{
	hsa_status_t status = HSA_STATUS_SUCCESS;

	for (; count-- && !status; queues++)
		status = create_queue(agent, queues->ring_bytes / sizeof(hsa_barrier_and_packet_t),
				      queues->type, queues->callback, queues->callback_data,
				      queues->scratch_bytes, UINT32_MAX, &queues->queue);
	return status;
}

hsa_status_t hsa_amd_queue_create(hsa_agent_t agent, struct rocm10_queue *queues, u32 count)
{
	return ((typeof(create_queues) *)amd.slots[AMD_QUEUE_CREATE])(agent, queues, count);
}

__attribute__((visibility("default"))) bool OnLoad(struct table *root);

bool OnLoad(struct table *root)
{
	const struct table *core = root->slots[0], *old = root->slots[1];

	create_queue = (typeof(create_queue))core->slots[CORE_QUEUE_CREATE];
	memcpy(&amd, old, old->size);
	amd.size = sizeof(amd);
	amd.step = STEP_WITH_QUEUE_CREATE;
	amd.slots[AMD_QUEUE_CREATE] = (void *)create_queues;
	root->slots[1] = &amd;
	return true;
}
