// SPDX-License-Identifier: MIT
/* Sums one set of PC samples. */
#include "analyze/pass/pass.h"
#include "base/progress.h"

struct sample_pass {
	struct pass *pass;
	struct site_sums *site_sums;
	struct set_sums *sums;
	u32 set;
	struct serial_map group_index;
	struct diag *diag;
};

static int keep_earliest_sample(void *earliest, const struct sample *sample)
{
	if (sample->valid)
		keep_earliest(earliest, sample->time);
	return 0;
}

/* Where no set says when it began, time starts at the origin's first sample. */
int pass_find_sample_zeros(struct pass *pass, struct diag *diag)
{
	struct profile *profile = pass->profile;
	const struct capture *capture = profile->capture;

	profile->sample_zeros = clock_map_host_zeros(capture);
	if (!profile->sample_zeros)
		return diag_no_memory(diag);
	if (!(pass->parts & PROFILE_WAVES) && !pass->request->filter.by_time)
		return 0;

	vec_for_each(set, &capture->sample_sets) {
		struct diag silent = { 0 };

		if (!set->begin_time &&
		    sample_for_each(capture, profile->code, vec_index(&capture->sample_sets, set),
				    keep_earliest_sample, &profile->sample_zeros[set->origin],
				    &silent) == -ENOMEM)
			return diag_no_memory(diag);
	}
	return 0;
}

static u64 sample_ns(const struct profile *profile, u32 set, const struct sample *sample)
{
	u64 zero = profile->sample_zeros[profile->capture->sample_sets.items[set].origin];

	return sample->time - min(sample->time, zero);
}

bool profile_selects_sample(const struct profile *profile, u32 set, const struct sample *sample)
{
	const struct profile_filter *filter = &profile->filter;
	u64 ns = sample_ns(profile, set, sample);

	if (filter->by_time && (!sample->time || ns < filter->begin_ns || ns >= filter->end_ns))
		return false;
	return profile_selects_process(profile, sample->process) &&
	       profile_selects_dispatch(profile, sample->fields & SAMPLE_HAS_DISPATCH,
					sample->dispatch);
}

static int add_to_group(struct sample_pass *state, const struct sample *sample,
			struct code_address kernel, const struct cost *cost)
{
	struct sample_group new = {
		.process = sample->process,
		.has_dispatch = sample->fields & SAMPLE_HAS_DISPATCH,
		.dispatch = sample->fields & SAMPLE_HAS_DISPATCH ? sample->dispatch : 0,
		.doorbell = sample->fields & SAMPLE_HAS_DOORBELL ? sample->doorbell : 0,
		.kernel = kernel,
		.first_ns = UINT64_MAX,
	};
	const u64 others[] = { new.has_dispatch, new.doorbell, kernel.object, kernel.vaddr };
	struct serial_key key = { new.process, new.dispatch,
				  hash_bytes(others, sizeof(others)).low };
	struct sample_group *group = serial_item(&state->sums->groups, &state->group_index, key,
						 new);
	u64 ns = sample_ns(state->pass->profile, state->set, sample);

	if (!group)
		return -ENOMEM;
	cost_add(&group->cost, cost);
	group->first_ns = min(group->first_ns, ns);
	group->last_ns = max(group->last_ns, ns);
	return 0;
}

static int add_sample(void *context, const struct sample *sample)
{
	struct sample_pass *state = context;
	bool has_reason = sample->fields & SAMPLE_HAS_ISSUE;
	struct cost cost = { .samples = 1, .issued = has_reason && sample->issued };
	struct site_sum *site;
	u32 index;

	if (!sample->valid) {
		state->sums->samples.invalid++;
		return 0;
	}
	state->sums->samples.valid++;
	if (!profile_selects_sample(state->pass->profile, state->set, sample))
		return 0;
	index = site_sums_examine(state->site_sums, sample->address);
	if (index == NO_INDEX)
		return diag_no_memory(state->diag);
	site = &state->site_sums->sites.items[index];
	if (!site->selected)
		return 0;

	if (site_sums_count(state->site_sums, index, &cost))
		return diag_no_memory(state->diag);
	state->sums->samples.with_reason += has_reason;
	if ((state->pass->parts & PROFILE_WAVES) &&
	    add_to_group(state, sample, site->kernel, &cost))
		return diag_no_memory(state->diag);
	if ((state->pass->parts & PROFILE_REASONS) &&
	    explain_sample(state->site_sums, index, sample))
		return diag_no_memory(state->diag);
	return 0;
}

int pass_sum_samples(struct pass *pass, struct worker *worker, u32 set, struct diag *diag)
{
	const struct profile *profile = pass->profile;
	const struct sample_set *samples = &profile->capture->sample_sets.items[set];
	struct sample_pass state = {
		.pass = pass,
		.site_sums = &worker->site_sums,
		.sums = &pass->sets[set],
		.set = set,
		.diag = diag,
	};
	int result = sample_for_each(profile->capture, profile->code, set, add_sample, &state,
				     diag);

	serial_map_free(&state.group_index);
	progress_count(TALLY_DECODED, samples->source.size);
	return compact_seal(&state.sums->groups) ? diag_no_memory(diag) : result;
}
