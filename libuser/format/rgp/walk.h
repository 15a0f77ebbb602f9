/* SPDX-License-Identifier: MIT */
/* The chunks of a classic RGP file, found in spite of damage. */
#ifndef FORMAT_RGP_WALK_H
#define FORMAT_RGP_WALK_H

#include "format/rgp/layout.h"

#define RGP_CHUNKS_MAX (1U << 16)

struct rgp_chunk {
	struct rgp_chunk_header header;
	u64 offset;
	struct source source; /* shorter than the header says, if the file is cut */
};

typedef int rgp_chunk_visitor(void *context, const struct rgp_chunk *chunk);

/*
 * Passes on each chunk of a known type and version that has at least its fixed fields. What is
 * skipped is reported, and so is a failure of @visit, which costs only that chunk.
 */
int rgp_walk(struct source_reader *file, rgp_chunk_visitor *visit, void *context,
	     struct diag *diag);

#endif
