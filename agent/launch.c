// SPDX-License-Identifier: MIT
/*
 * Each queue that the program makes is one whose packets ROCr shows to the agent first, on the
 * thread that rings its doorbell. A launch gets a signal of the agent's, in which the GPU leaves
 * its times.
 */
#include <errno.h>

#include "agent.h"

#define QUEUE_REQUEST_VERSION 1
#define ENGINE_COMPUTE 0
#define PRIORITY_NORMAL 1
/* A traced launch with a signal of its own: start, launch, that signal, stop and a barrier. */
#define MOST_PACKETS_PER_LAUNCH 5

struct unfinished {
	struct log_launch fields;
	u64 signal;
	u64 position; /* how many packets the queue had been given before it */
	u32 stand_in; /* or NO_INDEX */
};

struct queue {
	struct queue *next;
	struct hsa_queue *handle;
	struct gpu *gpu;
	u32 index;
	VEC(struct unfinished) launches; /* from @first on */
	u32 first;
	u64 written, retired; /* packets; the GPU is known to be past those retired */
	u64 stuck_at;	      /* 1 + what was retired when waiting for room last failed */
};

/* What the GPU would have left in a signal of the program's, if the agent's had not replaced it. */
struct stand_in {
	u64 launch; /* its number; 0 once the signal has been used for something else */
	struct hsa_times times;
};

static struct queue *queues;
static u32 queue_count;
static u64 launch_count;
static VEC(u64) spare_signals;
static VEC(struct stand_in) stand_ins;
static struct map stand_in_of; /* by signal */

/* One moment on the runtime's clock and on ours. */
static struct {
	u64 ticks, time;
	double ns_per_tick;
} moment;

void launch_reset(void)
{
	queues = NULL;
	queue_count = 0;
	launch_count = 0;
	spare_signals.count = 0;
	stand_ins.count = 0;
	map_free(&stand_in_of);
	moment.time = 0;
}

/* The two clocks tick together, and part only while the machine sleeps. */
static void compare_clocks(void)
{
	u64 hz = NSEC_PER_SEC, ticks = 0, before, spent, least = UINT64_MAX;

	rocr.system_info(HSA_SYSTEM_TIMESTAMP_FREQUENCY, &hz);
	moment.ns_per_tick = (double)NSEC_PER_SEC / (double)hz;
	/* The thread may be preempted between the readings. */
	for (int tries = 3; tries--;) {
		before = agent_now();
		rocr.system_info(HSA_SYSTEM_TIMESTAMP, &ticks);
		spent = agent_now() - before;
		if (spent < least) {
			least = spent;
			moment.ticks = ticks;
			moment.time = before + spent / 2;
		}
	}
}

static u64 time_of(u64 ticks)
{
	return moment.time + (u64)(s64)((double)(s64)(ticks - moment.ticks) * moment.ns_per_tick);
}

static void note_times(const struct queue *queue, struct unfinished *launch)
{
	struct hsa_times times = {};

	if (rocr.dispatch_time(queue->gpu->agent, launch->signal, &times))
		return;
	launch->fields.begin_time = time_of(times.begin);
	launch->fields.end_time = time_of(times.end);
	if (launch->stand_in != NO_INDEX &&
	    stand_ins.items[launch->stand_in].launch == launch->fields.number)
		stand_ins.items[launch->stand_in].times = times;
}

static void collect_queue(struct queue *queue, bool all)
{
	for (; queue->first < queue->launches.count; queue->first++) {
		struct unfinished *launch = &queue->launches.items[queue->first];

		if (!rocr.signal_load(launch->signal)) {
			note_times(queue, launch);
			queue->retired = launch->position;
			if (vec_add(&spare_signals, launch->signal))
				rocr.signal_destroy(launch->signal);
		} else if (!all) {
			break;
		}
		log_add(LOG_LAUNCH, &launch->fields, sizeof(launch->fields), NULL, 0);
	}
	if (queue->first > queue->launches.count / 2) {
		queue->launches.count -= queue->first;
		memmove(queue->launches.items, queue->launches.items + queue->first,
			queue->launches.count * sizeof(queue->launches.items[0]));
		queue->first = 0;
	}
}

void launch_collect(bool all)
{
	pthread_mutex_lock(&agent.lock);
	for (struct queue *queue = queues; queue; queue = queue->next)
		collect_queue(queue, all);
	pthread_mutex_unlock(&agent.lock);
}

