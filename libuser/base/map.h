/* SPDX-License-Identifier: MIT */
/* A hash table from a pair of numbers to an index. All zeros is an empty one. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/util.h"

struct map {
	struct map_entry *entries;
	size_t capacity;
	size_t count;
};

/* NO_INDEX if the key is absent. */
u32 map_get(const struct map *map, u64 key1, u64 key2);

/* Adds or replaces. Fails only with -ENOMEM. */
__must_check int map_set(struct map *map, u64 key1, u64 key2, u32 index);

void map_free(struct map *map);

#endif
