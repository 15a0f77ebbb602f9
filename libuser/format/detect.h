/* SPDX-License-Identifier: MIT */
/* What a file is, by how it starts. */
#ifndef FORMAT_DETECT_H
#define FORMAT_DETECT_H

#include "format/folder.h"
#include "format/reader.h"

/* Of the kinds of capture in one folder only the first is read: the others are made from it. */
enum rank {
	RANK_SAMPLES, /* these go with any */
	RANK_ATT,
	RANK_DATA,
	RANK_RGP,
	RANK_VIEWER,
	RANK_SIDE, /* rocprofv3's side files, which also go with traces and viewer folders */
	RANK_NONE,
	RANK_UNREADABLE, /* too short to tell, or closed to this user */
};

enum rank rank_of_file(struct reading *reading, const char *path);

/* Reads a file that is whole in itself with the reader for its format, or says what else it is. */
int detect_and_read(struct reading *reading, const struct source *source);

/* Fails, and says what @source is if that can be told, or else that it is not @expected. */
int not_a_capture(const struct source *source, const char *expected, struct diag *diag);

/* Fails if an engine's buffer still holds what it was filled with, after any header. */
int check_not_fill(const struct source *trace, struct diag *diag);

/* Fails, and names what @tree holds instead of a capture. */
int no_capture_in(struct reading *reading, const char *path, const struct folder_tree *tree);

#endif
