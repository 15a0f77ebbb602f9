// SPDX-License-Identifier: MIT
/* Sums the lives of all waves, traced or not, by dispatch. */
#include <string.h>

#include "analyze/pass/pass.h"

#define CUS (UINT8_MAX + 1)
#define SIMDS 4
#define SLOTS 32

/* A stream's series of waves alive; all streams together take a few megabytes. */
#define ALL_STREAM_STEPS (1U << 19)
#define LEAST_STREAM_STEPS 16U
#define MOST_STREAM_STEPS 1024U
#define DISPATCH_STEPS (4 * PROFILE_SHAPE_STEPS)

/* What is known of a dispatch only while its stream is read. */
struct dispatch_simds {
	struct presence traced[SIMDS];
	u64 used[CUS * SIMDS / 64];
};

struct waves {
	VEC(struct dispatch_simds) dispatches;
	u32 busy_slots[CUS * SIMDS];
};

static u32 simd_index(const struct trace_wave *wave)
{
	return (u32)wave->cu * SIMDS + wave->simd % SIMDS;
}

static int begin_wave(struct worker *worker, struct waves *state, const struct trace_wave *wave)
{
	struct stream_dispatch *dispatch = wave_dispatch(worker);
	u32 *slots = &state->busy_slots[simd_index(wave)];

	if (worker->wave_dispatch == state->dispatches.count) {
		if (!vec_push(&state->dispatches))
			return -ENOMEM;
		worker->kept_bytes += sizeof(struct dispatch_simds) + sizeof(u64[DISPATCH_STEPS]);
		dispatch->begin = UINT64_MAX;
		dispatch->alive = (struct series){ .begin = wave->begin,
						   .most_steps = DISPATCH_STEPS };
	}
	*slots |= BIT(wave->slot % SLOTS);
	dispatch->peak_waves = max(dispatch->peak_waves, (u32)__builtin_popcount(*slots));
	if (wave->track != NO_TRACK)
		presence_enter(
			&state->dispatches.items[worker->wave_dispatch].traced[wave->simd % SIMDS],
			min(max(wave->begin, worker->first_cycle), worker->end_cycle));
	return 0;
}

static int end_wave(struct worker *worker, struct waves *state, const struct trace_wave *wave)
{
	struct dispatch_simds *simds = &state->dispatches.items[worker->wave_dispatch];
	struct stream_dispatch *dispatch = wave_dispatch(worker);
	u64 end = max(wave->end, wave->begin);
	u32 simd = simd_index(wave);

	state->busy_slots[simd] &= ~BIT(wave->slot % SLOTS);
	if (wave->track != NO_TRACK)
		presence_leave(&simds->traced[wave->simd % SIMDS],
			       min(wave->end, worker->end_cycle));
	if (!wave_is_selected(worker, wave))
		return 0;
	dispatch->begin = min(dispatch->begin, wave->begin);
	dispatch->end = max(dispatch->end, end);
	if (!dispatch->kernel_selected)
		return 0;

	dispatch->waves.seen++;
	dispatch->waves.traced += wave->track != NO_TRACK && worker->tracks[wave->track].has_insns;
	dispatch->waves.incomplete += wave->incomplete;
	dispatch->waves.cycles += end - wave->begin;
	dispatch->simds += !(simds->used[simd / 64] & BIT_ULL(simd % 64));
	simds->used[simd / 64] |= BIT_ULL(simd % 64);
	if (!(worker->pass->parts & PROFILE_OCCUPANCY))
		return 0;
	return series_add(&dispatch->alive, wave->begin, end)
		       ?: series_add(&worker->pass->profile->alive[worker->stream], wave->begin,
				     end);
}

static int take_event(struct worker *worker, void *state, const struct trace_event *event)
{
	return event->kind == TRACE_WAVE_BEGIN ? begin_wave(worker, state, &event->wave)
					       : end_wave(worker, state, &event->wave);
}

static void begin_stream(struct worker *worker, void *context)
{
	struct profile *profile = worker->pass->profile;
	struct waves *state = context;

	state->dispatches.count = 0;
	memset(state->busy_slots, 0, sizeof(state->busy_slots));
	profile->alive[worker->stream].most_steps =
		min(max(ALL_STREAM_STEPS / profile->capture->streams.count, LEAST_STREAM_STEPS),
		    MOST_STREAM_STEPS);
}

static int end_stream(struct worker *worker, void *context)
{
	const struct waves *state = context;

	for (u32 i = 0; i < state->dispatches.count; i++) {
		struct stream_dispatch *dispatch = &worker->sums->dispatches.items[i];

		dispatch->begin = min(dispatch->begin, dispatch->end);
		for (u32 simd = 0; dispatch->waves.traced && simd < SIMDS; simd++)
			dispatch->traced_simd_cycles +=
				state->dispatches.items[i].traced[simd].cycles;
	}
	return 0;
}

static void free_state(void *context)
{
	struct waves *state = context;

	vec_free(&state->dispatches);
}

const struct pass_analysis wave_analysis = {
	.parts = PROFILE_WAVES,
	.events = BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END),
	.state_size = sizeof(struct waves),
	.begin_stream = begin_stream,
	.take_event = take_event,
	.end_stream = end_stream,
	.join = join_dispatches,
	.free = free_state,
};
