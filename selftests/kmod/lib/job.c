// SPDX-License-Identifier: MIT
#include <string.h>

#include "job.h"

#define PACKET3(opcode, words) (3U << 30 | ((words)-1) << 16 | (opcode) << 8)
#define WRITE_DATA 0x37
#define WAIT_REG_MEM 0x3c
#define COPY_DATA 0x40
#define EVENT_WRITE 0x46
#define SET_SH_REG 0x76
#define SET_UCONFIG_REG 0x79
#define WRITE_TO_MEMORY_CONFIRMED (5 << 8 | 1 << 20)
#define COPY_IMMEDIATE_TO_PERF (5 | 4 << 8)
#define WAIT_UNTIL_EQUAL 3
#define POLL_INTERVAL 4
#define THREAD_TRACE_FINISH 0x37

#define SH_SPACE 0xb000
#define UCONFIG_SPACE 0x30000
#define COMPUTE_THREAD_TRACE_ENABLE 0xb878
#define GRBM_GFX_INDEX 0x30800
#define SELECT_ENGINE(engine) (0x40000000 | (engine) << 16)
#define SELECT_ALL 0xe0000000
#define CP_PERFMON_CNTL 0x36020
#define RLC_SPM_PERFMON_CNTL 0x37200
#define RLC_SPM_RING_BASE_LO 0x37204
#define RLC_SPM_RING_BASE_HI 0x37208
#define RLC_SPM_RING_SIZE 0x3720c
#define SPM_INTERVAL (4096 << 16)
#define GFX10_SPM_GLOBAL_SEGMENT 0x37280
#define GFX10_ONE_GLOBAL_LINE 0x101
#define GFX11_SPM_SEGMENT_SIZE 0x3721c
#define GFX11_ONE_GLOBAL_LINE 0x10001
#define GFX9_MASK 0xcf80
#define RDNA_MASK (0x55 << 10)
#define BASE_SHIFT 12

static const struct sqtt_layout layouts[] = {
	{
		.gc_major = 9,
		.base = 0x30cc0,
		.base_high = 0x30cdc,
		.size = 0x30cc4,
		.mask = 0x30cc8,
		.write_pointer = 0x30ce4,
		.counter = 0x30cf0,
		.control = 0x30cd8,
		.status = 0x30ce8,
		.control_on = 0x06249249,
		.control_mode = 3 << 21,
		.status_busy = 1 << 30,
		.events = 0x31100,
		.events_on = 0x0362c688,
		.events_off = 0x0062c688,
		.clock_inhibit = 0x372fc,
	},
	{
		.gc_major = 10,
		.base = 0x8d00,
		.size = 0x8d04,
		.mask = 0x8d14,
		.write_pointer = 0x8d10,
		.counter = 0x8d24,
		.control = 0x8d1c,
		.status = 0x8d20,
		.size_shift = 8,
		.control_on = 0x80022f41,
		.control_mode = 3,
		.status_busy = 1 << 25,
		.events = 0x31100,
		.events_on = 0xc362c688,
		.events_off = 0xc062c688,
		.clock_inhibit = 0x37390,
	},
	{
		.gc_major = 11,
		.base = 0x367a0,
		.size = 0x367a4,
		.mask = 0x367b4,
		.write_pointer = 0x367bc,
		.counter = 0x367e8,
		.control = 0x367b0,
		.status = 0x367d0,
		.size_shift = 8,
		.control_on = 0x80023d41,
		.control_mode = 3,
		.status_busy = 1 << 25,
		.events = 0x31100,
		.events_on = 0xc362c688,
		.events_off = 0xc062c688,
	},
	{
		.gc_major = 12,
		.base = 0x3679c,
		.base_high = 0x367a0,
		.size = 0x36798,
		.mask = 0x367b4,
		.write_pointer = 0x367bc,
		.keeps_write_pointer = true,
		.counter = 0x367e8,
		.control = 0x367b0,
		.status = 0x367d0,
		.control_on = 0x80405d41,
		.control_mode = 3,
		.status_busy = 1 << 25,
		.events = 0x31120,
		.events_on = 3,
	},
};

struct job {
	const struct client *client;
	const struct sqtt_layout *layout;
	uint32_t *next;
};

const struct sqtt_layout *job_layout(const struct client *client)
{
	return &layouts[client->attach.gc_major - layouts[0].gc_major];
}

uint32_t job_size_value(const struct client *client, uint32_t engine)
{
	return (ENGINE_BYTES / PAGE_BYTES - engine) << job_layout(client)->size_shift;
}

uint32_t job_mask_value(const struct client *client, uint32_t engine)
{
	return (client->attach.gc_major == 9 ? GFX9_MASK : RDNA_MASK) | engine % 4;
}

static void emit(struct job *job, uint32_t opcode, const uint32_t *words, uint32_t count)
{
	*job->next++ = PACKET3(opcode, count);
	memcpy(job->next, words, count * sizeof(*words));
	job->next += count;
}

