// SPDX-License-Identifier: MIT
/*
 * Root may be clearing a folder that a user can still write to. nftw() works by whole paths, and so
 * follows a link that takes a folder's place meanwhile; this goes from descriptor to descriptor.
 */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/tree.h"
#include "base/util.h"

#define DEPTH_MAX 64

/* NOLINTNEXTLINE(misc-no-recursion): @depth bounds it */
static void remove_folder(int parent, const char *name, dev_t device, u32 depth)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const struct dirent *entry;
	struct stat status;
	DIR *dir;

	if (fd < 0)
		return;
	dir = fstat(fd, &status) || (depth && status.st_dev != device) ? NULL : fdopendir(fd);
	if (!dir) {
		close(fd);
		return;
	}
	while ((entry = readdir(dir))) {
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (unlinkat(fd, entry->d_name, 0) && depth < DEPTH_MAX)
			remove_folder(fd, entry->d_name, status.st_dev, depth + 1);
	}
	closedir(dir);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void tree_remove(const char *path)
{
	remove_folder(AT_FDCWD, path, 0, 0);
}
