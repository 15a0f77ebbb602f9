// SPDX-License-Identifier: MIT
#include "decode/rdna/scan.h"

/* The first 32 of the seven-bit numbers that have three bits set. */
const u64 slot_codes[RDNA_SLOTS] = {
	EVERY_CELL(0x07), EVERY_CELL(0x0b), EVERY_CELL(0x0d), EVERY_CELL(0x0e), EVERY_CELL(0x13),
	EVERY_CELL(0x15), EVERY_CELL(0x16), EVERY_CELL(0x19), EVERY_CELL(0x1a), EVERY_CELL(0x1c),
	EVERY_CELL(0x23), EVERY_CELL(0x25), EVERY_CELL(0x26), EVERY_CELL(0x29), EVERY_CELL(0x2a),
	EVERY_CELL(0x2c), EVERY_CELL(0x31), EVERY_CELL(0x32), EVERY_CELL(0x34), EVERY_CELL(0x38),
	EVERY_CELL(0x43), EVERY_CELL(0x45), EVERY_CELL(0x46), EVERY_CELL(0x49), EVERY_CELL(0x4a),
	EVERY_CELL(0x4c), EVERY_CELL(0x51), EVERY_CELL(0x52), EVERY_CELL(0x54), EVERY_CELL(0x58),
	EVERY_CELL(0x61), EVERY_CELL(0x62),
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
