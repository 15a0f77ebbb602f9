/* SPDX-License-Identifier: MIT */
/* The files of a folder, and of those below it. */
#ifndef FORMAT_FOLDER_H
#define FORMAT_FOLDER_H

#include "base/diag.h"
#include "base/map.h"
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
	bool follows_links;   /* set by the caller */
	struct map seen;      /* folders, by device and inode */
	struct pool pool;
};

/* Lists @path and @depth levels below it, each folder once. Hidden names are left out. */
int folder_tree_list(struct folder_tree *tree, const char *path, u32 depth, struct diag *diag);

/* Adds the folder @top and those below it that hold @paths, which it sorts. 0 or -ENOMEM. */
__must_check int folder_tree_add(struct folder_tree *tree, const char *top, const char **paths,
				 u32 count);

void folder_tree_free(struct folder_tree *tree);

#endif
