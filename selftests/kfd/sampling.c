// SPDX-License-Identifier: MIT
/*
 * PC sampling by host traps, as in AMD's own driver. On a GPU, the runtime's trap handler writes
 * the records. Here each dispatch leaves a fixed number of them, all at its kernel's entry.
 */
#include "kfd/kfd.h"

#define SAMPLES_PER_DISPATCH 10
#define METHOD_HOST_TRAP 1
#define UNIT_MICROSECONDS 0
#define LEAST_INTERVAL 1
#define SECOND_BUFFER BIT_ULL(63)

enum operation {
	QUERY,
	CREATE,
	DESTROY,
	START,
	STOP,
};

struct sample_method {
	u64 interval, least_interval, most_interval, flags;
	u32 method, unit;
};

struct sample_args {
	u64 methods;
	u32 method_count, operation, gpu_id, session;
};

struct record {
	u64 pc, exec_mask;
	u32 workgroup[3], wave, hardware_id, reserved[3];
	u64 timestamp, correlation;
};

/* What the runtime shares with its trap handler. Two buffers of @capacity records follow. */
struct trap_block {
	u64 claimed; /* with SECOND_BUFFER */
	u32 capacity, reserved;
	struct {
		u32 written, watermark;
		u64 signal;
	} buffers[2];
	u64 reserved2[2];
};

int kfd_pc_sample(void *data)
{
	struct sample_args *args = data;
	struct sample_method *method = u64_to_user_ptr(args->methods);
	struct kfd_gpu *gpu = kfd_gpu_by_id(args->gpu_id);

	if (!kfd.machine.samples)
		return -ENOTTY;
	if (!gpu)
		return -EINVAL;
	if (args->operation == QUERY) {
		if (method && args->method_count)
			*method = (struct sample_method){ .least_interval = LEAST_INTERVAL,
							  .most_interval = UINT64_MAX,
							  .method = METHOD_HOST_TRAP,
							  .unit = UNIT_MICROSECONDS };
		args->method_count = 1;
	} else if (args->operation == CREATE) {
		kfd_log("sampling interval=%" PRIu64, method->interval);
		args->session = 1;
	} else {
		gpu->sampling = args->operation == START;
	}
	return 0;
}

static void add_sample(struct kfd_gpu *gpu, u64 address, const struct dispatch *dispatch)
{
	struct trap_block *block = kfd_memory(gpu, address, sizeof(*block));
	struct record *record;
	u64 index;
	bool second;

	if (!block)
		return;
	second = block->claimed & SECOND_BUFFER;
	index = block->claimed++ & ~SECOND_BUFFER;
	if (index >= block->capacity)
		return;
	address += sizeof(*block) + (second * block->capacity + index) * sizeof(*record);
	record = kfd_memory(gpu, address, sizeof(*record));
	if (!record)
		return;
	*record = (struct record){ .pc = dispatch->entry,
				   .exec_mask = UINT32_MAX,
				   .timestamp = sim_gpu_clock(&gpu->xccs[0].sim, dispatch->start) };
	if (++block->buffers[second].written == block->buffers[second].watermark)
		kfd_complete_signal(gpu, block->buffers[second].signal, 0, 0);
}

void sampling_add(struct kfd_gpu *gpu, const struct dispatch *dispatch)
{
	const u64 *block = gpu->sampling ? kfd_memory(gpu, gpu->trap_memory, sizeof(u64)) : NULL;

	for (u32 i = 0; block && i < SAMPLES_PER_DISPATCH; i++)
		add_sample(gpu, *block, dispatch);
}
