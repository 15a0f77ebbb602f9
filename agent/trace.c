// SPDX-License-Identifier: MIT
/*
 * The thread trace of one launch. The recorder says how much memory it needs, and then sends the
 * packets for it. A thread of its own waits for the GPU, logs the streams and frees everything.
 */
#include <errno.h>

#include "agent.h"

#define VENDOR_FORMAT_PM4 1
#define PM4_CALL_BUFFER 0xc0023f00
/* Those of the packet that follow the call, but for this count. */
#define PM4_UNUSED_DWORDS 10
#define LINE_BYTES 32
#define WAIT_STEP_NS NSEC_PER_MSEC
/* Copying a trace that has finished takes far less. */
#define SAVE_LIMIT_NS (60 * NSEC_PER_SEC)

/* In the host's memory, where the GPU can reach it. */
struct control {
	struct saved_status statuses[AGENT_STATUS_BYTES / sizeof(struct saved_status)];
	u32 start[AGENT_PM4_DWORDS], stop[AGENT_PM4_DWORDS];
};

struct trace {
	struct trace *next;
	struct gpu *gpu;
	const struct queue *queue;
	int connection;
	struct trace_packets packets;
	struct control *control;
	u8 *data;
	u64 done; /* a signal */
	atomic_bool released, abandoned;
};

static struct trace *traces; /* that have a thread */

struct pool_search {
	u32 flags;
	u64 pool;
};

static int match_pool(u64 pool, void *data)
{
	struct pool_search *search = data;
	u32 segment = NO_INDEX, flags = 0;
	bool usable = false;

	rocr.pool_info(pool, HSA_POOL_SEGMENT, &segment);
	rocr.pool_info(pool, HSA_POOL_FLAGS, &flags);
	rocr.pool_info(pool, HSA_POOL_CAN_ALLOCATE, &usable);
	if (segment != HSA_SEGMENT_GLOBAL || !(flags & search->flags) || !usable)
		return 0;
	search->pool = pool;
	return HSA_STATUS_INFO_BREAK;
}

static int match_host_pool(u64 handle, void *search)
{
	u32 device = NO_INDEX;

	rocr.agent_info(handle, HSA_AGENT_DEVICE, &device);
	return device == HSA_DEVICE_CPU ? rocr.iterate_pools(handle, match_pool, search) : 0;
}

static bool allocate(struct trace *trace, u64 data_bytes)
{
	struct pool_search host = { .flags = HSA_POOL_FINE_GRAINED };
	struct pool_search vram = { .flags = HSA_POOL_COARSE_GRAINED };
	void **control = (void **)&trace->control;
	u64 gpu = trace->gpu->agent;

	rocr.iterate_agents(match_host_pool, &host);
	rocr.iterate_pools(gpu, match_pool, &vram);
	if (!host.pool || !vram.pool ||
	    rocr.allocate(vram.pool, data_bytes, 0, (void **)&trace->data))
		return false;
	/* Runtimes that refuse the flag make all such memory executable. */
	if (rocr.allocate(host.pool, sizeof(*trace->control), HSA_ALLOCATE_EXECUTABLE, control) &&
	    rocr.allocate(host.pool, sizeof(*trace->control), 0, control))
		return false;
	return !rocr.allow_access(1, &gpu, NULL, trace->control) &&
	       !rocr.signal_create(1, 0, NULL, HSA_SIGNAL_GPU_ONLY, &trace->done);
}

static void free_gpu_memory(struct trace *trace)
{
	if (trace->data)
		rocr.free(trace->data);
	if (trace->control)
		rocr.free(trace->control);
	if (trace->done)
		rocr.signal_destroy(trace->done);
}

static void save_stream(const struct trace *trace, u32 engine)
{
	const typeof(trace->packets.engines[0]) *buffer = &trace->packets.engines[engine];
	struct log_stream fields = { trace->gpu->index, engine, trace->control->statuses[engine] };
	u64 lines = (fields.status.write_pointer - buffer->first_line) & trace->packets.line_mask;
	u64 size = min(lines * LINE_BYTES, buffer->size);
	void *bytes = malloc(size + 1);

	if (!bytes || (size && rocr.copy(bytes, trace->data + buffer->offset, size))) {
		agent_fail("copy a trace from the GPU", ENOMEM);
	} else {
		pthread_mutex_lock(&agent.lock);
		log_add(LOG_STREAM, &fields, sizeof(fields), bytes, size);
		pthread_mutex_unlock(&agent.lock);
	}
	free(bytes);
	if (size > MIB(1))
		log_flush();
}

static bool wait_for_gpu(const struct trace *trace)
{
	while (!trace->released || rocr.signal_load(trace->done)) {
		if (trace->released && trace->abandoned)
			return false;
		nanosleep(&(struct timespec){ .tv_nsec = WAIT_STEP_NS }, NULL);
	}
	return true;
}

