// SPDX-License-Identifier: MIT
#include "decode/rdna_scan.h"

/* The first 32 of the seven-bit numbers that have three bits set. */
#define CODE EVERY_CELL
const u64 slot_codes[RDNA_SLOTS] = {
	CODE(0x07), CODE(0x0b), CODE(0x0d), CODE(0x0e), CODE(0x13), CODE(0x15), CODE(0x16),
	CODE(0x19), CODE(0x1a), CODE(0x1c), CODE(0x23), CODE(0x25), CODE(0x26), CODE(0x29),
	CODE(0x2a), CODE(0x2c), CODE(0x31), CODE(0x32), CODE(0x34), CODE(0x38), CODE(0x43),
	CODE(0x45), CODE(0x46), CODE(0x49), CODE(0x4a), CODE(0x4c), CODE(0x51), CODE(0x52),
	CODE(0x54), CODE(0x58), CODE(0x61), CODE(0x62),
};

u64 rdna_unshared_cycles(const struct rdna_scan *scan, const struct rdna_token *near, u32 slot,
			 u64 from, u64 until)
{
	const struct rdna_token *token = near, *end = scan->tokens + scan->count;
	u64 cycles;

	if (from >= until)
		return 0;
	cycles = until - from;
	while (token > scan->tokens && token[-1].time >= from)
		token--;
	for (; token < end && token->time < until; token++) {
		if (token->time >= from && token->slot != slot && scan->issues[token->op]) {
			cycles--;
			from = token->time + 1;
		}
	}
	return cycles;
}
