// SPDX-License-Identifier: MIT
/* Loads a stretch: reads the segments around it, and keeps what lies within. */
#include <stdio.h>

#include "analyze/place.h"
#include "base/number.h"
#include "timeline/inside.h"

/* Work that issued this long before a stretch may still keep a pipe busy in it. */
#define MARGIN_CYCLES UINT64_C(4096)

/* To say who was late at its barriers, a stretch may read this many times its own limit. */
#define BARRIER_ROOM 2

/* A wait at a barrier names the late wave, so it is chosen over one that is this much longer. */
#define LATE_WAVE_WEIGHT 4

/* NULL without memory. */
static struct read_wave *find_wave(struct reading *reading, const struct timed_wave *wave)
{
	if (!reading->last_wave || reading->last_wave->wave.serial != wave->serial)
		reading->last_wave = map_item(&reading->waves, &reading->by_serial, wave->serial, 0,
					      { .wave = *wave, .index = NO_INDEX });
	return reading->last_wave;
}

static int take_insn(struct segment_visitor *visitor, const struct timed_wave *wave,
		     const struct timed_insn *insn)
{
	struct reading *reading = container_of(visitor, struct reading, visitor);
	struct read_wave *read = find_wave(reading, wave);

	reading->latest = max(reading->latest, insn->gap_begin);
	if (insn->gap_begin >= reading->counted_from && !reading->is_cut && !reading->room--) {
		reading->is_cut = true;
		visitor->end = reading->latest + 1;
	}
	return read ? vec_add(&read->insns, *insn) : -ENOMEM;
}

/* As in the top-down, no state lasts beyond the wave's end. */
static int take_end(struct segment_visitor *visitor, const struct timed_wave *wave)
{
	struct read_wave *read;

	if (wave->begin >= visitor->end || wave->end < visitor->begin)
		return 0;
	read = find_wave(container_of(visitor, struct reading, visitor), wave);
	if (!read)
		return -ENOMEM;
	read->wave = *wave;
	for (u32 i = read->insns.count; i-- && read->insns.items[i].end > wave->end;) {
		struct timed_insn *insn = &read->insns.items[i];

		insn->gap_begin = min(insn->gap_begin, wave->end);
		insn->begin = min(insn->begin, wave->end);
		insn->end = wave->end;
	}
	return 0;
}

static int take_loss(struct segment_visitor *visitor, u64 time)
{
	struct reading *reading = container_of(visitor, struct reading, visitor);

	if (time < visitor->begin || time >= visitor->end ||
	    (reading->losses.count && *vec_last(&reading->losses) == time))
		return 0;
	return vec_add(&reading->losses, time);
}

static int compare_waves(const void *first, const void *second)
{
	const struct timed_wave *a = first, *b = second;

	return cmp_int(a->dispatch, b->dispatch) ?: cmp_int(a->kernel, b->kernel) ?:
	       cmp_int(a->rank, b->rank) ?: cmp_int(a->serial, b->serial);
}

static void reading_free(struct reading *reading)
{
	vec_for_each(wave, &reading->waves)
		vec_free(&wave->insns);
	vec_free(&reading->waves);
	vec_free(&reading->losses);
	map_free(&reading->by_serial);
}

/* Set the time, @counted_from and @room of @reading, and zero the rest. */
static int read_time(struct reading *reading, const struct timeline *timeline, u32 stream)
{
	struct segment_visitor *visitor = &reading->visitor;
	int err = 0;

	visitor->take_insn = take_insn;
	visitor->take_end = take_end;
	visitor->take_loss = take_loss;
	vec_for_each(segment, &timeline->profile->index->streams[stream].segments) {
		if (!err && segment->begin < visitor->end && segment->end > visitor->begin)
			err = segment_read(timeline->profile, stream, segment, visitor,
					   timeline->analysis->diag);
	}
	vec_sort(&reading->waves, compare_waves);
	return err;
}

