// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/resources.h"
#include "view/views.h"

static const char *series_text(struct view *view, const struct profile_kernel *kernel)
{
	for (u32 i = 0; kernel->waves.seen && i < PROFILE_SHAPE_STEPS; i++)
		buffer_printf(&view->text, "%s%.2f", i ? " " : "", kernel->shape[i]);
	return view_text(view);
}

static const char *limiters_text(struct view *view, struct occupancy occupancy)
{
	for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
		if (occupancy.limiters & BIT(limiter))
			view_printf(view, "%s%s", view->text.size ? " " : "",
				    limiter_name(limiter));
	}
	return view_text(view);
}

static const char *needs_text(struct view *view, struct occupancy occupancy)
{
	add_next_needs(&view->text, &occupancy);
	return view_text(view);
}

static struct cell next_cell(struct occupancy occupancy)
{
	return CELL_IF(occupancy.next.waves, occupancy.next.waves);
}

static void columns(struct view *view, const void *item)
{
	const struct profile_kernel *kernel = item;
	u32 bars = view->analysis->request.display.narrow ? SHAPE_BARS / 2 : SHAPE_BARS;

	DATA_ONLY(view, address_columns(view, kernel->entry));
	DATA_ONLY(view, wave_columns(view, &kernel->waves));
	COLUMN(view, NULL, COLUMN_NAME, shape_text(view, kernel, bars),
	       "A plot of occupancy_over_time. A full bar is max_occupancy",
	       SHOWN_IF(view->profile->waves.seen, "waves"));
	resource_columns(view, kernel);
	COLUMN(view, "occupancy_over_time", COLUMN_NAME, series_text(view, kernel),
	       "The mean waves on a SIMD in each 32nd of a dispatch, with spaces between. A low "
	       "tail is a last round of waves that does not fill the GPU");
	kernel_name_columns(view, kernel);
	COLUMN(view, "limiters", COLUMN_NAME, limiters_text(view, occupancy_of(view, kernel)),
	       "Every resource that keeps the next wave out, with spaces between");
	COLUMN(view, "next_occupancy", COLUMN_NUMBER, next_cell(occupancy_of(view, kernel)),
	       "The next number of waves on a SIMD that whole workgroups allow");
	COLUMN(view, "next_needs", COLUMN_NAME, needs_text(view, occupancy_of(view, kernel)),
	       "The registers and LDS with which that many would fit");
}

const struct view_spec occupancy_view = {
	.name = "occupancy",
	.help = "A row for each kernel: the waves that a SIMD held, and what kept it from more",
	.parts = PROFILE_OCCUPANCY,
	.item_size = sizeof(struct profile_kernel),
	.find_rows = rank_kernels,
	.columns = columns,
};
