// SPDX-License-Identifier: MIT
#include "view/define.h"
#include "view/diff/gate.h"
#include "view/views.h"

static int find_rows(struct view *view)
{
	const struct diff *diff = &view->request.comparison->diff;

	view_add_rows(view, diff->kernels.items, diff->kernels.count);
	return 0;
}

static bool any_row(const struct view *view,
		    bool (*test)(const struct view *view, const struct diff_kernel *pair))
{
	return vec_find(row, &view->rows, test(view, *row));
}

static u64 dispatches_of(const struct view *view, const struct diff_kernel *pair, enum side side)
{
	const struct profile_kernel *kernel = diff_kernel_on(&view->request.comparison->diff, pair,
							     side);

	return kernel ? kernel->dispatches : 0;
}

static bool is_sampled(const struct view *view __maybe_unused, const struct diff_kernel *pair)
{
	return pair->by_samples;
}

static bool is_traced(const struct view *view __maybe_unused, const struct diff_kernel *pair)
{
	return !pair->by_samples;
}

static bool is_repeated(const struct view *view, const struct diff_kernel *pair)
{
	return dispatches_of(view, pair, BEFORE) > 1 || dispatches_of(view, pair, AFTER) > 1;
}

static bool clock_matters(const struct view *view __maybe_unused, const struct diff_kernel *pair)
{
	return fabs(pair->duration_ns.change - pair->cycles.change) >= LEAST_SHOWN_POINTS;
}

static const char *gate_name(const struct view *view, enum gate_result result)
{
	static const char *const names[] = {
		[GATE_PASS] = "pass", [GATE_UNDECIDED] = "undecided", [GATE_FAIL] = "fail"
	};

	return isnan(view->request.comparison->fail_above) ? NULL : names[result];
}

static struct cell runs_needed(const struct view *view, const struct diff_kernel *pair)
{
	u32 runs = kernel_gate(view->request.comparison, pair).runs_needed;

	return CELL_IF(runs, runs);
}

static const char *remarks(const struct diff_kernel *pair)
{
	if (diff_work_differs(pair))
		return pair->match == MATCH_CODE ? "identical code, different work"
						 : "different work";
	return pair->match == MATCH_CODE ? "identical code" : NULL;
}

static struct cell per_work_cell(const struct diff_kernel *pair)
{
	return CELL_IF(diff_work_ratio(pair) != 1, diff_per_work(pair).change);
}

static u64 simds_of(const struct view *view, const struct diff_kernel *pair, enum side side)
{
	const struct profile_kernel *kernel = diff_kernel_on(&view->request.comparison->diff, pair,
							     side);

	return kernel ? kernel->simds : 0;
}

static const char *before_heading(const struct view *view)
{
	if (any_row(view, is_sampled) == any_row(view, is_traced))
		return "before";
	return any_row(view, is_sampled) ? "samples before" : "cycles before";
}

