/* SPDX-License-Identifier: MIT */
/* A flight recorder: keeps only the latest part of a growing capture, in memory. */
#ifndef RECORD_FLIGHT_H
#define RECORD_FLIGHT_H

#include "capture/capture.h"

/* Start with only the first two set. */
struct flight {
	u32 windows;				/* to keep, for each device */
	u64 samples_ns;				/* how far back to keep samples */
	u32 streams, counter_sets, sample_sets; /* how many of the capture's have bytes of ours */
};

/*
 * A recorder_sink, whose context is the flight. It copies the new items' bytes and forgets the
 * oldest items. Processes and code all stay, so the recorder must keep the code.
 */
int flight_keep(void *context, struct capture *capture, struct diag *diag);

/* Before capture_free(). */
void flight_free(struct flight *flight, struct capture *capture);

#endif
