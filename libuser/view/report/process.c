// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

static int find_rows(struct view *view)
{
	view_add_rows(view, view->profile->processes.items, view->profile->processes.count);
	view_rank(view, struct profile_process);
	return 0;
}

static void columns(struct view *view, const void *item)
{
	const struct capture *capture = view->profile->capture;
	const struct profile_process *sums = item;
	bool known = sums->process < capture->processes.count;

	process_columns(view, sums->process);
	cost_columns(view, &sums->cost, COST_BRIEF);
	wave_columns(view, &sums->waves);
	input_columns(view, known ? view->analysis->provenances.of_process[sums->process]
				  : NO_PROVENANCE);
}

const struct view_spec process_view = {
	.name = "process",
	.help = "A row for each process, costliest first. In a trace of the whole system, a wave "
		"belongs to the only process that loaded its code",
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct profile_process),
	.find_rows = find_rows,
	.columns = columns,
};
