// SPDX-License-Identifier: MIT
#include <search.h>

#include "decode/load_set.h"

static int compare_numbers(const void *left, const void *right)
{
	const struct stream_load *a = left, *b = right;

	return cmp_int(a->number, b->number);
}

/* Loads that overlap are equal, which is an order because no two in a set do. */
static int compare_addresses(const void *left, const void *right)
{
	const struct stream_load *a = left, *b = right;

	return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static struct stream_load *load_of(void *node)
{
	return node ? *(struct stream_load **)node : NULL;
}

static struct stream_load *overlapping(const struct load_set *set, u64 address, u64 size)
{
	const struct stream_load key = { .address = address, .size = size };

	return load_of(tfind(&key, &set->by_address, compare_addresses));
}

static void drop(struct load_set *set, struct stream_load *load)
{
	tdelete(load, &set->by_number, compare_numbers);
	tdelete(load, &set->by_address, compare_addresses);
	free(load);
	set->count--;
}

void load_set_remove(struct load_set *set, u64 number)
{
	const struct stream_load key = { .number = number };
	struct stream_load *load = load_of(tfind(&key, &set->by_number, compare_numbers));

	if (load)
		drop(set, load);
}

int load_set_add(struct load_set *set, struct stream_load load)
{
	struct stream_load *replaced, *added;

	load_set_remove(set, load.number);
	load.size = min(load.size, GPU_ADDRESS_MASK + 1 - load.address);
	if (!load.size)
		return 0;
	while ((replaced = overlapping(set, load.address, load.size)))
		drop(set, replaced);
	if (set->count == MAX_STREAM_LOADS)
		return 0;

	added = malloc(sizeof(*added));
	if (!added)
		return -ENOMEM;
	*added = load;
	set->count++;
	if (tsearch(added, &set->by_number, compare_numbers) &&
	    tsearch(added, &set->by_address, compare_addresses))
		return 0;
	drop(set, added);
	return -ENOMEM;
}

const struct stream_load *load_set_find(const struct load_set *set, u64 pc, u64 known)
{
	const struct stream_load *found = NULL;

	for (u64 address = pc & known; set->count && address <= GPU_ADDRESS_MASK;
	     address += known + 1) {
		const struct stream_load *load = overlapping(set, address, 1);

		if (load && found)
			return NULL;
		found = found ?: load;
	}
	return found;
}

static void save_load(const void *node, VISIT visit, void *carrier)
{
	if (visit == postorder || visit == leaf)
		carry(carrier, *(struct stream_load *const *)node, sizeof(struct stream_load));
}

void load_set_carry(struct carrier *carrier, struct load_set *set)
{
	struct stream_load load;
	u32 count = set->count;

	carry_value(carrier, count);
	if (!carrier->restoring)
		twalk_r(set->by_number, save_load, carrier);
	while (carrier->restoring && count--) {
		carry_value(carrier, load);
		carrier->failed |= load_set_add(set, load) != 0;
	}
}

static void keep(void *load __maybe_unused)
{
}

void load_set_free(struct load_set *set)
{
	tdestroy(set->by_address, keep);
	tdestroy(set->by_number, free);
	*set = (struct load_set){ 0 };
}
