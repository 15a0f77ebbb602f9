/* SPDX-License-Identifier: MIT */
/* The performance counters that have names, and the rates that follow from them. */
#ifndef CAPTURE_COUNTER_H
#define CAPTURE_COUNTER_H

#include "capture/target.h"

/* Hardware blocks, as RGP numbers them. */
enum counter_block {
	BLOCK_SQ = 0x06,
	BLOCK_TCP = 0x0a,
	BLOCK_GL1C = 0x23,
	BLOCK_GL2C = 0x26,
	BLOCK_SQ_WGP = 0x31,
};

enum counter_id {
	COUNTER_L0_REQUESTS,
	COUNTER_L0_MISSES,
	COUNTER_SCALAR_HITS,
	COUNTER_SCALAR_MISSES,
	COUNTER_SCALAR_DUPLICATE_MISSES,
	COUNTER_INSTRUCTION_HITS,
	COUNTER_INSTRUCTION_MISSES,
	COUNTER_INSTRUCTION_DUPLICATE_MISSES,
	COUNTER_L1_REQUESTS,
	COUNTER_L1_MISSES,
	COUNTER_L2_REQUESTS,
	COUNTER_L2_MISSES,
	COUNTER_ID_COUNT,
};

struct counter_event {
	u32 block;
	u32 event;
};

const char *counter_name(enum counter_id id);
const char *counter_description(enum counter_id id);

/* False if this generation has no such counter. */
bool counter_event_of(enum counter_id id, enum generation generation, struct counter_event *event);

/* Each gives COUNTER_ID_COUNT if there is none. */
enum counter_id counter_by_name(const char *name);
enum counter_id counter_by_event(enum generation generation, u32 block, u32 event);

/* NULL for a block with no name here. */
const char *counter_block_name(u32 block);

enum cache_id {
	CACHE_INSTRUCTION,
	CACHE_SCALAR,
	CACHE_L0,
	CACHE_L1,
	CACHE_L2,
	CACHE_ID_COUNT,
};

struct cache_use {
	u64 requests;
	u64 hits;
};

/* Such as "l2_hit_rate". */
const char *cache_rate_name(enum cache_id cache);

/* The counters that a cache's rate needs, a bit for each counter_id. */
u32 cache_counters(enum cache_id cache);

/* @sums holds each counter summed over its instances. */
struct cache_use cache_use_of(enum cache_id cache, const u64 sums[COUNTER_ID_COUNT]);

#endif
