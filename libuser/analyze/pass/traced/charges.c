// SPDX-License-Identifier: MIT
/* Adds the outcomes of all threads to their sites, and rounds the top-down's charges to cycles. */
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

static enum reason reason_of_gap(enum bucket gap)
{
	return gap == BUCKET_BARRIER ? REASON_BARRIER : REASON_IDLE;
}

static int add_share(struct pass *pass, const struct part *part, struct share share)
{
	struct site_sums *sums = &pass->workers->site_sums;

	if (!(pass->parts & PROFILE_REASONS) || (!share.cycles && !share.exposed))
		return 0;
	if (site_sums_explain(sums, part->site, part->reason, &share))
		return -ENOMEM;
	return part->access == NO_INDEX ? 0
					: site_sums_blame(sums, part->site, part->access, &share);
}

/* @cycles is the waves' own time in it. */
static int add_part(struct pass *pass, struct parts *parts, struct part part, u64 cycles)
{
	return add_share(pass, &part, (struct share){ .cycles = cycles })
		       ?: part.parts ? vec_add(&parts->list, part)
				     : 0;
}

static u32 merged_site(const struct worker *worker, u32 site)
{
	return site_sums_add(&worker->pass->workers->site_sums,
			     worker->site_sums.sites.items[site].address);
}

static int add_outcome(const struct worker *worker, const struct outcome *outcome,
		       struct parts *parts)
{
	struct pass *pass = worker->pass;
	u32 kernel = merged_site(worker, outcome->kernel),
	    site = merged_site(worker, outcome->site);
	u32 access = outcome->access == NO_INDEX ? NO_INDEX : merged_site(worker, outcome->access);
	u64 executing = outcome->unit < PIPE_UNITS ? outcome->sums.latency - outcome->sums.stall
						   : 0;
	struct site_sum *sum;

	if (kernel == NO_INDEX || site == NO_INDEX ||
	    (access == NO_INDEX && outcome->access != NO_INDEX))
		return -ENOMEM;
	sum = &pass->workers->site_sums.sites.items[site];
	add_insn_sums(&sum->cost, &outcome->sums);
	sum->taken += outcome->category == CATEGORY_JUMP ? outcome->sums.hits : 0;

	if (add_part(pass, parts,
		     (struct part){ outcome->gap_charge, kernel, site, NO_INDEX, outcome->gap,
				    (u8)reason_of_gap(outcome->gap) },
		     outcome->sums.idle) ||
	    add_part(pass, parts,
		     (struct part){ outcome->state_charge, kernel, site, access, outcome->state,
				    outcome->reason },
		     outcome->sums.latency - executing))
		return -ENOMEM;
	return add_part(pass, parts,
			(struct part){ outcome->busy_charge, kernel, site, NO_INDEX, outcome->unit,
				       REASON_EXECUTING },
			executing);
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
		sums->sites.items[part->site].cost.exposed += part->parts;
		if (add_share(pass, part, (struct share){ .exposed = part->parts }))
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

static int publish_charges(struct pass *pass, const struct parts *parts)
{
	struct profile *profile = pass->profile;
	const struct part *last = NULL;

	vec_for_each(part, &parts->list) {
		if (!part->parts)
			continue;
		if ((!last || last->kernel != part->kernel || last->bucket != part->bucket ||
		     last->site != part->site) &&
		    vec_add(&profile->charges,
			    { .kernel = joined_kernel(pass->workers, part->kernel),
			      .site = joined_site(pass->workers, part->site),
			      .bucket = part->bucket }))
			return -ENOMEM;
		vec_last(&profile->charges)->cycles += part->parts;
		last = part;
	}
	vec_sort(&profile->charges, compare_charges);
	return 0;
}

int join_outcomes(struct pass *pass, void *states __maybe_unused)
{
	struct parts parts = { 0 };
	int err = 0;

	/* Room for growth counts against a limit on address space. */
	vec_shrink(&pass->workers->site_sums.sites);
	for (struct worker *worker = pass->workers; worker < pass->workers + pass->worker_count;
	     worker++) {
		for (u32 i = 1; !err && i <= worker->outcomes.count; i++) {
			if (outcome_at(&worker->outcomes, i)->selected)
				err = add_outcome(worker, outcome_at(&worker->outcomes, i), &parts);
		}
		/* The index reads the trace again with them. */
		if (!(pass->parts & PROFILE_INDEX))
			outcomes_free(&worker->outcomes);
	}
	err = err ?: round_parts(pass, &parts) ?: join_code(pass);
	if (!err && (pass->parts & PROFILE_WAVES))
		err = publish_charges(pass, &parts);
	vec_free(&parts.list);
	return err;
}
