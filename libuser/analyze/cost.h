/* SPDX-License-Identifier: MIT */
/* What some code cost, and why. Every view of a profile sums these same figures. */
#ifndef ANALYZE_COST_H
#define ANALYZE_COST_H

#include "analyze/topdown.h"

/* Traces fill the first five, and PC samples the last two. */
struct cost {
	u64 hits;
	u64 latency; /* from the first attempt to completion */
	u64 stall;   /* of @latency: before the issue */
	u64 idle;    /* before the first attempt, after all that the wave had done */
	u64 exposed; /* the top-down's charge: cycles of a SIMD, where the above are cycles of waves */
	u64 samples; /* valid ones */
	u64 issued;  /* of @samples: the wave issued in that cycle. Only stochastic samples say. */
};

/* The time of waves, which the reasons divide among them. */
static inline u64 cost_cycles(const struct cost *cost)
{
	return cost->latency + cost->idle;
}

static inline void cost_add(struct cost *sum, const struct cost *cost)
{
	sum->hits += cost->hits;
	sum->latency += cost->latency;
	sum->stall += cost->stall;
	sum->idle += cost->idle;
	sum->exposed += cost->exposed;
	sum->samples += cost->samples;
	sum->issued += cost->issued;
}

/* Costliest first: by exposed cycles, then all cycles, then samples, then hits. */
int cost_compare(const struct cost *a, const struct cost *b);

/*
 * The states of the top-down, under the names that also serve for samples. Some are finer than the
 * buckets, while "executing" stands for the five pipes and "idle" for the gaps between instructions.
 */
enum reason {
	REASON_EXECUTING,
	REASON_WAIT_LOAD,
	REASON_WAIT_STORE,
	REASON_WAIT_LDS,
	REASON_WAIT_SCALAR,
	REASON_WAIT_EXPORT,
	REASON_WAIT_OTHER,
	REASON_BARRIER,
	REASON_STALL_ALU,
	REASON_STALL_MATRIX,
	REASON_STALL_MEMORY,
	REASON_STALL_LDS,
	REASON_STALL_SCALAR,
	REASON_ENDING,
	/* Only in traces. */
	REASON_IDLE,
	REASON_WAIT_UNKNOWN,
	/* Only in samples. */
	REASON_WAIT_COUNTER,
	REASON_STALL_PIPE,
	REASON_FETCH,
	REASON_DEPENDENCY,
	REASON_ARBITRATION,
	REASON_INTERNAL,
	REASON_SLEEP,
	REASON_UNKNOWN,
	REASON_COUNT,
};

/* The reasons in few enough groups for a line of a table, or the colours of a plot. */
enum reason_group {
	GROUP_EXECUTING,
	GROUP_MEMORY,
	GROUP_LDS,
	GROUP_BARRIER,
	GROUP_STALLED,
	GROUP_OTHER,
	GROUP_COUNT,
};

struct reason_info {
	const char *name;	 /* "wait_load": public for ever */
	const char *description; /* "waiting for vector memory loads" */
	enum reason_group group;
};

const struct reason_info *reason_info(enum reason reason);
const char *reason_group_name(enum reason_group group);

/* For a reason that holds a traced wave in an instruction. */
static inline enum bucket reason_bucket(enum reason reason)
{
	static const u8 buckets[REASON_COUNT] = {
		[REASON_WAIT_LOAD] = BUCKET_WAIT_MEMORY,
		[REASON_WAIT_STORE] = BUCKET_WAIT_MEMORY,
		[REASON_WAIT_LDS] = BUCKET_WAIT_LDS,
		[REASON_WAIT_SCALAR] = BUCKET_WAIT_SCALAR,
		[REASON_WAIT_EXPORT] = BUCKET_NOP,
		[REASON_WAIT_OTHER] = BUCKET_NOP,
		[REASON_BARRIER] = BUCKET_BARRIER,
		[REASON_STALL_ALU] = BUCKET_STALL_ALU,
		[REASON_STALL_MATRIX] = BUCKET_STALL_ALU,
		[REASON_STALL_MEMORY] = BUCKET_STALL_MEMORY,
		[REASON_STALL_LDS] = BUCKET_STALL_LDS,
		[REASON_STALL_SCALAR] = BUCKET_WAIT_SCALAR,
		[REASON_ENDING] = BUCKET_ENDING,
		[REASON_WAIT_UNKNOWN] = BUCKET_WAIT_UNKNOWN,
	};

	return buckets[reason];
}

/* A part of a cost. The parts of all reasons add up to cost_cycles(), exposed and samples. */
struct share {
	u64 cycles;
	u64 exposed;
	u64 samples;
};

static inline void share_add(struct share *sum, const struct share *share)
{
	sum->cycles += share->cycles;
	sum->exposed += share->exposed;
	sum->samples += share->samples;
}

static inline void share_subtract(struct share *rest, const struct share *share)
{
	rest->cycles -= share->cycles;
	rest->exposed -= share->exposed;
	rest->samples -= share->samples;
}

static inline struct share share_of(const struct cost *cost)
{
	return (struct share){ cost_cycles(cost), cost->exposed, cost->samples };
}

/* In the order of cost_compare(). */
int share_compare(const struct share *a, const struct share *b);

struct breakdown {
	struct share of[REASON_COUNT];
};

/* An instruction has only one or two of the reasons, so it keeps them as a chain in an array. */
struct reason_link {
	struct share share;
	enum reason reason;
	u32 next; /* an index plus 1; 0 ends the chain */
};

struct reason_links {
	struct reason_link *items;
	u32 count, capacity;
};

#define for_each_reason_link(link, links, first)                                                \
	for (typeof(*(links)->items) *link = (first) ? &(links)->items[(first)-1] : NULL; link; \
	     link = link->next ? &(links)->items[link->next - 1] : NULL)

void breakdown_add(struct breakdown *sum, const struct breakdown *breakdown);
struct share breakdown_group(const struct breakdown *breakdown, enum reason_group group);

/* The costliest, as for share_compare(); REASON_COUNT if all are 0. */
enum reason breakdown_main_reason(const struct breakdown *breakdown);

/* 0 if @whole is. */
static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Standard deviations that hold 95% of a normal distribution. */
#define Z_95 1.96

/* Half the width of the 95% confidence interval of percent_of(@samples, @total), in points. */
double sample_margin(u64 samples, u64 total);

#endif
