// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

static void columns(struct view *view, const void *item)
{
	const struct profile_site *site = item;

	LEADS_TO(view, site, vec_index(&view->profile->sites, site));
	address_columns(view, site->address);
	cost_columns(view, &site->cost, COST_DETAILED);
	code_columns(view, view->analysis, site->address);
	kernel_column(view, site->kernel, view->profile->kernels.count > 1);
	call_site_columns(view, view->analysis, site->address);
}

const struct view_spec instruction_view = {
	.name = "instruction",
	.help = "A row for each instruction that ran or was sampled, costliest first. Those with "
		"no address share one",
	.lists_code = true,
	.item_size = sizeof(struct profile_site),
	.find_rows = rank_sites,
	.columns = columns,
};
