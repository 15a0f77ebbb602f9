// SPDX-License-Identifier: MIT
/* Finds the dispatch that each wave belongs to, for the analyses that follow. */
#include <string.h>

#include "analyze/pass/pass.h"

#define SEVERAL_OWNERS (NO_INDEX - 1)

struct launch {
	struct trace_dispatch dispatch;
	u32 event;
};

/* RGP events are counted from 1, and 0 is none. */
struct launches {
	struct map owners; /* the process that loaded an object, by origin and object */
	struct serial_map dispatch_index;
	COMPACT(struct launch) launches;
	VEC(u64) event_times;
	u32 last_events[HARDWARE_QUEUES];

	/* Waves come in long runs from one launch, so the last answer is kept. */
	struct {
		u32 launch, decoder_site;
		u32 dispatch; /* plus 1; 0 if there is none */
	} last;
};

static int index_owners(struct map *owners, const struct profile *profile)
{
	const struct capture *capture = profile->capture;

	vec_for_each(load, &capture->loads) {
		u32 origin = capture->processes.items[load->process].origin;
		u32 object = code_cache_canonical(profile->code, load->object);
		u32 known = map_get(owners, origin, object);

		if (known != load->process &&
		    map_set(owners, origin, object,
			    known == NO_INDEX ? load->process : SEVERAL_OWNERS))
			return -ENOMEM;
	}
	return 0;
}

/* A system-wide trace names no process, so a wave's is the only one that loaded its code. */
static int find_process(struct map *owners, const struct profile *profile,
			const struct window *window, struct stream_dispatch *dispatch)
{
	u32 owner;

	dispatch->process = window->process;
	if (dispatch->process != NO_INDEX || dispatch->kernel.object == NO_INDEX)
		return 0;
	if (!owners->count && index_owners(owners, profile))
		return -ENOMEM;
	owner = map_get(owners, window->origin, dispatch->kernel.object);
	dispatch->process = owner == SEVERAL_OWNERS ? NO_INDEX : owner;
	return 0;
}

static int add_dispatch(struct worker *worker, struct launches *state, u32 index, u32 event,
			u32 site)
{
	const struct pass *pass = worker->pass;
	const struct capture *capture = pass->profile->capture;
	u32 window = capture->streams.items[worker->stream].window;
	struct code_address kernel = worker->site_sums.sites.items[site].kernel;
	u32 entry = site_sums_examine(&worker->site_sums, kernel);
	struct stream_dispatch *dispatch = entry == NO_INDEX
						   ? NULL
						   : compact_push(&worker->sums->dispatches);
	u64 number = 0;

	if (!dispatch)
		return -ENOMEM;
	worker->kept_bytes += COMPACT_ITEM_BYTES;
	*dispatch = (struct stream_dispatch){
		.index = index,
		.event = event,
		.kernel = kernel,
		.entry = entry,
		.begin = UINT64_MAX,
		.kernel_selected = worker->site_sums.sites.items[entry].selected
	};
	if (find_process(&state->owners, pass->profile, &capture->windows.items[window], dispatch))
		return -ENOMEM;
	if (index != NO_INDEX) {
		dispatch->launch = compact_peek(&state->launches, index)->dispatch;
		if (pass->request->filter.by_dispatch)
			number = pass->profile->clock_map.windows[window].first_dispatch + index;
	}
	dispatch->selected = profile_selects_process(pass->profile, dispatch->process) &&
			     profile_selects_dispatch(pass->profile, index != NO_INDEX, number);
	return 0;
}

static u32 event_before(const struct launches *state, u64 time)
{
	return bisect(i, 0, state->event_times.count, state->event_times.items[i] < time);
}

/* Waves whose launch the trace does not show are gathered by RGP event and entry point. */
static int look_up_dispatch(struct worker *worker, struct launches *state,
			    const struct trace_wave *wave)
{
	u32 site = worker_site(worker, wave->site);
	u32 index = wave->dispatch < state->launches.count ? wave->dispatch : NO_INDEX;
	u32 event = index != NO_INDEX ? compact_peek(&state->launches, index)->event
				      : event_before(state, wave->begin);
	struct serial_key key = { index == NO_INDEX, index == NO_INDEX ? event : index, site };

	if (site == NO_INDEX)
		return -ENOMEM;
	worker->wave_dispatch = serial_map_add(&state->dispatch_index, key,
					       worker->sums->dispatches.count);
	if (worker->wave_dispatch < worker->sums->dispatches.count)
		return 0;
	if (worker->wave_dispatch == NO_INDEX || compact_status(&state->launches) ||
	    add_dispatch(worker, state, index, event, site))
		return -ENOMEM;
	wave_dispatch(worker)->wave_size = wave->size;
	return 0;
}

