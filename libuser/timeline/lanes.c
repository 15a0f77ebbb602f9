// SPDX-License-Identifier: MIT
/* A stretch's lanes: the states of the waves in its scope, and when each pipe of its SIMD was busy. */
#include <stdio.h>

#include "timeline/inside.h"

/* The place's own wave, or else the one that is there longest, on its SIMD if there is any. */
static const struct read_wave *choose_wave(const struct timeline_place *place,
					   const struct reading *reading)
{
	const struct read_wave *best = NULL;
	u64 most = 0;

	vec_for_each(read, &reading->waves) {
		const struct timed_wave *wave = &read->wave;
		u64 cycles = min(wave->end, place->end) - max(wave->begin, place->begin);

		if (read->index == NO_INDEX)
			continue;
		if (wave->serial == place->wave)
			return read;
		if (!best || (cmp_int(wave->simd == place->simd, best->wave.simd == place->simd)
				      ?: cmp_int(cycles, most)) > 0) {
			best = read;
			most = cycles;
		}
	}
	return best;
}

static bool is_in_scope(enum timeline_scope scope, const struct timed_wave *chosen,
			const struct timed_wave *wave)
{
	if (scope == SCOPE_WORKGROUP)
		return same_workgroup(chosen, wave);
	return scope == SCOPE_CU || wave->simd == chosen->simd;
}

/* Leaves out what lies outside the stretch, or before the end of the lane's last span. */
static int add_span(const struct stretch *stretch, struct stretch_lane *lane,
		    struct stretch_span span)
{
	span.begin = max(span.begin,
			 lane->spans.count ? vec_last(&lane->spans)->end : stretch->place.begin);
	span.end = min(span.end, stretch->place.end);
	return span.begin < span.end ? vec_add(&lane->spans, span) : 0;
}

static int add_wave(struct stretch *stretch, struct stretch_lane *lane,
		    const struct read_wave *read)
{
	const struct stretch_wave *wave = &stretch->waves.items[read->index];
	int err = 0;

	for (u32 i = wave->first_insn; !err && i < wave->first_insn + wave->insn_count; i++) {
		const struct timed_insn *insn = &stretch->insns.items[i].timed;
		u64 issue = insn->unit < PIPE_UNITS ? min(insn->issue, insn->end) : insn->end;
		const struct stretch_span spans[] = {
			{ insn->gap_begin, insn->begin, i, read->index, insn->gap },
			{ insn->begin, issue, i, read->index, insn->state },
			{ max(issue, insn->begin), insn->end, i, read->index, insn->unit },
		};

		for (u32 part = 0; !err && part < ARRAY_SIZE(spans); part++)
			err = add_span(stretch, lane, spans[part]);
	}
	if (err || read->wave.end == UINT64_MAX)
		return err;
	return add_span(stretch, lane,
			(struct stretch_span){ read->wave.reached, read->wave.end, NO_INDEX,
					       read->index, BUCKET_ENDING });
}

static int compare_slots(const void *first, const void *second)
{
	const struct timed_wave *a = *(const struct timed_wave *const *)first;
	const struct timed_wave *b = *(const struct timed_wave *const *)second;

	return cmp_int(a->simd, b->simd) ?: cmp_int(a->slot, b->slot) ?: cmp_int(a->serial, b->serial);
}

static int add_wave_lanes(struct stretch *stretch, const struct reading *reading,
			  const struct timed_wave *chosen)
{
	VEC(const struct read_wave *) shown = { 0 };
	int err = 0;

	vec_for_each(read, &reading->waves) {
		if (read->index != NO_INDEX &&
		    is_in_scope(stretch->place.scope, chosen, &read->wave))
			err = err ?: vec_add(&shown, read);
	}
	vec_sort(&shown, compare_slots);
	for (u32 i = 0; !err && i < shown.count; i++) {
		struct stretch_wave *wave = &stretch->waves.items[shown.items[i]->index];

		if (!i || strcmp(vec_last(&stretch->lanes)->name, wave->name)) {
			if (!vec_push(&stretch->lanes)) {
				err = -ENOMEM;
				break;
			}
			memcpy(vec_last(&stretch->lanes)->name, wave->name, sizeof(wave->name));
		}
		wave->lane = stretch->lanes.count - 1;
		err = add_wave(stretch, vec_last(&stretch->lanes), shown.items[i]);
	}
	vec_free(&shown);
	return err;
}

static int compare_spans(const void *first, const void *second)
{
	const struct stretch_span *a = first, *b = second;

	return cmp_int(a->begin, b->begin) ?: cmp_int(a->wave, b->wave) ?: cmp_int(a->insn, b->insn);
}

/* Matrix instructions queue for their pipe. Those of other pipes just overlap. */
static int fill_pipe(struct stretch *stretch, struct stretch_lane *lane,
		     const struct reading *reading, enum unit pipe)
{
	VEC(struct stretch_span) issued = { 0 };
	u64 finish = 0;
	int err = 0;

	vec_for_each(read, &reading->waves) {
		if (read->wave.simd != stretch->place.simd || read->index == NO_INDEX)
			continue;
		vec_for_each(insn, &read->insns) {
			if (!err && insn->unit == pipe && insn->issue < stretch->place.end)
				err = vec_add(&issued, { insn->issue, insn->issue + insn->busy,
							 kept_insn(stretch, read, insn),
							 read->index, (u8)pipe });
		}
	}
	vec_sort(&issued, compare_spans);
	vec_for_each(span, &issued) {
		if (pipe == UNIT_MATRIX && finish > span->begin)
			span->end += finish - span->begin;
		finish = span->end;
		err = err ?: add_span(stretch, lane, *span);
	}
	vec_free(&issued);
	return err;
}

int make_lanes(struct stretch *stretch, const struct reading *reading,
	       const struct profile *profile)
{
	struct timeline_place *place = &stretch->place;
	const struct read_wave *chosen = choose_wave(place, reading);
	int err;

	if (!chosen)
		return 0;
	place->wave = chosen->wave.serial;
	place->simd = chosen->wave.simd;
	if (place->scope == SCOPE_WORKGROUP && chosen->wave.workgroup == NO_INDEX)
		place->scope = SCOPE_SIMD;
	err = add_wave_lanes(stretch, reading, &chosen->wave);

	/* A pipe that the kernel uses keeps its lane while it is idle, so that lanes stay in place. */
	for (enum unit pipe = 0; !err && pipe < PIPE_UNITS; pipe++) {
		struct stretch_lane *lane = vec_push(&stretch->lanes);

		if (!lane)
			return -ENOMEM;
		lane->is_pipe = true;
		snprintf(lane->name, sizeof(lane->name), "%s", unit_name(pipe));
		err = fill_pipe(stretch, lane, reading, pipe);
		if (!lane->spans.count &&
		    !profile->kernels.items[chosen->wave.kernel].topdown.pipes[pipe])
			stretch->lanes.count--;
	}
	return err;
}

const struct stretch_span *stretch_span_from(const struct stretch_lane *lane, u64 time)
{
	u32 low = bisect(i, 0, lane->spans.count, lane->spans.items[i].end <= time);

	return low < lane->spans.count ? &lane->spans.items[low] : NULL;
}
