// SPDX-License-Identifier: MIT
/*
 * AQL queues. One thread polls their write indices, so doorbells are ignored. A queue runs one
 * packet at a time, which ends when the real clock has caught up with its modelled time.
 */
#include <err.h>
#include <linux/kfd_ioctl.h>
#include <signal.h>
#include <unistd.h>

#include "kfd/kfd.h"

#define MAX_QUEUES 64
#define IDLE_USEC 200
#define PACKET_NS 100

#define HEADER_TYPE GENMASK(7, 0)
#define HEADER_BARRIER BIT(8)
#define IB_HEADER 0xc0023f00
#define IB_DWORDS GENMASK(19, 0)
#define IB_VALID BIT(23)
#define IB_REMAINING_DWORDS 10

/* In amd_queue_t, counted from its read index. */
#define QUEUE_PROPERTIES_OFFSET 52
#define QUEUE_PROFILING BIT(3)

#define DESCRIPTOR_SIZE 64
#define DESCRIPTOR_ENTRY_OFFSET 16
#define BLIT_ARGUMENTS 11

enum packet_type {
	PACKET_VENDOR,
	PACKET_INVALID,
	PACKET_DISPATCH,
	PACKET_BARRIER_AND,
	PACKET_BARRIER_OR = 5,
};

enum vendor_format {
	VENDOR_PM4 = 1,
	VENDOR_BARRIER_VALUE,
};

enum condition {
	EQUAL,
	NOT_EQUAL,
	LESS,
	NOT_LESS,
};

struct packet {
	union {
		struct {
			u16 header, format;
		};
		struct {
			u16 header, dimensions, group_size[3], reserved;
			u32 grid[3], scratch_bytes, lds_bytes;
			u64 descriptor, arguments, reserved2;
		} dispatch;
		struct {
			u64 header, signals[5];
		} barrier;
		struct {
			u64 header, signal;
			s64 value, mask;
			u32 condition;
		} barrier_value;
		struct {
			u32 header, opcode;
			u64 address;
			u32 control, remaining;
		} pm4;
	};
	u64 signal;
};

struct kfd_queue {
	struct kfd_gpu *gpu; /* NULL in a free slot */
	u64 ring, packets;
	u64 read_index, write_index; /* their addresses */
	u64 started, busy_until;     /* of its current packet; the latter is 0 between packets */
	u64 last_end;
	bool tracing;
};

static struct kfd_queue queues[MAX_QUEUES];

static u32 queue_id(const struct kfd_queue *queue)
{
	return (u32)(queue - queues);
}

/* ROCr copies and fills with kernels of its own, which take the bounds of each of their phases. */
static void run_blit(struct kfd_gpu *gpu, u64 arguments)
{
	const u64 *words = kfd_memory(gpu, arguments, BLIT_ARGUMENTS * sizeof(u64));
	u64 distance, size;
	void *to, *from;

	if (!words)
		return;
	distance = words[1] - words[0];
	if (words[3] - words[2] != distance) {
		to = kfd_memory(gpu, words[0], words[2] - words[0]);
		if (to)
			memset32(to, (u32)words[3], (words[2] - words[0]) / sizeof(u32));
		return;
	}
	/* The aligned copy has four phases, and the other has two. */
	size = words[distance % sizeof(u32) ? 4 : 8] - words[0];
	from = kfd_memory(gpu, words[0], size);
	to = kfd_memory(gpu, words[1], size);
	if (from && to)
		memmove(to, from, size);
}

