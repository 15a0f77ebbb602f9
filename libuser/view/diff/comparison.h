/* SPDX-License-Identifier: MIT */
/* What diff's views are drawn from: two analyses, their differences, and the verdict on them. */
#ifndef VIEW_DIFF_COMPARISON_H
#define VIEW_DIFF_COMPARISON_H

#include "analyze/diff/diff.h"
#include "base/bytes.h"
#include "view/analysis.h"

/* A change of less than this, in percent, reads as none. */
#define LEAST_SHOWN_POINTS 0.1

/* After comparison_init(), the caller builds @sides, with PROFILE_WAVES. */
struct comparison {
	struct analysis sides[SIDES];
	struct diff diff;
	double fail_above; /* the gate's limit, in percent; NAN for no gate */
	enum gate_result result;
	/* What has been said of the captures, for the programs that read only the table. */
	struct buffer warnings;
	struct diag *diag;
	struct diag listener; /* that @diag had */
	/* Found for the first view that needs them. */
	struct profile_lines lines[SIDES];
	struct diff_items bucket_changes, line_changes, instruction_changes;
};

/* Listens to @diag until it is built or freed, so call it before the captures are read. */
void comparison_init(struct comparison *comparison, double fail_above, struct diag *diag);

/* Pairs and judges the kernels, and warns of what makes the captures hard to compare. */
int comparison_build(struct comparison *comparison);
void comparison_free(struct comparison *comparison); /* with its sides */

/* Says what is in doubt about each kernel, and why it does not pass the gate. */
void comparison_explain(const struct comparison *comparison);

/* Appends all that concerns @pair, with " | " between the messages. */
void pair_warnings(const struct comparison *comparison, const struct diff_kernel *pair,
		   struct buffer *text);

/* facts.c: each appends a sentence, or nothing if there is nothing to say. */
void describe_work(const struct diff_kernel *pair, struct buffer *text);
void describe_simds(const struct diff *diff, const struct diff_kernel *pair, struct buffer *text);

bool pair_simds_differ(const struct diff *diff, const struct diff_kernel *pair);

/* Whether there are kernels, and each takes just the time that it took. */
bool kernels_are_same(const struct diff *diff);

/* As it is called after, if it is there. */
const char *pair_label(const struct diff *diff, const struct diff_kernel *pair);

static inline bool pair_changed(const struct diff_kernel *pair)
{
	return pair->verdict == DIFF_SLOWER || pair->verdict == DIFF_FASTER;
}

#endif
