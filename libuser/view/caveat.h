/* SPDX-License-Identifier: MIT */
/* What a reader must know before trusting the figures. */
#ifndef VIEW_CAVEAT_H
#define VIEW_CAVEAT_H

#include "base/bytes.h"
#include "view/analysis.h"

#define SIMULATED "simulated, so nothing here was measured on a GPU"
#define FORCED "forced to a stable level, so times differ from a normal run's"

bool is_simulated(const struct capture *capture);
bool has_forced_clocks(const struct capture *capture);

/* Notes either, once for @count analyses, for output that lacks the capture's facts. */
void note_conditions(const struct analysis *analyses, u32 count);

/* Why the profile has no instruction and no sample. */
const char *why_no_cost(const struct analysis *analysis);

/* Appends the options that made @filter, as in "--kernel gemm --dispatch 2"; nothing if it is not set. */
void add_filter(struct buffer *text, const struct profile_filter *filter);

bool has_assumed_clock(const struct profile *profile);

/* Every reason to read the figures with care, each a whole clause. Gives their number. */
#define CAVEATS_MAX 7
u32 list_caveats(const struct analysis *analysis, const char *caveats[CAVEATS_MAX]);

/* What the capture lacks, in one line; empty if nothing. */
struct caveat {
	char text[256];
};

struct caveat analysis_caveat(const struct analysis *analysis);

#endif
