// SPDX-License-Identifier: MIT
#include <xxhash.h>

#include "base/hash.h"

static struct hash from_xxhash(XXH128_hash_t hash)
{
	return (struct hash){ hash.low64, hash.high64 };
}

struct hash hash_bytes(const void *bytes, size_t size)
{
	return from_xxhash(XXH3_128bits(bytes, size));
}

struct hasher *hasher_new(void)
{
	XXH3_state_t *state = XXH3_createState();

	if (state)
		XXH3_128bits_reset(state);
	return (struct hasher *)state;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
	XXH3_128bits_update((XXH3_state_t *)hasher, bytes, size);
}

struct hash hasher_result(const struct hasher *hasher)
{
	return from_xxhash(XXH3_128bits_digest((const XXH3_state_t *)hasher));
}

void hasher_free(struct hasher *hasher)
{
	XXH3_freeState((XXH3_state_t *)hasher);
}
