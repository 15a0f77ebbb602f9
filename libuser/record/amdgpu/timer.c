// SPDX-License-Identifier: MIT
#include "record/amdgpu/timer.h"

#include "record/system.h"

/* A run of idle packets follows a head, which can skip it and else stores the time. */
#define RUN_PACKETS 64
#define RUN_HEAD_BYTES (2 * PM4_ALIGNMENT)
#define RUN_BYTES (RUN_HEAD_BYTES + RUN_PACKETS * PM4_IDLE_PACKET_BYTES)
#define IDLE_RUNS 256
#define IDLE_PACKETS (IDLE_RUNS * RUN_PACKETS)
#define MAX_PACKETS ((JOB_MAX_RANGES - 2) * IDLE_PACKETS)

#define TRIAL_PACKETS 256
#define SETTLE_NS (100 * NSEC_PER_USEC)
#define MAX_SETTLE_PACKETS 1024
/* One window that was held up, or mistimed, must not make the next one many times too long. */
#define MAX_SPEEDUP 2
/* A window is cut at this many times its length, before its counters outgrow their ring. */
#define OVERDUE 1.5
#define TEND_NS (20 * NSEC_PER_MSEC)

/* Since Linux 6.19. Earlier ones allow more, but a vendor's amdgpu can be newer than its kernel. */
#define DEFAULT_JOB_TIMEOUT_MS 2000
#define BEARABLE_SLOWDOWN 10

_Static_assert(WINDOW_MAX_BUFFERS + 1 <= JOB_MAX_BUFFERS, "a job lists the idle packets too");

u32 window_parts(u64 window_ns)
{
	char setting[64];
	const char *comma;
	long timeout_ms;
	u64 longest;

	/*
	 * One value for all rings, or a list in which compute is second; below 0 means never. Linux
	 * 6.12 cuts the list up in place, so there only the first value shows, and stands in.
	 */
	read_text(setting, sizeof(setting), "/sys/module/amdgpu/parameters/lockup_timeout");
	comma = strchr(setting, ',');
	timeout_ms = strtol(comma ? comma + 1 : setting, NULL, 0) ?: DEFAULT_JOB_TIMEOUT_MS;
	if (timeout_ms < 0 || timeout_ms > INT32_MAX)
		return 1;
	longest = max((u64)timeout_ms * NSEC_PER_MSEC / BEARABLE_SLOWDOWN, MIN_WINDOW_NS);
	return (u32)DIV_ROUND_UP(window_ns, longest);
}

static int submit(const struct tracer *tracer, const struct gpu_job *job, struct diag *diag)
{
	return gpu_job_submit(job, tracer->gpu, tracer->context, diag);
}

/* How long the job has run: until its stop, or else until the last run of idle packets began. */
static double elapsed_ns(const struct window_timer *timer, const struct status_page *page)
{
	u64 end = __atomic_load_n(&page->end_timestamp, __ATOMIC_ACQUIRE);
	s64 ticks = end ? (s64)(end - page->begin_timestamp) : 0;

	return (double)ticks * NSEC_PER_SEC / (double)timer->tracer->gpu->device.timestamp_hz;
}

/* Writes the runs, and after them @trial: a few idle packets between two timestamps. */
static int write_packets(struct window_timer *timer, struct command_range *trial, struct diag *diag)
{
	const struct gpu *gpu = timer->tracer->gpu;
	struct pm4 pm4 = { .generation = gpu->device.target->generation, .queue = QUEUE_COMPUTE };
	u64 page = timer->tracer->status.address;
	int err;

	for (u32 run = 0; run < IDLE_RUNS; run++) {
		pm4_run_if(&pm4, status_address(page, keep_idling), RUN_BYTES - PM4_RUN_IF_BYTES);
		pm4_store_timestamp(&pm4, status_address(page, end_timestamp));
		pm4_pad(&pm4);
		pm4_idle(&pm4, status_address(page, scratch), RUN_PACKETS);
	}
	pm4_store_timestamp(&pm4, status_address(page, begin_timestamp));
	pm4_idle(&pm4, status_address(page, scratch), TRIAL_PACKETS);
	pm4_store_timestamp(&pm4, status_address(page, end_timestamp));
	pm4_pad(&pm4);

	trial->bytes = (u32)pm4.packets.size - IDLE_RUNS * RUN_BYTES;
	err = gpu_job_load(&timer->idle, gpu, &pm4, diag);
	trial->address = timer->idle.address + IDLE_RUNS * RUN_BYTES;
	return err;
}

