/* SPDX-License-Identifier: MIT */
/* A hash table from a pair of numbers to an index. All zeros is an empty one. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <string.h>

#include "base/vec.h"

struct map {
	struct map_entry *entries;
	size_t capacity;
	size_t count;
};

/* NO_INDEX if the key is absent. */
u32 map_get(const struct map *map, u64 key1, u64 key2);

/* Adds or replaces. Fails only with -ENOMEM. */
__must_check int map_set(struct map *map, u64 key1, u64 key2, u32 index);

/* The same, with the hash of some bytes or of a string as the key. The agent lacks these. */
u32 map_get_bytes(const struct map *map, const void *bytes, size_t size);
__must_check int map_set_bytes(struct map *map, const void *bytes, size_t size, u32 index);
#define map_get_text(map, text) map_get_bytes(map, text, strlen(text))
#define map_set_text(map, text, index) map_set_bytes(map, text, strlen(text), index)

/*
 * The index in @vec that @map has for the keys. If there is none, the value that follows is
 * evaluated and added. NO_INDEX without memory.
 */
#define map_index(vec, map, key1, key2, ...)                                          \
	({                                                                            \
		u32 item_index = map_get(map, key1, key2);                            \
		if (unlikely(item_index == NO_INDEX) && !vec_add(vec, __VA_ARGS__) && \
		    !map_set(map, key1, key2, (vec)->count - 1))                      \
			item_index = (vec)->count - 1;                                \
		item_index;                                                           \
	})

/* The same, but gives the item, or NULL. */
#define map_item(vec, ...)                                                     \
	({                                                                     \
		u32 mapped_index = map_index(vec, __VA_ARGS__);                \
		mapped_index == NO_INDEX ? NULL : &(vec)->items[mapped_index]; \
	})

void map_free(struct map *map);

#endif