/*
 * The program sees a ring that is always empty, so it no longer waits for the real one. ROCr would
 * keep what does not fit for a thread of its own, where a launch is outside its
 * ranges; and before 6.0 it could reorder them. So this waits for room as the program would have.
 */
static void wait_for_room(struct queue *queue, u64 packets)
{
	u64 deadline = 0;

	collect_queue(queue, false);
	while (queue->first < queue->launches.count && queue->stuck_at != queue->retired + 1 &&
	       queue->written + packets >= queue->retired + queue->handle->size) {
		bool in_time;

		deadline = deadline ?: agent_now() + AGENT_PATIENCE_NS;
		pthread_mutex_unlock(&agent.lock);
		in_time = agent_wait_until(deadline);
		pthread_mutex_lock(&agent.lock);
		if (!in_time)
			queue->stuck_at = queue->retired + 1;
		collect_queue(queue, false);
	}
}

/* Says which launch a signal of the program's is now for, or with 0 that it is for none. */
static u32 assign_stand_in(u64 signal, u64 launch)
{
	u32 index = signal && launch ? map_index(&stand_ins, &stand_in_of, signal, 0, { 0 })
				     : map_get(&stand_in_of, signal, 0);
	if (index != NO_INDEX)
		stand_ins.items[index] = (struct stand_in){ .launch = launch };
	return index;
}

int launch_dispatch_time(u64 handle, u64 signal, struct hsa_times *times)
{
	int status = rocr.dispatch_time(handle, signal, times);
	u32 index;

	if (status)
		return status;
	launch_collect(false);
	pthread_mutex_lock(&agent.lock);
	index = map_get(&stand_in_of, signal, 0);
	if (index != NO_INDEX && stand_ins.items[index].times.end)
		*times = stand_ins.items[index].times;
	pthread_mutex_unlock(&agent.lock);
	return 0;
}

/* Gives 0 after a failure. */
static u64 take_signal(void)
{
	u64 signal = 0;

	if (spare_signals.count) {
		signal = spare_signals.items[--spare_signals.count];
		rocr.signal_store(signal, 1);
	} else if (rocr.signal_create(1, 0, NULL, HSA_SIGNAL_GPU_ONLY, &signal)) {
		return 0;
	}
	return signal;
}

static u64 group_count(const struct aql_packet *packet)
{
	u64 groups = 1;

	for (size_t axis = 0; axis < ARRAY_SIZE(packet->grid); axis++)
		groups *= DIV_ROUND_UP((u64)packet->grid[axis], packet->group[axis] ?: 1);
	return groups;
}

/* The packets that replace those of one ring of the doorbell. */
struct rewrite {
	struct queue *queue;
	struct aql_packet *packets;
	u64 count;
	u32 stack;
	struct trace *trace; /* only one, since a second would wait for packets not yet written */
};

/* Gives whether the launch is traced. Drops the lock while it asks the recorder. */
static bool consider_tracing(struct rewrite *rewrite, struct kernel *kernel,
			     const struct aql_packet *packet)
{
	struct launch_question question = { kernel->index, rewrite->queue->gpu->index,
					    group_count(packet), kernel->launches++,
					    kernel->unasked };

	if (!agent.settings.traces || !ranges_allow_tracing())
		return false;
	if (kernel->unasked < kernel->pass || rewrite->trace) {
		kernel->unasked++;
		return false;
	}
	kernel->unasked = 0;
	pthread_mutex_unlock(&agent.lock);
	rewrite->trace = trace_ask(rewrite->queue->gpu, rewrite->queue, kernel, question);
	pthread_mutex_lock(&agent.lock);
	return rewrite->trace;
}

static void add_packet(struct rewrite *rewrite, struct aql_packet packet)
{
	rewrite->packets[rewrite->count++] = packet;
}

/* Gives @packet a signal of the agent's, unless that fails. */
static void track(struct rewrite *rewrite, struct log_launch fields, struct aql_packet *packet)
{
	struct queue *queue = rewrite->queue;
	struct unfinished launch = { fields, take_signal(), queue->written + rewrite->count,
				     assign_stand_in(packet->signal, fields.number) };

	if (!launch.signal || vec_add(&queue->launches, launch))
		agent_fail("time a launch", ENOMEM);
	else
		packet->signal = launch.signal;
}

