/* SPDX-License-Identifier: MIT */
/* A flight recorder: keeps only the latest part of a growing capture, in memory. */
#ifndef RECORD_FLIGHT_H
#define RECORD_FLIGHT_H

#include "capture/capture.h"

/* Set @windows and @samples_ns, and zero the rest. */
struct flight {
	u32 windows;				/* to keep, for each device */
	u64 samples_ns;				/* how far back to keep samples */
	u32 streams, counter_sets, sample_sets; /* how many of each we have copied, and own */
};

/*
 * A recorder_sink, with the flight as its context. It copies the new items' bytes, and drops the
 * oldest items. Code is neither copied nor dropped, so set the recorder's @keep_code.
 */
int flight_keep(void *context, struct capture *capture, struct diag *diag);

/* Frees the copies. Call it before capture_free(). */
void flight_free(struct flight *flight, struct capture *capture);

#endif
