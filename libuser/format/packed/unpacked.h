/* SPDX-License-Identifier: MIT */
/*
 * Files that exist only inside archives, compressed files and pipes. Each has a path, so readers
 * treat it like any other: run.tar/a/x.att is in an archive, and x.att is the content of x.att.gz.
 * Those paths are only ever looked up here, so no name in an archive can lead to a real file.
 */
#ifndef FORMAT_PACKED_UNPACKED_H
#define FORMAT_PACKED_UNPACKED_H

#include "base/map.h"
#include "format/folder.h"
#include "format/packed/spill.h"

/* Archives inside archives, as CI systems make them. */
#define ARCHIVE_NESTING_MAX 3

/* Set @spill.owner, which also keeps the paths, and @diag. Zero the rest. */
struct unpacked {
	struct spill spill;
	struct diag *diag;
	VEC(struct unpacked_file) files;
	struct map by_path;
	u64 stored_size; /* of the real files and pipes that were unpacked */
	u64 size;	 /* that they became */
};

/* Frees the index. Sources stay valid until the spill's owner is freed. */
void unpacked_free(struct unpacked *unpacked);

/* Like source_from_file(), for any path. A compressed file is unpacked on the first look. */
int unpacked_look(struct unpacked *unpacked, const char *path, struct source *source,
		  struct diag *diag);
bool unpacked_has(const struct unpacked *unpacked, const char *path);

/* Reads @fd to its end, as the file @path. */
int unpacked_add_pipe(struct unpacked *unpacked, const char *path, int fd, struct diag *diag);

/* If *@path is named like a compressed input, such as x.att.gz, it becomes that of the content. */
int unpacked_add_compressed(struct unpacked *unpacked, const char **path, struct diag *diag);

/* The same for each file of @folder. One whose content lies beside it keeps its name. */
int unpacked_add_folder(struct unpacked *unpacked, struct folder *folder, struct diag *diag);

bool is_named_as_archive(const char *path);

/*
 * Adds the folders of the archive @path to @tree. If it is only a compressed file, it adds none, and
 * @path stands for the content from now on.
 */
int unpacked_add_archive(struct unpacked *unpacked, const char *path, struct folder_tree *tree,
			 struct diag *diag);

#endif
