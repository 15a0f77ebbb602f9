/* SPDX-License-Identifier: MIT */
/* The helper's answers, kept so that nothing is asked twice. All zeros is an empty memo. */
#ifndef CODE_SYMBOLIZE_MEMO_H
#define CODE_SYMBOLIZE_MEMO_H

#include "base/bytes.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/pool.h"

struct memo {
	struct pool answers;
	struct map by_key;
	u64 size; /* of all the answers */
};

/* NULL if there is none. */
static inline const void *memo_get(const struct memo *memo, struct hash key)
{
	u32 index = map_get(&memo->by_key, key.low, key.high);

	return index == NO_INDEX ? NULL : memo->answers.blocks.items[index];
}

/* Gives a copy that lasts as long as the memo, or NULL without memory. */
static inline const void *memo_put(struct memo *memo, struct hash key, const void *bytes,
				   size_t size)
{
	const void *copy = pool_copy(&memo->answers, bytes, size);

	memo->size += size;
	if (!copy || map_set(&memo->by_key, key.low, key.high, memo->answers.blocks.count - 1))
		return NULL;
	return copy;
}

static inline void memo_free(struct memo *memo)
{
	pool_free(&memo->answers);
	map_free(&memo->by_key);
}

#endif
