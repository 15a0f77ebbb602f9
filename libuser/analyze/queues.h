/* SPDX-License-Identifier: MIT */
/* A profile summed by queue: the program's own where the driver timed them, else the hardware's. */
#ifndef ANALYZE_QUEUES_H
#define ANALYZE_QUEUES_H

#include "analyze/profile.h"

struct profile_queue {
	char name[32]; /* "graphics 0", "me1 pipe0"; "[unknown]" for what fits none */
	bool timed;    /* by the driver, which gives @id and @events */
	u64 id;	       /* the API's handle */
	u64 events[QUEUE_EVENT_KIND_COUNT];
	u64 dispatches; /* of a hardware queue */
	/* From the start of its first work to the end of its last, and how much of that it worked. */
	u64 span_ns;
	u64 busy_ns;
	struct cost cost;
	struct wave_sums waves;
};

struct profile_queues {
	VEC(struct profile_queue) queues;
};

/* Needs PROFILE_MARKERS. The caller frees the array, after a failure too. */
int profile_queues_build(struct profile_queues *queues, const struct profile *profile,
			 struct diag *diag);

#endif
