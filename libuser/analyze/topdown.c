// SPDX-License-Identifier: MIT
#include "analyze/cost.h"

#define FULL_PIPE_PERCENT 70
#define LEAST_BOUND_PERCENT 25

const struct bucket_info *bucket_info(enum bucket bucket)
{
	static const struct bucket_info buckets[BUCKET_COUNT] = {
		[BUCKET_MATRIX] = { "matrix", "running matrix instructions", BOUND_MATRIX },
		[BUCKET_VALU] = { "valu", "running vector ALU instructions", BOUND_VALU },
		[BUCKET_LDS] = { "lds", "issuing to LDS", BOUND_LDS },
		[BUCKET_VMEM] = { "vmem", "issuing to vector memory", BOUND_MEMORY },
		[BUCKET_SCALAR] = { "scalar", "running scalar instructions", BOUND_ISSUE },
		[BUCKET_LAUNCH] = { "launch", "waiting for new waves to start", BOUND_STARTUP },
		[BUCKET_BRANCH] = { "branch", "fetching after a taken branch", BOUND_ISSUE },
		[BUCKET_DEPENDENCY] = { "dependency", "waiting for a result or a fetch",
					BOUND_ISSUE },
		[BUCKET_STALL_MEMORY] = { "stall_memory", "stalled issuing to vector memory",
					  BOUND_MEMORY },
		[BUCKET_STALL_LDS] = { "stall_lds", "stalled issuing to LDS", BOUND_LDS },
		[BUCKET_STALL_ALU] = { "stall_alu", "stalled, though every unit was idle",
				       BOUND_ISSUE },
		[BUCKET_WAIT_MEMORY] = { "wait_memory", "waiting for vector memory", BOUND_MEMORY },
		[BUCKET_WAIT_LDS] = { "wait_lds", "waiting for LDS", BOUND_LDS },
		[BUCKET_WAIT_SCALAR] = { "wait_scalar", "waiting for scalar loads", BOUND_STARTUP },
		[BUCKET_WAIT_UNKNOWN] = { "wait_unknown",
					  "waiting; only the code would say for what",
					  BOUND_UNKNOWN },
		[BUCKET_NOP] = { "nop", "in sleeps, no-ops and other waits", BOUND_SLEEP },
		[BUCKET_BARRIER] = { "barrier", "waiting at a barrier for another SIMD",
				     BOUND_BARRIER },
		[BUCKET_ENDING] = { "ending", "ending waves, while their stores drain",
				    BOUND_STARTUP },
		[BUCKET_EMPTY] = { "empty", "holding no wave of the dispatch", BOUND_EMPTY },
	};

	return &buckets[bucket];
}

const char *unit_name(enum unit unit)
{
	static const char *const names[UNIT_COUNT] = {
		[UNIT_MATRIX] = "matrix", [UNIT_VALU] = "valu",	      [UNIT_LDS] = "lds",
		[UNIT_VMEM] = "vmem",	  [UNIT_SCALAR] = "scalar",   [UNIT_WAIT] = "wait",
		[UNIT_NOP] = "nop",	  [UNIT_BARRIER] = "barrier", [UNIT_END] = "end",
	};

	return names[unit];
}

const char *bound_name(enum bound bound)
{
	static const char *const names[BOUND_COUNT] = {
		[BOUND_MATRIX] = "matrix",   [BOUND_VALU] = "valu",   [BOUND_MEMORY] = "memory",
		[BOUND_LDS] = "lds",	     [BOUND_ISSUE] = "issue", [BOUND_STARTUP] = "startup",
		[BOUND_BARRIER] = "barrier", [BOUND_SLEEP] = "sleep", [BOUND_EMPTY] = "empty",
		[BOUND_UNKNOWN] = "unknown",
	};

	return names[bound];
}

u64 topdown_bound_cycles(const struct topdown *topdown, enum bound bound)
{
	u64 cycles = 0;

	for (enum bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
		if (bucket_info(bucket)->bound == bound)
			cycles += topdown->buckets[bucket];
	}
	return cycles;
}

/*
 * Matrix work is what a kernel is for, so it is the bound only once its pipe is nearly full. Below
 * that, the verdict names what keeps the pipe waiting.
 */
struct topdown_verdict topdown_verdict(const struct topdown *topdown)
{
	struct topdown_verdict verdict = { 0 };
	u32 named = BIT(BOUND_MATRIX);

	for (enum unit pipe = UNIT_MATRIX; pipe <= UNIT_VALU; pipe++) {
		if (percent_of(topdown->pipes[pipe], topdown->cycles) >= FULL_PIPE_PERCENT)
			return (struct topdown_verdict){ true,
							 1,
							 { { bucket_info((enum bucket)pipe)->bound,
							     topdown->pipes[pipe] } } };
	}
	for (; verdict.count < VERDICT_BOUNDS; verdict.count++) {
		enum bound largest = BOUND_COUNT;
		u64 most = 0;

		for (enum bound bound = 0; bound < BOUND_COUNT; bound++) {
			u64 cycles = named & BIT(bound) ? 0 : topdown_bound_cycles(topdown, bound);

			if (cycles > most) {
				most = cycles;
				largest = bound;
			}
		}
		if (verdict.count ? 2 * most < verdict.bounds[0].cycles
				  : percent_of(most, topdown->cycles) < LEAST_BOUND_PERCENT)
			break;
		named |= BIT(largest);
		verdict.bounds[verdict.count].bound = largest;
		verdict.bounds[verdict.count].cycles = most;
	}
	return verdict;
}
