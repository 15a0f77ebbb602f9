/* SPDX-License-Identifier: MIT */
/* Small captures for the tests of file formats, and for the fuzzers to start from. */
#ifndef UNIT_CAPTURES_H
#define UNIT_CAPTURES_H

#include "capture/capture.h"
#include "unit/support.h"

/* One gfx1100 window with two streams and two code objects, and items of every other kind. */
void build_capture(struct capture *capture);

/* What a driver would have written: PAL's chunks for @capture's first window. */
void build_rdf(struct buffer *file, const struct capture *capture, bool compress);

/* A chunk for an RDF file of one's own. @full_size, unless 0, is what its zstd data claims. */
struct rdf_builder {
	struct buffer *file;
	struct buffer index;
	bool compress;
	u64 full_size;
};

void rdf_begin(struct rdf_builder *builder);
void rdf_add(struct rdf_builder *builder, const char *name, u32 version, const void *header,
	     size_t header_size, const void *data, size_t size);
void rdf_end(struct rdf_builder *builder);

/* Every field of every item, a line for each item, with hashes for sources. For free(). */
char *describe_capture(const struct capture *capture);

/* Reads @bytes, which must outlive @capture, as the file "input". */
int read_bytes(struct capture *capture, const void *bytes, size_t size, struct heard *heard);

#endif
