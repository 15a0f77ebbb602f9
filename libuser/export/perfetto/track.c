// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "capture/capture.h"
#include "export/perfetto/track.h"
#include "export/protobuf.h"

#define TRACK_NAME_MAX 256
/* Past this, slices share the last lane rather than make the search long. */
#define LANES_MAX 256
#define ONLY_SEQUENCE 1

/* clang-format off */
enum { TRACE_PACKET = 1 };
enum { PACKET_TIMESTAMP = 8, PACKET_SEQUENCE = 10, PACKET_EVENT, PACKET_INTERNED, PACKET_FLAGS,
       PACKET_DESCRIPTOR = 60 };
enum { FLAG_STATE_CLEARED = 1, FLAG_NEEDS_STATE };
enum { DESCRIPTOR_UUID = 1, DESCRIPTOR_NAME, DESCRIPTOR_PARENT = 5, DESCRIPTOR_COUNTER = 8,
       DESCRIPTOR_CHILD_ORDERING = 11, DESCRIPTOR_RANK };
enum { COUNTER_UNIT = 3, COUNTER_UNIT_NAME = 6 };
enum { COUNTER_UNIT_COUNT = 2, COUNTER_UNIT_BYTES };
enum { ORDERING_EXPLICIT = 3 };
enum { EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_NAME_ID, EVENT_TRACK, EVENT_DOUBLE_VALUE = 44 };
enum event_type { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { INTERNED_EVENT_NAME = 2 };
enum { NAME_ID = 1, NAME_TEXT };
enum { ANNOTATION_NUMBER = 3, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };
/* clang-format on */

static size_t begin_packet(struct tracks *tracks)
{
	size_t begun = proto_begin(&tracks->packet, TRACE_PACKET);

	proto_number(&tracks->packet, PACKET_SEQUENCE, ONLY_SEQUENCE);
	proto_number(&tracks->packet, PACKET_FLAGS,
		     tracks->started ? FLAG_NEEDS_STATE : FLAG_STATE_CLEARED);
	tracks->started = true;
	return begun;
}

static void end_packet(struct tracks *tracks, size_t begun)
{
	proto_end(&tracks->packet, begun);
	if (tracks->packet.failed)
		tracks->output->error = ENOMEM;
	else
		output_write(tracks->output, tracks->packet.bytes, tracks->packet.size);
	tracks->packet.size = 0;
}

/* Perfetto knows counts and bytes, and takes any other unit by its name. */
static void describe_counter(struct buffer *packet, const char *unit)
{
	size_t begun = proto_begin(packet, DESCRIPTOR_COUNTER);

	if (!strcmp(unit, derived_unit_name(UNIT_ITEMS)))
		proto_number(packet, COUNTER_UNIT, COUNTER_UNIT_COUNT);
	else if (!strcmp(unit, derived_unit_name(UNIT_BYTES)))
		proto_number(packet, COUNTER_UNIT, COUNTER_UNIT_BYTES);
	else
		proto_string(packet, COUNTER_UNIT_NAME, unit);
	proto_end(packet, begun);
}

/* @unit is NULL for a track of slices. */
static u32 add_track(struct tracks *tracks, u32 parent, u32 key, const char *name, const char *unit)
{
	struct buffer *packet = &tracks->packet;
	u32 track = tracks->busy_until.count + 1;
	size_t begun, descriptor;

	if (!vec_push(&tracks->busy_until) || map_set(&tracks->by_key, parent, key, track)) {
		tracks->output->error = ENOMEM;
		return track;
	}
	begun = begin_packet(tracks);
	descriptor = proto_begin(packet, PACKET_DESCRIPTOR);
	proto_number(packet, DESCRIPTOR_UUID, track);
	proto_string(packet, DESCRIPTOR_NAME, name);
	if (parent != NO_TRACK_PARENT)
		proto_number(packet, DESCRIPTOR_PARENT, parent);
	if (unit)
		describe_counter(packet, unit);
	proto_number(packet, DESCRIPTOR_CHILD_ORDERING, ORDERING_EXPLICIT);
	proto_number(packet, DESCRIPTOR_RANK, key & INT32_MAX);
	proto_end(packet, descriptor);
	end_packet(tracks, begun);
	return track;
}

u32 track_of(struct tracks *tracks, u32 parent, u32 key, const char *format, ...)
{
	u32 track = map_get(&tracks->by_key, parent, key);
	char name[TRACK_NAME_MAX];
	va_list arguments;

	if (track != NO_INDEX)
		return track;
	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	return add_track(tracks, parent, key, name, NULL);
}

u32 counter_track_of(struct tracks *tracks, u32 parent, u32 key, const char *name, const char *unit)
{
	u32 track = map_get(&tracks->by_key, parent, key);

	return track != NO_INDEX ? track : add_track(tracks, parent, key, name, unit);
}

/* Puts a name into the present packet, the first time that it is used. */
static u32 intern_name(struct tracks *tracks, const char *name)
{
	struct buffer *packet = &tracks->packet;
	u32 id = map_get_text(&tracks->names, name);
	size_t interned, entry;

	if (id != NO_INDEX)
		return id;
	id = (u32)tracks->names.count + 1;
	if (map_set_text(&tracks->names, name, id))
		packet->failed = true;
	interned = proto_begin(packet, PACKET_INTERNED);
	entry = proto_begin(packet, INTERNED_EVENT_NAME);
	proto_number(packet, NAME_ID, id);
	proto_string(packet, NAME_TEXT, name);
	proto_end(packet, entry);
	proto_end(packet, interned);
	return id;
}

static void add_details(struct buffer *packet, const struct detail *details)
{
	for (; details && details->name; details++) {
		size_t begun = proto_begin(packet, EVENT_ANNOTATION);

		proto_string(packet, ANNOTATION_NAME, details->name);
		if (details->text)
			proto_string(packet, ANNOTATION_TEXT, details->text);
		else
			proto_number(packet, ANNOTATION_NUMBER, details->number);
		proto_end(packet, begun);
	}
}

struct event {
	enum event_type type;
	const char *name;
	const struct detail *details;
	double value;
};

static void add_event(struct tracks *tracks, u32 track, u64 time, struct event event)
{
	struct buffer *packet = &tracks->packet;
	size_t begun = begin_packet(tracks), nested;
	u32 name = event.name ? intern_name(tracks, event.name) : 0;

	proto_number(packet, PACKET_TIMESTAMP, time);
	nested = proto_begin(packet, PACKET_EVENT);
	proto_number(packet, EVENT_TYPE, event.type);
	proto_number(packet, EVENT_TRACK, track);
	if (name)
		proto_number(packet, EVENT_NAME_ID, name);
	if (event.type == TYPE_COUNTER)
		proto_double(packet, EVENT_DOUBLE_VALUE, event.value);
	add_details(packet, event.details);
	proto_end(packet, nested);
	end_packet(tracks, begun);
}

void track_slice(struct tracks *tracks, u32 track, u64 begin, u64 end, const char *name,
		 const struct detail *details)
{
	u64 *busy_until;

	if (tracks->output->error)
		return;
	/* A track's slices must not cross, and a viewer drops the rest of one where they do. */
	busy_until = &tracks->busy_until.items[track - 1];
	begin = max(begin, *busy_until);
	*busy_until = max(begin, end);
	add_event(tracks, track, begin, (struct event){ TYPE_BEGIN, name, details, 0 });
	add_event(tracks, track, *busy_until, (struct event){ .type = TYPE_END });
}

void track_slice_in_lane(struct tracks *tracks, u32 parent, u64 begin, u64 end, const char *name,
			 const struct detail *details)
{
	u32 lane = 0, track;

	do
		track = track_of(tracks, parent, lane, "%u", lane);
	while (!tracks->output->error && tracks->busy_until.items[track - 1] > begin &&
	       ++lane < LANES_MAX);
	track_slice(tracks, track, begin, end, name, details);
}

void track_instant(struct tracks *tracks, u32 track, u64 time, const char *name,
		   const struct detail *details)
{
	add_event(tracks, track, time, (struct event){ TYPE_INSTANT, name, details, 0 });
}

void track_value(struct tracks *tracks, u32 track, u64 time, double value)
{
	add_event(tracks, track, time, (struct event){ .type = TYPE_COUNTER, .value = value });
}

void tracks_free(struct tracks *tracks)
{
	buffer_free(&tracks->packet);
	map_free(&tracks->by_key);
	map_free(&tracks->names);
	vec_free(&tracks->busy_until);
}
