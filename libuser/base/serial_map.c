// SPDX-License-Identifier: MIT
#include "base/hash.h"
#include "base/serial_map.h"

#define PAGE_ENTRIES 16

/* NO_INDEX if its page is not there. */
static u32 entry_of(const struct serial_map *map, struct serial_key key)
{
	u32 first = map_get(&map->pages, key.series, key.serial / PAGE_ENTRIES);

	return first == NO_INDEX ? NO_INDEX : first + (u32)(key.serial % PAGE_ENTRIES);
}

u32 serial_map_get(struct serial_map *map, struct serial_key key)
{
	const struct serial_entry *entry;
	u32 at = entry_of(map, key);
	struct hash hash;

	if (at == NO_INDEX)
		return NO_INDEX;
	entry = compact_peek(&map->entries, at);
	for (u32 i = 0; i < SERIAL_TAGS; i++) {
		if (!entry->indices[i] || entry->tags[i] == key.tag)
			return entry->indices[i] - 1;
	}
	hash = hash_bytes(&key, sizeof(key));
	return map_get(&map->others, hash.low, hash.high);
}

static int add_page(struct serial_map *map, struct serial_key key)
{
	u32 first = map->entries.count;

	while (map->entries.count < first + PAGE_ENTRIES) {
		if (!compact_push(&map->entries))
			return -ENOMEM;
	}
	return map_set(&map->pages, key.series, key.serial / PAGE_ENTRIES, first);
}

u32 serial_map_add(struct serial_map *map, struct serial_key key, u32 index)
{
	u32 known = serial_map_get(map, key);
	struct serial_entry *entry;
	struct hash hash;

	if (known != NO_INDEX)
		return known;
	if (compact_status(&map->entries) || (entry_of(map, key) == NO_INDEX && add_page(map, key)))
		return NO_INDEX;
	entry = compact_at(&map->entries, entry_of(map, key));
	for (u32 i = 0; i < SERIAL_TAGS; i++) {
		if (entry->indices[i])
			continue;
		entry->tags[i] = key.tag;
		entry->indices[i] = index + 1;
		return index;
	}
	hash = hash_bytes(&key, sizeof(key));
	return map_set(&map->others, hash.low, hash.high, index) ? NO_INDEX : index;
}

void serial_map_free(struct serial_map *map)
{
	map_free(&map->pages);
	compact_free(&map->entries);
	map_free(&map->others);
}
