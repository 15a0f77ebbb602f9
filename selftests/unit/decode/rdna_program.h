/* SPDX-License-Identifier: MIT */
/* Random runs of one small kernel, as text in the trace language and as the rows they must give. */
#ifndef UNIT_DECODE_RDNA_PROGRAM_H
#define UNIT_DECODE_RDNA_PROGRAM_H

#include "capture/target.h"
#include "unit/decode/decoded.h"

struct random_run {
	struct buffer text;
	/* Waves and rows; not in the decoder's order. */
	struct decoded expected;
};

void make_random_run(struct random_run *run, const struct target *target, u64 seed, u32 tokens);
void random_run_free(struct random_run *run);

#endif
