// SPDX-License-Identifier: MIT
#include <sys/stat.h>

#include "format/overwrite.h"

static int note_source(void *inputs, const struct source *source)
{
	struct stat status;

	if (source->memory || !source->path || stat(source->path, &status))
		return 0;
	return map_set(inputs, status.st_dev, status.st_ino, 0);
}

int overwrite_guard_check(struct overwrite_guard *guard, const char *path, struct diag *diag)
{
	struct stat status;

	if (stat(path, &status))
		return 0;
	if (!guard->listed && capture_for_each_source(guard->capture, note_source, &guard->inputs))
		return diag_no_memory(diag);
	guard->listed = true;
	if (map_get(&guard->inputs, status.st_dev, status.st_ino) == NO_INDEX)
		return 0;
	return diag_fail(diag, EEXIST, "cannot write %s: it is also an input; choose another name",
			 path);
}

void overwrite_guard_free(struct overwrite_guard *guard)
{
	map_free(&guard->inputs);
}

int refuse_overwrite(const struct capture *capture, const char *path, struct diag *diag)
{
	struct overwrite_guard guard = { .capture = capture };
	int err = overwrite_guard_check(&guard, path, diag);

	overwrite_guard_free(&guard);
	return err;
}
