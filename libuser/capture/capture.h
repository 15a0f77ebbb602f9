/* SPDX-License-Identifier: MIT */
/*
 * A capture is an index of what was recorded, not the bytes. A GPU and every kind of file give
 * this same structure, so each command works on each input.
 *
 * Items are only ever appended, and refer to earlier items by index, which lets a recorder write
 * them out as it goes. Whoever adds an item vouches for its indices; the bytes that its source
 * names stay untrusted. Strings and arrays belong to the pool, and strings are never NULL.
 * Once filled, a capture may be read from any number of threads.
 *
 * A "time" is the host's CLOCK_MONOTONIC in nanoseconds and a "timestamp" is the GPU's realtime
 * clock. Either is 0 when not known.
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "base/pool.h"
#include "base/source.h"
#include "capture/device.h"

#define GPU_ADDRESS_MASK GENMASK_ULL(47, 0)

/* A file or folder that was read, or one run of the recorder. */
struct origin {
	const char *path;
	const char *format;  /* for people: "RGP 1.6", "rocprofv3 folder" */
	const char *command; /* the command line that was traced */
	u64 date;	     /* seconds since 1970, or 0 */
};

/* An address space. An input that names no process still has one, with pid 0. */
struct process {
	u32 origin;
	u32 pid;
	const char *command;
};

/* From @time on, samples with this PASID are that process's. */
struct pasid_owner {
	u32 device;
	u32 pasid;
	u32 process;
	u64 time;
};

/* An ELF file. Its content is its identity (see code/cache.h); the rest only labels it. */
struct code_object {
	u32 origin;
	u32 process; /* whose in-stream markers name it by @number, or NO_INDEX */
	u64 number;  /* as in its file's name; else counted from 1 within the origin */
	const char *name;
	struct source source;
};

/* A code object comes into an address space, or leaves it. Each process's are in time order. */
struct code_load {
	u32 process;
	u32 object;
	bool unload;
	u64 base; /* GPU address minus ELF address, cut to 48 bits */
	u64 time;
};

/* One stretch of tracing on one GPU: a job of the recorder, a dispatch, or a frame. */
struct window {
	u32 origin;
	u32 device;
	u32 process; /* NO_INDEX: the waves may be those of any process of the origin */
	u64 number;  /* the dispatch's, where a file name gives one; else counted from 1 */
	u64 begin_time, end_time;
	u64 begin_timestamp, end_timestamp;
	u64 calibration_time, calibration_timestamp; /* one moment on both clocks */
	u64 shader_hz, memory_hz;		     /* while it ran */
	bool clocks_forced;
};

/* One shader engine's SQ_THREAD_TRACE registers, as read. */
struct trace_status {
	u32 control; /* MODE on gfx9 */
	u32 status;
	u32 status2;
	u32 write_pointer;
	u32 counter; /* CNTR on gfx9, DROPPED_CNTR later */
};

enum stream_verdict {
	VERDICT_UNKNOWN, /* the input kept no status */
	VERDICT_COMPLETE,
	VERDICT_FULL,
	VERDICT_NEVER_WRITTEN,
	VERDICT_WRITE_ERROR,
	VERDICT_POINTER_OUT_OF_RANGE,
	VERDICT_COUNT,
};

/* One shader engine's thread trace in one window. */
struct stream {
	u32 window;
	u32 engine;
	const char *name;     /* the .att file's, where there is one */
	struct source source; /* the hardware's bytes: gfx9's software header is left out */
	u32 detail_cu; /* traced by instruction; a workgroup processor on RDNA; or NO_INDEX */
	enum stream_verdict verdict;
	struct trace_status status; /* after the stop, unless the verdict is unknown */
	u64 buffer_size;	    /* or 0 */
};

/* An engine's status while a window ran. */
struct snapshot {
	u32 window;
	u32 engine;
	u64 time;
	struct trace_status status;
};

enum sample_format {
	SAMPLES_MODULE,	   /* struct sqtrace_wave_sample */
	SAMPLES_HOST_TRAP, /* ROCr's records, in three layouts */
	SAMPLES_STOCHASTIC,
	SAMPLES_STOCHASTIC_MEMORY,
	SAMPLES_RESOLVED, /* what a runtime has decoded already: see decode/sample_record.c */
	SAMPLE_FORMAT_COUNT,
};

#define SAMPLE_RECORD_SIZE 64

/* A run of PC samples. The counts cover this run alone. */
struct sample_set {
	u32 origin;
	u32 device;
	u32 process; /* NO_INDEX: each sample has a PASID */
	enum sample_format format;
	struct source source;
	u64 begin_time, end_time;
	u64 probes;   /* wave slots looked at */
	u64 empty;    /* held no wave */
	u64 rejected; /* torn or implausible reads */
	u64 dropped;  /* found the ring full */
};

/* Sample n of this counter is at @offset + n * @stride in its set's source. */
struct counter_series {
	u32 block; /* enum counter_block, or another of RGP's numbers */
	u32 instance;
	u32 event;
	u32 width; /* 2 or 4 bytes */
	u64 offset;
	u64 high_offset; /* where the high half of a 4-byte value starts; it has the same stride */
	u32 stride;
};

/*
 * Streaming performance monitor (SPM) data. A ring is the hardware's own buffer, whose header and
 * wrap decide the number and order of samples; a file holds @sample_count of them in order.
 */
struct counter_set {
	u32 window;
	u32 interval; /* shader cycles */
	struct source source;
	bool is_ring;
	u64 ring_size; /* as programmed; the source may hold only the part that was used */
	u32 sample_count;
	u64 timestamp_offset; /* 8 bytes each */
	u32 timestamp_stride; /* a ring's sample size */
	const struct counter_series *series;
	u32 series_count;
};

/* All zeros is an empty capture. */
struct capture {
	VEC(struct origin) origins;
	VEC(struct device) devices;
	VEC(struct process) processes;
	VEC(struct pasid_owner) pasid_owners;
	VEC(struct code_object) objects;
	VEC(struct code_load) loads;
	VEC(struct window) windows;
	VEC(struct stream) streams;
	VEC(struct snapshot) snapshots;
	VEC(struct sample_set) sample_sets;
	VEC(struct counter_set) counter_sets;
	struct pool pool;
};

/* Leaves an empty capture. */
void capture_free(struct capture *capture);

static inline const struct window *stream_window(const struct capture *capture,
						 const struct stream *stream)
{
	return &capture->windows.items[stream->window];
}

static inline const struct device *window_device(const struct capture *capture,
						 const struct window *window)
{
	return &capture->devices.items[window->device];
}

static inline const struct device *stream_device(const struct capture *capture,
						 const struct stream *stream)
{
	return window_device(capture, stream_window(capture, stream));
}

/* Such as "never_written". */
const char *stream_verdict_name(enum stream_verdict verdict);

#endif
