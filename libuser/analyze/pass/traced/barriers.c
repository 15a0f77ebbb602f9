// SPDX-License-Identifier: MIT
/*
 * Who was late at a barrier. gfx9 traces a whole compute unit, and so whole workgroups: a
 * dispatch's waves there, in the order in which they began, are cut into groups of its size. The
 * k-th barriers of a group's waves are an episode, whatever their addresses. RDNA traces one SIMD,
 * where the late wave is seldom seen, so there only the time at each barrier is summed.
 */
#include <string.h>

#include "analyze/index/build.h"
#include "analyze/pass/traced/episode.h"

struct arrival {
	u64 time, end;
	u32 site;
};

struct member {
	struct traced_wave *wave;
	u32 last_barrier; /* the site of its last episode, or NO_INDEX */
	u32 taken;	  /* of @arrivals: those whose episodes are over */
	VEC(struct arrival) arrivals;
};

/* The waves of one dispatch, but for the groups that have ended. */
struct roster {
	u32 dispatch;
	u32 group_size; /* in waves; 0 while it is not known */
	VEC(struct member *) members;
};

struct kernel_barriers {
	u32 kernel;
	struct barrier_sums sums;
};

struct barriers {
	VEC(struct roster) rosters;
	struct member *members[TRACE_TRACKS]; /* gfx9 */
	u32 last_barriers[TRACE_TRACKS];      /* RDNA */

	/* Their indices are those of the worker's site_sums. */
	struct map stretch_index, kernel_index;
	VEC(struct profile_barrier) stretches;
	VEC(struct kernel_barriers) kernels;
};

static struct barrier_sums *find_sums(struct barriers *state, u32 kernel)
{
	struct kernel_barriers *found = map_item(&state->kernels, &state->kernel_index, kernel, 0,
						 { .kernel = kernel });

	return found ? &found->sums : NULL;
}

static struct profile_barrier *find_stretch(struct barriers *state, u32 kernel, u32 from, u32 site)
{
	return map_item(&state->stretches, &state->stretch_index, (u64)from << 32 | site, kernel,
			{ .kernel = kernel, .from = from, .site = site });
}

static struct roster *find_roster(struct worker *worker, struct barriers *state)
{
	u64 waves = gfx9_group_waves(&wave_dispatch(worker)->launch);

	for (u32 i = state->rosters.count; i--;) {
		if (state->rosters.items[i].dispatch == worker->wave_dispatch)
			return &state->rosters.items[i];
	}
	if (vec_add(&state->rosters, { .dispatch = worker->wave_dispatch,
				       .group_size = (u32)min(waves, (u64)TRACE_TRACKS) }))
		return NULL;
	return vec_last(&state->rosters);
}

static int begin_wave(struct worker *worker, void *context, const struct trace_event *event)
{
	struct traced_wave *wave = worker_wave(worker, &event->wave);
	struct barriers *state = context;
	struct member *member, **place;
	struct roster *roster;

	if (!wave)
		return 0;
	state->members[wave->wave.track] = NULL;
	state->last_barriers[wave->wave.track] = NO_INDEX;
	if (target_is_rdna(worker->target) || !wave_dispatch(worker)->kernel_selected)
		return 0;
	roster = find_roster(worker, state);
	member = roster ? malloc(sizeof(*member)) : NULL;
	if (!member || vec_add(&roster->members, member)) {
		free(member);
		return -ENOMEM;
	}
	*member = (struct member){ .wave = wave, .last_barrier = NO_INDEX };
	state->members[wave->wave.track] = member;

	/* Waves that begin together go by their SIMDs. */
	for (place = vec_last(&roster->members);
	     place > roster->members.items && place[-1]->wave->wave.begin == wave->wave.begin &&
	     place[-1]->wave->wave.simd > wave->wave.simd;
	     place--)
		swap(place[-1], place[0]);
	return 0;
}

/* The wait at gfx11's s_barrier shows in what follows it, and still goes to the barrier. */
static int add_unseen_wait(struct worker *worker, struct barriers *state, u32 *barrier,
			   const struct wave_insn *insn, const struct insn_note *note)
{
	const struct outcome *outcome = insn->outcome;
	u64 cycles = outcome->state == BUCKET_BARRIER ? insn->held : 0;
	struct profile_barrier *stretch;
	struct barrier_sums *sums;

	if (outcome->gap == BUCKET_BARRIER)
		cycles += state_begin(insn) - min(note->reached_before, state_begin(insn));
	if (outcome->unit == UNIT_BARRIER)
		*barrier = outcome->site;
	if (!cycles || *barrier == NO_INDEX || !outcome->selected ||
	    !worker_selects_time(worker, note->time))
		return 0;
	stretch = find_stretch(state, outcome->kernel, NO_INDEX,
			       worker_name_site(worker, *barrier));
	sums = find_sums(state, outcome->kernel);
	if (!stretch || !sums)
		return -ENOMEM;
	stretch->cycles += cycles;
	sums->cycles += cycles;
	return 0;
}

