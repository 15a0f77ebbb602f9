/* SPDX-License-Identifier: MIT */
/* Follows one stream's RGP markers, to nest them and to tell which event launched a wave. */
#ifndef ANALYZE_PASS_REGIONS_H
#define ANALYZE_PASS_REGIONS_H

#include "analyze/pass/pass.h"

#define HARDWARE_QUEUES 16 /* four engines of four pipes */

struct event_mark {
	u64 time;
	u32 region; /* or NO_INDEX, if regions are not kept */
};

struct region_walk {
	struct stream_sums *sums; /* NULL: only count the events */
	VEC(struct event_mark) events;
	u64 kept_bytes; /* of the events, the regions and their names */
	/* By hardware queue. */
	u32 open[HARDWARE_QUEUES];
	u32 last_event[HARDWARE_QUEUES]; /* counted from 1 */
};

/* @walk is all zeros, or has been used for another stream. */
void region_walk_start(struct region_walk *walk, struct stream_sums *sums);

/* @idle counts the stream's cycles with no wave so far. These fail only with -ENOMEM. */
int region_walk_marker(struct region_walk *walk, const struct trace_event *event, u64 idle);
int region_walk_end(struct region_walk *walk, u64 time, u64 idle);

/* Events are counted from 1, and 0 is none. */
u32 event_of_dispatch(const struct region_walk *walk, const struct trace_dispatch *dispatch);
u32 event_before(const struct region_walk *walk, u64 time);

#endif
