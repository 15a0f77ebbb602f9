/* SPDX-License-Identifier: MIT */
/* Why time was spent at an instruction, and which accesses a wait was for. */
#ifndef ANALYZE_PASS_REASONS_H
#define ANALYZE_PASS_REASONS_H

#include "analyze/pass/site_sums.h"
#include "decode/sample.h"

/* No wait counter counts further. */
#define MOST_IN_FLIGHT 64

struct access {
	u32 site;
	u32 issued; /* the low bits of the cycle */
	u8 reason;  /* of a wait for it */
};

/* A model of one wave's wait counters: a ring for each, oldest first. */
struct wave_history {
	struct access in_flight[WAIT_COUNTER_COUNT][MOST_IN_FLIGHT];
	u8 oldest[WAIT_COUNTER_COUNT];
	u8 count[WAIT_COUNTER_COUNT];
	bool after_barrier;
};

void wave_history_reset(struct wave_history *history);

/*
 * Each takes an examined site's index, and fails only with -ENOMEM. A wave's history needs all its
 * instructions, but only those that count are summed.
 */
int explain_insn(struct site_sums *site_sums, struct wave_history *history, u32 index,
		 const struct trace_insn *insn, bool counts);
int explain_sample(struct site_sums *site_sums, u32 index, const struct sample *sample);

/* Once all samples are in: charges those that were waiting, by reading the code straight on. */
int explain_waiting_samples(struct site_sums *site_sums);

#endif
