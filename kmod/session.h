/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A session is one open file of /dev/sqtrace. It outlives the file if it goes into quarantine.
 *
 * Lock order: the list of sessions, session->lock, sampler.lock or gpu.io_lock, then the owner's
 * mmap_lock and amdgpu's locks.
 */
#ifndef SQTRACE_SESSION_H
#define SQTRACE_SESSION_H

#include <linux/iosys-map.h>
#include <linux/kfifo.h>
#include <linux/mutex.h>
#include <linux/prandom.h>
#include <linux/sqtrace.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "chip.h"

#define SQTRACE_MAX_BUFFERS 64
#define SQTRACE_MAX_DEADLINE_MS 60000
#define SQTRACE_MAX_RATE 50000
#define SQTRACE_MAX_RING_SAMPLES 262144
#define SQTRACE_CUS_PER_ARRAY 16

struct dma_buf_attachment;
struct drm_device;

/* Down to @awake, constant from ATTACH until release. */
struct sqtrace_gpu {
	const struct sqtrace_chip *chip;
	struct drm_device *drm;
	struct file *drm_file, *regs, *gfxoff, *wave;
	unsigned long engine_mask;
	u32 capabilities;
	/* As in struct sqtrace_attach. */
	u32 pasid_table;
	u32 xcc_count;
	u32 xcc_offsets[SQTRACE_MAX_XCCS];
	u16 xcc_cus[SQTRACE_MAX_XCCS][SQTRACE_MAX_ENGINES];
	/* The owner's address space, which lends the page that register accesses go through. */
	struct mm_struct *mm;
	bool awake;

	/* Held for each batch of accesses, since amdgpu keeps one bank for each open file. */
	struct mutex io_lock;
	bool vetoed;

	/* The owner's stable pstate and its context, while a suspend has ended it. */
	u32 pstate, pstate_context;

	/* A GPU has one claimant at most. These are under the lock of the list of claims. */
	struct list_head claim;
	struct iosys_map phase;
	bool quarantined;
};

struct sqtrace_pins {
	struct dma_buf_attachment *buffers[SQTRACE_MAX_BUFFERS];
	unsigned int count;
	u64 bytes;
	struct dma_buf *status;
	struct iosys_map status_map;
};

struct sqtrace_trace {
	/* SQTRACE_ARM_SQTT and SQTRACE_ARM_SPM; not 0 from ARM until a final, verified stop. */
	u32 units;
	u32 forced;
	u32 switches_at_arm[SQTRACE_SWITCH_COUNT];
	unsigned long deadline;
	/* Looks out for the deadline, and for a job that has failed since @watched_from. */
	struct delayed_work watch_work;
	ktime_t watched_from;
	/* What stopped the hardware ahead of DISARM, if anything. */
	enum sqtrace_stop_cause stopped_by;
	enum sqtrace_stop_cause last_cause;
	int last_error;
	/* The registers, as the last stop read them. */
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
};

/* From gfx10, @index is that of the workgroup processor, which both of its CUs share. */
struct sqtrace_cu {
	u8 xcc, engine, array, index;
};

struct sqtrace_wave_sampler {
	/* Serialises reading and replacing the ring. The thread, its only writer, needs no lock. */
	struct mutex lock;
	DECLARE_KFIFO_PTR(ring, struct sqtrace_wave_sample);
	struct sqtrace_wave_sample *storage;
	wait_queue_head_t wait;
	struct task_struct *thread;
	u32 context; /* of amdgpu, which tells the thread of a reset */
	struct sqtrace_sampler config;
	/* An XCC has one array in each engine, and a GPU without XCCs needs less room. */
	struct sqtrace_cu cus[SQTRACE_MAX_XCCS * SQTRACE_MAX_ENGINES * SQTRACE_CUS_PER_ARRAY];
	unsigned int cu_count;
	struct rnd_state random;
	u16 pasids[SQTRACE_VMIDS]; /* as last read */
	bool failed;
	spinlock_t totals_lock; /* so that a reader sees totals that add up */
	struct sqtrace_sampler_totals totals;
	u64 unreadable;
};

