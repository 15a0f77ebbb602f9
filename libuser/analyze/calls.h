/* SPDX-License-Identifier: MIT */
/*
 * GPU time by the host code that launched it. Launches are summed by their CPU stack and ROCTx
 * range, so the size follows the program and not the length of its run.
 */
#ifndef ANALYZE_CALLS_H
#define ANALYZE_CALLS_H

#include "capture/launches.h"
#include "code/cache.h"

/* The most of a stack, or of nested ranges, that is shown. */
#define HOST_DEPTH_MAX 512

/* In place of a range, for launches whose own one did not fit the table. */
#define OTHER_RANGES (NO_INDEX - 1)
#define OTHER_RANGES_NAME "[other ranges]"

/*
 * The launches of one kernel from one place. @stack and @range are innermost frames of the capture,
 * or NO_INDEX. Of frames that are alike in several processes or inputs, they are the first.
 */
struct profile_call {
	u32 kernel;
	u32 stack, range;
	u64 launches;
	u64 ns, traced_ns;
};

typedef VEC(struct profile_call) call_list;

/* Each list holds all launches. All zeros is empty. */
struct profile_calls {
	call_list by_stack; /* with no range */
	call_list by_range; /* with no stack */
	call_list by_both;
	u64 ns;

	struct map stack_index, range_index, both_index;
	u32 *first_alike; /* for each frame of the capture */
};

/* Adds nothing unless @capture has frames. Fails only with -ENOMEM. */
__must_check int calls_add(struct profile_calls *calls, const struct capture *capture,
			   const struct launch_record *launch, u32 kernel, u64 ns, bool traced);
void calls_free(struct profile_calls *calls);

/* Fills @path with @innermost and the frames around it, outermost first. Gives their number. */
u32 frame_path(const struct capture *capture, u32 innermost,
	       const struct host_frame *path[HOST_DEPTH_MAX]);

/* The innermost frame of @stack that is the user's, or else its innermost. NULL for NO_INDEX. */
const struct host_frame *frame_of_caller(const struct capture *capture, u32 stack);

/* A C++ name demangled and shortened, and any other as it is. For free(); NULL without memory. */
char *function_label(struct code_cache *code, const char *name);

#endif
