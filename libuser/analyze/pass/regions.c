// SPDX-License-Identifier: MIT
/* Nests the stretches that RGP markers name, and sums the waves of each. */
#include <string.h>

#include "analyze/pass/pass.h"

/* Programs that push labels and never pop them would otherwise nest without end. */
#define DEEPEST_REGION 32

/* A moment, with the stream's cycles up to then in which no wave was alive. */
struct moment {
	u64 time;
	u64 idle;
};

/* A region as one stream has it. */
struct stream_region {
	enum region_kind kind;
	const char *name;
	u64 id;
	u32 parent; /* or NO_INDEX */
	u32 depth;
	struct moment begin, end;
	struct cost cost;
	struct wave_sums waves;
	struct code_address kernel;
	bool has_kernel;
};

struct dispatch_idle {
	u64 at_begin, at_end;
};

struct regions {
	struct presence engine;
	VEC(u32) events; /* the region of each RGP event */
	VEC(struct dispatch_idle) dispatches;
	u32 open[HARDWARE_QUEUES]; /* the innermost region of each, or NO_INDEX */
};

const char *region_kind_name(enum region_kind kind)
{
	static const char *const names[REGION_KIND_COUNT] = {
		[REGION_COMMAND_BUFFER] = "command_buffer",
		[REGION_LABEL] = "label",
		[REGION_EVENT] = "event",
		[REGION_BARRIER] = "barrier",
		[REGION_UNMARKED] = "unmarked",
		[REGION_SCOPE] = "scope",
		[REGION_POINT] = "point",
	};

	return names[kind];
}

static struct moment moment_at(const struct regions *state, u64 time)
{
	const struct presence *engine = &state->engine;

	return (struct moment){ time, (engine->alive ? engine->since : max(time, engine->until)) -
					      engine->cycles };
}

static void begin_stream(struct worker *worker __maybe_unused, void *context)
{
	struct regions *state = context;

	state->engine = (struct presence){ 0 };
	state->events.count = state->dispatches.count = 0;
	for (u32 queue = 0; queue < HARDWARE_QUEUES; queue++)
		state->open[queue] = NO_INDEX;
}

static int add_region(struct worker *worker, struct regions *state, enum region_kind kind,
		      const struct trace_event *event, bool stays_open)
{
	u32 *open = &state->open[hardware_queue(event->marker.me, event->marker.pipe)];
	const char *name = pool_strdup(&worker->sums->names, event->marker.name);
	struct stream_region *region = vec_push(&worker->sums->regions);

	if (!name || !region)
		return -ENOMEM;
	worker->kept_bytes += sizeof(*region) + strlen(name);
	*region = (struct stream_region){
		.kind = kind,
		.name = name,
		.id = event->marker.id,
		.parent = *open,
		.depth = *open == NO_INDEX ? 0 : worker->sums->regions.items[*open].depth + 1,
		.begin = moment_at(state, event->time),
		.end = moment_at(state, event->time),
	};
	if (stays_open && region->depth < DEEPEST_REGION)
		*open = vec_index(&worker->sums->regions, region);
	return 0;
}

static void extend(struct stream_region *region, struct moment end)
{
	region->end.time = max(region->end.time, end.time);
	region->end.idle = max(region->end.idle, end.idle);
}

/* Closes the innermost region of @kind, and those left open inside it. */
static int close_region(struct worker *worker, struct regions *state, enum region_kind kind,
			const struct trace_event *event)
{
	u32 *open = &state->open[hardware_queue(event->marker.me, event->marker.pipe)];
	struct stream_region *regions = worker->sums->regions.items;
	u32 closing = *open;

	while (closing != NO_INDEX && regions[closing].kind != kind)
		closing = regions[closing].parent;
	if (closing == NO_INDEX)
		return 0;
	for (; *open != regions[closing].parent; *open = regions[*open].parent)
		extend(&regions[*open], moment_at(state, event->time));
	return 0;
}

