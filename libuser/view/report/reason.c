// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

static int find_rows(struct view *view)
{
	enum reason order[REASON_COUNT];
	u32 count = rank_reasons(&view->profile->reasons, order);

	for (u32 i = 0; i < count; i++)
		view_copy_row(view, &order[i]);
	if (view->profile->total.samples > view->profile->samples.with_reason)
		view_note(view, "only stochastic samples say why a wave stalled; for the others "
				"the instruction at their PC has to tell");
	return 0;
}

static void columns(struct view *view, const void *item)
{
	const enum reason *reason = item;
	const struct reason_info *info = reason_info(*reason);
	const struct cost *total = &view->profile->total;
	struct share share = view->profile->reasons.of[*reason];

	COLUMN(view, "reason", COLUMN_NAME, info->name, "Its name, such as wait_load",
	       SHOWN("reason"));
	COLUMN(view, "group", COLUMN_NAME, reason_group_name(info->group),
	       "Where the summary counts it: executing, memory, lds, barrier, stalled or other");
	COLUMN(view, NULL, COLUMN_PERCENT, rank_percent(share, total),
	       "Its share of all exposed cycles", SHOWN_IF(total->hits, rank_heading(total)));
	COLUMN(view, NULL, COLUMN_PERCENT, time_percent(share, total),
	       "Its share of the traced waves' time", SHOWN_IF(total->hits, "of waves"));
	share_columns(view, share);
	COLUMN(view, "description", COLUMN_NAME, info->description, "The reason in words",
	       SHOWN("waves were"));
}

const struct view_spec reason_view = {
	.name = "reason",
	.help = "A row for each way in which waves spent their time, costliest first",
	.parts = PROFILE_REASONS,
	.item_size = sizeof(enum reason),
	.find_rows = find_rows,
	.columns = columns,
};
