/* SPDX-License-Identifier: MIT */
/* A capture's PC samples by GPU, process and kernel: quick enough to redo every second. */
#ifndef ANALYZE_HOT_SPOTS_H
#define ANALYZE_HOT_SPOTS_H

#include "code/cache.h"

struct hot_spot {
	u32 device;
	u32 process; /* or NO_INDEX */
	u64 samples;
	const char *kernel; /* demangled; NULL where the code is not known, and in @processes */
};

struct hot_list {
	VEC(struct hot_spot) spots; /* the most samples first */
};

/* All zeros is an empty one. It refers to no source, so the samples may go once it is built. */
struct hot_spots {
	struct hot_list processes, kernels;
	u64 samples;
	u64 probes, empty_probes, lost; /* lost: dropped, rejected or invalid */
	struct pool pool;
};

/* Replaces @hot, and leaves it fit to free. */
int hot_spots_build(struct hot_spots *hot, const struct capture *capture, struct code_cache *code,
		    struct diag *diag);
void hot_spots_free(struct hot_spots *hot);

#endif
