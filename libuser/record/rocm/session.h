/* SPDX-License-Identifier: MIT */
/*
 * The recorder's side of the agent (see protocol.h). While the command runs, it answers the agents
 * in its processes, turns their logs into a capture, and appends that to the data file:
 *
 *	rocm_open(), rocm_serve() until the command has ended, rocm_finish()
 *
 * and rocm_close() whatever happened. It has no thread of its own.
 */
#ifndef RECORD_ROCM_SESSION_H
#define RECORD_ROCM_SESSION_H

#include <regex.h>

#include "base/map.h"
#include "capture/launches.h"
#include "code/cache.h"
#include "format/data/data.h"
#include "record/amdgpu/gpu.h"
#include "record/pm4/aql.h"
#include "record/via/via.h"

/* A GPU, or a partition of one, that some process has used. */
struct rocm_gpu {
	struct log_gpu identity;
	u32 device; /* in the capture; NO_INDEX if it is of an unknown kind */
	struct aql_plan
		plan;	/* for a kernel's first trace; has no engines if it cannot be traced */
	struct gpu gpu; /* not open if libdrm cannot reach it */
	amdgpu_context_handle context;
	bool clocks_fixed;

	/* It has one set of trace units, so one trace at a time. */
	struct rocm_trace *trace;
	int lock;	/* its render node, locked meanwhile against other recorders; or -1 */
	u64 busy_since; /* or 0 */
	u64 patience;	/* how long launches wait for that trace */
	u64 most_bytes; /* of VRAM for a trace, once an allocation has failed; else 0 */
};

/* From worst to best. */
enum trace_quality {
	QUALITY_NO_WAVE,
	QUALITY_CUT,  /* a buffer filled, or the hardware reported a fault */
	QUALITY_COLD, /* of the kernel's very first launch, whose code is in no cache yet */
	QUALITY_GOOD,
};

struct taken_trace {
	u32 window;
	enum trace_quality quality;
};

/* What is wanted of one kernel on one GPU in one process, however often its code is reloaded. */
struct rocm_choice {
	const char *name;
	bool matches; /* it is one of those to trace */
	struct aql_plan plan;
	u64 launches; /* that could have been traced, as far as the agent has told */
	u64 good, failures;
	VEC(struct taken_trace) traces;
	const char *obstacle; /* why a launch that was wanted went untraced; or NULL */
};

struct rocm_trace {
	struct rocm_process *process;
	struct rocm_gpu *gpu;
	struct rocm_choice *choice;
	struct aql_plan plan;
	bool cold, started;
	struct trace_packets packets;
	struct launch_record launch; /* all zeros until it has been logged */
	u32 logged_engines;
	struct {
		struct saved_status status;
		struct source source;
	} streams[AGENT_MAX_ENGINES];
};

struct rocm_code {
	struct source source; /* in the log */
	u64 base;
	u32 object; /* in the capture, which gets only the code that it needs; else NO_INDEX */
	bool hashed;
	struct hash hash;
};

struct rocm_kernel {
	const char *symbol;
	u32 code; /* or NO_INDEX */
	u64 first_time;
};

/* The program, or a library of it. */
struct rocm_module {
	struct log_module identity;
	const char *path;
	bool unreadable;
};

/* A call, as frames with no outer one: innermost first, and several where functions were inlined. */
struct rocm_place {
	const struct host_frame *frames;
	u32 frame_count;
};

/* One start of the runtime in one process. Its lists are numbered as in its log. */
struct rocm_process {
	u32 index; /* in the session, and in the capture */
	pid_t pid;
	const char *log_path;
	u64 read, freed;     /* how much of the log has been taken in, and given back to the disk */
	bool damaged, ended; /* the log is corrupt; it has its last record */
	u64 last_load_time;
	VEC(struct rocm_gpu *) gpus;
	VEC(struct rocm_code) code;
	VEC(struct rocm_kernel) kernels;
	VEC(struct rocm_module) modules;
	VEC(struct rocm_place) places;
	VEC(u32) stacks, ranges; /* the innermost frame of each, in the capture */
};

/* A connection from an agent. */
struct rocm_call {
	int fd;
	pid_t pid;
	struct rocm_process *process;
	struct launch_question question;
	u64 waiting_since; /* for its GPU; or 0 */
	struct rocm_trace *trace;
};

