/* SPDX-License-Identifier: MIT */
/*
 * One thread's sums by instruction, while a profile is built. They are all whole numbers, so
 * ledgers add up to the same however the streams were shared out.
 */
#ifndef ANALYZE_PASS_SITE_SUMS_H
#define ANALYZE_PASS_SITE_SUMS_H

#include "analyze/place.h"
#include "analyze/profile.h"
#include "base/map.h"
#include "code/isa/wait.h"

struct ledger_site {
	struct code_address address;
	struct insn insn;
	bool examined; /* @insn, @kernel, @selected and @waits are filled */
	bool selected; /* by the kernel filter */
	bool blamed;
	struct code_address kernel;
	struct wait_effect waits;

	struct cost cost;
	struct breakdown *causes;
	u64 taken;
	u64 waiting_samples; /* that are yet to be charged to what they waited for */
};

/* Set the first three, and zero the rest. */
struct ledger {
	const struct capture *capture;
	struct code_cache *code;
	const regex_t *filter;
	VEC(struct ledger_site) sites;
	struct map site_index;
	VEC(struct profile_blame) blames;
	struct map blame_index;
	struct map selected_kernels;
	struct pool pool;
};

/* NO_INDEX if it is not there. */
static inline u32 ledger_find_site(const struct ledger *ledger, struct code_address address)
{
	return map_get(&ledger->site_index, address.object, address.vaddr);
}

/* Each adds the site if it is new, and gives NO_INDEX without memory. */
u32 ledger_site(struct ledger *ledger, struct code_address address);
u32 ledger_examined_site(struct ledger *ledger, struct code_address address);

/* NULL without memory. */
struct breakdown *ledger_causes(struct ledger *ledger, u32 site);

/* Each fails only with -ENOMEM. */
int ledger_blame(struct ledger *ledger, u32 wait, u32 access, const struct share *share);
int ledger_merge(struct ledger *sum, const struct ledger *ledger);

void ledger_free(struct ledger *ledger);

#endif
