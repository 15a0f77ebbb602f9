// SPDX-License-Identifier: MIT
/* Nests the stretches that RGP markers name, and sums the waves of each. */
#include <string.h>

#include "analyze/pass/pass.h"

/* Programs that push labels and never pop them would otherwise nest without end. */
#define DEEPEST_REGION 32

struct dispatch_idle {
	u64 at_begin, at_end;
};

/* The regions that are open on one queue, the innermost last. */
struct region_stack {
	u32 regions[DEEPEST_REGION];
	u32 depth;
};

struct regions {
	struct recent_texts recent;
	struct pool names;

	/* Of the stream that is being read: */
	struct presence engine;
	COMPACT(u32) events; /* the region of each RGP event */
	COMPACT(struct dispatch_idle) dispatches;
	struct region_stack stacks[HARDWARE_QUEUES];
};

const char *keep_text(struct recent_texts *recent, struct pool *pool, const char *text)
{
	const char **kept =
		&recent->texts[hash_bytes(text, strlen(text)).low % ARRAY_SIZE(recent->texts)];

	if (!*kept || strcmp(*kept, text) != 0)
		*kept = pool_strdup(pool, text);
	return *kept;
}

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

static void forget_stream(struct regions *state)
{
	state->engine = (struct presence){ 0 };
	compact_free(&state->events);
	compact_free(&state->dispatches);
}

static struct region_stack *stack_of(struct regions *state, const struct trace_event *event)
{
	return &state->stacks[hardware_queue(event->marker.me, event->marker.pipe)];
}

static int add_region(struct worker *worker, struct regions *state, enum region_kind kind,
		      const struct trace_event *event, bool stays_open)
{
	struct region_stack *stack = stack_of(state, event);
	struct stream_region region = {
		.kind = kind,
		.name = keep_text(&state->recent, &state->names, event->marker.name),
		.id = event->marker.id,
		.parent = stack->depth ? stack->regions[stack->depth - 1] : NO_INDEX,
		.depth = stack->depth,
		.begin = moment_at(state, event->time),
		.end = moment_at(state, event->time),
	};

	if (!region.name || compact_add(&worker->sums->regions, region))
		return -ENOMEM;
	worker->kept_bytes += COMPACT_ITEM_BYTES + strlen(region.name);
	if (stays_open && stack->depth < DEEPEST_REGION)
		stack->regions[stack->depth++] = worker->sums->regions.count - 1;
	return 0;
}

static void extend(struct stream_region *region, struct moment end)
{
	region->end.time = max(region->end.time, end.time);
	region->end.idle = max(region->end.idle, end.idle);
}

static void close_down_to(struct stream_sums *sums, struct region_stack *stack, u32 depth,
			  struct moment end)
{
	while (stack->depth > depth)
		extend(compact_at(&sums->regions, stack->regions[--stack->depth]), end);
}

/* Closes the innermost region of @kind, and those left open inside it. */
static int close_region(struct worker *worker, struct regions *state, enum region_kind kind,
			const struct trace_event *event)
{
	struct region_stack *stack = stack_of(state, event);
	u32 depth = stack->depth;

	while (depth &&
	       compact_peek(&worker->sums->regions, stack->regions[depth - 1])->kind != kind)
		depth--;
	if (depth)
		close_down_to(worker->sums, stack, depth - 1, moment_at(state, event->time));
	return 0;
}

static int take_marker(struct worker *worker, struct regions *state,
		       const struct trace_event *event)
{
	switch (event->marker.kind) {
	case MARKER_EVENT:
		return compact_add(&state->events, worker->sums->regions.count)
			       ?: add_region(worker, state, REGION_EVENT, event, false);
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
			compact_at(&state->dispatches, worker->wave_dispatch)->at_end =
				moment_at(state, max(wave->end, wave->begin)).idle;
		return 0;
	}
	if (worker->wave_dispatch == state->dispatches.count &&
	    compact_add(&state->dispatches, { .at_begin = moment_at(state, wave->begin).idle }))
		return -ENOMEM;
	presence_enter(&state->engine, wave->begin);
	return 0;
}

