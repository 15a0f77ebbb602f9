// SPDX-License-Identifier: MIT
/* For each wait for vector loads: how early its critical load was issued, and how long it took. */
#include "analyze/pass/traced/traced.h"
#include "base/histogram.h"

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

struct packed_wait {
	u32 site; /* as in a load_wait */
	u32 worker;
	size_t offset; /* in that worker's bytes */
};

struct load_waits {
	VEC(u32) numbers; /* for each site, its place in @waits plus 1, or 0 */
	VEC(struct load_wait) waits;
	VEC(struct packed_wait) retired;
	struct buffer bytes;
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

static void free_wait(struct load_wait *wait)
{
	vec_free(&wait->leads.bins);
	vec_free(&wait->latencies.bins);
	vec_free(&wait->loads);
}

static void pack_wait(const struct load_wait *wait, struct buffer *bytes)
{
	buffer_varint(bytes, wait->loads.count);
	vec_for_each(load, &wait->loads) {
		buffer_varint(bytes, load->site);
		buffer_varint(bytes, load->blocked);
		buffer_varint(bytes, load->waits);
	}
	histogram_pack(&wait->leads, bytes);
	histogram_pack(&wait->latencies, bytes);
}

static int merge_wait(struct load_wait *sum, const struct worker *worker, struct cursor packed)
{
	for (u64 left = cursor_varint(&packed); left; left--) {
		struct critical_load *load =
			find_load(sum, joined_site(worker, (u32)cursor_varint(&packed)));

		if (!load)
			return -ENOMEM;
		load->blocked += cursor_varint(&packed);
		load->waits += cursor_varint(&packed);
	}
	return histogram_merge_packed(&sum->leads, &packed)
		       ?: histogram_merge_packed(&sum->latencies, &packed);
}

static int retire(struct worker *worker, void *context)
{
	struct load_waits *state = context;
	u32 number = (u32)(worker - worker->pass->workers);

	for (; state->waits.count; state->waits.count--) {
		struct load_wait *wait = vec_last(&state->waits);

		if (vec_add(&state->retired, { wait->site, number, state->bytes.size }))
			return -ENOMEM;
		pack_wait(wait, &state->bytes);
		state->numbers.items[wait->site] = 0;
		free_wait(wait);
	}
	return state->bytes.failed ? -ENOMEM : 0;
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
	const struct packed_wait *a = first, *b = second;

	return cmp_int(a->site, b->site);
}

static void free_state(void *context)
{
	struct load_waits *state = context;

	vec_for_each(wait, &state->waits)
		free_wait(wait);
	vec_free(&state->waits);
	vec_free(&state->numbers);
	vec_free(&state->retired);
	buffer_free(&state->bytes);
}

/* Retires every wait to the first worker's list, with its site in the profile. */
static int gather_waits(struct pass *pass, struct load_waits *states)
{
	for (u32 i = 0; i < pass->worker_count; i++) {
		if (retire(&pass->workers[i], &states[i]))
			return -ENOMEM;
		vec_for_each(wait, &states[i].retired) {
			wait->site = joined_site(&pass->workers[i], wait->site);
			if (i && vec_add(&states->retired, *wait))
				return -ENOMEM;
		}
	}
	vec_sort(&states->retired, compare_waits);
	return 0;
}

static int join(struct pass *pass, void *context)
{
	struct load_waits *states = context;
	int err = gather_waits(pass, states);

	for (u32 i = 0; !err && i < states->retired.count;) {
		struct load_wait sum = { .site = states->retired.items[i].site };

		for (;
		     !err && i < states->retired.count && states->retired.items[i].site == sum.site;
		     i++) {
			const struct packed_wait *wait = &states->retired.items[i];
			const struct buffer *bytes = &states[wait->worker].bytes;

			err = merge_wait(&sum, &pass->workers[wait->worker],
					 cursor_over(bytes->bytes + wait->offset,
						     bytes->size - wait->offset));
		}
		err = err ?: publish(pass->profile, &sum);
		free_wait(&sum);
	}
	return err;
}

const struct pass_analysis wait_analysis = {
	.parts = PROFILE_WAITS,
	.state_size = sizeof(struct load_waits),
	.take_batch = take_batch,
	.retire = retire,
	.join = join,
	.free = free_state,
};
