/* SPDX-License-Identifier: MIT */
/*
 * Recorders that were given one name agree here on who writes which file (see format/data/job.h).
 * They are one job if their launcher's key is the same, and either they run at the same time or
 * each has a rank of its own. Anything else is a new job, which replaces the last.
 */
#ifndef TOOLS_CMD_RECORD_JOB_H
#define TOOLS_CMD_RECORD_JOB_H

#include "capture/capture.h"
#include "cmd/record/launcher.h"

struct job {
	const char *path; /* of the first file, which stands for all */
	struct launcher launcher;
	const char *lock_path; /* NULL unless @lock is open */
	int lock;
	bool is_new;	/* this recorder began it */
	u32 claimed_id; /* 0 until this recorder has a file */
	u32 expired_id; /* of the job whose .old file this recorder replaces */
	struct pool names;
};

/* If another job is still recording to @path, this one gets a name of its own. */
int job_join(struct job *job, const char *path, const char *purpose, struct diag *diag);

/* Gives the file that this recorder is to write, and the mark for its first origin. */
int job_claim(struct job *job, const char **path, struct job_mark *mark, struct diag *diag);

/*
 * Whether the job has files, and no other recorder is at work on them. If so, none can start
 * before job_free().
 */
bool job_leave(struct job *job);

/* Accepts one that is all zeros. */
void job_free(struct job *job);

#endif
