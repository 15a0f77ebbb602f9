// SPDX-License-Identifier: MIT
#include <math.h>

#include "analyze/occupancy.h"
#include "analyze/place.h"

#define RSRC1_VGPRS GENMASK(5, 0)
#define RSRC1_WGP_MODE BIT(29)
#define RSRC2_LDS_SIZE GENMASK(23, 15)

#define WAVE32 32
#define WAVE64 64
#define GFX9_SGPRS_PER_SIMD 800
#define CUS_PER_WGP 2
/* Each workgroup of more than one wave takes one of a compute unit's barriers. */
#define BARRIERS_PER_CU 16

const char *limiter_name(enum limiter limiter)
{
	static const char *const names[LIMITER_COUNT] = {
		[LIMITER_SLOTS] = "slots",	   [LIMITER_VGPRS] = "vgprs",
		[LIMITER_SGPRS] = "sgprs",	   [LIMITER_LDS] = "lds",
		[LIMITER_WORKGROUP] = "workgroup",
	};

	return names[limiter];
}

static u32 lds_granule(const struct target *target)
{
	return target->cdna == CDNA4 ? 1280 : 512;
}

/* An RDNA wave of 64 lanes takes two registers for each. */
static u32 register_halves(const struct target *target, u32 wave_size)
{
	return target_is_rdna(target) && wave_size == WAVE64 ? 2 : 1;
}

static u32 vgpr_limit(const struct target *target, const struct kernel_resources *resources)
{
	u32 halves = register_halves(target, resources->wave_size);
	u64 taken = round_up((u64)max(resources->allocated_vgprs, 1U) * halves,
			     target->vgpr_granule);

	return (u32)(target->vgprs_per_simd / taken);
}

/* Waves come in whole workgroups, of @group waves, to the @cus that share their LDS. */
static void find_next_wave(struct occupancy *occupancy, const struct target *target, u32 cus,
			   u64 group)
{
	const u32 *limits = occupancy->limits;
	u32 simds = cus * target_simds_per_cu(target);
	u64 groups = (u64)limits[occupancy->limiter] * simds / group + 1;
	u64 waves = DIV_ROUND_UP(groups * group, simds);
	struct next_wave next = { .waves = (u32)waves };

	occupancy->next = (struct next_wave){ 0 };
	occupancy->limiters = 0;
	if (waves > limits[LIMITER_SLOTS] || (group > 1 && groups > (u64)cus * BARRIERS_PER_CU)) {
		occupancy->limiters = BIT(occupancy->limiter == LIMITER_SLOTS ? LIMITER_SLOTS
									      : LIMITER_WORKGROUP);
		return;
	}
	for (enum limiter limiter = LIMITER_VGPRS; limiter <= LIMITER_LDS; limiter++)
		occupancy->limiters |= limits[limiter] < waves ? BIT(limiter) : 0;
	if (occupancy->limiters & BIT(LIMITER_VGPRS))
		next.vgprs = target->vgprs_per_simd / next.waves / target->vgpr_granule *
			     target->vgpr_granule /
			     register_halves(target, occupancy->resources.wave_size);
	if (occupancy->limiters & BIT(LIMITER_SGPRS))
		next.sgprs = GFX9_SGPRS_PER_SIMD / next.waves;
	if (occupancy->limiters & BIT(LIMITER_LDS))
		next.lds_bytes = (u32)(cus * target_lds_per_cu(target) / groups) /
				 lds_granule(target) * lds_granule(target);
	occupancy->next = next;
}

void occupancy_find_limits(struct occupancy *occupancy, const struct target *target)
{
	const struct kernel_resources *resources = &occupancy->resources;
	u32 cus = resources->wgp_mode ? CUS_PER_WGP : 1, simds = cus * target_simds_per_cu(target);
	u64 group = DIV_ROUND_UP((u64)resources->workgroup_size, resources->wave_size);
	u64 slots = target->waves_per_simd, groups;
	u32 *limits = occupancy->limits;

	for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
		limits[limiter] = target->waves_per_simd;
	limits[LIMITER_VGPRS] = min(vgpr_limit(target, resources), limits[LIMITER_VGPRS]);
	if (!target_is_rdna(target) && resources->sgprs)
		limits[LIMITER_SGPRS] = (u32)min(GFX9_SGPRS_PER_SIMD / resources->sgprs, slots);
	if (group && resources->lds_bytes) {
		groups = cus * target_lds_per_cu(target) /
			 round_up((u64)resources->lds_bytes, lds_granule(target));
		limits[LIMITER_LDS] = (u32)min(DIV_ROUND_UP(groups * group, simds), slots);
	}
	if (group > 1) {
		groups = min(limits[LIMITER_VGPRS], limits[LIMITER_SGPRS]) * simds / group;
		groups = min(groups, (u64)cus * BARRIERS_PER_CU);
		limits[LIMITER_WORKGROUP] = (u32)min(DIV_ROUND_UP(groups * group, simds), slots);
	}

	occupancy->limiter = LIMITER_SLOTS;
	for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
		if (limits[limiter] < limits[occupancy->limiter])
			occupancy->limiter = limiter;
	}
	find_next_wave(occupancy, target, cus, group ?: 1);
}

