// SPDX-License-Identifier: MIT
/* Measures each pair of kernels, and gives it a verdict. */
#include <string.h>

#include "analyze/diff/diff.h"
#include "analyze/diff/launches.h"

/* A kernel with less of the samples than this may be missed by chance. */
#define STRAY_PERCENT 1.0

/* One kernel's dispatches on one side, in the program's order. */
struct dispatch_list {
	VEC(u32) dispatches;
};

/* What is measured of a side, before it is compared. */
struct measures {
	struct timed_launches cycles[SIDES], ns[SIDES];
	struct repeats engines[SIDES];
	double matrix_cycles[SIDES], bytes[SIDES];
	u64 samples[SIDES];
	u32 runs[SIDES];
};

/* The instructions that an engine ran. A launch with no traced wave is taken to be typical. */
static double launch_size(const struct profile_kernel *kernel,
			  const struct profile_dispatch *dispatch, double engines)
{
	double path = dispatch->waves.traced
			      ? (double)dispatch->cost.hits / (double)dispatch->waves.traced
			      : (double)kernel->cost.hits / (double)kernel->waves.traced;

	return fmax(path, 1) * (double)dispatch->waves.seen / engines;
}

static double traced_bytes(const struct profile *profile, const struct profile_kernel *kernel)
{
	double bytes = 0;

	if (!kernel->dispatches)
		return NAN;
	for (u32 i = 0; i < kernel->site_count; i++) {
		const struct profile_site *site = &profile->sites.items[kernel->first_site + i];

		if (site->insn.class != INSN_LDS)
			bytes += (double)site->cost.hits * site->insn.access_bytes;
	}
	return bytes * profile_longest_dispatch(profile, kernel).wave_size;
}

/* From what the traced waves of each side did. */
static struct estimate estimate_work(const struct diff *diff, const struct diff_kernel *pair,
				     const double traced[SIDES])
{
	double seen[SIDES];
	struct estimate work;

	for (enum side side = 0; side < SIDES; side++) {
		const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

		seen[side] = kernel && kernel->entry.object != NO_INDEX
				     ? traced[side] / (double)kernel->waves.traced *
					       pair->waves[side]
				     : NAN;
	}
	work = estimate_from(seen[BEFORE] / diff->engines[BEFORE],
			     seen[AFTER] / diff->engines[AFTER], NAN, 0);
	memcpy(work.mean, seen, sizeof(seen));
	return work;
}

static int measure_side(const struct diff *diff, struct diff_kernel *pair, enum side side,
			const struct dispatch_list *lists, struct measures *measures)
{
	const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

	measures->runs[side] = diff_runs(diff, side);
	pair->waves[side] = NAN;
	if (!kernel)
		return 0;
	measures->matrix_cycles[side] = (double)kernel->matrix_cycles;
	measures->bytes[side] = traced_bytes(diff->profiles[side], kernel);
	measures->samples[side] = kernel->cost.samples;
	pair->waves[side] = (double)kernel->waves.seen / kernel->dispatches;
	vec_for_each(index, &lists[pair->kernel[side]].dispatches) {
		struct profile_dispatch dispatch = compact_get(&diff->profiles[side]->dispatches,
							       *index);
		double size = launch_size(kernel, &dispatch, diff->engines[side]);
		u32 order = measures->cycles[side].launches.count;

		measures->engines[side].count += dispatch.engines;
		measures->engines[side].sum += dispatch.engine_means;
		measures->engines[side].squares += dispatch.engine_squares;
		if (vec_add(&measures->cycles[side].launches,
			    (struct timed_launch){ (double)dispatch.cycles, size, order }) ||
		    vec_add(&measures->ns[side].launches,
			    (struct timed_launch){ (double)dispatch.duration_ns, size, order }))
			return -ENOMEM;
	}
	return 0;
}

/* The number of launches is exact, so the total is as uncertain as the time of one. */
static struct estimate estimate_total(const struct diff *diff, const struct diff_kernel *pair)
{
	double totals[SIDES];

	for (enum side side = 0; side < SIDES; side++) {
		const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

		totals[side] = kernel && kernel->dispatches
				       ? (double)kernel->dispatch_cycles / diff_runs(diff, side)
				       : NAN;
	}
	return estimate_like(&pair->cycles, totals[BEFORE], totals[AFTER]);
}

/* Then equal counts are one recording read twice, in which chance has no part. */
static bool samples_began_together(const struct diff *diff)
{
	const struct profile *before = diff->profiles[BEFORE], *after = diff->profiles[AFTER];

	return before->samples.valid && after->samples.valid &&
	       before->sample_zeros[0] == after->sample_zeros[0];
}

