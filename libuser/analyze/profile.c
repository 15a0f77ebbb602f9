// SPDX-License-Identifier: MIT
/* What can be asked of a finished profile. pass/pass.c builds it. */
#include "analyze/profile.h"

#include "analyze/index/index.h"

void profile_free(struct profile *profile)
{
	for (u32 i = 0; profile->alive && i < profile->capture->streams.count; i++)
		vec_free(&profile->alive[i].wave_cycles);
	index_free(profile->index);
	free(profile->alive);
	free(profile->summaries);
	free(profile->sample_zeros);
	calls_free(&profile->calls);
	clock_map_free(&profile->clock_map);
	vec_free(&profile->sites);
	vec_free(&profile->kernels);
	vec_free(&profile->reason_links);
	vec_free(&profile->blamed);
	vec_free(&profile->blames);
	vec_free(&profile->charges);
	vec_free(&profile->loops);
	vec_free(&profile->barriers);
	vec_free(&profile->waits);
	compact_free(&profile->dispatches);
	vec_free(&profile->processes);
	compact_free(&profile->regions);
	pool_free(&profile->pool);
	*profile = (struct profile){ 0 };
}

static struct share rest_of(const struct profile *profile, const struct profile_site *site)
{
	struct share rest = share_of(&site->cost);

	for_each_reason_link(link, &profile->reason_links, site->reasons)
		share_subtract(&rest, &link->share);
	return rest;
}

struct breakdown site_reasons(const struct profile *profile, const struct profile_site *site)
{
	struct breakdown reasons = { 0 };

	if (site->rest_reason != REASON_COUNT)
		reasons.of[site->rest_reason] = rest_of(profile, site);
	for_each_reason_link(link, &profile->reason_links, site->reasons)
		share_add(&reasons.of[link->reason], &link->share);
	return reasons;
}

struct share site_share(const struct profile *profile, const struct profile_site *site,
			enum reason reason)
{
	struct share share = { 0 };

	if (site->rest_reason == reason)
		share = rest_of(profile, site);
	for_each_reason_link(link, &profile->reason_links, site->reasons) {
		if (link->reason == reason)
			share_add(&share, &link->share);
	}
	return share;
}

enum reason site_main_reason(const struct profile *profile, const struct profile_site *site)
{
	struct breakdown reasons = site_reasons(profile, site);

	return breakdown_main_reason(&reasons);
}

struct profile_dispatch profile_longest_dispatch(const struct profile *profile,
						 const struct profile_kernel *kernel)
{
	if (kernel->longest_dispatch == NO_INDEX)
		return (struct profile_dispatch){ 0 };
	return compact_get(&profile->dispatches, kernel->longest_dispatch);
}

enum bucket barrier_late_state(const struct profile_barrier *barrier)
{
	enum bucket most = BUCKET_COUNT;

	for (enum bucket state = 0; state < BUCKET_COUNT; state++) {
		if (barrier->states[state] > (most == BUCKET_COUNT ? 0 : barrier->states[most]))
			most = state;
	}
	return most;
}

struct mean_clock profile_mean_clock(const struct profile *profile, enum clock_basis worst)
{
	enum clock_basis basis = CLOCK_MEASURED;
	double cycles = 0, seconds = 0;

	for (u32 i = 0; i < profile->capture->streams.count; i++) {
		const struct stream_clock *clock = &profile->clock_map.streams[i].clock;

		if (clock->basis > worst || !profile->summaries[i].waves)
			continue;
		basis = max(basis, clock->basis);
		cycles += (double)profile->summaries[i].cycles;
		seconds += (double)profile->summaries[i].cycles /
			   profile->clock_map.windows[profile->capture->streams.items[i].window]
				   .shader_hz;
	}
	return (struct mean_clock){ cycles / seconds, basis };
}
