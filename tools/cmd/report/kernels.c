// SPDX-License-Identifier: MIT
/* The views by kernel and of occupancy. As CSV or JSON they share the resource columns. */
#include <math.h>

#include "cmd/report/report.h"
#include "ui/ui.h"

#define WIDE_TERMINAL 100
#define NARROW_BARS 8
#define WIDE_BARS 16

static int compare_kernels(const void *first, const void *second, void *context)
{
	const struct profile_kernel *kernels = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	return cost_compare(&kernels[a].cost, &kernels[b].cost) ?:
	       cmp_int(kernels[b].dispatch_cycles, kernels[a].dispatch_cycles) ?: cmp_int(kernels[b].waves.seen, kernels[a].waves.seen) ?: cmp_int(a, b);
}

u32 *rank_kernels(const struct profile *profile, u32 *count)
{
	*count = 0;
	vec_for_each(kernel, &profile->kernels)
		*count += kernel->site_count || kernel->waves.seen;
	return sort_indices(profile->kernels.count, compare_kernels, profile->kernels.items);
}

static void layout_resources(struct layout *layout, bool in_text)
{
	static const struct {
		const char *name, *heading;
	} columns[] = {
		{ "mean_occupancy", "mean" },
		{ "peak_occupancy", "peak" },
		{ "max_occupancy", "max" },
		{ "limiter", "limit" },
		{ "vgprs", "VGPR" },
		{ "agprs", "AGPR" },
		{ "sgprs", "SGPR" },
		{ "lds_bytes", "LDS" },
		{ "scratch_bytes", "scratch" },
		{ "spilled_vgprs", NULL },
		{ "spilled_sgprs", NULL },
		{ "wave_size", NULL },
		{ "workgroup_size", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		layout_add(layout, columns[i].name, COLUMN_NUMBER,
			   in_text ? columns[i].heading : NULL);
}

static void resource_cells(struct table *table, const struct profile_kernel *kernel,
			   const struct occupancy *occupancy)
{
	const struct kernel_resources *resources = &occupancy->resources;
	bool known = occupancy->known, from_code = known && !occupancy->from_launch;

	table_real(table, occupancy->mean);
	table_u64_if(table, kernel->waves.seen, kernel->peak_waves);
	table_u64_if(table, known, occupancy->limits[occupancy->limiter]);
	table_text(table, known ? limiter_name(occupancy->limiter) : NULL);
	table_u64_if(table, known, resources->vgprs);
	table_u64_if(table, from_code, resources->agprs);
	table_u64_if(table, from_code, resources->sgprs);
	table_u64_if(table, known, resources->lds_bytes);
	table_u64_if(table, from_code, resources->scratch_bytes);
	table_u64_if(table, from_code, resources->spilled_vgprs);
	table_u64_if(table, from_code, resources->spilled_sgprs);
	table_u64_if(table, resources->wave_size, resources->wave_size);
	table_u64_if(table, resources->workgroup_size, resources->workgroup_size);
}

static void layout_names(struct layout *layout)
{
	layout_add(layout, "kernel", COLUMN_NAME, "kernel");
	layout_add(layout, "symbol", COLUMN_NAME, NULL);
	layout_add(layout, "name", COLUMN_NAME, NULL);
}

static void name_cells(struct table *table, const struct profile_kernel *kernel)
{
	table_text(table, kernel->label);
	table_text(table, kernel->symbol);
	table_text(table, kernel->name);
}

static void kernel_row(struct report *report, struct table *table,
		       const void *context __maybe_unused, u32 index)
{
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	struct occupancy occupancy = kernel_occupancy(profile, analysis->inspector, index);

	address_cells(table, profile->capture, kernel->entry);
	cost_cells(table, analysis, &kernel->cost);
	table_u64(table, kernel->dispatches);
	duration_cells(table, kernel->dispatches, kernel->dispatch_ns);
	table_u64_if(table, kernel->dispatches, kernel->dispatch_cycles);
	wave_cells(table, &kernel->waves);
	table_u64(table, kernel->matrix_cycles);
	table_real(table, kernel->traced_simd_cycles ? kernel_matrix_percent(kernel) : NAN);
	table_text(table, main_reason_name(&kernel->reasons));
	resource_cells(table, kernel, &occupancy);
	name_cells(table, kernel);
}

static int write_kernels(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	bool waves = profile->waves.seen, matrix = false;
	u32 count, *order = rank_kernels(profile, &count);
	struct layout layout = { 0 };

	vec_for_each(kernel, &profile->kernels)
		matrix |= kernel->matrix_cycles != 0;
	layout_address(&layout, "code_object", "vaddr", NULL);
	layout_cost(&layout, &report->analysis, COST_BRIEF);
	layout_add(&layout, "dispatches", COLUMN_COUNT, waves ? "runs" : NULL);
	layout_duration(&layout, "duration_ns", waves ? "time" : NULL);
	layout_add(&layout, "dispatch_cycles", COLUMN_COUNT, NULL);
	layout_waves(&layout, waves);
	layout_add(&layout, "matrix_cycles", COLUMN_COUNT, NULL);
	layout_add(&layout, "matrix_percent", COLUMN_PERCENT, matrix ? "matrix" : NULL);
	layout_add(&layout, "main_reason", COLUMN_NAME,
		   has_cost(&report->analysis) ? "mostly" : NULL);
	layout_resources(&layout, false);
	layout_names(&layout);
	return write_rows(report, &layout, order, count, kernel_row, NULL);
}

const struct report_view kernel_view = { .parts = PROFILE_REASONS | PROFILE_WAVES,
					 .write = write_kernels };

const char *shape_text(struct analysis *analysis, const struct profile_kernel *kernel,
		       const struct occupancy *occupancy, u32 bars)
{
	u32 steps = PROFILE_SHAPE_STEPS / bars;
	u32 top = max(occupancy->limits[occupancy->limiter], kernel->peak_waves);
	double means[PROFILE_SHAPE_STEPS] = { 0 };

	for (u32 i = 0; i < PROFILE_SHAPE_STEPS; i++)
		means[i / steps] += kernel->shape[i] / steps;
	return sparkline(analysis, means, kernel->waves.seen ? bars : 0, top);
}

static void occupancy_row(struct report *report, struct table *table,
			  const void *context __maybe_unused, u32 index)
{
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	struct occupancy occupancy = kernel_occupancy(profile, analysis->inspector, index);
	struct buffer series = { 0 };

	for (u32 i = 0; kernel->waves.seen && i < PROFILE_SHAPE_STEPS; i++)
		buffer_printf(&series, "%s%.2f", i ? " " : "", kernel->shape[i]);
	address_cells(table, profile->capture, kernel->entry);
	wave_cells(table, &kernel->waves);
	table_text(table, shape_text(analysis, kernel, &occupancy,
				     ui_width() < WIDE_TERMINAL ? NARROW_BARS : WIDE_BARS));
	resource_cells(table, kernel, &occupancy);
	table_text(table, series.failed ? NULL : (const char *)series.bytes);
	name_cells(table, kernel);
	buffer_free(&series);
}

static int write_occupancy(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	u32 count, *order = rank_kernels(profile, &count);
	struct layout layout = { 0 };

	layout_address(&layout, "code_object", "vaddr", NULL);
	layout_waves(&layout, false);
	layout_add_text(&layout, COLUMN_NAME, profile->waves.seen ? "waves" : NULL);
	layout_resources(&layout, true);
	layout_add(&layout, "occupancy_over_time", COLUMN_NAME, NULL);
	layout_names(&layout);
	return write_rows(report, &layout, order, count, occupancy_row, NULL);
}

const struct report_view occupancy_view = { .parts = PROFILE_OCCUPANCY, .write = write_occupancy };
