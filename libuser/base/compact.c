// SPDX-License-Identifier: MIT
/*
 * A packed item lists the 32-bit words in which it differs from the item before, or for the first
 * of a block, from zeros. Each takes two varints: its distance from the last such word, and the
 * change with its sign in the lowest bit. A distance of 0 ends the item.
 */
#include "base/bytes.h"
#include "base/compact.h"

#define SLOTS 32U
#define WORD sizeof(u32)
/* Two varints of 32 bits, or the end of an item. */
#define PACKED_WORD_MAX 11

struct compact_cache {
	u32 blocks[SLOTS]; /* that each slot holds, or NO_INDEX */
	bool changed[SLOTS];
	_Alignas(max_align_t) u8 bytes[]; /* the slots, and then room to pack one in */
};

/* Blocks that lie a multiple of SLOTS apart, as when two runs are merged, get different slots. */
static u32 slot_of(u32 block)
{
	return (block + block / SLOTS + block / (SLOTS * SLOTS)) % SLOTS;
}

static u8 *slot_bytes(const struct compact *list, size_t size, u32 slot)
{
	return list->cache->bytes + size * COMPACT_BLOCK_ITEMS * slot;
}

static u32 items_in(const struct compact *list, u32 block)
{
	return min(list->count - block * COMPACT_BLOCK_ITEMS, COMPACT_BLOCK_ITEMS);
}

static u8 *pack_item(u8 *to, const u8 *item, const u8 *before, size_t size)
{
	size_t last = 0;

	for (size_t at = 0; at < size; at += WORD) {
		u32 change = get_le32(item + at) - (before ? get_le32(before + at) : 0);

		if (!change)
			continue;
		to += put_varint(to, (at + WORD - last) / WORD);
		to += put_varint(to, change << 1 ^ -(change >> 31));
		last = at + WORD;
	}
	*to = 0;
	return to + 1;
}

static u32 take_varint(const u8 **from)
{
	u32 value = 0;

	for (u32 shift = 0;; shift += VARINT_BITS) {
		u8 byte = *(*from)++;

		value |= (byte & ~VARINT_MORE) << shift;
		if (!(byte & VARINT_MORE))
			return value;
	}
}

/* Makes the next item out of @item. @from is NULL for a block that was lost. */
static const u8 *unpack_item(const u8 *from, u8 *item)
{
	for (u32 distance; from && (distance = take_varint(&from));) {
		u32 change = take_varint(&from);

		item += distance * WORD;
		put_le32(item - WORD, get_le32(item - WORD) + (change >> 1 ^ -(change & 1)));
	}
	return from;
}

static void pack_slot(struct compact *list, size_t size, u32 slot)
{
	u8 *start = slot_bytes(list, size, SLOTS), *end = start, **packed;
	const u8 *item = slot_bytes(list, size, slot);
	u32 block = list->cache->blocks[slot];

	if (block == NO_INDEX || !list->cache->changed[slot])
		return;
	for (u32 i = 0; i < items_in(list, block); i++, item += size)
		end = pack_item(end, item, i ? item - size : NULL, size);
	packed = &list->blocks.items[block];
	free(*packed);
	*packed = malloc((size_t)(end - start) ?: 1);
	if (*packed)
		memcpy(*packed, start, (size_t)(end - start));
	list->failed |= !*packed;
}

static void unpack_block(struct compact *list, size_t size, u32 block)
{
	const u8 *from = list->blocks.items[block];
	u32 slot = slot_of(block);
	u8 *item = slot_bytes(list, size, slot);

	pack_slot(list, size, slot);
	for (u32 i = 0; i < items_in(list, block); i++, item += size)
		from = unpack_item(from,
				   i ? memcpy(item, item - size, size) : memset(item, 0, size));
	list->cache->blocks[slot] = block;
	list->cache->changed[slot] = false;
}

void *compact_item(struct compact *list, size_t size, u32 index, bool will_change)
{
	u32 block = index / COMPACT_BLOCK_ITEMS, slot = slot_of(block);

	if (unlikely(list->cache->blocks[slot] != block))
		unpack_block(list, size, block);
	list->cache->changed[slot] |= will_change;
	return slot_bytes(list, size, slot) + index % COMPACT_BLOCK_ITEMS * size;
}

