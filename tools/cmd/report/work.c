// SPDX-License-Identifier: MIT
/* The views by dispatch, process, marker and queue. */
#include <math.h>

#include "analyze/queues.h"
#include "cmd/report/report.h"
#include "ui/ui.h"

#define INDENT 2

static const struct process *process_at(const struct capture *capture, u32 index)
{
	return index == NO_INDEX ? NULL : &capture->processes.items[index];
}

static void pid_cell(struct table *table, const struct process *process)
{
	table_u64_if(table, process && process->pid, process ? process->pid : 0);
}

/* Text names an input only where there are several, and without the folder that all share. */
static void layout_input(struct layout *layout, struct report *report)
{
	const struct capture *capture = report->analysis.profile.capture;
	const char *first = capture->origins.count ? capture->origins.items->path : "";
	size_t shared = strlen(first);

	vec_for_each(origin, &capture->origins) {
		while (shared &&
		       (first[shared - 1] != '/' || strnlen(origin->path, shared + 1) <= shared ||
			memcmp(first, origin->path, shared)))
			shared--;
	}
	report->shared_folder = shared;
	layout_add_text(layout, COLUMN_NAME, capture->origins.count > 1 ? "input" : NULL);
	layout_add(layout, "input", COLUMN_NAME, NULL);
}

static void input_cells(struct table *table, const struct report *report, u32 origin)
{
	const struct capture *capture = report->analysis.profile.capture;
	const char *path = origin == NO_INDEX ? NULL : capture->origins.items[origin].path;

	table_label(table, path ? path + report->shared_folder : NULL);
	table_label(table, path);
}

static void note_own_starts(const struct capture *capture)
{
	if (capture->origins.count > 1)
		diag_note(&ui_diag, "each input counts 'begin' from its own start");
}

/* Traced ones by their time, then sampled ones by their samples. */
static int compare_dispatches(const void *first, const void *second, void *context)
{
	const struct profile_dispatch *dispatches = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	return cmp_int(dispatches[a].window == NO_INDEX, dispatches[b].window == NO_INDEX) ?:
	       cmp_int(dispatches[b].cost.samples, dispatches[a].cost.samples) ?:
	       cmp_int(dispatches[b].duration_ns, dispatches[a].duration_ns) ?: cmp_int(a, b);
}

static void dispatch_row(struct report *report, struct table *table,
			 const void *context __maybe_unused, u32 index)
{
	const struct profile *profile = &report->analysis.profile;
	const struct capture *capture = profile->capture;
	const struct profile_dispatch *dispatch = &profile->dispatches.items[index];
	bool traced = dispatch->window != NO_INDEX;
	bool timed = traced || (dispatch->numbered && dispatch->duration_ns);
	const u32 *group = dispatch->group_size;

	table_u64_if(table, dispatch->numbered, dispatch->number);
	table_u64_if(table, traced, traced ? capture->windows.items[dispatch->window].number : 0);
	pid_cell(table, process_at(capture, dispatch->process));
	duration_cells(table, timed, dispatch->begin_ns);
	duration_cells(table, timed, dispatch->duration_ns);
	table_u64_if(table, traced, dispatch->cycles);
	table_text(table, traced ? clock_basis_name(dispatch->basis) : NULL);
	wave_cells(table, &dispatch->waves);
	table_real(table, (double)dispatch->waves.cycles / (double)dispatch->waves.seen);
	table_u64_if(table, group[0], (u64)group[0] * group[1] * group[2]);
	cost_cells(table, &report->analysis, &dispatch->cost);
	table_label(table, profile->kernels.items[dispatch->kernel].label);
	input_cells(table, report, dispatch->origin);
}

