// SPDX-License-Identifier: MIT
/* Joins what each engine and sample set saw into dispatches, and sums those by kernel and process. */
#include <math.h>

#include "analyze/pass/pass.h"

/* A busy GPU's clock drifts by less than this from one launch to the next. */
#define SAME_CLOCK_RATIO 1.25

struct joiner {
	struct profile *profile;
	struct serial_map traced, sampled;
	struct map process_index;
};

static struct profile_dispatch *dispatch_of_part(struct joiner *joiner, u32 stream,
						 const struct stream_dispatch *part)
{
	struct profile *profile = joiner->profile;
	u32 window = profile->capture->streams.items[stream].window;
	bool numbered = part->index != NO_INDEX;
	const u32 *group = part->launch.group_size;
	struct profile_dispatch new = {
		.numbered = numbered,
		.number = numbered ? profile->clock_map.windows[window].first_dispatch + part->index
				   : 0,
		.origin = profile->capture->windows.items[window].origin,
		.device = profile->capture->windows.items[window].device,
		.window = window,
		.process = part->process,
		.kernel = profile_find_kernel(profile, part->kernel),
		.begin_ns = UINT64_MAX,
		.group_size = { group[0], group[1], group[2] },
		.rsrc1 = part->launch.rsrc1,
		.rsrc2 = part->launch.rsrc2,
		.wave_size = part->wave_size,
		.me = part->launch.me,
		.pipe = part->launch.pipe,
	};
	struct serial_key key = { (u64)window << 1 | numbered, numbered ? part->index : part->event,
				  new.kernel };

	return serial_item(&profile->dispatches, &joiner->traced, key, new);
}

/* Adds what one engine saw of a dispatch. */
static int add_part(struct joiner *joiner, u32 stream, const struct stream_dispatch *part)
{
	struct profile *profile = joiner->profile;
	struct profile_dispatch *dispatch = dispatch_of_part(joiner, stream, part);
	double begin = clock_map_ns(&profile->clock_map, stream, part->begin);
	double end = clock_map_ns(&profile->clock_map, stream, part->end), mean;
	struct profile_kernel *kernel;

	if (!dispatch)
		return -ENOMEM;
	cost_add(&dispatch->cost, &part->cost);
	wave_sums_add(&dispatch->waves, &part->waves);
	dispatch->cycles = max(dispatch->cycles, part->end - part->begin);
	dispatch->duration_ns = max(dispatch->duration_ns, whole_ns(end - begin));
	dispatch->begin_ns = min(dispatch->begin_ns, whole_ns(begin));
	dispatch->basis = max(dispatch->basis, profile->clock_map.streams[stream].clock.basis);
	if (!part->waves.seen)
		return 0;

	mean = (double)part->waves.cycles / (double)part->waves.seen;
	dispatch->engines++;
	dispatch->simds += part->simds;
	dispatch->engine_means += mean;
	dispatch->engine_squares += mean * mean;

	kernel = &profile->kernels.items[dispatch->kernel];
	kernel->traced_simd_cycles += part->traced_simd_cycles;
	kernel->used_simd_cycles += (part->end - part->begin) * part->simds;
	kernel->peak_waves = max(kernel->peak_waves, (u32)part->peak_waves);
	kernel->fill.cycles += part->fill.cycles;
	kernel->fill.occupied_cycles += part->fill.occupied_cycles;
	kernel->fill.tail_cycles += part->fill.tail_cycles;
	kernel->topdown.cycles += part->topdown_cycles;
	return 0;
}

/* A sample may lie in a called function, so a dispatch is named by the first code seen in it. */
static int add_samples(struct joiner *joiner, const struct sample_set *set,
		       const struct sample_group *group)
{
	u32 origin = set->origin;
	struct profile_dispatch *dispatch, new = {
		.numbered = group->has_dispatch,
		.number = group->dispatch,
		.origin = origin,
		.device = set->device,
		.window = NO_INDEX,
		.process = group->process,
		.kernel = profile_find_kernel(joiner->profile, group->kernel),
		.begin_ns = group->first_ns,
	};
	struct serial_key key = { (u64)origin << 32 | group->process,
				  group->has_dispatch ? group->dispatch : new.kernel,
				  (u64)group->doorbell << 1 | group->has_dispatch };
	u64 end;

	dispatch = serial_item(&joiner->profile->dispatches, &joiner->sampled, key, new);
	if (!dispatch)
		return -ENOMEM;
	cost_add(&dispatch->cost, &group->cost);
	end = max(dispatch->begin_ns + dispatch->duration_ns, group->last_ns);
	dispatch->begin_ns = min(dispatch->begin_ns, group->first_ns);
	dispatch->duration_ns = end - dispatch->begin_ns;
	return 0;
}

