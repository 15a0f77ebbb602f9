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
	u64 busy_cycles;  /* before @busy_until */
	u64 matrix_until; /* the matrix pipe's work, as queued so far */
};

/* Quiet cycles before @time, which may not lie before the latest issue. */
static inline u64 quiet_before(const struct simd_activity *simd, u64 time)
{
	return max(time, simd->busy_until) - simd->busy_cycles;
}

static inline void note_busy(struct simd_activity *simd, u64 from, u64 until)
{
	u64 quiet = quiet_before(simd, from);

	simd->busy_until = max(simd->busy_until, until);
	simd->busy_cycles = simd->busy_until - quiet;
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

/* A 1 in each of the first @cycles bytes, for up to CELL_SPAN of them. */
static inline u64 first_cells(u32 cycles)
{
	return EVERY_CELL(1) >> (CELL_SPAN - cycles) * 8;
}

/* A 1 for each of the cycles from @cell on in which no other wave issued. */
static inline u64 unshared_cells(const u8 *cell, u64 foreign)
{
	return ~((get_le64(cell) & foreign) + EVERY_CELL(CELL_CODE_BITS)) >> 7 & EVERY_CELL(1);
}

static inline u32 count_cells(u64 ones)
{
	return (u32)(EVERY_CELL(ones) >> 56);
}

/* For spans of any length: the cycles of [@from, @until) in which no other slot issues. */
u64 rdna_unshared_cycles(const struct rdna_scan *scan, const struct rdna_token *near, u32 slot,
			 u64 from, u64 until);

#endif