static int measure(const struct diff *diff, struct diff_kernel *pair,
		   struct dispatch_list *const lists[SIDES])
{
	struct measures measures = { 0 };
	int err = measure_side(diff, pair, BEFORE, lists[BEFORE], &measures)
			  ?: measure_side(diff, pair, AFTER, lists[AFTER], &measures);

	pair->cycles = estimate_launches(measures.cycles);
	pair->duration_ns = estimate_launches(measures.ns);
	pair->total = estimate_total(diff, pair);
	pair->matrix_cycles = estimate_work(diff, pair, measures.matrix_cycles);
	pair->bytes = estimate_work(diff, pair, measures.bytes);
	pair->wave_cycles = estimate_means(measures.engines);
	pair->samples = estimate_counts(measures.samples, measures.runs);
	if (pair->samples.change == 0 && samples_began_together(diff))
		pair->samples.noise = 0;
	pair->by_samples = isnan(pair->waves[BEFORE] + pair->waves[AFTER]) &&
			   diff->profiles[BEFORE]->samples.valid &&
			   diff->profiles[AFTER]->samples.valid &&
			   measures.samples[BEFORE] + measures.samples[AFTER];
	for (enum side side = 0; side < SIDES; side++) {
		vec_free(&measures.cycles[side].launches);
		vec_free(&measures.ns[side].launches);
	}
	return err;
}

static enum diff_verdict verdict_of(const struct estimate *estimate)
{
	if (isnan(estimate->change))
		return DIFF_INCOMPARABLE;
	if (estimate->change == 0)
		return DIFF_SAME;
	if (fabs(estimate->change) <= estimate->noise)
		return DIFF_NOISE;
	return estimate->change > 0 ? DIFF_SLOWER : DIFF_FASTER;
}

static enum diff_verdict judge(const struct diff *diff, const struct diff_kernel *pair)
{
	bool traced = diff->profiles[BEFORE]->waves.seen && diff->profiles[AFTER]->waves.seen;
	enum diff_verdict verdict = verdict_of(diff_measure(pair));

	if (!pair->by_samples && traced && isnan(pair->waves[BEFORE]) && isnan(pair->waves[AFTER]))
		return DIFF_CALLED;
	if (pair->kernel[BEFORE] == NO_INDEX || pair->kernel[AFTER] == NO_INDEX)
		return pair->kernel[BEFORE] == NO_INDEX ? DIFF_ADDED : DIFF_REMOVED;
	/* Verdicts are in the order of their gravity. */
	if (!pair->by_samples)
		verdict = min(verdict, verdict_of(&pair->total));
	return verdict != DIFF_SAME && diff_lacks_code(diff, pair) ? DIFF_INCOMPARABLE : verdict;
}

bool diff_is_stray(const struct diff *diff, const struct diff_kernel *pair)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

		if (kernel && (kernel->dispatches ||
			       percent_of(kernel->cost.samples,
					  diff->profiles[side]->total.samples) >= STRAY_PERCENT))
			return false;
	}
	return true;
}

/* For each kernel of @profile. Sets *@failed without memory. */
static struct dispatch_list *list_dispatches(const struct profile *profile, bool *failed)
{
	struct dispatch_list *lists = calloc((size_t)profile->kernels.count + 1, sizeof(*lists));
	u32 index = 0;

	*failed |= !lists;
	compact_for_each(dispatch, &profile->dispatches) {
		if (!*failed && dispatch->waves.seen)
			*failed = vec_add(&lists[dispatch->kernel].dispatches, index);
		index++;
	}
	return lists;
}

static double engines_traced(const struct capture *capture)
{
	double windows = 0;

	vec_for_each(stream, &capture->streams)
		windows += stream == capture->streams.items || stream[-1].window != stream->window;
	return capture->streams.count / windows;
}

int diff_measure_all(struct diff *diff)
{
	struct dispatch_list *lists[SIDES];
	bool failed = false;

	for (enum side side = 0; side < SIDES; side++) {
		diff->engines[side] = engines_traced(diff->profiles[side]->capture);
		lists[side] = list_dispatches(diff->profiles[side], &failed);
	}
	vec_for_each(pair, &diff->kernels) {
		failed = failed || measure(diff, pair, lists);
		pair->verdict = judge(diff, pair);
	}
	for (enum side side = 0; side < SIDES; side++) {
		for (u32 i = 0; lists[side] && i < diff->profiles[side]->kernels.count; i++)
			vec_free(&lists[side][i].dispatches);
		free(lists[side]);
	}
	return failed ? -ENOMEM : 0;
}
