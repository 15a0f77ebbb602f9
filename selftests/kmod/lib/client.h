/* SPDX-License-Identifier: MIT */
/* A small recorder: its files, buffers and jobs, through raw DRM ioctls. */
#ifndef KMOD_CLIENT_H
#define KMOD_CLIENT_H

#include "calls.h"
#include "gpu.h"

#define ENGINE_BYTES (16 * PAGE_BYTES)
#define SPM_RING_BYTES (4 * PAGE_BYTES)
#define TRACE_BYTES (SQTRACE_MAX_ENGINES * ENGINE_BYTES + SPM_RING_BYTES)
#define PHASE_OFFSET 64

struct buffer {
	uint32_t handle;
	int dmabuf;
	uint64_t address;
	size_t size;
	void *memory;
};

struct client {
	struct sim_state gpu;
	int fd;
	/* Valid arguments for ATTACH. Jobs trace the engines of its mask. */
	struct sqtrace_attach attach;
	uint32_t context;
	uint64_t next_address;
	struct buffer commands, trace, status;
	uint32_t window;
};

/* Each of these four includes the one before. */
void client_open(struct client *client, const struct sim_state *gpu);
void client_attach(struct client *client, const struct sim_state *gpu);
void client_pin(struct client *client, const struct sim_state *gpu);
/* Arms, and runs a job that starts @units and leaves them on, as one cut short would. */
void client_trace(struct client *client, const struct sim_state *gpu, uint32_t units,
		  uint32_t deadline_ms);
/* The module's file goes first, as it must. */
void client_close(struct client *client);

int do_attach(const struct client *client);
/* Makes the context and the buffers that jobs use, but pins nothing. */
void client_allocate(struct client *client);
struct buffer client_buffer(struct client *client, size_t size);
void client_set_phase(struct client *client, uint32_t phase);
void client_force_clocks(const struct client *client);
uint32_t client_pasid(const struct client *client);
uint32_t client_read_register(const struct client *client, uint32_t engine, uint32_t reg);

enum job_kind {
	JOB_START_ONLY,
	JOB_WINDOW,
};

/* Returns the job's sequence number. */
uint64_t client_submit(struct client *client, enum job_kind kind, uint32_t units);
void client_wait(const struct client *client, uint64_t job);

/* Fills @share percent of the wave slots with waves at @pc. */
void client_run_waves(const struct client *client, uint64_t pc, uint32_t share);
/* Valid arguments for SAMPLER, for compute units that every simulated chip has. */
struct sqtrace_sampler sampler_args(const struct client *client, uint32_t rate);
int start_sampler(const struct client *client, uint32_t rate, uint32_t ring_samples);

#endif
