/* SPDX-License-Identifier: MIT */
/* Unpacks tar and zip archives, and gzip, zstd, xz and bzip2 files, through libarchive. */
#ifndef FORMAT_PACKED_ARCHIVE_H
#define FORMAT_PACKED_ARCHIVE_H

#include "format/packed/spill.h"

struct archive_member {
	const char *name;      /* NULL if the file was only compressed, and this is its content */
	const char *link;      /* if set, it is only a link to this name */
	bool link_is_relative; /* to its own folder, and not to the archive's top */
	struct source source;
};

struct archive_request {
	struct spill *spill;
	u64 limit;     /* for *@unpacked */
	u64 *unpacked; /* bytes so far, which this adds to */
	bool single;   /* take the content as one file, whatever it looks like */
	int (*take)(void *context, const struct archive_member *member);
	void *context;
};

/* Whether it starts like one of those. */
bool is_packed(const struct source *file);

/* Passes each file in @file to @request->take. Damage is reported, and what precedes it is kept. */
int archive_unpack(const struct source *file, const struct archive_request *request,
		   struct diag *diag);

#endif
