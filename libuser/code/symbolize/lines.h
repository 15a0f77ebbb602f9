/* SPDX-License-Identifier: MIT */
/* Source lines and inlined calls, which the helper process reads from DWARF. */
#ifndef CODE_SYMBOLIZE_LINES_H
#define CODE_SYMBOLIZE_LINES_H

#include "code/object/image.h"
#include "code/symbolize/helper.h"
#include "code/symbolize/memo.h"

#define SOURCE_FRAMES_MAX 64
#define MD5_SIZE 16

struct source_frame {
	const char *function; /* mangled where the file has that; "" if not known */
	const char *file;     /* as compiled; "" if not known */
	u32 line;	      /* 0 for code that belongs to no one line */
	const u8 *md5;	      /* of the file as compiled; NULL if the DWARF has none */
	/* Only source_of() fills these: where the user's code calls it, if it was inlined. */
	const char *call_file;
	u32 call_line;
};

/* What is known of one object's lines. Set the first three fields, and free @spans at the end. */
struct line_cache {
	struct helper *helper;
	const struct code_image *image;
	u32 object; /* a small number that no other object of the helper has */
	bool failed;
	struct memo spans;
};

/*
 * Fills up to @limit frames, innermost first: each later one is the call that the one before it
 * was inlined at. Gives their number. DWARF that cannot be read gets one warning.
 */
u32 line_cache_frames(struct line_cache *cache, u64 vaddr, struct source_frame *frames, u32 limit,
		      struct diag *diag);

#endif
