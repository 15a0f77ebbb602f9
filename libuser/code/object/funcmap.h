/* SPDX-License-Identifier: MIT */
/*
 * The names of ROCm's device markers. A kernel writes numbers into the trace with s_ttracedata, and
 * its code object's section .sqtt_funcmap says what they stand for.
 */
#ifndef CODE_OBJECT_FUNCMAP_H
#define CODE_OBJECT_FUNCMAP_H

#include "base/io/source.h"
#include "base/map.h"
#include "base/pool.h"

/* A value with neither flag marks a point. */
#define FUNCMAP_LEAVE BIT(0) /* the innermost scope; this comes first */
#define FUNCMAP_ENTER BIT(1)
#define FUNCMAP_FLAG_BITS 2

struct funcmap_marker {
	const char *name; /* NULL if the section gives none */
	u32 payload;	  /* values that follow it, and are no markers */
};

/* All zeros is an empty one. */
struct funcmap {
	VEC(struct funcmap_marker) markers;
	struct map by_id;
	u32 clock_bits; /* at the top of each value */
	struct pool pool;
};

/* An object without the section gives no markers. Leaves @funcmap fit to free. */
int funcmap_read(struct funcmap *funcmap, const struct source *object, struct diag *diag);
void funcmap_free(struct funcmap *funcmap);

static inline u32 funcmap_id(const struct funcmap *funcmap, u32 value)
{
	return (value & UINT32_MAX >> funcmap->clock_bits) >> FUNCMAP_FLAG_BITS;
}

/* NULL if the section does not list @id. */
const struct funcmap_marker *funcmap_find(const struct funcmap *funcmap, u32 id);

#endif
