/* SPDX-License-Identifier: MIT */
/*
 * Exposed cycles on RDNA, without going back to an instruction once it is made.
 *
 * Before its issue a wave does nothing itself, so the exposed cycles are the SIMD's quiet ones: a
 * difference of two readings of one counter. From its issue on they depend on tokens still to come,
 * so the scan, which runs ahead, keeps a row of cells, a byte a cycle, that says who issued when.
 */
#ifndef DECODE_RDNA_EXPOSURE_H
#define DECODE_RDNA_EXPOSURE_H

#include "base/bytes.h"
#include "decode/rdna/format.h"

/* How many cells are judged at once. Longer gaps between tokens may be cut to this. */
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
	simd->busy_until = max(simd->matrix_until, time + 1);
	return simd->quiet_cycles;
}

/*
 * A cell is the OR of the codes of its cycle's issuers, and no slot's code lies within another's.
 * These have the code in every byte.
 */
extern const u64 slot_codes[RDNA_SLOTS] __attribute__((visibility("hidden")));

/* The first @cycles cells, from 1 to CELL_SPAN of them, as a 1 in each one's byte. */
static inline u64 first_cells(u32 cycles)
{
	return EVERY_CELL(1) >> (CELL_SPAN - cycles) * 8;
}

/* Those of @cells, counted from @first, in which no slot but @slot issued. */
static inline u64 unshared_cells(const u8 *first, u64 cells, u32 slot)
{
	u64 foreign = get_le64(first) & ~slot_codes[slot];

	/* Any bit of a code carries into its byte's top bit. */
	return cells & ~((foreign + EVERY_CELL(CELL_CODE_BITS)) >> 7);
}

#endif
