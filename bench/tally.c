// SPDX-License-Identifier: MIT
/* The library's counterpart of AMD's parse call: a stream to totals, with its code already open. */
#include <math.h>

#include "analyze/pass/tally.h"
#include "bench.h"

int time_tally(const struct workload *workload, u32 runs, struct pass *best, struct diag *diag)
{
	struct code_cache *code = code_cache_new(&workload->capture);
	struct trace_decoder *decoder = code ? trace_decoder_new(&workload->capture, code, NULL)
					     : NULL;
	int err = decoder ? 0 : diag_no_memory(diag);

	best->seconds = INFINITY;
	while (!err && runs--) {
		double start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
		struct tally tally = { 0 };

		err = tally_stream(&tally, decoder, 0, diag);
		tally_free(&tally);
		best->seconds = min(best->seconds, clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - start);
		best->count = trace_summary(decoder)->rows;
	}
	trace_decoder_free(decoder);
	code_cache_free(code);
	return err;
}
