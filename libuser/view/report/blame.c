// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

struct access {
	u32 site;
	struct share blamed;
	const struct profile_blame *main; /* from the wait that it held longest */
};

static int most_blamed_first(const void *first, const void *second)
{
	const struct access *a = first, *b = second;

	return share_compare(&a->blamed, &b->blamed);
}

static int find_rows(struct view *view)
{
	const struct profile *profile = view->profile;
	struct access *accesses = pool_alloc(&view->pool, profile->sites.count + 1,
					     sizeof(*accesses));

	if (!accesses)
		return diag_no_memory(view->analysis->diag);
	vec_for_each(blame, &profile->blames) {
		struct access *access = &accesses[blame->access];

		if (!access->main)
			view_add_row(view, access);
		if (!access->main || share_compare(&blame->share, &access->main->share) < 0)
			*access = (struct access){
				blame->access, site_blamed(profile, view_site(view, blame->access)),
				blame
			};
	}
	view_sort(view, most_blamed_first);
	if (profile->sites.count)
		view->why_empty = "no wave waited for a load or store whose code is known";
	return 0;
}

static void columns(struct view *view, const void *item)
{
	const struct cost *total = &view->profile->total;
	const struct access *access = item;
	const struct profile_site *site = view_site(view, access->site);

	LEADS_TO(view, site, access->site);
	address_columns(view, site->address);
	COLUMN(view, NULL, COLUMN_PERCENT, rank_percent(access->blamed, total),
	       "The share of all exposed cycles that went into waits for it",
	       SHOWN_IF(total->hits, rank_heading(total)));
	share_columns(view, access->blamed);
	COLUMN(view, "hitcount", COLUMN_COUNT, site->cost.hits, "Times that traced waves ran it");
	COLUMN(view, "wait_code_object", COLUMN_NUMBER,
	       object_cell(view, view_site(view, access->main->wait)->address),
	       "The code object of the wait that it held longest");
	COLUMN(view, "wait_vaddr", COLUMN_HEX,
	       vaddr_cell(view_site(view, access->main->wait)->address), "That wait's address",
	       SHOWN("wait at"));
	code_columns(view, view->analysis, site->address);
	kernel_column(view, site->kernel, view->profile->kernels.count > 1);
	call_site_columns(view, view->analysis, site->address);
}

const struct view_spec blame_view = {
	.name = "blame",
	.help = "A row for each load or store that was waited for, costliest first. Its cycles and "
		"samples are those of the waits, each of which goes to the youngest access that it "
		"saw finish",
	.parts = PROFILE_REASONS,
	.lists_code = true,
	.item_size = sizeof(struct access),
	.find_rows = find_rows,
	.columns = columns,
};