/* If the GPU has not finished it may still write, so its memory is kept, and so is the connection. */
static void *see_through(void *data)
{
	struct trace *trace = data, **link = &traces;
	bool finished = wait_for_gpu(trace);

	if (finished) {
		for (u32 engine = 0; engine < AGENT_MAX_ENGINES; engine++) {
			if (trace->packets.engines[engine].size)
				save_stream(trace, engine);
		}
		free_gpu_memory(trace);
		launch_collect(false);
		log_flush();
	}
	pthread_mutex_lock(&agent.lock);
	while (*link != trace)
		link = &(*link)->next;
	*link = trace->next;
	if (finished)
		close(trace->connection);
	pthread_mutex_unlock(&agent.lock);
	free(trace);
	return NULL;
}

static bool fetch_packets(struct trace *trace)
{
	struct agent_request request = { .kind = REQUEST_PACKETS,
					 .addresses = { (uintptr_t)trace->control->statuses,
							(uintptr_t)trace->data } };
	struct trace_packets *packets = &trace->packets;
	struct control *control = trace->control;

	if (!call_exchange(trace->connection, &request, packets, sizeof(*packets)))
		return false;
	memset(control->statuses, 0, sizeof(control->statuses));
	memcpy(control->start, packets->dwords, packets->start_dwords * sizeof(u32));
	memcpy(control->stop, packets->dwords + packets->start_dwords,
	       packets->stop_dwords * sizeof(u32));
	return true;
}

static bool start_thread(struct trace *trace)
{
	pthread_t thread;

	pthread_mutex_lock(&agent.lock);
	errno = agent_start_thread(&thread, see_through, trace);
	if (!errno) {
		pthread_detach(thread);
		trace->next = traces;
		traces = trace;
	}
	pthread_mutex_unlock(&agent.lock);
	return !errno;
}

/* The recorder sees from the closed connection that there was no memory, and tries with less. */
static bool prepare(struct trace *trace, u64 data_bytes)
{
	if (!allocate(trace, data_bytes))
		return false;
	if (fetch_packets(trace) && start_thread(trace))
		return true;
	agent_fail("prepare a trace", errno);
	return false;
}

struct trace *trace_ask(struct gpu *gpu, const struct queue *queue, struct kernel *kernel,
			struct launch_question question)
{
	struct agent_request request = { .kind = REQUEST_LAUNCH, .launch = question };
	struct trace *trace = calloc(1, sizeof(*trace));
	struct launch_answer answer = {};

	if (!trace) {
		agent_fail("prepare a trace", ENOMEM);
		return NULL;
	}
	log_flush();
	trace->gpu = gpu;
	trace->queue = queue;
	trace->connection = call_open();
	if (trace->connection < 0 ||
	    !call_exchange(trace->connection, &request, &answer, sizeof(answer)))
		agent_fail("reach the recorder", errno);
	pthread_mutex_lock(&agent.lock);
	kernel->pass = answer.pass;
	pthread_mutex_unlock(&agent.lock);
	if (answer.data_bytes && agent.recording && prepare(trace, answer.data_bytes))
		return trace;
	free_gpu_memory(trace);
	if (trace->connection >= 0)
		close(trace->connection);
	free(trace);
	return NULL;
}

static struct aql_packet call_packet(const struct trace *trace, const u32 *dwords, u32 count)
{
	u64 address = (uintptr_t)dwords;

	return (struct aql_packet){ .header = AQL_VENDOR | AQL_BARRIER_BIT,
				    .format = VENDOR_FORMAT_PM4,
				    .dwords = { PM4_CALL_BUFFER, (u32)address, (u32)(address >> 32),
						count | trace->packets.ib_flags,
						PM4_UNUSED_DWORDS } };
}

struct aql_packet trace_start_packet(const struct trace *trace)
{
	return call_packet(trace, trace->control->start, trace->packets.start_dwords);
}

void trace_stop_packets(const struct trace *trace, struct aql_packet packets[2])
{
	packets[0] = call_packet(trace, trace->control->stop, trace->packets.stop_dwords);
	packets[1] = (struct aql_packet){
		.header = AQL_BARRIER_AND | AQL_BARRIER_BIT |
			  FIELD_PREP(AQL_ACQUIRE_SCOPE, AQL_SCOPE_SYSTEM) |
			  FIELD_PREP(AQL_RELEASE_SCOPE, AQL_SCOPE_SYSTEM),
		.signal = trace->done,
	};
}

void trace_release(struct trace *trace)
{
	trace->released = true;
}

static bool has_traces(const struct queue *queue, bool abandon)
{
	bool found = false;

	pthread_mutex_lock(&agent.lock);
	for (struct trace *trace = traces; trace; trace = trace->next) {
		if (!queue || trace->queue == queue) {
			found = true;
			trace->abandoned = trace->abandoned || abandon;
		}
	}
	pthread_mutex_unlock(&agent.lock);
	return found;
}

void trace_finish(const struct queue *queue)
{
	u64 start = agent_now();

	while (has_traces(queue, agent_now() - start > AGENT_PATIENCE_NS) &&
	       agent_wait_until(start + SAVE_LIMIT_NS))
		;
}

/* The recorder would otherwise take the GPU for busy until the child had ended too. */
void trace_forget_in_child(void)
{
	for (; traces; traces = traces->next)
		close(traces->connection);
}
