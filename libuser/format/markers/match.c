// SPDX-License-Identifier: MIT
/*
 * Every engine sees every dispatch, in one order on each queue. Counting them is not enough,
 * though: engines start and stop tracing one after another, and each can lose data. So the engines'
 * launches are merged by time. While two engines stay in step, their order alone decides.
 */
#include <math.h>

#include "format/markers/survey.h"

/* How many of their first dispatches are compared to align two engines that lack stamps. */
#define PATTERN_LENGTH 32
#define PATTERN_TOLERANCE_NS 50

/* Where the stand-in for a window with no dispatch goes. */
#define FIRST_COMPUTE_QUEUE queue_number(1, 0)

/* An engine's earliest launch on one queue that has no event yet. */
struct head {
	u32 index; /* NO_INDEX if none is left */
	struct launch launch;
	u32 previous_id; /* of the launch before it, or NO_INDEX */
	bool is_member;	 /* of the dispatch at hand */
};

struct merged_engine {
	struct engine_survey *survey;
	double offset_ns; /* from its own time to the common one */
	struct head heads[QUEUE_COUNT];
};

struct matcher {
	struct launch_table *launches;
	VEC(struct merged_engine) engines;
	u32 next_id;
};

static double time_of(const struct merged_engine *engine, const struct launch *launch)
{
	return engine->offset_ns + clock_elapsed_ns(&engine->survey->clock, launch->cycle);
}

static bool has_initiator(const struct launch *launch)
{
	return launch->tokens & LAUNCH_INITIATOR;
}

/* Only the low register is compared, since an engine may have missed the high one. */
static bool may_be_same_kernel(const struct launch *a, const struct launch *b)
{
	return queue_number(a->me, a->pipe) == queue_number(b->me, b->pipe) &&
	       (!a->event.pc || !b->event.pc || (u32)a->event.pc == (u32)b->event.pc);
}

struct pattern {
	struct launch launches[PATTERN_LENGTH];
	double times[PATTERN_LENGTH];
	u32 count;
};

static void read_pattern(struct pattern *pattern, struct matcher *matcher,
			 const struct merged_engine *engine)
{
	const struct engine_survey *survey = engine->survey;

	pattern->count = 0;
	for (u32 i = 0; i < survey->launch_count && pattern->count < PATTERN_LENGTH; i++) {
		struct launch launch = launch_get(matcher->launches, survey->first_launch + i);

		pattern->launches[pattern->count] = launch;
		pattern->times[pattern->count] = time_of(engine, &launch);
		pattern->count += has_initiator(&launch);
	}
}

/* For how many dispatches the two agree in kernel and in spacing, from @a's @i and @b's @j on. */
static u32 agreement(const struct pattern *a, u32 i, const struct pattern *b, u32 j)
{
	u32 n = 0;

	while (i + n < a->count && j + n < b->count &&
	       may_be_same_kernel(&a->launches[i + n], &b->launches[j + n]) &&
	       (!n || fabs((a->times[i + n] - a->times[i + n - 1]) -
			   (b->times[j + n] - b->times[j + n - 1])) < PATTERN_TOLERANCE_NS))
		n++;
	return n;
}

/* Either may have begun first. Of alignments that fit equally, the one that skips least wins. */
static double offset_by_pattern(const struct pattern *reference, const struct pattern *own)
{
	double offset = 0;
	u32 best = 0;

	for (u32 try = 0; try < 2 * PATTERN_LENGTH; try++) {
		u32 i = try % 2 ? 0 : try / 2, j = try % 2 ? try / 2 : 0;
		u32 length = agreement(reference, i, own, j);

		if (length > best) {
			best = length;
			offset = reference->times[i] - own->times[j];
		}
	}
	return offset;
}

static void align_engines(struct matcher *matcher)
{
	const struct merged_engine *reference = matcher->engines.items;
	struct pattern reference_pattern, pattern;

	vec_for_each(engine, &matcher->engines) {
		if (engine->survey->launch_count > reference->survey->launch_count)
			reference = engine;
	}
	read_pattern(&reference_pattern, matcher, reference);
	vec_for_each(engine, &matcher->engines) {
		double by_stamps = clock_start_ns(&engine->survey->clock) -
				   clock_start_ns(&reference->survey->clock);

		read_pattern(&pattern, matcher, engine);
		engine->offset_ns = isnan(by_stamps)
					    ? offset_by_pattern(&reference_pattern, &pattern)
					    : by_stamps;
	}
}

static void move_head(struct matcher *matcher, struct head *head, u32 index)
{
	head->index = index;
	if (index != NO_INDEX)
		head->launch = launch_get(matcher->launches, index);
}

/* The earliest launch that is left. The others of its dispatch are sought around it. */
struct leader {
	const struct head *head;
	u32 queue;
	double time;
	double next_time; /* of the next dispatch on its queue, or infinity */
};

