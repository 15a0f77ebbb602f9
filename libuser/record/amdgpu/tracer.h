/* SPDX-License-Identifier: MIT */
/*
 * The buffers of one GPU's windows, and their lifetime. A window is one job: the start packets,
 * some work, then the stop packets. Its pending fence keeps the page tables and the VMID in place.
 * Whoever supplies the work submits the job.
 */
#ifndef RECORD_AMDGPU_TRACER_H
#define RECORD_AMDGPU_TRACER_H

#include "record/amdgpu/counter_lock.h"
#include "record/amdgpu/job.h"
#include "record/amdgpu/module.h"
#include "record/pm4/program.h"

#define DEFAULT_BUFFER_SIZE MIB(16)

/* A field that is 0 takes its default. */
struct trace_options {
	bool sqtt, spm;
	bool all_processes;
	u32 engines;	    /* a bit for each; by default, all that are present */
	u32 detail_engines; /* those traced by instruction; by default, the first of @engines */
	bool detail_cu_given;
	u32 detail_cu;
	u32 detail_simd;
	u32 tokens;	  /* a bit for each token_class; by default, all */
	u64 buffer_size;  /* for each engine */
	u32 counters;	  /* a bit for each counter_id; by default, all that the GPU has */
	u32 spm_interval; /* in cycles; the default aims at 2,048 samples a window */
	u64 window_ns;	  /* about how long a window will be; needed for SPM */
};

/* The buffers of one window. With two banks, the next window can run while the last is saved. */
struct trace_bank {
	struct gpu_buffer engines[MAX_ENGINES];
	struct gpu_buffer ring;
};

struct tracer {
	const struct gpu *gpu;
	struct module *module; /* attached, or not open */
	struct trace_options options;
	struct sqtt_plan sqtt;
	struct spm_plan spm;
	const struct counter_series *series; /* the capture's copy */

	amdgpu_context_handle context;
	bool vmid_reserved;
	struct counter_lock counter_lock;
	struct gpu_buffer status, commands;
	struct trace_bank banks[2];
	u32 bank_count;

	u32 window; /* counted from 1 */
	u64 begin_time;
	bool armed;
	bool in_window; /* the hardware may write, so nothing may be released */
};

#define WINDOW_MAX_BUFFERS (MAX_ENGINES + 3)

struct window_job {
	struct command_range start, stop;
	const struct gpu_buffer *buffers[WINDOW_MAX_BUFFERS]; /* the job must list them all */
	u32 buffer_count;
};

struct window_result {
	u32 window;
	u64 earliest, latest; /* times between which the job ran */
	struct status_page page;
};

/* The longest that a job may take before it counts as hung. */
#define WINDOW_DEADLINE_NS (10 * NSEC_PER_SEC)

/* Checks @options against the GPU, and works out what to program. Touches no hardware. */
int tracer_plan(struct tracer *tracer, const struct device *device,
		const struct trace_options *options, struct diag *diag);

/* Plans, fixes the clocks and allocates the buffers. Call tracer_close() even if this fails. */
int tracer_open(struct tracer *tracer, const struct gpu *gpu, struct module *module,
		const struct trace_options *options, u32 bank_count, struct diag *diag);

/*
 * Ends any window first. If the hardware is not seen to stop, warns and releases nothing: closing
 * a buffer would unmap it under the hardware, pinned or not. Accepts a tracer that is all zeros.
 */
void tracer_close(struct tracer *tracer, struct diag *diag);

/* Arms the module and builds the packets. Call tracer_end() even if the job is never submitted. */
int tracer_begin(struct tracer *tracer, enum queue_type queue, u32 settle_packets,
		 struct window_job *job, struct diag *diag);

/* The phase word, as the running job last wrote it. */
u32 tracer_phase(const struct tracer *tracer);

/* Waits for any job that lists the status page. -ETIMEDOUT once it counts as hung. */
int tracer_wait(const struct tracer *tracer, struct diag *diag);

/* Waits for the job and disarms. Fails if the window is void: cut short, reset or suspended. */
int tracer_end(struct tracer *tracer, struct window_result *result, struct diag *diag);

/*
 * Adds the window, its streams and its counters to @capture. Their bytes stay in the window's bank,
 * so save them before a later window uses it.
 */
int tracer_add_window(struct tracer *tracer, const struct window_result *result,
		      struct capture *capture, u32 device, u32 process, struct diag *diag);

static inline const struct trace_bank *tracer_bank(const struct tracer *tracer, u32 window)
{
	return &tracer->banks[window % tracer->bank_count];
}

#endif
