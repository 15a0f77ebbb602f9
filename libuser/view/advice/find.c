// SPDX-License-Identifier: MIT
/* Finds a kernel's opportunities and ranks them. text.c puts them in words. */
#include "analyze/place.h"
#include "view/advice/advice.h"

#define LEAST_GAIN_PERCENT 3
/* Every wave must start, and the waves of any launch end a little apart. */
#define LEAST_STARTUP_PERCENT 10
#define LEAST_TAIL_PERCENT 5
/* Engines differ by a compute unit or so, and products of one target by more. */
#define LEAST_UNUSED_PERCENT 25
#define LEAST_UNUSED_PERCENT_IF_TYPICAL 50
#define LEAST_UNTIMED_PERCENT 10
#define MAIN_LOOP_PERCENT 25

const struct profile_loop *main_loop(const struct profile *profile, u32 kernel)
{
	const struct profile_loop *main = NULL;

	/* Longest first, so an inner loop that holds most of an outer one's time comes after it. */
	for_each_of_kernel(loop, &profile->loops, kernel) {
		if (main ? loop->head > main->head && loop->latch <= main->latch &&
				    2 * loop->cycles > main->cycles
			 : percent_of(loop->cycles,
				      profile->kernels.items[kernel].waves.traced_cycles) >=
				    MAIN_LOOP_PERCENT)
			main = loop;
	}
	return main;
}

const struct profile_wait *wait_at(const struct profile *profile, u32 site)
{
	vec_for_each_with(wait, &profile->waits, site, site)
		return wait;
	return NULL;
}

struct wait_effect effect_at(const struct profile *profile, u32 site)
{
	struct wait_effect effect = { 0 };
	struct insn insn;

	if (site != NO_INDEX && profile->sites.items[site].address.object != NO_INDEX)
		code_insn(profile->capture, profile->code, profile->sites.items[site].address,
			  &insn, &effect);
	return effect;
}

/* The access that the wait at @site was mostly for; @site itself if it is no such wait. */
static u32 awaited_site(const struct profile *profile, u32 site)
{
	u32 count = 0;
	const struct profile_blame *blames = site == NO_INDEX
						     ? NULL
						     : profile_blame_of(profile, site, &count);

	return count ? blames->access : site;
}

static u64 cycles_in_loop(const struct profile *profile, const struct profile_loop *loop,
			  enum bucket bucket)
{
	u64 cycles = 0;

	for_each_of_kernel(charge, &profile->charges, loop->kernel) {
		if (charge->bucket == bucket && charge->site >= loop->head &&
		    charge->site <= loop->latch)
			cycles += charge->cycles;
	}
	return cycles;
}

static struct opportunity group_opportunity(const struct profile *profile, u32 kernel,
					    enum bound group)
{
	const struct topdown *topdown = &profile->kernels.items[kernel].topdown;
	const struct profile_loop *loop = main_loop(profile, kernel);
	const struct profile_wait *wait;
	struct opportunity found = {
		.kernel = kernel,
		.group = group,
		.percent = percent_of(topdown_bound_cycles(topdown, group), topdown->cycles),
		.charged = NO_INDEX,
	};
	u64 most = 0;

	for (enum bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
		if (bucket_info(bucket)->bound == group && topdown->buckets[bucket] > most) {
			most = topdown->buckets[bucket];
			found.bucket = bucket;
		}
	}
	found.charged = bucket_main_site(profile, kernel, found.bucket);
	wait = found.bucket == BUCKET_WAIT_MEMORY ? wait_at(profile, found.charged) : NULL;
	found.site = wait ? wait->load : awaited_site(profile, found.charged);
	/* No one instruction makes an ALU busy, so the place to look is the loop. */
	if (loop && (found.bucket <= BUCKET_VALU || found.bucket == BUCKET_SCALAR) &&
	    2 * cycles_in_loop(profile, loop, found.bucket) > most) {
		found.loop = loop;
		found.site = loop->head;
	}
	if (group == BOUND_STARTUP && found.percent < LEAST_STARTUP_PERCENT)
		found.percent = 0;
	return found;
}

/* From the waves of all SIMDs, of which the top-down sees only the few that were traced. */
static struct opportunity fill_opportunity(const struct profile *profile, u32 index)
{
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	struct simd_count there = traced_engines_simds(profile, kernel);
	double unused = percent_of(there.simds - min(kernel->simds, there.simds), there.simds);
	double tail = percent_of(min(kernel->fill.tail_cycles, kernel->fill.cycles),
				 kernel->fill.cycles);
	bool few = unused >=
		   (there.is_typical ? LEAST_UNUSED_PERCENT_IF_TYPICAL : LEAST_UNUSED_PERCENT);