static int take_batch(struct worker *worker, void *context, const struct wave_batch *batch)
{
	struct barriers *state = context;
	u32 track = batch->wave->wave.track;
	struct member *member = state->members[track];

	for_each_note(note, batch, NOTE_BARRIER) {
		const struct wave_insn *insn = &batch->insns[note->index];
		int err = 0;

		if (!member)
			err = add_unseen_wait(worker, state, &state->last_barriers[track], insn,
					      note);
		else if (insn->outcome->unit == UNIT_BARRIER)
			err = vec_add(&member->arrivals,
				      { note->time, note->end, insn->outcome->site });
		if (err)
			return err;
	}
	return 0;
}

static const struct arrival *next_arrival(const struct member *member)
{
	return member->taken < member->arrivals.count ? &member->arrivals.items[member->taken]
						      : NULL;
}

/* The number of the first instruction in the wave's history that reached beyond @time. */
static u64 find_insn(const struct traced_wave *wave, u64 time)
{
	return bisect(i, wave->first, wave_count(wave), wave_insn(wave, i)->reached <= time);
}

/* An episode as far as the waves of its group have shown it. */
struct open_episode {
	struct episode episode;
	struct member *late;
	bool is_waiting; /* for a wave that has not shown its barrier yet */
};

static u32 gather_episode(struct open_episode *open, struct member **group, u32 size)
{
	episode_start(&open->episode);
	open->is_waiting = false;
	for (u32 i = 0; i < size; i++) {
		const struct arrival *arrival = next_arrival(group[i]);

		if (!arrival)
			open->is_waiting |= !group[i]->wave->ended;
		else if (episode_arrive(&open->episode, arrival->time, arrival->end))
			open->late = group[i];
	}
	return open->episode.count;
}

/* Divides the others' waiting by what the late wave did meanwhile. */
static void add_late_states(struct profile_barrier *stretch, const struct episode *episode,
			    const struct traced_wave *wave)
{
	struct waiters waiters = episode_waiters(episode);

	for (u64 number = find_insn(wave, waiters.time);
	     number < wave_count(wave) && waiters.time < episode_last_arrival(episode); number++) {
		const struct wave_insn *insn = wave_insn(wave, number);

		stretch->states[insn->outcome->gap] += wait_until(&waiters, state_begin(insn));
		stretch->states[insn->outcome->state] += wait_until(&waiters, insn->reached);
	}
}

static int add_episode(struct worker *worker, struct barriers *state,
		       const struct open_episode *open)
{
	const struct episode *episode = &open->episode;
	const struct arrival *late = next_arrival(open->late);
	const struct traced_wave *wave = open->late->wave;
	u32 kernel = wave->last->kernel, from = open->late->last_barrier;
	struct barrier_sums *sums = find_sums(state, kernel);
	struct profile_barrier *stretch;
	u64 caused = episode_caused(episode);

	if (!sums)
		return -ENOMEM;
	if (!worker_selects_time(worker, late->time))
		return 0;
	if (open->is_waiting || !episode_left_together(episode)) {
		sums->rejected++;
		return 0;
	}
	sums->episodes++;
	sums->cycles += episode->cycles;
	sums->own_cycles += episode->cycles - min(caused, episode->cycles);
	if (!caused)
		return 0;
	stretch = find_stretch(state, kernel,
			       from == NO_INDEX ? from : worker_name_site(worker, from),
			       worker_name_site(worker, late->site));
	if (!stretch)
		return -ENOMEM;
	stretch->cycles += caused;
	add_late_states(stretch, episode, wave);
	return offer_example(worker, EXAMPLE_BARRIER, wave, late->site, caused, episode->times[0],
			     episode->last_end);
}

/* Takes the episodes that all the waves of a group have shown. With @may_grow, some have yet to begin. */
static int settle_group(struct worker *worker, struct barriers *state, struct member **group,
			u32 size, bool may_grow, u64 deadline)
{
	struct open_episode open;

	while (gather_episode(&open, group, size)) {
		if ((open.is_waiting || may_grow) && open.episode.first_end >= deadline)
			break;
		if (add_episode(worker, state, &open))
			return -ENOMEM;
		for (u32 i = 0; i < size; i++) {
			if (next_arrival(group[i]))
				group[i]->last_barrier =
					group[i]->arrivals.items[group[i]->taken++].site;
		}
	}
	return 0;
}

/* Keeps what the waves did since the earliest time at which the next episode can have begun. */
static bool keep_group(struct member **group, u32 size, u64 deadline)
{
	u64 earliest = UINT64_MAX;

	for (u32 i = 0; i < size; i++) {
		struct member *member = group[i];

		member->arrivals.count -= member->taken;
		if (member->arrivals.count)
			memmove(member->arrivals.items, member->arrivals.items + member->taken,
				member->arrivals.count * sizeof(struct arrival));
		member->taken = 0;
		if (member->arrivals.count)
			earliest = min(earliest, member->arrivals.items->time);
		else if (!member->wave->ended)
			earliest = min(earliest, member->wave->last_issue);
	}
	for (u32 i = 0; i < size; i++)
		wave_keep(group[i]->wave, find_insn(group[i]->wave, max(earliest, deadline)));
	return earliest != UINT64_MAX;
}

