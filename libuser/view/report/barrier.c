// SPDX-License-Identifier: MIT
#include "view/by_kernel.h"
#include "view/views.h"

static void add_kernel(struct view *view, u32 kernel)
{
	for_each_of_kernel(barrier, &view->profile->barriers, kernel)
		view_add_row(view, barrier);
}

static int find_rows(struct view *view)
{
	bool unseen = false, rejected = false;

	vec_for_each(kernel, &view->profile->kernels) {
		unseen |= kernel->barriers.cycles && !kernel->barriers.episodes;
		rejected |= kernel->barriers.rejected;
	}
	if (unseen)
		view_note(
			view,
			"RDNA traces one SIMD, so the late wave is not seen; rows give all the time at each barrier");
	if (rejected)
		view_note(
			view,
			"some barriers are left out, since the waves that seemed to be of one workgroup did not leave together");
	if (view->profile->total.hits)
		view->why_empty =
			"no traced wave waited for another at a barrier whose code is known";
	return add_rows_by_kernel(view, add_kernel);
}

static void columns(struct view *view, const void *item)
{
	const struct profile_barrier *barrier = item;
	const struct barrier_sums *sums = &view_kernel(view, barrier->kernel)->barriers;
	enum bucket state = barrier_late_state(barrier);
	bool seen = state != BUCKET_COUNT;

	LEADS_TO(view, site, barrier->site);
	DATA_ONLY(view, kernel_column(view, barrier->kernel, false));
	COLUMN(view, NULL, COLUMN_PERCENT, percent_of(barrier->cycles, sums->cycles),
	       SEE("percent"), SHOWN("share"));
	COLUMN(view, NULL, COLUMN_COUNT, barrier->cycles, SEE("cycles"), SHOWN("wave-cycles"));
	COLUMN(view, NULL, COLUMN_HEX,
	       seen && barrier->from == NO_INDEX ? CELL("start")
						 : site_vaddr_cell(view, barrier->from),
	       SEE("from_vaddr"), SHOWN_UNLESS_EMPTY("from"));
	COLUMN(view, "from_vaddr", COLUMN_HEX, site_vaddr_cell(view, barrier->from),
	       "The late wave's previous barrier; empty if it came from its start");
	COLUMN(view, "vaddr", COLUMN_HEX, site_vaddr_cell(view, barrier->site),
	       "The barrier that it was late for", SHOWN("barrier"));
	COLUMN(view, "percent", COLUMN_PERCENT, percent_of(barrier->cycles, sums->cycles),
	       "The share of the kernel's time at barriers for which other waves waited for it");
	COLUMN(view, "late_state", COLUMN_NAME, CELL_IF(seen, bucket_info(state)->name),
	       "What it was mostly doing meanwhile, named as in 'report --by topdown'. Here stall_alu includes running ALU and matrix instructions. Empty on RDNA",
	       SHOWN_UNLESS_EMPTY("late wave in"));
	COLUMN(view, "late_state_percent", COLUMN_WHOLE_PERCENT,
	       CELL_IF(seen, percent_of(barrier->states[state], barrier->cycles)),
	       "That state's share of their wait", SHOWN_UNLESS_EMPTY("for"));
	COLUMN(view, "cycles", COLUMN_COUNT, barrier->cycles,
	       "Their wait, summed over the traced waves");
	COLUMN(view, "own_percent", COLUMN_PERCENT,
	       CELL_IF(sums->episodes, percent_of(sums->own_cycles, sums->cycles)),
	       "For the whole kernel: the share of the time at barriers that passed after the last wave had come");
	COLUMN(view, "episodes", COLUMN_COUNT, CELL_IF(sums->episodes, sums->episodes),
	       "For the whole kernel: the times that a traced workgroup passed a barrier");
	COLUMN(view, "rejected", COLUMN_COUNT, CELL_IF(sums->episodes, sums->rejected),
	       "Those left out besides, because their waves did not leave together");
	site_line_columns(view, barrier->site);
	last_kernel_column(view, barrier->kernel);
}

const struct view_spec barrier_view = {
	.name = "barrier",
	.help = "For each kernel, a row for each stretch of code from one barrier to the next in "
		"which a wave was late, the longest wait for it first",
	.parts = PROFILE_BARRIERS,
	.lists_code = true,
	.item_size = sizeof(struct profile_barrier),
	.find_rows = find_rows,
	.columns = columns,
};
