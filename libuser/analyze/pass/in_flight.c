// SPDX-License-Identifier: MIT
#include "analyze/pass/in_flight.h"

enum reason reason_of_counters(u32 counters)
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

static enum reason reason_of_access(const struct wait_effect *access, enum wait_counter counter)
{
	if (access->space == SPACE_SCALAR || access->space == SPACE_MESSAGE)
		return REASON_WAIT_SCALAR;
	if (counter == WAIT_LOAD && access->kind == ACCESS_STORE)
		return REASON_WAIT_STORE;
	return reason_of_counters(BIT(counter));
}

struct raises raises_of(const struct wait_effect *effect)
{
	struct raises raises = { .counters = effect->raises };

	for (enum wait_counter counter = 0; counter < WAIT_COUNTER_COUNT; counter++)
		raises.reasons[counter] = (u8)reason_of_access(effect, counter);
	return raises;
}

static u32 outstanding(const struct in_flight *in_flight, u32 counter)
{
	return min(in_flight->raised[counter] - in_flight->retired[counter], (u32)MOST_IN_FLIGHT);
}

u32 in_flight_counters(const struct in_flight *in_flight)
{
	u32 counters = 0;

	for (u32 counter = 0; counter < WAIT_COUNTER_COUNT; counter++)
		counters |= outstanding(in_flight, counter) ? BIT(counter) : 0;
	return counters;
}

const struct issued_access *in_flight_critical(const struct in_flight *in_flight,
					       const struct wait_effect *wait, enum bucket state)
{
	const struct issued_access *critical = NULL;

	for (u32 counters = wait->awaits; counters; counters &= counters - 1) {
		u32 counter = (u32)__builtin_ctz(counters), count = outstanding(in_flight, counter);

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

void in_flight_retire(struct in_flight *in_flight, const struct wait_effect *wait)
{
	for (u32 counters = wait->awaits; counters; counters &= counters - 1) {
		u32 counter = (u32)__builtin_ctz(counters);

		in_flight->retired[counter] = in_flight->raised[counter] -
					      min(outstanding(in_flight, counter),
						  (u32)wait->thresholds[counter]);
	}
}
