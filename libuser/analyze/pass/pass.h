/* SPDX-License-Identifier: MIT */
/*
 * The inside of profile_build(). Each stream is decoded once, by one thread, and its events go to
 * every analysis in the table of pass.c. An analysis sums into a state that belongs to the thread,
 * or into the place of the stream. At the end it joins those sums into the profile.
 */
#ifndef ANALYZE_PASS_PASS_H
#define ANALYZE_PASS_PASS_H

#include "analyze/pass/site_sums.h"
#include "base/serial_map.h"
#include "decode/pc/sample.h"

/* On RDNA, of a workgroup processor. */
#define SIMDS_PER_CU 4

#define HARDWARE_QUEUES 16 /* four micro engines of four pipes */

/* About what a launch, a dispatch or a region takes, from a compact array to the row of a table. */
#define COMPACT_ITEM_BYTES 64

/* These are in traced/traced.h. */
struct round;
struct wave_batch;

/* The waves of one dispatch in one stream. Times are the stream's cycles. */
struct stream_dispatch {
	u32 index; /* of its launch in the stream, or NO_INDEX */
	u32 event; /* how many RGP events came before it */
	u32 process;
	struct code_address kernel;
	u32 entry;     /* @kernel, in the site_sums of the worker that reads the stream */
	bool selected; /* by every filter but those of time and kernel */
	bool kernel_selected;
	u8 wave_size;
	struct trace_dispatch launch;

	u32 waves_alive;
	u64 begin, end; /* of the waves that the filter lets through */
	struct cost cost;
	u64 charged; /* @cost's exposed cycles, in parts of a cycle */

	/* PROFILE_WAVES */
	struct wave_sums waves;
	struct fill fill;
	u64 topdown_cycles;
	u64 traced_simd_cycles;
	u32 simds;
	u16 peak_waves;
	u8 traced_simds; /* a bit for each */
	u32 series;	 /* its place among those that waves.c has open, plus 1; or 0 */
};

/* Whether the filter let any of it through. */
static inline bool dispatch_counts(const struct stream_dispatch *dispatch)
{
	return dispatch->waves.seen || dispatch->cost.hits || dispatch->cost.exposed;
}

/* A region as one stream has it. A moment's @idle is the cycles up to then with no wave alive. */
struct stream_region {
	enum region_kind kind;
	const char *name;
	u64 id;
	u32 parent; /* or NO_INDEX */
	u32 depth;
	struct moment {
		u64 time, idle;
	} begin, end;
	struct cost cost;
	struct wave_sums waves;
	struct code_address kernel;
	bool has_kernel;
};

/* Sealed once the stream has been read. */
struct stream_sums {
	COMPACT(struct stream_dispatch) dispatches;
	COMPACT(struct stream_region) regions;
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
	COMPACT(struct sample_group) groups;
	struct profile_samples samples;
};

/* One thread's, numbered from 1, in blocks that never move. See traced/traced.h. */
struct outcomes {
	VEC(struct outcome *) blocks;
	u32 count;
	struct map index;		 /* of those that are not the first of their site */
	COMPACT(struct outcome) retired; /* no wave adds to these any more */
};

/* One thread of the pass. */
struct worker {
	struct pass *pass;
	struct trace_decoder *decoder;
	struct site_sums site_sums;
	VEC(u32) sites; /* for each of the decoder's sites, its index in @site_sums */
	struct outcomes outcomes;
	u32 sites_when_retired;		     /* in @site_sums, when it last retired its outcomes */
	struct index_builder *index_builder; /* PROFILE_INDEX, else NULL */

	/* The stream that it is reading: */
	u32 stream;
	const struct target *target;
	u32 step_shift; /* a wave can issue once in 1 << @step_shift cycles */
	struct stream_sums *sums;
	u64 first_cycle, end_cycle; /* that the filter lets through */
	u64 kept_bytes;		    /* that analyses hold for its dispatches and markers */
	u32 events;		    /* RGP events so far */
	u32 last_launches[HARDWARE_QUEUES];
	u32 wave_dispatch; /* in @sums: that of the wave which is beginning or ending */
	struct {
		u32 dispatch;
		struct traced_wave *wave; /* while it is alive, if the filter lets it through */
		bool had_insns;		  /* once it has ended */
	} tracks[TRACE_TRACKS];
};

/* Beside those of enum profile_part. */
#define PASS_CLOCK BIT(31)   /* the clock map is wanted, and is yet to be made */
#define PASS_LISTING BIT(30) /* the request has a list() */

struct pass {
	struct profile *profile;
	const struct profile_request *request;
	struct diag *diag; /* for the joins, which run in the caller's thread */
	u32 parts;
	bool stopped; /* by the request's list() */
	struct worker *workers;
	u32 worker_count;
	struct stream_sums *streams;
	struct set_sums *sets;
};

/*
 * Any of the functions may be NULL, and they fail only with -ENOMEM. A thread's @state starts as
 * zeros and is kept from stream to stream. The joined result must not depend on which thread read
 * which stream, so sums are whole numbers.
 */
struct pass_analysis {
	u32 parts;  /* enum profile_part: it runs if one of these is wanted */
	u32 events; /* BIT(kind) for each kind of event that it takes */
	size_t state_size;

