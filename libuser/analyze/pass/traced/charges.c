// SPDX-License-Identifier: MIT
/* Adds the outcomes of all threads to their sites, and rounds the top-down's charges to cycles. */
#include <malloc.h>

#include "analyze/pass/traced/traced.h"

/* A charge before rounding. Its indices are those of the first worker's site_sums. */
struct part {
	u64 parts; /* of a cycle; once rounded, whole cycles */
	u32 kernel, site, access;
	u8 bucket, reason;
};

struct parts {
	VEC(struct part) list;
};

/* An outcome has a part for its gap, one for its state, and one for its busy pipe. */
#define OUTCOME_PARTS 3

struct outcome_parts {
	struct part of[OUTCOME_PARTS];
	u64 cycles[OUTCOME_PARTS]; /* the waves' own time in each */
};

static enum reason reason_of_gap(enum bucket gap)
{
	return gap == BUCKET_BARRIER ? REASON_BARRIER : REASON_IDLE;
}

static struct outcome_parts split_outcome(const struct outcome *outcome, u32 kernel, u32 site,
					  u32 access)
{
	const struct insn_sums *sums = &outcome->sums;
	u64 executing = outcome->unit < PIPE_UNITS ? sums->latency - sums->stall : 0;

	return (struct outcome_parts){
		.of = {
			{ outcome->gap_charge, kernel, site, NO_INDEX, outcome->gap, (u8)reason_of_gap(outcome->gap) },
			{ outcome->state_charge, kernel, site, access, outcome->state, outcome->reason },
			{ outcome->busy_charge, kernel, site, NO_INDEX, outcome->unit, REASON_EXECUTING },
		},
		.cycles = { sums->idle, sums->latency - executing, executing },
	};
}

static bool needs_reason(const struct pass *pass, struct share share)
{
	return (pass->parts & PROFILE_REASONS) && (share.cycles || share.exposed);
}

static int blame(struct pass *pass, const struct part *part, struct share share)
{
	if (part->access == NO_INDEX || !needs_reason(pass, share))
		return 0;
	return site_sums_blame(&pass->workers->site_sums, part->site, part->access, &share);
}

static int explain(struct pass *pass, struct profile_site *site, enum reason reason,
		   struct share share)
{
	if (!needs_reason(pass, share))
		return 0;
	if (site->rest_reason == REASON_COUNT)
		site->rest_reason = (u8)reason;
	if (site->rest_reason == reason)
		return 0;
	return add_reason(&pass->profile->reason_links, &site->reasons, reason, &share);
}

static u32 merged_site(const struct worker *worker, u32 site)
{
	if (site == NO_INDEX || worker == worker->pass->workers)
		return site;
	return site_sums_find(&worker->pass->workers->site_sums,
			      site_sums_address(&worker->site_sums, site));
}

static int add_parts(const struct worker *worker, const struct outcome *outcome,
		     struct parts *parts)
{
	struct pass *pass = worker->pass;
	u32 site = merged_site(worker, outcome->site);
	struct outcome_parts split = split_outcome(outcome, merged_site(worker, outcome->kernel),
						   site, merged_site(worker, outcome->access));

	if (outcome->sums.hits)
		worker_name_site(pass->workers, site);
	for (u32 i = 0; i < OUTCOME_PARTS; i++) {
		if (blame(pass, &split.of[i], (struct share){ .cycles = split.cycles[i] }) ||
		    (split.of[i].parts && vec_add(&parts->list, split.of[i])))
			return -ENOMEM;
	}
	return 0;
}

static int add_cost(const struct worker *worker, const struct outcome *outcome,
		    struct parts *parts __maybe_unused)
{
	struct outcome_parts split = split_outcome(outcome, NO_INDEX, NO_INDEX, NO_INDEX);
	u32 index = joined_site(worker, outcome->site);
	struct profile_site *site;

	if (index == NO_INDEX)
		return 0;
	site = &worker->pass->profile->sites.items[index];
	add_insn_sums(&site->cost, &outcome->sums);
	site->taken += outcome->category == CATEGORY_JUMP ? outcome->sums.hits : 0;
	for (u32 i = 0; i < OUTCOME_PARTS; i++) {
		if (explain(worker->pass, site, split.of[i].reason,
			    (struct share){ .cycles = split.cycles[i] }))
			return -ENOMEM;
	}
	return 0;
}

