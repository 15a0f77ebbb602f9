/* SPDX-License-Identifier: MIT */
/* An index of which process had each PASID, and when. */
#ifndef CODE_PASID_INDEX_H
#define CODE_PASID_INDEX_H

#include "capture/capture.h"

/* All zeros is an empty one. */
struct tenancy_index {
	VEC(struct tenancy) all;
};

/* Fails only with -ENOMEM. */
__must_check int tenancy_index_build(struct tenancy_index *index, const struct capture *capture);
void tenancy_index_free(struct tenancy_index *index);

/* See code_cache_owner(). */
u32 tenancy_index_find(const struct tenancy_index *index, u32 device, u32 pasid, u64 time);

#endif
