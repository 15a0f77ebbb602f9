// SPDX-License-Identifier: MIT
#include <xxhash.h>

#include "base/hash.h"

struct hash hash_bytes(const void *bytes, size_t size)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);

	return (struct hash){ hash.low64, hash.high64 };
}
