// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/vec.h"

/* Every index stays clear of NO_INDEX, and fits an int. */
#define VEC_MAX_COUNT ((size_t)INT32_MAX)

/* @items is the address of a pointer of any type, so it is read and written as bytes. */
void *vec_grow(void *items, u32 *count, u32 *capacity, size_t item_size, size_t extra)
{
	char *base, *first;

	if (extra > VEC_MAX_COUNT - *count)
		return NULL;
	memcpy(&base, items, sizeof(base));
	if (!base || *count + extra > *capacity) {
		size_t doubled = 2 * (size_t)*capacity ?: 1;
		size_t wanted = min(max(doubled, *count + extra), VEC_MAX_COUNT);

		base = reallocarray(base, wanted, item_size);
		if (!base)
			return NULL;
		memcpy(items, &base, sizeof(base));
		*capacity = (u32)wanted;
	}
	first = base + *count * item_size;
	memset(first, 0, extra * item_size);
	*count += (u32)extra;
	return first;
}

void vec_fit(void *items, u32 count, u32 *capacity, size_t item_size)
{
	char *base;

	if (!count || count == *capacity)
		return;
	memcpy(&base, items, sizeof(base));
	base = reallocarray(base, count, item_size);
	if (!base)
		return;
	memcpy(items, &base, sizeof(base));
	*capacity = count;
}
