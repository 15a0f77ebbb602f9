// SPDX-License-Identifier: MIT
#include "view/by_kernel.h"
#include "view/views.h"

struct wait_row {
	struct cost cost;
	struct profile_wait wait;
};

static int find_rows(struct view *view)
{
	const struct profile_kernel *kernel = view->request.kernel;
	struct wait_row *rows = calloc(view->profile->waits.count + 1, sizeof(*rows));
	u32 count = 0;

	if (!rows)
		return diag_no_memory(view->analysis->diag);
	vec_for_each(wait, &view->profile->waits) {
		const struct profile_site *site = view_site(view, wait->site);

		if (!kernel || view_kernel(view, site->kernel) == kernel)
			rows[count++] = (struct wait_row){ site->cost, *wait };
	}
	view_adopt_rows(view, rows, count);
	view_rank(view, struct wait_row);
	note_untypical_waves(view);
	if (view->profile->total.hits)
		view->why_empty = "no traced wave waited for a vector load whose code is known";
	return 0;
}

static void columns(struct view *view, const void *item)
{
	const struct profile_kernel *only = view->request.kernel;
	const struct wait_row *row = item;
	const struct profile_wait *wait = &row->wait;
	u32 kernel = view_site(view, wait->site)->kernel;

	LEADS_TO(view, site, wait->site);
	DATA_ONLY(view, kernel_column(view, kernel, false));
	COLUMN(view, NULL, COLUMN_PERCENT,
	       only ? kernel_percent(share_of(&row->cost), only)
		    : rank_percent(share_of(&row->cost), &view->profile->total),
	       only ? "The wait's share of the kernel's time"
		    : "The wait's share of all exposed cycles",
	       SHOWN(only ? "share" : rank_heading(&view->profile->total)));
	COLUMN(view, "vaddr", COLUMN_HEX, site_vaddr_cell(view, wait->site), "The wait's address",
	       SHOWN("wait"));
	COLUMN(view, "load_vaddr", COLUMN_HEX, site_vaddr_cell(view, wait->load),
	       "Its critical load: the youngest of those that it waits for. On gfx9 that may be a store",
	       SHOWN("load"));
	COLUMN(view, "blocked", COLUMN_COUNT, wait->blocked,
	       "Times that it held a wave for more than 16 cycles", SHOWN("blocked"));
	COLUMN(view, "waits", COLUMN_COUNT, wait->waits, "Times that it had a load to wait for",
	       SHOWN("of"));
	COLUMN(view, "lead", COLUMN_COUNT, wait->lead,
	       "The median of the cycles from the load's issue to the begin of the wait",
	       SHOWN("lead"));
	COLUMN(view, "latency_p50", COLUMN_COUNT, CELL_IF(wait->blocked, wait->latency_p50),
	       "The median of the cycles from the load's issue to the end of a blocked wait. If few were blocked, most loads were faster. Medians and percentiles are right to within 1%",
	       SHOWN("latency"));
	COLUMN(view, "latency_p90", COLUMN_COUNT, CELL_IF(wait->blocked, wait->latency_p90),
	       "Their 90th percentile", SHOWN("p90"));
	COLUMN(view, "exposed", COLUMN_COUNT, row->cost.exposed, "The wait's exposed cycles");
	COLUMN(view, NULL, COLUMN_NAME,
	       instruction_text(view, view->analysis, view_site(view, wait->load)->address),
	       "The load's disassembly", SHOWN("the load"), .is_code = true);
	site_line_columns(view, wait->load);
	last_kernel_column(view, kernel);
}

const struct view_spec wait_view = {
	.name = "wait",
	.help = "A row for each wait for vector loads, costliest first. Its file and line are those of the load",
	.parts = PROFILE_WAITS | PROFILE_WAVES,
	.lists_code = true,
	.item_size = sizeof(struct wait_row),
	.find_rows = find_rows,
	.columns = columns,
};
