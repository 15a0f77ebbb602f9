/* SPDX-License-Identifier: MIT */
/*
 * Steps through an RDNA stream's tokens as they lie in it, for code that lists or edits them:
 *
 *	while ((result = rdna_cursor_read(&cursor, diag)) > 0) {
 *		while (rdna_cursor_next(&cursor, kinds))
 *			...
 *	}
 */
#ifndef DECODE_RDNA_CURSOR_H
#define DECODE_RDNA_CURSOR_H

#include "decode/rdna/scan.h"

#define RDNA_ALL_KINDS UINT32_MAX

struct rdna_cursor {
	struct trace_input *input;
	struct rdna_format format;
	enum scan_stop stop;
	u32 kinds_seen; /* a bit for each so far, wanted or not */

	/* The token that rdna_cursor_next() found. Places are nibbles into the stream. */
	enum rdna_kind kind;
	u64 word;
	u64 at, end; /* @end and @time also move past the tokens that are not wanted */
	u64 time, delta;
};

/* @input is open, and its window empty. */
void rdna_cursor_start(struct rdna_cursor *cursor, struct trace_input *input);

/* Drops the bytes before @cursor->end and reads on. Gives 1, 0 at the end, or a negative errno. */
int rdna_cursor_read(struct rdna_cursor *cursor, struct diag *diag);

/* Moves to the next token that has a bit in @kinds. False if the bytes at hand hold none. */
bool rdna_cursor_next(struct rdna_cursor *cursor, u32 kinds);

/* Reports it as damage if the cursor stopped at something that it cannot read. */
void rdna_cursor_report(const struct rdna_cursor *cursor, struct diag *diag);

static inline u32 rdna_cursor_get(const struct rdna_cursor *cursor, enum rdna_field field)
{
	return (u32)rdna_get(&cursor->format, field, cursor->word);
}

#endif
