// SPDX-License-Identifier: MIT
/* Where to open: the stretches that tell most about each kernel, from the index's examples. */
#include "analyze/place.h"
#include "timeline/inside.h"
#include "view/caveat.h"
#include "view/views.h"

/* A kernel whose loops take less of its waves' lives is better shown by a whole wave. */
#define LEAST_LOOP_PERCENT 25

/* A slowest trip that is nearer to the median shows nothing new. */
#define SLOW_TRIP_RATIO 1.5

#define HEAVIEST UINT64_MAX

u32 main_loop_of(const struct profile *profile, u32 kernel)
{
	for_each_of_kernel(loop, &profile->loops, kernel)
		return vec_index(&profile->loops, loop);
	return NO_INDEX;
}

static u64 distance(u64 a, u64 b)
{
	return max(a, b) - min(a, b);
}

/* The one nearest to @weight; at any address if @address is NULL. NULL if there is none. */
static const struct example *find_example(const struct profile *profile, u32 kernel,
					  enum example_kind kind,
					  const struct code_address *address, u64 weight)
{
	const struct example *best = NULL;

	for_each_of_kernel(example, &profile->index->examples, kernel) {
		if (example->kind == kind &&
		    (!address || !address_compare(example->address, *address)) &&
		    (!best || distance(example->weight, weight) < distance(best->weight, weight)))
			best = example;
	}
	return best;
}

static const struct example *find_trip(const struct profile *profile,
				       const struct profile_loop *loop, u64 cycles)
{
	return find_example(profile, loop->kernel, EXAMPLE_TRIP,
			    &profile->sites.items[loop->head].address, cycles);
}

/* Waves that meet at barriers are shown together; others compete for their SIMD. */
static struct timeline_place place_of(const struct profile *profile, const struct example *example,
				      u32 loop)
{
	bool meets = profile->kernels.items[example->kernel].barriers.episodes;

	return (struct timeline_place){ .stream = example->stream,
					.begin = example->begin,
					.end = example->end,
					.scope = meets ? SCOPE_WORKGROUP : SCOPE_SIMD,
					.wave = example->serial,
					.simd = example->simd,
					.loop = loop };
}

bool timeline_place_of_loop(const struct timeline *timeline, u32 index,
			    struct timeline_place *place)
{
	const struct profile_loop *loop = &timeline->profile->loops.items[index];
	const struct example *trip = find_trip(timeline->profile, loop, loop->median_cycles);

	if (trip)
		*place = place_of(timeline->profile, trip, index);
	return trip;
}

static int add_highlight(struct timeline *timeline, const struct example *example,
			 enum highlight_kind kind)
{
	static const char *const titles[] = {
		[HIGHLIGHT_MEDIAN_TRIP] = "the median trip of the loop",
		[HIGHLIGHT_SLOWEST_TRIP] = "the slowest trip of the loop",
		[HIGHLIGHT_BARRIER] = "the longest wait for a late wave, at the barrier",
		[HIGHLIGHT_WAVE] = "the life of a typical wave",
	};
	struct timeline_highlight new = { .kind = kind, .title = titles[kind] };

	if (!example)
		return 0;
	new.kernel = example->kernel;
	new.place = place_of(timeline->profile, example,
			     main_loop_of(timeline->profile, example->kernel));
	if (kind == HIGHLIGHT_BARRIER) {
		/* Some time on each side shows how the waves drifted apart. */
		u64 margin = (example->end - example->begin) / 4;

		new.place.begin -= min(margin, new.place.begin);
		new.place.end += margin;
	}
	if (kind != HIGHLIGHT_WAVE)
		new.title = pool_printf(&timeline->pool, "%s at %#" PRIx64, new.title,
					example->address.vaddr);
	return new.title ? vec_add(&timeline->highlights, new) : -ENOMEM;
}

/* Adds the kernel's first highlight, or else its others. */
static int add_kernel(struct timeline *timeline, const struct profile_kernel *kernel, bool first)
{
	const struct profile *profile = timeline->profile;
	const struct wave_sums *waves = &kernel->waves;
	u32 index = vec_index(&profile->kernels, kernel), main = main_loop_of(profile, index);
	const struct profile_loop *loop = main == NO_INDEX ? NULL : &profile->loops.items[main];
	const struct example *median = loop ? find_trip(profile, loop, loop->median_cycles) : NULL;
	const struct example *slowest = loop ? find_trip(profile, loop, HEAVIEST) : NULL;
	const struct example *wave =
		find_example(profile, index, EXAMPLE_WAVE, NULL,
			     waves->traced_cycles / max(waves->traced, (u64)1));
	bool trip_leads = median &&
			  (profile->filter.by_time ||
			   percent_of(loop->cycles, waves->traced_cycles) >= LEAST_LOOP_PERCENT);
	int err = first == trip_leads ? add_highlight(timeline, median, HIGHLIGHT_MEDIAN_TRIP)
				      : add_highlight(timeline, wave, HIGHLIGHT_WAVE);

	if (err || first)
		return err;
	if (slowest && (double)slowest->weight < SLOW_TRIP_RATIO * (double)loop->median_cycles)
		slowest = NULL;
	return add_highlight(timeline,
			     find_example(profile, index, EXAMPLE_BARRIER, NULL, HEAVIEST),
			     HIGHLIGHT_BARRIER)
		       ?: add_highlight(timeline, slowest, HIGHLIGHT_SLOWEST_TRIP);
}

static const char *why_no_stretch(const struct analysis *analysis)
{
	const struct health *health = &analysis->health;

	if (health->trace.summed_insns && !health->trace.rows)
		return "the input has only totals for each instruction, and no times; give the .att "
		       "files or the whole ui_output folder of that run";
	if (!analysis->profile.capture->streams.count && health->valid_samples)
		return "PC samples do not follow a wave through time; record a thread trace, as "
		       "'sqtrace record -- COMMAND' does";
	return why_no_cost(analysis);
}

int choose_highlights(struct timeline *timeline)
{
	struct view kernels;
	int err = view_open(&kernels, &kernel_view,
			    &(struct view_request){ .analysis = timeline->analysis });

	for (u32 round = 0; !err && round < 2; round++) {
		vec_for_each(kernel, &kernels.rows) {
			if (!err && add_kernel(timeline, *kernel, !round))
				err = diag_no_memory(timeline->analysis->diag);
		}
	}
	if (!timeline->highlights.count)
		timeline->why_no_stretch = why_no_stretch(timeline->analysis);
	return view_close(&kernels, err);
}