static int compare_dispatches(const void *first, const void *second)
{
	const struct profile_dispatch *a = first, *b = second;

	if (a->origin != b->origin || a->window != b->window)
		return cmp_int(a->origin, b->origin) ?: cmp_int(a->window, b->window);
	if (a->numbered != b->numbered || a->number != b->number)
		return cmp_int(b->numbered, a->numbered) ?: cmp_int(a->number, b->number);
	return cmp_int(a->begin_ns, b->begin_ns) ?: cmp_int(a->kernel, b->kernel);
}

static int add_to_process(struct joiner *joiner, const struct profile_dispatch *dispatch)
{
	struct profile_process *sum = map_item(&joiner->profile->processes, &joiner->process_index,
					       dispatch->process, 0,
					       { .process = dispatch->process });

	if (!sum)
		return -ENOMEM;
	cost_add(&sum->cost, &dispatch->cost);
	wave_sums_add(&sum->waves, &dispatch->waves);
	return 0;
}

static void add_to_kernel(struct profile *profile, const struct profile_dispatch *dispatch,
			  u32 index)
{
	struct profile_kernel *kernel = &profile->kernels.items[dispatch->kernel];

	if (!dispatch->waves.seen)
		return;
	wave_sums_add(&profile->waves, &dispatch->waves);
	wave_sums_add(&kernel->waves, &dispatch->waves);
	kernel->dispatches++;
	kernel->simds = max(kernel->simds, dispatch->simds);
	kernel->dispatch_cycles += dispatch->cycles;
	kernel->dispatch_ns += dispatch->duration_ns;
	if (kernel->longest_dispatch == NO_INDEX || kernel->longest_cycles < dispatch->cycles) {
		kernel->longest_dispatch = index;
		kernel->longest_cycles = dispatch->cycles;
	}
}

/* Cycles are exact, so they are the measure of time unless the windows' clocks differ. */
static void share_out_time(struct profile *profile)
{
	double slowest = INFINITY, fastest = 0;
	u64 cycles = 0, ns = 0;

	compact_for_each(dispatch, &profile->dispatches) {
		if (!dispatch->waves.seen)
			continue;
		slowest = fmin(slowest, profile->clock_map.windows[dispatch->window].shader_hz);
		fastest = fmax(fastest, profile->clock_map.windows[dispatch->window].shader_hz);
		cycles += dispatch->cycles;
		ns += dispatch->duration_ns;
	}
	vec_for_each(kernel, &profile->kernels)
		kernel->time_percent = fastest > SAME_CLOCK_RATIO * slowest
					       ? percent_of(kernel->dispatch_ns, ns)
					       : percent_of(kernel->dispatch_cycles, cycles);
}

/* What has been joined is freed at once, to make room for the result. */
static int gather_dispatches(struct joiner *joiner, struct pass *pass)
{
	const struct capture *capture = joiner->profile->capture;

	for (u32 stream = 0; stream < capture->streams.count; stream++) {
		compact_for_each(part, &pass->streams[stream].dispatches) {
			if (dispatch_counts(part) && add_part(joiner, stream, part))
				return -ENOMEM;
		}
		compact_free(&pass->streams[stream].dispatches);
	}
	for (u32 set = 0; set < capture->sample_sets.count; set++) {
		compact_for_each(group, &pass->sets[set].groups) {
			if (add_samples(joiner, &capture->sample_sets.items[set], group))
				return -ENOMEM;
		}
		compact_free(&pass->sets[set].groups);
	}
	return 0;
}

int join_dispatches(struct pass *pass)
{
	struct profile *profile = pass->profile;
	struct joiner joiner = { .profile = profile };
	int err = gather_dispatches(&joiner, pass);
	u32 index = 0;

	serial_map_free(&joiner.traced);
	serial_map_free(&joiner.sampled);
	if (err || compact_sort(&profile->dispatches, compare_dispatches))
		return -ENOMEM;
	compact_for_each(dispatch, &profile->dispatches) {
		add_to_kernel(profile, dispatch, index++);
		err = err ?: add_to_process(&joiner, dispatch);
	}
	map_free(&joiner.process_index);
	share_out_time(profile);
	return err;
}