/* Any one engine may have missed the dispatch that comes next. */
static double next_time_on(struct matcher *matcher, u32 queue)
{
	double time = INFINITY;

	vec_for_each(engine, &matcher->engines) {
		const struct head *head = &engine->heads[queue];
		struct launch next;

		if (head->index == NO_INDEX || head->launch.next == NO_INDEX)
			continue;
		next = launch_get(matcher->launches, head->launch.next);
		time = fmin(time, time_of(engine, &next));
	}
	return time;
}

static bool find_leader(struct matcher *matcher, struct leader *leader)
{
	*leader = (struct leader){ 0 };
	vec_for_each(engine, &matcher->engines) {
		for (u32 queue = 0; queue < QUEUE_COUNT; queue++) {
			const struct head *head = &engine->heads[queue];
			double time;

			if (head->index == NO_INDEX)
				continue;
			time = time_of(engine, &head->launch);
			if (!leader->head || time < leader->time)
				*leader = (struct leader){ .head = head,
							   .queue = queue,
							   .time = time };
		}
	}
	leader->next_time = next_time_on(matcher, leader->queue);
	return leader->head;
}

static bool is_same_dispatch(const struct leader *leader, const struct head *head, double time)
{
	const struct launch *first = &leader->head->launch, *launch = &head->launch;

	if (!may_be_same_kernel(first, launch))
		return false;
	/* Waves can start at any time until the queue's next dispatch. */
	if (!has_initiator(launch))
		return time < leader->next_time;
	if (!has_initiator(first))
		return false;
	if (head->previous_id != NO_INDEX && head->previous_id == leader->head->previous_id &&
	    !first->follows_loss && !launch->follows_loss)
		return true;
	return time - leader->time <= leader->next_time - time;
}

/* The trace does not hold the grid, so this counts the workgroups that it saw. */
static struct dispatch_event gather_members(struct matcher *matcher, const struct leader *leader)
{
	struct dispatch_event event = leader->head->launch.event;
	u64 lanes = 0, group_size = 0;

	vec_for_each(engine, &matcher->engines) {
		struct head *head = &engine->heads[leader->queue];
		const struct launch *launch = &head->launch;
		double time = time_of(engine, launch);

		head->is_member = head == leader->head ||
				  (head->index != NO_INDEX && is_same_dispatch(leader, head, time));
		if (!head->is_member)
			continue;
		if (event.kernel.object == NO_INDEX && launch->event.pc)
			event = launch->event;
		lanes += launch->lanes;
		group_size = group_size ?: launch->group_size;
		/* The engines' clocks drift apart. */
		if (has_initiator(launch))
			engine->offset_ns += leader->time - time;
	}
	event.id = matcher->next_id++;
	event.groups = lanes && group_size ? saturate_u32(DIV_ROUND_UP(lanes, group_size)) : 1;
	return event;
}

static void add_opening(struct engine_survey *engine, u32 queue, struct dispatch_event event)
{
	engine->opening_queues |= BIT(queue);
	engine->openings[queue] = event;
}

static void match_dispatch(struct matcher *matcher, const struct leader *leader)
{
	bool is_opening = !has_initiator(&leader->head->launch) &&
			  leader->head->previous_id == NO_INDEX;
	struct dispatch_event event = gather_members(matcher, leader);

	vec_for_each(engine, &matcher->engines) {
		struct head *head = &engine->heads[leader->queue];

		if (head->is_member) {
			head->launch.event = event;
			launch_set(matcher->launches, head->index, &head->launch);
			head->previous_id = event.id;
			move_head(matcher, head, head->launch.next);
		} else if (is_opening && head->previous_id == NO_INDEX) {
			add_opening(engine->survey, leader->queue, event);
		}
	}
}

int survey_match_launches(struct window_survey *survey, struct diag *diag)
{
	const struct dispatch_event stand_in = { .groups = 1, .kernel.object = NO_INDEX };
	struct matcher matcher = { .launches = &survey->launches };
	struct leader leader;

	if (!survey->launches.count) {
		vec_for_each(engine, &survey->engines)
			add_opening(engine, FIRST_COMPUTE_QUEUE, stand_in);
		return 0;
	}
	if (!vec_extend(&matcher.engines, survey->engines.count))
		return diag_no_memory(diag);
	vec_for_each(engine, &matcher.engines) {
		engine->survey = &survey->engines.items[vec_index(&matcher.engines, engine)];
		for (u32 queue = 0; queue < QUEUE_COUNT; queue++) {
			engine->heads[queue].previous_id = NO_INDEX;
			move_head(&matcher, &engine->heads[queue],
				  engine->survey->first_on_queue[queue]);
		}
	}
	align_engines(&matcher);
	while (find_leader(&matcher, &leader))
		match_dispatch(&matcher, &leader);
	survey->knows_grid = matcher.next_id == 1 && survey->parts->window->groups[0];
	vec_free(&matcher.engines);
	return launch_table_status(&survey->launches, diag);
}
