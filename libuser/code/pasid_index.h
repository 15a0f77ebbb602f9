/* SPDX-License-Identifier: MIT */
/* An index of which process had each PASID, and when. */
#ifndef CODE_PASID_INDEX_H
#define CODE_PASID_INDEX_H

#include "capture/capture.h"

/* All zeros is an empty one. */
struct pasid_index {
	VEC(struct indexed_owner) all;
};

/* Fails only with -ENOMEM. */
__must_check int pasid_index_build(struct pasid_index *index, const struct capture *capture);
void pasid_index_free(struct pasid_index *index);

/* See code_cache_owner(). */
u32 pasid_index_find(const struct pasid_index *index, u32 device, u32 pasid, u64 time);

#endif
