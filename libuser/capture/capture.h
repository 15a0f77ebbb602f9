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

#include "base/io/source.h"
#include "base/pool.h"
#include "capture/device.h"

#define GPU_ADDRESS_MASK GENMASK_ULL(47, 0)
#define GPU_ADDRESS_TOP GENMASK_ULL(63, 48)

/* RGP's numbers plus one, so that 0 means unknown. A file may hold other values too. */
enum api {
	API_UNKNOWN,
	API_DIRECTX_12,
	API_VULKAN,
	API_GENERIC,
	API_OPENCL,
	API_HIP = 6,
};

/* The computer that ran the program. What is empty or 0 is not known. */
struct host {
	char cpu_vendor[16 + 1];
	char cpu_brand[48 + 1];
	u32 cpu_mhz;
	u32 cpu_threads;
	u32 cpu_cores;
	u32 memory_mib;
	u64 tick_hz; /* rate of the file's own clock, from which times were converted */
};

/* Ties a recording to those that were made with it: see format/data/job.h. All zeros is none. */
struct job_mark {
	u32 rank_plus_one;
	/* Only in the job's first file, and only until its parts are read. */
	u32 id;
	u32 key;       /* of its launcher */
	u32 recorders; /* at least so many took part */
};

/* A file or folder that was read, or one run of the recorder. */
struct origin {
	const char *path;
	const char *format;  /* for people: "RGP 1.6", "rocprofv3 folder" */
	const char *command; /* the command line that was traced */
	u64 date;	     /* seconds since 1970, or 0 */
	enum api api;
	u16 api_major, api_minor;
	u32 marker_version; /* RGP's two marker versions, specification and API; or 0 */
	struct host host;
	struct job_mark job;
	u32 rgp_faults; /* see format/rgp/check.h; not stored */
};

/* An address space. An input that names no process still has one, with pid 0. */
struct process {
	u32 origin;
	u32 pid;
	const char *command;
};

/* A PASID is the GPU's number for an address space. From @time on, it is @process's. */
struct pasid_owner {
	u32 device;
	u32 pasid;
	u32 process;
	u64 time;
};

/* An ELF file or a transcript. Its content is its identity (see code/cache.h); the rest only labels it. */
struct code_object {
	u32 origin;
	u32 process; /* the one whose trace markers refer to it by @number, or NO_INDEX */
	u64 number;  /* as in its file's name; else counted from 1 within the origin */
	const char *name;
	struct source source;
	struct hash driver_hash; /* the driver's identifier for it, or zeros */
};

/* A pipeline as the program knew it. Bind markers in the streams hold @api_hash. */
struct pipeline {
	u32 process;
	u32 object; /* or NO_INDEX */
	u64 api_hash;
	struct hash driver_hash;
	const char *name;
};

/* A code object is loaded into an address space, or unloaded. In time order for each process. */
struct code_load {
	u32 process;
	u32 object;
	bool unload;
	u16 base_top; /* bits 63 to 48 of @base, as recorded */
	u64 base;     /* GPU address minus ELF address, cut to 48 bits */
	u64 time;
};

/* One stretch of tracing on one GPU: a job of the recorder, a dispatch, or a frame. */
struct window {
	u32 origin;
	u32 device;
	u32 process; /* NO_INDEX: the waves may be those of any process of the origin */
	u64 number;  /* the dispatch number in a file's name; else counted from 1 */
	u64 begin_time, end_time;
	u64 begin_timestamp, end_timestamp;
	u64 calibration_time, calibration_timestamp; /* one moment on both clocks */
	u64 shader_hz, memory_hz;		     /* while it ran */
	bool clocks_forced;

	u64 stated_insns;	   /* that the runtime's own statistics count in it, or 0 */
	const char *counter_names; /* of gfx9's in-trace counters, a line each; may be NULL */
	u32 groups[3];		   /* of the launch that it traces, along each axis; or zeros */
};

