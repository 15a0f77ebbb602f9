/* SPDX-License-Identifier: MIT */
/*
 * The first of the RDNA decoder's passes: from bytes to a batch of timed tokens, in the order in
 * which they take effect. Those that only move the clock are left out.
 */
#ifndef DECODE_RDNA_SCAN_H
#define DECODE_RDNA_SCAN_H

#include "decode/input.h"
#include "decode/rdna/format.h"
#include "base/vector.h"

/* The stream is scanned in pieces of this many nibbles, however it was read. */
#define SCAN_PIECE 4096

/* A batch ends with the piece that brings it to this many new tokens. */
#define SCAN_BATCH 256

/* The most tokens that can stay behind for the next batch. */
#define SCAN_MAX_KEPT 2048

/* An IMMED_MASK becomes an IMMED for each of its 16 slots, which makes under 3 from a nibble. */
#define SCAN_CAPACITY (SCAN_MAX_KEPT + SCAN_BATCH + 3 * SCAN_PIECE)

struct rdna_token {
	u64 time;
	u64 word; /* its bits; those of the most frequent kinds as spread_token() gives them */
	u64 at;	  /* nibbles into the stream */
	u16 op;
	u8 slot; /* of INST, VALU and IMMED */
};

enum scan_stop {
	SCAN_GOES_ON,
	SCAN_AT_HEADER, /* the format may change, so the batch must be used up first */
	SCAN_AT_END,
	SCAN_AT_BAD_TOKEN,
	SCAN_AT_BAD_VERSION,
};

/* Strides are worked out from this many nibbles further on. */
#define SKIP_TABLE_LAG 96

/*
 * For each nibble of a piece, supposing that a common token starts there: how far it is to the
 * next token that is more than padding or an execution report, and what those add to the clock.
 */
struct rdna_skip_table {
	u8 nibbles[SCAN_PIECE];
	u8 cycles[SCAN_PIECE];
	u8 spread[SCAN_PIECE + SKIP_TABLE_LAG]; /* the byte that starts there */
};

/* Tokens that start in a piece, and their strides, reach at most this many nibbles past it. */
#define SCAN_REACH 32

struct rdna_scan {
	struct rdna_format format;
	bool use_vectors;
	u32 wanted; /* kinds of event: tokens that serve no other are left out too */
	enum scan_stop stop;
	u64 at;
	u64 clock;
	u32 count;
	u8 kept[RDNA_OP_COUNT]; /* the size of a token, or 0 for one that is left out */
	struct rdna_skip_table skip_table;
	struct rdna_token tokens[SCAN_CAPACITY];
};

/* @scan is all zeros, or was used before. */
void rdna_scan_start(struct rdna_scan *scan, u32 wanted);

/* Adds a batch to the tokens, unless the scan stops first. Fails as trace_input_slide() does. */
int rdna_scan_batch(struct rdna_scan *scan, struct trace_input *input, struct diag *diag);

/* Removes the oldest @count tokens. */
void rdna_scan_drop(struct rdna_scan *scan, u32 count);

/* Slides until the window holds @nibbles from nibble @at on, or the rest of the stream. */
int rdna_fill_window(struct trace_input *input, u64 at, u64 nibbles, struct diag *diag);

/* Strides are worth having only where vector instructions can make them. */
#ifdef VECTOR_TARGET
/* Covers the nibbles of @size bytes, and reads up to INPUT_SLACK bytes past them. */
void rdna_find_skip_table(struct rdna_skip_table *skip_table, const u8 *bytes, size_t size);
#endif

#endif