static int read_around(struct reading *reading, struct stretch *stretch,
		       const struct timeline *timeline, u32 most_insns)
{
	struct timeline_place *place = &stretch->place;
	struct reading wider = { .room = (u32)min((u64)BARRIER_ROOM * most_insns,
						  (u64)UINT32_MAX) };
	struct segment_visitor *read = &reading->visitor;
	int err;

	*reading = (struct reading){ .counted_from = place->begin, .room = most_insns };
	read->begin = place->begin - min(place->begin, MARGIN_CYCLES);
	read->end = place->end + min(UINT64_MAX - place->end, MARGIN_CYCLES);
	err = read_time(reading, timeline, place->stream);
	stretch->is_cut = read->end < place->end;
	place->end = min(place->end, read->end);

	wider.visitor = (struct segment_visitor){ .begin = place->begin, .end = place->end };
	cover_barriers(reading, &wider.visitor.begin, &wider.visitor.end);
	if (err || stretch->is_cut ||
	    (wider.visitor.begin >= read->begin && wider.visitor.end <= read->end))
		return err;
	wider.visitor.begin = min(wider.visitor.begin, read->begin);
	err = read_time(&wider, timeline, place->stream);
	if (!wider.is_cut)
		swap(wider, *reading);
	reading_free(&wider);
	return err;
}

/* The awaited access is one of the wave's earlier instructions. */
static u32 find_load(const struct stretch *stretch, u32 first, const struct timed_insn *wait)
{
	for (u32 i = stretch->insns.count; wait->has_load && i-- > first;) {
		const struct timed_insn *insn = &stretch->insns.items[i].timed;

		if (insn->issue == wait->load_issue &&
		    !address_compare(insn->address, wait->load_address))
			return i;
		if (insn->end < wait->load_issue)
			break;
	}
	return NO_INDEX;
}

static int keep_wave(struct stretch *stretch, struct read_wave *read)
{
	const struct timeline_place *place = &stretch->place;
	const struct timed_wave *wave = &read->wave;
	struct stretch_wave kept = { .serial = wave->serial,
				     .kernel = wave->kernel,
				     .dispatch = wave->dispatch,
				     .workgroup = wave->workgroup,
				     .simd = wave->simd,
				     .slot = wave->slot,
				     .lane = NO_INDEX,
				     .first_insn = stretch->insns.count };

	if (wave->begin >= place->end || wave->end <= place->begin)
		return 0;
	read->index = stretch->waves.count;
	vec_for_each(insn, &read->insns) {
		if (insn->end <= place->begin && insn->time < place->begin && !kept.insn_count) {
			read->first_kept++;
			continue;
		}
		if (insn->gap_begin >= place->end)
			break;
		if (vec_add(&stretch->insns,
			    { *insn, read->index, find_load(stretch, kept.first_insn, insn),
			      NO_INDEX }))
			return -ENOMEM;
		kept.insn_count++;
	}
	snprintf(kept.name, sizeof(kept.name), "wave %u.%u", wave->simd, wave->slot);
	return vec_add(&stretch->waves, kept);
}

static const struct stretch_wave *wave_with_serial(const struct stretch *stretch, u32 serial)
{
	return vec_find(wave, &stretch->waves, wave->serial == serial);
}

static int find_trips(struct stretch *stretch, const struct profile *profile,
		      const struct stretch_wave *wave)
{
	struct timeline_place *place = &stretch->place;
	struct code_address head;

	if (place->loop == NO_INDEX || profile->loops.items[place->loop].kernel != wave->kernel)
		place->loop = main_loop_of(profile, wave->kernel);
	if (place->loop == NO_INDEX)
		return 0;
	head = profile->sites.items[profile->loops.items[place->loop].head].address;
	for (u32 i = wave->first_insn; i < wave->first_insn + wave->insn_count; i++) {
		const struct timed_insn *insn = &stretch->insns.items[i].timed;

		if (!address_compare(insn->address, head) && insn->time >= place->begin &&
		    insn->time < place->end && vec_add(&stretch->trips, insn->time))
			return -ENOMEM;
	}
	return 0;
}

