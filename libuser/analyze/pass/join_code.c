// SPDX-License-Identifier: MIT
/* Puts the summed sites in order as a profile's kernels, sites and blame. */
#include <malloc.h>
#include <string.h>

#include "analyze/pass/pass.h"

/* Kernels and sites both start with their address. */
static int compare_addresses(const void *a, const void *b)
{
	return address_compare(*(const struct code_address *)a, *(const struct code_address *)b);
}

u32 profile_find_kernel(const struct profile *profile, struct code_address entry)
{
	u32 sorted = profile->kernels.count - profile->launched_only;
	const struct profile_kernel *kernel = NULL;

	if (sorted)
		kernel = bsearch(&entry, profile->kernels.items, sorted, sizeof(*kernel),
				 compare_addresses);
	for (u32 i = sorted; !kernel && entry.object == NO_INDEX && i < profile->kernels.count;
	     i++) {
		if (profile->kernels.items[i].entry.vaddr == entry.vaddr)
			return i;
	}
	return kernel ? vec_index(&profile->kernels, kernel) : NO_INDEX;
}

u32 profile_find_site(const struct profile *profile, struct code_address address)
{
	u32 index = profile_find_kernel(profile, kernel_entry(profile->code, address));
	const struct profile_kernel *kernel;
	const struct profile_site *site;

	if (index == NO_INDEX || !profile->kernels.items[index].site_count)
		return NO_INDEX;
	kernel = &profile->kernels.items[index];
	site = bsearch(&address, &profile->sites.items[kernel->first_site], kernel->site_count,
		       sizeof(*site), compare_addresses);
	return site ? vec_index(&profile->sites, site) : NO_INDEX;
}

u32 joined_site(const struct worker *worker, u32 site)
{
	return profile_find_site(worker->pass->profile,
				 site_sums_address(&worker->site_sums, site));
}

u32 joined_kernel(const struct worker *worker, u32 entry)
{
	const struct profile *profile = worker->pass->profile;

	return profile_find_kernel(
		profile, kernel_entry(profile->code, site_sums_address(&worker->site_sums, entry)));
}

const struct profile_blame *profile_blame_of(const struct profile *profile, u32 site, u32 *count)
{
	const struct profile_blame *blames = profile->blames.items;
	u32 low = bisect(i, 0, profile->blames.count, blames[i].wait < site);
	u32 high = bisect(i, low, profile->blames.count, blames[i].wait == site);

	*count = high - low;
	return *count ? &blames[low] : NULL;
}

static int add_kernel(struct profile *profile, struct map *seen, struct code_address entry)
{
	u32 kernel = map_index(&profile->kernels, seen, entry.object, entry.vaddr,
			       { .entry = entry, .longest_dispatch = NO_INDEX });

	return kernel == NO_INDEX ? -ENOMEM : 0;
}

/* Until the kernels are in order, a site's is not set. */
static int add_site(struct profile *profile, struct map *seen, struct site_sums *site_sums,
		    u32 index)
{
	struct site_sum *from = &site_sums->sites.items[index];
	struct profile_site *site = vec_push(&profile->sites);

	if (!site || site_sums_fill(site_sums, from))
		return -ENOMEM;
	site->address = from->address;
	site->insn = from->insn;
	if (index < site_sums->costs.count)
		site->cost = site_sums->costs.items[index];
	site->reasons = from->reasons;
	site->rest_reason = REASON_COUNT;
	return add_kernel(profile, seen, from->kernel);
}

static int gather(struct pass *pass, struct site_sums *site_sums, struct map *seen)
{
	struct profile *profile = pass->profile;

	vec_for_each(blame, &site_sums->blames)
		site_sums->sites.items[blame->access].named = true;
	map_free(&site_sums->blame_index);
	for (u32 i = site_sums->sites.count; i--;) {
		if ((site_sums->sites.items[i].named && add_site(profile, seen, site_sums, i)) ||
		    site_sums_release(site_sums))
			return -ENOMEM;
	}
	for (u32 i = 0; (pass->parts & PROFILE_WAVES) && i < profile->capture->streams.count; i++) {
		compact_for_each(dispatch, &pass->streams[i].dispatches) {
			if (dispatch_counts(dispatch) &&
			    add_kernel(profile, seen, dispatch->kernel))
				return -ENOMEM;
		}
	}
	return 0;
}

