/* SPDX-License-Identifier: MIT */
/*
 * A profile is a capture summed up: one pass over every thread trace and PC sample, shared among
 * threads. Code is identified by its content and address, so the ranks of a job merge and two
 * builds of a kernel do not. The result is the same for any number of threads. Its size follows
 * the code that ran; dispatches and regions, of which there may be millions, are kept compact.
 *
 * Items refer to each other by index. Views that need more than sums are made from a profile:
 * lines.h, flow.h, occupancy.h, queues.h and diff.h. Counters have their own, in counters.h.
 */
#ifndef ANALYZE_PROFILE_H
#define ANALYZE_PROFILE_H

#include <regex.h>

#include "analyze/calls.h"
#include "analyze/clock_map.h"
#include "analyze/cost.h"
#include "analyze/series.h"
#include "base/compact.h"
#include "base/map.h"

/* The last two come with every request, unless it is for PROFILE_COUNTERS alone. */
enum profile_part {
	PROFILE_REASONS = BIT(0),   /* breakdowns and blame */
	PROFILE_WAVES = BIT(1),	    /* wave sums, dispatches, processes, top-downs and the clocks */
	PROFILE_OCCUPANCY = BIT(2), /* waves over time; implies PROFILE_WAVES */
	PROFILE_MARKERS = BIT(3),   /* regions; implies PROFILE_WAVES */
	PROFILE_LOOPS = BIT(4),	    /* implies PROFILE_WAVES */
	PROFILE_BARRIERS = BIT(5),  /* implies PROFILE_WAVES */
	PROFILE_WAITS = BIT(6),
	PROFILE_REGISTERS = BIT(7), /* live registers, for which the code is disassembled */
	PROFILE_COSTS = BIT(8),	    /* sites and kernels, with their costs */
	PROFILE_COUNTERS = BIT(9),  /* gfx9's in-trace counters */
	/* With PROFILE_WAVES: what only launch records show, and no trace or sample. */
	PROFILE_LAUNCHED = BIT(10), /* such kernels */
	PROFILE_UNTRACED = BIT(11), /* such dispatches; needs PROFILE_LAUNCHED */
	PROFILE_CALLS = BIT(15),    /* all launches by their callers; needs PROFILE_LAUNCHED */
	PROFILE_INDEX = BIT(16),    /* see index/index.h; implies PROFILE_WAVES */
	PROFILE_SEARCH = BIT(17),   /* with PROFILE_INDEX: it will be searched, or read often */
};

/* All zeros lets everything through. What is set must all hold. */
struct profile_filter {
	/*
	 * Waves that start in a chosen kernel, and such code. The pass goes by the entries if they
	 * are set, else by the pattern, which a symbol or demangled name must match.
	 */
	const char *kernel;	       /* as the user gave it */
	const regex_t *kernel_pattern; /* NULL if that is no regular expression */
	const struct map *kernel_entries;
	const u32 *pids;
	u32 pid_count;
	bool by_dispatch;
	u64 first_dispatch, last_dispatch;
	/* Instructions first tried, and samples taken, in this time; waves that are alive in it. */
	bool by_time;
	u64 begin_ns, end_ns;
};

static inline bool profile_filter_is_set(const struct profile_filter *filter)
{
	return filter->kernel || filter->pid_count || filter->by_dispatch || filter->by_time;
}

/* An executed instruction, with what the pass made of it. */
struct listed_insn {
	u32 stream;
	const struct trace_wave *wave; /* as it began */
	const struct trace_insn *insn;
	struct code_address address;
	struct code_address kernel; /* the entry of its wave's */
	u32 workgroup; /* counted among its dispatch's on the traced CU; NO_INDEX if not known */
	enum unit unit;
	/* The wave was in @gap from the end of its last state, or from its begin, and then in @state. */
	enum bucket gap, state;
	u64 exposed; /* rounded so that the sum is right; a wave's last has that of its ending too */
};

struct profile_request {
	u32 parts; /* enum profile_part */
	struct profile_filter filter;
	u32 threads;	   /* 0: one for each CPU */
	u64 segment_bytes; /* PROFILE_INDEX; 0: to suit the capture */
	/*
	 * If set, it is given each instruction that the filter lets through, stream by stream and in the
	 * decoder's order, until it gives false. Then one thread works, and the profile stays empty.
	 */
	bool (*list)(void *context, const struct listed_insn *listed);
	void *context;
};

/* Every wave of a traced engine is seen; only those of one CU or SIMD are traced. */
struct wave_sums {
	u64 seen;
	u64 traced;	/* with at least one instruction */
	u64 incomplete; /* the trace does not hold all of their life */
	u64 cycles;	/* from begin to end, over all that were seen */
	u64 traced_cycles;
};

