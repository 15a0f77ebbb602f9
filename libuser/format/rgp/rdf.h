/* SPDX-License-Identifier: MIT */
/* AMD's RDF container: named chunks, each a header and perhaps compressed data, and an index. */
#ifndef FORMAT_RGP_RDF_H
#define FORMAT_RGP_RDF_H

#include "base/io/source.h"
#include "base/vec.h"

#define RDF_NAME_SIZE 16
#define RDF_CHUNKS_MAX (1U << 18)

struct rdf_chunk {
	char name[RDF_NAME_SIZE + 1];
	u32 version;
	struct source header, data;
};

struct rdf_index {
	VEC(struct rdf_chunk) chunks;
};

/* Lists the chunks that lie within @file, and reports the others. The caller frees the list. */
int rdf_read_index(struct rdf_index *index, const struct source *file, struct diag *diag);

#endif
