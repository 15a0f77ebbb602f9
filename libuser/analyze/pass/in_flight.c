// SPDX-License-Identifier: MIT
#include "analyze/pass/in_flight.h"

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

u32 in_flight_counters(const struct in_flight *in_flight)
{
	u32 counters = 0;

	for (u32 counter = 0; counter < WAIT_COUNTER_COUNT; counter++)
		counters |= in_flight_count(in_flight, counter) ? BIT(counter) : 0;
	return counters;
}
