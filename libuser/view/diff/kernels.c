// SPDX-License-Identifier: MIT
#include "view/define.h"
#include "view/diff/comparison.h"
#include "view/views.h"

static int find_rows(struct view *view)
{
	const struct diff *diff = &view->request.comparison->diff;

	view_add_rows(view, diff->kernels.items, diff->kernels.count);
	return 0;
}

static bool any_judged(const struct view *view, bool by_samples)
{
	vec_for_each(row, &view->rows) {
		if (((const struct diff_kernel *)*row)->by_samples == by_samples)
			return true;
	}
	return false;
}

static u64 dispatches_of(const struct view *view, const struct diff_kernel *pair, enum side side)
{
	const struct profile *profile = view->request.comparison->diff.profiles[side];

	return pair->kernel[side] == NO_INDEX
		       ? 0
		       : profile->kernels.items[pair->kernel[side]].dispatches;
}

static const char *before_heading(const struct view *view)
{
	if (any_judged(view, true) == any_judged(view, false))
		return "before";
	return any_judged(view, true) ? "samples before" : "cycles before";
}

static void columns(struct view *view, const void *item)
{
	const struct diff_kernel *pair = item;
	const struct estimate *measure = diff_measure(pair), *ns = &pair->duration_ns,
			      *life = &pair->wave_cycles;
	bool before = pair->kernel[BEFORE] != NO_INDEX, after = pair->kernel[AFTER] != NO_INDEX;

	COLUMN(view, "verdict", COLUMN_NAME, diff_verdict_name(pair->verdict),
	       "slower, faster, noise (a change that chance could explain), same, added, removed, "
	       "incomparable (traced against sampled) or called (a function)",
	       SHOWN("verdict"));
	COLUMN(view, "change", COLUMN_CHANGE_PERCENT, CELL_IF(before && after, measure->change),
	       "From before to after, in percent", SHOWN("change"));
	COLUMN(view, "noise", COLUMN_PERCENT, CELL_IF(before && after, measure->noise),
	       "Half the width of that change's 95% interval, in points. Each dispatch is a "
	       "repeat, so one a side gives none",
	       SHOWN_UNLESS_EMPTY("noise"));
	COLUMN(view, "unit", COLUMN_NAME, pair->by_samples ? "samples" : "cycles",
	       "What is judged: the cycles of a dispatch or, without traces, the samples of an input",
	       SHOWN_IF(any_judged(view, true) && any_judged(view, false), "unit"));
	COLUMN(view, "before", COLUMN_COUNT, CELL_IF(before, measure->mean[BEFORE]),
	       "The mean of that, before", SHOWN(before_heading(view)));
	COLUMN(view, "after", COLUMN_COUNT, CELL_IF(after, measure->mean[AFTER]), "The same, after",
	       SHOWN("after"));
	COLUMN(view, "dispatches_before", COLUMN_COUNT, dispatches_of(view, pair, BEFORE),
	       "Its traced launches, before");
	COLUMN(view, "dispatches_after", COLUMN_COUNT, dispatches_of(view, pair, AFTER),
	       "The same, after");
	COLUMN(view, "waves_before", COLUMN_COUNT, pair->waves[BEFORE],
	       "The mean waves seen in a dispatch, before");
	COLUMN(view, "waves_after", COLUMN_COUNT, pair->waves[AFTER], "The same, after");
	COLUMN(view, "duration_ns_before", COLUMN_NUMBER, ns->mean[BEFORE],
	       "The mean time of a dispatch, before");
	COLUMN(view, "duration_ns_after", COLUMN_NUMBER, ns->mean[AFTER], "The same, after");
	COLUMN(view, "duration_ns_change", COLUMN_CHANGE_PERCENT, ns->change,
	       "Its change in percent, which a change of clock moves too",
	       SHOWN_IF(any_judged(view, false), "in ns"));
	COLUMN(view, "duration_ns_noise", COLUMN_NUMBER, ns->noise, "That change's noise");
	COLUMN(view, "cycles_per_wave_before", COLUMN_NUMBER, life->mean[BEFORE],
	       "A wave's mean life, before");
	COLUMN(view, "cycles_per_wave_after", COLUMN_NUMBER, life->mean[AFTER], "The same, after");
	COLUMN(view, "cycles_per_wave_change", COLUMN_CHANGE_PERCENT, life->change,
	       "Its change in percent. It is never judged: a larger tile makes waves longer",
	       SHOWN_IF(any_judged(view, false), "per wave"));
	COLUMN(view, "cycles_per_wave_noise", COLUMN_NUMBER, life->noise,
	       "That change's noise, with each engine of each dispatch as a repeat");
	COLUMN(view, "kernel", COLUMN_NAME, pair_label(&view->request.comparison->diff, pair),
	       "The kernel's short name; the one after, if it was renamed", SHOWN("kernel"));
}

const struct view_spec diff_kernel_view = {
	.name = "kernel",
	.help = "A row for each kernel of either side: by verdict, the slower ones first, and then "
		"by the time won or lost",
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct diff_kernel),
	.find_rows = find_rows,
	.columns = columns,
};
