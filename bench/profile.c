// SPDX-License-Identifier: MIT
/* The library's counterpart of AMD's parse call: a stream to totals, with its code already open. */
#include <math.h>

#include "analyze/profile.h"
#include "bench.h"

int time_profile(const struct workload *workload, u32 runs, struct pass *best, struct diag *diag)
{
	struct code_cache *code = code_cache_new(&workload->capture);
	int err = code ? 0 : diag_no_memory(diag);

	best->seconds = INFINITY;
	while (!err && runs--) {
		double start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
		struct profile profile;

		err = profile_build(&profile, &workload->capture, code,
				    &(struct profile_request){ .threads = 1 }, diag);
		best->count = profile.total.hits;
		profile_free(&profile);
		best->seconds = min(best->seconds, clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - start);
	}
	code_cache_free(code);
	return err;
}
