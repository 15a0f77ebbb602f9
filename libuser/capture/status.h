/* SPDX-License-Identifier: MIT */
/* What a shader engine's SQ_THREAD_TRACE status registers say, and the verdict on its stream. */
#ifndef CAPTURE_STATUS_H
#define CAPTURE_STATUS_H

#include "capture/capture.h"

/* The hardware writes a trace in lines of this size, and its write pointer counts lines. */
#define TRACE_LINE_BYTES 32

/* The mask of each field within struct trace_status; 0 where a generation lacks the field. */
struct status_layout {
	u32 mode;					    /* in control */
	u32 finish_pending, write_error, busy, full, owner; /* in status */
	u32 buffer_full, packet_lost;			    /* in status2 */
	u32 offset;					    /* in write_pointer */
};

const struct status_layout *status_layout_of(enum generation generation);

struct status_fields {
	bool on;
	bool busy;
	bool finish_pending;
	bool write_error;
	bool full; /* the flag alone: the verdict also looks at the pointer */
	bool packet_lost;
	u32 owner_vmid; /* NO_INDEX before gfx10.3 */
	/*
	 * On gfx11.0 the pointer starts at the buffer's address modulo 16 GiB. Our buffers are
	 * aligned so that this is 0; another tracer's need not be.
	 */
	u64 written_bytes;
};

struct status_fields status_decode(enum generation generation, const struct trace_status *status);

/*
 * Judges a trace by the @status read after it stopped. @buffer has @size bytes, and its first line
 * must have been zeroed before the start.
 */
enum stream_verdict status_verdict(enum generation generation, const struct trace_status *status,
				   const u8 *buffer, u64 size);

/* After a buffer of @size filled up: the next power of two that may hold the whole trace. */
u64 status_size_to_try(enum generation generation, const struct trace_status *status, u64 size);

#endif
