/* SPDX-License-Identifier: MIT */
/* Content hashes (XXH3, 128 bits): identity and checksums, not security. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/util.h"

struct hash {
	u64 low, high;
};

static inline bool hash_equal(struct hash a, struct hash b)
{
	return a.low == b.low && a.high == b.high;
}

struct hash hash_bytes(const void *bytes, size_t size);

#endif