static int find_dispatch(struct worker *worker, struct launches *state,
			 const struct trace_wave *wave)
{
	if (state->last.dispatch && state->last.launch == wave->dispatch &&
	    state->last.decoder_site == wave->site) {
		worker->wave_dispatch = state->last.dispatch - 1;
		return 0;
	}
	if (look_up_dispatch(worker, state, wave))
		return -ENOMEM;
	state->last.launch = wave->dispatch;
	state->last.decoder_site = wave->site;
	state->last.dispatch = wave->dispatch < state->launches.count ? worker->wave_dispatch + 1
								      : 0;
	return 0;
}

static int add_launch(struct worker *worker, struct launches *state,
		      const struct trace_dispatch *dispatch)
{
	u32 queue = hardware_queue(dispatch->me, dispatch->pipe);
	struct launch *launch = compact_push(&state->launches);

	if (!launch)
		return -ENOMEM;
	worker->kept_bytes += COMPACT_ITEM_BYTES;
	launch->dispatch = *dispatch;
	launch->event = state->last_events[queue] ?: worker->events;
	worker->last_launches[queue] = dispatch->index;
	return 0;
}

static int add_event(struct worker *worker, struct launches *state, const struct trace_event *event)
{
	if (vec_add(&state->event_times, event->time))
		return -ENOMEM;
	worker->kept_bytes += sizeof(event->time);
	state->last_events[hardware_queue(event->marker.me, event->marker.pipe)] = ++worker->events;
	return 0;
}

static int begin_wave(struct worker *worker, struct launches *state, const struct trace_wave *wave)
{
	if (find_dispatch(worker, state, wave))
		return -ENOMEM;
	if (wave->track != NO_TRACK)
		worker->tracks[wave->track].dispatch = worker->wave_dispatch;
	wave_dispatch(worker)->waves_alive++;
	return 0;
}

static int end_wave(struct worker *worker, struct launches *state, const struct trace_wave *wave)
{
	struct stream_dispatch *dispatch;

	/* A traced graphics wave may name another entry point at its end than at its begin. */
	if (wave->track != NO_TRACK)
		worker->wave_dispatch = worker->tracks[wave->track].dispatch;
	else if (find_dispatch(worker, state, wave))
		return -ENOMEM;
	dispatch = wave_dispatch(worker);
	dispatch->waves_alive--;
	if (wave_is_selected(worker, wave)) {
		dispatch->begin = min(dispatch->begin, wave->begin);
		dispatch->end = max(dispatch->end, max(wave->end, wave->begin));
	}
	return 0;
}

static int take_event(struct worker *worker, void *state, const struct trace_event *event)
{
	switch (event->kind) {
	case TRACE_DISPATCH:
		return add_launch(worker, state, &event->dispatch);
	case TRACE_MARKER:
		return event->marker.kind == MARKER_EVENT ? add_event(worker, state, event) : 0;
	case TRACE_WAVE_BEGIN:
		return begin_wave(worker, state, &event->wave);
	default:
		return end_wave(worker, state, &event->wave);
	}
}

static void forget_stream(struct launches *state)
{
	serial_map_free(&state->dispatch_index);
	compact_free(&state->launches);
	vec_free(&state->event_times);
	memset(state->last_events, 0, sizeof(state->last_events));
	state->last.dispatch = 0;
}

static int end_stream(struct worker *worker, void *state)
{
	worker->events = 0;
	forget_stream(state);
	return 0;
}

static void free_state(void *context)
{
	struct launches *state = context;

	forget_stream(state);
	map_free(&state->owners);
}

const struct pass_analysis launch_analysis = {
	.parts = PROFILE_COSTS,
	.events = BIT(TRACE_DISPATCH) | BIT(TRACE_MARKER) | BIT(TRACE_WAVE_BEGIN) |
		  BIT(TRACE_WAVE_END),
	.state_size = sizeof(struct launches),
	.take_event = take_event,
	.end_stream = end_stream,
	.free = free_state,
};
