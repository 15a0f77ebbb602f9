// SPDX-License-Identifier: MIT
#include <string.h>

#include "capture/counter.h"

/* clang-format off */
#define EVENTS(gfx10, gfx10_3, gfx11, gfx12) \
	{ [GFX10] = (gfx10), [GFX10_3] = (gfx10_3), [GFX11] = (gfx11), [GFX11_5] = (gfx11), \
	  [GFX12] = (gfx12) }

/* Event 0 counts nothing in these blocks, so it marks a counter that a generation lacks. */
static const struct {
	const char *name;
	const char *description;
	enum counter_block block;
	u16 events[GENERATION_COUNT];
} counters[COUNTER_ID_COUNT] = {
	[COUNTER_L0_REQUESTS] = { "l0_requests", "Requests to the vector L0 cache",
		BLOCK_TCP, EVENTS(0x9, 0x9, 0x9, 0x9) },
	[COUNTER_L0_MISSES] = { "l0_misses", "Misses in the vector L0 cache",
		BLOCK_TCP, EVENTS(0x12, 0x12, 0x11, 0x11) },
	[COUNTER_SCALAR_HITS] = { "scalar_hits", "Hits in the scalar data cache",
		BLOCK_SQ, EVENTS(0x14f, 0x14f, 0x126, 0x146) },
	[COUNTER_SCALAR_MISSES] = { "scalar_misses", "Misses in the scalar data cache",
		BLOCK_SQ, EVENTS(0x150, 0x150, 0x127, 0x147) },
	[COUNTER_SCALAR_DUPLICATE_MISSES] = { "scalar_duplicate_misses",
		"Scalar misses on a line already being fetched",
		BLOCK_SQ, EVENTS(0x151, 0x151, 0x128, 0x148) },
	[COUNTER_INSTRUCTION_HITS] = { "instruction_hits", "Hits in the instruction cache",
		BLOCK_SQ, EVENTS(0x12c, 0x12c, 0x10e, 0x12e) },
	[COUNTER_INSTRUCTION_MISSES] = { "instruction_misses", "Misses in the instruction cache",
		BLOCK_SQ, EVENTS(0x12d, 0x12d, 0x10f, 0x12f) },
	[COUNTER_INSTRUCTION_DUPLICATE_MISSES] = { "instruction_duplicate_misses",
		"Instruction misses on a line already being fetched",
		BLOCK_SQ, EVENTS(0x12e, 0x12e, 0x110, 0x130) },
	[COUNTER_L1_REQUESTS] = { "l1_requests", "Requests to a shader array's L1 cache",
		BLOCK_GL1C, EVENTS(0xe, 0xe, 0xe, 0) },
	[COUNTER_L1_MISSES] = { "l1_misses", "Misses in a shader array's L1 cache",
		BLOCK_GL1C, EVENTS(0x12, 0x12, 0x12, 0) },
	[COUNTER_L2_REQUESTS] = { "l2_requests", "Requests to the L2 cache",
		BLOCK_GL2C, EVENTS(0x3, 0x3, 0x3, 0x3) },
	[COUNTER_L2_MISSES] = { "l2_misses", "Misses in the L2 cache",
		BLOCK_GL2C, EVENTS(0x23, 0x2b, 0x2b, 0x2a) },
};

/*
 * Masks of counter_id. The hardware counts a cache's misses, and either its requests or its hits.
 */
static const struct {
	const char *rate_name;
	u32 requests, hits, misses;
} caches[CACHE_ID_COUNT] = {
	[CACHE_INSTRUCTION] = { "instruction_hit_rate", 0, BIT(COUNTER_INSTRUCTION_HITS),
		BIT(COUNTER_INSTRUCTION_MISSES) | BIT(COUNTER_INSTRUCTION_DUPLICATE_MISSES) },
	[CACHE_SCALAR] = { "scalar_hit_rate", 0, BIT(COUNTER_SCALAR_HITS),
		BIT(COUNTER_SCALAR_MISSES) | BIT(COUNTER_SCALAR_DUPLICATE_MISSES) },
	[CACHE_L0] = { "l0_hit_rate", BIT(COUNTER_L0_REQUESTS), 0, BIT(COUNTER_L0_MISSES) },
	[CACHE_L1] = { "l1_hit_rate", BIT(COUNTER_L1_REQUESTS), 0, BIT(COUNTER_L1_MISSES) },
	[CACHE_L2] = { "l2_hit_rate", BIT(COUNTER_L2_REQUESTS), 0, BIT(COUNTER_L2_MISSES) },
};
/* clang-format on */

const char *counter_name(enum counter_id id)
{
	return counters[id].name;
}

const char *counter_description(enum counter_id id)
{
	return counters[id].description;
}

bool counter_event_of(enum counter_id id, enum generation generation, struct counter_event *event)
{
	event->block = counters[id].block;
	event->event = counters[id].events[generation];
	/* gfx11 moved the scalar and instruction caches' counters into each workgroup processor. */
	if (event->block == BLOCK_SQ && generation >= GFX11)
		event->block = BLOCK_SQ_WGP;
	return event->event;
}

enum counter_id counter_by_name(const char *name)
{
	enum counter_id id = 0;

	while (id < COUNTER_ID_COUNT && strcmp(counters[id].name, name))
		id++;
	return id;
}

enum counter_id counter_by_event(enum generation generation, u32 block, u32 event)
{
	struct counter_event found;
	enum counter_id id;

	for (id = 0; id < COUNTER_ID_COUNT; id++) {
		if (counter_event_of(id, generation, &found) && found.block == block &&
		    found.event == event)
			break;
	}
	return id;
}

const char *counter_block_name(u32 block)
{
	static const char *const names[] = {
		[BLOCK_SQ] = "SQ",     [BLOCK_TCP] = "TCP",	  [BLOCK_GL1C] = "GL1C",
		[BLOCK_GL2C] = "GL2C", [BLOCK_SQ_WGP] = "SQ_WGP",
	};

	return block < ARRAY_SIZE(names) ? names[block] : NULL;
}

const char *cache_rate_name(enum cache_id cache)
{
	return caches[cache].rate_name;
}

u32 cache_counters(enum cache_id cache)
{
	return caches[cache].requests | caches[cache].hits | caches[cache].misses;
}

static u64 sum_of(u32 mask, const u64 sums[COUNTER_ID_COUNT])
{
	u64 sum = 0;

	for (; mask; mask &= mask - 1)
		sum += sums[__builtin_ctz(mask)];
	return sum;
}

struct cache_use cache_use_of(enum cache_id cache, const u64 sums[COUNTER_ID_COUNT])
{
	u64 requests = sum_of(caches[cache].requests, sums);
	u64 misses = sum_of(caches[cache].misses, sums);
	u64 hits = sum_of(caches[cache].hits, sums);

	if (caches[cache].hits)
		return (struct cache_use){ hits + misses, hits };
	/* A miss can be counted one sample after its request. */
	return (struct cache_use){ requests, requests - min(misses, requests) };
}