static int compare_sites(const void *first, const void *second)
{
	const struct profile_site *a = first, *b = second;

	return cmp_int(a->kernel, b->kernel) ?: address_compare(a->address, b->address);
}

static void sort_sites(struct profile *profile)
{
	vec_sort(&profile->kernels, compare_addresses);
	vec_for_each(site, &profile->sites)
		site->kernel = profile_find_kernel(profile,
						   kernel_entry(profile->code, site->address));
	vec_sort(&profile->sites, compare_sites);
	vec_for_each(site, &profile->sites) {
		struct profile_kernel *kernel = &profile->kernels.items[site->kernel];

		if (!kernel->site_count++)
			kernel->first_site = vec_index(&profile->sites, site);
	}
}

static void sum_sites(struct profile *profile)
{
	vec_for_each(site, &profile->sites) {
		struct profile_kernel *kernel = &profile->kernels.items[site->kernel];
		struct breakdown reasons = site_reasons(profile, site);

		cost_add(&kernel->cost, &site->cost);
		cost_add(&profile->total, &site->cost);
		kernel->matrix_cycles += site->cost.hits * site->insn.matrix_cycles;
		breakdown_add(&kernel->reasons, &reasons);
		breakdown_add(&profile->reasons, &reasons);
	}
}

static int compare_blames(const void *first, const void *second)
{
	const struct profile_blame *a = first, *b = second;

	return cmp_int(a->wait, b->wait) ?: share_compare(&a->share, &b->share) ?:
	       cmp_int(a->access, b->access);
}

static int add_blamed(struct profile *profile, const struct profile_blame *blame)
{
	struct profile_site *access = &profile->sites.items[blame->access];

	if (!access->blamed && !vec_push(&profile->blamed))
		return -ENOMEM;
	access->blamed = access->blamed ?: profile->blamed.count;
	share_add(&profile->blamed.items[access->blamed - 1], &blame->share);
	return 0;
}

static int join_blames(struct profile *profile, struct worker *worker)
{
	struct site_sums *site_sums = &worker->site_sums;

	swap(profile->blames.items, site_sums->blames.items);
	swap(profile->blames.count, site_sums->blames.count);
	swap(profile->blames.capacity, site_sums->blames.capacity);
	vec_for_each(blame, &profile->blames) {
		blame->wait = joined_site(worker, blame->wait);
		blame->access = joined_site(worker, blame->access);
		if (add_blamed(profile, blame))
			return -ENOMEM;
	}
	vec_sort(&profile->blames, compare_blames);
	return 0;
}

int merge_sites(struct pass *pass)
{
	for (u32 i = 1; i < pass->worker_count; i++) {
		if (site_sums_merge(&pass->workers->site_sums, &pass->workers[i].site_sums))
			return -ENOMEM;
	}
	return explain_waiting_samples(&pass->workers->site_sums);
}

int join_sites(struct pass *pass)
{
	struct map seen = { 0 };
	int result = gather(pass, &pass->workers->site_sums, &seen);

	map_free(&seen);
	if (result)
		return result;
	swap(pass->profile->reason_links, pass->workers->site_sums.reason_links);
	/* The sums are gone. Giving their pages back now lowers the peak. */
	malloc_trim(0);
	sort_sites(pass->profile);
	return join_blames(pass->profile, pass->workers);
}

void join_code(struct pass *pass)
{
	struct profile *profile = pass->profile;

	for (u32 i = 0; i < profile->capture->sample_sets.count; i++) {
		profile->samples.valid += pass->sets[i].samples.valid;
		profile->samples.invalid += pass->sets[i].samples.invalid;
		profile->samples.with_reason += pass->sets[i].samples.with_reason;
	}
	sum_sites(profile);
}
