/* SPDX-License-Identifier: MIT */
/*
 * Where "sqtrace record" puts what it has recorded. That is always a data file. Any other format
 * is converted from it afterwards, so a conversion that fails loses nothing. Every route calls:
 *
 *	record_output_problem(), record_output_open(), record_output_save() or its parts,
 *	record_output_close()
 */
#ifndef TOOLS_CMD_RECORD_OUTPUT_H
#define TOOLS_CMD_RECORD_OUTPUT_H

#include "cli/writers.h"
#include "cmd/record/job.h"

struct record_output {
	const char *data_path;	     /* once it is claimed, this recorder's own */
	const char *converted_path;  /* or NULL */
	const struct writer *writer; /* of that */
	struct job job;
	bool saved;
	struct pool names;
};

/* Expands %h, %p, %q{VAR} and %% in @pattern. A failure is a usage error. */
int record_output_name(struct record_output *output, const char *pattern, struct diag *diag);
void record_output_free(struct record_output *output);

/* Fails if the format would show none of @events, a bit for each. That too is a usage error. */
int record_output_problem(const struct record_output *output, u32 events, struct diag *diag);

/* Joins the job. Fails if the files could not be written, before anything is recorded. */
int record_output_open(struct record_output *output, struct diag *diag);

/* Settles @data_path, just before @capture is first written there. */
int record_output_claim(struct record_output *output, struct capture *capture, struct diag *diag);

/* For a data file that is complete: says what it holds and has lost. */
void record_output_tell(const struct record_output *output, const struct capture *capture,
			struct diag *diag);

/* Claims, writes and tells. This run's earlier saves become FILE.1, FILE.2 and so on. */
int record_output_save(struct record_output *output, struct capture *capture, struct diag *diag);

/* Converts all that the job has saved so far. These two give an exit status. */
int record_output_convert(const struct record_output *output);

/* Leaves the job, if it was joined. The last recorder to leave converts. */
int record_output_close(struct record_output *output);

#endif