/* It is the end of the runs that is taken, so that no head skips past the range. */
static struct command_range idle_range(const struct window_timer *timer, u32 packets)
{
	u32 bytes = packets / RUN_PACKETS * RUN_HEAD_BYTES + packets * PM4_IDLE_PACKET_BYTES;

	return (struct command_range){ timer->idle.address + IDLE_RUNS * RUN_BYTES - bytes, bytes };
}

int window_timer_open(struct window_timer *timer, struct tracer *tracer, struct diag *diag)
{
	struct gpu_job job = { .range_count = 1,
			       .buffers = { &timer->idle, &tracer->status },
			       .buffer_count = 2 };
	int err;

	*timer = (struct window_timer){ .tracer = tracer };
	err = write_packets(timer, &job.ranges[0], diag);
	err = err ?: submit(tracer, &job, diag);
	err = err ?: tracer_wait(tracer, diag);
	if (err)
		return err;

	timer->packet_ns = elapsed_ns(timer, tracer->status.cpu) / TRIAL_PACKETS;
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

/* Begins a window, and gives @job its start packets and its buffers. */
static int begin(struct window_timer *timer, struct gpu_job *job, struct command_range *stop,
		 struct diag *diag)
{
	struct window_job window;
	int err;

	timer->packets = packets_for(timer, SETTLE_NS, MAX_SETTLE_PACKETS);
	err = tracer_begin(timer->tracer, QUEUE_COMPUTE, (u32)timer->packets, &window, diag);
	if (err)
		return err;
	*job = (struct gpu_job){ .ranges = { window.start },
				 .range_count = 1,
				 .buffers = { &timer->idle },
				 .buffer_count = 1 };
	for (u32 i = 0; i < window.buffer_count; i++)
		job->buffers[job->buffer_count++] = window.buffers[i];
	*stop = window.stop;
	return 0;
}

int window_timer_start(struct window_timer *timer, struct diag *diag)
{
	struct tracer *tracer = timer->tracer;
	struct status_page *page = tracer->status.cpu;
	u32 left = packets_for(timer, tracer->options.window_ns - SETTLE_NS, MAX_PACKETS);
	struct command_range stop;
	struct gpu_job job;
	int err = begin(timer, &job, &stop, diag);

	if (err)
		return err;
	timer->packets += left;
	for (u32 count; left; left -= count) {
		count = min(left, (u32)IDLE_PACKETS);
		job.ranges[job.range_count++] = idle_range(timer, count);
	}
	job.ranges[job.range_count++] = stop;
	page->keep_idling = true;
	page->end_timestamp = 0;
	return submit(tracer, &job, diag);
}

int window_timer_start_unstopped(struct window_timer *timer, struct diag *diag)
{
	struct command_range unused;
	struct gpu_job job;

	return begin(timer, &job, &unused, diag) ?: submit(timer->tracer, &job, diag);
}

void window_timer_tend(struct window_timer *timer)
{
	struct status_page *page = timer->tracer->status.cpu;

	if (elapsed_ns(timer, page) > OVERDUE * (double)timer->tracer->options.window_ns)
		__atomic_store_n(&page->keep_idling, false, __ATOMIC_RELEASE);
}

int window_timer_finish(struct window_timer *timer, struct window_result *result, struct diag *diag)
{
	struct tracer *tracer = timer->tracer;
	double least_ns;
	int err;

	/* If the wait fails, tracer_end() meets the same failure and reports it. */
	while (monotonic_ns() < tracer->begin_time + WINDOW_DEADLINE_NS &&
	       !gpu_buffer_wait(&tracer->status, tracer->gpu, monotonic_ns() + TEND_NS, diag))
		window_timer_tend(timer);
	err = tracer_end(tracer, result, diag);
	if (err)
		return err;

	/* A window that was cut ran fewer packets than it had, so they were slower than they seem. */
	least_ns = result->page.keep_idling ? timer->packet_ns / MAX_SPEEDUP
					    : timer->packet_ns * MAX_SPEEDUP;
	timer->packet_ns = max(elapsed_ns(timer, &result->page) / (double)timer->packets, least_ns);
	return 0;
}