static void write_title(struct stretch *stretch, const struct profile *profile,
			const struct stretch_wave *wave)
{
	const struct timeline_place *place = &stretch->place;
	struct short_text dispatch = { 0 }, scope = { 0 };
	u32 traced_cu = 0;

	vec_for_each(cu, &profile->index->streams[place->stream].cus)
		traced_cu = cu->is_traced ? cu->cu : traced_cu;
	if (wave && wave->dispatch != NO_DISPATCH)
		snprintf(dispatch.text, sizeof(dispatch.text), "dispatch %" PRIu64 ", ",
			 wave->dispatch);
	if (wave && place->scope == SCOPE_WORKGROUP)
		snprintf(scope.text, sizeof(scope.text), ", workgroup %u", wave->workgroup);
	else if (wave && place->scope == SCOPE_SIMD)
		snprintf(scope.text, sizeof(scope.text), ", SIMD %u", wave->simd);
	snprintf(stretch->title, sizeof(stretch->title), "%sSE %u CU %u%s", dispatch.text,
		 profile->capture->streams.items[place->stream].engine, traced_cu, scope.text);
}

static int keep_reading(struct stretch *stretch, struct reading *reading,
			const struct profile *profile)
{
	const struct timeline_place *place = &stretch->place;
	const struct stretch_wave *wave;
	int err = 0;

	vec_for_each(read, &reading->waves)
		err = err ?: keep_wave(stretch, read);
	vec_for_each(time, &reading->losses) {
		if (*time >= place->begin && *time < place->end)
			err = err ?: vec_add(&stretch->losses, *time);
	}
	err = err ?: make_lanes(stretch, reading, profile) ?: find_episodes(stretch, reading);
	wave = wave_with_serial(stretch, place->wave);
	write_title(stretch, profile, wave);
	stretch->kernel = wave ? wave->kernel : NO_INDEX;
	return err || !wave ? err : find_trips(stretch, profile, wave);
}

int stretch_load(struct stretch *stretch, struct timeline *timeline,
		 const struct timeline_place *place, u32 most_insns)
{
	struct reading reading;
	int err;

	*stretch = (struct stretch){ .place = *place, .kernel = NO_INDEX };
	stretch->place.end = max(stretch->place.end, stretch->place.begin + 1);
	err = read_around(&reading, stretch, timeline, most_insns);
	if (!err && keep_reading(stretch, &reading, timeline->profile))
		err = diag_no_memory(timeline->analysis->diag);
	reading_free(&reading);
	return err;
}

void stretch_free(struct stretch *stretch)
{
	vec_for_each(lane, &stretch->lanes)
		vec_free(&lane->spans);
	vec_free(&stretch->lanes);
	vec_free(&stretch->waves);
	vec_free(&stretch->insns);
	vec_free(&stretch->episodes);
	vec_free(&stretch->trips);
	vec_free(&stretch->losses);
}

u32 stretch_find_insn(const struct stretch *stretch, u32 serial, u64 time)
{
	const struct stretch_wave *wave = wave_with_serial(stretch, serial);

	for (u32 i = 0; wave && i < wave->insn_count; i++) {
		if (stretch->insns.items[wave->first_insn + i].timed.time == time)
			return wave->first_insn + i;
	}
	return NO_INDEX;
}

u32 stretch_main_insn(const struct stretch *stretch)
{
	const struct timeline_place *place = &stretch->place;
	u32 best = NO_INDEX;
	u64 most = 0;

	vec_for_each(insn, &stretch->insns) {
		u64 begin = max(insn->timed.begin, place->begin);
		u64 cycles = max(min(insn->timed.end, place->end), begin) - begin;

		if (stretch->waves.items[insn->wave].lane == NO_INDEX || !cycles)
			continue;
		cycles *= insn->episode != NO_INDEX ? LATE_WAVE_WEIGHT : 1;
		if (cycles > most) {
			most = cycles;
			best = vec_index(&stretch->insns, insn);
		}
	}
	return best;
}