static int write_dispatches(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	bool waves = profile->waves.seen, numbered = false, pids = false;
	struct layout layout = { 0 };

	vec_for_each(dispatch, &profile->dispatches)
		numbered |= dispatch->numbered;
	vec_for_each(process, &profile->capture->processes)
		pids |= process->pid != 0;
	if (profile->dispatches.count && !numbered)
		diag_note(&ui_diag, "the capture does not say which dispatch its waves or samples "
				    "belong to, so they are gathered by kernel");
	if (profile->dispatches.count)
		note_own_starts(profile->capture);
	layout_add(&layout, "dispatch", COLUMN_NUMBER, "#");
	layout_add(&layout, "window", COLUMN_NUMBER, NULL);
	layout_add(&layout, "pid", COLUMN_NUMBER,
		   profile->processes.count > 1 && pids ? "pid" : NULL);
	layout_duration(&layout, "begin_ns", "begin");
	layout_duration(&layout, "duration_ns", "time");
	layout_add(&layout, "cycles", COLUMN_COUNT, NULL);
	layout_add(&layout, "clock", COLUMN_NAME, NULL);
	layout_waves(&layout, waves);
	layout_add(&layout, "cycles_per_wave", COLUMN_COUNT, waves ? "cycles/wave" : NULL);
	layout_add(&layout, "workgroup_size", COLUMN_NUMBER, NULL);
	layout_cost(&layout, &report->analysis, COST_BRIEF);
	layout_add(&layout, "kernel", COLUMN_NAME, "kernel");
	layout_input(&layout, report);
	return write_rows(report, &layout,
			  sort_indices(profile->dispatches.count, compare_dispatches,
				       profile->dispatches.items),
			  profile->dispatches.count, dispatch_row, NULL);
}

const struct report_view dispatch_view = { .parts = PROFILE_WAVES, .write = write_dispatches };

void layout_process(struct layout *layout)
{
	layout_add(layout, "pid", COLUMN_NUMBER, "pid");
	layout_add(layout, "command", COLUMN_NAME, "command");
}

void process_cells(struct table *table, const struct capture *capture, u32 index)
{
	const struct process *process = process_at(capture, index);

	pid_cell(table, process);
	table_text(table, process && *process->command ? process->command : "[unknown]");
}

static void process_row(struct report *report, struct table *table,
			const void *context __maybe_unused, u32 index)
{
	const struct profile *profile = &report->analysis.profile;
	const struct profile_process *sums = &profile->processes.items[index];
	const struct process *process = process_at(profile->capture, sums->process);

	process_cells(table, profile->capture, sums->process);
	cost_cells(table, &report->analysis, &sums->cost);
	wave_cells(table, &sums->waves);
	input_cells(table, report, process ? process->origin : NO_INDEX);
}

static int write_processes(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	struct layout layout = { 0 };

	layout_process(&layout);
	layout_cost(&layout, &report->analysis, COST_BRIEF);
	layout_waves(&layout, profile->waves.seen);
	layout_input(&layout, report);
	return write_rows(report, &layout, profile_rank(&profile->processes),
			  profile->processes.count, process_row, NULL);
}

const struct report_view process_view = { .parts = PROFILE_WAVES, .write = write_processes };

static void marker_row(struct report *report, struct table *table,
		       const void *context __maybe_unused, u32 index)
{
	const struct profile *profile = &report->analysis.profile;
	const struct profile_region *region = &profile->regions.items[index];
	const struct window *window = &profile->capture->windows.items[region->window];
	const char *kernel = region->kernel == NO_INDEX
				     ? NULL
				     : profile->kernels.items[region->kernel].label;
	bool has_id = region->kind == REGION_EVENT || region->kind == REGION_COMMAND_BUFFER;
	struct buffer title = { 0 };

	buffer_printf(&title, "%*s", (int)region->depth * INDENT, "");
	if (*region->name && region->kind != REGION_BARRIER)
		buffer_printf(&title, region->kind == REGION_LABEL ? "\"%s\"" : "%s", region->name);
	else
		buffer_printf(&title, "[%s]", region_kind_name(region->kind));
	if (kernel)
		buffer_printf(&title, " %s", kernel);

	table_u64(table, window->number);
	table_text(table, region_kind_name(region->kind));
	table_u64_if(table, has_id, region->id);
	table_u64(table, region->depth);
	duration_cells(table, true, region->begin_ns);
	duration_cells(table, true, region->duration_ns);
	duration_cells(table, true, region->idle_ns);
	wave_cells(table, &region->waves);
	cost_cells(table, &report->analysis, &region->cost);
	table_text(table, title.failed ? NULL : (const char *)title.bytes);
	table_text(table, region->name);
	table_text(table, kernel);
	input_cells(table, report, window->origin);
	buffer_free(&title);
}

/* No region is longer than the one around it, so the longest ones still make a tree. */
static int compare_regions(const void *first, const void *second, void *context)
{
	const struct profile_region *regions = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	return cmp_int(regions[b].duration_ns, regions[a].duration_ns) ?: cmp_int(a, b);
}

static int compare_indices(const void *a, const void *b)
{
	return cmp_int(*(const u32 *)a, *(const u32 *)b);
}