enum sqtrace_stage {
	SESSION_NEW,
	SESSION_ATTACHED,
	SESSION_QUARANTINED,
	SESSION_CLOSED,
};

struct sqtrace_session {
	/* Guards all below, unless stated; INFO and owner checks do not take it. */
	struct mutex lock;
	enum sqtrace_stage stage;
	struct pid *owner;
	struct sqtrace_gpu gpu;
	struct sqtrace_pins pins;
	struct sqtrace_trace trace;
	struct sqtrace_wave_sampler sampler;

	/* Under the lock of the list of sessions. */
	struct list_head link;
	bool file_released;
};

/* session.c: lifetimes */
int sqtrace_sessions_init(void);
void sqtrace_sessions_exit(void);
struct sqtrace_session *sqtrace_session_create(void);
int sqtrace_session_lock(struct sqtrace_session *session, unsigned int state);
void sqtrace_session_close(struct sqtrace_session *session);
void sqtrace_session_put(struct sqtrace_session *session);
int sqtrace_attach(struct sqtrace_session *session, struct sqtrace_attach *args);
int sqtrace_arm(struct sqtrace_session *session, const struct sqtrace_arm *args);
int sqtrace_disarm(struct sqtrace_session *session, struct sqtrace_disarm *args);
int sqtrace_recover(struct sqtrace_recover *args);
void sqtrace_info(struct sqtrace_session *session, struct sqtrace_info *args);

/* gpu.c: the references that keep a GPU reachable */
int sqtrace_gpu_get(struct sqtrace_gpu *gpu, struct sqtrace_attach *args);
int sqtrace_gpu_take_veto(struct sqtrace_gpu *gpu);
int sqtrace_gpu_drop_veto(struct sqtrace_gpu *gpu);
void sqtrace_gpu_put(struct sqtrace_gpu *gpu);
void sqtrace_gpu_quarantine(struct sqtrace_gpu *gpu);
bool sqtrace_gpu_is_gone(const struct sqtrace_gpu *gpu);
void sqtrace_gpu_set_phase_word(struct sqtrace_gpu *gpu, const struct iosys_map *word);
u32 sqtrace_gpu_phase(const struct sqtrace_gpu *gpu);

static inline bool sqtrace_phase_is_quiet(u32 phase)
{
	return !(phase & 1);
}

/* driver.c: amdgpu's ioctls */
bool sqtrace_wait_for_reset(const struct sqtrace_gpu *gpu, u32 __user *scratch);
int sqtrace_context_create(const struct sqtrace_gpu *gpu);
void sqtrace_context_free(const struct sqtrace_gpu *gpu, u32 id);
bool sqtrace_context_saw_reset(const struct sqtrace_gpu *gpu, u32 id);
void sqtrace_pstate_suspend(struct sqtrace_gpu *gpu);
int sqtrace_pstate_resume(struct sqtrace_gpu *gpu);

/* pin.c */
int sqtrace_pin(struct sqtrace_session *session, struct device *importer, struct sqtrace_pin *args);
int sqtrace_pins_wait(const struct sqtrace_pins *pins, long timeout);
bool sqtrace_pins_job_failed(const struct sqtrace_pins *pins, ktime_t since);
void sqtrace_unpin_all(struct sqtrace_session *session);
void sqtrace_pins_info(struct sqtrace_info *args);

/* trace.c: the SQTT and SPM units */
int sqtrace_snapshot(struct sqtrace_gpu *gpu, struct sqtrace_snapshot *args);
int sqtrace_trace_prepare(struct sqtrace_session *session, u32 flags);
int sqtrace_trace_stop(struct sqtrace_session *session);

/* sampler.c */
void sqtrace_sampler_init(struct sqtrace_wave_sampler *sampler);
void sqtrace_sampler_fini(struct sqtrace_session *session);
int sqtrace_sampler_configure(struct sqtrace_session *session, struct sqtrace_sampler *args);
int sqtrace_read_samples(struct sqtrace_session *session, struct sqtrace_read_samples *args);

#endif
