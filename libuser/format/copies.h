/* SPDX-License-Identifier: MIT */
/* File managers and browsers leave copies such as "x (1).att", which must not count twice. */
#ifndef FORMAT_COPIES_H
#define FORMAT_COPIES_H

#include "format/folder.h"
#include "format/reader.h"

/* Takes the copies out of @folder's list, with a note. Only files that @counts are compared. */
int copies_drop(struct reading *reading, struct folder *folder,
		bool (*counts)(struct reading *reading, const char *path));

#endif
