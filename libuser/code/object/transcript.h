/* SPDX-License-Identifier: MIT */
/*
 * A transcript stands in for a code object that an input knows only as text: names of kernels, and
 * instructions with their source lines. It is stored and identified as an ELF file is, and
 * image_open() takes either. The layout is in docs/internals/code.md.
 */
#ifndef CODE_OBJECT_TRANSCRIPT_H
#define CODE_OBJECT_TRANSCRIPT_H

#include "base/bytes.h"
#include "base/map.h"
#include "base/pool.h"
#include "code/symbolize/lines.h"

/* Code whose address the input does not give is put in this range, which is never shown. */
#define UNPLACED_VADDR UINT64_C(0xf0000000)
#define UNPLACED_SIZE UINT64_C(0x10000000)

static inline bool vaddr_is_unplaced(u64 vaddr)
{
	return vaddr - UNPLACED_VADDR < UNPLACED_SIZE;
}

/* One being made, from entries in any order. All zeros is an empty one. */
struct transcript_draft {
	const struct target *target; /* NULL if it is not known */
	bool whole;		     /* it has every instruction of its kernels */
	u64 end;		     /* of the code, if that lies past the last entry */

	VEC(struct draft_entry) entries;
	struct map by_vaddr;
	struct buffer texts;
};

/*
 * The first of each kind at an address counts. A kernel reaches to the next. @source is empty, or
 * "file:line" with each call that it was inlined at after " -> ". Both fail only with -ENOMEM.
 */
__must_check int transcript_add_kernel(struct transcript_draft *draft, u64 vaddr, const char *name);
__must_check int transcript_add_insn(struct transcript_draft *draft, u64 vaddr, const char *text,
				     const char *source);

/* Frees @draft, and gives a code object's bytes, which belong to @pool. @path is for messages. */
__must_check int transcript_finish(struct transcript_draft *draft, struct pool *pool,
				   const char *path, struct source *source);
void transcript_draft_free(struct transcript_draft *draft);

bool is_transcript(const struct source *source);

struct transcript_insn {
	u64 vaddr;
	const char *text;
	u32 first_frame;
	u8 frame_count;
	u8 length; /* one word if it is not known */
};

/* One that has been opened. Its lists are in address order. */
struct transcript {
	const struct target *target;
	u64 end; /* its code runs from 0 to here */
	VEC(struct code_symbol) kernels;
	VEC(struct transcript_insn) insns;
	VEC(struct source_frame) frames;
	u8 *bytes;
};

/* Leaves @transcript, which starts as zeros, fit to close. */
int transcript_open(struct transcript *transcript, const struct source *source, struct diag *diag);
void transcript_close(struct transcript *transcript);

/* The instruction that starts at @vaddr, or NULL. */
const struct transcript_insn *transcript_insn_at(const struct transcript *transcript, u64 vaddr);

/* As line_cache_frames(). */
u32 transcript_frames(const struct transcript *transcript, u64 vaddr, struct source_frame *frames,
		      u32 limit);

#endif
