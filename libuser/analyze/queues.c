// SPDX-License-Identifier: MIT
#include "analyze/queues.h"

#include <stdio.h>

#include "base/map.h"

/* A submission or a dispatch. Those of different origins are on different axes. */
struct work {
	u32 queue;
	u32 origin;
	u64 begin_ns, end_ns;
};

struct builder {
	struct profile_queues *queues;
	const struct profile *profile;
	struct map index;
	struct map queue_of_buffer; /* by window and command buffer */
	VEC(struct work) work;
	u32 named[UINT8_MAX + 1]; /* queues of each type */
};

/* A new one has no name yet. NULL without memory. */
static struct profile_queue *find_queue(struct builder *builder, u64 key1, u64 key2)
{
	return map_item(&builder->queues->queues, &builder->index, key1, key2, { 0 });
}

static struct profile_queue *unknown_queue(struct builder *builder)
{
	struct profile_queue *queue = find_queue(builder, UINT64_MAX, UINT64_MAX);

	if (queue)
		snprintf(queue->name, sizeof(queue->name), "[unknown]");
	return queue;
}

static int add_work(struct builder *builder, const struct profile_queue *queue, u32 origin,
		    u64 begin_ns, u64 end_ns)
{
	u32 index = vec_index(&builder->queues->queues, queue);

	return vec_add(&builder->work, (struct work){ index, origin, begin_ns, end_ns });
}

static int add_event(struct builder *builder, const struct queue_event *event)
{
	const struct capture *capture = builder->profile->capture;
	const struct queue *timed = &capture->queues.items[event->queue];
	const struct window *window = &capture->windows.items[timed->window];
	const struct device *device = window_device(capture, window);
	struct profile_queue *queue = find_queue(builder, (u64)window->origin << 32 | timed->type,
						 timed->id);

	if (!queue)
		return -ENOMEM;
	if (!*queue->name)
		snprintf(queue->name, sizeof(queue->name), "%s %u", queue_type_name(timed->type),
			 builder->named[timed->type]++);
	queue->timed = true;
	queue->id = timed->id;
	queue->events[event->kind]++;
	if (event->kind != QUEUE_SUBMIT)
		return 0;

	if (map_set(&builder->queue_of_buffer, timed->window, event->command_buffer,
		    vec_index(&builder->queues->queues, queue)))
		return -ENOMEM;
	if (!event->begin_timestamp || event->end_timestamp < event->begin_timestamp)
		return 0;
	return add_work(builder, queue, window->origin, ticks_ns(device, event->begin_timestamp),
			ticks_ns(device, event->end_timestamp));
}

/* A command buffer's markers name it as the timings do, which puts its waves on their queue. */
static int add_region(struct builder *builder, const struct profile_region *region)
{
	u32 index = map_get(&builder->queue_of_buffer, region->window, region->id);
	struct profile_queue *queue;

	if (region->depth || (!region->waves.seen && !region->cost.hits))
		return 0;
	if (region->kind == REGION_COMMAND_BUFFER && index != NO_INDEX)
		queue = &builder->queues->queues.items[index];
	else
		queue = unknown_queue(builder);
	if (!queue)
		return -ENOMEM;
	cost_add(&queue->cost, &region->cost);
	wave_sums_add(&queue->waves, &region->waves);
	return 0;
}

static int add_dispatch(struct builder *builder, const struct profile_dispatch *dispatch)
{
	bool known = dispatch->numbered && dispatch->window != NO_INDEX;
	struct profile_queue *queue = known ? find_queue(builder, dispatch->me, dispatch->pipe)
					    : unknown_queue(builder);

	if (!queue)
		return -ENOMEM;
	if (!*queue->name)
		snprintf(queue->name, sizeof(queue->name), "me%u pipe%u", dispatch->me,
			 dispatch->pipe);
	queue->dispatches += dispatch->numbered;
	cost_add(&queue->cost, &dispatch->cost);
	wave_sums_add(&queue->waves, &dispatch->waves);
	if (!known)
		return 0;
	return add_work(builder, queue, dispatch->origin, dispatch->begin_ns,
			dispatch->begin_ns + dispatch->duration_ns);
}

static int compare_work(const void *first, const void *second)
{
	const struct work *a = first, *b = second;

	return cmp_int(a->queue, b->queue) ?: cmp_int(a->origin, b->origin) ?:
	       cmp_int(a->begin_ns, b->begin_ns);
}

static void sum_work(struct builder *builder)
{
	u64 until = 0;

	vec_sort(&builder->work, compare_work);
	vec_for_each(work, &builder->work) {
		struct profile_queue *queue = &builder->queues->queues.items[work->queue];

		if (work == builder->work.items || work[-1].queue != work->queue ||
		    work[-1].origin != work->origin)
			until = work->begin_ns;
		if (work->end_ns <= until)
			continue;
		queue->busy_ns += work->end_ns - max(work->begin_ns, until);
		queue->span_ns += work->end_ns - until;
		until = work->end_ns;
	}
}

static int add_all(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	bool timed = profile->capture->queue_events.count;

	vec_for_each(event, &profile->capture->queue_events) {
		if (add_event(builder, event))
			return -ENOMEM;
	}
	compact_for_each(region, &profile->regions) {
		if (timed && add_region(builder, region))
			return -ENOMEM;
	}
	compact_for_each(dispatch, &profile->dispatches) {
		if ((!timed || dispatch->window == NO_INDEX) && add_dispatch(builder, dispatch))
			return -ENOMEM;
	}
	sum_work(builder);
	return 0;
}

int profile_queues_build(struct profile_queues *queues, const struct profile *profile,
			 struct diag *diag)
{
	struct builder builder = { .queues = queues, .profile = profile };
	int err;

	*queues = (struct profile_queues){ 0 };
	err = add_all(&builder);
	map_free(&builder.index);
	map_free(&builder.queue_of_buffer);
	vec_free(&builder.work);
	return err ? diag_no_memory(diag) : 0;
}
