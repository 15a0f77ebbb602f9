// SPDX-License-Identifier: MIT
/* Sums the lives of all waves, traced or not, by dispatch, and how well they filled their SIMDs. */
#include <string.h>

#include "analyze/pass/pass.h"

#define CUS (UINT8_MAX + 1)
#define SLOTS 32

/* A stream's series of waves alive; all streams together take a few megabytes. */
#define ALL_STREAM_STEPS (1U << 19)
#define LEAST_STREAM_STEPS 16U
#define MOST_STREAM_STEPS 1024U
#define DISPATCH_STEPS (4 * PROFILE_SHAPE_STEPS)

/* A SIMD remembers this many dispatches, in case one comes back; more only while they last. */
#define USUAL_VISITS 8
#define MOST_VISITS 64

/* The waves of one dispatch on one SIMD, within the time that the filter lets through. */
struct visit {
	u32 dispatch;
	bool counted; /* among the dispatch's SIMDs */
	u64 last_end;
	struct presence presence;
};

struct simd {
	u32 busy_slots;
	VEC(struct visit) visits; /* the newest last */
};

struct waves {
	struct simd simds[CUS * SIMDS_PER_CU];
};

static struct simd *simd_of(struct waves *state, const struct trace_wave *wave)
{
	return &state->simds[wave->cu * SIMDS_PER_CU + wave->simd % SIMDS_PER_CU];
}

static u64 clip(const struct worker *worker, u64 time)
{
	return min(max(time, worker->first_cycle), worker->end_cycle);
}

/* NULL without memory. */
static struct visit *find_visit(const struct worker *worker, struct simd *simd)
{
	struct visit *visits = simd->visits.items;
	u32 count = simd->visits.count;

	for (u32 i = count; i--;) {
		if (visits[i].dispatch == worker->wave_dispatch)
			return &visits[i];
	}
	for (u32 i = 0; count >= USUAL_VISITS && i < count; i++) {
		if (count < MOST_VISITS
			    ? worker->sums->dispatches.items[visits[i].dispatch].waves_alive
			    : visits[i].presence.alive)
			continue;
		memmove(visits + i, visits + i + 1, (--simd->visits.count - i) * sizeof(*visits));
		break;
	}
	return vec_add(&simd->visits, { .dispatch = worker->wave_dispatch })
		       ? NULL
		       : vec_last(&simd->visits);
}

static int begin_wave(struct worker *worker, struct waves *state, const struct trace_wave *wave)
{
	struct stream_dispatch *dispatch = wave_dispatch(worker);
	struct simd *simd = simd_of(state, wave);
	struct visit *visit = find_visit(worker, simd);

	if (!visit)
		return -ENOMEM;
	if (!dispatch->alive.most_steps) {
		worker->kept_bytes += sizeof(u64[DISPATCH_STEPS]);
		dispatch->alive = (struct series){ .begin = wave->begin,
						   .most_steps = DISPATCH_STEPS };
	}
	simd->busy_slots |= BIT(wave->slot % SLOTS);
	dispatch->peak_waves = (u16)max(dispatch->peak_waves, __builtin_popcount(simd->busy_slots));
	presence_enter(&visit->presence, clip(worker, wave->begin));
	return 0;
}

static int end_wave(struct worker *worker, struct waves *state, const struct trace_wave *wave)
{
	struct stream_dispatch *dispatch = wave_dispatch(worker);
	struct simd *simd = simd_of(state, wave);
	struct visit *visit = find_visit(worker, simd);
	u64 end = max(wave->end, wave->begin);

	if (!visit)
		return -ENOMEM;
	simd->busy_slots &= ~BIT(wave->slot % SLOTS);
	presence_leave(&visit->presence, clip(worker, end));
	dispatch->fill.occupied_cycles += visit->presence.cycles;
	dispatch->traced_simd_cycles += wave->track != NO_TRACK ? visit->presence.cycles : 0;
	visit->presence.cycles = 0;
	if (!dispatch->kernel_selected || !wave_is_selected(worker, wave))
		return 0;

	/* Until the stream ends, the tail is the sum of the last ends on the dispatch's SIMDs. */
	dispatch->fill.tail_cycles += max(clip(worker, end), visit->last_end) - visit->last_end;
	dispatch->simds += !visit->counted;
	visit->last_end = max(clip(worker, end), visit->last_end);
	visit->counted = true;

	dispatch->waves.seen++;
	dispatch->waves.incomplete += wave->incomplete;
	dispatch->waves.cycles += end - wave->begin;
	if (wave->track != NO_TRACK && worker->tracks[wave->track].had_insns) {
		dispatch->waves.traced++;
		dispatch->waves.traced_cycles += end - wave->begin;
		dispatch->traced_simds |= (u8)BIT(wave->simd % SIMDS_PER_CU);
	}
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

	for (u32 i = 0; i < ARRAY_SIZE(state->simds); i++)
		state->simds[i].busy_slots = state->simds[i].visits.count = 0;
	profile->alive[worker->stream].most_steps =
		min(max(ALL_STREAM_STEPS / profile->capture->streams.count, LEAST_STREAM_STEPS),
		    MOST_STREAM_STEPS);
}

static int end_stream(struct worker *worker, void *state __maybe_unused)
{
	vec_for_each(dispatch, &worker->sums->dispatches) {
		u64 end = clip(worker, dispatch->end), span = end - clip(worker, dispatch->begin);

		dispatch->fill.cycles = dispatch->simds * span;
		dispatch->fill.tail_cycles = dispatch->simds * end - dispatch->fill.tail_cycles;
		dispatch->topdown_cycles = (u64)__builtin_popcount(dispatch->traced_simds) * span;
		if (!dispatch->waves.traced)
			dispatch->traced_simd_cycles = 0;
	}
	return 0;
}

static void free_state(void *context)
{
	struct waves *state = context;

	for (u32 i = 0; i < ARRAY_SIZE(state->simds); i++)
		vec_free(&state->simds[i].visits);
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