/* One shader engine's SQ_THREAD_TRACE registers, as read. */
struct trace_status {
	u32 control; /* MODE on gfx9 */
	u32 status;
	u32 status2;
	u32 write_pointer;
	u32 counter; /* CNTR on gfx9, DROPPED_CNTR later */
};

/* sqtrace.data stores the numbers of this file's enums, so new ones go last. */
/* How a trace ended, judged from its engine's status registers. */
enum stream_verdict {
	VERDICT_UNKNOWN, /* the input kept no status */
	VERDICT_COMPLETE,
	VERDICT_FULL,
	VERDICT_NEVER_WRITTEN,
	VERDICT_WRITE_ERROR,
	VERDICT_POINTER_OUT_OF_RANGE,
	VERDICT_COUNT,
};

enum stream_format {
	STREAM_TOKENS, /* as the hardware wrote them */
	STREAM_REPLAY, /* see decode/replay.h */
	STREAM_FORMAT_COUNT,
};

#define NO_TOKENS_CAUSE \
	"rocprofv3's viewer files and statistics hold no raw trace; that needs the run's .att files"

#define STREAM_ENGINE_LIMIT 256

/* One shader engine's thread trace in one window. */
struct stream {
	u32 window;
	u32 engine;	      /* below STREAM_ENGINE_LIMIT */
	const char *name;     /* the .att file's, where there is one */
	struct source source; /* the hardware's bytes: gfx9's software header is left out */
	u32 detail_cu; /* the CU (on RDNA, the WGP) whose instructions are traced; or NO_INDEX */
	enum stream_verdict verdict;
	struct trace_status status; /* read after tracing stopped; unset with VERDICT_UNKNOWN */
	u64 buffer_size;	    /* as programmed, or 0 if unknown */
	enum stream_format format;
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
	SAMPLES_RESOLVED, /* what a runtime has decoded already: see decode/pc/sample_record.c */
	SAMPLE_FORMAT_COUNT,
};

#define SAMPLE_RECORD_SIZE 64

/* A batch of PC samples. The counts below cover this batch alone. */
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

/* As RGP numbers them. Others than these may occur. */
enum derived_unit {
	UNIT_PERCENT = 1,
	UNIT_CYCLES = 2,
	UNIT_BYTES = 4,
	UNIT_ITEMS = 5,
};

enum derived_level {
	DERIVED_GROUP,	   /* "Cache": has no values */
	DERIVED_COUNTER,   /* "L2 cache hit" */
	DERIVED_COMPONENT, /* "Requests" */
	DERIVED_LEVEL_COUNT,
};

struct derived_item {
	const char *name;
	const char *description;
	u32 unit;	     /* enum derived_unit */
	const u32 *children; /* indices among the next level's items */
	u32 child_count;
};

/* SPM data that a driver has already turned into rates and sizes. */
struct derived_set {
	u32 window;
	u32 interval; /* shader cycles */
	u32 sample_count;
	struct source source;
	u64 timestamp_offset; /* 8 bytes each */
	u64 value_offset;     /* doubles: those of each counter, then those of each component */
	const struct derived_item *items[DERIVED_LEVEL_COUNT];
	u32 counts[DERIVED_LEVEL_COUNT];
};

/* As RGP numbers them. Others than these may occur. */
enum queue_type {
	QUEUE_UNKNOWN,
	QUEUE_GRAPHICS,
	QUEUE_COMPUTE,
	QUEUE_DMA,
};

/* A queue of the program, whose driver timed its work. */
struct queue {
	u32 window;
	u64 id; /* the API's handle */
	u64 context;
	u8 type;   /* enum queue_type */
	u8 engine; /* RGP's number for the kind of hardware engine */
};

enum queue_event_kind {
	QUEUE_SUBMIT,
	QUEUE_SIGNAL,
	QUEUE_WAIT,
	QUEUE_PRESENT,
	QUEUE_EVENT_KIND_COUNT,
};

