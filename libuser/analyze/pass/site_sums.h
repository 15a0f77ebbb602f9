/* SPDX-License-Identifier: MIT */
/*
 * One thread's sums by instruction, while a profile is built. They are all whole numbers, so
 * the threads' sums add up to the same however the streams were shared out.
 */
#ifndef ANALYZE_PASS_SITE_SUMS_H
#define ANALYZE_PASS_SITE_SUMS_H

#include "analyze/place.h"
#include "analyze/profile.h"
#include "base/map.h"
#include "code/isa/wait.h"

/* Reading code straight on is for kernels, not for a file that claims a gigabyte of it. */
#define LONGEST_WALK MIB(16)

struct site_sum {
	struct code_address address;
	struct insn insn;
	bool examined; /* @insn, @kernel, @selected and @waits are filled */
	bool selected; /* by the kernel filter */
	bool named;    /* by another item of the profile, so it is kept even without a cost */
	struct code_address kernel;
	struct wait_effect waits;
	u32 reasons;	   /* the start of its chain of links */
	u32 first_outcome; /* or 0 */

	struct cost cost;
	u64 taken;
	u64 waiting_samples; /* that are yet to be charged to what they waited for */
};

/* To start one, fill in @capture, @code and @filter, and leave the other members zero. */
struct site_sums {
	const struct capture *capture;
	struct code_cache *code;
	const struct profile_filter *filter;
	VEC(struct site_sum) sites;
	struct map site_index;
	VEC(struct profile_blame) blames;
	struct map blame_index;
	struct map selected_kernels;
	struct map searched_kernels, loop_heads; /* see traced/loop_heads.c */
	struct reason_links reason_links;
};

/* NO_INDEX if it is not there. */
static inline u32 site_sums_find(const struct site_sums *site_sums, struct code_address address)
{
	return map_get(&site_sums->site_index, address.object, address.vaddr);
}

/* Each adds the site if it is new, and gives NO_INDEX without memory. */
u32 site_sums_add(struct site_sums *site_sums, struct code_address address);
u32 site_sums_examine(struct site_sums *site_sums, struct code_address address);

/* Each fails only with -ENOMEM. */
int site_sums_explain(struct site_sums *site_sums, u32 site, enum reason reason,
		      const struct share *share);
int site_sums_blame(struct site_sums *site_sums, u32 wait, u32 access, const struct share *share);
int site_sums_merge(struct site_sums *sum, const struct site_sums *site_sums);

void site_sums_free(struct site_sums *site_sums);

#endif