static int take_marker(struct worker *worker, struct regions *state,
		       const struct trace_event *event)
{
	switch (event->marker.kind) {
	case MARKER_EVENT:
		if (!vec_push(&state->events))
			return -ENOMEM;
		*vec_last(&state->events) = worker->sums->regions.count;
		return add_region(worker, state, REGION_EVENT, event, false);
	case MARKER_COMMAND_BUFFER_BEGIN:
		return add_region(worker, state, REGION_COMMAND_BUFFER, event, true);
	case MARKER_COMMAND_BUFFER_END:
		return close_region(worker, state, REGION_COMMAND_BUFFER, event);
	case MARKER_BARRIER_BEGIN:
		return add_region(worker, state, REGION_BARRIER, event, true);
	case MARKER_BARRIER_END:
		return close_region(worker, state, REGION_BARRIER, event);
	case MARKER_LABEL_PUSH:
		return add_region(worker, state, REGION_LABEL, event, true);
	case MARKER_LABEL_POP:
		return close_region(worker, state, REGION_LABEL, event);
	case MARKER_LABEL:
		return add_region(worker, state, REGION_LABEL, event, false);
	default:
		return 0;
	}
}

static int take_event(struct worker *worker, void *context, const struct trace_event *event)
{
	const struct trace_wave *wave = &event->wave;
	struct regions *state = context;

	if (event->kind == TRACE_MARKER)
		return take_marker(worker, state, event);
	if (event->kind == TRACE_WAVE_END) {
		presence_leave(&state->engine, wave->end);
		if (wave_is_selected(worker, wave))
			state->dispatches.items[worker->wave_dispatch].at_end =
				moment_at(state, max(wave->end, wave->begin)).idle;
		return 0;
	}
	if (worker->wave_dispatch == state->dispatches.count) {
		if (!vec_push(&state->dispatches))
			return -ENOMEM;
		vec_last(&state->dispatches)->at_begin = moment_at(state, wave->begin).idle;
	}
	presence_enter(&state->engine, wave->begin);
	return 0;
}

/* Each dispatch goes to the region of its event, or to @unmarked. */
static void add_dispatches(struct stream_sums *sums, const struct regions *state,
			   struct stream_region *unmarked)
{
	for (u32 i = 0; i < state->dispatches.count; i++) {
		const struct stream_dispatch *dispatch = &sums->dispatches.items[i];
		struct dispatch_idle idle = state->dispatches.items[i];
		struct stream_region *region = unmarked;

		if (!dispatch_counts(dispatch))
			continue;
		if (dispatch->event)
			region = &sums->regions.items[state->events.items[dispatch->event - 1]];
		else if (dispatch->begin < unmarked->begin.time)
			unmarked->begin = (struct moment){ dispatch->begin, idle.at_begin };
		cost_add(&region->cost, &dispatch->cost);
		wave_sums_add(&region->waves, &dispatch->waves);
		extend(region, (struct moment){ dispatch->end, idle.at_end });
		if (!region->has_kernel && region->kind == REGION_EVENT) {
			region->kernel = dispatch->kernel;
			region->has_kernel = true;
		}
	}
}

static int end_stream(struct worker *worker, void *context)
{
	struct stream_region unmarked = {
		.kind = REGION_UNMARKED, .name = "", .parent = NO_INDEX, .begin.time = UINT64_MAX
	};
	struct stream_sums *sums = worker->sums;
	struct stream_region *regions = sums->regions.items;
	const struct regions *state = context;
	struct moment end = moment_at(state, trace_summary(worker->decoder)->cycles);

	for (u32 queue = 0; queue < HARDWARE_QUEUES; queue++) {
		for (u32 open = state->open[queue]; open != NO_INDEX; open = regions[open].parent)
			extend(&regions[open], end);
	}
	add_dispatches(sums, state, &unmarked);
	for (u32 i = sums->regions.count; i--;) {
		struct stream_region *parent;

		if (regions[i].parent == NO_INDEX)
			continue;
		parent = &regions[regions[i].parent];
		cost_add(&parent->cost, &regions[i].cost);
		wave_sums_add(&parent->waves, &regions[i].waves);
		extend(parent, regions[i].end);
	}
	if (unmarked.begin.time != UINT64_MAX) {
		if (!vec_push(&sums->regions))
			return -ENOMEM;
		*vec_last(&sums->regions) = unmarked;
	}
	vec_shrink(&sums->regions);
	return 0;
}

/*
 * Every engine sees every marker, so a region is known by its window and its place in the stream.
 * Its kind, name and id are part of that too, lest an engine that lost markers add to the wrong one.
 */
