// SPDX-License-Identifier: MIT
#include "record/amdgpu/timer.h"

/* amdgpu takes 125 indirect buffers in a compute job, and such a ring cannot nest them. */
#define MAX_RANGES 125
#define IDLE_PACKETS 16384
#define MAX_PACKETS ((MAX_RANGES - 2) * IDLE_PACKETS)

#define TRIAL_PACKETS 256
#define SETTLE_NS (100 * NSEC_PER_USEC)
#define MAX_SETTLE_PACKETS 1024
/* One window that was held up, or mistimed, must not make the next one many times too long. */
#define MAX_SPEEDUP 2

struct submission {
	struct drm_amdgpu_cs_chunk_ib ranges[MAX_RANGES];
	struct drm_amdgpu_bo_list_entry buffers[WINDOW_MAX_BUFFERS + 1];
	u32 range_count, buffer_count;
};

static void add_range(struct submission *job, u64 address, u64 bytes)
{
	job->ranges[job->range_count++] = (struct drm_amdgpu_cs_chunk_ib){
		.va_start = address, .ib_bytes = (u32)bytes, .ip_type = AMDGPU_HW_IP_COMPUTE
	};
}

static void add_buffer(struct submission *job, const struct gpu_buffer *buffer)
{
	job->buffers[job->buffer_count++].bo_handle = buffer->kms_handle;
}

#define CHUNK(id, data) \
	((struct drm_amdgpu_cs_chunk){ id, sizeof(data) / sizeof(u32), (uintptr_t) & (data) })

static int submit(const struct tracer *tracer, const struct submission *job, struct diag *diag)
{
	struct drm_amdgpu_bo_list_in list = { .operation = UINT32_MAX,
					      .list_handle = UINT32_MAX,
					      .bo_number = job->buffer_count,
					      .bo_info_size = sizeof(job->buffers[0]),
					      .bo_info_ptr = (uintptr_t)job->buffers };
	struct drm_amdgpu_cs_chunk chunks[MAX_RANGES + 1] = { CHUNK(AMDGPU_CHUNK_ID_BO_HANDLES,
								    list) };
	u32 gpu = tracer->gpu->node.index;
	int err;

	for (u32 i = 0; i < job->range_count; i++)
		chunks[i + 1] = CHUNK(AMDGPU_CHUNK_ID_IB, job->ranges[i]);
	err = amdgpu_cs_submit_raw2(tracer->gpu->handle, tracer->context, 0,
				    (int)job->range_count + 1, chunks, NULL);
	if (err == -ECANCELED)
		return diag_fail(diag, ECONNRESET, "GPU %u was reset", gpu);
	if (err == -ENODEV)
		return diag_fail(diag, ENODEV, "GPU %u was unplugged", gpu);
	if (err)
		return diag_fail(diag, -diag_negative(err), "GPU %u refuses a job: %s", gpu,
				 strerror(-err));
	return 0;
}

static double measured_packet_ns(const struct window_timer *timer, const struct status_page *page)
{
	s64 ticks = (s64)(page->end_timestamp - page->begin_timestamp);

	return (double)ticks * NSEC_PER_SEC / (double)timer->tracer->gpu->device.timestamp_hz /
	       (double)timer->packets;
}

/* Writes the idle packets, and after them @trial: a short run of them between two timestamps. */
static int write_packets(struct window_timer *timer, struct command_range *trial, struct diag *diag)
{
	const struct gpu *gpu = timer->tracer->gpu;
	struct pm4 pm4 = { .generation = gpu->device.target->generation, .queue = QUEUE_COMPUTE };
	u64 page = timer->tracer->status.address;
	size_t trial_offset;
	int err;

	pm4_idle(&pm4, status_address(page, scratch), IDLE_PACKETS);
	trial_offset = pm4.packets.size;
	pm4_store_timestamp(&pm4, status_address(page, begin_timestamp));
	pm4_idle(&pm4, status_address(page, scratch), TRIAL_PACKETS);
	pm4_store_timestamp(&pm4, status_address(page, end_timestamp));
	pm4_pad(&pm4);

	if (pm4.packets.failed)
		err = diag_no_memory(diag);
	else
		err = gpu_buffer_create(&timer->idle, gpu, pm4.packets.size, BUFFER_COMMANDS, diag);
	if (!err)
		memcpy(timer->idle.cpu, pm4.packets.bytes, pm4.packets.size);
	*trial = (struct command_range){ timer->idle.address + trial_offset,
					 (u32)(pm4.packets.size - trial_offset) };
	buffer_free(&pm4.packets);
	return err;
}

