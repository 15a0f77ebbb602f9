/* SPDX-License-Identifier: MIT */
/* Seeded random gfx9 traces, in the trace language. */
#ifndef UNIT_DECODE_GFX9_PROGRAM_H
#define UNIT_DECODE_GFX9_PROGRAM_H

#include "base/bytes.h"

/* Two dispatches share four SIMDs. Their waves come and go at random, and ignore their barriers. */
void make_random_gfx9_run(struct buffer *text, u64 seed);

#endif
