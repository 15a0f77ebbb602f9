/* SPDX-License-Identifier: MIT */
/* An episode is one barrier of one workgroup. These are its rules, for the report and the timeline. */
#ifndef ANALYZE_PASS_TRACED_EPISODE_H
#define ANALYZE_PASS_TRACED_EPISODE_H

#include "decode/trace.h"

/* A barrier lets all its waves go at once. Those that leave further apart were not of one group. */
#define RELEASE_CYCLES 16

struct episode {
	u32 count;
	u64 times[TRACE_TRACKS]; /* of the arrivals, in order */
	u64 first_end, last_end;
	u64 cycles; /* at the barrier, over all the waves */
};

static inline void episode_start(struct episode *episode)
{
	episode->count = 0;
	episode->first_end = UINT64_MAX;
	episode->last_end = episode->cycles = 0;
}

static inline u64 episode_last_arrival(const struct episode *episode)
{
	return episode->times[episode->count - 1];
}

/* Takes the waves in the order in which they began. True if this one is the late wave so far. */
static inline bool episode_arrive(struct episode *episode, u64 time, u64 end)
{
	bool is_late = !episode->count || time > episode_last_arrival(episode);
	u32 place = episode->count++;

	for (; place && episode->times[place - 1] > time; place--)
		episode->times[place] = episode->times[place - 1];
	episode->times[place] = time;
	episode->first_end = min(episode->first_end, end);
	episode->last_end = max(episode->last_end, end);
	episode->cycles += end - time;
	return is_late;
}

static inline bool episode_left_together(const struct episode *episode)
{
	return episode->last_end - episode->first_end <= RELEASE_CYCLES;
}

/* The cycles for which the others waited for the late wave, summed. */
static inline u64 episode_caused(const struct episode *episode)
{
	u64 cycles = 0;

	for (u32 i = 0; i < episode->count; i++)
		cycles += episode_last_arrival(episode) - episode->times[i];
	return cycles;
}

/* Walks through an episode's time, from its first arrival to its last. */
struct waiters {
	const struct episode *episode;
	u64 time;
	u32 count; /* that have arrived */
};

static inline struct waiters episode_waiters(const struct episode *episode)
{
	return (struct waiters){ .episode = episode, .time = episode->times[0] };
}

/* Moves on to @time, and gives the cycles that waves waited on the way, summed. */
static inline u64 wait_until(struct waiters *waiters, u64 time)
{
	const u64 *arrivals = waiters->episode->times;
	u64 cycles;

	time = min(time, episode_last_arrival(waiters->episode));
	if (time <= waiters->time)
		return 0;
	cycles = waiters->count * (time - waiters->time);
	for (; arrivals[waiters->count] < time; waiters->count++)
		cycles += time - arrivals[waiters->count];
	waiters->time = time;
	return cycles;
}

#endif