/* Gives @take every outcome that the filter lets through, retired or not. */
static int take_outcomes(const struct pass *pass, typeof(add_parts) *take, struct parts *parts)
{
	for (const struct worker *worker = pass->workers;
	     worker < pass->workers + pass->worker_count; worker++) {
		compact_for_each(outcome, &worker->outcomes.retired) {
			if (outcome->selected && take(worker, outcome, parts))
				return -ENOMEM;
		}
		for (u32 i = 1; i <= worker->outcomes.count; i++) {
			const struct outcome *outcome = outcome_at(&worker->outcomes, i);

			if (outcome->selected && take(worker, outcome, parts))
				return -ENOMEM;
		}
	}
	return 0;
}

static int compare_sites(const struct site_sums *sums, u32 a, u32 b)
{
	if (a == b || a == NO_INDEX || b == NO_INDEX)
		return cmp_int(a, b);
	return address_compare(sums->sites.items[a].address, sums->sites.items[b].address);
}

static int compare_parts(const void *first, const void *second, void *sums)
{
	const struct part *a = first, *b = second;

	return compare_sites(sums, a->kernel, b->kernel) ?: cmp_int(a->bucket, b->bucket) ?:
	       compare_sites(sums, a->site, b->site) ?: cmp_int(a->reason, b->reason) ?:
	       compare_sites(sums, a->access, b->access);
}

/*
 * What rounding takes from one charge goes to the next, so that every sum of neighbours is right
 * to a cycle and a kernel's total is exact. The order is by address, and so the same for any threads.
 */
static int round_parts(struct pass *pass, struct parts *parts)
{
	struct site_sums *sums = &pass->workers->site_sums;
	u64 carried = 0;

	if (parts->list.count)
		qsort_r(parts->list.items, parts->list.count, sizeof(struct part), compare_parts,
			sums);
	vec_for_each(part, &parts->list) {
		if (part == parts->list.items || part->kernel != part[-1].kernel)
			carried = PARTS_PER_CYCLE / 2;
		carried += part->parts;
		part->parts = carried / PARTS_PER_CYCLE;
		carried %= PARTS_PER_CYCLE;
		if (part->parts)
			worker_name_site(pass->workers, part->site);
		if (blame(pass, part, (struct share){ .exposed = part->parts }))
			return -ENOMEM;
	}
	return 0;
}

static int compare_charges(const void *first, const void *second)
{
	const struct profile_charge *a = first, *b = second;

	return cmp_int(a->kernel, b->kernel) ?: cmp_int(b->cycles, a->cycles) ?:
	       cmp_int(a->site, b->site) ?: cmp_int(a->bucket, b->bucket);
}

/* It frees the parts as it goes. Those of one charge are neighbours. */
static int charge_sites(struct pass *pass, struct parts *parts)
{
	struct profile *profile = pass->profile;
	struct part last = { .kernel = NO_INDEX };

	for (; parts->list.count; drop_last(&parts->list)) {
		const struct part *part = vec_last(&parts->list);
		u32 site;

		if (!part->parts)
			continue;
		site = joined_site(pass->workers, part->site);
		profile->sites.items[site].cost.exposed += part->parts;
		if (explain(pass, &profile->sites.items[site], part->reason,
			    (struct share){ .exposed = part->parts }))
			return -ENOMEM;
		if (!(pass->parts & PROFILE_WAVES))
			continue;
		if ((last.kernel != part->kernel || last.bucket != part->bucket ||
		     last.site != part->site) &&
		    vec_add(&profile->charges,
			    { .kernel = joined_kernel(pass->workers, part->kernel),
			      .site = site,
			      .bucket = part->bucket }))
			return -ENOMEM;
		vec_last(&profile->charges)->cycles += part->parts;
		last = *part;
	}
	return 0;
}

/*
 * The outcomes are read twice: first to learn which sites the profile needs, and then for their
 * costs. So the costs of all sites are in memory only once. The profile's large arrays are mapped
 * on their own, and gain from what the heap has free only once that has gone back to the system.
 */
int join_outcomes(struct pass *pass, void *states __maybe_unused)
{
	struct parts parts = { 0 };
	int err;

	malloc_trim(0);
	err = merge_sites(pass) ?: take_outcomes(pass, add_parts, &parts);
	err = err ?: round_parts(pass, &parts) ?: join_sites(pass);
	err = err ?: take_outcomes(pass, add_cost, NULL);
	/* The index reads the trace again with them. */
	for (u32 i = 0; !(pass->parts & PROFILE_INDEX) && i < pass->worker_count; i++)
		outcomes_free(&pass->workers[i].outcomes);
	malloc_trim(0);
	err = err ?: charge_sites(pass, &parts);
	vec_free(&parts.list);
	if (err)
		return err;
	vec_sort(&pass->profile->charges, compare_charges);
	join_code(pass);
	return 0;
}
