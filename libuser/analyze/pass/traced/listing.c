// SPDX-License-Identifier: MIT
/* Lists executed instructions in the decoder's order, each once the top-down has charged it. */
#include <string.h>

#include "analyze/index/build.h"

struct queued_insn {
	struct trace_insn insn;
	struct traced_wave *wave;
	u64 number;
	u32 workgroup;
};

struct listing {
	VEC(struct queued_insn) queue;
	u64 counts[TRACE_TRACKS]; /* of each wave's instructions */
	struct roll roll;
	u64 carried; /* parts of a cycle that rounding has left */
};

static int take_event(struct worker *worker, void *context, const struct trace_event *event)
{
	struct listing *state = context;

	roll_take_event(&state->roll, event);
	if (event->kind == TRACE_WAVE_BEGIN && event->wave.track != NO_TRACK)
		state->counts[event->wave.track] = 0;
	if (event->kind != TRACE_INSNS)
		return 0;
	for (const struct trace_insn *insn = event->insns.items;
	     insn < event->insns.items + event->insns.count; insn++) {
		struct traced_wave *wave = worker->tracks[insn->track].wave;
		u32 workgroup = roll_workgroup(worker->target, &state->roll.waves[insn->track], 0);
		struct queued_insn *queued;

		if (!wave)
			continue;
		queued = vec_append(&state->queue, 1);
		if (!queued)
			return -ENOMEM;
		*queued = (struct queued_insn){ *insn, wave, state->counts[insn->track]++,
						workgroup };
	}
	return 0;
}

static void list(struct worker *worker, struct listing *state, const struct queued_insn *queued)
{
	const struct profile_request *request = worker->pass->request;
	const struct site_sum *sites = worker->site_sums.sites.items;
	const struct traced_wave *wave = queued->wave;
	const struct wave_insn *insn = wave_insn(wave, queued->number);
	const struct outcome *outcome = insn->outcome;
	struct listed_insn listed;

	if (!outcome->selected || !worker_selects_time(worker, queued->insn.time))
		return;
	state->carried += wave->charges.items[queued->number - wave->first];
	listed = (struct listed_insn){
		.stream = worker->stream,
		.wave = &wave->wave,
		.insn = &queued->insn,
		.address = sites[outcome->site].address,
		.kernel = sites[outcome->kernel].kernel,
		.workgroup = queued->workgroup,
		.unit = outcome->unit,
		.gap = outcome->gap,
		.state = outcome->state,
		.exposed = state->carried / PARTS_PER_CYCLE,
	};
	state->carried %= PARTS_PER_CYCLE;
	worker->pass->stopped = !request->list(request->context, &listed);
}

static int settle(struct worker *worker, void *context, const struct round *round __maybe_unused)
{
	struct listing *state = context;
	struct queued_insn *queue = state->queue.items;
	u32 done = 0;

	for (; done < state->queue.count && queue[done].number < queue[done].wave->charged;
	     done++) {
		if (!worker->pass->stopped)
			list(worker, state, &queue[done]);
	}
	state->queue.count -= done;
	if (done)
		memmove(queue, queue + done, state->queue.count * sizeof(*queue));
	vec_for_each(queued, &state->queue)
		wave_keep(queued->wave, queued->number);
	return 0;
}

static void begin_stream(struct worker *worker __maybe_unused, void *state)
{
	((struct listing *)state)->roll = (struct roll){ 0 };
	((struct listing *)state)->carried = PARTS_PER_CYCLE / 2;
}

static void free_state(void *state)
{
	vec_free(&((struct listing *)state)->queue);
}

const struct pass_analysis listing_analysis = {
	.parts = PASS_LISTING,
	.events = BIT(TRACE_INSNS) | ROLL_EVENTS,
	.state_size = sizeof(struct listing),
	.begin_stream = begin_stream,
	.take_event = take_event,
	.settle = settle,
	.free = free_state,
};
