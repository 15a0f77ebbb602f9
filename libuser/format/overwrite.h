/* SPDX-License-Identifier: MIT */
/* No output may replace a file that its capture is read from. */
#ifndef FORMAT_OVERWRITE_H
#define FORMAT_OVERWRITE_H

#include "base/map.h"
#include "capture/capture.h"

/* For a writer of many files. Start with only @capture set. */
struct overwrite_guard {
	const struct capture *capture;
	struct map inputs; /* by device and inode */
	bool listed;
};

/* Fails if @path is an input, under whatever name. */
int overwrite_guard_check(struct overwrite_guard *guard, const char *path, struct diag *diag);
void overwrite_guard_free(struct overwrite_guard *guard);

/* The same, for one file. */
int refuse_overwrite(const struct capture *capture, const char *path, struct diag *diag);

#endif
