// SPDX-License-Identifier: MIT
#include <string.h>

#include "analyze/pass/regions.h"

#define PIPES 4
/* Programs that push labels and never pop them would otherwise nest without end. */
#define DEEPEST_REGION 32

const char *region_kind_name(enum region_kind kind)
{
	static const char *const names[REGION_KIND_COUNT] = {
		[REGION_COMMAND_BUFFER] = "command_buffer",
		[REGION_LABEL] = "label",
		[REGION_EVENT] = "event",
		[REGION_BARRIER] = "barrier",
		[REGION_UNMARKED] = "unmarked",
	};

	return names[kind];
}

static u32 hardware_queue(u32 me, u32 pipe)
{
	return (me * PIPES + pipe % PIPES) % HARDWARE_QUEUES;
}

void region_walk_start(struct region_walk *walk, struct stream_sums *sums)
{
	walk->sums = sums;
	walk->events.count = 0;
	walk->kept_bytes = 0;
	for (u32 queue = 0; queue < HARDWARE_QUEUES; queue++) {
		walk->open[queue] = NO_INDEX;
		walk->last_event[queue] = 0;
	}
}

static int add_region(struct region_walk *walk, enum region_kind kind,
		      const struct trace_event *event, u64 idle, bool stays_open)
{
	u32 *open = &walk->open[hardware_queue(event->marker.me, event->marker.pipe)];
	const char *name = pool_strdup(&walk->sums->names, event->marker.name);
	struct stream_region *region = vec_push(&walk->sums->regions);

	if (!name || !region)
		return -ENOMEM;
	walk->kept_bytes += sizeof(*region) + strlen(name);
	*region = (struct stream_region){
		.kind = kind,
		.name = name,
		.id = event->marker.id,
		.parent = *open,
		.depth = *open == NO_INDEX ? 0 : walk->sums->regions.items[*open].depth + 1,
		.begin = event->time,
		.end = event->time,
		.idle_at_begin = idle,
		.idle_at_end = idle,
	};
	if (stays_open && region->depth < DEEPEST_REGION)
		*open = vec_index(&walk->sums->regions, region);
	return 0;
}

static void extend(struct stream_region *region, u64 end, u64 idle)
{
	region->end = max(region->end, end);
	region->idle_at_end = max(region->idle_at_end, idle);
}

/* Closes the innermost region of @kind, and those left open inside it. */
static int close_region(struct region_walk *walk, enum region_kind kind,
			const struct trace_event *event, u64 idle)
{
	u32 *open = &walk->open[hardware_queue(event->marker.me, event->marker.pipe)];
	struct stream_region *regions = walk->sums->regions.items;
	u32 closing = *open;

	while (closing != NO_INDEX && regions[closing].kind != kind)
		closing = regions[closing].parent;
	if (closing == NO_INDEX)
		return 0;
	for (; *open != regions[closing].parent; *open = regions[*open].parent)
		extend(&regions[*open], event->time, idle);
	return 0;
}

static int add_event(struct region_walk *walk, const struct trace_event *event, u64 idle)
{
	struct event_mark *mark = vec_push(&walk->events);

	if (!mark)
		return -ENOMEM;
	walk->kept_bytes += sizeof(*mark);
	mark->time = event->time;
	mark->region = walk->sums ? walk->sums->regions.count : NO_INDEX;
	walk->last_event[hardware_queue(event->marker.me, event->marker.pipe)] = walk->events.count;
	return walk->sums ? add_region(walk, REGION_EVENT, event, idle, false) : 0;
}

int region_walk_marker(struct region_walk *walk, const struct trace_event *event, u64 idle)
{
	if (event->marker.kind == MARKER_EVENT)
		return add_event(walk, event, idle);
	if (!walk->sums)
		return 0;

	switch (event->marker.kind) {
	case MARKER_COMMAND_BUFFER_BEGIN:
		return add_region(walk, REGION_COMMAND_BUFFER, event, idle, true);
	case MARKER_COMMAND_BUFFER_END:
		return close_region(walk, REGION_COMMAND_BUFFER, event, idle);
	case MARKER_BARRIER_BEGIN:
		return add_region(walk, REGION_BARRIER, event, idle, true);
	case MARKER_BARRIER_END:
		return close_region(walk, REGION_BARRIER, event, idle);
	case MARKER_LABEL_PUSH:
		return add_region(walk, REGION_LABEL, event, idle, true);
	case MARKER_LABEL_POP:
		return close_region(walk, REGION_LABEL, event, idle);
	case MARKER_LABEL:
		return add_region(walk, REGION_LABEL, event, idle, false);
	default:
		return 0;
	}
}

u32 event_of_dispatch(const struct region_walk *walk, const struct trace_dispatch *dispatch)
{
	return walk->last_event[hardware_queue(dispatch->me, dispatch->pipe)] ?: walk->events.count;
}

u32 event_before(const struct region_walk *walk, u64 time)
{
	u32 low = 0, high = walk->events.count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (walk->events.items[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_run(struct stream_region *region, const struct stream_dispatch *run)
{
	cost_add(&region->cost, &run->cost);
	wave_sums_add(&region->waves, &run->waves);
	extend(region, run->end, run->idle_at_end);
	if (!region->has_kernel && region->kind == REGION_EVENT) {
		region->kernel = run->kernel;
		region->has_kernel = true;
	}
}

int region_walk_end(struct region_walk *walk, u64 time, u64 idle)
{
	struct stream_region unmarked = {
		.kind = REGION_UNMARKED, .name = "", .parent = NO_INDEX, .begin = UINT64_MAX
	};
	struct stream_region *regions;

	if (!walk->sums)
		return 0;
	regions = walk->sums->regions.items;
	for (u32 queue = 0; queue < HARDWARE_QUEUES; queue++) {
		for (u32 open = walk->open[queue]; open != NO_INDEX; open = regions[open].parent)
			extend(&regions[open], time, idle);
	}
	vec_for_each(run, &walk->sums->runs) {
		if (!run_counts(run))
			continue;
		if (run->event) {
			add_run(&regions[walk->events.items[run->event - 1].region], run);
			continue;
		}
		if (run->begin < unmarked.begin) {
			unmarked.begin = run->begin;
			unmarked.idle_at_begin = run->idle_at_begin;
		}
		add_run(&unmarked, run);
	}
	for (u32 i = walk->sums->regions.count; i--;) {
		struct stream_region *parent;

		if (regions[i].parent == NO_INDEX)
			continue;
		parent = &regions[regions[i].parent];
		cost_add(&parent->cost, &regions[i].cost);
		wave_sums_add(&parent->waves, &regions[i].waves);
		extend(parent, regions[i].end, regions[i].idle_at_end);
	}
	if (unmarked.begin == UINT64_MAX)
		return 0;
	if (!vec_push(&walk->sums->regions))
		return -ENOMEM;
	*vec_last(&walk->sums->regions) = unmarked;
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
	double begin = clock_map_ns(&profile->clock_map, stream, part->begin);
	double duration = clock_map_ns(&profile->clock_map, stream, part->end) - begin;
	u64 cycles = part->end - part->begin;
	u64 idle = part->idle_at_end - min(part->idle_at_begin, part->idle_at_end);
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

int join_regions(struct pass *pass)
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