static void add_launch(struct rewrite *rewrite, struct kernel *kernel, struct aql_packet packet)
{
	u64 own_signal = packet.signal;
	struct log_launch fields = {
		.kernel = kernel->index,
		.gpu = rewrite->queue->gpu->index,
		.queue = rewrite->queue->index,
		.thread = (u32)agent_thread(),
		.stack = rewrite->stack,
		.range = ranges_of_launch(),
		.grid = { packet.grid[0], packet.grid[1], packet.grid[2] },
		.group = { packet.group[0], packet.group[1], packet.group[2] },
		.lds_bytes = packet.lds_bytes,
		.scratch_bytes = packet.scratch_bytes,
	};

	fields.traced = consider_tracing(rewrite, kernel, &packet);
	fields.submit_time = agent_now();
	fields.number = ++launch_count;
	if (fields.number == 1)
		agent_stop_at_exit();
	if (fields.traced) {
		add_packet(rewrite, trace_start_packet(rewrite->trace));
		packet.header |= AQL_BARRIER_BIT;
	}
	track(rewrite, fields, &packet);
	add_packet(rewrite, packet);
	/* The program may end, or start another trace elsewhere, as soon as it has its signal. */
	if (fields.traced) {
		trace_stop_packets(rewrite->trace, &rewrite->packets[rewrite->count]);
		rewrite->count += 2;
	}
	if (own_signal && packet.signal != own_signal)
		add_packet(rewrite,
			   (struct aql_packet){ .header = AQL_BARRIER_AND | AQL_BARRIER_BIT |
							  (packet.header & AQL_RELEASE_SCOPE),
						.signal = own_signal });
}

static bool is_launch(const struct aql_packet *packet)
{
	return (packet->header & AQL_TYPE) == AQL_DISPATCH;
}

static void rewrite_packets(struct rewrite *rewrite, const struct aql_packet *packets, u64 count)
{
	pthread_mutex_lock(&agent.lock);
	wait_for_room(rewrite->queue, count * MOST_PACKETS_PER_LAUNCH);
	for (const struct aql_packet *packet = packets; packet < packets + count; packet++) {
		struct kernel *kernel = NULL;

		if (is_launch(packet) && agent.recording)
			kernel = code_kernel((u64)packet->descriptor_high << 32 |
					     packet->descriptor_low);
		if (kernel && agent.settings.stacks && rewrite->stack == NO_INDEX)
			rewrite->stack = stack_of_launch();
		if (kernel) {
			add_launch(rewrite, kernel, *packet);
		} else {
			assign_stand_in(packet->signal, 0);
			add_packet(rewrite, *packet);
		}
	}
	rewrite->queue->written += rewrite->count;
	pthread_mutex_unlock(&agent.lock);
}

