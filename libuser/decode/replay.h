/* SPDX-License-Identifier: MIT */
/*
 * A replay is a stream that holds what another tool has already decoded, in place of the hardware's
 * tokens. It is a series of records: a byte for the kind, the change of time since the record before,
 * and the kind's fields. Numbers are LEB128, and the change of time has its sign in its lowest bit.
 * sqtrace.data stores replays, so a kind never changes.
 */
#ifndef DECODE_REPLAY_H
#define DECODE_REPLAY_H

#include "base/bytes.h"

/* A wave's place on its engine. */
#define REPLAY_PLACE_CU GENMASK(14, 7)
#define REPLAY_PLACE_SIMD GENMASK(6, 5)
#define REPLAY_PLACE_SLOT GENMASK(4, 0)
#define REPLAY_PLACES BIT(15)

static inline u16 replay_place(u64 cu, u64 simd, u64 slot)
{
	return (u16)(FIELD_PREP(REPLAY_PLACE_CU, cu) | FIELD_PREP(REPLAY_PLACE_SIMD, simd) |
		     FIELD_PREP(REPLAY_PLACE_SLOT, slot));
}

/* No trace lasts so long, and sums of smaller times cannot overflow. */
#define REPLAY_TIME_MASK GENMASK_ULL(43, 0)

/* Each kind with its fields. Code is two: its object's number plus 1, or 0; and its address. */
enum replay_kind {
	REPLAY_DISPATCH, /* code */
	REPLAY_BEGIN,	 /* place, code, dispatch plus 1, whether its instructions follow */
	REPLAY_END,	 /* place, whether the wave is incomplete */
	REPLAY_INSN,	 /* place, code, category, stall, duration */
	REPLAY_STATE,	 /* place, state, duration */
	REPLAY_REALTIME, /* the realtime clock, and its rate or 0 */
	REPLAY_COUNTERS, /* four values, CU, bank */
	REPLAY_TOTALS,	 /* code, hits, latency, whether the next two are known, stall, idle */
	REPLAY_KIND_COUNT,
};

#define REPLAY_FIELDS_MAX 7

struct replay_record {
	u8 kind;
	u64 time;
	u64 fields[REPLAY_FIELDS_MAX];
};

/* *@time is that of the record before, and at first 0. */
void replay_put(struct buffer *out, u64 *time, const struct replay_record *record);

/* @record holds the one before, and at first zeros. False if the bytes are cut or are no record. */
bool replay_get(struct cursor *in, struct replay_record *record);

#endif
