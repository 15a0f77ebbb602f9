// SPDX-License-Identifier: MIT
#include "analyze/cost.h"
#include "base/number.h"
#include "cli/gpus.h"
#include "cmd/top/top.h"
#include "code/symbolize/names.h"
#include "ui/ui.h"

#define BAR_WIDTH 20
/* What the kernels' table needs beside its names. */
#define OTHER_COLUMNS_WIDTH ((size_t)48)
#define MIN_NAME_WIDTH ((size_t)16)
/* A table's blank line and heading. */
#define TABLE_LINES 2

static void spot_cells(struct table *table, const struct top_view *view,
		       const struct hot_spot *spot)
{
	const struct live *live = view->live;
	const struct process *process = spot->process == NO_INDEX
						? NULL
						: &live->capture.processes.items[spot->process];

	table_real(table, percent_of(spot->samples, view->hot.samples));
	table_u64(table, spot->samples);
	table_u64(table, live->gpus.nodes.items[spot->device].index);
	table_u64_if(table, process && process->pid, process ? process->pid : 0);
	table_text(table, process && *process->command ? process->command : "[unknown]");
}

struct table *top_table_begin(struct output *output, enum table_format format)
{
	static const struct column columns[] = {
		{ .name = "interval" }, { .name = "time" },   { .name = "percent" },
		{ .name = "samples" },	{ .name = "gpu" },    { .name = "pid" },
		{ .name = "command" },	{ .name = "kernel" },
	};

	return table_begin(output, format, columns, ARRAY_SIZE(columns));
}

void top_add_rows(struct table *table, const struct top_view *view)
{
	vec_for_each(spot, &view->hot.kernels.spots) {
		table_u64(table, view->number);
		table_u64(table, view->end_time);
		spot_cells(table, view, spot);
		table_text(table, spot->kernel);
	}
}

/* A row for each of the first @count of @list, which ends in its label. */
static int write_list(struct output *output, const struct top_view *view,
		      const struct hot_list *list, const char *heading, const char **labels,
		      u32 count)
{
	const struct column columns[] = {
		{ "share", COLUMN_PERCENT, COLUMN_ALWAYS, NULL },
		{ "samples", COLUMN_COUNT, COLUMN_ALWAYS, NULL },
		{ "gpu", COLUMN_NUMBER,
		  view->live->gpus.nodes.count > 1 ? COLUMN_ALWAYS : COLUMN_HIDDEN, NULL },
		{ "pid", COLUMN_NUMBER, COLUMN_ALWAYS, NULL },
		{ "command", COLUMN_NAME, COLUMN_ALWAYS, NULL },
		{ heading, COLUMN_NAME, COLUMN_ALWAYS, NULL },
	};
	struct table *table;

	if (!count)
		return 0;
	output_char(output, '\n');
	table = table_begin(output, FORMAT_TEXT, columns, ARRAY_SIZE(columns));
	if (!table)
		return diag_no_memory(&ui_diag);
	for (u32 i = 0; i < count; i++) {
		spot_cells(table, view, &list->spots.items[i]);
		table_text(table, labels[i]);
	}
	return table_end(table, 0, &ui_diag);
}

static int write_processes(struct output *output, const struct top_view *view, u32 count,
			   struct pool *pool)
{
	static const char full_bar[BAR_WIDTH + 1] = "####################";
	const struct hot_list *list = &view->hot.processes;
	const char **bars = pool_alloc(pool, count + 1, sizeof(*bars));

	if (!bars)
		return diag_no_memory(&ui_diag);
	for (u32 i = 0; i < count; i++)
		bars[i] = full_bar + BAR_WIDTH -
			  DIV_ROUND_UP(list->spots.items[i].samples * BAR_WIDTH, view->hot.samples);
	return write_list(output, view, list, "", bars, count);
}

static int write_kernels(struct output *output, const struct top_view *view, u32 count,
			 struct pool *pool)
{
	size_t width = max(ui_width(), OTHER_COLUMNS_WIDTH + MIN_NAME_WIDTH) - OTHER_COLUMNS_WIDTH;
	const struct hot_list *list = &view->hot.kernels;
	const char **names = pool_alloc(pool, count + 1, sizeof(*names));
	const char **shortened = pool_alloc(pool, count + 1, sizeof(*shortened));

	if (!names || !shortened)
		return diag_no_memory(&ui_diag);
	for (u32 i = 0; i < count; i++)
		names[i] = list->spots.items[i].kernel ?: "[no code]";
	if (names_shorten(names, count, width, shortened, pool))
		return diag_no_memory(&ui_diag);
	return write_list(output, view, list, "kernel", shortened, count);
}

/* Gives the lines that it took. */
static u32 write_heading(struct output *output, const struct top_view *view, u32 lines)
{
	const struct live *live = view->live;
	const struct hot_spots *hot = &view->hot;
	u32 gpus = min(live->gpus.nodes.count, lines / 3);

	for (u32 i = 0; i < gpus; i++) {
		output_gpu_title(output, live->gpus.nodes.items[i].index,
				 &live->capture.devices.items[i]);
		output_char(output, '\n');
	}
	if (!view->number) {
		output_string(output, "Sampling...\n");
		return gpus + 1;
	}
	output_printf(output, "%s sample%s in %s; %.0f%% of %s probes found a wave; %s lost\n",
		      count_text(hot->samples).text, plural(hot->samples),
		      duration_text(view->length_ns).text,
		      percent_of(hot->probes - min(hot->empty_probes + hot->lost, hot->probes),
				 hot->probes),
		      count_text(hot->probes).text, count_text(hot->lost).text);
	return gpus + 1;
}

int top_write_text(struct output *output, const struct top_view *view, u32 lines)
{
	u32 used = write_heading(output, view, lines) + 2 * TABLE_LINES;
	u32 rows = lines - min(lines, used);
	u32 processes = min(view->hot.processes.spots.count, rows / 3);
	struct pool pool = {};
	int err = write_processes(output, view, processes, &pool);

	err = err
		      ?: write_kernels(output, view,
				       min(view->hot.kernels.spots.count, rows - processes), &pool);
	pool_free(&pool);
	return err;
}
