/* SPDX-License-Identifier: MIT */
/* Code objects for the tests of libuser/code. */
#ifndef UNIT_CODE_CODE_SUPPORT_H
#define UNIT_CODE_CODE_SUPPORT_H

#include "unit/support.h"

#include "code/symbolize/inspect.h"

/* One of those that selftests/fixtures/rules.mk builds. */
struct source fixture_source(const char *name);

struct code_image *open_image(const struct source *source);
const struct code_symbol *symbol_named(const struct code_image *image, const char *name);

/* A gfx1100 shader in a file like Mesa's. Its code is @size bytes of @fill at @offset of .text. */
void add_relocatable(struct buffer *file, u64 offset, u64 size, u8 fill);

/* A capture that has only code, and all that is needed to ask about it. */
struct inspection {
	struct capture capture;
	struct code_cache *cache;
	struct inspector *inspector;
	struct heard heard;
};

void inspection_open(struct inspection *inspection, const struct source *sources, u32 count);
void inspection_close(struct inspection *inspection);

#endif
