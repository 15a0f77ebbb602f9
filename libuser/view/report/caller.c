// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "view/by_kernel.h"
#include "view/views.h"

struct caller {
	const struct host_frame *frame; /* on the costliest stack; NULL if there is no stack */
	struct profile_call costliest;
	u64 launches, ns;
};

struct callers {
	VEC(struct caller) all;
	struct map index;
};

static u64 hash_of_name(const struct capture *capture, u32 name)
{
	return hash_bytes(capture->names.items[name], strlen(capture->names.items[name])).low;
}

static int add_call(struct callers *callers, const struct capture *capture,
		    const struct profile_call *call)
{
	const struct host_frame *frame = frame_of_caller(capture, call->stack);
	u64 name, file;
	struct caller *caller;

	if (frame && !strcmp(capture->names.items[frame->name], UNKNOWN_FRAME_NAME))
		frame = NULL;
	name = frame ? hash_of_name(capture, frame->name) : 0;
	file = frame ? hash_of_name(capture, frame->file) : 0;
	caller = map_item(&callers->all, &callers->index, name, file, (struct caller){ 0 });
	if (!caller)
		return -ENOMEM;
	if (!caller->launches || call->ns > caller->costliest.ns) {
		caller->frame = frame;
		caller->costliest = *call;
	}
	caller->launches += call->launches;
	caller->ns += call->ns;
	return 0;
}

static int longest_first(const void *first, const void *second)
{
	const struct caller *a = first, *b = second;

	return cmp_int(b->ns, a->ns) ?: cmp_int(a->costliest.stack, b->costliest.stack);
}

/* Of one kernel, or for NO_INDEX of all; longest first. The caller frees the list. */
static struct callers find_callers(struct view *view, u32 kernel)
{
	struct callers callers = { 0 };

	vec_for_each(call, &view->profile->calls.by_stack) {
		if (kernel == NO_INDEX || call->kernel == kernel)
			view->failed |= add_call(&callers, view->profile->capture, call) != 0;
	}
	if (callers.all.count == 1 && !callers.all.items[0].frame)
		callers.all.count = 0;
	vec_sort(&callers.all, longest_first);
	map_free(&callers.index);
	return callers;
}

static int find_rows(struct view *view)
{
	struct callers callers = find_callers(view, NO_INDEX);

	view_adopt_rows(view, callers.all.items, callers.all.count);
	if (!profile_filter_is_set(&view->profile->filter) || view->profile->launches)
		view->why_empty =
			"no launch has a CPU stack; 'sqtrace record --via rocm' records them, "
			"unless it is given --no-call-graph";
	return 0;
}

static const char *name_text(struct view *view, const struct host_frame *frame)
{
	const struct profile *profile = view->profile;
	char *label = function_label(profile->code,
				     frame ? profile->capture->names.items[frame->name]
					   : UNKNOWN_FRAME_NAME);

	view->failed |= !label;
	buffer_printf(&view->text, "%s", label ?: "");
	free(label);
	return view_text(view);
}

static const char *file_of(const struct view *view, const struct host_frame *frame)
{
	const char *file = frame ? view->profile->capture->names.items[frame->file] : "";

	return *file ? file : NULL;
}

static const char *place_text(struct view *view, const struct host_frame *frame)
{
	if (!file_of(view, frame))
		return NULL;
	buffer_printf(&view->text, "%s", path_leaf(file_of(view, frame)));
	return frame->line ? view_printf(view, ":%u", frame->line) : view_text(view);
}

static const char *stack_text(struct view *view, u32 stack)
{
	const struct host_frame *path[HOST_DEPTH_MAX];
	u32 count = frame_path(view->profile->capture, stack, path);

	for (u32 i = 0; i < count; i++) {
		if (i)
			buffer_printf(&view->text, " > ");
		name_text(view, path[i]);
	}
	return view_text(view);
}

static void add_share(struct view *view, u64 ns, const struct profile_kernel *kernel)
{
	if (ns < kernel->launch_ns)
		buffer_printf(&view->text, " (%.0f%% of its time)",
			      floor(percent_of(ns, kernel->launch_ns)));
}

void describe_caller(struct view *view, u32 kernel)
{
	const struct profile *profile = view->profile;
	const struct capture *capture = profile->capture;
	struct callers callers = find_callers(view, kernel);
	const struct profile_call *in_range = NULL;

	if (callers.all.count) {
		name_text(view, callers.all.items->frame);
		if (file_of(view, callers.all.items->frame))
			buffer_printf(&view->text, " in ");
		place_text(view, callers.all.items->frame);
		add_share(view, callers.all.items->ns, &profile->kernels.items[kernel]);
	}
	vec_free(&callers.all);
	vec_for_each(call, &profile->calls.by_range) {
		if (call->kernel == kernel && (!in_range || call->ns > in_range->ns))
			in_range = call;
	}
	if (!in_range || in_range->range == NO_INDEX)
		return;
	buffer_printf(&view->text, "%sthe range \"%s\"", view->text.size ? ", inside " : "",
		      capture->names.items[capture->frames.items[in_range->range].name]);
	add_share(view, in_range->ns, &profile->kernels.items[kernel]);
}

static void columns(struct view *view, const void *item)
{
	const struct caller *caller = item;
	const struct host_frame *frame = caller->frame;

	COLUMN(view, NULL, COLUMN_PERCENT, percent_of(caller->ns, view->profile->calls.ns),
	       SEE("time_percent"), SHOWN("share"));
	COLUMN(view, NULL, COLUMN_DURATION, caller->ns, SEE("duration_ns"), SHOWN("time"));
	COLUMN(view, NULL, COLUMN_COUNT, caller->launches, SEE("dispatches"), SHOWN("runs"));
	COLUMN(view, "name", COLUMN_NAME, name_text(view, frame),
	       "The function, or its binary and address if it has no symbol", SHOWN("caller"));
	COLUMN(view, "dispatches", COLUMN_COUNT, caller->launches, "Its launches, traced or not");
	COLUMN(view, "duration_ns", COLUMN_DURATION, caller->ns, "Their GPU time, summed");
	COLUMN(view, "time_percent", COLUMN_PERCENT,
	       percent_of(caller->ns, view->profile->calls.ns),
	       "Their share of the GPU time of all launches");
	COLUMN(view, NULL, COLUMN_NAME, place_text(view, frame), "The file and line of the call",
	       SHOWN_UNLESS_EMPTY("at"));
	COLUMN(view, "file", COLUMN_NAME, file_of(view, frame),
	       "Its source file, or its binary if that was built without -g");
	COLUMN(view, "line", COLUMN_NUMBER, CELL_IF(frame && frame->line, frame->line),
	       "The line of its costliest call: the stack and kernel that took most time");
	COLUMN(view, "kernel", COLUMN_NAME,
	       view->profile->kernels.items[caller->costliest.kernel].label,
	       "The kernel of that call", SHOWN("main kernel"));
	COLUMN(view, "stack", COLUMN_NAME, stack_text(view, caller->costliest.stack),
	       "The functions of that call, outermost first");
}

const struct view_spec caller_view = {
	.name = "caller",
	.help = "A row for each host function that launched kernels, in order of GPU time. A launch "
		"through a library, such as rocBLAS or PyTorch, counts for the function that called it",
	.parts = PROFILE_CALLS | PROFILE_WAVES | PROFILE_LAUNCHED,
	.item_size = sizeof(struct caller),
	.find_rows = find_rows,
	.columns = columns,
};
