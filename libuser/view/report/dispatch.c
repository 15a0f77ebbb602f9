// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

/* The span of a dispatch's samples is not its time, of which it may be any part. */
static u64 time_of(const struct profile_dispatch *dispatch)
{
	return dispatch->launch_ns ?: dispatch->window != NO_INDEX ? dispatch->duration_ns : 0;
}

/* Those that were timed by their time, then the others by their samples. */
static struct rank rank_of(const void *item)
{
	const struct profile_dispatch *dispatch = item;

	return (struct rank){ .first = time_of(dispatch),
			      .second = (u32)min(dispatch->cost.samples, (u64)UINT32_MAX) };
}

static int find_rows(struct view *view)
{
	bool numbered = false;

	compact_for_each(dispatch, &view->profile->dispatches)
		numbered |= dispatch->numbered;
	view_add_ranked(view, &view->profile->dispatches.list, rank_of);
	if (view->rows.count && !numbered)
		view_note(view, "the capture does not say which dispatch its waves or samples "
				"belong to, so they are gathered by kernel");
	note_own_starts(view);
	return 0;
}

static void columns(struct view *view, const void *item)
{
	const struct profile *profile = view->profile;
	const struct profile_dispatch *dispatch = item;
	bool traced = dispatch->window != NO_INDEX;
	bool timed = traced || (dispatch->numbered && dispatch->duration_ns);
	const u32 *group = dispatch->group_size;

	LEADS_TO(view, dispatch, view->item_rank->index);
	COLUMN(view, "dispatch", COLUMN_NUMBER, CELL_IF(dispatch->numbered, dispatch->number),
	       "Its number, as --dispatch takes it", SHOWN("#"));
	COLUMN(view, "window", COLUMN_NUMBER,
	       CELL_IF(traced, profile->capture->windows.items[dispatch->window].number),
	       "The stretch of tracing that holds it, as 'convert --window' takes it");
	COLUMN(view, "pid", COLUMN_NUMBER, pid_cell(view, dispatch->process),
	       "The process that launched it", SHOWN_IF(profile->processes.count > 1, "pid"),
	       .unless_empty = true);
	COLUMN(view, "begin_ns", COLUMN_DURATION, CELL_IF(timed, dispatch->begin_ns),
	       "When its first wave began, from the start of its input", SHOWN("begin"));
	COLUMN(view, "duration_ns", COLUMN_DURATION,
	       CELL_IF(traced || dispatch->launch_ns, dispatch->duration_ns),
	       "From then to its last wave's end, on the engine that took longest; without a trace, launch_ns");
	COLUMN(view, NULL, COLUMN_DURATION,
	       CELL_IF(traced || dispatch->launch_ns, time_of(dispatch)),
	       "The time of its launch by the runtime's record, else by the trace",
	       SHOWN_UNLESS_EMPTY("time"));
	COLUMN(view, "cycles", COLUMN_COUNT, CELL_IF(traced, dispatch->cycles),
	       "The same in shader cycles");
	COLUMN(view, "clock", COLUMN_NAME, CELL_IF(traced, clock_basis_name(dispatch->basis)),
	       "What turned cycles into time: a clock measured in the trace, one recorded with it, "
	       "or the device's nominal one, which makes times estimates");
	wave_columns(view, &dispatch->waves);
	COLUMN(view, "cycles_per_wave", COLUMN_COUNT,
	       (double)dispatch->waves.cycles / (double)dispatch->waves.seen, "A wave's mean life",
	       SHOWN_IF(profile->waves.seen, "cycles/wave"));
	COLUMN(view, "workgroup_size", COLUMN_NUMBER,
	       CELL_IF(group[0], (u64)group[0] * group[1] * group[2]), "Work-items in a workgroup");
	cost_columns(view, &dispatch->cost, COST_BRIEF);
	kernel_column(view, dispatch->is_recorded ? dispatch->launched_kernel : dispatch->kernel,
		      true);
	input_columns(view, view->rows.count
				    ? dispatch_provenance(&view->analysis->provenances, dispatch)
				    : NO_PROVENANCE);
	COLUMN(view, "launch_ns", COLUMN_DURATION,
	       CELL_IF(dispatch->launch_ns, dispatch->launch_ns),
	       "Its time by the runtime's record, which covers all engines");
	COLUMN(view, "grid_size", COLUMN_NUMBER,
	       CELL_IF(dispatch->work_items, dispatch->work_items),
	       "Its work-items, by that record");
}

const struct view_spec dispatch_view = {
	.name = "dispatch",
	.help = "A row for each launch, traced or not, with the functions that it called, longest first. Draws, "
		"and samples that name no dispatch, are gathered by kernel and have no number",
	.parts = PROFILE_WAVES | PROFILE_LAUNCHED | PROFILE_UNTRACED,
	.item_size = sizeof(struct profile_dispatch),
	.find_rows = find_rows,
	.columns = columns,
};