	void (*begin_stream)(struct worker *worker, void *state);
	int (*take_event)(struct worker *worker, void *state, const struct trace_event *event);
	int (*take_batch)(struct worker *worker, void *state, const struct wave_batch *batch);
	int (*settle)(struct worker *worker, void *state, const struct round *round);
	int (*end_stream)(struct worker *worker, void *state);
	/* Between streams, after much new code: packs away what it holds for each instruction. */
	int (*retire)(struct worker *worker, void *state);
	/* @states is an array, with one for each of the pass's workers. */
	int (*join)(struct pass *pass, void *states);
	void (*free)(void *state);
};

extern const struct pass_analysis clock_analysis, counter_analysis, launch_analysis,
	traced_analysis, wave_analysis, topdown_analysis, loop_analysis, wait_analysis,
	barrier_analysis, listing_analysis, region_analysis, kernel_name_analysis,
	register_analysis, totals_analysis, scope_analysis, launch_record_analysis, index_analysis;

static inline bool profile_selects_process(const struct profile *profile, u32 process)
{
	const struct profile_filter *filter = &profile->filter;

	return !filter->pid_count ||
	       (process != NO_INDEX &&
		find_first(pid, filter->pids, filter->pid_count,
			   *pid == profile->capture->processes.items[process].pid));
}

static inline bool profile_selects_dispatch(const struct profile *profile, bool has_number,
					    u64 number)
{
	const struct profile_filter *filter = &profile->filter;

	return !filter->by_dispatch ||
	       (has_number && number >= filter->first_dispatch && number <= filter->last_dispatch);
}

static inline bool worker_selects_time(const struct worker *worker, u64 time)
{
	return time >= worker->first_cycle && time < worker->end_cycle;
}

/* NULL unless @wave is traced and alive, and the filter lets its dispatch through. */
static inline struct traced_wave *worker_wave(const struct worker *worker,
					      const struct trace_wave *wave)
{
	return wave->track == NO_TRACK ? NULL : worker->tracks[wave->track].wave;
}

/* The pointer lasts only until another of the stream's dispatches is asked for. */
static inline struct stream_dispatch *dispatch_at(const struct worker *worker, u32 index)
{
	return compact_at(&worker->sums->dispatches, index);
}

/* The dispatch of a wave that is beginning or ending. */
static inline struct stream_dispatch *wave_dispatch(const struct worker *worker)
{
	return dispatch_at(worker, worker->wave_dispatch);
}

/* Whether a wave that is ending passes every filter but that of kernels. */
static inline bool wave_is_selected(const struct worker *worker, const struct trace_wave *wave)
{
	return wave_dispatch(worker)->selected && wave->begin < worker->end_cycle &&
	       max(wave->end, wave->begin) >= worker->first_cycle;
}

/* Counts the cycles for which at least one wave was alive. */
struct presence {
	u32 alive;
	u64 since, until;
	u64 cycles;
};

static inline void presence_enter(struct presence *presence, u64 time)
{
	if (!presence->alive++)
		presence->since = presence->until = max(presence->until, time);
}

static inline void presence_leave(struct presence *presence, u64 time)
{
	presence->until = max(presence->until, time);
	if (presence->alive && !--presence->alive)
		presence->cycles += presence->until - presence->since;
}

static inline u32 hardware_queue(u32 me, u32 pipe)
{
	return (me * 4 + pipe % 4) % HARDWARE_QUEUES;
}

void worker_set_stream(struct worker *worker, const struct capture *capture, u32 stream);
void worker_free(struct worker *worker);

u32 worker_add_sites(struct worker *worker, u32 site);

/* The index in the worker's site_sums of one of its decoder's sites, or NO_INDEX without memory. */
static inline u32 worker_site(struct worker *worker, u32 site)
{
	return likely(site < worker->sites.count) ? worker->sites.items[site]
						  : worker_add_sites(worker, site);
}

/* Gives @site, and sees to it that the profile has it, even if it costs nothing. */
static inline u32 worker_name_site(struct worker *worker, u32 site)
{
	worker->site_sums.sites.items[site].named = true;
	return site;
}

/* From a worker's site_sums to the profile, once join_sites() has run. NO_INDEX if it is not there. */
u32 joined_site(const struct worker *worker, u32 site);
u32 joined_kernel(const struct worker *worker, u32 entry);

/* Markers repeat their names, so a text that was kept lately is not kept again. */
struct recent_texts {
	const char *texts[1024];
};

/* A copy that lasts as long as @pool, or NULL without memory. */
const char *keep_text(struct recent_texts *recent, struct pool *pool, const char *text);

/* Warns if a window holds fewer instructions than the runtime counted in it. */
int pass_check_totals(const struct pass *pass, struct diag *diag);

int pass_find_sample_zeros(struct pass *pass, struct diag *diag);
int pass_sum_samples(struct pass *pass, struct worker *worker, u32 set, struct diag *diag);

/* Gives a sample its reason. Those that were waiting get theirs at the end, with the load to blame. */
int explain_sample(struct site_sums *site_sums, u32 index, const struct sample *sample);
int explain_waiting_samples(struct site_sums *site_sums);

/*
 * In this order: all workers' sites go to the first one's sums, those that are named go to the
 * profile, and once they have their costs there, the kernels are summed.
 */
int merge_sites(struct pass *pass);
int join_sites(struct pass *pass);
void join_code(struct pass *pass);

int join_dispatches(struct pass *pass);

#endif