/*
 * Where the launch does not say, a workgroup is taken to be the waves that had begun when the first
 * barrier ended. If that is wrong, its episodes are rejected.
 */
static u32 guess_group_size(const struct roster *roster)
{
	u64 first_end = UINT64_MAX;
	u32 size = 0;

	for (u32 i = 0; i < roster->members.count; i++) {
		if (next_arrival(roster->members.items[i]))
			first_end = min(first_end, next_arrival(roster->members.items[i])->end);
	}
	for (u32 i = 0; first_end != UINT64_MAX && i < roster->members.count; i++)
		size += roster->members.items[i]->wave->wave.begin <= first_end;
	return min(size, (u32)TRACE_TRACKS);
}

static void free_member(struct member *member)
{
	vec_free(&member->arrivals);
	free(member);
}

static int settle_roster(struct worker *worker, struct barriers *state, struct roster *roster,
			 const struct round *round)
{
	bool is_over = round->is_last || !dispatch_at(worker, roster->dispatch)->waves_alive;
	struct member **members = roster->members.items;
	u32 kept = 0, size;
	int err = 0;

	if (!roster->group_size) {
		roster->group_size = guess_group_size(roster);
		offer_group_size(worker, roster->group_size);
	}
	for (u32 first = 0; first < roster->members.count; first += size) {
		bool may_grow, stays;

		size = min(roster->group_size ?: 1, roster->members.count - first);
		may_grow = size < roster->group_size && !is_over;
		err = err
			      ?: settle_group(worker, state, members + first, size, may_grow,
					      round->deadline);
		stays = keep_group(members + first, size, round->deadline) || may_grow;
		for (u32 i = first; i < first + size; i++) {
			if (stays)
				members[kept++] = members[i];
			else
				free_member(members[i]);
		}
	}
	roster->members.count = kept;
	return err;
}

static int settle(struct worker *worker, void *context, const struct round *round)
{
	struct barriers *state = context;

	for (u32 i = state->rosters.count; i--;) {
		struct roster *roster = &state->rosters.items[i];

		if (settle_roster(worker, state, roster, round))
			return -ENOMEM;
		if (!roster->members.count) {
			vec_free(&roster->members);
			*roster = state->rosters.items[--state->rosters.count];
		}
	}
	return 0;
}

static int compare_barriers(const void *first, const void *second)
{
	const struct profile_barrier *a = first, *b = second;

	return cmp_int(a->kernel, b->kernel) ?: cmp_int(b->cycles, a->cycles) ?:
	       cmp_int(a->site, b->site) ?: cmp_int(a->from, b->from);
}

static int join_worker(const struct worker *worker, const struct barriers *state,
		       struct barriers *all)
{
	struct profile *profile = worker->pass->profile;

	vec_for_each(part, &state->kernels) {
		u32 kernel = joined_kernel(worker, part->kernel);
		struct barrier_sums *sums;

		if (kernel == NO_INDEX)
			continue;
		sums = &profile->kernels.items[kernel].barriers;
		sums->episodes += part->sums.episodes;
		sums->rejected += part->sums.rejected;
		sums->cycles += part->sums.cycles;
		sums->own_cycles += part->sums.own_cycles;
	}
	vec_for_each(part, &state->stretches) {
		struct profile_barrier *stretch = find_stretch(
			all, joined_kernel(worker, part->kernel),
			part->from == NO_INDEX ? NO_INDEX : joined_site(worker, part->from),
			joined_site(worker, part->site));

		if (!stretch)
			return -ENOMEM;
		stretch->cycles += part->cycles;
		for (enum bucket bucket = 0; bucket < BUCKET_COUNT; bucket++)
			stretch->states[bucket] += part->states[bucket];
	}
	return 0;
}

static void free_state(void *context)
{
	struct barriers *state = context;

	vec_for_each(roster, &state->rosters) {
		vec_for_each(member, &roster->members)
			free_member(*member);
		vec_free(&roster->members);
	}
	vec_free(&state->rosters);
	vec_free(&state->stretches);
	vec_free(&state->kernels);
	map_free(&state->stretch_index);
	map_free(&state->kernel_index);
}

static int join(struct pass *pass, void *states)
{
	struct barriers all = { 0 };
	int err = 0;

	for (u32 i = 0; !err && i < pass->worker_count; i++)
		err = join_worker(&pass->workers[i], (struct barriers *)states + i, &all);
	vec_sort(&all.stretches, compare_barriers);
	vec_for_each(stretch, &all.stretches)
		err = err ?: vec_add(&pass->profile->barriers, *stretch);
	free_state(&all);
	return err;
}

const struct pass_analysis barrier_analysis = {
	.parts = PROFILE_BARRIERS,
	.events = BIT(TRACE_WAVE_BEGIN),
	.state_size = sizeof(struct barriers),
	.take_event = begin_wave,
	.take_batch = take_batch,
	.settle = settle,
	.join = join,
	.free = free_state,
};
