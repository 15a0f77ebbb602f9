/* SPDX-License-Identifier: MIT */
/* How much of what happened a capture holds, and whether it can be trusted. */
#ifndef ANALYZE_HEALTH_H
#define ANALYZE_HEALTH_H

#include "analyze/counters.h"

struct health {
	/* From the index alone. */
	u64 trace_bytes;
	bool has_replays;
	u64 verdicts[VERDICT_COUNT]; /* streams with each */
	u64 covered_ns;		     /* inside the windows whose times are known */
	u64 uncovered_ns;	     /* between them */
	u64 probes, empty_probes, rejected_samples, dropped_samples;

	/* From decoding. */
	struct trace_summary trace; /* of all streams together */
	u64 cut_waves;		    /* incomplete, and not just by the edge of a window */
	u64 valid_samples, invalid_samples;
	u64 unplaced_samples; /* valid, with no code */
	u64 counter_samples;
	u64 wrapped_rings;

	/* From the caller. */
	bool damaged;	      /* its diag has heard of damage */
	bool only_launches;   /* it has their records, and no trace or sample */
	bool counters_unread; /* so that the capture cannot be called empty */
};

/* Fills the first part, and zeroes the rest. */
void health_init(struct health *health, const struct capture *capture);

/* Fills the first two parts, but for what only the counters can say, which the second adds. */
void health_of_profile(struct health *health, const struct profile *profile);
void health_add_counters(struct health *health, const struct counter_table *table);

/* Both, for a caller that needs no profile of its own. Damage goes to @diag as it is met. */
int health_scan(struct health *health, const struct capture *capture, struct code_cache *code,
		u32 threads, struct diag *diag);

/* Reports the losses that the index shows: each bad verdict with its remedy, dropped samples. */
void health_report_losses(const struct capture *capture, struct diag *diag);

/* What the kind of input cannot hold, and how to get it; NULL if it lacks nothing. */
const char *health_lack(const struct health *health);

/* The first reason why the capture is not whole, or NULL. */
const char *health_problem(const struct health *health);

/* Why a trace that saw waves holds none of their instructions, with the remedy; else NULL. */
const char *why_no_instructions(const struct health *health);

#endif
