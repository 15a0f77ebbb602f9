// SPDX-License-Identifier: MIT
#include <math.h>

#include "analyze/cost.h"

static const struct reason_info reasons[REASON_COUNT] = {
	[REASON_EXECUTING] = { "executing", "executing instructions",
			       "run fewer or cheaper instructions", GROUP_EXECUTING, false },
	[REASON_WAIT_LOAD] = { "wait_load", "waiting for vector memory loads",
			       "load earlier, load wider, or reuse data through LDS", GROUP_MEMORY,
			       true },
	[REASON_WAIT_STORE] = { "wait_store", "waiting for vector memory stores",
				"store wider, or wait for stores later", GROUP_MEMORY, true },
	[REASON_WAIT_LDS] = { "wait_lds", "waiting for LDS",
			      "read LDS earlier or wider, and look for bank conflicts", GROUP_LDS,
			      true },
	[REASON_WAIT_SCALAR] = { "wait_scalar", "waiting for scalar loads",
				 "give each wave more work, or load constants earlier",
				 GROUP_MEMORY, true },
	[REASON_WAIT_EXPORT] = { "wait_export", "waiting for exports", "export fewer values",
				 GROUP_OTHER, false },
	[REASON_WAIT_OTHER] = { "wait_other", "in sleeps, no-ops and other waits", NULL,
				GROUP_OTHER, false },
	[REASON_BARRIER] = { "barrier", "waiting at barriers",
			     "use fewer barriers, or even out the work before them", GROUP_BARRIER,
			     true },
	[REASON_STALL_ALU] = { "stall_alu", "stalled for an ALU",
			       "run fewer or cheaper ALU instructions", GROUP_STALLED, false },
	[REASON_STALL_MATRIX] = { "stall_matrix", "stalled for the matrix pipe",
				  "if that pipe is busy, only less matrix work helps",
				  GROUP_STALLED, false },
	[REASON_STALL_MEMORY] = { "stall_memory", "stalled issuing to vector memory",
				  "make fewer, wider and better coalesced accesses", GROUP_MEMORY,
				  false },
	[REASON_STALL_LDS] = { "stall_lds", "stalled issuing to LDS",
			       "make fewer, wider LDS accesses, and look for bank conflicts",
			       GROUP_LDS, false },
	[REASON_STALL_SCALAR] = { "stall_scalar", "stalled issuing to scalar memory",
				  "make fewer scalar loads", GROUP_MEMORY, false },
	[REASON_ENDING] = { "ending", "ending, while stores drain", "give each wave more work",
			    GROUP_OTHER, false },
	[REASON_IDLE] = { "idle", "idle between instructions",
			  "shorten dependency chains; short waves also wait here for their code",
			  GROUP_OTHER, true },
	[REASON_WAIT_UNKNOWN] = { "wait_unknown", "waiting; only the code would say for what", NULL,
				  GROUP_OTHER, false },
	[REASON_WAIT_COUNTER] = { "waitcnt", "waiting for memory of some kind", NULL, GROUP_MEMORY,
				  false },
	[REASON_STALL_PIPE] = { "stall_pipe", "stalled for some unit", NULL, GROUP_STALLED, false },
	[REASON_FETCH] = { "fetch", "waiting for an instruction fetch",
			   "make the hot code smaller, or branch less", GROUP_OTHER, true },
	[REASON_DEPENDENCY] = { "dependency", "waiting for an ALU result",
				"shorten dependency chains", GROUP_STALLED, true },
	[REASON_ARBITRATION] = { "arbitration", "ready, while another wave issued",
				 "run fewer or cheaper instructions", GROUP_STALLED, false },
	[REASON_INTERNAL] = { "internal", "in an internal instruction", NULL, GROUP_OTHER, false },
	[REASON_SLEEP] = { "sleep", "asleep", NULL, GROUP_OTHER, false },
	[REASON_UNKNOWN] = { "unknown", "executing or stalled", NULL, GROUP_OTHER, false },
};

const struct reason_info *reason_info(enum reason reason)
{
	return &reasons[reason];
}

const char *reason_group_name(enum reason_group group)
{
	static const char *const names[GROUP_COUNT] = {
		[GROUP_EXECUTING] = "executing",
		[GROUP_MEMORY] = "memory",
		[GROUP_LDS] = "lds",
		[GROUP_BARRIER] = "barrier",
		[GROUP_STALLED] = "stalled",
		[GROUP_OTHER] = "other",
	};

	return names[group];
}

int share_compare(const struct share *a, const struct share *b)
{
	if (a->exposed != b->exposed)
		return cmp_int(b->exposed, a->exposed);
	if (a->cycles != b->cycles)
		return cmp_int(b->cycles, a->cycles);
	return cmp_int(b->samples, a->samples);
}

int cost_compare(const struct cost *a, const struct cost *b)
{
	struct share first = share_of(a), second = share_of(b);

	return share_compare(&first, &second) ?: cmp_int(b->hits, a->hits);
}

void breakdown_add(struct breakdown *sum, const struct breakdown *breakdown)
{
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		share_add(&sum->of[reason], &breakdown->of[reason]);
}

struct share breakdown_group(const struct breakdown *breakdown, enum reason_group group)
{
	struct share sum = { 0 };

	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		if (reasons[reason].group == group)
			share_add(&sum, &breakdown->of[reason]);
	}
	return sum;
}

enum reason breakdown_main_reason(const struct breakdown *breakdown)
{
	enum reason best = REASON_COUNT;
	struct share most = { 0 };

	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		if (share_compare(&breakdown->of[reason], &most) < 0) {
			most = breakdown->of[reason];
			best = reason;
		}
	}
	return best;
}

/* Wilson's interval, which unlike the usual one is not empty for a share of 0 or of all. */
double sample_margin(u64 samples, u64 total)
{
	double n = (double)total, share;

	if (!total)
		return NAN;
	share = (double)samples / n;
	return 100 * Z_95 * sqrt(share * (1 - share) * n + Z_95 * Z_95 / 4) / (n + Z_95 * Z_95);
}