static u64 run_dispatch(struct kfd_queue *queue, const struct packet *packet)
{
	const typeof(packet->dispatch) *fields = &packet->dispatch;
	struct kfd_gpu *gpu = queue->gpu;
	struct kfd_buffer *code = kfd_find_buffer(gpu, fields->descriptor, DESCRIPTOR_SIZE);
	struct dispatch dispatch = { .groups = 1, .start = queue->started };
	const u64 *entry_offset;

	if (!code)
		return queue->started;
	if (!(code->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM)) {
		run_blit(gpu, fields->arguments);
		return queue->started + PACKET_NS;
	}
	entry_offset = kfd_memory(gpu, fields->descriptor + DESCRIPTOR_ENTRY_OFFSET, sizeof(u64));
	dispatch.entry = fields->descriptor + *entry_offset;
	for (u32 axis = 0; axis < ARRAY_SIZE(dispatch.group_size); axis++) {
		dispatch.group_size[axis] = fields->group_size[axis] ?: 1;
		dispatch.groups *= DIV_ROUND_UP(fields->grid[axis], dispatch.group_size[axis]);
	}
	kfd_log("dispatch gpu=%u entry=%#x grid=%u,%u,%u", gpu->index,
		(u32)(dispatch.entry % PAGE_SIZE), fields->grid[0], fields->grid[1],
		fields->grid[2]);
	trace_dispatch(gpu, queue_id(queue), &dispatch);
	sampling_add(gpu, &dispatch);
	return queue->started + shader_duration(gpu, &dispatch) +
	       kfd.machine.extra_ms * NSEC_PER_MSEC;
}

static u64 run_pm4(struct kfd_queue *queue, const struct packet *packet)
{
	struct sim_ib ib = { packet->pm4.address, packet->pm4.control & IB_DWORDS };
	struct kfd_buffer *buffer = kfd_find_buffer(queue->gpu, ib.va, ib.dwords * sizeof(u32));
	bool was_tracing = queue->gpu->tracing_lock >= 0;
	u64 end = queue->started;

	if (packet->pm4.opcode != IB_HEADER || !(packet->pm4.control & IB_VALID) ||
	    packet->pm4.remaining != IB_REMAINING_DWORDS)
		kfd_violation(queue->gpu, SIM_VIOLATION_PACKET, "a malformed call of PM4");
	else if (buffer && !(buffer->flags & KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE))
		kfd_violation(queue->gpu, SIM_VIOLATION_MEMORY, "PM4 that is not executable");
	else if (buffer)
		end = trace_run_packets(queue->gpu, queue_id(queue), ib, queue->started);
	if (was_tracing != (queue->gpu->tracing_lock >= 0))
		queue->tracing = !was_tracing;
	return end;
}

static bool barrier_is_open(struct kfd_gpu *gpu, const struct packet *packet, bool needs_all)
{
	u32 signals = 0, zeros = 0;

	for (size_t i = 0; i < ARRAY_SIZE(packet->barrier.signals); i++) {
		u64 signal = packet->barrier.signals[i];

		signals += !!signal;
		zeros += signal && !kfd_signal_value(gpu, signal);
	}
	return needs_all ? zeros == signals : zeros;
}

static bool value_has_come(struct kfd_gpu *gpu, const struct packet *packet)
{
	const typeof(packet->barrier_value) *wait = &packet->barrier_value;
	s64 value;

	if (!wait->signal)
		return true;
	value = kfd_signal_value(gpu, wait->signal) & wait->mask;
	if (wait->condition == EQUAL || wait->condition == NOT_EQUAL)
		return (value == wait->value) == (wait->condition == EQUAL);
	return (value < wait->value) == (wait->condition == LESS);
}

/* Gives the time at which the packet will end, or 0 if it cannot begin yet. */
static u64 begin_packet(struct kfd_queue *queue, const struct packet *packet)
{
	u32 type = packet->header & HEADER_TYPE;
	u64 soon = queue->started + PACKET_NS;

	/* Here packets never overlap. On a GPU they do, unless they have this bit. */
	if (type == PACKET_DISPATCH && queue->tracing && !(packet->header & HEADER_BARRIER))
		kfd_violation(queue->gpu, SIM_VIOLATION_PACKET,
			      "a traced dispatch does not wait for the trace to start");
	if (type == PACKET_DISPATCH)
		return run_dispatch(queue, packet);
	if (type == PACKET_BARRIER_AND || type == PACKET_BARRIER_OR)
		return barrier_is_open(queue->gpu, packet, type == PACKET_BARRIER_AND) ? soon : 0;
	if (type == PACKET_VENDOR && (u8)packet->format == VENDOR_PM4)
		return run_pm4(queue, packet);
	if (type == PACKET_VENDOR && (u8)packet->format == VENDOR_BARRIER_VALUE)
		return value_has_come(queue->gpu, packet) ? soon : 0;
	kfd_violation(queue->gpu, SIM_VIOLATION_PACKET, "an AQL packet of type %u and format %u",
		      type, packet->format);
	return soon;
}