void *compact_grow(struct compact *list, size_t size)
{
	void *item;

	if (!list->cache) {
		list->cache =
			malloc(sizeof(*list->cache) +
			       COMPACT_BLOCK_ITEMS * size * (SLOTS + PACKED_WORD_MAX / WORD + 1));
		if (!list->cache)
			return NULL;
		memset(list->cache->blocks, UINT8_MAX, sizeof(list->cache->blocks));
	}
	if (list->failed || list->count == INT32_MAX ||
	    (list->count % COMPACT_BLOCK_ITEMS == 0 && !vec_push(&list->blocks)))
		return NULL;
	item = compact_item(list, size, list->count, true);
	list->count++;
	return memset(item, 0, size);
}

int compact_pack_all(struct compact *list, size_t size)
{
	for (u32 slot = 0; list->cache && slot < SLOTS; slot++)
		pack_slot(list, size, slot);
	free(list->cache);
	list->cache = NULL;
	vec_shrink(&list->blocks);
	return list->failed ? -ENOMEM : 0;
}

void compact_free_list(struct compact *list)
{
	vec_for_each(block, &list->blocks)
		free(*block);
	vec_free(&list->blocks);
	free(list->cache);
	*list = (struct compact){ 0 };
}

/* Copies an item. If @from is not NULL, @item holds the one before, and this one is packed there. */
static const u8 *copy_item(const struct compact *list, size_t size, u32 index, void *item,
			   const u8 *from)
{
	u32 block = index / COMPACT_BLOCK_ITEMS, place = index % COMPACT_BLOCK_ITEMS;

	if (list->cache && list->cache->blocks[slot_of(block)] == block) {
		memcpy(item, slot_bytes(list, size, slot_of(block)) + place * size, size);
		return NULL;
	}
	if (from && place)
		return unpack_item(from, item);
	from = list->blocks.items[block];
	memset(item, 0, size);
	for (u32 i = 0; i <= place; i++)
		from = unpack_item(from, item);
	return from;
}

void compact_copy(const struct compact *list, size_t size, u32 index, void *item)
{
	copy_item(list, size, index, item, NULL);
}

bool compact_next(const struct compact *list, size_t size, struct compact_cursor *cursor)
{
	if (cursor->next == list->count)
		return false;
	cursor->at = copy_item(list, size, cursor->next++, cursor + 1, cursor->at);
	return true;
}

struct sorter {
	struct compact *list;
	size_t size;
	int (*compare)(const void *, const void *);
	void *first; /* a copy, since fetching the second may evict it */
};

static int compare_indices(const void *first, const void *second, void *context)
{
	const struct sorter *sorter = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	memcpy(sorter->first, compact_item(sorter->list, sorter->size, a, false), sorter->size);
	return sorter->compare(sorter->first, compact_item(sorter->list, sorter->size, b, false))
		       ?: cmp_int(a, b);
}

static bool is_sorted(struct sorter *sorter)
{
	for (u32 i = 1; i < sorter->list->count; i++) {
		if (compare_indices(&(u32){ i - 1 }, &i, sorter) > 0)
			return false;
	}
	return true;
}

static int rebuild_in_order(struct sorter *sorter)
{
	struct compact *list = sorter->list, sorted = { 0 };
	u32 *order = reallocarray(NULL, list->count, sizeof(*order));
	void *item;

	if (!order)
		return -ENOMEM;
	for (u32 i = 0; i < list->count; i++)
		order[i] = i;
	qsort_r(order, list->count, sizeof(*order), compare_indices, sorter);
	for (u32 i = 0; i < list->count && (item = compact_grow(&sorted, sorter->size)); i++)
		memcpy(item, compact_item(list, sorter->size, order[i], false), sorter->size);
	free(order);
	sorted.failed |= list->failed || sorted.count < list->count;
	compact_free_list(list);
	*list = sorted;
	return 0;
}

int compact_sort_items(struct compact *list, size_t size,
		       int (*compare)(const void *, const void *))
{
	struct sorter sorter = { list, size, compare, malloc(size) };
	bool failed = !sorter.first || (!is_sorted(&sorter) && rebuild_in_order(&sorter));

	free(sorter.first);
	return failed || list->failed ? -ENOMEM : 0;
}