static void columns(struct view *view, const void *item)
{
	const struct diff_kernel *pair = item;
	const struct estimate *measure = diff_measure(pair), *ns = &pair->duration_ns,
			      *life = &pair->wave_cycles;
	bool before = pair->kernel[BEFORE] != NO_INDEX, after = pair->kernel[AFTER] != NO_INDEX;

	COLUMN(view, "verdict", COLUMN_NAME, diff_verdict_name(pair->verdict),
	       "The graver of those of a dispatch and of the total: slower, faster, noise (a change that chance could explain), same, added, removed, "
	       "incomparable (traced against sampled, or with no code) or called (a function)",
	       SHOWN("verdict"));
	COLUMN(view, "change", COLUMN_CHANGE_PERCENT, CELL_IF(before && after, measure->change),
	       "From before to after, in percent", SHOWN("change"));
	COLUMN(view, "noise", COLUMN_PERCENT, CELL_IF(before && after, measure->noise),
	       "Half the width of that change's 95% interval, in points. Each dispatch is a "
	       "repeat, so one a side gives none",
	       SHOWN_UNLESS_EMPTY("noise"));
	COLUMN(view, "unit", COLUMN_NAME, pair->by_samples ? "samples" : "cycles",
	       "What is judged: the cycles of a dispatch or, without traces, the samples of an input",
	       SHOWN_IF(any_row(view, is_sampled) && any_row(view, is_traced), "unit"));
	COLUMN(view, "before", COLUMN_COUNT, CELL_IF(before, measure->mean[BEFORE]),
	       "The mean of that, before", SHOWN(before_heading(view)));
	COLUMN(view, "after", COLUMN_COUNT, CELL_IF(after, measure->mean[AFTER]),
	       "The same, after, for the same mix of sizes", SHOWN("after"));
	COLUMN(view, NULL, COLUMN_CHANGE_PERCENT, pair->total.change, NULL,
	       SHOWN_IF(any_row(view, is_repeated), "total"));
	COLUMN(view, NULL, COLUMN_CHANGE_PERCENT, per_work_cell(pair), NULL,
	       SHOWN_UNLESS_EMPTY("per work"));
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
	       SHOWN_IF(any_row(view, clock_matters), "in ns"));
	COLUMN(view, "duration_ns_noise", COLUMN_NUMBER, ns->noise, "That change's noise");
	COLUMN(view, "cycles_per_wave_before", COLUMN_NUMBER, life->mean[BEFORE],
	       "A wave's mean life, before");
	COLUMN(view, "cycles_per_wave_after", COLUMN_NUMBER, life->mean[AFTER], "The same, after");
	COLUMN(view, "cycles_per_wave_change", COLUMN_CHANGE_PERCENT, life->change,
	       "Its change in percent. It is never judged: a larger tile makes waves longer",
	       SHOWN_IF(any_row(view, is_traced), "per wave"));
	COLUMN(view, "cycles_per_wave_noise", COLUMN_NUMBER, life->noise,
	       "That change's noise, with each engine of each dispatch as a repeat");
	COLUMN(view, NULL, COLUMN_NAME, remarks(pair), NULL, SHOWN_UNLESS_EMPTY("remarks"));
	COLUMN(view, "kernel", COLUMN_NAME, pair_label(&view->request.comparison->diff, pair),
	       "The kernel's short name; the one after, if it was renamed", SHOWN("kernel"));
	COLUMN(view, "total_before", COLUMN_COUNT, pair->total.mean[BEFORE],
	       "The cycles of all its dispatches in one input, before");
	COLUMN(view, "total_after", COLUMN_COUNT, pair->total.mean[AFTER], "The same, after");
	COLUMN(view, "total_change", COLUMN_CHANGE_PERCENT, pair->total.change,
	       "Its change in percent");
	COLUMN(view, "identical_code", COLUMN_NUMBER, (u64)(pair->match == MATCH_CODE),
	       "1 if both captures hold its machine code, and that is the same");
	COLUMN(view, "matrix_cycles_before", COLUMN_COUNT, pair->matrix_cycles.mean[BEFORE],
	       "The matrix work of a dispatch, before: that of a traced wave, times the waves seen");
	COLUMN(view, "matrix_cycles_after", COLUMN_COUNT, pair->matrix_cycles.mean[AFTER],
	       "The same, after");
	COLUMN(view, "bytes_before", COLUMN_COUNT, pair->bytes.mean[BEFORE],
	       "Likewise its bytes of vector memory, counting every lane");
	COLUMN(view, "bytes_after", COLUMN_COUNT, pair->bytes.mean[AFTER], "The same, after");
	COLUMN(view, "change_per_work", COLUMN_CHANGE_PERCENT, per_work_cell(pair),
	       "If the matrix work of an engine differs by over 2%, the change in time for each unit of it");
	COLUMN(view, "simds_before", COLUMN_COUNT, simds_of(view, pair, BEFORE),
	       "The most SIMDs of the traced engines that a dispatch used, before");
	COLUMN(view, "simds_after", COLUMN_COUNT, simds_of(view, pair, AFTER), "The same, after");
	COLUMN(view, "gate", COLUMN_NAME,
	       gate_name(view, kernel_gate(view->request.comparison, pair).result),
	       "With --fail-above, this kernel's result: pass, fail or undecided");
	COLUMN(view, "runs_needed", COLUMN_COUNT, runs_needed(view, pair),
	       "If noise leaves that undecided, about how many runs on each side would decide it");
	COLUMN(view, "result", COLUMN_NAME, gate_name(view, view->request.comparison->result),
	       "The same for the whole comparison, in every row. Only pass exits with 0");
	COLUMN(view, "warnings", COLUMN_NAME,
	       (pair_warnings(view->request.comparison, pair, &view->text), view_text(view)),
	       "The messages about the captures and about this kernel, with ' | ' between them");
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