/* The GPU stamps signals only on a queue that asks for it. */
static bool stamps_signals(const struct kfd_queue *queue)
{
	const u32 *properties = kfd_memory(queue->gpu, queue->read_index + QUEUE_PROPERTIES_OFFSET,
					   sizeof(u32));

	return *properties & QUEUE_PROFILING;
}

/* Gives whether there may be more to do at once. */
static bool step(struct kfd_queue *queue)
{
	u64 *read = kfd_memory(queue->gpu, queue->read_index, sizeof(u64));
	u64 *write = kfd_memory(queue->gpu, queue->write_index, sizeof(u64));
	struct packet *packet;
	u64 signal;

	if (!read || !write || *read >= __atomic_load_n(write, __ATOMIC_ACQUIRE))
		return false;
	packet = kfd_memory(queue->gpu, queue->ring + *read % queue->packets * sizeof(*packet),
			    sizeof(*packet));
	if (!packet ||
	    (__atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & HEADER_TYPE) == PACKET_INVALID)
		return false;
	if (!queue->busy_until) {
		/* A trace must not show how long the simulator itself was held up. */
		queue->started = queue->tracing ? queue->last_end : ktime_get_ns();
		queue->busy_until = begin_packet(queue, packet);
		if (!queue->busy_until)
			return false;
	}
	if (ktime_get_ns() < queue->busy_until)
		return ktime_get_ns() + IDLE_USEC * NSEC_PER_USEC > queue->busy_until;

	signal = packet->signal;
	__atomic_store_n(&packet->header, PACKET_INVALID, __ATOMIC_RELEASE);
	__atomic_store_n(read, *read + 1, __ATOMIC_RELEASE);
	kfd_complete_signal(queue->gpu, signal, queue->started,
			    stamps_signals(queue) ? queue->busy_until : 0);
	queue->last_end = queue->busy_until;
	queue->busy_until = 0;
	return true;
}

static void *run_queues(void *unused __maybe_unused)
{
	for (;;) {
		bool busy = false;

		pthread_mutex_lock(&kfd.lock);
		for (u32 i = 0; i < MAX_QUEUES; i++)
			busy |= queues[i].gpu && step(&queues[i]);
		pthread_mutex_unlock(&kfd.lock);
		if (!busy)
			usleep(IDLE_USEC);
	}
	return NULL;
}

/* It stands for hardware, so it takes no signals. */
static void start_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	errno = pthread_create(&thread, &attributes, run_queues, NULL);
	if (errno)
		err(1, "starting the simulated GPU");
	pthread_setname_np(thread, "simulated GPU");
	pthread_attr_destroy(&attributes);
}

int kfd_create_queue(void *data)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	struct kfd_ioctl_create_queue_args *args = data;
	struct kfd_gpu *gpu = kfd_gpu_by_id(args->gpu_id);
	u32 id = 0;

	if (!gpu || args->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
		return -EINVAL;
	while (id < MAX_QUEUES && queues[id].gpu)
		id++;
	if (id == MAX_QUEUES)
		return -ENOMEM;
	queues[id] = (struct kfd_queue){ .gpu = gpu,
					 .ring = args->ring_base_address,
					 .packets = args->ring_size / sizeof(struct packet),
					 .read_index = args->read_pointer_address,
					 .write_index = args->write_pointer_address };
	args->queue_id = id;
	args->doorbell_offset = kfd_doorbell_offset(gpu) + id * sizeof(u64);
	pthread_once(&started, start_thread);
	return 0;
}

int kfd_destroy_queue(void *data)
{
	u32 id = ((struct kfd_ioctl_destroy_queue_args *)data)->queue_id;

	if (id >= MAX_QUEUES || !queues[id].gpu)
		return -EINVAL;
	queues[id].gpu = NULL;
	return 0;
}
