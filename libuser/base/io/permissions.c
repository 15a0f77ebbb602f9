// SPDX-License-Identifier: MIT
#include <errno.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io/permissions.h"
#include "base/util.h"

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define GROUP_SHIFT 3

mode_t permissions_limit(const char *model)
{
	struct stat status;
	mode_t everyone;

	if (stat(model, &status))
		return ACCESSPERMS;
	/* A list can shut out some of those whom the mode lets in. */
	if (getxattr(model, ACCESS_ACL, NULL, 0) > 0)
		return S_IRWXU;
	everyone = status.st_mode & (status.st_mode >> GROUP_SHIFT) & S_IRWXO;
	return S_IRWXU | everyone << GROUP_SHIFT | everyone;
}

/* As /tmp is. */
static bool is_in_sticky_folder(const char *path)
{
	char *copy = strdup(path);
	struct stat folder;
	bool is_sticky = !copy || stat(dirname(copy), &folder) || folder.st_mode & S_ISVTX;

	free(copy);
	return is_sticky;
}

/* Where @model has none, the one that @fd got from its folder goes. */
static bool copy_acl(int fd, const char *model, const char *name)
{
	char list[XATTR_SIZE_MAX];
	ssize_t size = lgetxattr(model, name, list, sizeof(list));

	if (size >= 0)
		return !fsetxattr(fd, name, list, (size_t)size, 0);
	if (errno == ENODATA && !fremovexattr(fd, name))
		return true;
	return errno == ENODATA || errno == ENOTSUP;
}

void permissions_copy(int fd, const char *model, mode_t mode)
{
	struct stat theirs, ours;
	bool is_folder;

	if (lstat(model, &theirs) || fstat(fd, &ours) || (theirs.st_mode ^ ours.st_mode) & S_IFMT)
		return;
	if (theirs.st_uid != ours.st_uid && (!(mode & S_IROTH) || is_in_sticky_folder(model)))
		return;
	/* Only root can give a file away. Without the group, its bits would be for other people. */
	if (fchown(fd, theirs.st_uid, theirs.st_gid) && fchown(fd, (uid_t)-1, theirs.st_gid) &&
	    theirs.st_gid != ours.st_gid)
		return;
	is_folder = S_ISDIR(ours.st_mode);
	if (copy_acl(fd, model, ACCESS_ACL) && (!is_folder || copy_acl(fd, model, DEFAULT_ACL)))
		fchmod(fd, theirs.st_mode & (is_folder ? ALLPERMS : ACCESSPERMS));
}
