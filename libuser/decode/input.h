/* SPDX-License-Identifier: MIT */
/* A window that slides over a stream's bytes. */
#ifndef DECODE_INPUT_H
#define DECODE_INPUT_H

#include "base/io/source.h"

/* Small enough that the window, its tokens and what they decode to stay in the L2 cache. */
#define INPUT_WINDOW_SIZE ((size_t)KIB(64))

/* This many zeros follow the window, so that wide loads near its end need no check. */
#define INPUT_SLACK 64

struct trace_input {
	u8 *bytes;
	size_t size;
	u64 offset;	  /* of bytes[0] in the stream */
	bool last;	  /* the stream ends with the window */
	bool cut;	  /* it ends early, for a reason that has been reported */
	size_t read_size; /* the most that one step adds */
	struct source_reader reader;
	bool open;
};

/* Fails only with -ENOMEM. */
__must_check int trace_input_init(struct trace_input *input);
void trace_input_free(struct trace_input *input);

/* Leaves the window empty, at the start of @source. */
int trace_input_open(struct trace_input *input, const struct source *source, struct diag *diag);
void trace_input_close(struct trace_input *input);

/*
 * Drops the first @used bytes and reads on. That may add as little as one byte, so a caller that
 * needs more comes back. A read that fails is damage, and ends the stream.
 */
int trace_input_slide(struct trace_input *input, size_t used, struct diag *diag);

#endif
