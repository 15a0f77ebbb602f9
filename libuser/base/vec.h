/* SPDX-License-Identifier: MIT */
/* Growable arrays. All zeros is an empty one; growing moves the items. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"

#define VEC(type)             \
	struct {              \
		type *items;  \
		u32 count;    \
		u32 capacity; \
	}

/* Appends @n zeroed items and gives the first, or NULL when memory has run out. */
#define vec_extend(vec, n)                                                              \
	((typeof((vec)->items))vec_grow(&(vec)->items, &(vec)->count, &(vec)->capacity, \
					sizeof(*(vec)->items), n))

/* The same for a hot path that fills the items in. They are seldom zeroed, and @n is not 0. */
#define vec_append(vec, n)                                    \
	(likely((vec)->capacity - (vec)->count >= (n))        \
		 ? (vec)->items + ((vec)->count += (n)) - (n) \
		 : vec_extend(vec, n))

#define vec_push(vec) vec_extend(vec, 1)

/* Appends a value, which is evaluated before the array grows. Gives 0 or -ENOMEM. */
#define vec_add(vec, ...)                                                                     \
	({                                                                                    \
		typeof(*(vec)->items) added_value = __VA_ARGS__, *added_slot = vec_push(vec); \
		added_slot ? (*added_slot = added_value, 0) : -ENOMEM;                        \
	})

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_index(vec, item) ((u32)((item) - (vec)->items))

#define vec_for_each(item, vec)                          \
	for (typeof(*(vec)->items) *item = (vec)->items; \
	     (item) && vec_index(vec, item) < (vec)->count; (item)++)

/* The items whose @member is @key, in an array that is sorted by that. */
#define vec_for_each_with(item, vec, member, key)                                                 \
	for (typeof(*(vec)->items) *item =                                                        \
		     (vec)->count ? (vec)->items + bisect(item##_at, 0, (vec)->count,             \
							  (vec)->items[item##_at].member < (key)) \
				  : NULL;                                                         \
	     (item) && vec_index(vec, item) < (vec)->count && (item)->member == (key); (item)++)

#define vec_find(item, vec, wanted) find_first(item, (vec)->items, (vec)->count, wanted)

/* Drops each @item for which @wanted, an expression of it, is false. The order stays. */
#define vec_keep(item, vec, wanted)                                   \
	do {                                                          \
		u32 kept_count = 0;                                   \
		vec_for_each(item, vec) {                             \
			if (wanted)                                   \
				(vec)->items[kept_count++] = *(item); \
		}                                                     \
		(vec)->count = kept_count;                            \
	} while (0)

#define vec_sort(vec, compare) \
	vec_sort_items((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)

/* Frees the spare capacity. */
#define vec_shrink(vec) \
	vec_fit(&(vec)->items, (vec)->count, &(vec)->capacity, sizeof(*(vec)->items))

#define vec_free(vec)                               \
	do {                                        \
		free((vec)->items);                 \
		(vec)->items = NULL;                \
		(vec)->count = (vec)->capacity = 0; \
	} while (0)

void *vec_grow(void *items, u32 *count, u32 *capacity, size_t item_size, size_t extra);
void vec_fit(void *items, u32 count, u32 *capacity, size_t item_size);

static inline void vec_sort_items(void *items, u32 count, size_t item_size,
				  int (*compare)(const void *, const void *))
{
	if (count)
		qsort(items, count, item_size, compare);
}

#endif
