/* SPDX-License-Identifier: MIT */
/* The places where traced waves ran without code. */
#ifndef FORMAT_CODE_MISSING_H
#define FORMAT_CODE_MISSING_H

#include "base/map.h"
#include "decode/load_set.h"

/* One object that the streams' markers announce, or else one kernel. */
struct missing_code {
	u32 process;
	u64 pc;			 /* where a kernel in it starts */
	struct stream_load load; /* its size is 0 if no marker covers @pc */
	VEC(u32) streams;	 /* those with instructions from it */
};

/* All zeros is an empty list. */
struct missing_list {
	VEC(struct missing_code) list;
	struct map by_place;
};

/* Decodes the streams from @first_stream on. Fails only with -ENOMEM. */
__must_check int missing_find(struct missing_list *missing, const struct capture *capture,
			      u32 first_stream);
void missing_free(struct missing_list *missing);

#endif
