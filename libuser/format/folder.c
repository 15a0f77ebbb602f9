// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "base/text.h"
#include "format/folder.h"

struct subfolder {
	const char *path; /* first, for compare_paths() */
	u32 depth;	  /* that is left below it */
};

struct subfolders {
	VEC(struct subfolder) list;
};

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sets *@is_link if the entry is one, and then looks behind it. */
static bool is_folder(DIR *dir, const struct dirent *entry, bool *is_link)
{
	struct stat status;

	*is_link = entry->d_type == DT_LNK ||
		   (entry->d_type == DT_UNKNOWN &&
		    !fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISLNK(status.st_mode));
	if (!*is_link && entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !fstatat(dirfd(dir), entry->d_name, &status, 0) && S_ISDIR(status.st_mode);
}

static int list_entries(struct folder_tree *tree, DIR *dir, struct subfolders *below,
			struct subfolders *links, u32 depth, struct diag *diag)
{
	struct folder *folder = vec_last(&tree->folders);
	const char *slash = *folder->path && !ends_with(folder->path, "/") ? "/" : "";
	const struct dirent *entry;

	while (errno = 0, (entry = readdir(dir))) {
		const char *path;
		bool is_link;
		int err = 0;

		if (entry->d_name[0] == '.')
			continue;
		progress_count(TALLY_FILES, 1);
		path = pool_printf(&tree->pool, "%s%s%s", folder->path, slash, entry->d_name);
		if (!is_folder(dir, entry, &is_link) || (is_link && !tree->follows_links))
			err = vec_add(&folder->files, path);
		else if (!depth)
			tree->too_deep = tree->too_deep ?: path;
		else
			err = vec_add(&(is_link ? links : below)->list,
				      (struct subfolder){ path, depth - 1 });
		if (err || !path)
			return diag_no_memory(diag);
	}
	if (errno)
		return diag_errno(diag, "%s", folder->path);
	vec_sort(&folder->files, compare_paths);
	vec_sort(&below->list, compare_paths);
	return 0;
}

/* Links to folders are only collected in @links. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth bounds it */
static int list_folder(struct folder_tree *tree, struct subfolder at, struct subfolders *links,
		       struct diag *diag)
{
	DIR *dir = opendir(*at.path ? at.path : ".");
	struct subfolders below = { 0 };
	struct stat status;
	int err = 0;

	if (!dir)
		return diag_errno(diag, "%s", at.path);
	if (fstat(dirfd(dir), &status))
		err = diag_errno(diag, "%s", at.path);
	else if (map_get(&tree->seen, status.st_dev, status.st_ino) == NO_INDEX)
		err = map_set(&tree->seen, status.st_dev, status.st_ino, 0) ||
				      folder_tree_add(tree, at.path, NULL, 0)
			      ? diag_no_memory(diag)
			      : list_entries(tree, dir, &below, links, at.depth, diag);
	closedir(dir);
	vec_for_each(next, &below.list)
		err = err ?: diag_contain(diag, list_folder(tree, *next, links, diag));
	vec_free(&below.list);
	return err;
}

/* A link to a folder above the one that was named would bring in all its neighbours. */
static bool leads_above(const char *link, const char *top)
{
	char target[PATH_MAX], real_top[PATH_MAX];

	return realpath(link, target) && realpath(top, real_top) && starts_with(real_top, target) &&
	       (!target[1] || real_top[strlen(target)] == '/');
}

/* Links are followed last, so that a folder which is also reached without one keeps that name. */
int folder_tree_list(struct folder_tree *tree, const char *path, u32 depth, struct diag *diag)
{
	struct subfolders links = { 0 };
	int err = list_folder(tree, (struct subfolder){ path, depth }, &links, diag);

	vec_sort(&links.list, compare_paths);
	for (u32 i = 0; !err && i < links.list.count; i++) {
		if (!leads_above(links.list.items[i].path, path))
			err = diag_contain(diag,
					   list_folder(tree, links.list.items[i], &links, diag));
	}
	vec_free(&links.list);
	return err;
}

static size_t folder_length(const char *path)
{
	return (size_t)(path_leaf(path) - path) - 1;
}

static int compare_folders(const void *left, const void *right)
{
	char a[PATH_MAX], b[PATH_MAX];
	const char *x = *(const char *const *)left, *y = *(const char *const *)right;

	snprintf(a, sizeof(a), "%.*s", (int)folder_length(x), x);
	snprintf(b, sizeof(b), "%.*s", (int)folder_length(y), y);
	return strverscmp(a, b) ?: strverscmp(x, y);
}

static int add_folder(struct folder_tree *tree, const char *path, size_t length)
{
	path = pool_strndup(&tree->pool, path, length);
	return path ? vec_add(&tree->folders, (struct folder){ .path = path }) : -ENOMEM;
}

int folder_tree_add(struct folder_tree *tree, const char *top, const char **paths, u32 count)
{
	int err = add_folder(tree, top, strlen(top));

	vec_sort_items(paths, count, sizeof(*paths), compare_folders);
	for (u32 i = 0; !err && i < count; i++) {
		const char *last = vec_last(&tree->folders)->path;
		size_t length = folder_length(paths[i]);

		if (strlen(last) != length || strncmp(last, paths[i], length) != 0)
			err = add_folder(tree, paths[i], length);
		err = err ?: vec_add(&vec_last(&tree->folders)->files, paths[i]);
	}
	return err;
}

void folder_tree_free(struct folder_tree *tree)
{
	vec_for_each(folder, &tree->folders)
		vec_free(&folder->files);
	vec_free(&tree->folders);
	map_free(&tree->seen);
	pool_free(&tree->pool);
}
