/* SPDX-License-Identifier: MIT */
/* Compares a kernel's launches before and after a change, each with those of its own size. */
#ifndef ANALYZE_DIFF_LAUNCHES_H
#define ANALYZE_DIFF_LAUNCHES_H

#include "analyze/diff/estimate.h"
#include "base/vec.h"

struct timed_launch {
	double time;
	double size; /* in any unit that grows with the work; the two sides need not share it */
	u32 order;   /* in the program */
};

struct timed_launches {
	VEC(struct timed_launch) launches;
};

/* The time of one launch. It may reorder @sides, which must come in the program's order. */
struct estimate estimate_launches(struct timed_launches sides[SIDES]);

#endif