static inline void wave_sums_add(struct wave_sums *sum, const struct wave_sums *waves)
{
	sum->seen += waves->seen;
	sum->traced += waves->traced;
	sum->incomplete += waves->incomplete;
	sum->cycles += waves->cycles;
	sum->traced_cycles += waves->traced_cycles;
}

/* The mean life of the traced waves over that of all; NAN if none was traced. */
static inline double waves_typical(const struct wave_sums *waves)
{
	return (double)waves->traced_cycles * (double)waves->seen /
	       ((double)waves->traced * (double)waves->cycles);
}

/* Whether they differ so much that what their instructions say may not hold for the others. */
static inline bool waves_are_untypical(const struct wave_sums *waves)
{
	return waves_typical(waves) < 0.8 || waves_typical(waves) > 1.25;
}

/* Over each dispatch, and each SIMD that ran any of its waves. */
struct fill {
	u64 cycles;	     /* of the dispatch's span on the SIMD's engine */
	u64 occupied_cycles; /* with a wave of it */
	u64 tail_cycles;     /* after its last one; perfect balance wins back about this much */
};

/*
 * An instruction that ran, was sampled, or is blamed for a wait that was. Those with no address
 * share one site, the last.
 */
struct profile_site {
	struct code_address address;
	struct insn insn;
	/* PROFILE_REGISTERS: the most before it, if its kernel's longest traced wave ran it. */
	u16 live_registers;
	bool has_live_registers;
	/* PROFILE_REASONS. Most have one reason, so that of all that @reasons leaves takes no link. */
	u8 rest_reason; /* REASON_COUNT if nothing is left */
	u32 reasons;	/* see site_reasons() */
	u32 blamed;	/* see site_blamed() */
	u32 kernel;
	struct cost cost;
	u64 taken; /* of a branch, in traces */
};

/* The time of a wait in which one load or store was its critical access. Both index the sites. */
struct profile_blame {
	u32 wait;
	u32 access;
	struct share share;
};

/* VGPRs and AGPRs, along the path of a kernel's longest traced wave. */
struct register_pressure {
	bool known;
	u16 peak;			  /* live at once */
	u16 touched;			  /* read or written */
	struct code_address peak_address; /* before which the peak was first reached */
};

/* The part of a kernel's top-down that is charged to one instruction, in one bucket. */
struct profile_charge {
	u32 kernel; /* whose waves ran it; the site's own may be a function that they called */
	u32 site;
	enum bucket bucket;
	u64 cycles;
};

/* What can limit a loop: one of the pipes, or the rate at which a single wave issues. */
#define LIMIT_ISSUE PIPE_UNITS
#define LIMIT_COUNT (LIMIT_ISSUE + 1)

static inline const char *limit_name(u32 limit)
{
	return limit == LIMIT_ISSUE ? "issue" : unit_name(limit);
}

/* A trip is timed from a wave's visit of the head to the next, if a backward branch led there. */
struct profile_loop {
	u32 kernel;	 /* whose waves ran it */
	u32 head, latch; /* sites; the latch is the furthest branch back to the head */
	u64 trips;
	u64 median_cycles;
	/* Sums over the trips. Bytes count every lane, so they are an upper bound. */
	u64 cycles;
	u64 insns[UNIT_COUNT];
	u64 lds_bytes, vmem_bytes;
	double at_once;		    /* waves of a SIMD that were in the loop together */
	double floors[LIMIT_COUNT]; /* the least cycles of a trip that each allows */
	u32 limit;		    /* the largest of those, which is the ideal trip */
};

/* An episode is one barrier of one workgroup. Only gfx9 traces all the waves of a workgroup. */
struct barrier_sums {
	u64 episodes;
	u64 rejected;	/* their waves did not leave together, so they are in no sum */
	u64 cycles;	/* that waves spent at barriers */
	u64 own_cycles; /* of those in episodes: after the last wave had come */
};

/*
 * The cycles that other waves waited while the late one ran from one barrier to the next. Where the
 * late wave is not seen, they are all the cycles at @site, and @states is empty.
 */
struct profile_barrier {
	u32 kernel;
	u32 from; /* a site; NO_INDEX for the wave's start, or where it is not seen */
	u32 site;
	u64 cycles;
	u64 states[BUCKET_COUNT]; /* @cycles, by what the late wave was doing */
};

/* A wait for vector loads, counting the times that it retired any. */
struct profile_wait {
	u32 site;
	u32 load; /* the youngest that it retired, most often */
	u64 waits;
	u64 blocked; /* of @waits: the load was not done yet */
	u64 lead;    /* the median, from the load's issue to the wait's begin */
	/* From the load's issue to the end of a blocked wait. Too high if few were blocked. */
	u64 latency_p50, latency_p90;
};

