// SPDX-License-Identifier: MIT
/*
 * From code to time. The runs of an instruction are ordered by stream, then wave, then time, so
 * stepping on follows one wave to its end, and stepping back undoes it. Only segments in which the
 * code ran are read.
 */
#include "analyze/place.h"
#include "timeline/inside.h"

/* Searching backwards turns both numbers upside down, so that the search itself only goes up. */
struct moment {
	u64 serial, time;
};

struct search {
	struct segment_visitor visitor;
	struct timeline *timeline;
	struct code_address address;
	bool ends_trip; /* only runs that came by a backward branch count */

	u64 flip; /* all ones to search backwards */
	struct moment from, best;
	bool has_best;

	/* Where it stands, and what it found last. */
	u32 stream, serial;
	u64 time;
	u8 simd;
};

static int compare_moments(struct moment a, struct moment b)
{
	return cmp_int(a.serial, b.serial) ?: cmp_int(a.time, b.time);
}

static int take_insn(struct segment_visitor *visitor, const struct timed_wave *wave,
		     const struct timed_insn *insn)
{
	struct search *search = container_of(visitor, struct search, visitor);
	struct moment moment = { wave->serial ^ search->flip, insn->time ^ search->flip };

	if (address_compare(search->address, insn->address) ||
	    (search->ends_trip && !insn->came_back) || compare_moments(moment, search->from) <= 0 ||
	    compare_moments(moment, search->best) >= 0)
		return 0;
	search->best = moment;
	search->has_best = true;
	search->simd = wave->simd;
	return 0;
}

/* The segments come in the search's order, so a later one has no better run of the best wave. */
static bool may_improve(const struct search *search, u32 stream, const struct segment *segment)
{
	u64 first = (search->flip ? segment->last_serial : segment->first_serial) ^ search->flip;
	u64 last = (search->flip ? segment->first_serial : segment->last_serial) ^ search->flip;
	u64 end = (search->flip ? segment->begin : segment->end) ^ search->flip;

	if (last < search->from.serial || (last == search->from.serial && end < search->from.time))
		return false;
	first = max(first, search->from.serial + (end < search->from.time));
	if (search->has_best ? first >= search->best.serial : first > search->best.serial)
		return false;
	return segment_ran(search->timeline->profile->index, stream, segment, search->address);
}

/* Moves to the first run after @from and before @limit. Gives 1, 0 if there is none, or a failure. */
static int search_stream(struct search *search, u32 stream, struct moment from, struct moment limit)
{
	const struct profile *profile = search->timeline->profile;
	const struct stream_index *indexed = &profile->index->streams[stream];
	u32 count = indexed->cus.count ? indexed->segments.count : 0;
	int err = 0;

	search->visitor = (struct segment_visitor){ .end = UINT64_MAX, .take_insn = take_insn };
	search->from = from;
	search->best = limit;
	search->has_best = false;
	for (u32 i = 0; !err && i < count; i++) {
		const struct segment *segment =
			&indexed->segments.items[search->flip ? count - 1 - i : i];

		if (may_improve(search, stream, segment))
			err = segment_read(profile, stream, segment, &search->visitor,
					   search->timeline->analysis->diag);
	}
	if (err || !search->has_best)
		return err;
	search->stream = stream;
	search->serial = (u32)(search->best.serial ^ search->flip);
	search->time = search->best.time ^ search->flip;
	return 1;
}

static int search_wave(struct search *search, enum timeline_direction direction)
{
	u64 flip = search->flip = direction == TIMELINE_BACK ? UINT64_MAX : 0;

	return search_stream(search, search->stream,
			     (struct moment){ search->serial ^ flip, search->time ^ flip },
			     (struct moment){ search->serial ^ flip, UINT64_MAX });
}

static int search_others(struct search *search, enum timeline_direction direction)
{
	const struct moment least = { 0 }, most = { UINT64_MAX, UINT64_MAX };
	u64 flip = search->flip = direction == TIMELINE_BACK ? UINT64_MAX : 0;
	u32 streams = search->timeline->profile->index->stream_count, stream = search->stream;
	int result = search_stream(search, stream,
				   (struct moment){ search->serial ^ flip, UINT64_MAX }, most);

	while (!result && (stream += (u32)direction) < streams)
		result = search_stream(search, stream, least, most);
	return result;
}

static struct search search_from(struct timeline *timeline, const struct timeline_place *place,
				 u64 time)
{
	return (struct search){ .timeline = timeline,
				.stream = place->stream,
				.serial = place->wave == NO_INDEX ? 0 : place->wave,
				.time = time };
}

static void move_place(struct timeline_place *place, const struct search *search, u64 begin,
		       u64 end)
{
	place->stream = search->stream;
	place->wave = search->serial;
	place->simd = search->simd;
	place->begin = begin;
	place->end = max(end, begin + 1);
}

/* A trip is found by its end, and began at its wave's run of the head before that. */
int timeline_step_trip(struct timeline *timeline, struct timeline_place *place,
		       enum timeline_direction direction)
{
	const struct profile *profile = timeline->profile;
	struct search search = search_from(timeline, place,
					   direction == TIMELINE_ON ? place->end
								    : place->begin + 1);
	int result;
	u64 end;

	if (place->loop == NO_INDEX)
		return 0;
	search.address = profile->sites.items[profile->loops.items[place->loop].head].address;
	search.ends_trip = true;
	result = search_wave(&search, direction)
			 ?: search_others(&search, direction ?: TIMELINE_ON);
	if (result <= 0)
		return result;
	end = search.time;
	search.ends_trip = false;
	result = search_wave(&search, TIMELINE_BACK);
	if (result > 0)
		move_place(place, &search, search.time, end);
	return result;
}

static int search_near(struct search *search)
{
	search->time -= search->time > 0;
	return search_wave(search, TIMELINE_ON) ?: (search->time++, search_wave(search, TIMELINE_BACK)) ?:
	       search_others(search, TIMELINE_ON) ?: search_others(search, TIMELINE_BACK);
}

int timeline_find_code(struct timeline *timeline, struct timeline_place *place, u64 *time,
		       struct code_address address, enum timeline_direction direction)
{
	struct search search = search_from(timeline, place, *time);
	u64 length = place->end - place->begin, begin;
	int result;

	search.address = address;
	if (direction == TIMELINE_NEAR)
		result = search_near(&search);
	else
		result = search_wave(&search, direction) ?: search_others(&search, direction);
	if (result <= 0)
		return result;

	/* The place stays where it is if it shows that time already. */
	begin = search.stream == place->stream && search.time - place->begin < length
			? place->begin
			: search.time - min(search.time, length / 2);
	move_place(place, &search, begin, begin + length);
	*time = search.time;
	return 1;
}
