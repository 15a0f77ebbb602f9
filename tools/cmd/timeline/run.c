// SPDX-License-Identifier: MIT
/* The whole run: a lane for each kernel's dispatches, and one for each compute unit's waves. */
#include <stdio.h>

#include "base/text.h"
#include "cmd/timeline/print.h"
#include "ui/ui.h"
#include "view/views.h"

#define KERNELS_SHOWN 8

static void print_levels(const struct canvas *canvas, const char *name, const double *levels,
			 double full)
{
	u32 count = canvas->cells;

	while (count && levels[count - 1] <= 0)
		count--;
	output_printf(canvas->output, "%-*s", count ? LANE_NAME_WIDTH : 0, name);
	for (u32 i = 0; i < count; i++)
		output_char(canvas->output, level_letter(levels[i] / full));
	output_char(canvas->output, '\n');
}

static void print_kernels(const struct canvas *canvas, const struct view *kernels)
{
	const struct timeline *timeline = canvas->timeline;
	double levels[MOST_CELLS];

	for (u32 row = 0; row < kernels->rows.count; row++) {
		const struct profile_kernel *kernel = kernels->rows.items[row];
		struct short_text name;

		snprintf(name.text, sizeof(name.text), "kernel %u", row + 1);
		timeline_kernel_dispatches(timeline, vec_index(&timeline->profile->kernels, kernel),
					   timeline->begin_ns, timeline->end_ns, levels,
					   canvas->cells);
		print_levels(canvas, name.text, levels, 1);
	}
}

static void cu_levels(const struct canvas *canvas, const struct timeline_cu *cu, double *levels)
{
	timeline_cu_waves(canvas->timeline, cu, canvas->timeline->begin_ns,
			  canvas->timeline->end_ns, levels, canvas->cells);
}

static bool same_gpu(const struct timeline_cu *a, const struct timeline_cu *b)
{
	return a->origin == b->origin && a->device == b->device;
}

/* Gives the most waves in any cell. */
static double print_cus(const struct canvas *canvas)
{
	const struct timeline *timeline = canvas->timeline;
	const struct capture *capture = timeline->profile->capture;
	double levels[MOST_CELLS], peak = 0;

	vec_for_each(cu, &timeline->cus) {
		cu_levels(canvas, cu, levels);
		for (u32 i = 0; i < canvas->cells; i++)
			peak = max(peak, levels[i]);
	}
	vec_for_each(cu, &timeline->cus) {
		struct sentence name;

		if (!same_gpu(timeline->cus.items, vec_last(&timeline->cus)) &&
		    (cu == timeline->cus.items || !same_gpu(cu - 1, cu))) {
			snprintf(name.text, sizeof(name.text), "%s in %s",
				 capture->devices.items[cu->device].name,
				 capture->origins.items[cu->origin].path);
			print_heading(canvas->output, "", name.text);
		}
		snprintf(name.text, sizeof(name.text), "%s%s", cu->name, cu->is_traced ? " T" : "");
		cu_levels(canvas, cu, levels);
		print_levels(canvas, name.text, levels, peak);
	}
	return peak;
}

static void print_text(const struct canvas *canvas, const struct view *kernels)
{
	const struct timeline *timeline = canvas->timeline;
	struct output *output = canvas->output;
	struct sentence when;
	double peak;

	snprintf(when.text, sizeof(when.text), "the whole run, %s from %s on",
		 duration_text(timeline->end_ns - timeline->begin_ns).text,
		 duration_text(timeline->begin_ns).text);
	print_field(output, "Shows", when.text);
	print_axis(canvas, "time", timeline->end_ns - timeline->begin_ns, duration_text);
	print_kernels(canvas, kernels);
	peak = print_cus(canvas);

	output_char(output, '\n');
	for (u32 row = 0; row < kernels->rows.count; row++) {
		const struct profile_kernel *kernel = kernels->rows.items[row];

		output_printf(output, "kernel %u  ", row + 1);
		output_text(output, kernel->label, TEXT_TERMINAL);
		output_char(output, '\n');
	}
	if (kernels->left_out)
		output_printf(output, "and %s more\n", count_text(kernels->left_out).text);
	output_string(output, LEVEL_LETTERS
		      "      a kernel runs for up to 1/4, 1/2, 3/4 or all of a cell\n");
	if (timeline->cus.count)
		output_printf(output,
			      "          a compute unit holds up to that part of %.1f waves\n"
			      "T         its instructions are traced\n",
			      peak);
}

static int print_table(const struct canvas *canvas)
{
	static const struct column columns[] = {
		{ .name = "input" },  { .name = "device" }, { .name = "engine" },
		{ .name = "cu" },     { .name = "traced" }, { .name = "begin_ns" },
		{ .name = "end_ns" }, { .name = "waves" },
	};
	const struct timeline *timeline = canvas->timeline;
	struct table *table = table_begin(canvas->output, canvas->format, columns,
					  ARRAY_SIZE(columns));
	double levels[MOST_CELLS];

	if (!table)
		return diag_no_memory(&ui_diag);
	vec_for_each(cu, &timeline->cus) {
		cu_levels(canvas, cu, levels);
		for (u32 i = 0; i < canvas->cells; i++) {
			table_u64(table, cu->origin);
			table_u64(table, cu->device);
			table_u64(table, cu->engine);
			table_u64(table, cu->cu);
			table_u64(table, cu->is_traced);
			for (u32 edge = i; edge <= i + 1; edge++)
				table_u64(table, cell_time(timeline->begin_ns, timeline->end_ns,
							   canvas->cells, edge));
			table_real(table, levels[i]);
		}
	}
	return table_end(table, 0, &ui_diag);
}

int print_run(const struct canvas *canvas)
{
	struct view_request request = { .analysis = canvas->timeline->analysis,
					.limit = KERNELS_SHOWN };
	struct view kernels;
	int err;

	if (canvas->format != FORMAT_TEXT)
		return print_table(canvas);
	if (!canvas->timeline->has_run)
		return 0;
	err = view_open(&kernels, &kernel_view, &request);
	if (!err)
		print_text(canvas, &kernels);
	return view_close(&kernels, err);
}
