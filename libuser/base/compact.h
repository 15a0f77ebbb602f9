/* SPDX-License-Identifier: MIT */
/*
 * A growable array for items that come by the million and resemble their neighbours, such as
 * launches. Each is stored as its difference from the one before, in about a tenth of its size.
 * Only the few blocks of items that were used last are unpacked. All zeros is an empty array.
 *
 * Packing a block can run out of memory. Its items then read as zeros, and compact_status() fails.
 */
#ifndef BASE_COMPACT_H
#define BASE_COMPACT_H

#include "base/vec.h"

#define COMPACT_BLOCK_ITEMS 32U

struct compact {
	u32 count;
	bool failed;
	VEC(u8 *) blocks;
	struct compact_cache *cache;
};

/* The size of @type must be a multiple of 4. */
#define COMPACT(type)                \
	union {                      \
		struct compact list; \
		u32 count;           \
		type *typed;         \
	}

#define compact_type(array) typeof(*(array)->typed)
#define compact_arguments(array) &(array)->list, sizeof(compact_type(array))

/*
 * For the array's owner. The pointer that these give lasts only until they are used on another item
 * of the array. compact_push() appends a zeroed item, and gives NULL without memory.
 */
#define compact_push(array) ((compact_type(array) *)compact_grow(compact_arguments(array)))
#define compact_at(array, index) \
	((compact_type(array) *)compact_item(compact_arguments(array), index, true))
#define compact_peek(array, index) \
	((const compact_type(array) *)compact_item(compact_arguments(array), index, false))

/* Gives 0 or -ENOMEM. The value must not lie in the array. */
#define compact_add(array, ...)                                                                   \
	({                                                                                        \
		compact_type(array) added_item = __VA_ARGS__, *added_place = compact_push(array); \
		added_place ? (*added_place = added_item, 0) : -ENOMEM;                           \
	})

/* Equal items keep their order. Fails only with -ENOMEM. */
#define compact_sort(array, compare) compact_sort_items(compact_arguments(array), compare)

/* Packs every block, after which none of the above may be used. Gives compact_status(). */
#define compact_seal(array) compact_pack_all(compact_arguments(array))

#define compact_status(array) ((array)->list.failed ? -ENOMEM : 0)
#define compact_free(array) compact_free_list(&(array)->list)

/* For readers, which get copies. Any number of threads may read while the owner leaves it alone. */
#define compact_get(array, index)                                            \
	({                                                                   \
		compact_type(array) copied_item;                             \
		compact_copy(compact_arguments(array), index, &copied_item); \
		copied_item;                                                 \
	})

struct compact_cursor {
	u32 next;
	const u8 *at;
};

/* Room for the cursor lies before the copy that @item points to. */
#define compact_for_each(item, array)                                                             \
	for (const compact_type(array) *item =                                                    \
		     (void *)((struct compact_cursor[2 + sizeof(*item) /                          \
								 sizeof(struct compact_cursor)]){ \
				      { 0 } } +                                                   \
			      1);                                                                 \
	     compact_next(compact_arguments(array), (struct compact_cursor *)item - 1);)

void *compact_grow(struct compact *list, size_t size);
void *compact_item(struct compact *list, size_t size, u32 index, bool will_change);
__must_check int compact_sort_items(struct compact *list, size_t size,
				    int (*compare)(const void *, const void *));
__must_check int compact_pack_all(struct compact *list, size_t size);
void compact_free_list(struct compact *list);
void compact_copy(const struct compact *list, size_t size, u32 index, void *item);
bool compact_next(const struct compact *list, size_t size, struct compact_cursor *cursor);

#endif
