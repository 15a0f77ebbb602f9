/* SPDX-License-Identifier: MIT */
/* Where "sqtrace record" puts what it has recorded. */
#ifndef TOOLS_CMD_RECORD_OUTPUT_H
#define TOOLS_CMD_RECORD_OUTPUT_H

#include "capture/capture.h"

struct record_output {
	char *data_path;
	char *rgp_path; /* or NULL */
	bool saved;
};

/* Expands %h, %p, %q{VAR} and %% in @pattern. A failure is a usage error. */
int record_output_name(struct record_output *output, const char *pattern, struct diag *diag);
void record_output_free(struct record_output *output);

/* Fails if the files could not be written, so that this is known before anything is recorded. */
int record_output_check(const struct record_output *output, struct diag *diag);

/* For a data file that is complete: says what it holds and has lost, and writes any RGP file. */
int record_output_finish(const struct record_output *output, const struct capture *capture,
			 struct diag *diag);

/* Writes all of @capture, and finishes. This run's earlier saves become FILE.1, FILE.2 and so on. */
int record_output_save(struct record_output *output, const struct capture *capture,
		       struct diag *diag);

#endif
