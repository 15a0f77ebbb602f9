// SPDX-License-Identifier: MIT
#include "analyze/pass/site_sums.h"

u32 site_sums_add(struct site_sums *site_sums, struct code_address address)
{
	if (address.object == NO_INDEX)
		address.vaddr = 0;
	return map_index(&site_sums->sites, &site_sums->site_index, address.object, address.vaddr,
			 { .address = address });
}

/* 1 if it matches, 0 if not, or -ENOMEM. */
static int match_kernel(struct site_sums *site_sums, struct code_address entry)
{
	u32 known = map_get(&site_sums->selected_kernels, entry.object, entry.vaddr);
	const struct profile_filter *filter = site_sums->filter;
	const struct code_symbol *symbol;
	bool matches = false;

	if (filter->kernel_entries)
		return map_get(filter->kernel_entries, entry.object, entry.vaddr) != NO_INDEX;
	if (known != NO_INDEX)
		return (int)known;
	symbol = kernel_symbol(site_sums->code, entry);
	if (symbol) {
		const char *name = code_demangle(site_sums->code, symbol->name);

		if (!name)
			return -ENOMEM;
		matches = !regexec(filter->kernel_pattern, symbol->name, 0, NULL, 0) ||
			  !regexec(filter->kernel_pattern, name, 0, NULL, 0);
	}
	return map_set(&site_sums->selected_kernels, entry.object, entry.vaddr, matches) ?: matches;
}

int site_sums_fill(struct site_sums *site_sums, struct site_sum *site)
{
	int matches;

	if (site->examined)
		return 0;
	site->kernel = kernel_entry(site_sums->code, site->address);
	matches = site_sums->filter->kernel ? match_kernel(site_sums, site->kernel) : 1;
	if (matches < 0)
		return matches;
	site->selected = matches;

	code_insn(site_sums->capture, site_sums->code, site->address, &site->insn, &site->waits);
	site->examined = true;
	return 0;
}

u32 site_sums_examine(struct site_sums *site_sums, struct code_address address)
{
	u32 index = site_sums_add(site_sums, address);

	return index == NO_INDEX || site_sums_fill(site_sums, &site_sums->sites.items[index])
		       ? NO_INDEX
		       : index;
}

int site_sums_count(struct site_sums *site_sums, u32 site, const struct cost *cost)
{
	if (site >= site_sums->costs.count &&
	    !vec_extend(&site_sums->costs, site + 1 - site_sums->costs.count))
		return -ENOMEM;
	cost_add(&site_sums->costs.items[site], cost);
	site_sums->sites.items[site].named |= cost->hits || cost->samples;
	return 0;
}

int add_reason(struct reason_links *links, u32 *first, enum reason reason,
	       const struct share *share)
{
	for_each_reason_link(link, links, *first) {
		if (link->reason == reason) {
			share_add(&link->share, share);
			return 0;
		}
	}
	if (vec_add(links, { *share, reason, *first }))
		return -ENOMEM;
	*first = links->count;
	return 0;
}

int site_sums_explain(struct site_sums *site_sums, u32 site, enum reason reason,
		      const struct share *share)
{
	return add_reason(&site_sums->reason_links, &site_sums->sites.items[site].reasons, reason,
			  share);
}

int site_sums_blame(struct site_sums *site_sums, u32 wait, u32 access, const struct share *share)
{
	struct profile_blame *blame = map_item(&site_sums->blames, &site_sums->blame_index, wait,
					       access, { .wait = wait, .access = access });

	if (!blame)
		return -ENOMEM;
	share_add(&blame->share, share);
	return 0;
}

int site_sums_release(struct site_sums *site_sums)
{
	if (site_sums->is_kept)
		return 0;
	map_free(&site_sums->site_index);
	if (vec_add(&site_sums->released, vec_last(&site_sums->sites)->address))
		return -ENOMEM;
	if (site_sums->costs.count == site_sums->sites.count)
		drop_last(&site_sums->costs);
	drop_last(&site_sums->sites);
	return 0;
}

static int merge_site(struct site_sums *sum, const struct site_sums *from, u32 from_index)
{
	const struct site_sum *site = &from->sites.items[from_index];
	u32 index = site_sums_add(sum, site->address);
	struct site_sum *to;

	if (index == NO_INDEX || (from_index < from->costs.count &&
				  site_sums_count(sum, index, &from->costs.items[from_index])))
		return -ENOMEM;
	to = &sum->sites.items[index];
	to->named |= site->named;
	to->waiting_samples += site->waiting_samples;
	for_each_reason_link(link, &from->reason_links, site->reasons) {
		if (site_sums_explain(sum, index, link->reason, &link->share))
			return -ENOMEM;
	}
	return 0;
}

int site_sums_merge(struct site_sums *sum, struct site_sums *site_sums)
{
	for (u32 i = site_sums->sites.count; i--;) {
		if (merge_site(sum, site_sums, i) || site_sums_release(site_sums))
			return -ENOMEM;
	}
	return 0;
}

void site_sums_free(struct site_sums *site_sums)
{
	vec_free(&site_sums->sites);
	vec_free(&site_sums->costs);
	vec_free(&site_sums->released);
	vec_free(&site_sums->blames);
	map_free(&site_sums->site_index);
	map_free(&site_sums->blame_index);
	map_free(&site_sums->selected_kernels);
	map_free(&site_sums->searched_kernels);
	map_free(&site_sums->loop_heads);
	vec_free(&site_sums->reason_links);
}
