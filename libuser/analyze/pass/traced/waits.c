// SPDX-License-Identifier: MIT
/* For each wait for vector loads: how early its critical load was issued, and how long it took. */
#include "analyze/histogram.h"
#include "analyze/pass/traced/traced.h"

/* A wait that is over this soon found its loads done. */
#define UNBLOCKED_CYCLES 16

struct critical_load {
	u32 site;
	u64 blocked, waits;
};

struct load_wait {
	u32 site; /* in the worker's site_sums, like those of @loads; when joined, in the profile */
	u64 blocked_cycles;
	struct histogram leads, latencies;
	VEC(struct critical_load) loads;
};

struct load_waits {
	struct map index;
	VEC(struct load_wait) waits;
};

static int add_load(struct load_wait *wait, struct critical_load load)
{
	vec_for_each(known, &wait->loads) {
		if (known->site == load.site) {
			known->blocked += load.blocked;
			known->waits += load.waits;
			return 0;
		}
	}
	return vec_add(&wait->loads, load);
}

static int take_batch(struct worker *worker, void *context, const struct wave_batch *batch)
{
	struct load_waits *state = context;

	for (const struct insn_note *note = batch->notes; note < batch->notes + batch->note_count;
	     note++) {
		const struct outcome *outcome = batch->insns[note->index].outcome;
		bool blocked = note->end - note->time > UNBLOCKED_CYCLES;
		struct load_wait *wait;

		if (!outcome->awaits_load || !outcome->selected ||
		    !worker_selects_time(worker, note->time))
			continue;
		wait = keyed_item(&state->waits, &state->index, outcome->site, 0);
		if (!wait ||
		    add_load(wait,
			     (struct critical_load){ worker_name_site(worker, outcome->access),
						     blocked, 1 }) ||
		    histogram_add(&wait->leads, note->time - min(note->load_issue, note->time)) ||
		    (blocked &&
		     histogram_add(&wait->latencies, note->end - min(note->load_issue, note->end))))
			return -ENOMEM;
		wait->site = outcome->site;
		wait->blocked_cycles += blocked ? note->end - note->time : 0;
	}
	return 0;
}

static int merge_wait(struct load_waits *all, const struct worker *worker,
		      const struct load_wait *wait)
{
	u32 site = joined_site(worker, wait->site);
	struct load_wait *sum = keyed_item(&all->waits, &all->index, site, 0);

	if (!sum)
		return -ENOMEM;
	sum->site = site;
	sum->blocked_cycles += wait->blocked_cycles;
	vec_for_each(load, &wait->loads) {
		if (add_load(sum, (struct critical_load){ joined_site(worker, load->site),
							  load->blocked, load->waits }))
			return -ENOMEM;
	}
	return histogram_merge(&sum->leads, &wait->leads)
		       ?: histogram_merge(&sum->latencies, &wait->latencies);
}

static int compare_loads(const void *first, const void *second)
{
	const struct critical_load *a = first, *b = second;

	return cmp_int(b->blocked, a->blocked) ?: cmp_int(b->waits, a->waits) ?: cmp_int(a->site, b->site);
}

static int publish(struct profile *profile, struct load_wait *wait)
{
	vec_sort(&wait->loads, compare_loads);
	return vec_add(&profile->waits,
		       {
			       .site = wait->site,
			       .load = wait->loads.items->site,
			       .waits = wait->leads.count,
			       .blocked = wait->latencies.count,
			       .blocked_cycles = wait->blocked_cycles,
			       .lead = histogram_median(&wait->leads),
			       .latency_p50 = histogram_median(&wait->latencies),
			       .latency_p90 = histogram_percentile(&wait->latencies, 90),
		       });
}

static int compare_waits(const void *first, const void *second)
{
	const struct profile_wait *a = first, *b = second;

	return cmp_int(a->site, b->site);
}

static void free_state(void *context)
{
	struct load_waits *state = context;

	vec_for_each(wait, &state->waits) {
		vec_free(&wait->leads.bins);
		vec_free(&wait->latencies.bins);
		vec_free(&wait->loads);
	}
	vec_free(&state->waits);
	map_free(&state->index);
}

static int join(struct pass *pass, void *states)
{
	struct load_waits all = { 0 };
	int err = 0;

	for (u32 i = 0; i < pass->worker_count; i++) {
		vec_for_each(wait, &((struct load_waits *)states)[i].waits)
			err = err ?: merge_wait(&all, &pass->workers[i], wait);
	}
	vec_for_each(wait, &all.waits)
		err = err ?: publish(pass->profile, wait);
	vec_sort(&pass->profile->waits, compare_waits);
	free_state(&all);
	return err;
}

const struct pass_analysis wait_analysis = {
	.parts = PROFILE_WAITS,
	.state_size = sizeof(struct load_waits),
	.take_batch = take_batch,
	.join = join,
	.free = free_state,
};
