/* SPDX-License-Identifier: MIT */
/*
 * Launches of kernels as the runtime recorded them, whether or not they were traced. A program
 * makes millions, so they are kept in batches, each as its difference from the one before.
 * The layout is in docs/internals/formats.md.
 */
#ifndef CAPTURE_LAUNCHES_H
#define CAPTURE_LAUNCHES_H

#include "base/bytes.h"
#include "base/map.h"
#include "capture/capture.h"

/* Any number here is 0 if it is not known. */
struct launch_record {
	u32 process;
	u32 device;
	const char *kernel; /* its symbol, or its demangled name if the input has only that */
	u64 number;	    /* in its process. A window that traced it has the same */
	u64 submit_time, begin_time, end_time;
	u64 queue, thread;
	u64 grid[3], group[3]; /* in work-items */
	u64 lds_bytes, scratch_bytes;
	/* The innermost of its CPU stack, and of its ranges, among the capture's frames. */
	u32 stack_plus_one, range_plus_one;
};

static inline bool launch_is_timed(const struct launch_record *launch)
{
	return launch->begin_time && launch->end_time >= launch->begin_time;
}

/* Gives @window the grid of @launch, which it traces, if that is known. */
void launch_describe_window(const struct launch_record *launch, struct window *window);

/* Serves one capture. All zeros is a new one. */
struct launch_writer {
	VEC(struct launch_batch) batches; /* one for each process and device */
	struct map batch_of;
	struct map name_by_hash, frame_by_hash;
};

/* Each gives the index of an equal item that this writer added, or adds one. All fail only with -ENOMEM. */
__must_check int launch_writer_name(struct launch_writer *writer, struct capture *capture,
				    const char *text, u32 *index);
__must_check int launch_writer_frame(struct launch_writer *writer, struct capture *capture,
				     struct host_frame frame, u32 *index);

/* Launches may come in any order. */
__must_check int launch_writer_add(struct launch_writer *writer, struct capture *capture,
				   const struct launch_record *launch);
/* Makes sure that all launches so far are in @capture. More may be added afterwards. */
__must_check int launch_writer_flush(struct launch_writer *writer, struct capture *capture);
void launch_writer_free(struct launch_writer *writer);

/* Launches of one kernel mostly share the pointer @launch->kernel, which lasts as the capture does. */
typedef int launch_consumer(void *context, const struct launch_record *launch);

/* Damage is reported, and costs the rest of its batch. Stops if @consume gives anything but 0. */
int launch_for_each(const struct capture *capture, launch_consumer *consume, void *context,
		    struct diag *diag);

#endif
