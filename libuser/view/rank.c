// SPDX-License-Identifier: MIT
#include "view/rank.h"

#include "view/define.h"

double time_percent(struct share part, const struct cost *whole)
{
	return cost_cycles(whole) ? percent_of(part.cycles, cost_cycles(whole))
				  : percent_of(part.samples, whole->samples);
}

double rank_percent(struct share part, const struct cost *whole)
{
	return whole->exposed ? percent_of(part.exposed, whole->exposed)
			      : time_percent(part, whole);
}

const char *rank_heading(const struct cost *whole)
{
	return whole->exposed ? "of exposed" : "share";
}

/* A called function, and a kernel with no trace, have no time but that of their instructions. */
double kernel_percent(struct share part, const struct profile_kernel *kernel)
{
	return kernel->topdown.cycles ? percent_of(part.exposed, kernel->topdown.cycles)
				      : rank_percent(part, &kernel->cost);
}

u32 rank_reasons(const struct breakdown *breakdown, enum reason order[REASON_COUNT])
{
	struct breakdown left = *breakdown;
	enum reason reason;
	u32 count = 0;

	while ((reason = breakdown_main_reason(&left)) != REASON_COUNT) {
		order[count++] = reason;
		left.of[reason] = (struct share){ 0 };
	}
	return count;
}

const char *main_reason_name(enum reason reason)
{
	return reason == REASON_COUNT ? NULL : reason_info(reason)->name;
}

int find_requested_kernel(struct view *view)
{
	view_add_row(view, view->request.kernel);
	return 0;
}

/* By GPU time. Functions and sampled kernels have none, and go by their cost. */
static int compare_kernels(const void *first, const void *second)
{
	const struct profile_kernel *a = first, *b = second;
	int order = cmp_int(b->time_percent, a->time_percent) ?: cost_compare(&a->cost, &b->cost);

	return order ?: cmp_int(b->waves.seen, a->waves.seen);
}

static int add_kernels(struct view *view, bool launched_too)
{
	/* A filter can let through a function, and nothing of the kernel that called it. */
	vec_for_each(kernel, &view->profile->kernels) {
		if (kernel_was_seen(kernel) ||
		    (launched_too && kernel->launches && view->profile->launched_only))
			view_add_row(view, kernel);
	}
	view_sort(view, compare_kernels);
	return 0;
}

int rank_kernels(struct view *view)
{
	return add_kernels(view, false);
}

int rank_all_kernels(struct view *view)
{
	return add_kernels(view, true);
}

int rank_sites(struct view *view)
{
	const struct profile_kernel *kernel = view->request.kernel;
	u32 first = kernel ? kernel->first_site : 0;
	u32 end = kernel ? first + kernel->site_count : view->profile->sites.count;

	for (u32 i = first; i < end; i++) {
		const struct profile_site *site = &view->profile->sites.items[i];

		if (site->cost.hits || site->cost.samples)
			view_add_row(view, site);
	}
	view_rank(view, struct profile_site);
	return 0;
}
