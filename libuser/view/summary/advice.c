// SPDX-License-Identifier: MIT
/* What to try next on a kernel. */
#include "view/columns.h"
#include "view/views.h"

/* With the matrix pipe this busy, what waves wait for hardly matters. */
#define MATRIX_BOUND_PERCENT 80.0

static const char *advice_text(struct view *view, const struct profile_kernel *kernel)
{
	struct occupancy occupancy = occupancy_of(view, kernel);
	enum reason main = breakdown_main_reason(&kernel->reasons);
	const struct reason_info *reason;

	if (main == REASON_COUNT)
		return NULL;
	if (kernel_matrix_percent(kernel) >= MATRIX_BOUND_PERCENT)
		return "less matrix work: that pipe is nearly full";
	reason = reason_info(main);
	if (reason->can_be_hidden && is_underfilled(kernel, &occupancy))
		return view_printf(view, "%s; or hide it with more waves, for which there is room",
				   reason->advice);
	if (reason->can_be_hidden && occupancy.limiter != LIMITER_SLOTS)
		return view_printf(view,
				   "%s; or hide it with more waves, by lifting the limit above",
				   reason->advice);
	return reason->advice;
}

static void columns(struct view *view, const void *item)
{
	COLUMN(view, "advice", COLUMN_NAME, advice_text(view, item),
	       "What usually helps against the main reason for its time",
	       SHOWN_UNLESS_EMPTY("Try"));
}

const struct view_spec advice_view = {
	.parts = PROFILE_REASONS | PROFILE_WAVES,
	.item_size = sizeof(struct profile_kernel),
	.find_rows = find_requested_kernel,
	.columns = columns,
};
