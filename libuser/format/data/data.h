/* SPDX-License-Identifier: MIT */
/* sqtrace.data: append-only, and checksummed by record, so that any prefix of it opens. */
#ifndef FORMAT_DATA_DATA_H
#define FORMAT_DATA_DATA_H

#include "capture/capture.h"

#define DATA_SUFFIX ".data"
#define DATA_DEFAULT_PATH "sqtrace" DATA_SUFFIX
#define DATA_OLD_SUFFIX ".old"

/* Writes a capture while it grows. */
struct data_writer;

/*
 * Creates @path with mode 0600, and appends what @capture holds so far before the file appears, so
 * that it opens from its first moment. A file of that name is kept as @path.old.
 */
int data_writer_create(const char *path, struct capture *capture, struct data_writer **writer,
		       struct diag *diag);

/*
 * Writes the items that @capture has gained since the last call, and points their sources at the
 * file, so that the memory they named may be reused. It takes the same capture each time.
 */
int data_writer_append(struct data_writer *writer, struct capture *capture, struct diag *diag);

/* Frees @writer. Unless @complete, the file opens as one whose recording was cut short. */
int data_writer_close(struct data_writer *writer, bool complete, struct diag *diag);

/* Writes a finished capture, whole or not at all. A file of that name is kept as @path.old. */
int data_write(const struct capture *capture, const char *path, struct diag *diag);

#endif
