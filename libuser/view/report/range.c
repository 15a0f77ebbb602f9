// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

#define INDENT 2

/* There is one for each frame of the capture, and a last for the launches outside every range. */
struct range {
	u32 frame; /* NO_INDEX for that last */
	struct range *outer;
	u32 depth;
	u64 launches, ns; /* with those of the ranges inside it */
	u64 own_ns;
	const struct profile_call *costliest; /* of its own launches; or NULL */
	u32 rows;			      /* that it and those inside it take */
	u32 row, next_row;		      /* its own, and that of the next one inside it */
};

/* An outer frame comes before those inside it. */
static void sum_ranges(struct range *ranges, const struct profile *profile)
{
	const struct host_frame *frames = profile->capture->frames.items;
	u32 count = profile->capture->frames.count;

	vec_for_each(call, &profile->calls.by_range) {
		struct range *range = &ranges[min(call->range, count)];

		range->launches += call->launches;
		range->ns = range->own_ns += call->ns;
		if (!range->costliest || call->ns > range->costliest->ns)
			range->costliest = call;
	}
	for (u32 i = 0; i <= count; i++) {
		ranges[i].frame = i < count ? i : NO_INDEX;
		if (i == count || frames[i].outer == NO_INDEX)
			continue;
		ranges[i].outer = &ranges[profile->calls.first_alike[frames[i].outer]];
		ranges[i].depth = ranges[i].outer->depth + 1;
	}
	for (u32 i = count + 1; i--;) {
		ranges[i].rows += ranges[i].launches != 0;
		if (!ranges[i].outer)
			continue;
		ranges[i].outer->launches += ranges[i].launches;
		ranges[i].outer->ns += ranges[i].ns;
		ranges[i].outer->rows += ranges[i].rows;
	}
}

static int longest_first(const void *first, const void *second)
{
	const struct range *a = first, *b = second;

	return cmp_int(b->ns, a->ns);
}

static int in_tree_order(const void *first, const void *second)
{
	const struct range *a = first, *b = second;

	return cmp_int(a->row, b->row);
}

/* No range is longer than the one around it, so it gets its row later, and any cut leaves a tree. */
static void arrange_as_tree(struct view *view)
{
	u32 next_outermost = 0;

	view_sort(view, longest_first);
	vec_for_each(item, &view->rows) {
		struct range *range = (struct range *)*item;
		u32 *next = range->outer ? &range->outer->next_row : &next_outermost;

		range->row = *next;
		range->next_row = *next + 1;
		*next += range->rows;
	}
	view_cut(view);
	view_sort(view, in_tree_order);
}

static int find_rows(struct view *view)
{
	const struct profile *profile = view->profile;
	struct range *ranges;

	if (!profile_filter_is_set(&view->profile->filter) || view->profile->launches)
		view->why_empty =
			"no launch was in a ROCTx range; 'sqtrace record --via rocm' records those "
			"that the program marks with roctxRangePush() or roctxRangeStart()";
	if (!vec_find(call, &profile->calls.by_range, call->range != NO_INDEX))
		return 0;
	ranges = pool_alloc(&view->pool, (size_t)profile->capture->frames.count + 1,
			    sizeof(*ranges));
	if (!ranges)
		return diag_no_memory(view->analysis->diag);
	sum_ranges(ranges, profile);
	for (u32 i = 0; i <= profile->capture->frames.count; i++) {
		if (ranges[i].launches)
			view_add_row(view, &ranges[i]);
	}
	arrange_as_tree(view);
	return 0;
}

static const char *name_of(const struct capture *capture, u32 frame)
{
	return frame == NO_INDEX ? "[no range]"
				 : capture->names.items[capture->frames.items[frame].name];
}

static const char *path_text(struct view *view, u32 frame)
{
	const struct capture *capture = view->profile->capture;
	const struct host_frame *path[HOST_DEPTH_MAX];
	u32 count = frame_path(capture, frame, path);

	for (u32 i = 0; i < count; i++)
		buffer_printf(&view->text, "%s%s", i ? " > " : "",
			      capture->names.items[path[i]->name]);
	return view_text(view);
}

static void columns(struct view *view, const void *item)
{
	const struct profile *profile = view->profile;
	const struct range *range = item;

	COLUMN(view, NULL, COLUMN_PERCENT, percent_of(range->ns, profile->calls.ns),
	       SEE("time_percent"), SHOWN("share"));
	COLUMN(view, NULL, COLUMN_DURATION, range->ns, SEE("duration_ns"), SHOWN("time"));
	COLUMN(view, NULL, COLUMN_COUNT, range->launches, SEE("dispatches"), SHOWN("runs"));
	COLUMN(view, NULL, COLUMN_NAME,
	       view_printf(view, "%*s%s", (int)min(range->depth, (u32)HOST_DEPTH_MAX) * INDENT, "",
			   name_of(profile->capture, range->frame)),
	       SEE("name"), SHOWN("range"));
	COLUMN(view, "name", COLUMN_NAME, name_of(profile->capture, range->frame),
	       "As the program gave it");
	COLUMN(view, "dispatches", COLUMN_COUNT, range->launches, "Its launches, traced or not");
	COLUMN(view, "duration_ns", COLUMN_DURATION, range->ns, "Their GPU time, summed");
	COLUMN(view, "time_percent", COLUMN_PERCENT, percent_of(range->ns, profile->calls.ns),
	       "Their share of the GPU time of all launches");
	COLUMN(view, "self_ns", COLUMN_DURATION, range->own_ns,
	       "The part of that time which is in no range inside it");
	COLUMN(view, "kernel", COLUMN_NAME,
	       CELL_IF(range->costliest, profile->kernels.items[range->costliest->kernel].label),
	       "The kernel that took most of that part", SHOWN("main kernel"));
	COLUMN(view, "depth", COLUMN_NUMBER, range->depth,
	       "The ranges around it. The rows of depth 0 add up to the whole");
	COLUMN(view, "path", COLUMN_NAME, path_text(view, range->frame),
	       "Their names and its own, outermost first");
}

const struct view_spec range_view = {
	.name = "range",
	.help = "A row for each ROCTx range in which kernels were launched, as a tree in order of GPU "
		"time. A row includes those inside it. Under a limit, the longest are kept",
	.parts = PROFILE_CALLS | PROFILE_WAVES | PROFILE_LAUNCHED,
	.item_size = sizeof(struct range),
	.find_rows = find_rows,
	.columns = columns,
};
