// SPDX-License-Identifier: MIT
#include "record/pm4/packet.h"

#define CONTEXT_UPDATE_ENABLES BIT(31)

#define ACQUIRE_SIZE_HIGH 0xff
#define ACQUIRE_POLL_INTERVAL 10

/* Invalidate every shader cache and write back L2: CP_COHER_CNTL on gfx9, then GCR_CNTL. */
static const u32 all_caches[GENERATION_COUNT] = {
	[GFX9] = 0x28c40000, [GFX10] = 0xc3b1,	 [GFX10_3] = 0xc3b1,
	[GFX11] = 0xc3b1,    [GFX11_5] = 0xc3b1, [GFX12] = 0xc181,
};

static void header(struct pm4 *pm4, enum opcode opcode, u32 flags, size_t words)
{
	buffer_u32(&pm4->packets, HEADER_TYPE_3 | FIELD_PREP(HEADER_COUNT, words - 1) |
					  FIELD_PREP(HEADER_OPCODE, opcode) | flags);
}

void pm4_packet(struct pm4 *pm4, enum opcode opcode, u32 flags, const u32 *words, size_t count)
{
	header(pm4, opcode, flags, count);
	for (size_t i = 0; i < count; i++)
		buffer_u32(&pm4->packets, words[i]);
}

static void set_register(struct pm4 *pm4, u32 reg, u32 value, u32 flags)
{
	if (reg >= UCONFIG_REGISTERS)
		packet(pm4, OP_SET_UCONFIG_REG, flags, (reg - UCONFIG_REGISTERS) / 4, value);
	else if (reg >= SH_REGISTERS)
		packet(pm4, OP_SET_SH_REG, 0, (reg - SH_REGISTERS) / 4, value);
	else
		packet(pm4, OP_COPY_DATA, 0,
		       DATA_SOURCE(PLACE_IMMEDIATE) | DATA_DESTINATION(PLACE_PRIVILEGED_REGISTER),
		       value, 0, reg / 4, 0);
}

void pm4_set(struct pm4 *pm4, u32 reg, u32 value)
{
	set_register(pm4, reg, value, 0);
}

void pm4_set_banked(struct pm4 *pm4, u32 reg, u32 value)
{
	/* A compute ring has no filter, and the flag can hang it. */
	bool filtered = pm4->queue == QUEUE_GRAPHICS && pm4->generation >= GFX10;

	set_register(pm4, reg, value, filtered ? HEADER_RESET_FILTER : 0);
}

void pm4_feed(struct pm4 *pm4, u32 reg, const void *words, u32 count)
{
	header(pm4, OP_WRITE_DATA, 0, 3 + count);
	buffer_u32(&pm4->packets,
		   DATA_DESTINATION(PLACE_REGISTER) | WRITE_ONE_ADDRESS | DATA_CONFIRM);
	buffer_u64(&pm4->packets, reg / 4);
	buffer_add(&pm4->packets, words, count * sizeof(u32));
}

void pm4_event(struct pm4 *pm4, enum pm4_event event)
{
	packet(pm4, OP_EVENT_WRITE, 0, event);
}

void pm4_wait_until_clear(struct pm4 *pm4, u32 reg, u32 mask)
{
	packet(pm4, OP_WAIT_REG_MEM, 0, WAIT_EQUAL, reg / 4, 0, 0, mask, WAIT_POLL_INTERVAL);
}

void pm4_store(struct pm4 *pm4, u64 address, u32 value)
{
	packet(pm4, OP_WRITE_DATA, 0, DATA_DESTINATION(PLACE_MEMORY) | DATA_CONFIRM,
	       ADDRESS(address), value);
}

void pm4_store_register(struct pm4 *pm4, u64 address, u32 reg)
{
	packet(pm4, OP_COPY_DATA, 0,
	       DATA_SOURCE(PLACE_PRIVILEGED_REGISTER) | DATA_DESTINATION(PLACE_L2) | DATA_CONFIRM,
	       reg / 4, 0, ADDRESS(address));
}

void pm4_store_timestamp(struct pm4 *pm4, u64 address)
{
	packet(pm4, OP_COPY_DATA, 0,
	       DATA_SOURCE(PLACE_TIMESTAMP) | DATA_DESTINATION(PLACE_MEMORY) | COPY_64_BITS |
		       DATA_CONFIRM,
	       0, 0, ADDRESS(address));
}

void pm4_idle(struct pm4 *pm4, u64 scratch, u32 count)
{
	while (count--)
		packet(pm4, OP_WRITE_DATA, 0, DATA_DESTINATION(PLACE_MEMORY) | DATA_CONFIRM,
		       ADDRESS(scratch), 0, 0, 0, 0);
}

void pm4_run_if(struct pm4 *pm4, u64 address, u32 bytes)
{
	packet(pm4, OP_COND_EXEC, 0, ADDRESS(address), 0, bytes / sizeof(u32));
}

void pm4_preamble(struct pm4 *pm4)
{
	if (pm4->queue == QUEUE_GRAPHICS)
		packet(pm4, OP_CONTEXT_CONTROL, 0, CONTEXT_UPDATE_ENABLES, CONTEXT_UPDATE_ENABLES);
}

void pm4_drain(struct pm4 *pm4)
{
	bool graphics = pm4->queue == QUEUE_GRAPHICS;
	u32 caches = all_caches[pm4->generation];

	if (graphics)
		packet(pm4, OP_EVENT_WRITE, 0, EVENT_PS_PARTIAL_FLUSH);
	packet(pm4, OP_EVENT_WRITE, 0, EVENT_CS_PARTIAL_FLUSH);

	if (pm4->generation >= GFX10) {
		packet(pm4, OP_ACQUIRE_MEM, 0, 0, UINT32_MAX, ACQUIRE_SIZE_HIGH, 0, 0,
		       ACQUIRE_POLL_INTERVAL, caches);
		return;
	}
	if (graphics)
		packet(pm4, OP_PFP_SYNC_ME, 0, 0);
	packet(pm4, OP_ACQUIRE_MEM, graphics ? 0 : HEADER_COMPUTE, caches, UINT32_MAX,
	       ACQUIRE_SIZE_HIGH, 0, 0, ACQUIRE_POLL_INTERVAL);
}

void pm4_pad(struct pm4 *pm4)
{
	/* A NOP whose count is all ones has no body. */
	while (pm4->packets.size % PM4_ALIGNMENT && !pm4->packets.failed)
		header(pm4, OP_NOP, 0, 0);
}
