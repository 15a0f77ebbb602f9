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

/* Drops an array's last item, and now and then frees their room. So one is emptied into another. */
#define DROPS_PER_SHRINK 4096
#define drop_last(vec) (--(vec)->count % DROPS_PER_SHRINK ? (void)0 : vec_shrink(vec))

struct site_sum {
	struct code_address address;
	struct code_address kernel;
	struct insn insn;
	struct wait_effect waits;
	bool examined;	     /* @insn, @kernel, @selected and @waits are filled */
	bool selected;	     /* by the kernel filter */
	bool named;	     /* the profile gets it: it has a cost, or another item refers to it */
	u32 reasons;	     /* of its samples: the start of a chain of links */
	u32 first_outcome;   /* or 0 */
	u64 waiting_samples; /* that are yet to be charged to what they waited for */
};

/* To start one, fill in @capture, @code and @filter, and leave the other members zero. */
struct site_sums {
	const struct capture *capture;
	struct code_cache *code;
	const struct profile_filter *filter;
	bool is_kept; /* whole, after the profile is built */
	VEC(struct site_sum) sites;
	VEC(struct cost) costs; /* of the first so many sites; a trace's are in its outcomes */
	VEC(struct code_address) released; /* the last site's first */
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

/* It works for a site that has been released, too. */
static inline struct code_address site_sums_address(const struct site_sums *site_sums, u32 site)
{
	u32 count = site_sums->sites.count;

	return site < count ? site_sums->sites.items[site].address
			    : *(vec_last(&site_sums->released) - (site - count));
}

/* Each adds the site if it is new, and gives NO_INDEX without memory. */
u32 site_sums_add(struct site_sums *site_sums, struct code_address address);
u32 site_sums_examine(struct site_sums *site_sums, struct code_address address);

/* Each fails only with -ENOMEM. */
int site_sums_fill(struct site_sums *site_sums, struct site_sum *site);
int site_sums_count(struct site_sums *site_sums, u32 site, const struct cost *cost);
int site_sums_explain(struct site_sums *site_sums, u32 site, enum reason reason,
		      const struct share *share);
int site_sums_blame(struct site_sums *site_sums, u32 wait, u32 access, const struct share *share);

/*
 * Frees all but the address of the last site, unless the sums are kept, so that memory is given
 * back as fast as the sites are copied. From then on, none can be found or added.
 */
int site_sums_release(struct site_sums *site_sums);

/* Releases the sites of @site_sums as it adds them. */
int site_sums_merge(struct site_sums *sum, struct site_sums *site_sums);

/* Adds @share to the chain that starts at *@first. Fails only with -ENOMEM. */
int add_reason(struct reason_links *links, u32 *first, enum reason reason,
	       const struct share *share);

void site_sums_free(struct site_sums *site_sums);

#endif
