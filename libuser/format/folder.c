// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "format/folder.h"

struct subfolders {
	VEC(const char *) paths;
};

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_folder(DIR *dir, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
	       S_ISDIR(status.st_mode);
}

static int list_entries(struct folder_tree *tree, DIR *dir, struct subfolders *below,
			struct diag *diag)
{
	struct folder *folder = vec_last(&tree->folders);
	const char *slash = *folder->path && !ends_with(folder->path, "/") ? "/" : "";
	/* A trace inside a run's viewer folder is a copy of one of the run's. */
	bool skips_traces = tree->folders.count > 1 &&
			    starts_with(path_leaf(folder->path), VIEWER_FOLDER_PREFIX);
	const struct dirent *entry;

	while (errno = 0, (entry = readdir(dir))) {
		const char *path;

		if (entry->d_name[0] == '.' || (skips_traces && ends_with(entry->d_name, ".att")))
			continue;
		path = pool_printf(&tree->pool, "%s%s%s", folder->path, slash, entry->d_name);
		if (!path || (is_folder(dir, entry) ? vec_add(&below->paths, path)
						    : vec_add(&folder->files, path)))
			return diag_no_memory(diag);
	}
	if (errno)
		return diag_errno(diag, "%s", folder->path);
	vec_sort(&folder->files, compare_paths);
	vec_sort(&below->paths, compare_paths);
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): @depth bounds it */
int folder_tree_list(struct folder_tree *tree, const char *path, u32 depth, struct diag *diag)
{
	DIR *dir = opendir(*path ? path : ".");
	struct subfolders below = { 0 };
	struct folder *folder;
	int err;

	if (!dir)
		return diag_errno(diag, "%s", path);
	folder = vec_push(&tree->folders);
	if (folder)
		folder->path = pool_strdup(&tree->pool, path);
	err = folder && folder->path ? list_entries(tree, dir, &below, diag) : diag_no_memory(diag);
	closedir(dir);
	if (!err && !depth && below.paths.count && !tree->too_deep)
		tree->too_deep = below.paths.items[0];
	for (u32 i = 0; !err && depth && i < below.paths.count; i++)
		err = diag_contain(diag,
				   folder_tree_list(tree, below.paths.items[i], depth - 1, diag));
	vec_free(&below.paths);
	return err;
}

void folder_tree_free(struct folder_tree *tree)
{
	vec_for_each(folder, &tree->folders)
		vec_free(&folder->files);
	vec_free(&tree->folders);
	pool_free(&tree->pool);
}
