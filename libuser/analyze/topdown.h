/* SPDX-License-Identifier: MIT */
/*
 * The top-down gives every cycle of a dispatch, on every SIMD with a traced wave, to one bucket:
 * to a busy unit, else to what the resident waves were doing, else to "empty". So the buckets sum
 * to the kernel's time. docs/internals/analysis.md has the rules.
 */
#ifndef ANALYZE_TOPDOWN_H
#define ANALYZE_TOPDOWN_H

#include "base/util.h"

/* What executes an instruction. The first five are pipes, and a busy one hides those after it. */
enum unit {
	UNIT_MATRIX,
	UNIT_VALU,
	UNIT_LDS,
	UNIT_VMEM,
	UNIT_SCALAR,
	UNIT_WAIT,
	UNIT_NOP,
	UNIT_BARRIER,
	UNIT_END,
	UNIT_COUNT,
};

#define PIPE_UNITS (UNIT_SCALAR + 1)

enum bucket {
	/* A pipe was busy. These have the numbers of their units. */
	BUCKET_MATRIX,
	BUCKET_VALU,
	BUCKET_LDS,
	BUCKET_VMEM,
	BUCKET_SCALAR,
	/* The states of a wave between two instructions. */
	BUCKET_LAUNCH,
	BUCKET_BRANCH,
	BUCKET_DEPENDENCY,
	/* The states of a wave in an instruction. */
	BUCKET_STALL_MEMORY,
	BUCKET_STALL_LDS,
	BUCKET_STALL_ALU,
	BUCKET_WAIT_MEMORY,
	BUCKET_WAIT_LDS,
	BUCKET_WAIT_SCALAR,
	BUCKET_WAIT_UNKNOWN,
	BUCKET_NOP,
	BUCKET_BARRIER,
	BUCKET_ENDING,

	BUCKET_EMPTY,
	BUCKET_COUNT,
};

/* Buckets that have the same remedies. */
enum bound {
	BOUND_MATRIX,
	BOUND_VALU,
	BOUND_MEMORY,
	BOUND_LDS,
	BOUND_ISSUE,
	BOUND_STARTUP,
	BOUND_BARRIER,
	BOUND_SLEEP,
	BOUND_EMPTY,
	BOUND_UNKNOWN,
	BOUND_COUNT,
};

struct bucket_info {
	const char *name; /* "wait_memory": public for ever */
	const char *description;
	enum bound bound;
};

const struct bucket_info *bucket_info(enum bucket bucket);
const char *unit_name(enum unit unit);	  /* "valu" */
const char *bound_name(enum bound bound); /* "memory" */

/* In SIMD cycles. All zeros if no wave was traced. */
struct topdown {
	u64 cycles; /* the sum of the buckets */
	u64 buckets[BUCKET_COUNT];
	u64 pipes[PIPE_UNITS]; /* for which each was busy, hidden by another or not */
};

u64 topdown_bound_cycles(const struct topdown *topdown, enum bound bound);

#define VERDICT_BOUNDS 3

/* What limits a kernel: a pipe that is nearly full, or else the largest groups of buckets. */
struct topdown_verdict {
	bool is_pipe;
	u32 count; /* 0 if no group is large enough to be called the bound */
	struct {
		enum bound bound;
		u64 cycles;
	} bounds[VERDICT_BOUNDS];
};

struct topdown_verdict topdown_verdict(const struct topdown *topdown);

#endif
