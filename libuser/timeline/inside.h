/* SPDX-License-Identifier: MIT */
/* Between the files of the timeline. Those that give an int and take no diag fail only with -ENOMEM. */
#ifndef TIMELINE_INSIDE_H
#define TIMELINE_INSIDE_H

#include "timeline/timeline.h"

/* highlights.c */
int choose_highlights(struct timeline *timeline);

/* The kernel's loop with the most cycles, or NO_INDEX. */
u32 main_loop_of(const struct profile *profile, u32 kernel);

/* A wave as it was read, with some instructions before and after the stretch. */
struct read_wave {
	struct timed_wave wave;
	VEC(struct timed_insn) insns;
	u32 index;	/* among the stretch's waves, or NO_INDEX */
	u32 first_kept; /* of @insns: the first that the stretch holds */
};

/* All that happened on a stream's traced unit in some time. */
struct reading {
	struct segment_visitor visitor; /* has that time */
	VEC(struct read_wave) waves;	/* once it is read, by dispatch and rank */
	VEC(u64) losses;

	/* While it is read: */
	struct map by_serial;
	struct read_wave *last_wave;
	u64 counted_from, latest;
	u32 room; /* for instructions from @counted_from on; then the time is cut short */
	bool is_cut;
};

/* The index in the stretch of one of a wave's instructions, or NO_INDEX. */
static inline u32 kept_insn(const struct stretch *stretch, const struct read_wave *wave,
			    const struct timed_insn *insn)
{
	u32 place = vec_index(&wave->insns, insn) - wave->first_kept;

	if (wave->index == NO_INDEX || place >= stretch->waves.items[wave->index].insn_count)
		return NO_INDEX;
	return stretch->waves.items[wave->index].first_insn + place;
}

static inline bool same_workgroup(const struct timed_wave *a, const struct timed_wave *b)
{
	return a->workgroup != NO_INDEX && a->workgroup == b->workgroup &&
	       a->dispatch == b->dispatch && a->kernel == b->kernel;
}

/* episodes.c: widens a time to all that its barriers depend on. */
void cover_barriers(const struct reading *reading, u64 *begin, u64 *end);
int find_episodes(struct stretch *stretch, const struct reading *reading);

/* lanes.c: settles the place's wave, SIMD and scope too. */
int make_lanes(struct stretch *stretch, const struct reading *reading,
	       const struct profile *profile);

#endif
