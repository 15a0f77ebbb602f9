// SPDX-License-Identifier: MIT
#include "code/pasid_index.h"

struct indexed_owner {
	struct pasid_owner owner;
	u32 position; /* in the capture: of two owners with one time, the later stays */
};

static int compare_spaces(const struct pasid_owner *a, const struct pasid_owner *b)
{
	return cmp_int(a->device, b->device) ?: cmp_int(a->pasid, b->pasid);
}

static int compare_owners(const struct pasid_owner *a, const struct pasid_owner *b)
{
	return compare_spaces(a, b) ?: cmp_int(a->time, b->time);
}

static int compare_indexed(const void *left, const void *right)
{
	const struct indexed_owner *a = left, *b = right;

	return compare_owners(&a->owner, &b->owner) ?: cmp_int(a->position, b->position);
}

int pasid_index_build(struct pasid_index *index, const struct capture *capture)
{
	vec_for_each(owner, &capture->pasid_owners) {
		if (vec_add(&index->all, (struct indexed_owner){ *owner, index->all.count }))
			return -ENOMEM;
	}
	vec_sort(&index->all, compare_indexed);
	return 0;
}

void pasid_index_free(struct pasid_index *index)
{
	vec_free(&index->all);
}

u32 pasid_index_find(const struct pasid_index *index, u32 device, u32 pasid, u64 time)
{
	const struct pasid_owner key = { .device = device, .pasid = pasid, .time = time };
	const struct indexed_owner *all = index->all.items;
	u32 next = bisect(i, 0, index->all.count, compare_owners(&all[i].owner, &key) <= 0);

	if (next && !compare_spaces(&all[next - 1].owner, &key))
		return all[next - 1].owner.process;
	if (next < index->all.count && !compare_spaces(&all[next].owner, &key))
		return all[next].owner.process;
	return NO_INDEX;
}
