/* SPDX-License-Identifier: MIT */
/* The text of source files, read on first use. One thread at a time may use a set. */
#ifndef CODE_SYMBOLIZE_LISTING_H
#define CODE_SYMBOLIZE_LISTING_H

#include "base/map.h"
#include "base/pool.h"
#include "capture/capture.h"
#include "code/symbolize/lines.h"

/* All zeros is an empty set. */
struct listings {
	VEC(struct path_remap) remaps;
	VEC(const char *) captures;
	VEC(struct source_copy) copies;
	VEC(struct listing) files;
	struct map by_frame, by_real_path;
	struct pool pool;
};

/*
 * @rule is "OLD=NEW", to look under NEW for files that were compiled under OLD, or a folder in
 * which to look for each file by the longest end of its path. Earlier rules win, and the path as
 * compiled comes last; but where the DWARF has an MD5, only a file that matches it is taken.
 */
int listings_remap(struct listings *listings, const char *rule, struct diag *diag);

/* Lets sources that lie with a capture be shared. @path is the user's, never one from a capture. */
int listings_add_capture(struct listings *listings, const char *path, struct diag *diag);

/* A capture's own copies come after the rules, and may be shared. It must outlast their use. */
int listings_add_copies(struct listings *listings, const struct capture *capture,
			struct diag *diag);

/*
 * The text of @frame's line, without its ending, for the user's own eyes; NULL if there is none.
 * A file that cannot be read or has changed gets one warning. Unless a rule leads to it, a file is
 * read only if it is named as source, both before and after links.
 */
const char *listings_line(struct listings *listings, const struct source_frame *frame,
			  struct diag *diag);

/* The same for a file that is made for sharing: it needs an MD5, or a place that sharing.h allows. */
const char *listings_shared_line(struct listings *listings, const struct source_frame *frame,
				 struct diag *diag);

/* Says which files were shared and which were held back, if any were. */
void listings_report(const struct listings *listings, struct diag *diag);

/* Leaves an empty set. */
void listings_free(struct listings *listings);

#endif
