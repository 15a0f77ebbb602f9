/* SPDX-License-Identifier: MIT */
/* The encoding of PM4 packets, for code that needs more than pm4.h's ready-made ones. */
#ifndef RECORD_PM4_PACKET_H
#define RECORD_PM4_PACKET_H

#include "record/pm4/pm4.h"

enum opcode {
	OP_NOP = 0x10,
	OP_COND_EXEC = 0x22,
	OP_PRED_EXEC = 0x23,
	OP_CONTEXT_CONTROL = 0x28,
	OP_WRITE_DATA = 0x37,
	OP_WAIT_REG_MEM = 0x3c,
	OP_COPY_DATA = 0x40,
	OP_PFP_SYNC_ME = 0x42,
	OP_EVENT_WRITE = 0x46,
	OP_ACQUIRE_MEM = 0x58,
	OP_SET_SH_REG = 0x76,
	OP_SET_UCONFIG_REG = 0x79,
};

#define HEADER_TYPE_3 GENMASK(31, 30)
#define HEADER_COUNT GENMASK(29, 16)
#define HEADER_OPCODE GENMASK(15, 8)
#define HEADER_RESET_FILTER BIT(2)
#define HEADER_COMPUTE BIT(1)

/* Where two ranges of registers start. Those below SH_REGISTERS are privileged. */
#define SH_REGISTERS 0xb000
#define UCONFIG_REGISTERS 0x30000

/* The first word of WRITE_DATA and COPY_DATA. */
#define DATA_SOURCE(place) FIELD_PREP(GENMASK(3, 0), place)
#define DATA_DESTINATION(place) FIELD_PREP(GENMASK(11, 8), place)
#define WRITE_ONE_ADDRESS BIT(16)
#define COPY_64_BITS BIT(16)
#define DATA_CONFIRM BIT(20)

enum place {
	PLACE_REGISTER = 0,
	PLACE_FROM_MEMORY = 1,
	PLACE_L2 = 2,
	PLACE_PRIVILEGED_REGISTER = 4,
	PLACE_IMMEDIATE = 5, /* as a source */
	PLACE_MEMORY = 5,    /* as a destination */
	PLACE_TIMESTAMP = 9,
};

#define WAIT_EQUAL 3
#define WAIT_NOT_EQUAL 4
#define WAIT_POLL_INTERVAL 4

#define EVENT_CS_PARTIAL_FLUSH 0x407
#define EVENT_PS_PARTIAL_FLUSH 0x410

void pm4_packet(struct pm4 *pm4, enum opcode opcode, u32 flags, const u32 *words, size_t count);

#define packet(pm4, opcode, flags, ...)                        \
	pm4_packet(pm4, opcode, flags, (u32[]){ __VA_ARGS__ }, \
		   sizeof((u32[]){ __VA_ARGS__ }) / sizeof(u32))

#define ADDRESS(address) (u32)(address), (u32)((address) >> 32)

#endif
