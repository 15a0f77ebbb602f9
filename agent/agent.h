/* SPDX-License-Identifier: MIT */
/*
 * The agent: the library that "sqtrace record --via rocm" loads into a ROCm program. It logs what
 * the program loads and launches, and puts the recorder's packets around the launches that the
 * recorder picks. It decides nothing itself, and after any failure lets the program run untraced.
 *
 * One lock covers its tables. Nothing waits while holding it.
 */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/vec.h"
#include "record/rocm/protocol.h"
#include "rocr.h"

#define AGENT_EXPORT __attribute__((visibility("default")))

/* A GPU on which the process has made a queue. */
struct gpu {
	struct gpu *next;
	u32 index;
	u64 agent;
	struct hsa_queue *cooperative_queue;
	u64 sampler; /* or 0 */
	u64 sampled_since;
};

struct kernel {
	u32 index;
	u64 launches;
	u64 unasked, pass; /* as in the question to the recorder, and its answer */
};

extern struct agent {
	pthread_mutex_t lock;
	atomic_bool recording; /* else every hook just passes its call on */
	struct agent_settings settings;
	struct gpu *gpus;
} agent;

/* Stands for some bytes as a key of a map. It starts as all zeros. */
struct fingerprint {
	u64 low, high;
};

/* Two unrelated mixes, each with one of SplitMix64's multipliers. */
static inline void fingerprint_add_word(struct fingerprint *print, u64 word)
{
	print->low = (print->low ^ print->low >> 31 ^ word) * UINT64_C(0xbf58476d1ce4e5b9);
	print->high = ((print->high ^ print->high >> 27) + word) * UINT64_C(0x94d049bb133111eb);
}

static inline void fingerprint_add(struct fingerprint *print, const void *bytes, size_t size)
{
	u64 rest = 0;

	fingerprint_add_word(print, ~size);
	for (; size >= sizeof(u64); size -= sizeof(u64), bytes += sizeof(u64))
		fingerprint_add_word(print, get_le64(bytes));
	memcpy(&rest, bytes, size);
	fingerprint_add_word(print, rest);
}

/* A stack, as the tail of LOG_STACK. */
struct places {
	u32 items[AGENT_STACK_MAX];
	u32 count;
};

/* False if there is no room, and then the stack ends in a gap. */
static inline bool places_add(struct places *places, u32 place)
{
	bool fits = places->count < AGENT_STACK_MAX;

	places->count += fits;
	places->items[places->count - 1] = fits ? place : NO_INDEX;
	return fits;
}

/* agent.c */
/* Tells the recorder, which tells the user. */
__printf(1, 2) void agent_report(const char *format, ...);
/* Also ends the recording of this process. */
void agent_fail(const char *what, int error);
/* Sets a key of @map, or fails as above. Gives @index. */
u32 agent_remember(struct map *map, u64 key1, u64 key2, u32 index);
/* The calling thread's id. */
pid_t agent_thread(void);
/* NULL if it is no GPU, or after a failure. */
struct gpu *agent_use_gpu(u64 handle);
/* Has the recording end before whatever the program has so far arranged to destroy at exit. */
void agent_stop_at_exit(void);
/* The thread takes no signals. Gives an errno. */
int agent_start_thread(pthread_t *thread, void *(*run)(void *data), void *data);
/* Sleeps for a moment. False once @deadline has passed. */
bool agent_wait_until(u64 deadline);

static inline u64 agent_now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* call.c */
void call_find_recorder(void);
/* Gives a connection, or -1. */
int call_open(void);
/* Sends @request and, unless @size is 0, reads the reply. False on failure. */
bool call_exchange(int connection, struct agent_request *request, void *reply, size_t size);

/* code.c. This and the other *_reset() forget an earlier start of the runtime. */
void code_reset(void);
int code_freeze(u64 executable, const char *options);
int code_destroy(u64 executable);
/* Under the lock. NULL after a failure; else it lasts as long as the process. */
struct kernel *code_kernel(u64 descriptor);

/* launch.c */
struct queue;
void launch_reset(void);
hsa_queue_creator launch_create_queue;
int launch_create_queues(u64 handle, struct hsa_queue_request *requests, u32 count);
int launch_destroy_queue(struct hsa_queue *handle);
int launch_dispatch_time(u64 handle, u64 signal, struct hsa_times *times);
/* Logs the launches that have finished, and with @all the others too. */
void launch_collect(bool all);

/* log.c */
void log_reset(void);
/* Under the lock. Gives the record's number among those of its kind. */
u32 log_add(enum log_kind kind, const void *fields, size_t size, const void *tail,
	    size_t tail_size);
/* Not under the lock. */
void log_flush(void);

/* python.c. All but the first are called under the lock. */
void python_reset(void);
/* One that lies in the interpreter's module, or 0. */
uintptr_t python_address(void);
/* Whether this thread may be running Python. Its innermost frame is NULL if it is unsafe to read. */
bool python_find_frame(const void **innermost);
/* Only for a thread that runs Python. */
bool python_has_gil(void);
void python_add_places(struct places *places, const void *innermost);

/* ranges.c */
void ranges_reset(void);
/* Under the lock. The innermost LOG_RANGE that this thread is in, or NO_INDEX. */
u32 ranges_of_launch(void);
/* Under the lock. Whether this thread's ranges, and any pause, let a launch be traced now. */
bool ranges_allow_tracing(void);

/* samples.c */
void samples_start(struct gpu *gpu);
void samples_stop(void);

/* stack.c */
void stack_reset(void);
/* Under the lock. This thread's LOG_STACK, or NO_INDEX once there are too many. */
u32 stack_of_launch(void);

/* trace.c */
struct trace;
/* Asks the recorder, and may wait for an earlier trace. NULL if the launch is not to be traced. */
struct trace *trace_ask(struct gpu *gpu, const struct queue *queue, struct kernel *kernel,
			struct launch_question question);
/* The packet that goes before the launch, and the two that go after it. */
struct aql_packet trace_start_packet(const struct trace *trace);
void trace_stop_packets(const struct trace *trace, struct aql_packet packets[2]);
/* From now on its thread may save and free it. */
void trace_release(struct trace *trace);
/* Waits a while for the traces of @queue, or for NULL of all queues, and gives up on the rest. */
void trace_finish(const struct queue *queue);
void trace_forget_in_child(void);

#endif
