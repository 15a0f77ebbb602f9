/* SPDX-License-Identifier: MIT */
/*
 * A program that is traced by its own runtime. This needs neither root nor the module:
 *
 *	via_prepare(), run @argv with @environment, via_collect()
 *
 * and via_close() whatever happened. While the command runs, call via_hear() if @listens, and
 * via_serve(). The runtime's files pass through a private folder.
 */
#ifndef RECORD_VIA_VIA_H
#define RECORD_VIA_VIA_H

#include "record/recorder.h"

#define DEFAULT_HOST_TRAP_RATE 1000
#define USEC_PER_SEC 1000000U

enum runtime_id {
	RUNTIME_ROCM,
	RUNTIME_MESA,
	RUNTIME_ROCPROFV3,
	RUNTIME_COUNT,
};

/*
 * A field that is 0 or NULL keeps the runtime's default. The request must outlive the struct via.
 */
struct via_request {
	enum runtime_id runtime;
	char *const *command;
	const char *command_line;
	const char *data_path; /* where the capture will go */
	/* For a route that writes that file itself: settles its name, just before it is created. */
	int (*claim)(void *context, struct capture *capture, const char **path, struct diag *diag);
	void *context;
	u32 events; /* a bit for each recorder_event */
	struct trace_options trace;
	u32 sample_rate;
	const char *kernel, *range;
	u64 skip, count;
	bool skip_given;
	bool no_stacks;
	u64 frame;
	const char *trigger;
	bool per_submit;
	u64 max_size;
	const char *const *extras; /* variables for Mesa, arguments for rocprofv3 */
	u32 extra_count;
};

static inline u32 via_events(const struct via_request *request)
{
	return request->events ?: BIT(EVENT_SQTT);
}

static inline u32 via_sample_interval_us(const struct via_request *request)
{
	return max(USEC_PER_SEC / (request->sample_rate ?: DEFAULT_HOST_TRAP_RATE), 1U);
}

struct word_list {
	VEC(char *) words;
};

/* What Mesa has said and written so far. */
struct mesa_progress {
	const char *trigger;
	time_t start;
	char line[1024];
	size_t line_length;
	bool enabled, overflowed, clocks_refused, cancelled;
	u64 announced, overwritten, over_cap;
	u64 bytes;
};

struct via {
	const struct via_request *request;
	struct word_list argv, environment; /* each ends with NULL */
	bool listens;			    /* via_hear() must get the command's standard error */
	char *folder;
	VEC(const char *) inputs; /* files or folders, to be read in this order */
	struct mesa_progress mesa;
	struct rocm_session *rocm;
	bool saved; /* the route has written the data file itself */
	struct pool pool;
	bool out_of_memory;
};

/* Why its runtime cannot do what @request asks, or NULL. */
const char *via_request_problem(const struct via_request *request);

int via_prepare(struct via *via, const struct via_request *request, struct diag *diag);

/* Takes the command's standard error as it comes, in any pieces. */
void via_hear(struct via *via, const char *bytes, size_t size, struct diag *diag);

/* Does what is due, in some 20 ms at most. False at once for a route that needs no such care. */
bool via_serve(struct via *via);

/* Asks for the next frame. */
int via_trigger(const struct via *via, struct diag *diag);

/*
 * Once the command has ended, merges its files into an empty @capture, which reads from them until
 * via_close(). -ENODATA, with the likely cause, if nothing was traced.
 */
int via_collect(struct via *via, struct capture *capture, struct diag *diag);

/* Removes the folder and all in it, unless @keep_files. Accepts one that is all zeros. */
void via_close(struct via *via, bool keep_files);

#endif
