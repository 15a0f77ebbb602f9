/* SPDX-License-Identifier: MIT */
/* Perfetto's trace packets: tracks, and the slices, instants and counters on them. */
#ifndef EXPORT_PERFETTO_TRACK_H
#define EXPORT_PERFETTO_TRACK_H

#include "base/bytes.h"
#include "base/io/output.h"
#include "base/map.h"
#include "base/vec.h"

#define NO_TRACK_PARENT 0

/* Set @output and zero the rest. Running out of memory becomes the output's error. */
struct tracks {
	struct output *output;
	struct buffer packet;
	struct map by_key;
	struct map names;    /* interned */
	VEC(u64) busy_until; /* for each track */
	bool started;
};

/* The child of @parent with @key, made on first use. Siblings are shown in the order of their keys. */
__printf(4, 5) u32 track_of(struct tracks *tracks, u32 parent, u32 key, const char *format, ...);

/* The same for a counter. @unit is as derived_unit_name() gives it. */
u32 counter_track_of(struct tracks *tracks, u32 parent, u32 key, const char *name,
		     const char *unit);

/* A list of these ends with a NULL name. */
struct detail {
	const char *name;
	u64 number;
	const char *text; /* instead of the number, unless NULL */
};

#define DETAILS(...) ((const struct detail[]){ __VA_ARGS__, { 0 } })

/* Times are nanoseconds. @details may be NULL. */
void track_slice(struct tracks *tracks, u32 track, u64 begin, u64 end, const char *name,
		 const struct detail *details);

/* For slices that may overlap: takes the first of @parent's lanes that is free. */
void track_slice_in_lane(struct tracks *tracks, u32 parent, u64 begin, u64 end, const char *name,
			 const struct detail *details);

void track_instant(struct tracks *tracks, u32 track, u64 time, const char *name,
		   const struct detail *details);
void track_value(struct tracks *tracks, u32 track, u64 time, double value);

void tracks_free(struct tracks *tracks);

#endif
