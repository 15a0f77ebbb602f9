/* SPDX-License-Identifier: MIT */
/* Source lines and inlined calls, from DWARF. One thread at a time may use a table. */
#ifndef CODE_SYMBOLIZE_LINES_H
#define CODE_SYMBOLIZE_LINES_H

#include "code/object/image.h"
#include "code/symbolize/rehearsal.h"

#define SOURCE_FRAMES_MAX 64

struct source_frame {
	const char *function; /* mangled where the file has that; "" if not known */
	const char *file;     /* as compiled; "" if not known */
	u32 line;	      /* 0 for code that belongs to no one line */
	const u8 *md5;	      /* of the file as compiled, 16 bytes; NULL if the DWARF has none */
};

struct line_table;

/*
 * *@table is NULL, and that is no failure, for an object without debugging information.
 *
 * Crafted DWARF can take any time and memory inside libdw. Unless @allowance is NULL, the object
 * adds its share to it and libdw's work is rehearsed. If a later part of that fails, @diag gets a
 * warning and no more is read. Both must outlast the table.
 */
int lines_open(const struct code_image *image, struct allowance *allowance,
	       struct line_table **table, struct diag *diag);
void lines_close(struct line_table *table);

/*
 * Fills up to @limit frames, innermost first: each later one is the call that the one before it
 * was inlined at. Gives their number. The strings last as long as the table.
 */
u32 lines_at(struct line_table *table, u64 vaddr, struct source_frame *frames, u32 limit);

#endif