#define packet(job, opcode, ...)                       \
	emit(job, opcode, (uint32_t[]){ __VA_ARGS__ }, \
	     sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

/* Does nothing for a register that the generation lacks. */
static void set(struct job *job, uint32_t reg, uint32_t value)
{
	if (reg >= UCONFIG_SPACE)
		packet(job, SET_UCONFIG_REG, (reg - UCONFIG_SPACE) / 4, value);
	else if (reg >= SH_SPACE)
		packet(job, SET_SH_REG, (reg - SH_SPACE) / 4, value);
	else if (reg)
		packet(job, COPY_DATA, COPY_IMMEDIATE_TO_PERF, value, 0, reg / 4, 0);
}

static void set_phase(struct job *job, uint32_t phase)
{
	uint64_t address = job->client->status.address + PHASE_OFFSET;

	packet(job, WRITE_DATA, WRITE_TO_MEMORY_CONFIRMED, (uint32_t)address,
	       (uint32_t)(address >> 32), SQTRACE_PHASE(job->client->window, phase));
}

static void start_engine(struct job *job, uint32_t engine)
{
	const struct sqtt_layout *layout = job->layout;
	uint64_t base = job->client->trace.address + engine * ENGINE_BYTES;

	set(job, layout->size, job_size_value(job->client, engine));
	set(job, layout->base_high, 0);
	set(job, layout->base, (uint32_t)(base >> BASE_SHIFT));
	if (layout->keeps_write_pointer)
		set(job, layout->write_pointer, 0);
	set(job, layout->mask, job_mask_value(job->client, engine));
	set(job, layout->control, layout->control_on);
}

static void stop_engine(struct job *job, uint32_t engine)
{
	const struct sqtt_layout *layout = job->layout;

	(void)engine;
	set(job, layout->control, layout->control_on & ~layout->control_mode);
	packet(job, WAIT_REG_MEM, WAIT_UNTIL_EQUAL, layout->status / 4, 0, 0, layout->status_busy,
	       POLL_INTERVAL);
}

static void each_engine(struct job *job, void (*step)(struct job *job, uint32_t engine))
{
	for (uint32_t engine = 0; engine < SQTRACE_MAX_ENGINES; engine++) {
		if (!(job->client->attach.engine_mask & 1U << engine))
			continue;
		set(job, GRBM_GFX_INDEX, SELECT_ENGINE(engine));
		step(job, engine);
	}
	set(job, GRBM_GFX_INDEX, SELECT_ALL);
}

static void start_spm(struct job *job)
{
	uint64_t ring = job->client->trace.address + TRACE_BYTES - SPM_RING_BYTES;

	set(job, RLC_SPM_PERFMON_CNTL, SPM_INTERVAL);
	set(job, RLC_SPM_RING_BASE_LO, (uint32_t)ring);
	set(job, RLC_SPM_RING_BASE_HI, (uint32_t)(ring >> 32));
	set(job, RLC_SPM_RING_SIZE, SPM_RING_BYTES);
	if (job->layout->gc_major == 10)
		set(job, GFX10_SPM_GLOBAL_SEGMENT, GFX10_ONE_GLOBAL_LINE);
	else
		set(job, GFX11_SPM_SEGMENT_SIZE, GFX11_ONE_GLOBAL_LINE);
	set(job, CP_PERFMON_CNTL, SPM_STATE_COUNTING);
}

static void start(struct job *job, uint32_t units)
{
	set_phase(job, SQTRACE_PHASE_STARTING);
	set(job, job->layout->clock_inhibit, 1);
	set(job, job->layout->events, job->layout->events_on);
	if (units & SQTRACE_ARM_SPM)
		start_spm(job);
	if (units & SQTRACE_ARM_SQTT) {
		each_engine(job, start_engine);
		set(job, COMPUTE_THREAD_TRACE_ENABLE, 1);
	}
	set_phase(job, SQTRACE_PHASE_RUNNING);
}

static void stop(struct job *job, uint32_t units)
{
	set_phase(job, SQTRACE_PHASE_STOPPING);
	if (units & SQTRACE_ARM_SPM)
		set(job, CP_PERFMON_CNTL, 0);
	if (units & SQTRACE_ARM_SQTT) {
		set(job, COMPUTE_THREAD_TRACE_ENABLE, 0);
		packet(job, EVENT_WRITE, THREAD_TRACE_FINISH);
		each_engine(job, stop_engine);
	}
	set(job, job->layout->events, job->layout->events_off);
	set(job, job->layout->clock_inhibit, 0);
	set_phase(job, SQTRACE_PHASE_IDLE);
}

uint32_t job_write(const struct client *client, enum job_kind kind, uint32_t units)
{
	struct job job = { client, job_layout(client), client->commands.memory };

	start(&job, units);
	if (kind == JOB_WINDOW)
		stop(&job, units);
	return (uint32_t)((char *)job.next - (char *)client->commands.memory);
}
