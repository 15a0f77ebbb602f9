/* SPDX-License-Identifier: MIT */
/*
 * Nearly all of a gfx9 trace is ISSUE, INST and MISC tokens that only pass time, in an order that
 * no branch predictor learns. This finds the first two and their times, 64 words at once.
 * Without vectors, and near a window's end, tokens are read one by one instead.
 */
#ifndef DECODE_GFX9_SCAN_H
#define DECODE_GFX9_SCAN_H

#include "decode/gfx9/token.h"
#include "base/vector.h"

#define GFX9_BLOCK_WORDS 64
#define GFX9_BLOCK_SIZE (GFX9_BLOCK_WORDS * GFX9_WORD)

struct gfx9_block {
	u32 words;		      /* up to the first token of another kind; may be 0 */
	u64 tokens;		      /* a bit for each word that starts an ISSUE or an INST */
	u64 issues;		      /* which of those are ISSUEs */
	u16 cycles[GFX9_BLOCK_WORDS]; /* from the block's start up to and including each word */
};

/* @bytes starts with a token, and has GFX9_BLOCK_SIZE of them. */
void gfx9_scan(const u8 *bytes, struct gfx9_block *block);

#endif
