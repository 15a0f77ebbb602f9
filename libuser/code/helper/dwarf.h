/* SPDX-License-Identifier: MIT */
/* Source lines and inlined calls, from libdw. Crafted DWARF can make it take any time and memory. */
#ifndef CODE_HELPER_DWARF_H
#define CODE_HELPER_DWARF_H

#include <elfutils/libdw.h>

#include "code/symbolize/lines.h"

struct line_table;

/* For an @image that image_may_have_dwarf(), and that outlasts the table. */
int lines_open(const struct code_image *image, struct line_table **table, struct diag *diag);
void lines_close(struct line_table *table);

/* For a program or library. NULL on failure. It borrows @dwarf, and so must never be closed. */
struct line_table *lines_of_host(Dwarf *dwarf);

/* As line_cache_frames(). The strings last as long as the table. */
u32 lines_at(struct line_table *table, u64 vaddr, struct source_frame *frames, u32 limit);

#endif
