// SPDX-License-Identifier: MIT
#include <math.h>

#include "analyze/cost.h"

static const struct reason_info reasons[REASON_COUNT] = {
	[REASON_EXECUTING] = { "executing", "executing instructions", GROUP_EXECUTING },
	[REASON_WAIT_LOAD] = { "wait_load", "waiting for vector memory loads", GROUP_MEMORY },
	[REASON_WAIT_STORE] = { "wait_store", "waiting for vector memory stores", GROUP_MEMORY },
	[REASON_WAIT_LDS] = { "wait_lds", "waiting for LDS", GROUP_LDS },
	[REASON_WAIT_SCALAR] = { "wait_scalar", "waiting for scalar loads", GROUP_MEMORY },
	[REASON_WAIT_EXPORT] = { "wait_export", "waiting for exports", GROUP_OTHER },
	[REASON_WAIT_OTHER] = { "wait_other", "in sleeps, no-ops and other waits", GROUP_OTHER },
	[REASON_BARRIER] = { "barrier", "waiting at barriers", GROUP_BARRIER },
	[REASON_STALL_ALU] = { "stall_alu", "stalled for an ALU", GROUP_STALLED },
	[REASON_STALL_MATRIX] = { "stall_matrix", "stalled for the matrix pipe", GROUP_STALLED },
	[REASON_STALL_MEMORY] = { "stall_memory", "stalled issuing to vector memory",
				  GROUP_MEMORY },
	[REASON_STALL_LDS] = { "stall_lds", "stalled issuing to LDS", GROUP_LDS },
	[REASON_STALL_SCALAR] = { "stall_scalar", "stalled issuing to scalar memory",
				  GROUP_MEMORY },
	[REASON_ENDING] = { "ending", "ending, while stores drain", GROUP_OTHER },
	[REASON_IDLE] = { "idle", "idle between instructions", GROUP_OTHER },
	[REASON_WAIT_UNKNOWN] = { "wait_unknown", "waiting; only the code would say for what",
				  GROUP_OTHER },
	[REASON_WAIT_COUNTER] = { "waitcnt", "waiting for memory of some kind", GROUP_MEMORY },
	[REASON_STALL_PIPE] = { "stall_pipe", "stalled for some unit", GROUP_STALLED },
	[REASON_FETCH] = { "fetch", "waiting for an instruction fetch", GROUP_OTHER },
	[REASON_DEPENDENCY] = { "dependency", "waiting for an ALU result", GROUP_STALLED },
	[REASON_ARBITRATION] = { "arbitration", "ready, while another wave issued", GROUP_STALLED },
	[REASON_INTERNAL] = { "internal", "in an internal instruction", GROUP_OTHER },
	[REASON_SLEEP] = { "sleep", "asleep", GROUP_OTHER },
	[REASON_UNKNOWN] = { "unknown", "executing or stalled", GROUP_OTHER },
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
