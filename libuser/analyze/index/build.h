/* SPDX-License-Identifier: MIT */
/* Between the pass, which builds the index, and the code that reads its segments again. */
#ifndef ANALYZE_INDEX_BUILD_H
#define ANALYZE_INDEX_BUILD_H

#include "analyze/index/index.h"
#include "analyze/pass/traced/traced.h"

/* Twice the hardware queues that can launch waves at once. */
#define ROLL_LAUNCHES 16

/* Who is on each track. It follows from the events alone, so it is the same on every reading. */
struct roll {
	u32 serials;
	struct roll_launch {
		u32 dispatch, site;
		u32 group_waves; /* 0 if not known */
		u32 begun;
	} launches[ROLL_LAUNCHES]; /* the most recently used first */
	struct roll_wave {
		bool is_alive;
		struct trace_wave wave;
		u32 serial, rank, group_waves;
		u32 barriers;
	} waves[TRACE_TRACKS];
};

#define ROLL_EVENTS (BIT(TRACE_DISPATCH) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END))

void roll_take_event(struct roll *roll, const struct trace_event *event);

/*
 * gfx9 traces whole workgroups, whose waves begin one after another; RDNA sees only parts, and gives
 * NO_INDEX. @guessed_waves stands in for a launch that does not give their size, and may be 0.
 */
static inline u32 roll_workgroup(const struct target *target, const struct roll_wave *wave,
				 u32 guessed_waves)
{
	u32 waves = wave->group_waves ?: guessed_waves;

	return waves && !target_is_rdna(target) ? wave->rank / waves : NO_INDEX;
}

/* What a segment needs beside the decoder's checkpoint. */
struct wave_states {
	struct roll *roll;
	/* To save, NULL unless it is followed. To restore, room for each, which is made NULL if not. */
	struct traced_wave *waves[TRACE_TRACKS];
};

void list_wave_states(struct carrier *carrier, void *context);

/* Takes over what a worker has learnt of the code, and its decoder. NULL without memory. */
struct index_reader *index_reader_new(struct worker *worker);
void index_reader_free(struct index_reader *reader);

/* These fail only with -ENOMEM. */
int index_create(struct pass *pass);
int index_add_example(struct worker *worker, struct example example, u32 kernel, u32 site);

/* Each does nothing without PROFILE_INDEX. @site is one of the worker's. */
static inline int offer_example(struct worker *worker, enum example_kind kind,
				const struct traced_wave *wave, u32 site, u64 weight, u64 begin,
				u64 end)
{
	if (likely(!worker->index_builder))
		return 0;
	return index_add_example(worker,
				 (struct example){ .kind = kind,
						   .weight = weight,
						   .serial = wave->serial,
						   .simd = wave->wave.simd,
						   .begin = begin,
						   .end = end },
				 wave->last->kernel, site);
}

static inline void offer_group_size(struct worker *worker, u32 waves)
{
	if (worker->index_builder && waves)
		worker->pass->profile->index->streams[worker->stream].group_waves = waves;
}

#endif
