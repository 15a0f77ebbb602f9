// SPDX-License-Identifier: MIT
/* Keeps the histories of a stream's traced waves, and runs the rounds. */
#include <string.h>

#include "analyze/pass/traced/traced.h"

/* What the end of a wave counts for in a round. */
#define INSNS_PER_END 16

/* The deadline lies this many rounds back, so about 8 MiB of instructions can wait to be settled. */
#define DEADLINE_ROUNDS 64

/* Histories that are kept for new waves to use. */
#define SPARE_BYTES MIB(8)

struct traced {
	VEC(struct traced_wave *) waves; /* alive, or kept by an analysis */
	VEC(struct traced_wave *) spares;
	u64 spare_bytes;
	u64 epochs;

	u32 round_insns;
	u32 rounds;
	u64 latest;			  /* that any wave has reached */
	u64 round_times[DEADLINE_ROUNDS]; /* @latest at the end of the last rounds */

	struct insn_note notes[BATCH_INSNS];
	struct wave_past pasts[TRACE_TRACKS];
};

static int take_batch(struct worker *worker, struct traced *state, const struct trace_insn *insns,
		      u32 count)
{
	struct traced_wave *wave = worker->tracks[insns->track].wave;
	struct wave_batch batch = { .wave = wave, .count = count, .notes = state->notes };
	int notes;

	state->round_insns += count;
	if (!wave)
		return 0;
	batch.first = wave_count(wave);
	notes = classify(worker, wave, insns, count, state->notes);
	if (notes < 0 || (worker->pass->request->list && !vec_extend(&wave->charges, count)))
		return -ENOMEM;
	batch.insns = wave_insn(wave, batch.first);
	batch.note_count = (u32)notes;
	state->latest = max(state->latest, wave->reached);
	return pass_take_batch(worker, &batch);
}

/* A listing keeps the order of the trace, so its batches end wherever another wave comes. */
static int take_insns(struct worker *worker, struct traced *state, const struct trace_insn *insns,
		      u32 count)
{
	u32 first = 0;

	for (u32 i = 1; worker->pass->request->list && i < count; i++) {
		if (insns[i].track == insns[first].track)
			continue;
		if (take_batch(worker, state, insns + first, i - first))
			return -ENOMEM;
		first = i;
	}
	return take_batch(worker, state, insns + first, count - first);
}

static u64 wave_bytes(const struct traced_wave *wave)
{
	return sizeof(*wave) + wave->history.capacity * sizeof(struct wave_insn);
}

static void free_wave(struct traced_wave *wave)
{
	vec_free(&wave->history);
	vec_free(&wave->charges);
	free(wave);
}

static void release_wave(struct traced *state, struct traced_wave *wave)
{
	if (state->spare_bytes + wave_bytes(wave) > SPARE_BYTES || vec_add(&state->spares, wave))
		free_wave(wave);
	else
		state->spare_bytes += wave_bytes(wave);
}

/* Waits until it can drop as much as it has to move, so that moving takes linear time. */
static void trim_history(struct traced_wave *wave)
{
	u32 gone = (u32)(min(wave->needed, wave_count(wave)) - wave->first);
	u32 left = wave->history.count - gone;

	if (!gone || gone < left)
		return;
	memmove(wave->history.items, wave->history.items + gone, left * sizeof(struct wave_insn));
	if (wave->charges.count) {
		memmove(wave->charges.items, wave->charges.items + gone, left * sizeof(u64));
		wave->charges.count = left;
	}
	wave->history.count = left;
	wave->first += gone;
}

static int end_round(struct worker *worker, struct traced *state, bool is_last)
{
	u64 *oldest = &state->round_times[state->rounds++ % DEADLINE_ROUNDS];
	u32 kept = 0;

	for (u32 i = 0; i < state->waves.count; i++)
		state->waves.items[i]->needed = UINT64_MAX;
	if (pass_settle(worker, &(struct round){ *oldest, is_last }))
		return -ENOMEM;
	*oldest = state->latest;
	state->round_insns = 0;

	for (u32 i = 0; i < state->waves.count; i++) {
		struct traced_wave *wave = state->waves.items[i];

		if (wave->ended && wave->needed == UINT64_MAX) {
			release_wave(state, wave);
			continue;
		}
		trim_history(wave);
		state->waves.items[kept++] = wave;
	}
	state->waves.count = kept;
	return 0;
}

