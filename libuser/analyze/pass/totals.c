// SPDX-License-Identifier: MIT
/* The runtime's own sums: added where an input has nothing else, and otherwise a check of its traces. */
#include "analyze/pass/pass.h"
#include "base/number.h"

static int take_totals(struct worker *worker, void *state __maybe_unused,
		       const struct trace_event *event)
{
	const struct pass *pass = worker->pass;
	const struct capture *capture = pass->profile->capture;
	const struct window *window = stream_window(capture,
						    &capture->streams.items[worker->stream]);
	const struct trace_totals *totals = &event->totals;
	u32 index = worker_site(worker, totals->site);

	if (index == NO_INDEX)
		return -ENOMEM;
	if (!worker->site_sums.sites.items[index].selected || pass->request->filter.by_time ||
	    !profile_selects_process(pass->profile, window->process) ||
	    !profile_selects_dispatch(pass->profile, true, window->number))
		return 0;
	return site_sums_count(&worker->site_sums, index,
			       &(struct cost){ .hits = totals->hits,
					       .latency = totals->latency,
					       .stall = totals->stall,
					       .idle = totals->idle });
}

const struct pass_analysis totals_analysis = {
	.parts = PROFILE_COSTS,
	.events = BIT(TRACE_TOTALS),
	.take_event = take_totals,
};

int pass_check_totals(const struct pass *pass, struct diag *diag)
{
	const struct capture *capture = pass->profile->capture;
	u64 *held = calloc(capture->windows.count + 1, sizeof(*held));

	if (!held)
		return diag_no_memory(diag);
	for (u32 i = 0; i < capture->streams.count; i++)
		held[capture->streams.items[i].window] += pass->profile->summaries[i].rows;
	for (u32 i = 0; (pass->parts & PROFILE_COSTS) && i < capture->windows.count; i++) {
		const struct window *window = &capture->windows.items[i];

		if (held[i] >= window->stated_insns)
			continue;
		diag_damage(diag,
			    "%s: rocprofv3 counted %s instructions in dispatch %" PRIu64
			    ", and the files here hold %s; a trace is gone or damaged",
			    capture->origins.items[window->origin].path,
			    count_text(window->stated_insns).text, window->number,
			    count_text(held[i]).text);
		break;
	}
	free(held);
	return 0;
}
