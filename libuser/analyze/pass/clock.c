// SPDX-License-Identifier: MIT
/* Makes the profile's clock map on the way, unless a filter needed it beforehand. */
#include "analyze/pass/pass.h"

static int take_stamp(struct worker *worker, void *state __maybe_unused,
		      const struct trace_event *event)
{
	return clock_map_add_stamp(&worker->pass->profile->clock_map, worker->stream, event);
}

static int end_stream(struct worker *worker, void *state __maybe_unused)
{
	clock_map_end_stream(&worker->pass->profile->clock_map, worker->stream,
			     trace_summary(worker->decoder));
	return 0;
}

static int join(struct pass *pass, void *states __maybe_unused)
{
	return clock_map_finish(&pass->profile->clock_map, &(struct diag){ 0 });
}

const struct pass_analysis clock_analysis = {
	.parts = PASS_CLOCK,
	.events = BIT(TRACE_REALTIME),
	.take_event = take_stamp,
	.end_stream = end_stream,
	.join = join,
};