/* Each dispatch goes to the region of its event, or to @unmarked. */
static void add_dispatches(struct stream_sums *sums, struct regions *state,
			   struct stream_region *unmarked)
{
	for (u32 i = 0; i < state->dispatches.count; i++) {
		const struct stream_dispatch *dispatch = compact_peek(&sums->dispatches, i);
		struct dispatch_idle idle = *compact_peek(&state->dispatches, i);
		struct stream_region *region = unmarked;

		if (!dispatch_counts(dispatch))
			continue;
		if (dispatch->event)
			region = compact_at(&sums->regions,
					    *compact_peek(&state->events, dispatch->event - 1));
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
	struct regions *state = context;
	struct moment end = moment_at(state, trace_summary(worker->decoder)->cycles);

	for (u32 queue = 0; queue < HARDWARE_QUEUES; queue++)
		close_down_to(sums, &state->stacks[queue], 0, end);
	add_dispatches(sums, state, &unmarked);
	if (compact_status(&state->events) || compact_status(&state->dispatches))
		return -ENOMEM;
	forget_stream(state);

	for (u32 i = sums->regions.count; i--;) {
		struct stream_region child = *compact_peek(&sums->regions, i), *parent;

		if (child.parent == NO_INDEX)
			continue;
		parent = compact_at(&sums->regions, child.parent);
		cost_add(&parent->cost, &child.cost);
		wave_sums_add(&parent->waves, &child.waves);
		extend(parent, child.end);
	}
	return unmarked.begin.time == UINT64_MAX ? 0 : compact_add(&sums->regions, unmarked);
}

struct region_joiner {
	struct profile *profile;
	struct serial_map index;
	struct recent_texts recent;
};

/*
 * Every engine sees every marker, so a region is known by its window and its place in the stream.
 * Its kind, name and id are part of that too, lest an engine that lost markers add to the wrong one.
 */
static struct profile_region *find_region(struct region_joiner *joiner, u32 window, u32 place,
					  const struct stream_region *part)
{
	struct profile *profile = joiner->profile;
	struct profile_region *region, new = {
		.kind = part->kind,
		.id = part->id,
		.window = window,
		.place = part->kind == REGION_UNMARKED ? NO_INDEX : place,
		.depth = part->depth,
		.kernel = NO_INDEX,
		.begin_ns = UINT64_MAX,
		.idle_ns = UINT64_MAX,
	};
	struct serial_key key = { window, new.place,
				  hash_bytes(part->name, strlen(part->name)).low +
					  part->id *REGION_KIND_COUNT + part->kind };

	region = serial_item(&profile->regions, &joiner->index, key, new);
	if (region && !region->name)
		region->name = keep_text(&joiner->recent, &profile->pool, part->name);
	return region && region->name ? region : NULL;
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

static int join_stream(struct region_joiner *joiner, u32 stream, const struct stream_sums *sums)
{
	u32 window = joiner->profile->capture->streams.items[stream].window, place = 0;

	compact_for_each(part, &sums->regions) {
		struct profile_region *region = find_region(joiner, window, place++, part);

		if (!region)
			return -ENOMEM;
		join_region(joiner->profile, region, stream, part);
	}
	return 0;
}

static int keep_selected(struct profile *profile)
{
	typeof(profile->regions) all = profile->regions;
	int err = compact_status(&all);

	profile->regions = (typeof(all)){ 0 };
	compact_for_each(region, &all) {
		if (!err && is_selected(&profile->filter, region))
			err = compact_add(&profile->regions, *region);
	}
	compact_free(&all);
	return err;
}

static int join(struct pass *pass, void *states __maybe_unused)
{
	struct profile *profile = pass->profile;
	struct region_joiner joiner = { .profile = profile };
	int err = 0;

	for (u32 stream = 0; !err && stream < profile->capture->streams.count; stream++) {
		err = join_stream(&joiner, stream, &pass->streams[stream]);
		compact_free(&pass->streams[stream].regions);
	}
	serial_map_free(&joiner.index);
	if (!err && profile_filter_is_set(&profile->filter))
		err = keep_selected(profile);
	return err ?: compact_sort(&profile->regions, compare_regions);
}

static void free_state(void *context)
{
	struct regions *state = context;

	forget_stream(state);
	pool_free(&state->names);
}

const struct pass_analysis region_analysis = {
	.parts = PROFILE_MARKERS,
	.events = BIT(TRACE_MARKER) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END),
	.state_size = sizeof(struct regions),
	.take_event = take_event,
	.end_stream = end_stream,
	.join = join,
	.free = free_state,
};