static struct profile_region *find_region(struct profile *profile, struct map *index, u32 window,
					  u32 place, const struct stream_region *part)
{
	u64 where = (u64)window << 32 | (part->kind == REGION_UNMARKED ? NO_INDEX : place);
	u64 what = hash_bytes(part->name, strlen(part->name)).low + part->id * REGION_KIND_COUNT +
		   part->kind;
	u32 known = map_get(index, where, what);
	struct profile_region *region;

	if (known != NO_INDEX)
		return &profile->regions.items[known];
	if (map_set(index, where, what, profile->regions.count))
		return NULL;
	region = vec_push(&profile->regions);
	if (!region)
		return NULL;
	*region = (struct profile_region){
		.kind = part->kind,
		.name = pool_strdup(&profile->pool, part->name),
		.id = part->id,
		.window = window,
		.place = (u32)where,
		.depth = part->depth,
		.kernel = NO_INDEX,
		.begin_ns = UINT64_MAX,
		.idle_ns = UINT64_MAX,
	};
	return region->name ? region : NULL;
}

static void join_region(struct profile *profile, struct profile_region *region, u32 stream,
			const struct stream_region *part)
{
	double begin = clock_map_ns(&profile->clock_map, stream, part->begin.time);
	double duration = clock_map_ns(&profile->clock_map, stream, part->end.time) - begin;
	u64 cycles = part->end.time - part->begin.time;
	u64 idle = part->end.idle - min(part->begin.idle, part->end.idle);
	double busy = cycles ? duration * (double)(cycles - min(idle, cycles)) / (double)cycles : 0;
	u64 most_busy = region->duration_ns - min(region->idle_ns, region->duration_ns);

	cost_add(&region->cost, &part->cost);
	wave_sums_add(&region->waves, &part->waves);
	region->begin_ns = min(region->begin_ns, whole_ns(begin));
	region->duration_ns = max(region->duration_ns, whole_ns(duration));
	region->idle_ns = region->duration_ns -
			  min(max(most_busy, whole_ns(busy)), region->duration_ns);
	if (part->has_kernel && region->kernel == NO_INDEX)
		region->kernel = profile_find_kernel(profile, part->kernel);
}

static int compare_regions(const void *first, const void *second)
{
	const struct profile_region *a = first, *b = second;

	return cmp_int(a->window, b->window) ?: cmp_int(a->place, b->place) ?:
	       cmp_int(a->begin_ns, b->begin_ns);
}

/* Under a filter, a region with no waves is kept only if time alone decides. */
static bool is_selected(const struct profile_filter *filter, const struct profile_region *region)
{
	if (region->waves.seen || region->cost.hits)
		return true;
	if (filter->kernel || filter->pid_count || filter->by_dispatch)
		return false;
	return !filter->by_time || (region->begin_ns < filter->end_ns &&
				    region->begin_ns + region->duration_ns >= filter->begin_ns);
}

static int join(struct pass *pass, void *states __maybe_unused)
{
	struct profile *profile = pass->profile;
	struct map index = { 0 };
	u32 kept = 0;

	for (u32 stream = 0; stream < profile->capture->streams.count; stream++) {
		const struct stream_sums *sums = &pass->streams[stream];
		u32 window = profile->capture->streams.items[stream].window;

		vec_for_each(part, &sums->regions) {
			struct profile_region *region = find_region(profile, &index, window,
								    vec_index(&sums->regions, part),
								    part);

			if (!region) {
				map_free(&index);
				return -ENOMEM;
			}
			join_region(profile, region, stream, part);
		}
	}
	map_free(&index);

	vec_for_each(region, &profile->regions) {
		if (is_selected(&pass->request->filter, region))
			profile->regions.items[kept++] = *region;
	}
	profile->regions.count = kept;
	vec_sort(&profile->regions, compare_regions);
	return 0;
}

static void free_state(void *context)
{
	struct regions *state = context;

	vec_free(&state->events);
	vec_free(&state->dispatches);
}

const struct pass_analysis region_analysis = {
	.parts = PROFILE_MARKERS,
	.events = BIT(TRACE_MARKER) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END),
	.state_size = sizeof(struct regions),
	.begin_stream = begin_stream,
	.take_event = take_event,
	.end_stream = end_stream,
	.join = join,
	.free = free_state,
};
