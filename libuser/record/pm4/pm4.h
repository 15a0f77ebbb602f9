/* SPDX-License-Identifier: MIT */
/* PM4, the packets that a GPU's command processor runs. Registers are named by byte address. */
#ifndef RECORD_PM4_PM4_H
#define RECORD_PM4_PM4_H

#include "base/bytes.h"
#include "capture/capture.h"

/* Selects which engine, array and instance (the "bank") later register accesses reach. */
#define GRBM_GFX_INDEX 0x30800
#define GRBM_ARRAY GENMASK(15, 8)
#define GRBM_ENGINE GENMASK(23, 16)
#define GRBM_ALL_ARRAYS BIT(29)
#define GRBM_ALL_INSTANCES BIT(30)
#define GRBM_ALL_ENGINES BIT(31)
#define GRBM_BROADCAST (GRBM_ALL_ENGINES | GRBM_ALL_ARRAYS | GRBM_ALL_INSTANCES)

/* An indirect buffer's address and length are multiples of this. */
#define PM4_ALIGNMENT 32

enum pm4_event {
	EVENT_PERFCOUNTER_START = 0x17,
	EVENT_PERFCOUNTER_STOP = 0x18,
	EVENT_THREAD_TRACE_START = 0x33,
	EVENT_THREAD_TRACE_STOP = 0x34,
	EVENT_THREAD_TRACE_FINISH = 0x37,
};

struct pm4 {
	enum generation generation;
	enum queue_type queue;
	struct buffer packets;
};

/* Uses whichever packet reaches that register. */
void pm4_set(struct pm4 *pm4, u32 reg, u32 value);

/* Like pm4_set(), for a register in a bank: the graphics ring would drop a repeated write. */
void pm4_set_banked(struct pm4 *pm4, u32 reg, u32 value);

/* Writes @count little-endian words, one after another, to the one register. */
void pm4_feed(struct pm4 *pm4, u32 reg, const void *words, u32 count);

void pm4_event(struct pm4 *pm4, enum pm4_event event);
void pm4_wait_until_clear(struct pm4 *pm4, u32 reg, u32 mask);

void pm4_store(struct pm4 *pm4, u64 address, u32 value);
void pm4_store_register(struct pm4 *pm4, u64 address, u32 reg);
void pm4_store_timestamp(struct pm4 *pm4, u64 address);

/* Spends time: each of @count packets waits for a write of its own to @scratch. */
#define PM4_IDLE_PACKET_BYTES PM4_ALIGNMENT
#define PM4_IDLE_SCRATCH_BYTES 16
void pm4_idle(struct pm4 *pm4, u64 scratch, u32 count);

/* The next @bytes of packets, under 64 KiB, run only if the word at @address is not 0. */
#define PM4_RUN_IF_BYTES 20
void pm4_run_if(struct pm4 *pm4, u64 address, u32 bytes);

/* Emits the packets that a job must start with. */
void pm4_preamble(struct pm4 *pm4);

/* Waits for this queue's shaders, then writes back and invalidates the caches. */
void pm4_drain(struct pm4 *pm4);

void pm4_pad(struct pm4 *pm4);

#endif
