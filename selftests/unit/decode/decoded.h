/* SPDX-License-Identifier: MIT */
/* All the events of a stream at once, checked against what decode/trace.h promises of them. */
#ifndef UNIT_DECODE_DECODED_H
#define UNIT_DECODE_DECODED_H

#include "base/bytes.h"
#include "decode/trace.h"

/* Where checkpoints fall depends on how the stream is read. */
#define ALL_EVENTS ((BIT(TRACE_EVENT_KIND_COUNT) - 1) & ~(BIT(TRACE_CHECKPOINT) | BIT(TRACE_ROUND)))

/* As the analyses read a stream. */
#define IN_ROUNDS_BY_WAVE (BIT(TRACE_ROUND) | TRACE_BY_WAVE)

struct decoded_row {
	struct trace_insn row;
	struct trace_site site;
	u32 wave;  /* an index into the waves */
	u32 order; /* in which it was delivered */
};

struct decoded {
	VEC(struct trace_wave) waves; /* in order of begin, but as they ended */
	VEC(struct decoded_row) rows;
	struct buffer others; /* the rest of the events, as text */
	struct trace_summary summary;
};

/* Drains a decoder that has been started, and wants at least rows and waves. */
void decode_all(struct decoded *decoded, struct trace_decoder *decoder);
void decoded_free(struct decoded *decoded);

void assert_same_rows(const struct decoded *a, const struct decoded *b);
void assert_same_decoding(const struct decoded *a, const struct decoded *b);

/* For streams decoded with and without TRACE_BY_WAVE. Sorts the rows of both by wave. */
void assert_same_by_wave(struct decoded *a, struct decoded *b);

#endif
