/* SPDX-License-Identifier: MIT */
/*
 * A simulated KFD, for tests only: a library that is preloaded under the real ROCm runtime and
 * libdrm. Each process has its own copy of the GPUs. One lock covers all of it.
 */
#ifndef KFD_KFD_H
#define KFD_KFD_H

#include <pthread.h>

#include "base/vec.h"
#include "kfd/machine.h"

/* The simulated shader clock, and the realtime clock, have the rates that the player assumes. */
#define CYCLES_PER_USEC 2400

struct kfd_buffer {
	struct sim_mapping mapping; /* its address and size */
	u8 *bytes;
	u64 file_offset; /* in the process's memory file; 0 for the program's own pages */
	u32 flags;	 /* KFD_IOC_ALLOC_MEM_FLAGS_* */
	u32 mapped_on;	 /* a bit for each GPU */
};

struct dispatch {
	u64 entry;
	u32 group_size[3];
	u64 groups;
	u64 start; /* CLOCK_MONOTONIC */
};

struct user_word {
	u64 time;
	u32 address, value;
};

/* One die. The shared code takes it for a whole GPU. */
struct kfd_xcc {
	struct sim_gpu sim;
	struct kfd_gpu *gpu;
	u32 index;

	/* What has happened since its trace units were switched on. */
	u64 trace_start;
	struct dispatch traced; /* @entry is 0 until there is one */
	VEC(struct user_word) words;
};

struct kfd_gpu {
	u32 index;
	const struct machine_gpu *model;
	const struct sim_chip *chip;
	struct kfd_xcc xccs[MAX_XCCS];
	int tracing_lock; /* held while a trace unit is on, so that other processes can tell */
	int pstate_lock;  /* held for a stable pstate */
	u32 pstate_context;
	u64 trap_memory;
	bool sampling;
};

extern struct kfd {
	char root[PATH_MAX];
	struct machine machine;
	pthread_mutex_t lock;
	int memory_file;
	struct kfd_gpu gpus[SIM_MAX_GPUS];
} kfd;

/* driver.c. These and the other ioctls give 0 or a negative errno. */
void kfd_start(void);
int kfd_ioctl(u32 number, void *data);
struct kfd_gpu *kfd_gpu_by_id(u32 id);
__printf(1, 2) void kfd_log(const char *format, ...);
/* Gives a descriptor that holds the machine-wide lock of that name, or -1 if another process does. */
int kfd_take_lock(const struct kfd_gpu *gpu, const char *name);

/* events.c */
int kfd_create_event(void *data);
int kfd_destroy_event(void *data);
int kfd_set_event(void *data);
int kfd_reset_event(void *data);
int kfd_wait_events(void *data);
/* Decrements an HSA signal, as the end of a packet does. Times are CLOCK_MONOTONIC. */
void kfd_complete_signal(struct kfd_gpu *gpu, u64 address, u64 start, u64 end);
s64 kfd_signal_value(struct kfd_gpu *gpu, u64 address);

/* memory.c */
int kfd_allocate(void *data);
int kfd_free(void *data);
int kfd_map(void *data);
int kfd_unmap(void *data);
/* NULL, and a violation, unless the GPU may reach all of that range. */
struct kfd_buffer *kfd_find_buffer(struct kfd_gpu *gpu, u64 va, u64 size);
void *kfd_memory(struct kfd_gpu *gpu, u64 va, u64 size);
u64 kfd_doorbell_offset(const struct kfd_gpu *gpu);

/* queue.c */
int kfd_create_queue(void *data);
int kfd_destroy_queue(void *data);

/* render.c */
int render_ioctl(struct kfd_gpu *gpu, u32 number, void *data);
bool render_has_stable_pstate(struct kfd_gpu *gpu);

/* sampling.c */
int kfd_pc_sample(void *data);
void sampling_add(struct kfd_gpu *gpu, const struct dispatch *dispatch);

/* shader.c */
u64 shader_duration(struct kfd_gpu *gpu, const struct dispatch *dispatch);
/* What one engine's trace unit has seen of @xcc->traced. The caller frees the data. */
struct sim_stream shader_stream(struct kfd_xcc *xcc, u32 engine);

/* tape.c */
struct sim_stream tape_stream(u32 engine, u64 entry);

/* trace.c */
/* Runs an indirect buffer on every XCC, from the time @start. Gives the time at its end. */
u64 trace_run_packets(struct kfd_gpu *gpu, u32 queue_id, struct sim_ib ib, u64 start);
void trace_dispatch(struct kfd_gpu *gpu, u32 queue_id, const struct dispatch *dispatch);
void trace_check_unmap(struct kfd_buffer *buffer);

struct unit_settings {
	u32 cu, simd; /* a workgroup processor on RDNA; gfx9 watches all four SIMDs */
	bool instructions;
};

struct unit_settings trace_unit_settings(struct kfd_xcc *xcc, u32 engine);

#define kfd_violation(gpu, kind, ...) sim_violation(&(gpu)->xccs[0].sim, kind, __VA_ARGS__)

#endif
