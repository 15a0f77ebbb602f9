/* SPDX-License-Identifier: MIT */
/* The files of a folder, and of those below it. */
#ifndef FORMAT_FOLDER_H
#define FORMAT_FOLDER_H

#include "base/diag.h"
#include "base/pool.h"

#define FOLDER_DEPTH_MAX 8
#define VIEWER_FOLDER_PREFIX "ui_output_"

struct folder {
	const char *path;
	VEC(const char *) files; /* whole paths, with their numbers in order: 9 before 10 */
};

/* All zeros is an empty one. */
struct folder_tree {
	VEC(struct folder) folders;
	const char *too_deep; /* the first folder that was not entered for its depth, or NULL */
	struct pool pool;
};

/* Lists @path and @depth levels below it. Hidden names and links to folders are not followed. */
int folder_tree_list(struct folder_tree *tree, const char *path, u32 depth, struct diag *diag);
void folder_tree_free(struct folder_tree *tree);

#endif
