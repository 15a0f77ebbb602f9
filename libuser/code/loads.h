/* SPDX-License-Identifier: MIT */
/* An index of where and when each code object was loaded. */
#ifndef CODE_LOADS_H
#define CODE_LOADS_H

#include "code/cache.h"

/* All zeros is an empty one. */
struct load_index {
	VEC(struct load_range) ranges;
};

typedef struct code_extent extent_getter(void *context, u32 object);

/* Gives false to end the search. */
typedef bool load_visitor(void *context, u32 object, u64 vaddr);

/* Fails only with -ENOMEM. */
int load_index_build(struct load_index *index, const struct code_load *loads, u32 count,
		     const struct process *processes, extent_getter *extent_of, void *context);
void load_index_free(struct load_index *index);

/* How many loads one search may look at, so that time is not loads times addresses. */
#define LOAD_SEARCH_MAX 16384

/*
 * Visits the objects whose extent held @pc within @scope. @known is as for code_locate(). False if
 * @visit or the limit ended the search.
 */
bool load_index_search(const struct load_index *index, const struct code_scope *scope, u64 pc,
		       u64 known, load_visitor *visit, void *context);

#endif
