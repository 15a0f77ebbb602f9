// SPDX-License-Identifier: MIT
#include "analyze/cost.h"
#include "base/number.h"
#include "cli/gpus.h"
#include "cmd/top/top.h"
#include "code/symbolize/names.h"
#include "ui/row.h"

#define BAR_WIDTH 20
/* What the kernels' table needs beside its names. */
#define OTHER_COLUMNS_WIDTH ((size_t)48)
#define MIN_NAME_WIDTH ((size_t)16)
/* A table's blank line and heading. */
#define TABLE_LINES 2

struct row {
	const struct top_view *top;
	const struct hot_spot *spot;
	const char *bar, *short_name; /* text has one of them */
};

static const struct process *process_of(const struct row *row)
{
	static const struct process unknown = { .command = "" };
	u32 index = row->spot->process;

	return index == NO_INDEX ? &unknown : &row->top->live->capture.processes.items[index];
}

static void columns(struct view *view, const void *item)
{
	const struct row *row = item;
	const struct hot_spot *spot = row->spot;
	const struct top_view *top = row->top;

	COLUMN(view, "interval", COLUMN_NUMBER, top->number, NULL);
	COLUMN(view, "time", COLUMN_NUMBER, top->end_time, NULL);
	COLUMN(view, "percent", COLUMN_PERCENT, percent_of(spot->samples, top->hot.samples), NULL,
	       SHOWN("share"));
	COLUMN(view, "samples", COLUMN_COUNT, spot->samples, NULL, SHOWN("samples"));
	COLUMN(view, "gpu", COLUMN_NUMBER, top->live->gpus.nodes.items[spot->device].index, NULL);
	COLUMN(view, NULL, COLUMN_NUMBER,
	       CELL_IF(top->live->gpus.nodes.count > 1,
		       top->live->gpus.nodes.items[spot->device].index),
	       NULL, SHOWN_UNLESS_EMPTY("gpu"));
	COLUMN(view, "pid", COLUMN_NUMBER, CELL_IF(process_of(row)->pid, process_of(row)->pid),
	       NULL, SHOWN("pid"));
	COLUMN(view, "command", COLUMN_NAME,
	       *process_of(row)->command ? process_of(row)->command : "[unknown]", NULL,
	       SHOWN("command"));
	COLUMN(view, "kernel", COLUMN_NAME, spot->kernel, NULL);
	COLUMN(view, NULL, COLUMN_NAME, row->bar, NULL, SHOWN_UNLESS_EMPTY(""));
	COLUMN(view, NULL, COLUMN_NAME, row->short_name, NULL, SHOWN_UNLESS_EMPTY("kernel"));
}

void top_add_rows(struct printer *printer, const struct top_view *view)
{
	print_header(printer, columns, struct row);
	vec_for_each(spot, &view->hot.kernels.spots)
		print_row(printer, columns, (&(struct row){ .top = view, .spot = spot }));
}

static int write_processes(struct printer *printer, const struct top_view *view, u32 count)
{
	static const char full_bar[BAR_WIDTH + 1] = "####################";

	output_string(printer->output, count ? "\n" : "");
	for (u32 i = 0; i < count; i++) {
		struct row row = { .top = view, .spot = &view->hot.processes.spots.items[i] };

		row.bar = full_bar + BAR_WIDTH -
			  DIV_ROUND_UP(row.spot->samples * BAR_WIDTH, view->hot.samples);
		print_row(printer, columns, &row);
	}
	return print_end(printer, 0);
}

static int write_kernels(struct printer *printer, const struct top_view *view, u32 count,
			 struct pool *pool)
{
	size_t width = max(ui_width(), OTHER_COLUMNS_WIDTH + MIN_NAME_WIDTH) - OTHER_COLUMNS_WIDTH;
	const struct hot_spot *spots = view->hot.kernels.spots.items;
	const char **names = pool_alloc(pool, count, sizeof(*names));
	const char **shortened = pool_alloc(pool, count, sizeof(*shortened));

	if (!names || !shortened)
		return diag_no_memory(&ui_diag);
	for (u32 i = 0; i < count; i++)
		names[i] = spots[i].kernel ?: "[no code]";
	if (names_shorten(names, count, width, shortened, pool))
		return diag_no_memory(&ui_diag);
	output_string(printer->output, count ? "\n" : "");
	for (u32 i = 0; i < count; i++)
		print_row(printer, columns, (&(struct row){ view, &spots[i], NULL, shortened[i] }));
	return print_end(printer, 0);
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
	u32 kernels = min(view->hot.kernels.spots.count, rows - processes);
	struct printer printer = { .output = output, .format = FORMAT_TEXT };
	struct pool pool = {};
	int err = write_processes(&printer, view, processes);

	err = err ?: write_kernels(&printer, view, kernels, &pool);
	pool_free(&pool);
	return err;
}
