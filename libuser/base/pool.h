/* SPDX-License-Identifier: MIT */
/* Allocations that are all freed together. All zeros is an empty pool. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/vec.h"

struct pool {
	VEC(void *) blocks;
	VEC(int) descriptors;
};

/* Each gives NULL when memory has run out. */
void *pool_alloc(struct pool *pool, size_t count, size_t size); /* zeroed */
void *pool_copy(struct pool *pool, const void *bytes, size_t size);
char *pool_strdup(struct pool *pool, const char *text);
char *pool_strndup(struct pool *pool, const char *text, size_t limit);
__printf(2, 3) char *pool_printf(struct pool *pool, const char *format, ...);

/* Makes the pool own @block, from malloc(). On failure it frees @block and gives NULL. */
void *pool_adopt(struct pool *pool, void *block);

/* Makes the pool close @fd, and gives a copy that lasts as long. On failure it closes @fd. */
const int *pool_adopt_descriptor(struct pool *pool, int fd);

void pool_free(struct pool *pool);

#endif
