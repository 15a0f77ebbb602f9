/* SPDX-License-Identifier: MIT */
/* What the writers of every format share. */
#ifndef FORMAT_WRITER_H
#define FORMAT_WRITER_H

#include "base/io/output.h"
#include "base/map.h"
#include "capture/capture.h"

/* No output may replace a file that its capture is read from. Start with only @capture set. */
struct overwrite_guard {
	const struct capture *capture;
	struct map inputs; /* by device and inode */
	bool listed;
};

/* Fails if @path is an input, under whatever name. */
int overwrite_guard_check(struct overwrite_guard *guard, const char *path, struct diag *diag);
void overwrite_guard_free(struct overwrite_guard *guard);

/* overwrite_guard_check() for a writer that makes a single file. */
int refuse_overwrite(const struct capture *capture, const char *path, struct diag *diag);

/* Collects what a format cannot hold, to be told in one note. Start with all zeros. */
struct omissions {
	char text[DIAG_TEXT_MAX / 2];
};

void omissions_add(struct omissions *omissions, bool present, const char *what);
/* Adds processes and trace status, which only sqtrace.data holds. */
void omissions_add_recording(struct omissions *omissions, const struct capture *capture);
void omissions_tell(const struct omissions *omissions, const char *format, struct diag *diag);

#endif
