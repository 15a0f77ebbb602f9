/* SPDX-License-Identifier: MIT */
/*
 * The files of recorders that were given one name, such as the ranks of an MPI job. The first to
 * save takes that name, say run.data, and holds the job's id. Each other writes a part beside it,
 * such as run.data.job-3f9a1c2e.rank2, and whoever reads run.data reads those too.
 *
 * Parts are found by the id alone. So the first file may be renamed, or become run.data.old, and
 * no job ever writes or reads the parts of another.
 */
#ifndef FORMAT_DATA_JOB_H
#define FORMAT_DATA_JOB_H

#include "capture/capture.h"
#include "format/folder.h"

/* The name of a part. @label holds no dot. NULL without memory. */
const char *job_part_name(struct pool *pool, const char *first, u32 id, const char *label);

/* The id in the name of a part; 0 for any other name. */
u32 job_of_part(const char *path);

/* What the first origin of a file holds; all zeros unless it is a readable sqtrace.data. */
struct job_mark job_mark_of_file(const char *path);

/* Lists the files beside @first, or beside what it links to, as the one folder of @tree. */
int job_list_folder(struct folder_tree *tree, const char *first, struct diag *diag);

/* Removes the parts of job @id beside @first, unless some file there still leads to them. */
void job_remove_parts(const char *first, u32 id);

#endif
