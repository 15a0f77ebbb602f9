// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "format/packed/spill.h"

const char *temporary_folder(void)
{
	const char *folder = secure_getenv("TMPDIR");

	return folder && *folder ? folder : P_tmpdir;
}

/* Not O_TMPFILE, which NFS lacks. */
int temporary_file(void)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/sqtrace-XXXXXX", temporary_folder());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

struct source spill_begin(const struct spill *spill, const char *path)
{
	return (struct source){ .path = path, .spill = spill->fd, .spill_start = spill->size };
}

static int cannot_spill(const struct source *source, struct diag *diag)
{
	diag_set_errno(diag, "%s: cannot unpack it in %s (set TMPDIR to change that)", source->path,
		       temporary_folder());
	/* Like a lack of memory, this is no fault of the input, and so ends the reading. */
	return -ENOMEM;
}

int spill_add(struct spill *spill, struct source *source, const void *bytes, size_t size,
	      struct diag *diag)
{
	if (!spill->fd) {
		int fd = temporary_file();

		spill->fd = fd < 0 ? NULL : pool_adopt_descriptor(spill->owner, fd);
		if (!spill->fd)
			return cannot_spill(source, diag);
	}
	source->spill = spill->fd;
	for (size_t done = 0; done < size;) {
		ssize_t step = TEMP_FAILURE_RETRY(
			write(*spill->fd, (const u8 *)bytes + done, size - done));

		if (step < 0)
			return cannot_spill(source, diag);
		done += (size_t)step;
	}
	spill->size += size;
	source->size += size;
	return 0;
}
