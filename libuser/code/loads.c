// SPDX-License-Identifier: MIT
/*
 * Load ranges are sorted by address space, address and time, and the array is read as a tree
 * whose root is its middle, and each range holds the bounds of its subtree. That prunes both many
 * loads side by side and many loads, one after another, at one address.
 */
#include "base/map.h"
#include "code/loads.h"

#define TREE_DEPTH_MAX 33

/* Both ends are included. */
struct span {
	u64 first, last;
};

struct bounds {
	struct span space; /* origin, then process */
	struct span address;
	struct span time;
};

/* One object's time at one place. */
struct load_range {
	struct bounds own;
	struct bounds subtree;
	u64 base;
	u32 object;
	bool uniform; /* all of the subtree is this object at this base */
};

struct slice {
	u32 start, end;
};

static u64 pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

static u32 middle(struct slice slice)
{
	return slice.start + (slice.end - slice.start) / 2;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct load_range *a = left, *b = right;

	if (a->own.space.first != b->own.space.first)
		return cmp_int(a->own.space.first, b->own.space.first);
	if (a->own.address.first != b->own.address.first)
		return cmp_int(a->own.address.first, b->own.address.first);
	return cmp_int(a->own.time.first, b->own.time.first) ?: cmp_int(a->object, b->object);
}

static void widen(struct span *span, struct span other)
{
	span->first = min(span->first, other.first);
	span->last = max(span->last, other.last);
}

static const struct load_range *summarize(struct load_range *ranges, struct slice slice)
{
	struct slice halves[] = { { slice.start, middle(slice) },
				  { middle(slice) + 1, slice.end } };
	struct load_range *root = &ranges[middle(slice)];

	root->subtree = root->own;
	root->uniform = true;
	for (size_t i = 0; i < ARRAY_SIZE(halves); i++) {
		const struct load_range *child;

		if (halves[i].start == halves[i].end)
			continue;
		child = summarize(ranges, halves[i]);
		widen(&root->subtree.space, child->subtree.space);
		widen(&root->subtree.address, child->subtree.address);
		widen(&root->subtree.time, child->subtree.time);
		root->uniform &= child->uniform && child->object == root->object &&
				 child->base == root->base;
	}
	return root;
}

/* Where nothing says that an object left, it had by the time that another took its place. */
static void end_replaced_ranges(struct load_index *index)
{
	for (u32 i = 1; i < index->ranges.count; i++) {
		struct bounds *earlier = &index->ranges.items[i - 1].own;
		const struct bounds *later = &index->ranges.items[i].own;

		if (earlier->space.first == later->space.first &&
		    earlier->address.first == later->address.first &&
		    earlier->time.last == UINT64_MAX && earlier->time.first < later->time.first)
			earlier->time.last = later->time.first - 1;
	}
}

static int begin_range(struct load_index *index, const struct code_load *load, u32 origin,
		       struct code_extent extent)
{
	u64 space = pair(origin, load->process);
	u64 start = (load->base + extent.vaddr) & GPU_ADDRESS_MASK;
	struct load_range *range = vec_push(&index->ranges);

	if (!range)
		return -ENOMEM;
	range->own = (struct bounds){ .space = { space, space },
				      .address = { start,
						   start + min(extent.size - 1, GPU_ADDRESS_MASK) },
				      .time = { load->time, UINT64_MAX } };
	range->base = load->base;
	range->object = load->object;
	return 0;
}

int load_index_build(struct load_index *index, const struct code_load *loads, u32 count,
		     const struct process *processes, extent_getter *extent_of, void *context)
{
	struct map latest = { 0 };
	int err = 0;

	for (const struct code_load *load = loads; !err && count; load++, count--) {
		u64 key = pair(load->process, load->object);
		struct code_extent extent;

		if (load->unload) {
			u32 range = map_get(&latest, key, load->base);

			if (range != NO_INDEX && load->time)
				index->ranges.items[range].own.time.last = load->time;
			continue;
		}
		extent = extent_of(context, load->object);
		if (!extent.size)
			continue;
		err = map_set(&latest, key, load->base, index->ranges.count);
		err = err ?: begin_range(index, load, processes[load->process].origin, extent);
	}
	map_free(&latest);
	if (err) {
		load_index_free(index);
		return err;
	}
	vec_sort(&index->ranges, compare_ranges);
	end_replaced_ranges(index);
	if (index->ranges.count)
		summarize(index->ranges.items, (struct slice){ 0, index->ranges.count });
	return 0;
}

void load_index_free(struct load_index *index)
{
	vec_free(&index->ranges);
}

struct query {
	struct span space;
	struct span time;
	u64 pc;
	u64 known;
};

static bool overlap(struct span a, struct span b)
{
	return a.first <= b.last && b.first <= a.last;
}

/* From the start of @bounds to the first address that has the known bits. */
static u64 distance_to(const struct query *query, const struct bounds *bounds)
{
	return (query->pc - bounds->address.first) & query->known;
}

static bool may_hold(const struct bounds *bounds, const struct query *query)
{
	return distance_to(query, bounds) <= bounds->address.last - bounds->address.first &&
	       overlap(bounds->space, query->space) && overlap(bounds->time, query->time);
}

static struct query make_query(const struct code_scope *scope, u64 pc, u64 known)
{
	return (struct query){
		.space = { pair(scope->origin, scope->process == NO_INDEX ? 0 : scope->process),
			   pair(scope->origin, scope->process) },
		.time = { scope->begin_time, scope->end_time ?: UINT64_MAX },
		.pc = pc,
		.known = GPU_ADDRESS_MASK & UINT64_MAX >> __builtin_clzll(known | 1),
	};
}

/* With few bits known, a large object may hold the address more than once. */
static bool visit_range(const struct load_range *range, const struct query *query,
			load_visitor *visit, void *context)
{
	u64 address = range->own.address.first + distance_to(query, &range->own);

	for (; address <= range->own.address.last; address += query->known + 1) {
		if (!visit(context, range->object, (address - range->base) & GPU_ADDRESS_MASK))
			return false;
	}
	return true;
}

bool load_index_search(const struct load_index *index, const struct code_scope *scope, u64 pc,
		       u64 known, load_visitor *visit, void *context)
{
	const struct query query = make_query(scope, pc, known);
	struct slice pending[TREE_DEPTH_MAX + 1];
	const struct load_range *visited = NULL;
	u32 depth = 0, looks = 0;

	pending[depth++] = (struct slice){ 0, index->ranges.count };
	while (depth) {
		struct slice slice = pending[--depth];
		const struct load_range *root;

		if (slice.start == slice.end)
			continue;
		root = &index->ranges.items[middle(slice)];
		if (!may_hold(&root->subtree, &query) ||
		    (root->uniform && visited && visited->object == root->object &&
		     visited->base == root->base))
			continue;
		if (++looks > LOAD_SEARCH_MAX)
			return false;
		if (may_hold(&root->own, &query)) {
			if (!visit_range(root, &query, visit, context))
				return false;
			visited = root;
		}
		pending[depth++] = (struct slice){ middle(slice) + 1, slice.end };
		pending[depth++] = (struct slice){ slice.start, middle(slice) };
	}
	return true;
}
