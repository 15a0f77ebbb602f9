/* SPDX-License-Identifier: MIT */
/*
 * A launch is one engine's part in one dispatch. A window's launches are listed before any marker
 * is written, since an event's grid is counted over all engines.
 */
#ifndef FORMAT_MARKERS_LAUNCH_H
#define FORMAT_MARKERS_LAUNCH_H

#include "decode/decoder.h"

/* Each pipe of each micro engine launches one dispatch at a time. */
#define QUEUE_COUNT (DECODER_MES * DECODER_PIPES)

static inline u32 queue_number(u32 me, u32 pipe)
{
	return me % DECODER_MES * DECODER_PIPES + pipe % DECODER_PIPES;
}

/* The event that follows a dispatch's last wave. */
#define THREAD_TRACE_MARKER 0x35

/* What every engine says of one dispatch. */
struct dispatch_event {
	u32 id;
	u32 groups;
	u64 pc;			    /* or 0 if not known */
	struct code_address kernel; /* its object may be NO_INDEX */
};

/* The tokens that a launch must have. A stream may lack any of them. */
enum launch_token {
	LAUNCH_INITIATOR = BIT(0),
	LAUNCH_DISPATCH_END = BIT(1), /* the write to COMPUTE_DISPATCH_END */
	LAUNCH_EVENT_WRITE = BIT(2),  /* of THREAD_TRACE_MARKER, to COMPUTE_EVENT */
	LAUNCH_EVENT = BIT(3),	      /* THREAD_TRACE_MARKER as a token, before gfx12 */
};

struct launch {
	/* Nibbles into the stream: its INITIATOR or else its first wave, and the end of launching. */
	u64 begin, end;
	u64 cycle;
	u64 lanes; /* of all its waves */
	struct dispatch_event event;
	u32 group_size; /* in lanes, or 0 if not known */
	u32 next;	/* on the same engine and queue, or NO_INDEX */
	u8 me, pipe;
	u8 tokens; /* enum launch_token: those that the stream has */
	bool is_wave32;
	bool follows_loss;
};

/*
 * A trace can hold millions, so all but a megabyte of them lie in a temporary file. The first
 * failure is kept; after it, what is read is a blank launch. All zeros is an empty table.
 */
struct launch_table {
	u32 count;
	struct launch_page *pages;
	int fd;
	bool has_file;
	int error; /* a positive errno */
};

/* Gives the index of a new launch, which must then be set. */
u32 launch_add(struct launch_table *table);
struct launch launch_get(struct launch_table *table, u32 index);
void launch_set(struct launch_table *table, u32 index, const struct launch *launch);

/* The kept failure as a negative errno, or 0. */
int launch_table_status(const struct launch_table *table, struct diag *diag);
void launch_table_free(struct launch_table *table);

#endif
