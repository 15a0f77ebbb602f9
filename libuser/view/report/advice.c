// SPDX-License-Identifier: MIT
#include "view/advice/advice.h"
#include "view/views.h"

static void add_kernel(struct view *view, u32 kernel)
{
	struct opportunity found[OPPORTUNITIES_MAX];
	u32 count = find_opportunities(view, kernel, found);

	for (u32 i = 0; i < count; i++)
		view_copy_row(view, &found[i]);
}

static int find_rows(struct view *view)
{
	const char *why_empty = has_cost(view->profile)
					? "nothing stands out that a change could gain"
					: view->why_empty;
	int err = add_rows_by_kernel(view, add_kernel);

	view->why_empty = why_empty;
	if (view->rows.count && !view->profile->waves.seen)
		view_note(
			view,
			"only a thread trace shows how much of a wait other waves hide, so no gain is given");
	return err;
}

static void columns(struct view *view, const void *item)
{
	const struct opportunity *found = item;

	LEADS_TO(view, site, found->site);
	DATA_ONLY(view, kernel_column(view, found->kernel, false));
	COLUMN(view, "group", COLUMN_NAME, bound_name(found->group),
	       "The group of 'report --by topdown' that it would shorten; 'empty' for unused SIMDs and the tail",
	       SHOWN("group"));
	COLUMN(view, "gain_percent", COLUMN_PERCENT,
	       CELL_IF(found->kind != OPPORTUNITY_UNTIMED, found->percent),
	       "The most that it could gain, as a share of the kernel's time. Gains do not add up. Empty without a thread trace",
	       SHOWN_UNLESS_EMPTY("up to"));
	COLUMN(view, "vaddr", COLUMN_HEX, site_vaddr_cell(view, found->site),
	       "The instruction to look at first: for a wait the access that it is for, and for a busy ALU the head of the main loop",
	       SHOWN_UNLESS_EMPTY("address"));
	last_kernel_column(view, found->kernel);
	COLUMN(view, "advice", COLUMN_NAME, opportunity_text(view, found),
	       "The evidence and the remedy, in sentences whose wording may change",
	       SHOWN("advice"));
	DATA_ONLY(view, site_line_columns(view, found->site));
}

const struct view_spec advice_view = {
	.name = "advice",
	.help = "For each kernel, a row for each of its three largest opportunities",
	.parts = ADVICE_PARTS,
	.lists_code = true,
	.item_size = sizeof(struct opportunity),
	.find_rows = find_rows,
	.columns = columns,
};
