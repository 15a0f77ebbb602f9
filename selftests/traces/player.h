/* SPDX-License-Identifier: MIT */
/*
 * Makes up a plausible run of a kernel: waves walk its real instructions under a toy model of
 * issue and memory latency. It computes no data, and says nothing of any real GPU's timing.
 */
#ifndef TRACES_PLAYER_H
#define TRACES_PLAYER_H

#include "traces/encoder.h"

struct play_options {
	u64 waves;    /* on the traced SIMD, in all */
	u64 resident; /* at once */
	u64 group;    /* that share a barrier */
	u64 trips;    /* of every loop */
	u64 latency;  /* of global memory, in cycles */
	u64 others;   /* further SIMDs, which show the same waves starting and ending */
	u64 detail;   /* 0 leaves out instruction tokens */
	u64 complete; /* 1 adds execution tokens and the end of launching */
	u64 seed;
	u64 first_unit;	    /* the CU or workgroup processor that the SIMDs count from */
	u64 first_realtime; /* that clock at the start of the stream; 0 for the usual */
};

/* Gives the code at @address and how much of it there is, or NULL. */
typedef const u8 *play_fetcher(void *context, u64 address, size_t *size);

/* Called for each instruction executed, with the cycles that its wave spent there. */
typedef void play_observer(void *context, u64 vaddr, u64 cycles);

/* From encoder->time, which it leaves at the last wave's end. @observe may be NULL. */
void play_kernel(struct encoder *encoder, u64 entry, const struct play_options *options,
		 play_fetcher *fetch, play_observer *observe, void *context);

#endif
