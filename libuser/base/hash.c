// SPDX-License-Identifier: MIT
#include <xxhash.h>

#include "base/hash.h"
#include "base/map.h"

struct hash hash_bytes(const void *bytes, size_t size)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);

	return (struct hash){ hash.low64, hash.high64 };
}

u32 map_get_bytes(const struct map *map, const void *bytes, size_t size)
{
	struct hash key = hash_bytes(bytes, size);

	return map_get(map, key.low, key.high);
}

int map_set_bytes(struct map *map, const void *bytes, size_t size, u32 index)
{
	struct hash key = hash_bytes(bytes, size);

	return map_set(map, key.low, key.high, index);
}
