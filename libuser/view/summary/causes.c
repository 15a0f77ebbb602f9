// SPDX-License-Identifier: MIT
/* Where one kernel's time goes: its top-down, or without a trace the reasons of its samples. */
#include "view/by_kernel.h"
#include "view/views.h"

#define BAR_WIDTH 16

struct cause {
	const char *name, *description;
	double percent;
	u64 samples;
	u32 site; /* that is charged the most of it, or NO_INDEX */
};

static void add_cause(struct view *view, struct cause cause)
{
	if (cause.percent >= NOTABLE_PERCENT)
		view_copy_row(view, &cause);
}

static int find_rows(struct view *view)
{
	const struct profile_kernel *kernel = view->request.kernel;
	const struct topdown *topdown = &kernel->topdown;
	enum bucket buckets[BUCKET_COUNT];
	enum reason reasons[REASON_COUNT];
	u32 index = vec_index(&view->profile->kernels, kernel);
	u32 count = rank_buckets(topdown, buckets);

	for (u32 i = 0; i < count; i++) {
		const struct bucket_info *info = bucket_info(buckets[i]);

		add_cause(view,
			  (struct cause){ info->name, info->description,
					  percent_of(topdown->buckets[buckets[i]], topdown->cycles),
					  0, bucket_main_site(view->profile, index, buckets[i]) });
	}
	count = count ? 0 : rank_reasons(&kernel->reasons, reasons);
	for (u32 i = 0; i < count; i++) {
		const struct reason_info *info = reason_info(reasons[i]);
		struct share part = kernel->reasons.of[reasons[i]];

		add_cause(view, (struct cause){ info->name, info->description,
						rank_percent(part, &kernel->cost), part.samples,
						NO_INDEX });
	}
	view->title = view->rows.count		     ? "Where the time goes in "
		      : view->profile->launched_only ? "Of those traced, the costliest is "
						     : "The costliest is ";
	view->subject = kernel->label;
	view->why_empty = NULL;
	return 0;
}

static const char *bar_text(struct view *view, double percent)
{
	for (long i = 0; i < lround(percent * BAR_WIDTH / 100); i++)
		buffer_printf(&view->text, view->analysis->request.display.ascii ? "#" : "█");
	return view_text(view);
}

static void columns(struct view *view, const void *item)
{
	const struct profile_kernel *kernel = view->request.kernel;
	const struct cause *cause = item;
	bool traced = kernel->topdown.cycles;

	LEADS_TO(view, kernel, vec_index(&view->profile->kernels, kernel));
	LEADS_TO(view, site, cause->site);
	COLUMN(view, NULL, COLUMN_PERCENT, cause->percent, "Its share of the kernel's time",
	       SHOWN("share"));
	COLUMN(view, NULL, COLUMN_NUMBER, sample_margin(cause->samples, kernel->cost.samples),
	       "That share's margin at 95% confidence, in points",
	       SHOWN_IF(!cost_cycles(&kernel->cost), "+/-"));
	COLUMN(view, NULL, COLUMN_NAME, bar_text(view, cause->percent), "That share as a bar",
	       SHOWN(""));
	COLUMN(view, NULL, COLUMN_NAME, cause->name, "What the time went to",
	       SHOWN(traced ? "bucket" : "reason"));
	COLUMN(view, NULL, COLUMN_NAME, cause->description, "The same in words",
	       SHOWN(traced ? "the SIMD was" : "the wave was"));
}

const struct view_spec top_causes_view = {
	.parts = PROFILE_REASONS | PROFILE_WAVES,
	.item_size = sizeof(struct cause),
	.find_rows = find_rows,
	.columns = columns,
};
