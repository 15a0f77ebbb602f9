/* SPDX-License-Identifier: MIT */
/* The text of source files, read on first use. One thread at a time may use a set. */
#ifndef CODE_SYMBOLIZE_LISTING_H
#define CODE_SYMBOLIZE_LISTING_H

#include "base/diag.h"
#include "base/map.h"
#include "base/pool.h"

/* All zeros is an empty set. */
struct listings {
	VEC(struct path_remap) remaps;
	VEC(struct listing) files;
	struct map by_path, by_real_path;
	struct pool pool;
};

/*
 * @rule is "OLD=NEW", to look under NEW for files that were compiled under OLD, or a folder in
 * which to look for each file by the longest end of its path. Earlier rules win.
 */
int listings_remap(struct listings *listings, const char *rule, struct diag *diag);

/*
 * Line @line, counted from 1, without its line ending; NULL if there is none. A file that cannot
 * be read gets one warning. Paths come from strangers' captures, so unless a rule leads to it a
 * file is read only if its name ends as a source file's does, both before and after links.
 */
const char *listings_line(struct listings *listings, const char *path, u32 line, struct diag *diag);

/* Leaves an empty set. */
void listings_free(struct listings *listings);

#endif
