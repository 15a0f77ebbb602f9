/* SPDX-License-Identifier: MIT */
/*
 * The inside of profile_build(). Threads sum by instruction into site_sums of their own, and leave
 * what belongs to one stream or sample set in its own place. Those are then joined in order.
 */
#ifndef ANALYZE_PASS_PASS_H
#define ANALYZE_PASS_PASS_H

#include "analyze/pass/site_sums.h"
#include "analyze/pass/tally.h"

/* The waves of one dispatch in one stream. Times are the stream's cycles. */
struct stream_dispatch {
	u32 dispatch; /* its index in the stream, or NO_INDEX */
	u32 event;    /* how many RGP events came before it */
	u32 process;
	struct code_address kernel;
	bool selected; /* by every filter but those of time and kernel */
	bool kernel_selected;
	struct trace_dispatch launch;
	u8 wave_size;

	struct cost cost;
	struct wave_sums waves;
	u64 begin, end;
	u64 idle_at_begin, idle_at_end; /* the stream's cycles with no wave so far */
	u64 traced_simd_cycles;
	u32 simds;
	u32 peak_waves;
	struct series alive;
};

/* Whether the filter let any of it through. */
static inline bool run_counts(const struct stream_dispatch *run)
{
	return run->waves.seen || run->cost.hits;
}

/* A region as one stream has it. */
struct stream_region {
	enum region_kind kind;
	const char *name;
	u64 id;
	u32 parent; /* or NO_INDEX */
	u32 depth;
	u64 begin, end;
	u64 idle_at_begin, idle_at_end;
	struct cost cost;
	struct wave_sums waves;
	struct code_address kernel;
	bool has_kernel;
};

struct stream_sums {
	VEC(struct stream_dispatch) runs;
	VEC(struct stream_region) regions;
	struct pool names;
};

/* The samples of one set that share a process, a dispatch and a kernel. */
struct sample_group {
	u32 process;
	bool has_dispatch;
	u32 dispatch;
	u16 doorbell;
	struct code_address kernel;
	struct cost cost;
	u64 first_ns, last_ns;
};

struct set_sums {
	VEC(struct sample_group) groups;
	struct profile_samples samples;
};

struct worker {
	struct trace_decoder *decoder;
	struct tally tally;
	struct site_sums site_sums;
	VEC(u32) sites;		      /* its index in @site_sums, for each of the decoder's */
	struct map owners;	      /* the process that loaded an object, by origin and object */
	struct wave_tracker *tracker; /* see trace.c */
};

struct pass {
	struct profile *profile;
	const struct profile_request *request;
	u32 parts;
	bool has_clock_map; /* already, because a filter needs it */
	bool *selected_processes;
	struct worker *workers;
	u32 worker_count;
	struct stream_sums *streams;
	struct set_sums *sets;
};

/* Whether more is wanted than the tally gives. */
static inline bool pass_follows_waves(const struct pass *pass)
{
	return pass->parts || profile_filter_is_set(&pass->request->filter);
}

static inline bool pass_makes_clock_map(const struct pass *pass)
{
	return (pass->parts & PROFILE_WAVES) && !pass->has_clock_map;
}

static inline bool pass_selects_process(const struct pass *pass, u32 process)
{
	return !pass->request->filter.pid_count ||
	       (process != NO_INDEX && pass->selected_processes[process]);
}

static inline bool pass_selects_dispatch(const struct pass *pass, bool has_number, u64 number)
{
	const struct profile_filter *filter = &pass->request->filter;

	return !filter->by_dispatch ||
	       (has_number && number >= filter->first_dispatch && number <= filter->last_dispatch);
}

int pass_follow_stream(struct pass *pass, struct worker *worker, u32 stream, struct diag *diag);
void wave_tracker_free(struct wave_tracker *tracker);

int pass_find_sample_zeros(struct pass *pass, struct diag *diag);
int pass_sum_samples(struct pass *pass, struct worker *worker, u32 set, struct diag *diag);

/* Each adds to the profile, in this order, and fails only with -ENOMEM. */
int join_code(struct pass *pass, struct site_sums *site_sums);
int join_dispatches(struct pass *pass);
int join_regions(struct pass *pass);

#endif
