/* SPDX-License-Identifier: MIT */
/* What each instruction cost, summed over the rows of one decoder. */
#ifndef ANALYZE_PASS_TALLY_H
#define ANALYZE_PASS_TALLY_H

#include "decode/trace.h"

/* Rows that have no address are NO_SITE's. All zeros is an empty tally. */
struct tally {
	site_costs sites;
};

/* Decodes a whole stream and adds its rows. Afterwards trace_summary() describes it. */
int tally_stream(struct tally *tally, struct trace_decoder *decoder, u32 stream, struct diag *diag);

/* Leaves an empty tally. */
void tally_free(struct tally *tally);

#endif
