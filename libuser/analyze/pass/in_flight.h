/* SPDX-License-Identifier: MIT */
/* A model of one wave's wait counters, which tells what access a wait instruction waited for. */
#ifndef ANALYZE_PASS_IN_FLIGHT_H
#define ANALYZE_PASS_IN_FLIGHT_H

#include "analyze/cost.h"
#include "code/isa/wait.h"

/* No wait counter counts further. */
#define MOST_IN_FLIGHT 64

struct issued_access {
	u64 issue;
	u32 site;
	u8 reason; /* of a wait for it */
};

/* For each counter, a ring of the accesses that raised it. */
struct in_flight {
	u32 raised[WAIT_COUNTER_COUNT];
	u32 retired[WAIT_COUNTER_COUNT];
	struct issued_access rings[WAIT_COUNTER_COUNT][MOST_IN_FLIGHT];
};

static inline void in_flight_clear(struct in_flight *in_flight)
{
	for (u32 counter = 0; counter < WAIT_COUNTER_COUNT; counter++)
		in_flight->retired[counter] = in_flight->raised[counter];
}

static inline u32 in_flight_count(const struct in_flight *in_flight, u32 counter)
{
	return min(in_flight->raised[counter] - in_flight->retired[counter], (u32)MOST_IN_FLIGHT);
}

/* A bit for each counter that has accesses outstanding. */
u32 in_flight_counters(const struct in_flight *in_flight);

/* The reason of a wait for these counters, if its accesses are not known. */
static inline enum reason reason_of_counters(u32 counters)
{
	if (counters & (BIT(WAIT_LOAD) | BIT(WAIT_SAMPLE) | BIT(WAIT_BVH)))
		return REASON_WAIT_LOAD;
	if (counters & BIT(WAIT_STORE))
		return REASON_WAIT_STORE;
	if (counters & BIT(WAIT_SCALAR))
		return REASON_WAIT_SCALAR;
	if (counters & BIT(WAIT_LDS))
		return REASON_WAIT_LDS;
	return counters & BIT(WAIT_EXPORT) ? REASON_WAIT_EXPORT : REASON_WAIT_OTHER;
}

/* What an instruction adds to the counters, worked out once. */
struct raises {
	u8 counters;
	u8 reasons[WAIT_COUNTER_COUNT];
};

struct raises raises_of(const struct wait_effect *effect);

static inline void in_flight_raise(struct in_flight *in_flight, const struct raises *raises,
				   u32 site, u64 issue)
{
	for (u32 counters = raises->counters; counters; counters &= counters - 1) {
		u32 counter = (u32)__builtin_ctz(counters);

		in_flight->rings[counter][in_flight->raised[counter]++ % MOST_IN_FLIGHT] =
			(struct issued_access){ issue, site, raises->reasons[counter] };
	}
}

/*
 * The critical access of @wait: the youngest that it retires, of those that put a wave in @state.
 * Accesses of a kind finish in order, so the others were done by then. NULL if there is none.
 */
static inline const struct issued_access *in_flight_critical(const struct in_flight *in_flight,
							     const struct wait_effect *wait,
							     enum bucket state)
{
	const struct issued_access *critical = NULL;

	for (u32 counters = wait->awaits; counters; counters &= counters - 1) {
		u32 counter = (u32)__builtin_ctz(counters),
		    count = in_flight_count(in_flight, counter);

		for (u32 age = wait->thresholds[counter]; age < count; age++) {
			const struct issued_access *access =
				&in_flight->rings[counter][(in_flight->raised[counter] - 1 - age) %
							   MOST_IN_FLIGHT];

			if (reason_bucket(access->reason) != state)
				continue;
			if (!critical || access->issue > critical->issue)
				critical = access;
			break;
		}
	}
	return critical;
}

static inline void in_flight_retire(struct in_flight *in_flight, const struct wait_effect *wait)
{
	for (u32 counters = wait->awaits; counters; counters &= counters - 1) {
		u32 counter = (u32)__builtin_ctz(counters);

		in_flight->retired[counter] = in_flight->raised[counter] -
					      min(in_flight_count(in_flight, counter),
						  (u32)wait->thresholds[counter]);
	}
}

#endif
