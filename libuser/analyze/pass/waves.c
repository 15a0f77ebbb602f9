// SPDX-License-Identifier: MIT
/* Sums the lives of all waves, traced or not, by dispatch, and how well they filled their SIMDs. */
#include <string.h>

#include "analyze/pass/traced/traced.h"

#define CUS (UINT8_MAX + 1)
#define SLOTS 32

/* A stream's series of waves alive; all streams together take a few megabytes. */
#define ALL_STREAM_STEPS (1U << 19)
#define LEAST_STREAM_STEPS 16U
#define MOST_STREAM_STEPS 1024U
#define DISPATCH_STEPS (4 * PROFILE_SHAPE_STEPS)

/* The series of so many of the latest dispatches stay open, and of older ones that are not over. */
#define RECENT_SERIES 256
/* Shapes are summed in such parts of a cycle, since whole numbers add up alike in any order. */
#define SHAPE_PARTS 0x1p16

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

struct open_series {
	u32 dispatch;
	struct series alive;
};

struct kernel_shape {
	u32 kernel; /* its entry in the worker's site_sums */
	u64 steps[PROFILE_SHAPE_STEPS];
};

struct waves {
	struct simd simds[CUS * SIMDS_PER_CU];
	VEC(struct open_series) open; /* the oldest first */
	u32 still_open;		      /* after the last closing */
	VEC(struct kernel_shape) shapes;
	struct map shape_index;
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
		if (count < MOST_VISITS ? dispatch_at(worker, visits[i].dispatch)->waves_alive
					: visits[i].presence.alive)
			continue;
		memmove(visits + i, visits + i + 1, (--simd->visits.count - i) * sizeof(*visits));
		break;
	}
	return vec_add(&simd->visits, { .dispatch = worker->wave_dispatch })
		       ? NULL
		       : vec_last(&simd->visits);
}

/* Stretches the dispatch to the length of the shape, so that long dispatches weigh more. */
static int add_shape(struct waves *state, const struct stream_dispatch *dispatch,
		     const struct series *alive)
{
	struct kernel_shape *shape = map_item(&state->shapes, &state->shape_index, dispatch->entry,
					      0, { .kernel = dispatch->entry });
	double step = (double)(dispatch->end - dispatch->begin) / PROFILE_SHAPE_STEPS;

	if (!shape)
		return -ENOMEM;
	for (u32 i = 0; i < PROFILE_SHAPE_STEPS; i++) {
		double from = (double)dispatch->begin + i * step;
		double cycles = series_sum(alive, from, from + step, dispatch->end);

		shape->steps[i] += (u64)min(cycles * SHAPE_PARTS + 0.5, (double)INT64_MAX);
	}
	return 0;
}

/* A new wave belongs to the last launch of its queue, or else to the last RGP event. */
static bool is_over(const struct worker *worker, const struct stream_dispatch *dispatch)
{
	u32 queue = hardware_queue(dispatch->launch.me, dispatch->launch.pipe);

	if (dispatch->waves_alive)
		return false;
	return dispatch->index == NO_INDEX ? dispatch->event != worker->events
					   : dispatch->index != worker->last_launches[queue];
}

static int close_series(struct worker *worker, struct waves *state, bool all)
{
	u32 kept = 0;
	int err = 0;

	vec_for_each(open, &state->open) {
		struct stream_dispatch *dispatch = dispatch_at(worker, open->dispatch);
		bool is_recent = vec_index(&state->open, open) + RECENT_SERIES >= state->open.count;

		if (!all && (is_recent || !is_over(worker, dispatch))) {
			state->open.items[kept++] = *open;
			dispatch->series = kept;
			continue;
		}
		if (!err && dispatch->waves.seen)
			err = add_shape(state, dispatch, &open->alive);
		vec_free(&open->alive.wave_cycles);
		dispatch->series = 0;
	}
	state->open.count = state->still_open = kept;
	return err;
}

static int open_series(struct worker *worker, struct waves *state, u64 begin)
{
	if (state->open.count >= 2 * state->still_open + RECENT_SERIES &&
	    close_series(worker, state, false))
		return -ENOMEM;
	if (vec_add(&state->open,
		    { worker->wave_dispatch, { .begin = begin, .most_steps = DISPATCH_STEPS } }))
		return -ENOMEM;
	wave_dispatch(worker)->series = state->open.count;
	return 0;
}

