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
	struct histogram leads, latencies;
	VEC(struct critical_load) loads;
};

struct load_waits {
	VEC(u32) numbers; /* for each site, its place in @waits plus 1, or 0 */
	VEC(struct load_wait) waits;
};

static __attribute__((noinline)) struct load_wait *add_wait(struct load_waits *state, u32 site)
{
	if ((site >= state->numbers.count &&
	     !vec_extend(&state->numbers, site + 1 - state->numbers.count)) ||
	    vec_add(&state->waits, { .site = site }))
		return NULL;
	state->numbers.items[site] = state->waits.count;
	return vec_last(&state->waits);
}

/* NULL without memory. */
static inline struct load_wait *find_wait(struct load_waits *state, u32 site)
{
	if (unlikely(site >= state->numbers.count || !state->numbers.items[site]))
		return add_wait(state, site);
	return &state->waits.items[state->numbers.items[site] - 1];
}

/* NULL without memory. */
static inline struct critical_load *find_load(struct load_wait *wait, u32 site)
{
	for (u32 i = 0; i < wait->loads.count; i++) {
		if (likely(wait->loads.items[i].site == site))
			return &wait->loads.items[i];
	}
	return vec_add(&wait->loads, { .site = site }) ? NULL : vec_last(&wait->loads);
}

static int take_batch(struct worker *worker, void *state, const struct wave_batch *batch)
{
	for_each_note(note, batch, NOTE_LOAD_WAIT) {
		const struct outcome *outcome = batch->insns[note->index].outcome;
		struct critical_load *load;
		struct load_wait *wait;

		if (!outcome->selected || !worker_selects_time(worker, note->time))
			continue;
		wait = find_wait(state, outcome->site);
		load = wait ? find_load(wait, outcome->access) : NULL;
		if (!load ||
		    histogram_add(&wait->leads, note->time - min(note->load_issue, note->time)))
			return -ENOMEM;
		if (!load->waits++)
			worker_name_site(worker, load->site);
		if (note->end - note->time <= UNBLOCKED_CYCLES)
			continue;
		load->blocked++;
		if (histogram_add(&wait->latencies, note->end - min(note->load_issue, note->end)))
			return -ENOMEM;
	}
	return 0;
}

static int merge_wait(struct load_waits *all, const struct worker *worker,
		      const struct load_wait *wait)
{
	struct load_wait *sum = find_wait(all, joined_site(worker, wait->site));

	if (!sum)
		return -ENOMEM;
	vec_for_each(part, &wait->loads) {
		struct critical_load *load = find_load(sum, joined_site(worker, part->site));

		if (!load)
			return -ENOMEM;
		load->blocked += part->blocked;
		load->waits += part->waits;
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

static void drop_last_wait(struct load_waits *state)
{
	struct load_wait *wait = vec_last(&state->waits);

	vec_free(&wait->leads.bins);
	vec_free(&wait->latencies.bins);
	vec_free(&wait->loads);
	drop_last(&state->waits);
}

static void free_state(void *context)
{
	struct load_waits *state = context;

	while (state->waits.count)
		drop_last_wait(state);
	vec_free(&state->waits);
	vec_free(&state->numbers);
}

/* Each wait is dropped once it has been passed on, so that none is in memory twice. */
static int join(struct pass *pass, void *states)
{
	struct load_waits all = { 0 };
	int err = 0;

	for (u32 i = 0; i < pass->worker_count; i++) {
		struct load_waits *state = (struct load_waits *)states + i;

		vec_free(&state->numbers);
		for (; !err && state->waits.count; drop_last_wait(state))
			err = merge_wait(&all, &pass->workers[i], vec_last(&state->waits));
	}
	for (; !err && all.waits.count; drop_last_wait(&all))
		err = publish(pass->profile, vec_last(&all.waits));
	free_state(&all);
	vec_sort(&pass->profile->waits, compare_waits);
	return err;
}

const struct pass_analysis wait_analysis = {
	.parts = PROFILE_WAITS,
	.state_size = sizeof(struct load_waits),
	.take_batch = take_batch,
	.join = join,
	.free = free_state,
};
