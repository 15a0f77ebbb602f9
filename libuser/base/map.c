// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "base/map.h"

#define MAP_FIRST_CAPACITY 16
#define GOLDEN_RATIO_64 UINT64_C(0x9e3779b97f4a7c15)

struct map_entry {
	u64 key1, key2;
	u32 index;
	bool used;
};

static u64 stir(u64 value)
{
	value *= GOLDEN_RATIO_64;
	return value ^ value >> 32;
}

static struct map_entry *find_slot(const struct map *map, u64 key1, u64 key2)
{
	for (u64 at = stir(stir(stir(key1) ^ key2));; at++) {
		struct map_entry *entry = &map->entries[at & (map->capacity - 1)];

		if (!entry->used || (entry->key1 == key1 && entry->key2 == key2))
			return entry;
	}
}

u32 map_get(const struct map *map, u64 key1, u64 key2)
{
	const struct map_entry *entry;

	if (!map->count)
		return NO_INDEX;
	entry = find_slot(map, key1, key2);
	return entry->used ? entry->index : NO_INDEX;
}

static int grow(struct map *map)
{
	struct map bigger = {
		.capacity = map->capacity ? 2 * map->capacity : MAP_FIRST_CAPACITY,
		.count = map->count,
	};

	bigger.entries = calloc(bigger.capacity, sizeof(*bigger.entries));
	if (!bigger.entries)
		return -ENOMEM;
	for (size_t i = 0; i < map->capacity; i++) {
		const struct map_entry *entry = &map->entries[i];

		if (entry->used)
			*find_slot(&bigger, entry->key1, entry->key2) = *entry;
	}
	free(map->entries);
	*map = bigger;
	return 0;
}

int map_set(struct map *map, u64 key1, u64 key2, u32 index)
{
	struct map_entry *entry;

	if (4 * map->count >= 3 * map->capacity && grow(map))
		return -ENOMEM;
	entry = find_slot(map, key1, key2);
	map->count += !entry->used;
	*entry = (struct map_entry){ key1, key2, index, true };
	return 0;
}

void map_free(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}
