// SPDX-License-Identifier: MIT
/* What can be asked of a finished profile. pass/pass.c builds it. */
#include "analyze/profile.h"

void profile_free(struct profile *profile)
{
	for (u32 i = 0; profile->alive && i < profile->capture->streams.count; i++)
		vec_free(&profile->alive[i].wave_cycles);
	free(profile->alive);
	free(profile->summaries);
	free(profile->sample_zeros);
	clock_map_free(&profile->clock_map);
	vec_free(&profile->sites);
	vec_free(&profile->kernels);
	vec_free(&profile->blames);
	vec_free(&profile->dispatches);
	vec_free(&profile->processes);
	vec_free(&profile->regions);
	pool_free(&profile->pool);
	*profile = (struct profile){ 0 };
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
		seconds += (double)profile->summaries[i].cycles / clock->shader_hz;
	}
	return (struct mean_clock){ cycles / seconds, basis };
}

struct ranking {
	const char *items;
	size_t item_size;
};

static int compare_ranks(const void *first, const void *second, void *context)
{
	const struct ranking *ranking = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	return cost_compare((const void *)(ranking->items + a * ranking->item_size),
			    (const void *)(ranking->items + b * ranking->item_size))
		       ?: cmp_int(a, b);
}

u32 *rank_costs(const void *items, u32 count, size_t item_size, size_t cost_offset)
{
	u32 *order = calloc((size_t)count + 1, sizeof(*order));
	struct ranking ranking;

	if (!order || !count)
		return order;
	for (u32 i = 0; i < count; i++)
		order[i] = i;
	ranking = (struct ranking){ (const char *)items + cost_offset, item_size };
	qsort_r(order, count, sizeof(*order), compare_ranks, &ranking);
	return order;
}
