// SPDX-License-Identifier: MIT
/*
 * Whether a window holds up other queues. Its job keeps a queue busy from start to stop, and amdgpu
 * gives that queue no time slice, so another on the same hardware pipe may have to wait for it.
 */
#include <time.h>

#include "base/number.h"
#include "cmd/doctor/steps.h"
#include "record/system.h"

#define ROUNDS 4
#define MAX_WINDOWS 20
#define MAX_RINGS 4
/* Enough to keep each job on its queue until the next is placed, so that they take every pipe. */
#define JOB_NS NSEC_PER_MSEC
#define MAX_JOB_PACKETS 4096
#define POLL_NS (200 * NSEC_PER_USEC)

struct neighbour_page {
	u64 started[MAX_RINGS];
	_Alignas(64) u8 scratch[PM4_IDLE_SCRATCH_BYTES];
};

/* A second context, with a small job for each compute ring. */
struct neighbour {
	const struct gpu *gpu;
	amdgpu_context_handle context;
	struct gpu_buffer commands, page;
	u32 job_bytes;
	bool pending;
	u64 submitted, last_started; /* on the GPU's clock */
};

static int neighbour_open(struct neighbour *neighbour, const struct rig *rig, struct diag *diag)
{
	const struct gpu *gpu = &rig->gpu;
	struct pm4 pm4 = { .generation = gpu->device.target->generation, .queue = QUEUE_COMPUTE };
	u32 packets = (u32)min(JOB_NS / rig->timer.packet_ns, (double)MAX_JOB_PACKETS);
	int err;

	neighbour->gpu = gpu;
	if (amdgpu_cs_ctx_create(gpu->handle, &neighbour->context))
		return diag_fail(diag, EIO, "cannot create a second context");
	err = gpu_buffer_create(&neighbour->page, gpu, sizeof(struct neighbour_page), BUFFER_STATUS,
				diag);
	if (err)
		return err;
	for (u32 ring = 0; ring < MAX_RINGS; ring++) {
		pm4_store_timestamp(&pm4, neighbour->page.address + ring * sizeof(u64));
		pm4_pad(&pm4);
		pm4_idle(&pm4, neighbour->page.address + offsetof(struct neighbour_page, scratch),
			 packets);
	}
	neighbour->job_bytes = (u32)pm4.packets.size / MAX_RINGS;
	return gpu_job_load(&neighbour->commands, gpu, &pm4, diag);
}

static void neighbour_close(struct neighbour *neighbour)
{
	/* A job that is still pending would run into unmapped memory. */
	if (!neighbour->pending) {
		gpu_buffer_free(&neighbour->commands, neighbour->gpu);
		gpu_buffer_free(&neighbour->page, neighbour->gpu);
	}
	if (neighbour->context)
		amdgpu_cs_ctx_free(neighbour->context);
}

/* Runs a job on every ring at once, and notes when the last of them started. */
static int neighbour_run(struct neighbour *neighbour, struct diag *diag)
{
	struct neighbour_page *page = neighbour->page.cpu;
	const struct gpu *gpu = neighbour->gpu;
	struct gpu_job job = { .range_count = 1,
			       .buffers = { &neighbour->commands, &neighbour->page },
			       .buffer_count = 2 };
	int err = 0;

	*page = (struct neighbour_page){};
	neighbour->pending = true;
	neighbour->submitted = gpu_read_clocks(gpu).timestamp;
	for (; job.ring < MAX_RINGS && gpu->compute_rings & BIT(job.ring) && !err; job.ring++) {
		job.ranges[0] = (struct command_range){
			neighbour->commands.address + (u64)job.ring * neighbour->job_bytes,
			neighbour->job_bytes
		};
		err = gpu_job_submit(&job, gpu, neighbour->context, diag);
	}
	if (err)
		return err;
	if (gpu_buffer_wait(&neighbour->page, gpu, monotonic_ns() + WINDOW_DEADLINE_NS, diag) <= 0)
		return diag_fail(diag, ETIMEDOUT, "a second queue's job did not finish");
	neighbour->pending = false;
	neighbour->last_started = neighbour->submitted;
	for (u32 ring = 0; ring < MAX_RINGS; ring++)
		neighbour->last_started = max(neighbour->last_started, page->started[ring]);
	return 0;
}

static u64 ticks_to_ns(const struct gpu *gpu, u64 ticks)
{
	return (u64)((double)ticks * NSEC_PER_SEC / (double)gpu->device.timestamp_hz);
}

static u64 waited_ns(const struct neighbour *neighbour)
{
	return ticks_to_ns(neighbour->gpu, neighbour->last_started - neighbour->submitted);
}

static int run_during_window(struct neighbour *neighbour, struct rig *rig, struct diag *diag)
{
	u32 before = tracer_phase(&rig->tracer);
	int err = window_timer_start(&rig->timer, diag);

	while (!err && tracer_phase(&rig->tracer) == before &&
	       monotonic_ns() < rig->tracer.begin_time + DEFAULT_WINDOW_NS)
		nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
	err = err ?: neighbour_run(neighbour, diag);
	return err ?: window_timer_finish(&rig->timer, &rig->result, diag);
}

/* The host can be late too, so it is the shortest wait of each kind that counts. */
static enum doctor_result measure(struct trial *trial, struct neighbour *neighbour, struct rig *rig)
{
	const struct status_page *window = &rig->result.page;
	u64 alone_ns = UINT64_MAX, beside_ns = UINT64_MAX;
	u32 rounds = 0, held = 0;

	for (u32 i = 0; i < ROUNDS; i++) {
		if (neighbour_run(neighbour, &trial->diag))
			return RESULT_FAILED;
		alone_ns = min(alone_ns, waited_ns(neighbour));
	}
	for (u32 i = 0; i < MAX_WINDOWS && rounds < ROUNDS; i++) {
		if (run_during_window(neighbour, rig, &trial->diag))
			return RESULT_FAILED;
		if (neighbour->submitted > (window->begin_timestamp + window->end_timestamp) / 2)
			continue;
		rounds++;
		held += neighbour->last_started >= window->end_timestamp;
		beside_ns = min(beside_ns, waited_ns(neighbour));
	}
	if (!rounds)
		return trial_result(trial, RESULT_SKIPPED,
				    "the machine is too busy to submit a job during a window");
	return trial_result(
		trial, held < rounds ? RESULT_OK : RESULT_FAILED,
		"other queues' jobs start in %s alone, and in %s beside a window; %u of %u windows held them to its end",
		duration_text(alone_ns).text, duration_text(beside_ns).text, held, rounds);
}

enum doctor_result try_interference(struct trial *trial)
{
	enum doctor_result result = RESULT_FAILED;
	struct neighbour neighbour = {};
	struct rig rig;

	if (!rig_open(&rig, trial, EVENT_SQTT,
		      DEFAULT_WINDOW_NS / window_parts(DEFAULT_WINDOW_NS)) &&
	    !neighbour_open(&neighbour, &rig, &trial->diag))
		result = measure(trial, &neighbour, &rig);
	neighbour_close(&neighbour);
	rig_close(&rig, trial);
	return result;
}