struct rocm_session {
	const struct via_request *request;
	const char *folder;
	struct diag *diag;
	char socket_name[64];
	int listener;
	VEC(struct rocm_call) calls;
	VEC(struct rocm_process *) processes;
	VEC(struct rocm_gpu *) gpus;

	bool has_pattern;
	regex_t kernel_pattern;
	struct code_cache *names; /* only for its helper, which finds names */
	VEC(struct rocm_choice *) choices;
	struct map choice_by_identity;

	struct capture capture;
	/* From the first launch on. */
	const char *path;
	struct data_writer *writer;
	struct launch_writer launch_writer;
	u64 launches, flush_time;
	u64 trace_bytes;
	int error; /* the first failure, which ends the recording */
	char error_text[DIAG_TEXT_MAX];
	struct pool pool;
};

/* session.c. @request, @folder and @diag must outlast it. */
int rocm_open(struct rocm_session **opened, const struct via_request *request, const char *folder,
	      struct diag *diag);
/* Waits for some 20 ms at most. A failure stops the agents, and rocm_finish() gives it. */
void rocm_serve(struct rocm_session *session);
/* Completes the data file. There is none if no kernel was launched, which is no failure. */
int rocm_finish(struct rocm_session *session);
/* Accepts NULL. */
void rocm_close(struct rocm_session *session);
/* Reports damage now, and keeps it for whoever reads the capture. */
__printf(2, 3) int rocm_lose(struct rocm_session *session, const char *format, ...);

/* calls.c */
int rocm_listen(struct rocm_session *session);
/* Gives how many things happened, or a negative errno. */
int rocm_take_calls(struct rocm_session *session, int timeout_ms);
void rocm_hang_up(struct rocm_session *session);

/* choice.c */
int rocm_find_choice(struct rocm_session *session, struct rocm_process *process,
		     const struct launch_question *question, struct rocm_choice **choice);
/* How many launches to let by before the next trace, the present one included; or UINT64_MAX. */
u64 rocm_launches_to_pass(const struct rocm_session *session, const struct rocm_choice *choice);
/* Judges the trace that has just become the capture's last window, and plans the kernel's next. */
int rocm_judge_trace(struct rocm_session *session, const struct rocm_trace *trace);
/* Sets @kept for the windows of each kernel's best traces, and warns of kernels that lack any. */
void rocm_keep_best(struct rocm_session *session, bool *kept);

/* frames.c. Each takes a record of the log, and gives -EBADMSG or -ENOMEM without a message. */
int rocm_add_module(struct rocm_session *session, struct rocm_process *process,
		    const struct log_module *identity, const char *path);
int rocm_add_place(struct rocm_session *session, struct rocm_process *process,
		   const struct log_place *place, const char *names, size_t size);
int rocm_add_stack(struct rocm_session *session, struct rocm_process *process, const u32 *places,
		   size_t count);
int rocm_add_range(struct rocm_session *session, struct rocm_process *process, u32 outer,
		   const char *name);
int rocm_find_frames(struct rocm_session *session, const struct rocm_process *process,
		     const struct log_launch *logged, struct launch_record *launch);

/* gpus.c */
int rocm_find_gpu(struct rocm_session *session, const struct log_gpu *identity,
		  struct rocm_gpu **gpu);
/* False if its trace units are taken. */
bool rocm_claim_gpu(struct rocm_gpu *gpu);
void rocm_release_gpu(struct rocm_gpu *gpu);
void rocm_close_gpu(struct rocm_gpu *gpu);

/* log.c */
int rocm_read_log(struct rocm_session *session, struct rocm_process *process);
/* Once all that has been read is in the data file, gives its room on the disk back. */
void rocm_trim_log(struct rocm_process *process);
/* Adds the code of kernel @index to the capture, unless it is there. */
int rocm_need_code(struct rocm_session *session, struct rocm_process *process, u32 index);

/* trace.c */
/* The caller has claimed the GPU. Gives the VRAM that the trace needs in @data_bytes. */
int rocm_begin_trace(struct rocm_session *session, struct rocm_call *call,
		     struct rocm_choice *choice, u64 *data_bytes);
/* Adds it to the capture if it is whole, releases the GPU, and frees it. */
int rocm_end_trace(struct rocm_session *session, struct rocm_trace *trace);

#endif
