// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

#define INDENT 2

static struct rank rank_of(const void *region)
{
	return (struct rank){ .first = ((const struct profile_region *)region)->duration_ns };
}

static int in_profile_order(const void *a, const void *b)
{
	return cmp_int(a, b);
}

static bool has_scopes(const struct profile *profile)
{
	compact_for_each(region, &profile->regions) {
		if (region->visits)
			return true;
	}
	return false;
}

static int find_rows(struct view *view)
{
	const struct profile *profile = view->profile;

	/* No region is longer than the one around it, so the longest ones still make a tree. */
	view_add_ranked(view, &profile->regions.list, rank_of);
	view_cut(view);
	view_sort(view, in_profile_order);

	if (!profile->capture->streams.count)
		view->why_empty = "markers are part of a thread trace, and the capture holds none";
	else if (view->rows.count && !view->analysis->health.trace.event_markers &&
		 !has_scopes(profile))
		view_note(
			view,
			"the trace holds no RGP event markers; Vulkan drivers write them, as with "
			"'sqtrace record --via mesa'");
	if (view->rows.count && profile->total.samples)
		view_note(view, "PC samples carry no marker, so they are left out here");
	note_own_starts(view);
	return 0;
}

static const char *tree_text(struct view *view, const struct profile_region *region)
{
	struct buffer *text = &view->text;

	buffer_printf(text, "%*s", (int)region->depth * INDENT, "");
	if (*region->name && region->kind != REGION_BARRIER)
		buffer_printf(text, region->kind == REGION_LABEL ? "\"%s\"" : "%s", region->name);
	else
		buffer_printf(text, "[%s]", region_kind_name(region->kind));
	if (region->kernel != NO_INDEX && !region->visits)
		buffer_printf(text, " %s", view->profile->kernels.items[region->kernel].label);
	return view_text(view);
}

static void columns(struct view *view, const void *item)
{
	const struct capture *capture = view->profile->capture;
	const struct profile_region *region = item;
	const struct window *windows = capture->windows.items;
	bool has_id = region->kind == REGION_EVENT || region->kind == REGION_COMMAND_BUFFER ||
		      region->visits;
	u32 first_sum;

	COLUMN(view, "window", COLUMN_NUMBER, windows[region->window].number,
	       "The stretch of tracing that holds it");
	COLUMN(view, "kind", COLUMN_NAME, region_kind_name(region->kind),
	       "command_buffer, label, event (a draw, dispatch or copy), barrier, or unmarked for "
	       "the waves that follow no event; scope or point for ROCm's device markers");
	COLUMN(view, "id", COLUMN_NUMBER, CELL_IF(has_id, region->id),
	       "The driver's number for an event or a command buffer; a device marker's");
	COLUMN(view, "depth", COLUMN_NUMBER, region->depth,
	       "The regions around it. The rows of depth 0 add up to the whole");
	COLUMN(view, "begin_ns", COLUMN_DURATION, region->begin_ns,
	       "When its marker came, from the start of its input", SHOWN("begin"));
	COLUMN(view, "duration_ns", COLUMN_DURATION, region->duration_ns,
	       "From then until it and its waves had ended, on the engine that took longest",
	       SHOWN("time"));
	first_sum = view->next;
	COLUMN(view, "idle_ns", COLUMN_DURATION, region->idle_ns,
	       "The part of that in which even the busiest engine had no wave", SHOWN("idle"));
	wave_columns(view, &region->waves);
	cost_columns(view, &region->cost, COST_NO_SAMPLES);
	/* Those sums are not kept for a device marker. */
	if (region->visits && view->wanted >= first_sum && view->wanted < view->next)
		view->cell = (struct cell){ .type = CELL_NONE };
	COLUMN(view, NULL, COLUMN_COUNT, CELL_IF(region->visits, region->visits), SEE("visits"),
	       SHOWN_UNLESS_EMPTY("visits"));
	COLUMN(view, NULL, COLUMN_COUNT,
	       CELL_IF(region->kind == REGION_SCOPE,
		       (double)region->visit_cycles / (double)region->visits),
	       "The mean cycles of a visit", SHOWN_UNLESS_EMPTY("cycles/visit"));
	COLUMN(view, NULL, COLUMN_NAME, tree_text(view, region),
	       "Its name or kind, and its kernel, indented by its depth", SHOWN("marker"));
	COLUMN(view, "name", COLUMN_NAME, region->name,
	       "A label's text, or what an event or barrier was");
	kernel_column(view, region->kernel, false);
	input_columns(view, view->rows.count ? window_provenance(&view->analysis->provenances,
								 capture, region->window)
					     : NO_PROVENANCE);
	COLUMN(view, "visits", COLUMN_COUNT, CELL_IF(region->visits, region->visits),
	       "How often waves entered a scope or passed a point. Its duration_ns runs from the first visit to the end of the last");
	COLUMN(view, "visit_cycles", COLUMN_COUNT,
	       CELL_IF(region->kind == REGION_SCOPE, region->visit_cycles),
	       "The cycles that waves spent inside a scope, summed");
}

const struct view_spec marker_view = {
	.name = "marker",
	.help = "A row for each command buffer, label, event and barrier of an RGP frame, in time "
		"order, and for each of ROCm's named device markers. A row includes those inside it. Under a limit, the longest are kept",
	.parts = PROFILE_MARKERS,
	.item_size = sizeof(struct profile_region),
	.find_rows = find_rows,
	.columns = columns,
};