	return (struct opportunity){
		.kind = few ? OPPORTUNITY_FEW_SIMDS : OPPORTUNITY_TAIL,
		.kernel = index,
		.group = BOUND_EMPTY,
		.percent = few				? unused
			   : tail >= LEAST_TAIL_PERCENT ? tail
							: 0,
		.charged = NO_INDEX,
		.site = NO_INDEX,
	};
}

static void find_in_topdown(const struct profile *profile, u32 kernel,
			    struct opportunity groups[BOUND_COUNT])
{
	struct topdown_verdict verdict = topdown_verdict(&profile->kernels.items[kernel].topdown);

	for (enum bound group = 0; group < BOUND_COUNT; group++) {
		/* Matrix work is what a kernel is for, and a sleep was asked for. */
		if (group == BOUND_MATRIX ? verdict.is_pipe && verdict.bounds[0].bound == group
					  : group != BOUND_SLEEP && group != BOUND_UNKNOWN)
			groups[group] = group_opportunity(profile, kernel, group);
	}
}

/* Where an instruction's time would go in a top-down, as far as its kind says; else BUCKET_NOP. */
static enum bucket untimed_bucket(const struct profile *profile, u32 index)
{
	const struct profile_site *site = &profile->sites.items[index];
	enum reason reason = site_main_reason(profile, site);

	/* Samples know what a wait was for even where their PC has slid past it. */
	if (reason >= REASON_WAIT_LOAD && reason <= REASON_BARRIER)
		return reason_bucket(reason);
	switch (site->insn.class) {
	case INSN_MATRIX:
		return BUCKET_MATRIX;
	case INSN_VALU:
		return BUCKET_VALU;
	case INSN_LDS:
		return BUCKET_STALL_LDS;
	case INSN_FLAT:
	case INSN_VMEM:
		return BUCKET_STALL_MEMORY;
	case INSN_SALU:
		return BUCKET_SCALAR;
	case INSN_BARRIER:
		return BUCKET_BARRIER;
	default:
		return effect_at(profile, index).awaits & (BIT(WAIT_LOAD) | BIT(WAIT_STORE))
			       ? BUCKET_WAIT_MEMORY
			       : BUCKET_NOP;
	}
}

static void find_in_costs(const struct profile *profile, u32 index,
			  struct opportunity groups[BOUND_COUNT])
{
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	const struct profile_site *sites = profile->sites.items;

	for (u32 site = kernel->first_site; site < kernel->first_site + kernel->site_count;
	     site++) {
		enum bucket bucket = untimed_bucket(profile, site);
		struct opportunity *found = &groups[bucket_info(bucket)->bound];
		double sum = found->percent +
			     time_percent(share_of(&sites[site].cost), &kernel->cost);

		if (found->percent == 0 ||
		    cost_compare(&sites[site].cost, &sites[found->charged].cost) < 0)
			*found = (struct opportunity){ .kind = OPPORTUNITY_UNTIMED,
						       .kernel = index,
						       .group = bucket_info(bucket)->bound,
						       .bucket = bucket,
						       .charged = site,
						       .site = awaited_site(profile, site) };
		found->percent = sum;
	}
	for (enum bound group = 0; group < BOUND_COUNT; group++) {
		if (group == BOUND_SLEEP || groups[group].percent < LEAST_UNTIMED_PERCENT)
			groups[group].percent = 0;
	}
}

static int largest_first(const void *first, const void *second)
{
	const struct opportunity *a = first, *b = second;

	return cmp_int(b->percent, a->percent) ?: cmp_int(a->group, b->group);
}

u32 find_opportunities(const struct view *view, u32 index,
		       struct opportunity found[OPPORTUNITIES_MAX])
{
	const struct profile_kernel *kernel = view_kernel(view, index);
	struct opportunity groups[BOUND_COUNT] = { 0 };
	u32 count = 0;

	/* The time of a called function is in the top-down of its kernel. */
	if (kernel->topdown.cycles)
		find_in_topdown(view->profile, index, groups);
	else if (!kernel->cost.exposed)
		find_in_costs(view->profile, index, groups);
	if (kernel->dispatches)
		groups[BOUND_EMPTY] = fill_opportunity(view->profile, index);

	qsort(groups, BOUND_COUNT, sizeof(*groups), largest_first);
	for (; count < OPPORTUNITIES_MAX && groups[count].percent >= LEAST_GAIN_PERCENT; count++)
		found[count] = groups[count];
	return count;
}
