/* SPDX-License-Identifier: MIT */
/*
 * The side files that rocprofv3 writes for each process: its GPUs, launches and PC samples as CSV,
 * and the rocpd database. They complete the process's traces, or else make a process of their own.
 */
#ifndef FORMAT_ROCPROF_SIDE_H
#define FORMAT_ROCPROF_SIDE_H

#include "format/reader.h"

/* In the order in which they are read. */
enum side_kind {
	SIDE_DATABASE,
	SIDE_AGENTS,
	SIDE_LAUNCHES,
	SIDE_SAMPLES,
	SIDE_NONE,
};

struct side_file {
	const char *path;
	enum side_kind kind;
};

/* By content. One that is damaged or cannot be opened goes by its name, and fails when it is read. */
enum side_kind side_kind_of(struct reading *reading, const char *path);

/* Sorts @files, and adds what they hold. Their traces and JSON must have been added already. */
int side_read_all(struct reading *reading, struct side_file *files, u32 count);

/* Adds a file that the user has named, with the GPUs that a file beside it describes. */
int side_read_named(struct reading *reading, const char *path);

#endif
