// SPDX-License-Identifier: MIT
/*
 * Runs one of aqlprofile's recorded streams on /dev/kfd, without a runtime, since its buffers must
 * be at the addresses that it names. Reads the recording on standard input, and prints the write
 * pointer that the stream has saved for engine 0.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kfd_ioctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"

#define GPU_ID 1000
#define MAX_BUFFERS 8
#define PACKET_DWORDS 16
#define PACKET_IB_ADDRESS 2
#define SAVED_WRITE_POINTER 2
#define QUEUE_ADDRESS GIB(1)

struct queue {
	u32 ring[64][PACKET_DWORDS];
	u64 write_index, read_index;
	u64 rest_of_descriptor[32];
};

static struct buffer {
	u64 va, size;
	u32 *dwords;
} buffers[MAX_BUFFERS];

static u32 buffer_count;
static int kfd;

static void *allocate(u64 va, u64 size)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args args = {
		.va_addr = va,
		.size = size,
		.gpu_id = GPU_ID,
		.flags = KFD_IOC_ALLOC_MEM_FLAGS_GTT | KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE,
	};
	struct kfd_ioctl_map_memory_to_gpu_args map = {
		.device_ids_array_ptr = (uintptr_t)&args.gpu_id,
		.n_devices = 1,
	};
	void *memory;

	if (buffer_count == MAX_BUFFERS || ioctl(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args))
		err(1, "allocating");
	map.handle = args.handle;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, kfd, (off_t)args.mmap_offset);
	if (memory == MAP_FAILED || ioctl(kfd, AMDKFD_IOC_MAP_MEMORY_TO_GPU, &map))
		err(1, "mapping");
	buffers[buffer_count++] = (struct buffer){ va, size, memory };
	return memory;
}

static u32 *dword_at(u64 va)
{
	for (struct buffer *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
		if (va - buffer->va < buffer->size)
			return buffer->dwords + (va - buffer->va) / sizeof(u32);
	}
	errx(1, "no buffer holds %#" PRIx64, va);
}

static void read_dwords(u32 *dwords, u32 count)
{
	while (count--) {
		if (scanf("%x", dwords++) != 1)
			errx(1, "a part ends early");
	}
}

static void run_queue(struct queue *queue)
{
	struct kfd_ioctl_create_queue_args args = {
		.ring_base_address = QUEUE_ADDRESS,
		.ring_size = sizeof(queue->ring),
		.write_pointer_address = QUEUE_ADDRESS + offsetof(struct queue, write_index),
		.read_pointer_address = QUEUE_ADDRESS + offsetof(struct queue, read_index),
		.gpu_id = GPU_ID,
		.queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL,
	};

	if (ioctl(kfd, AMDKFD_IOC_CREATE_QUEUE, &args))
		err(1, "creating a queue");
	while (__atomic_load_n(&queue->read_index, __ATOMIC_ACQUIRE) < queue->write_index)
		usleep(1000);
}

int main(void)
{
	char line[LINE_MAX];
	struct queue *queue;
	u64 va = 0, size;
	u32 count;

	kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
	if (kfd < 0)
		err(1, "/dev/kfd");
	queue = allocate(QUEUE_ADDRESS, sizeof(*queue));
	while (fgets(line, sizeof(line), stdin)) {
		if (sscanf(line, "#%*[^:]: va %" SCNx64 " size %" SCNx64, &va, &size) == 2) {
			allocate(va, size);
		} else if (!strncmp(line, "[aql ", strlen("[aql "))) {
			u32 *packet = queue->ring[queue->write_index++ % ARRAY_SIZE(queue->ring)];

			read_dwords(packet, PACKET_DWORDS);
			memcpy(&va, packet + PACKET_IB_ADDRESS, sizeof(va));
		} else if (sscanf(line, "[raw %*s dwords=%u]", &count) == 1) {
			read_dwords(dword_at(va), count);
		}
	}
	run_queue(queue);
	/* The status buffer is the first that a recording lists. */
	printf("%#x\n", buffer_count > 1 ? buffers[1].dwords[SAVED_WRITE_POINTER] : 0);
	return 0;
}
