// SPDX-License-Identifier: MIT
/* Sums executed instructions by address and by dispatch, with the reasons for their time. */
#include "analyze/pass/pass.h"
#include "analyze/pass/reasons.h"

static int add_insn(struct worker *worker, struct wave_history *histories,
		    const struct trace_insn *insn)
{
	struct stream_dispatch *dispatch =
		&worker->sums->dispatches.items[worker->tracks[insn->track].dispatch];
	u32 index = likely(insn->site < worker->sites.count) ? worker->sites.items[insn->site]
							     : worker_site(worker, insn->site);
	struct site_sum *site;
	bool counts;

	if (unlikely(index == NO_INDEX))
		return -ENOMEM;
	site = &worker->site_sums.sites.items[index];
	counts = dispatch->selected && (dispatch->kernel_selected || site->selected) &&
		 insn->time >= worker->first_cycle && insn->time < worker->end_cycle;
	worker->tracks[insn->track].has_insns = true;

	if (counts) {
		struct cost cost = { .hits = 1,
				     .latency = insn->duration,
				     .stall = insn->stall,
				     .idle = insn->idle,
				     .exposed = insn->exposed };

		cost_add(&site->cost, &cost);
		cost_add(&dispatch->cost, &cost);
	}
	if (!(worker->pass->parts & PROFILE_REASONS))
		return 0;
	return explain_insn(&worker->site_sums, &histories[insn->track], index, insn, counts);
}

/* A new wave has nothing in flight, and after lost tokens it is not known what any wave has. */
static int take_event(struct worker *worker, void *state, const struct trace_event *event)
{
	struct wave_history *histories = state;

	if (event->kind == TRACE_INSNS) {
		for (u32 i = 0; i < event->insns.count; i++) {
			if (add_insn(worker, histories, &event->insns.items[i]))
				return -ENOMEM;
		}
	} else if (event->kind == TRACE_GAP) {
		for (u32 track = 0; track < TRACE_TRACKS; track++) {
			if (event->gap.track == NO_TRACK || event->gap.track == track)
				wave_history_reset(&histories[track]);
		}
	} else if (event->wave.track != NO_TRACK) {
		wave_history_reset(&histories[event->wave.track]);
	}
	return 0;
}

const struct pass_analysis cost_analysis = {
	.parts = PROFILE_COSTS,
	.events = BIT(TRACE_INSNS) | BIT(TRACE_GAP) | BIT(TRACE_WAVE_BEGIN),
	.state_size = sizeof(struct wave_history[TRACE_TRACKS]),
	.take_event = take_event,
	.join = join_code,
};