static struct traced_wave *new_wave(struct traced *state)
{
	struct traced_wave *wave;

	if (!state->spares.count)
		return calloc(1, sizeof(*wave));
	wave = state->spares.items[--state->spares.count];
	state->spare_bytes -= wave_bytes(wave);
	*wave = (struct traced_wave){ .history = wave->history, .charges = wave->charges };
	wave->history.count = wave->charges.count = 0;
	return wave;
}

static int begin_wave(struct worker *worker, struct traced *state, const struct trace_wave *begun)
{
	struct traced_wave *wave;

	worker->tracks[begun->track].wave = NULL;
	if (!wave_dispatch(worker)->selected)
		return 0;
	wave = new_wave(state);
	if (!wave || !vec_extend(&wave->history, 0) || vec_add(&state->waves, wave)) {
		if (wave)
			free_wave(wave);
		return -ENOMEM;
	}
	wave->wave = *begun;
	wave->dispatch = worker->wave_dispatch;
	wave->epoch = ++state->epochs;
	wave->reached = wave->last_issue = begun->begin;
	wave->past = &state->pasts[begun->track];
	worker->tracks[begun->track].wave = wave;
	return classify_begin(worker, wave);
}

static int end_wave(struct worker *worker, struct traced *state, u32 track, u64 end)
{
	struct traced_wave *wave = worker->tracks[track].wave;

	state->round_insns += INSNS_PER_END;
	worker->tracks[track].wave = NULL;
	worker->tracks[track].had_insns = wave && wave_count(wave);
	if (!wave)
		return 0;
	wave->wave.end = max(end, wave->wave.begin);
	wave->ended = true;
	state->latest = max(state->latest, wave->wave.end);
	return classify_end(worker, wave);
}

/* After lost tokens it is not known what a wave has in flight, or where it has been. */
static int take_gap(struct worker *worker, struct traced *state, const struct trace_gap *gap)
{
	for (u32 track = 0; track < TRACE_TRACKS; track++) {
		struct traced_wave *wave = worker->tracks[track].wave;

		if (!wave || (gap->track != NO_TRACK && gap->track != track))
			continue;
		in_flight_clear(&wave->past->in_flight);
		wave->epoch = ++state->epochs;
	}
	return 0;
}

static int take_event(struct worker *worker, void *context, const struct trace_event *event)
{
	struct traced *state = context;

	if (event->kind == TRACE_INSNS)
		return take_insns(worker, state, event->insns.items, event->insns.count);
	if (event->kind == TRACE_GAP)
		return take_gap(worker, state, &event->gap);
	if (event->kind == TRACE_ROUND)
		return state->round_insns < ROUND_INSNS ? 0 : end_round(worker, state, false);
	if (event->wave.track == NO_TRACK)
		return 0;
	if (event->kind == TRACE_WAVE_BEGIN)
		return begin_wave(worker, state, &event->wave);
	return end_wave(worker, state, event->wave.track, event->wave.end);
}

/* Waves are still alive only if the stream was given up half way. */
static int end_stream(struct worker *worker, void *context)
{
	struct traced *state = context;
	int err = 0;

	for (u32 track = 0; !err && track < TRACE_TRACKS; track++) {
		if (worker->tracks[track].wave)
			err = end_wave(worker, state, track, worker->tracks[track].wave->reached);
	}
	err = err ?: end_round(worker, state, true);
	state->latest = state->rounds = 0;
	memset(state->round_times, 0, sizeof(state->round_times));
	return err;
}

static void free_state(void *context)
{
	struct traced *state = context;

	vec_for_each(wave, &state->waves)
		free_wave(*wave);
	vec_for_each(wave, &state->spares)
		free_wave(*wave);
	vec_free(&state->waves);
	vec_free(&state->spares);
}

const struct pass_analysis traced_analysis = {
	.parts = PROFILE_COSTS,
	.events = BIT(TRACE_INSNS) | BIT(TRACE_GAP) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END) |
		  BIT(TRACE_ROUND),
	.state_size = sizeof(struct traced),
	.take_event = take_event,
	.end_stream = end_stream,
	.join = join_outcomes,
	.free = free_state,
};
