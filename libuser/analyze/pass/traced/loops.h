/* SPDX-License-Identifier: MIT */
/* The sums that loops.c makes of each loop's timed trips, and loop_floors.c puts in the profile. */
#ifndef ANALYZE_PASS_TRACED_LOOPS_H
#define ANALYZE_PASS_TRACED_LOOPS_H

#include "analyze/pass/traced/traced.h"
#include "base/histogram.h"

struct totals {
	u64 insns[UNIT_COUNT];
	u64 cycles[UNIT_COUNT];
	u64 bytes[UNIT_COUNT]; /* a wave's are for one lane, and a loop's for all */
};

struct stretch {
	u64 begin, end;
};

struct loop_simd {
	u32 stream; /* counted from 1; what follows is of that one */
	u64 first_tag;
	u64 forgotten;		       /* the end of the last stretch that was dropped */
	VEC(struct stretch) stretches; /* in order, and apart */
};

struct loop {
	u32 kernel, head, latch; /* in the worker's site_sums; when joined, in the profile */
	u64 cycles;
	u64 simd_cycles;
	u64 issue_cycles;
	struct totals totals;
	u64 unmeasured[PIPE_UNITS]; /* the cycles in @totals whose overlaps are not known */
	u64 busy[PIPE_UNITS]; /* the union of the rest; matrix work queues, and has no overlaps */
	struct histogram lengths;
	struct loop_simd simds[SIMDS_PER_CU];
};

struct loop_table {
	struct map index;
	VEC(struct loop) loops;
};

/* Adds what a wave with @lanes did between two of its totals. */
static __always_inline void add_totals(struct totals *restrict sum, const struct totals *now,
				       const struct totals *before, u32 lanes)
{
#pragma GCC unroll 16
	for (u32 unit = 0; unit < UNIT_COUNT; unit++)
		sum->insns[unit] += now->insns[unit] - before->insns[unit];
#pragma GCC unroll 16
	for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++)
		sum->cycles[pipe] += now->cycles[pipe] - before->cycles[pipe];
	sum->bytes[UNIT_LDS] += (now->bytes[UNIT_LDS] - before->bytes[UNIT_LDS]) * lanes;
	sum->bytes[UNIT_VMEM] += (now->bytes[UNIT_VMEM] - before->bytes[UNIT_VMEM]) * lanes;
}

/* Both fail only with -ENOMEM. */
int loops_merge(struct loop_table *all, const struct worker *worker, const struct loop *loop);
int loops_publish(struct profile *profile, struct loop_table *all);

#endif
