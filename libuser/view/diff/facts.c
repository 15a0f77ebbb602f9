// SPDX-License-Identifier: MIT
/* What a reader should know of a kernel before looking at where its time moved. */
#include "view/define.h"
#include "view/diff/comparison.h"
#include "view/views.h"

/* "+12.0% matrix cycles", with the time for each if that differs from the time of a dispatch. */
static void describe_change(const struct diff_kernel *pair, const struct estimate *work,
			    const char *unit, struct buffer *text)
{
	double time = 100 * (100 + pair->cycles.change) / (100 + work->change) - 100;

	if (work->mean[BEFORE] == 0 || work->mean[AFTER] == 0)
		buffer_printf(text, "%ss only %s", unit,
			      work->mean[BEFORE] > 0 ? "before" : "after");
	else
		buffer_printf(text, "%+.1f%% %ss, and %+.1f%% time for each", work->change, unit,
			      time);
}

void describe_work(const struct diff_kernel *pair, struct buffer *text)
{
	const struct estimate *matrix = &pair->matrix_cycles, *bytes = &pair->bytes;
	bool has_matrix = matrix->mean[BEFORE] > 0 || matrix->mean[AFTER] > 0;

	if (isnan(matrix->change))
		return;
	if (diff_work_differs(pair)) {
		buffer_printf(text, "different work: ");
		describe_change(pair, matrix, "matrix cycle", text);
	} else if (has_matrix) {
		buffer_printf(text, "the same matrix cycles");
	}
	if (!(bytes->mean[BEFORE] > 0 || bytes->mean[AFTER] > 0))
		return;
	buffer_printf(text, "%s", has_matrix ? "; " : "");
	if (fabs(bytes->change) > SAME_WORK_PERCENT)
		describe_change(pair, bytes, "memory byte", text);
	else
		buffer_printf(text, "the same memory bytes");
}

static double simds_on(const struct diff *diff, const struct diff_kernel *pair, enum side side)
{
	const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

	return kernel && kernel->simds ? (double)kernel->simds : NAN;
}

/* Twice the SIMDs on twice the engines are no difference. */
bool pair_simds_differ(const struct diff *diff, const struct diff_kernel *pair)
{
	double before = simds_on(diff, pair, BEFORE), after = simds_on(diff, pair, AFTER);

	return fabs(after - before) > 0 &&
	       after * diff->engines[BEFORE] != before * diff->engines[AFTER];
}

void describe_simds(const struct diff *diff, const struct diff_kernel *pair, struct buffer *text)
{
	if (!pair_simds_differ(diff, pair))
		return;
	buffer_printf(text, "%.0f before and %.0f after", simds_on(diff, pair, BEFORE),
		      simds_on(diff, pair, AFTER));
	if (diff->engines[BEFORE] != diff->engines[AFTER])
		buffer_printf(text, ", on %.3g and %.3g traced engines", diff->engines[BEFORE],
			      diff->engines[AFTER]);
}

static void describe_launches(const struct diff *diff, const struct diff_kernel *pair,
			      struct buffer *text)
{
	double before = (double)diff_kernel_on(diff, pair, BEFORE)->dispatches /
			diff_runs(diff, BEFORE);
	double after = (double)diff_kernel_on(diff, pair, AFTER)->dispatches /
		       diff_runs(diff, AFTER);

	if (before != after)
		buffer_printf(text, "%g before and %g after, in each run", before, after);
}

static void describe_caveat(const struct diff *diff, const struct diff_kernel *pair,
			    struct buffer *text)
{
	if (waves_are_untypical(&diff_kernel_on(diff, pair, BEFORE)->waves) ||
	    waves_are_untypical(&diff_kernel_on(diff, pair, AFTER)->waves))
		buffer_printf(
			text,
			"the traced waves are not typical, so the work and what follows may not hold for the others");
}

static int find_pair(struct view *view)
{
	view_add_row(view, view->request.pair);
	return 0;
}

static void columns(struct view *view, const void *pair)
{
	const struct comparison *comparison = view->request.comparison;

	FACT(view, NULL, "Launches", describe_launches(&comparison->diff, pair, &view->text));
	FACT(view, NULL, "Work", describe_work(pair, &view->text));
	FACT(view, NULL, "SIMDs used", describe_simds(&comparison->diff, pair, &view->text));
	FACT(view, NULL, "Caution", describe_caveat(&comparison->diff, pair, &view->text));
}

const struct view_spec diff_facts_view = {
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct diff_kernel),
	.find_rows = find_pair,
	.columns = columns,
};