struct queue_event {
	u32 queue;
	enum queue_event_kind kind;
	u32 command_buffer; /* as the streams' markers number it */
	u32 submit_index;   /* among the command buffers of one submission */
	u64 frame;
	u64 api_id; /* the API's handle of the command buffer or semaphore */
	u64 time;
	u64 begin_timestamp, end_timestamp; /* only a submission has both */
};

/* A source file, as it was when the capture was made. */
struct source_copy {
	u32 origin;
	const char *path; /* as compiled */
	struct source source;
};

enum frame_kind {
	FRAME_PROGRAM, /* a function of the user's */
	FRAME_LIBRARY, /* one of ROCm, a framework or the system; or a gap, such as "[unknown]" */
	FRAME_RANGE,   /* of ROCTx */
	FRAME_KIND_COUNT,
};

#define UNKNOWN_FRAME_NAME "[unknown]"

/* A call on a CPU stack that launched a kernel, or a range around a launch. They form trees. */
struct host_frame {
	u32 outer; /* an earlier frame, or NO_INDEX */
	enum frame_kind kind;
	/* Among the capture's names. Without a line, the file is the binary; it may be empty. */
	u32 name, file;
	u32 line;
};

/* A batch of one process's launches on one GPU: see capture/launches.h. */
struct launch_set {
	u32 process;
	u32 device;
	struct source source;
	const u32 *names; /* those that it uses, as indices among the capture's */
	u32 name_count;
	u64 begin_time;	   /* of the earliest */
	const u32 *frames; /* as @names */
	u32 frame_count;
};

#define LOSSES_MAX 16

/* Data was lost before or while the capture was made. Only this record may be left to show it. */
struct loss {
	const char *text; /* the message that reported it */
};

/* All zeros is an empty list. */
struct losses {
	VEC(struct loss) list;
	struct pool texts;
};

/* Adds a copy of @text, unless the list has LOSSES_MAX already. Fails only with -ENOMEM. */
__must_check int losses_add(struct losses *losses, const char *text);
bool losses_hold(const struct losses *losses, const char *text);
void losses_free(struct losses *losses);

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
	VEC(struct derived_set) derived_sets;
	VEC(struct pipeline) pipelines;
	VEC(struct queue) queues;
	VEC(struct queue_event) queue_events;
	VEC(struct source_copy) source_copies;
	VEC(const char *) names; /* of launched kernels and of frames */
	VEC(struct host_frame) frames;
	VEC(struct launch_set) launch_sets;
	struct losses losses;
	struct pool pool;
	VEC(const char *) files; /* every file that was opened, so that no output replaces one */
};

void capture_free(struct capture *capture);

/* Drops the items added since @earlier was copied from @capture. @files is left as it is. */
void capture_rewind(struct capture *capture, const struct capture *earlier);

/* A time of 0 is one that is not known. */
static inline void keep_earliest(u64 *earliest, u64 time)
{
	if (time && (!*earliest || time < *earliest))
		*earliest = time;
}

/* Whether its status shows that the hardware did not write all of it. */
static inline bool stream_is_faulty(const struct stream *stream)
{
	return stream->verdict != VERDICT_UNKNOWN && stream->verdict != VERDICT_COMPLETE;
}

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

typedef int source_visitor(void *context, const struct source *source);

/* Calls @visit for the bytes of every item. Stops if that gives anything but 0. */
int capture_for_each_source(const struct capture *capture, source_visitor *visit, void *context);

/* Reads whatever has a checksum, and reports the damage. */
int capture_verify(const struct capture *capture, struct diag *diag);

/* Such as "never_written". */
const char *stream_verdict_name(enum stream_verdict verdict);
const char *queue_type_name(u32 type);	 /* "compute" */
const char *derived_unit_name(u32 unit); /* "percent", or empty */

/* Whether its values lie within its source, and every child exists. */
bool derived_set_fits(const struct derived_set *set);

/* Fills @set->sample_count values. @level is DERIVED_COUNTER or DERIVED_COMPONENT. */
int derived_read_values(const struct derived_set *set, enum derived_level level, u32 index,
			double *values, struct diag *diag);

#endif