/* The steps in a kernel's shape. */
#define PROFILE_SHAPE_STEPS 32

/*
 * A symbol of a code object. As in perf, a function that was called and not inlined has its own
 * entry, with no waves. Code outside every symbol has one for each object, and what has no address
 * has one too.
 */
struct profile_kernel {
	struct code_address entry;
	const char *symbol; /* as in the file; NULL if there is none */
	const char *name;   /* demangled; of a shader, the debug label around its launch */
	const char *label;  /* @name, until labelled_profile_build() makes it short and unique */
	u32 variant;	    /* counts from 1 the kernels that have this name */
	struct register_pressure registers; /* PROFILE_REGISTERS */
	u32 first_site, site_count;
	struct cost cost;
	struct breakdown reasons; /* PROFILE_REASONS */
	u64 matrix_cycles;	  /* for which its instructions kept matrix pipes busy */

	/* PROFILE_WAVES. The dispatch figures are sums. */
	struct wave_sums waves;
	u32 dispatches;
	u64 dispatch_cycles;
	u64 dispatch_ns;
	u64 longest_cycles;
	u64 launches, launch_ns; /* traced or not, by the runtime's records where there are any */
	double time_percent;	 /* its share of the GPU time, by which kernels are ranked */
	u64 traced_simd_cycles;	 /* for which SIMDs held a traced wave of it */
	u64 used_simd_cycles;	 /* each dispatch's length, times the SIMDs that had waves of it */
	u32 peak_waves;		 /* on one SIMD at once, other kernels' included */
	u32 longest_dispatch;	 /* or NO_INDEX */
	u32 simds;		 /* the most that one dispatch used, on the traced engines */
	struct fill fill;
	struct topdown topdown;	      /* called functions included */
	struct barrier_sums barriers; /* PROFILE_BARRIERS */

	/* PROFILE_OCCUPANCY: mean waves on a SIMD, from the start of a dispatch to its end. */
	double shape[PROFILE_SHAPE_STEPS];
};

/*
 * One launch, over all engines. Waves whose launch the trace does not show, such as those of
 * draws, are gathered by window and kernel into dispatches with no number.
 */
struct profile_dispatch {
	bool numbered;
	u64 number; /* the runtime's, where a file name or a sample gives it; else counted */
	u32 origin;
	u32 device;
	u32 window;  /* NO_INDEX if no trace shows it */
	u32 process; /* or NO_INDEX */
	u32 kernel;
	struct cost cost; /* called functions included */
	struct wave_sums waves;
	/* From the first wave's begin to the last one's end, on the engine that took longest. */
	u64 cycles;
	u64 duration_ns;
	u64 begin_ns;
	enum clock_basis basis; /* the worst of its streams' */
	u32 engines, simds;	/* that had waves of it */
	/* Sums over those engines of a wave's mean life there, and of its square. */
	double engine_means, engine_squares;
	/* As launched; 0 if not known. */
	u32 group_size[3];
	u32 rsrc1, rsrc2;
	u8 wave_size;
	u8 me, pipe; /* the hardware queue, if it has a number */

	/* From its launch record. */
	bool is_recorded;
	u32 launched_kernel; /* names it even where @kernel has no code; or NO_INDEX */
	u64 launch_ns, work_items;
};

struct profile_process {
	u32 process; /* NO_INDEX: it cannot be told whose */
	struct cost cost;
	struct wave_sums waves;
};

enum region_kind {
	REGION_COMMAND_BUFFER,
	REGION_LABEL,
	REGION_EVENT, /* a draw, dispatch or copy */
	REGION_BARRIER,
	REGION_UNMARKED, /* the waves of a window that follow no event */
	REGION_SCOPE,	 /* ROCm's device markers, which each wave writes for itself */
	REGION_POINT,
	REGION_KIND_COUNT,
};

/* A stretch of a frame that RGP markers name. Its figures include the regions inside it. */
struct profile_region {
	enum region_kind kind;
	const char *name;
	u64 id;
	u32 window;
	u32 place;  /* among the window's regions */
	u32 depth;  /* the regions around it */
	u32 kernel; /* that an event launched, or NO_INDEX */
	struct cost cost;
	struct wave_sums waves;
	/* From its marker until it and its waves have ended, on the engine that took longest. */
	u64 begin_ns;
	u64 duration_ns;
	u64 idle_ns;		  /* of that: even the busiest engine had no wave */
	u64 visits, visit_cycles; /* of a scope or point, which has no cost, waves or idle time */
};

struct profile_samples {
	u64 valid; /* whether or not the filter let them through */
	u64 invalid;
	u64 with_reason; /* of those let through: stochastic ones, which say why a wave stalled */
};

