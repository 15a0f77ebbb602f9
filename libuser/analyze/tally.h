/* SPDX-License-Identifier: MIT */
/* What each instruction cost, summed over the rows of one decoder. */
#ifndef ANALYZE_TALLY_H
#define ANALYZE_TALLY_H

#include "decode/trace.h"

/* Rows that have no address are NO_SITE's. All zeros is an empty tally. */
struct tally {
	site_costs sites;
};

/* Adds the rows of a TRACE_ROWS event. Fails only with -ENOMEM. */
__must_check int tally_rows(struct tally *tally, const struct trace_decoder *decoder,
			    const struct trace_row *rows, u32 count);

/* Decodes a whole stream and adds its rows. Afterwards trace_summary() describes it. */
int tally_stream(struct tally *tally, struct trace_decoder *decoder, u32 stream, struct diag *diag);

/* Leaves an empty tally. */
void tally_free(struct tally *tally);

/* How long the instruction kept its SIMD's matrix pipe busy. */
static inline u64 site_matrix_cycles(const struct site_cost *cost, struct insn insn)
{
	return cost->hits * insn.matrix_cycles;
}

#endif
