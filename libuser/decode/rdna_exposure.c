// SPDX-License-Identifier: MIT
#include "decode/rdna_exposure.h"

/* The first 32 of the seven-bit numbers that have three bits set. */
const u8 slot_codes[RDNA_SLOTS] = {
	0x07, 0x0b, 0x0d, 0x0e, 0x13, 0x15, 0x16, 0x19, 0x1a, 0x1c, 0x23,
	0x25, 0x26, 0x29, 0x2a, 0x2c, 0x31, 0x32, 0x34, 0x38, 0x43, 0x45,
	0x46, 0x49, 0x4a, 0x4c, 0x51, 0x52, 0x54, 0x58, 0x61, 0x62,
};

_Static_assert(CELL_COUNT <= UINT16_MAX, "a token's cell has 16 bits");

void rdna_mark_cells(u8 cells[CELL_COUNT], struct rdna_scan *scan)
{
	struct rdna_token *end = scan->tokens + scan->count;
	u64 time = scan->tokens[0].time, cell = 0;

	memset(cells, 0, CELL_SPAN * ((size_t)scan->count + 1));
	for (struct rdna_token *token = scan->tokens; token < end; token++) {
		cell += min(token->time - time, (u64)CELL_SPAN);
		time = token->time;
		token->cell = (u16)cell;
		cells[cell] |= slot_codes[token->slot] & scan->issues[token->op];
	}
}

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
