// SPDX-License-Identifier: MIT
/* A traced wave's life as spans of one state each, with equal neighbours joined. */
#include "decode/rdna/backend.h"

static bool logs_states(const struct rdna *rdna, u32 slot)
{
	enum track_phase phase = rdna->tracks[slot].phase;

	return decoder_wants(rdna->decoder, TRACE_STATE) &&
	       (phase == TRACK_RUNNING || phase == TRACK_IN_HANDLER);
}

static void release_oldest(struct rdna *rdna, u32 slot)
{
	struct state_log *log = &rdna->tracks[slot].states;

	decoder_state(rdna->decoder, (u8)slot, log->spans[0].state, log->spans[0].begin,
		      log->spans[0].end);
	log->spans[0] = log->spans[1];
	log->count--;
}

static void add_span(struct rdna *rdna, u32 slot, struct state_span span)
{
	struct state_log *log = &rdna->tracks[slot].states;

	if (log->count && log->spans[log->count - 1].state == span.state) {
		log->spans[log->count - 1].end = span.end;
		return;
	}
	if (log->count == ARRAY_SIZE(log->spans))
		release_oldest(rdna, slot);
	log->spans[log->count++] = span;
}

void rdna_enter_state(struct rdna *rdna, u32 slot, enum wave_state state, u64 time)
{
	struct state_log *log = &rdna->tracks[slot].states;

	if (!logs_states(rdna, slot))
		return;
	if (time > log->since) {
		add_span(rdna, slot, (struct state_span){ log->since, time, log->state });
		log->since = time;
	}
	log->state = state;
}

/* A barrier with no token shows only afterwards. It is a wait if it lies within one span. */
void rdna_mark_barrier(struct rdna *rdna, u32 slot, u64 begin, u64 end)
{
	struct state_log *log = &rdna->tracks[slot].states;
	struct state_span *last;

	rdna_enter_state(rdna, slot, log->state, end);
	if (!log->count || begin >= end)
		return;
	last = &log->spans[log->count - 1];
	if (last->begin > begin || last->end != end)
		return;
	last->end = begin;
	if (last->begin == begin)
		log->count--;
	add_span(rdna, slot, (struct state_span){ begin, end, STATE_WAITING });
}

/* An engine that traces no instructions still starts waves here. Of those, nothing is known. */
void rdna_flush_states(struct rdna *rdna, u32 slot)
{
	while (rdna->tracks[slot].had_insns && rdna->tracks[slot].states.count)
		release_oldest(rdna, slot);
}
