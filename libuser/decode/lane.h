/* SPDX-License-Identifier: MIT */
/*
 * Back ends write instructions where the caller will read them. With TRACE_BY_WAVE each track has a
 * lane of its own, which sorts them at no cost; otherwise all share the first. A lane fills one
 * block after another, and each stretch of a block becomes an event.
 */
#ifndef DECODE_LANE_H
#define DECODE_LANE_H

#include "decode/trace.h"

/* All zeros if it has no block. */
struct lane {
	struct trace_insn *next, *end;
	struct trace_insn *first; /* that no event covers yet */
};

struct lanes {
	struct lane of[TRACE_TRACKS];
	u64 used; /* a bit for each that has a block */
	VEC(struct trace_insn *) blocks;
	u32 blocks_used;
	bool has_unresolved; /* some instruction has had NO_SITE */
};

/* Makes the first block, which is there to fall back on. Fails only with -ENOMEM. */
int lanes_init(struct lanes *lanes);
void lanes_free(struct lanes *lanes);

/* Takes back all blocks, once the caller is done with their events. */
void lanes_clear(struct lanes *lanes);

/* The instructions that no event covers yet. */
u32 lanes_pending(const struct lanes *lanes);

/* Queues an event for those, and counts them in the summary. */
void lane_flush(struct trace_decoder *decoder, struct lane *lane);
void lanes_flush(struct trace_decoder *decoder);

__attribute__((cold)) void lane_renew(struct trace_decoder *decoder, struct lane *lane);

/* The place of the next instruction. One may have NO_SITE only after decoder_insn() gave such a one. */
static inline struct trace_insn *lane_append(struct trace_decoder *decoder, struct lane *lane)
{
	if (unlikely(lane->next == lane->end))
		lane_renew(decoder, lane);
	return lane->next++;
}

#endif
