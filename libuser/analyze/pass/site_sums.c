// SPDX-License-Identifier: MIT
#include "analyze/pass/site_sums.h"

u32 ledger_site(struct ledger *ledger, struct code_address address)
{
	u32 index;

	if (address.object == NO_INDEX)
		address.vaddr = 0;
	index = ledger_find_site(ledger, address);
	if (index != NO_INDEX)
		return index;

	index = ledger->sites.count;
	if (!vec_push(&ledger->sites) ||
	    map_set(&ledger->site_index, address.object, address.vaddr, index))
		return NO_INDEX;
	ledger->sites.items[index].address = address;
	return index;
}

/* 1 if it matches, 0 if not, or -ENOMEM. */
static int match_kernel(struct ledger *ledger, struct code_address entry)
{
	u32 known = map_get(&ledger->selected_kernels, entry.object, entry.vaddr);
	const struct code_symbol *symbol;
	bool matches = false;

	if (known != NO_INDEX)
		return (int)known;
	symbol = kernel_symbol(ledger->code, entry);
	if (symbol) {
		const char *name = code_demangle(ledger->code, symbol->name);

		if (!name)
			return -ENOMEM;
		matches = !regexec(ledger->filter, symbol->name, 0, NULL, 0) ||
			  !regexec(ledger->filter, name, 0, NULL, 0);
	}
	return map_set(&ledger->selected_kernels, entry.object, entry.vaddr, matches) ?: matches;
}

u32 ledger_examined_site(struct ledger *ledger, struct code_address address)
{
	u32 index = ledger_site(ledger, address);
	const struct target *target;
	struct ledger_site *site;
	const u8 *bytes;
	size_t size;
	int matches;

	if (index == NO_INDEX || ledger->sites.items[index].examined)
		return index;
	site = &ledger->sites.items[index];
	site->kernel = kernel_entry(ledger->code, address);
	matches = ledger->filter ? match_kernel(ledger, site->kernel) : 1;
	if (matches < 0)
		return NO_INDEX;
	site->selected = matches;

	bytes = code_bytes(ledger->capture, ledger->code, address, &size, &target);
	if (bytes) {
		site->insn = isa_decode(target, bytes, size);
		site->waits = isa_wait_effect(target, bytes, size);
	}
	site->examined = true;
	return index;
}

struct breakdown *ledger_causes(struct ledger *ledger, u32 site)
{
	struct breakdown **causes = &ledger->sites.items[site].causes;

	if (!*causes)
		*causes = pool_alloc(&ledger->pool, 1, sizeof(**causes));
	return *causes;
}

int ledger_blame(struct ledger *ledger, u32 wait, u32 access, const struct share *share)
{
	u32 index = map_get(&ledger->blame_index, wait, access);

	if (index == NO_INDEX) {
		index = ledger->blames.count;
		if (!vec_push(&ledger->blames) ||
		    map_set(&ledger->blame_index, wait, access, index))
			return -ENOMEM;
		ledger->blames.items[index].wait = wait;
		ledger->blames.items[index].access = access;
	}
	share_add(&ledger->blames.items[index].share, share);
	return 0;
}

static int merge_site(struct ledger *sum, const struct ledger_site *site)
{
	u32 index = ledger_site(sum, site->address);
	struct ledger_site *to;

	if (index == NO_INDEX || (site->causes && !ledger_causes(sum, index)))
		return -ENOMEM;
	to = &sum->sites.items[index];
	cost_add(&to->cost, &site->cost);
	to->taken += site->taken;
	to->waiting_samples += site->waiting_samples;
	if (site->causes)
		breakdown_add(to->causes, site->causes);
	return 0;
}

int ledger_merge(struct ledger *sum, const struct ledger *ledger)
{
	vec_for_each(site, &ledger->sites) {
		if (merge_site(sum, site))
			return -ENOMEM;
	}
	vec_for_each(blame, &ledger->blames) {
		u32 wait = ledger_site(sum, ledger->sites.items[blame->wait].address);
		u32 access = ledger_site(sum, ledger->sites.items[blame->access].address);

		if (ledger_blame(sum, wait, access, &blame->share))
			return -ENOMEM;
	}
	return 0;
}

void ledger_free(struct ledger *ledger)
{
	vec_free(&ledger->sites);
	vec_free(&ledger->blames);
	map_free(&ledger->site_index);
	map_free(&ledger->blame_index);
	map_free(&ledger->selected_kernels);
	pool_free(&ledger->pool);
}
