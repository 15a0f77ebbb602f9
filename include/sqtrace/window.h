/* SPDX-License-Identifier: MIT */
/*
 * Tracing a program's own command buffers, from inside it. It needs neither root nor the kernel
 * module, but uses the module where it may open it.
 *
 *	sqtrace_window_begin(tracer, AMDGPU_HW_IP_COMPUTE, &window, NULL);
 *	... submit ONE job: window->start, your command buffers, window->stop ...
 *	sqtrace_window_end(tracer, NULL);
 *
 * It must be one job, because only a pending job keeps the trace buffers mapped for the hardware.
 * One thread at a time may use a tracer, and a GPU can have only one.
 */
#ifndef SQTRACE_WINDOW_H
#define SQTRACE_WINDOW_H

#include <sqtrace/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* libdrm's amdgpu_device_handle and amdgpu_bo_handle point to these. */
struct amdgpu_device;
struct amdgpu_bo;

struct sqtrace_tracer;

/* Collects the cache counters over time too; gfx10 and later. */
#define SQTRACE_TRACE_COUNTERS 0x1

struct sqtrace_tracer_options {
	size_t size;
	sqtrace_listener *listener;
	void *context;
	uint64_t flags;		 /* SQTRACE_TRACE_* */
	uint64_t engines;	 /* a bit for each shader engine to trace; all by default */
	uint64_t detail_engines; /* those to trace by instruction; the first by default */
	uint64_t buffer_size;	 /* for each engine; 16 MiB by default */
	uint64_t window_ns;	 /* how long a window the counters must cover; 10 ms by default */
};

/*
 * Starts the capture @path, keeping an earlier file as @path.old. The GPU's clocks stay at their
 * peak, and the process has a reserved VMID, until the tracer is closed. @device comes from
 * amdgpu_device_initialize(). @options may be NULL.
 *
 * -EINVAL      an option does not suit this GPU
 * -EOPNOTSUPP  the GPU cannot be driven, or has no counters, or enforces isolation, or has a
 *              performance level other than auto and profile_*, which amdgpu would not restore
 * -EFBIG       the counters for so long a window would be too large
 * -EBUSY       another tracer has the GPU
 * -EUCLEAN     the module holds the GPU in quarantine
 * -ENOSPC      the buffers are more than the module may pin
 * or an error of amdgpu, or of open(2) on @path.
 */
SQTRACE_API int sqtrace_tracer_open(struct amdgpu_device *device, const char *path,
				    const struct sqtrace_tracer_options *options,
				    struct sqtrace_tracer **tracer, struct sqtrace_error *error);

/*
 * Saves a code object, so that later windows' instructions have addresses. @base is its GPU
 * address less its ELF address. It replaces whatever was at that address. @name only labels it.
 *
 * -ENOEXEC  it is not an AMDGPU ELF file
 * or an error of write(2).
 */
SQTRACE_API int sqtrace_tracer_add_code(struct sqtrace_tracer *tracer, const char *name,
					const void *elf, size_t size, uint64_t base,
					struct sqtrace_error *error);

/* An indirect buffer. */
struct sqtrace_commands {
	uint64_t address;
	uint64_t dwords;
};

/* What to put around a job to trace it. Valid until sqtrace_window_end(). */
struct sqtrace_window {
	struct sqtrace_commands start, stop;
	struct amdgpu_bo *const *buffers; /* the job must list all of these */
	size_t buffer_count;
};

/*
 * @ip_type is AMDGPU_HW_IP_GFX or AMDGPU_HW_IP_COMPUTE: where the job will run. It must have
 * ended within 10 s of this call. Since Linux 6.19, amdgpu resets a job that runs for 2 s.
 *
 * -EINVAL    another kind of ring
 * -EALREADY  a window has begun and not ended
 * -EBUSY     another program is tracing
 * -EIO       the GPU's registers read as nonsense
 * -ENODEV    the GPU is gone
 */
SQTRACE_API int sqtrace_window_begin(struct sqtrace_tracer *tracer, unsigned int ip_type,
				     const struct sqtrace_window **window,
				     struct sqtrace_error *error);

/*
 * Waits for the job and saves its trace. Call it even if the job could not be submitted, and never
 * submit it afterwards.
 *
 * -EINVAL      no window has begun
 * -ECONNRESET  the window is void: the job never ran, or met a reset or a suspend
 * -ETIMEDOUT   the job is still pending, and so is the window
 * -EBUSY, -EIO the hardware was not seen to stop by itself, as when the job lacks @stop
 * -ENODEV      the GPU is gone
 * or an error of write(2).
 */
SQTRACE_API int sqtrace_window_end(struct sqtrace_tracer *tracer, struct sqtrace_error *error);

/*
 * Completes the capture, tells the listener of full or faulty buffers, and frees @tracer even if
 * it fails with an error of write(2). A window that has not ended is dropped. NULL is allowed.
 */
SQTRACE_API int sqtrace_tracer_close(struct sqtrace_tracer *tracer, struct sqtrace_error *error);

#ifdef __cplusplus
}
#endif

#endif
