// SPDX-License-Identifier: MIT
/* Sums the counters that gfx9 samples into its traces. */
#include "analyze/pass/pass.h"

static int take_sample(struct worker *worker, void *state, const struct trace_event *event)
{
	struct counter_bank *bank = (struct counter_bank *)state + event->counters.bank;

	if (event->time < worker->first_cycle || event->time >= worker->end_cycle)
		return 0;
	bank->samples++;
	for (u32 i = 0; i < TRACE_BANK_COUNTERS; i++)
		bank->sums[i] += event->counters.values[i];
	return 0;
}

static int join(struct pass *pass, void *states)
{
	const struct counter_bank *banks = states;

	for (u32 bank = 0; bank < pass->worker_count * TRACE_BANKS; bank++) {
		struct counter_bank *sum = &pass->profile->banks[bank % TRACE_BANKS];

		sum->samples += banks[bank].samples;
		for (u32 i = 0; i < TRACE_BANK_COUNTERS; i++)
			sum->sums[i] += banks[bank].sums[i];
	}
	return 0;
}

const struct pass_analysis counter_analysis = {
	.parts = PROFILE_COUNTERS,
	.events = BIT(TRACE_COUNTERS),
	.state_size = sizeof(struct counter_bank[TRACE_BANKS]),
	.take_event = take_sample,
	.join = join,
};