int window_timer_open(struct window_timer *timer, struct tracer *tracer, struct diag *diag)
{
	struct submission job = {};
	struct command_range trial;
	int err;

	*timer = (struct window_timer){ .tracer = tracer, .packets = TRIAL_PACKETS };
	err = write_packets(timer, &trial, diag);
	if (err)
		return err;
	add_range(&job, trial.address, trial.bytes);
	add_buffer(&job, &timer->idle);
	add_buffer(&job, &tracer->status);
	err = submit(tracer, &job, diag) ?: tracer_wait(tracer, diag);
	if (err)
		return err;

	timer->packet_ns = measured_packet_ns(timer, tracer->status.cpu);
	if (timer->packet_ns <= 0)
		return diag_fail(diag, EIO, "the clock of GPU %u stood still during a job",
				 tracer->gpu->node.index);
	return 0;
}

void window_timer_close(struct window_timer *timer)
{
	struct diag ignored = {};

	/* A job that is still pending would run into unmapped packets. */
	if (timer->idle.bo && tracer_wait(timer->tracer, &ignored) != -ETIMEDOUT)
		gpu_buffer_free(&timer->idle, timer->tracer->gpu);
	*timer = (struct window_timer){};
}

static u32 packets_for(const struct window_timer *timer, u64 nanoseconds, u32 most)
{
	return (u32)min((double)nanoseconds / timer->packet_ns + 1, (double)most);
}

int window_timer_start(struct window_timer *timer, struct diag *diag)
{
	struct tracer *tracer = timer->tracer;
	u32 settle = packets_for(timer, SETTLE_NS, MAX_SETTLE_PACKETS);
	u32 left = packets_for(timer, tracer->options.window_ns - SETTLE_NS, MAX_PACKETS);
	struct submission job = {};
	struct window_job window;
	int err = tracer_begin(tracer, QUEUE_COMPUTE, settle, &window, diag);

	if (err)
		return err;
	timer->packets = left + settle;
	add_range(&job, window.start.address, window.start.bytes);
	for (u32 count; left; left -= count) {
		count = min(left, (u32)IDLE_PACKETS);
		add_range(&job, timer->idle.address, count * PM4_IDLE_PACKET_BYTES);
	}
	add_range(&job, window.stop.address, window.stop.bytes);

	add_buffer(&job, &timer->idle);
	for (u32 i = 0; i < window.buffer_count; i++)
		add_buffer(&job, window.buffers[i]);
	return submit(tracer, &job, diag);
}

int window_timer_start_unstopped(struct window_timer *timer, struct diag *diag)
{
	struct submission job = {};
	struct window_job window;
	int err = tracer_begin(timer->tracer, QUEUE_COMPUTE,
			       packets_for(timer, SETTLE_NS, MAX_SETTLE_PACKETS), &window, diag);

	if (err)
		return err;
	add_range(&job, window.start.address, window.start.bytes);
	for (u32 i = 0; i < window.buffer_count; i++)
		add_buffer(&job, window.buffers[i]);
	return submit(timer->tracer, &job, diag);
}

int window_timer_finish(struct window_timer *timer, struct window_result *result, struct diag *diag)
{
	int err = tracer_end(timer->tracer, result, diag);

	if (!err)
		timer->packet_ns = max(measured_packet_ns(timer, &result->page),
				       timer->packet_ns / MAX_SPEEDUP);
	return err;
}
