/* SPDX-License-Identifier: MIT */
/* The arithmetic of the top-down, for one stretch of time on one SIMD. */
#ifndef ANALYZE_PASS_TRACED_SWEEP_H
#define ANALYZE_PASS_TRACED_SWEEP_H

#include "analyze/pass/traced/traced.h"

#define SWEEP_STEPS 16384U

/* Words begin at multiples of their length, so a sweep may start most of a word into its first. */
#define SWEEP_PLACES (SWEEP_STEPS + WORD_STEPS)

/* A wave that is not fully charged yet. */
struct resident {
	struct traced_wave *wave;
	struct resident *next; /* on the same SIMD, in the order in which they began */
	u64 number;	       /* of its first instruction that is not fully charged */
	u64 unfinished;	       /* what @number will be after the sweep under way */
	/* Past the deadline, with no word of what it is doing: */
	bool guessed_passive;
	u64 owed; /* its charge so far, for the instruction that turns out to have held it */
};

/* A bit for each of 64 steps. */
struct sweep_word {
	u64 busy[PIPE_UNITS];
	u64 idle;
	u64 changes;	      /* where the number of active or passive waves changes */
	u64 idle_before_next; /* a count of steps, from the sweep's begin to the next word */
};

/* A run of steps with the same numbers of waves. */
struct sweep_piece {
	u32 end;
	u32 idle_before_end;
	u64 shares[2]; /* of an idle step, for an active wave and for a passive one */
};

/* All zeros at first. It holds nothing from one sweep to the next but room. */
struct sweep {
	/* Set by the caller. A step may be made as long as nothing happens in it. */
	u64 begin;
	u32 shift; /* a step is 1 << @shift cycles */
	u32 steps;
	bool counts; /* false for a time that the filter leaves out */
	bool lists;  /* each instruction's charge is wanted too */

	/* The results, beside the charges of the outcomes. */
	u64 pipes[PIPE_UNITS]; /* busy cycles */
	u64 charged;	       /* parts of a cycle, to the outcomes that are selected */

	u64 end;
	u64 origin; /* the time of step 0, which begins the first word */
	u32 end_step;
	u64 plain_end; /* plain instructions that reach no further can take the short way */
	u64 step_charge;
	struct sweep_word words[SWEEP_PLACES / WORD_STEPS + 1];
	u8 changes[SWEEP_PLACES + 1][2];
	struct sweep_piece pieces[SWEEP_PLACES + 2];
};

/* Charges the steps of @sweep to the waves of the list that starts at @residents. */
void sweep_simd(struct sweep *sweep, struct resident *residents);

/* The first time after @time at which a state or a unit changes; @time if that is not worth finding. */
u64 sweep_next_change(const struct resident *residents, u64 time);

#endif
