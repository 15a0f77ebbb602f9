/* SPDX-License-Identifier: MIT */
/*
 * Exposed cycles on RDNA, without going back to a row once it is made.
 *
 * Before its issue a wave does nothing itself, so the exposed cycles are the SIMD's quiet ones: a
 * difference of two readings of one counter. From its issue on they depend on tokens still to come,
 * so each batch first gets a row of cells, a byte a cycle, that says who issued when.
 */
#ifndef DECODE_RDNA_EXPOSURE_H
#define DECODE_RDNA_EXPOSURE_H

#include "base/bytes.h"
#include "decode/rdna_scan.h"

/* How many cells are judged at once. Longer gaps between tokens are cut to this. */
#define CELL_SPAN 8

#define EVERY_CELL(byte) (UINT64_C(0x0101010101010101) * (byte))
#define CELL_CODE_BITS 0x7f

/* What one SIMD has been doing. A cycle is quiet if nothing issued and no matrix work ran. */
struct simd_activity {
	u64 busy_until;	  /* no cycle from the latest issue up to this one is quiet */
	u64 quiet_cycles; /* before @busy_until */
	u64 matrix_until; /* the matrix pipe's work, as queued so far */
};

/* Quiet cycles before @time, which may not lie before the latest issue. */
static inline u64 quiet_before(const struct simd_activity *simd, u64 time)
{
	return simd->quiet_cycles + max(time, simd->busy_until) - simd->busy_until;
}

/* Gives the quiet cycles before it. */
static inline u64 note_issue(struct simd_activity *simd, u64 time)
{
	simd->quiet_cycles = quiet_before(simd, time);
	simd->busy_until = max(simd->busy_until, time + 1);
	return simd->quiet_cycles;
}

/* A cell is the OR of the codes of its cycle's issuers. No slot's code lies within another's. */
extern const u8 slot_codes[RDNA_SLOTS];

#define CELL_COUNT (CELL_SPAN * (SCAN_CAPACITY + 1))

/* Gives every token of the scan its cell. */
void rdna_mark_cells(u8 cells[CELL_COUNT], struct rdna_scan *scan);

/* The bits that only other waves put in a cell, in each byte. */
static inline u64 foreign_bits(u32 slot)
{
	return EVERY_CELL(CELL_CODE_BITS & ~slot_codes[slot]);
}

/* Sets of cells are words with this bit in each byte. */
#define CELL_FLAG 0x80

/* The first @cycles cells, from 1 to CELL_SPAN of them. */
static inline u64 first_cells(u32 cycles)
{
	return EVERY_CELL(CELL_FLAG) >> (CELL_SPAN - cycles) * 8;
}

/* Those of @cells, counted from @first, in which no other wave issued. */
static inline u64 unshared_cells(const u8 *first, u64 cells, u64 foreign)
{
	return cells & ~((get_le64(first) & foreign) + EVERY_CELL(CELL_CODE_BITS));
}

/* For spans of any length: the cycles of [@from, @until) in which no other slot issues. */
u64 rdna_unshared_cycles(const struct rdna_scan *scan, const struct rdna_token *near, u32 slot,
			 u64 from, u64 until);

#endif