static int begin_wave(struct worker *worker, struct waves *state, const struct trace_wave *wave)
{
	struct simd *simd = simd_of(state, wave);
	struct visit *visit = find_visit(worker, simd);
	struct stream_dispatch *dispatch;

	if (!visit || ((worker->pass->parts & PROFILE_OCCUPANCY) &&
		       !wave_dispatch(worker)->series && open_series(worker, state, wave->begin)))
		return -ENOMEM;
	dispatch = wave_dispatch(worker);
	simd->busy_slots |= BIT(wave->slot % SLOTS);
	dispatch->peak_waves = (u16)max(dispatch->peak_waves, __builtin_popcount(simd->busy_slots));
	presence_enter(&visit->presence, clip(worker, wave->begin));
	return 0;
}

static int end_wave(struct worker *worker, struct waves *state, const struct trace_wave *wave)
{
	struct simd *simd = simd_of(state, wave);
	struct visit *visit = find_visit(worker, simd);
	struct stream_dispatch *dispatch = wave_dispatch(worker);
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
	if (!dispatch->series)
		return 0;
	return series_add(&state->open.items[dispatch->series - 1].alive, wave->begin, end)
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

static int end_stream(struct worker *worker, void *state)
{
	if (close_series(worker, state, true))
		return -ENOMEM;
	vec_shrink(&worker->pass->profile->alive[worker->stream].wave_cycles);
	for (u32 i = 0; i < worker->sums->dispatches.count; i++) {
		struct stream_dispatch *dispatch = dispatch_at(worker, i);
		u64 end = clip(worker, dispatch->end), span;

		dispatch->begin = min(dispatch->begin, dispatch->end);
		span = end - clip(worker, dispatch->begin);
		dispatch->cost.exposed = (dispatch->charged + PARTS_PER_CYCLE / 2) /
					 PARTS_PER_CYCLE;
		dispatch->charged = 0;
		dispatch->fill.cycles = dispatch->simds * span;
		dispatch->fill.tail_cycles = dispatch->simds * end - dispatch->fill.tail_cycles;
		dispatch->topdown_cycles = (u64)__builtin_popcount(dispatch->traced_simds) * span;
		if (!dispatch->waves.traced)
			dispatch->traced_simd_cycles = 0;
	}
	return 0;
}

static int join_shape(struct waves *all, u32 kernel, const struct kernel_shape *shape)
{
	struct kernel_shape *sum = map_item(&all->shapes, &all->shape_index, kernel, 0,
					    { .kernel = kernel });

	if (!sum)
		return -ENOMEM;
	for (u32 step = 0; step < PROFILE_SHAPE_STEPS; step++)
		sum->steps[step] += shape->steps[step];
	return 0;
}

static int join(struct pass *pass, void *states)
{
	struct profile *profile = pass->profile;
	struct waves all = { 0 };
	int err = join_dispatches(pass);

	for (u32 i = 0; i < pass->worker_count; i++) {
		vec_for_each(shape, &((struct waves *)states)[i].shapes)
			err = err
				      ?: join_shape(&all,
						    joined_kernel(&pass->workers[i], shape->kernel),
						    shape);
	}
	vec_for_each(sum, &all.shapes) {
		struct profile_kernel *kernel = &profile->kernels.items[sum->kernel];

		for (u32 i = 0; !err && kernel->used_simd_cycles && i < PROFILE_SHAPE_STEPS; i++)
			kernel->shape[i] = (double)sum->steps[i] / SHAPE_PARTS *
					   (PROFILE_SHAPE_STEPS / (double)kernel->used_simd_cycles);
	}
	vec_free(&all.shapes);
	map_free(&all.shape_index);
	return err;
}

static void free_state(void *context)
{
	struct waves *state = context;

	for (u32 i = 0; i < ARRAY_SIZE(state->simds); i++)
		vec_free(&state->simds[i].visits);
	vec_for_each(open, &state->open)
		vec_free(&open->alive.wave_cycles);
	vec_free(&state->open);
	vec_free(&state->shapes);
	map_free(&state->shape_index);
}

const struct pass_analysis wave_analysis = {
	.parts = PROFILE_WAVES,
	.events = BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END),
	.state_size = sizeof(struct waves),
	.begin_stream = begin_stream,
	.take_event = take_event,
	.end_stream = end_stream,
	.join = join,
	.free = free_state,
};