/* ROCr keeps packets in order only if they are all written in one call. */
static void intercept(const struct aql_packet *packets, u64 count, u64 index __maybe_unused,
		      void *queue, hsa_packet_writer *write)
{
	struct aql_packet room[MOST_PACKETS_PER_LAUNCH];
	struct rewrite rewrite = { .queue = queue, .packets = room, .stack = NO_INDEX };
	int saved_errno = errno, cancel_state;

	if (count > 1)
		rewrite.packets = calloc(count, sizeof(room));
	if (!rewrite.packets) {
		agent_fail("pass packets on", ENOMEM);
		write(packets, count);
		return;
	}
	/* A thread that was cancelled in one of our waits or reads would keep the locks. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	rewrite_packets(&rewrite, packets, count);
	write(rewrite.packets, rewrite.count);
	if (rewrite.trace)
		trace_release(rewrite.trace);
	pthread_setcancelstate(cancel_state, NULL);
	if (count > 1)
		free(rewrite.packets);
	errno = saved_errno;
}

/* False, with nothing made, if the queue has to be an ordinary one. */
static bool create_watched(struct gpu *gpu, struct hsa_queue_request *request, u32 lds_bytes)
{
	struct queue *queue = calloc(1, sizeof(*queue));

	if (!queue ||
	    rocr.intercept_create(gpu->agent, request->ring_bytes / sizeof(struct aql_packet),
				  request->type, request->callback, request->callback_data,
				  request->scratch_bytes, lds_bytes, &queue->handle)) {
		free(queue);
		return false;
	}
	request->queue = queue->handle;
	queue->gpu = gpu;
	if (rocr.queue_set_profiling(queue->handle, true) ||
	    rocr.intercept_register(queue->handle, intercept, queue))
		agent_fail("watch a queue", EINVAL);
	pthread_mutex_lock(&agent.lock);
	if (!moment.time)
		compare_clocks();
	queue->index = queue_count++;
	queue->next = queues;
	queues = queue;
	pthread_mutex_unlock(&agent.lock);
	return true;
}

/*
 * A GPU has one cooperative queue, which all that ask for it share. A watched queue would destroy
 * it along with itself, so there is one of those as well, and it is kept.
 */
static bool watch_queue(u64 handle, struct hsa_queue_request *request, u32 lds_bytes)
{
	static pthread_mutex_t cooperative_lock = PTHREAD_MUTEX_INITIALIZER;
	struct gpu *gpu = agent_use_gpu(handle);

	if (!gpu)
		return false;
	if (request->type != HSA_QUEUE_COOPERATIVE)
		return create_watched(gpu, request, lds_bytes);
	pthread_mutex_lock(&cooperative_lock);
	if (!gpu->cooperative_queue && create_watched(gpu, request, lds_bytes))
		gpu->cooperative_queue = request->queue;
	request->queue = gpu->cooperative_queue;
	pthread_mutex_unlock(&cooperative_lock);
	return request->queue;
}

static int report_unwatched(int status, u64 handle)
{
	if (!status && agent_use_gpu(handle))
		agent_report(
			"it made a queue that the agent cannot watch, whose launches are not recorded; try --via rocprofv3");
	return status;
}

int launch_create_queue(u64 handle, u32 size, u32 type, void *callback, void *data,
			u32 scratch_bytes, u32 lds_bytes, struct hsa_queue **queue)
{
	struct hsa_queue_request request = { .ring_bytes = size * (u32)sizeof(struct aql_packet),
					     .type = type,
					     .callback = callback,
					     .callback_data = data,
					     .scratch_bytes = scratch_bytes };

	if (!queue || size > UINT32_MAX / sizeof(struct aql_packet) ||
	    !watch_queue(handle, &request, lds_bytes))
		return report_unwatched(rocr.queue_create(handle, size, type, callback, data,
							  scratch_bytes, lds_bytes, queue),
					handle);
	*queue = request.queue;
	return 0;
}

static int create_requested(u64 handle, struct hsa_queue_request *request)
{
	if (request->engine != ENGINE_COMPUTE)
		return rocr.queues_create(handle, request, 1);
	if (!watch_queue(handle, request, UINT32_MAX))
		return report_unwatched(rocr.queues_create(handle, request, 1), handle);
	if (request->priority != PRIORITY_NORMAL)
		rocr.queue_set_priority(request->queue, request->priority);
	if (request->cu_mask_bits)
		rocr.queue_set_cu_mask(request->queue, request->cu_mask_bits, request->cu_mask);
	return 0;
}

int launch_create_queues(u64 handle, struct hsa_queue_request *requests, u32 count)
{
	int status = 0;

	/* Another version may have another size. */
	if (!requests || !count || requests->version != QUEUE_REQUEST_VERSION)
		return report_unwatched(rocr.queues_create(handle, requests, count), handle);
	for (u32 i = 0; i < count; i++) {
		int result = create_requested(handle, &requests[i]);

		status = status ?: result;
	}
	return status;
}

/* Under the lock. Points at NULL if the agent does not watch it. */
static struct queue **find_queue(const struct hsa_queue *handle)
{
	struct queue **link = &queues;

	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	return link;
}

int launch_destroy_queue(struct hsa_queue *handle)
{
	struct queue *queue;
	int status;

	pthread_mutex_lock(&agent.lock);
	queue = *find_queue(handle);
	pthread_mutex_unlock(&agent.lock);
	if (!queue)
		return rocr.queue_destroy(handle);
	if (handle == queue->gpu->cooperative_queue)
		return 0;
	trace_finish(queue);
	pthread_mutex_lock(&agent.lock);
	collect_queue(queue, true);
	*find_queue(handle) = queue->next;
	pthread_mutex_unlock(&agent.lock);
	status = rocr.queue_destroy(handle);
	vec_free(&queue->launches);
	free(queue);
	return status;
}