/* Counters that gfx9 samples together into its trace. Only the filter of time applies. */
struct counter_bank {
	u64 samples;
	u64 sums[TRACE_BANK_COUNTERS];
};

struct profile {
	const struct capture *capture;
	struct code_cache *code;
	struct profile_filter filter; /* as in the request */

	struct cost total;
	struct breakdown reasons; /* PROFILE_REASONS */
	struct wave_sums waves;	  /* PROFILE_WAVES */

	VEC(struct profile_site) sites;	    /* by kernel, then address */
	VEC(struct profile_kernel) kernels; /* by object, then address */
	struct reason_links reason_links;
	VEC(struct share) blamed;
	VEC(struct profile_blame) blames;     /* by wait, then costliest first */
	VEC(struct profile_charge) charges;   /* PROFILE_WAVES; by kernel, then largest first */
	VEC(struct profile_loop) loops;	      /* by kernel, then the most cycles first */
	VEC(struct profile_barrier) barriers; /* likewise */
	VEC(struct profile_wait) waits;	      /* by site */
	COMPACT(struct profile_dispatch) dispatches; /* by window, then launch */
	VEC(struct profile_process) processes;
	COMPACT(struct profile_region) regions; /* in time order, each before those inside it */
	u64 launches;				/* recorded ones that the filter lets through */
	u32 launched_only; /* PROFILE_LAUNCHED: so many kernels come last, with no code */
	struct counter_bank banks[TRACE_BANKS];
	struct profile_calls calls; /* PROFILE_CALLS */

	/* What the capture held, whatever the filter. */
	struct trace_summary *summaries; /* for each stream */
	bool has_shader_labels;		 /* some kernel's name is a debug label */
	struct profile_samples samples;
	struct clock_map clock_map; /* PROFILE_WAVES */
	u64 *sample_zeros; /* PROFILE_WAVES: for each origin, the samples' time that is time 0 */

	struct series *alive; /* PROFILE_OCCUPANCY: for each stream; see occupancy_over_time() */
	struct trace_index *index; /* PROFILE_INDEX */
	struct pool pool;
};

/* Damage is reported through @diag and costs only itself. Leaves @profile fit to free. */
int profile_build(struct profile *profile, const struct capture *capture, struct code_cache *code,
		  const struct profile_request *request, struct diag *diag);
void profile_free(struct profile *profile);

/* Whether a trace or a sample shows it. */
static inline bool kernel_was_seen(const struct profile_kernel *kernel)
{
	return kernel->site_count || kernel->waves.seen;
}

/* PROFILE_REASONS: the time of the waits for a load or store. */
static inline struct share site_blamed(const struct profile *profile,
				       const struct profile_site *site)
{
	return site->blamed ? profile->blamed.items[site->blamed - 1] : (struct share){ 0 };
}

/* PROFILE_REASONS: how the time of @site divides, and one part of that. */
struct breakdown site_reasons(const struct profile *profile, const struct profile_site *site);
struct share site_share(const struct profile *profile, const struct profile_site *site,
			enum reason reason);

/* REASON_COUNT if it has none. */
enum reason site_main_reason(const struct profile *profile, const struct profile_site *site);

/* All zeros if it has none. */
struct profile_dispatch profile_longest_dispatch(const struct profile *profile,
						 const struct profile_kernel *kernel);

/* The kernel or site at exactly this address, or NO_INDEX. */
u32 profile_find_kernel(const struct profile *profile, struct code_address entry);
u32 profile_find_site(const struct profile *profile, struct code_address address);

struct sample;

/* Whether a sample of @set passes every filter but that of kernels. */
bool profile_selects_sample(const struct profile *profile, u32 set, const struct sample *sample);

/* The blame of the wait at @site, costliest first; *@count may be 0. */
const struct profile_blame *profile_blame_of(const struct profile *profile, u32 site, u32 *count);

/* Goes through one kernel's charges, loops or barriers. */
#define for_each_of_kernel(item, vec, index) vec_for_each_with(item, vec, kernel, index)

/* What the late wave mostly did; BUCKET_COUNT if it was not seen. */
enum bucket barrier_late_state(const struct profile_barrier *barrier);

/* Over the streams that had waves and a basis no worse than @worst. Needs PROFILE_WAVES. */
struct mean_clock {
	double shader_hz;	/* NAN if there is none */
	enum clock_basis basis; /* the worst among them */
};

struct mean_clock profile_mean_clock(const struct profile *profile, enum clock_basis worst);

/* How busy the matrix pipes of the traced SIMDs were while they held its waves, in percent. */
static inline double kernel_matrix_percent(const struct profile_kernel *kernel)
{
	return percent_of(min(kernel->matrix_cycles, kernel->traced_simd_cycles),
			  kernel->traced_simd_cycles);
}

const char *region_kind_name(enum region_kind kind);

#endif
