/* SPDX-License-Identifier: MIT */
/*
 * What is unpacked from archives, pipes and compressed bundles goes into one temporary file. It has
 * no name, so nobody else can open it, and it is gone once it is closed, however the program ends.
 */
#ifndef FORMAT_PACKED_SPILL_H
#define FORMAT_PACKED_SPILL_H

#include "base/io/source.h"
#include "base/pool.h"

/* Set @owner, which closes the file when it is freed, and zero the rest. */
struct spill {
	struct pool *owner;
	const int *fd; /* NULL until something is added */
	u64 size;
};

/* An empty source at the end of the file, which messages call @path. */
struct source spill_begin(const struct spill *spill, const char *path);

/* Appends to @source, which must be the latest one begun. */
int spill_add(struct spill *spill, struct source *source, const void *bytes, size_t size,
	      struct diag *diag);

/* $TMPDIR or its default, and a descriptor for a new file there that has no name, or -1. */
const char *temporary_folder(void);
int temporary_file(void);

#endif