static int write_markers(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	u32 count = profile->regions.count;
	u32 *order = sort_indices(count, compare_regions, profile->regions.items);
	struct analysis *analysis = &report->analysis;
	struct layout layout = { 0 };

	if (order)
		qsort(order, min(count, report->limit), sizeof(*order), compare_indices);
	if (!profile->capture->streams.count)
		report->empty = "markers are part of a thread trace, and the capture holds none";
	else if (!analysis->health.trace.event_markers && count)
		diag_note(&ui_diag, "the trace holds no RGP event markers; Vulkan drivers write "
				    "them, as with 'sqtrace record --via mesa'");
	if (count && has_samples(analysis))
		diag_note(&ui_diag, "PC samples carry no marker, so they are left out here");
	if (count)
		note_own_starts(profile->capture);

	layout_add(&layout, "window", COLUMN_NUMBER, NULL);
	layout_add(&layout, "kind", COLUMN_NAME, NULL);
	layout_add(&layout, "id", COLUMN_NUMBER, NULL);
	layout_add(&layout, "depth", COLUMN_NUMBER, NULL);
	layout_duration(&layout, "begin_ns", "begin");
	layout_duration(&layout, "duration_ns", "time");
	layout_duration(&layout, "idle_ns", "idle");
	layout_waves(&layout, true);
	layout_cost(&layout, analysis, COST_NO_SAMPLES);
	layout_add_text(&layout, COLUMN_NAME, "marker");
	layout_add(&layout, "name", COLUMN_NAME, NULL);
	layout_add(&layout, "kernel", COLUMN_NAME, NULL);
	layout_input(&layout, report);
	return write_rows(report, &layout, order, count, marker_row, NULL);
}

const struct report_view marker_view = { .parts = PROFILE_MARKERS, .write = write_markers };

static void queue_row(struct report *report, struct table *table, const void *context, u32 index)
{
	const struct profile_queue *queue =
		&((const struct profile_queues *)context)->queues.items[index];

	table_text(table, queue->name);
	table_u64_if(table, queue->timed, queue->id);
	for (enum queue_event_kind kind = 0; kind < QUEUE_EVENT_KIND_COUNT; kind++)
		table_u64_if(table, queue->timed, queue->events[kind]);
	table_u64_if(table, !queue->timed, queue->dispatches);
	duration_cells(table, queue->span_ns, queue->busy_ns);
	duration_cells(table, queue->span_ns, queue->span_ns - queue->busy_ns);
	wave_cells(table, &queue->waves);
	cost_cells(table, &report->analysis, &queue->cost);
}

static int write_queues(struct report *report)
{
	static const char *const events[QUEUE_EVENT_KIND_COUNT] = {
		[QUEUE_SUBMIT] = "submits",
		[QUEUE_SIGNAL] = "signals",
		[QUEUE_WAIT] = "waits",
		[QUEUE_PRESENT] = "presents",
	};
	const struct profile *profile = &report->analysis.profile;
	bool timed = profile->capture->queue_events.count;
	struct layout layout = { 0 };
	struct profile_queues queues;
	int err = profile_queues_build(&queues, profile, &ui_diag);

	layout_add(&layout, "queue", COLUMN_NAME, "queue");
	layout_add(&layout, "id", COLUMN_NUMBER, NULL);
	for (enum queue_event_kind kind = 0; kind < QUEUE_EVENT_KIND_COUNT; kind++)
		layout_add(&layout, events[kind], COLUMN_COUNT,
			   timed && kind != QUEUE_SIGNAL ? events[kind] : NULL);
	layout_add(&layout, "dispatches", COLUMN_COUNT, timed ? NULL : "dispatches");
	layout_duration(&layout, "busy_ns", "busy");
	layout_duration(&layout, "idle_ns", "idle");
	layout_waves(&layout, profile->waves.seen);
	layout_cost(&layout, &report->analysis, COST_BRIEF);
	if (!timed && profile->waves.seen)
		diag_note(&ui_diag,
			  "the capture holds no queue timings, so these are the hardware's "
			  "queues, and idle time includes what was not traced");
	if (!err)
		err = write_rows(report, &layout, profile_rank(&queues.queues), queues.queues.count,
				 queue_row, &queues);
	profile_queues_free(&queues);
	return err;
}

const struct report_view queue_view = { .parts = PROFILE_MARKERS, .write = write_queues };
