/* SPDX-License-Identifier: MIT */
/* A thread trace as raw tokens, for looking at the format itself. */
#ifndef DECODE_TOKEN_H
#define DECODE_TOKEN_H

#include "capture/capture.h"

#define TOKEN_MAX_FIELDS 12

struct token {
	const char *name;
	u64 bit_offset;
	u32 bits;
	u64 time;
	u32 field_count;
	struct {
		const char *name;
		u64 value;
	} fields[TOKEN_MAX_FIELDS];
};

typedef int token_consumer(void *context, const struct token *token);

/* Stops if @consume gives anything but 0, and passes that on. Padding is left out. */
int token_for_each(const struct capture *capture, u32 stream, token_consumer *consume,
		   void *context, struct diag *diag);

#endif
