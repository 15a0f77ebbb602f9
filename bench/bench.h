/* SPDX-License-Identifier: MIT */
/* The parts of the benchmark that a shell cannot do. Times are in seconds. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <time.h>

#include "capture/capture.h"

/* A capture's first stream, in memory. */
struct workload {
	struct capture capture;
	const struct stream *stream;
	u8 *file; /* with INPUT_SLACK zeros after it */
	size_t size;
	size_t header_size; /* before the hardware's bytes */
};

/* One pass over a workload. It counts something, to show that the work was done. */
struct pass {
	double seconds;
	u64 count;
};

static inline double clock_seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / NSEC_PER_SEC;
}

/* Writes a valid trace that is @copies of the workload, one after another. */
int write_repeated(struct workload *workload, u32 copies, const char *path, struct diag *diag);

/* Each gives the quickest of @runs passes. The walk counts tokens; the others, instructions. */
struct pass time_bare_walk(const struct workload *workload, u32 runs);
int time_profile(const struct workload *workload, u32 runs, struct pass *best, struct diag *diag);
int time_amd_decoder(const struct workload *workload, const char *library, u32 runs,
		     struct pass *best, struct diag *diag);

#endif
