// SPDX-License-Identifier: MIT
/* Who was late at each barrier of a stretch, by the rules of 'report --by barrier'. */
#include "analyze/pass/traced/episode.h"
#include "timeline/inside.h"

/* A barrier does not wait for a wave that ends. That end shows within this time of the release. */
#define EXIT_CYCLES 256

/* The waves of one workgroup, each at the barrier that is next in turn. */
struct group {
	const struct read_wave *waves;
	u32 count;
	u32 next[TRACE_TRACKS]; /* indices in their instructions */
};

static u64 completion(const struct timed_insn *insn)
{
	return insn->time + insn->duration;
}

void cover_barriers(const struct reading *reading, u64 *begin, u64 *end)
{
	u64 from = *begin, to = *end;

	vec_for_each(read, &reading->waves) {
		vec_for_each(insn, &read->insns) {
			if (read->wave.workgroup == NO_INDEX || insn->unit != UNIT_BARRIER ||
			    insn->gap_begin >= to || completion(insn) + RELEASE_CYCLES < from)
				continue;
			*begin = min(*begin, insn->time);
			*end = max(*end, completion(insn) + RELEASE_CYCLES + EXIT_CYCLES);
		}
	}
}

static const struct timed_insn *next_barrier(struct group *group, u32 member)
{
	const struct read_wave *wave = &group->waves[member];

	for (u32 *next = &group->next[member]; *next < wave->insns.count; (*next)++) {
		if (wave->insns.items[*next].unit == UNIT_BARRIER)
			return &wave->insns.items[*next];
	}
	return NULL;
}

/* Divides the others' wait by what the late wave did before it reached @barrier. */
static void find_late_states(struct stretch_episode *found, const struct episode *episode,
			     const struct read_wave *late, const struct timed_insn *barrier)
{
	const struct timed_insn *longest[BUCKET_COUNT] = { 0 }, *insn = barrier;
	struct waiters waiters = episode_waiters(episode);
	struct profile_barrier sums = { 0 };
	u64 most[BUCKET_COUNT] = { 0 };

	while (insn > late->insns.items && insn->gap_begin > waiters.time)
		insn--;
	for (; insn <= barrier; insn++) {
		const u8 states[] = { insn->gap, insn->state };
		const u64 ends[] = { insn->begin, insn->end };

		for (u32 part = 0; part < ARRAY_SIZE(states); part++) {
			u64 cycles = wait_until(&waiters, ends[part]);

			sums.states[states[part]] += cycles;
			if (cycles > most[states[part]]) {
				most[states[part]] = cycles;
				longest[states[part]] = insn;
			}
		}
	}
	memcpy(found->states, sums.states, sizeof(sums.states));
	found->late_state = barrier_late_state(&sums);
	if (found->late_state != BUCKET_COUNT)
		found->longest = *longest[found->late_state];
}

/* Takes the group's barriers that are their waves' @number-th. */
static int take_episode(struct stretch *stretch, const struct reading *reading, struct group *group,
			u32 number)
{
	const struct timed_insn *barriers[TRACE_TRACKS] = { 0 };
	struct stretch_episode found;
	struct episode episode;
	u64 last_exit = 0;
	u32 late = 0;

	episode_start(&episode);
	for (u32 i = 0; i < group->count; i++) {
		const struct timed_insn *barrier = next_barrier(group, i);

		if (!barrier || barrier->barriers != number) {
			last_exit = max(last_exit, group->waves[i].wave.end);
			continue;
		}
		barriers[i] = barrier;
		group->next[i]++;
		if (episode_arrive(&episode, barrier->time, completion(barrier)))
			late = i;
	}
	if (!barriers[late] || !episode_left_together(&episode) || !episode_caused(&episode) ||
	    last_exit > episode.last_end + EXIT_CYCLES || group->waves[late].index == NO_INDEX ||
	    episode.times[0] < reading->visitor.begin || episode.times[0] >= stretch->place.end ||
	    episode.last_end <= stretch->place.begin)
		return 0;

	found = (struct stretch_episode){
		.address = barriers[late]->address,
		.first_arrival = episode.times[0],
		.last_arrival = barriers[late]->time,
		.release = episode.last_end,
		.waves = episode.count,
		.cycles = episode_caused(&episode),
		.late_wave = group->waves[late].index,
		.late_insn = kept_insn(stretch, &group->waves[late], barriers[late]),
	};
	find_late_states(&found, &episode, &group->waves[late], barriers[late]);
	if (found.late_state == BUCKET_COUNT)
		return 0;
	for (u32 i = 0; i < group->count; i++) {
		u32 kept = barriers[i] ? kept_insn(stretch, &group->waves[i], barriers[i])
				       : NO_INDEX;

		if (kept == NO_INDEX)
			continue;
		stretch->insns.items[kept].episode = stretch->episodes.count;
		found.is_in_scope |= stretch->waves.items[group->waves[i].index].lane != NO_INDEX;
	}
	return vec_add(&stretch->episodes, found);
}

static int take_group(struct stretch *stretch, const struct reading *reading, struct group *group)
{
	for (;;) {
		u32 number = NO_INDEX;

		for (u32 i = 0; i < group->count; i++) {
			const struct timed_insn *barrier = next_barrier(group, i);

			number = min(number, barrier ? barrier->barriers : NO_INDEX);
		}
		if (number == NO_INDEX)
			return 0;
		if (take_episode(stretch, reading, group, number))
			return -ENOMEM;
	}
}

int find_episodes(struct stretch *stretch, const struct reading *reading)
{
	for (u32 first = 0; first < reading->waves.count;) {
		struct group group = { .waves = &reading->waves.items[first], .count = 1 };

		while (first + group.count < reading->waves.count && group.count < TRACE_TRACKS &&
		       same_workgroup(&group.waves->wave, &group.waves[group.count].wave))
			group.count++;
		if (group.count > 1 && take_group(stretch, reading, &group))
			return -ENOMEM;
		first += group.count;
	}
	return 0;
}