static void add_launch(struct occupancy *occupancy, const struct target *target,
		       const struct profile_dispatch *launch)
{
	struct kernel_resources *resources = &occupancy->resources;
	u32 lanes = launch->group_size[0] * launch->group_size[1] * launch->group_size[2];
	u32 lds = FIELD_GET(RSRC2_LDS_SIZE, launch->rsrc2) * lds_granule(target);

	resources->wave_size = launch->wave_size ?: resources->wave_size;
	resources->workgroup_size = lanes ?: resources->workgroup_size;
	if (lds > round_up((u64)resources->lds_bytes, lds_granule(target)))
		resources->lds_bytes = lds;
	if (occupancy->known || !launch->rsrc1)
		return;

	resources->vgprs = (FIELD_GET(RSRC1_VGPRS, launch->rsrc1) + 1) *
			   (target->cdna >= CDNA2 || resources->wave_size == WAVE32 ? 8 : 4);
	resources->allocated_vgprs = resources->vgprs;
	resources->wgp_mode = target_is_rdna(target) && (launch->rsrc1 & RSRC1_WGP_MODE);
	occupancy->known = occupancy->from_launch = true;
}

struct occupancy kernel_occupancy(const struct profile *profile, struct inspector *inspector,
				  u32 index)
{
	const struct capture *capture = profile->capture;
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	const struct target *target = code_target(capture, profile->code, kernel->entry);
	const struct kernel_resources *resources =
		kernel->symbol ? inspect_resources(inspector, kernel->entry) : NULL;
	struct occupancy occupancy = { .known = resources, .mean = NAN };

	if (resources)
		occupancy.resources = *resources;
	if (kernel->used_simd_cycles)
		occupancy.mean = (double)kernel->waves.cycles / (double)kernel->used_simd_cycles;
	/* Waves with no code may be those of many kernels, which one launch does not describe. */
	if (kernel->longest_dispatch != NO_INDEX && (kernel->symbol || kernel->dispatches == 1)) {
		const struct profile_dispatch launch = profile_longest_dispatch(profile, kernel);
		const struct device *device = window_device(capture,
							    &capture->windows.items[launch.window]);

		/* The registers' units, and the limits, differ within a generation. */
		if (!device->target_is_guess)
			target = device->target;
		if (target && (kernel->symbol || !device->target_is_guess))
			add_launch(&occupancy, target, &launch);
	}
	occupancy.known &= target != NULL;
	occupancy.target = occupancy.known || kernel->symbol ? target : NULL;
	if (!occupancy.known)
		return occupancy;
	if (!occupancy.resources.wave_size)
		occupancy.resources.wave_size = target_is_rdna(target) ? WAVE32 : WAVE64;
	occupancy_find_limits(&occupancy, target);
	return occupancy;
}

struct simd_count traced_engines_simds(const struct profile *profile,
				       const struct profile_kernel *kernel)
{
	const struct capture *capture = profile->capture;
	const struct device *device;
	u32 window, simds;

	if (!kernel->dispatches || kernel->longest_dispatch == NO_INDEX)
		return (struct simd_count){ 0 };
	window = profile_longest_dispatch(profile, kernel).window;
	device = window_device(capture, &capture->windows.items[window]);
	if (device->target_is_guess || !device->engines)
		return (struct simd_count){ 0 };
	/* By an engine's mean, since a trace's engine numbers need not be those of the masks. */
	simds = device_cu_count(device) / device->engines * target_simds_per_cu(device->target);
	return (struct simd_count){ profile->clock_map.windows[window].engines * simds,
				    device->facts_are_typical };
}

/* The clock may drift, so each step's mean is taken over its own cycles. */
static void add_stream(const struct profile *profile, u32 stream, double *waves, u32 steps)
{
	const struct clock_map *clock_map = &profile->clock_map;
	const struct stream_span *span = &clock_map->streams[stream];
	double step_ns = (double)clock_map->end_ns / steps;
	double last_ns = clock_map_ns(clock_map, stream, span->cycles);
	u64 from = 0;

	for (u32 i = (u32)fmin(fmax(span->begin_ns / step_ns, 0), steps);
	     i < steps && i * step_ns < last_ns; i++) {
		double end_ns = fmin((i + 1) * step_ns, last_ns);
		double covered = (end_ns - fmax(i * step_ns, span->begin_ns)) / step_ns;
		u64 to = max(min(clock_map_cycle(clock_map, stream, end_ns), span->cycles), (u64)1);

		/* A step may be shorter than a cycle. */
		from = min(from, to - 1);
		waves[i] += covered *
			    series_sum(&profile->alive[stream], (double)from, (double)to,
				       span->cycles) /
			    (double)(to - from);
		from = to;
	}
}

void occupancy_over_time(const struct profile *profile, double *waves, u32 steps)
{
	for (u32 i = 0; i < steps; i++)
		waves[i] = 0;
	for (u32 stream = 0; profile->clock_map.end_ns && stream < profile->capture->streams.count;
	     stream++) {
		if (profile->alive[stream].wave_cycles.count)
			add_stream(profile, stream, waves, steps);
	}
}
