/* SPDX-License-Identifier: MIT */
/* From a GPU address to its code, through the loads that the stream or the capture knows of. */
#ifndef DECODE_LOCATE_H
#define DECODE_LOCATE_H

#include "base/map.h"
#include "decode/load_set.h"

/* A shader's address, which two registers hold. */
struct program_address {
	u32 low, high;
	bool has_low, has_high;
	u64 pipeline; /* the hash in its queue's latest bind marker, or 0 */
};

u64 program_pc(const struct program_address *program);

/* Which bits of that address are known. Mesa sets the high register before the trace begins. */
u64 program_known_bits(const struct program_address *program);

/* Follows one stream at a time. Set @capture and @code, which may be NULL, and zero the rest. */
struct locator {
	const struct capture *capture;
	struct code_cache *code;
	bool failed; /* memory ran out */

	u32 stream;
	struct code_scope scope;
	struct load_set loaded; /* what the stream's markers have loaded so far */
	struct load_set later;	/* all that they say was there from the start, once @searched */
	bool searched;
	struct map pipeline_loads; /* by process and hash, once @indexed */
	bool indexed;
};

void locator_start(struct locator *locator, u32 stream);
void locator_free(struct locator *locator);

/* Takes each of the stream's markers in turn. True if an address may now mean other code. */
bool locator_apply(struct locator *locator, const struct trace_marker *marker);

/* @known is as for code_locate(). */
struct code_address locator_find(struct locator *locator, u64 pc, u64 known);

/* Looks only in the bound pipeline, which tells apart objects that took turns at one address. */
struct code_address locator_find_bound(struct locator *locator,
				       const struct program_address *program);

#endif
