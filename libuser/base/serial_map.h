/* SPDX-License-Identifier: MIT */
/*
 * A map for keys that count up, such as the numbers of launches. Where struct map takes about 70
 * bytes for a key, this takes about 10. A key is a series, a serial number in it, and a tag that
 * tells apart the few keys which share those. All zeros is an empty map.
 */
#ifndef BASE_SERIAL_MAP_H
#define BASE_SERIAL_MAP_H

#include "base/compact.h"
#include "base/map.h"

#define SERIAL_TAGS 3

struct serial_key {
	u64 series, serial, tag;
};

struct serial_entry {
	u64 tags[SERIAL_TAGS];
	u32 indices[SERIAL_TAGS]; /* plus 1 */
};

struct serial_map {
	struct map pages; /* the first entry for each stretch of serial numbers */
	COMPACT(struct serial_entry) entries;
	struct map others; /* keys that found their entry full */
};

/* NO_INDEX if the key is absent. */
u32 serial_map_get(struct serial_map *map, struct serial_key key);

/* The index that the key has, or if it is absent, @index, which it gets. NO_INDEX without memory. */
u32 serial_map_add(struct serial_map *map, struct serial_key key, u32 index);

void serial_map_free(struct serial_map *map);

/* The item of a compact @array that @map has for @key; a new one is @new. NULL without memory. */
#define serial_item(array, map, key, new)                                                \
	({                                                                               \
		u32 serial_index = serial_map_add(map, key, (array)->count);             \
                                                                                         \
		serial_index < (array)->count ||                                         \
				(serial_index != NO_INDEX && !compact_add(array, (new))) \
			? compact_at(array, serial_index)                                \
			: NULL;                                                          \
	})

#endif
