// SPDX-License-Identifier: MIT
/* The plots over time: of the waves alive, and of each counter. */
#include <float.h>

#include "analyze/occupancy.h"
#include "export/html/html.h"

/* Dispatches of microseconds may lie seconds apart, so the plot leaves out the time between. */
struct waves_plot {
	struct profile closed_up; /* a shallow copy, with a clock map that has no gaps */
	u32 *order;		  /* the windows, by time */
	u64 *skipped;		  /* for each window, the sum of the gaps before it */
	double step_ns;
};

static void write_values(struct output *output, const double *values, u32 count)
{
	output_char(json_key(output, "values"), '[');
	for (u32 i = 0; i < count; i++)
		json_real(output, values[i]);
	json_close(output, ']');
}

static int compare_beginnings(const void *left, const void *right, void *windows)
{
	const struct window_span *spans = windows;

	return cmp_int(spans[*(const u32 *)left].begin_ns, spans[*(const u32 *)right].begin_ns);
}

static void close_gaps(struct waves_plot *plot)
{
	const struct capture *capture = plot->closed_up.capture;
	struct clock_map *clock_map = &plot->closed_up.clock_map;
	u64 covered = 0, total = 0;

	for (u32 i = 0; i < capture->windows.count; i++)
		plot->order[i] = i;
	qsort_r(plot->order, capture->windows.count, sizeof(*plot->order), compare_beginnings,
		clock_map->windows);
	for (u32 i = 0; i < capture->windows.count; i++) {
		const struct window_span *span = &clock_map->windows[plot->order[i]];

		total += span->begin_ns - min(covered, span->begin_ns);
		plot->skipped[plot->order[i]] = total;
		covered = max(covered, span->end_ns);
	}
	clock_map->end_ns -= min(total, clock_map->end_ns);
	for (u32 i = 0; i < capture->streams.count; i++)
		clock_map->streams[i].begin_ns -=
			(double)plot->skipped[capture->streams.items[i].window];
	plot->step_ns = (double)clock_map->end_ns / HTML_PLOT_STEPS;
}

/* The capture's own time at which each step begins. */
static void write_times(struct output *output, const struct waves_plot *plot)
{
	const struct window_span *windows = plot->closed_up.clock_map.windows;
	u32 count = plot->closed_up.capture->windows.count, next = 0;
	u64 skipped = 0;

	output_char(json_key(output, "times"), '[');
	for (u32 step = 0; step < HTML_PLOT_STEPS; step++) {
		u64 ns = whole_ns(step * plot->step_ns);

		for (; next < count; next++) {
			u32 window = plot->order[next];

			if (windows[window].begin_ns - plot->skipped[window] > ns)
				break;
			skipped = plot->skipped[window];
		}
		json_u64(output, ns + skipped);
	}
	json_close(output, ']');
}

/* For each step, the kernel of the dispatch that covers the most of it. */
static void write_kernels(struct page *page, const struct waves_plot *plot)
{
	const struct profile *profile = &plot->closed_up;
	const char *labels[HTML_PLOT_STEPS] = { 0 };
	double most[HTML_PLOT_STEPS] = { 0 };

	compact_for_each(dispatch, &profile->dispatches) {
		u32 kernel = dispatch->is_recorded ? dispatch->launched_kernel : dispatch->kernel;
		double begin, end;

		if (dispatch->window == NO_INDEX || kernel == NO_INDEX)
			continue;
		begin = ((double)dispatch->begin_ns - (double)plot->skipped[dispatch->window]) /
			plot->step_ns;
		end = fmin(begin + (double)dispatch->duration_ns / plot->step_ns, HTML_PLOT_STEPS);
		for (u32 step = (u32)fmin(fmax(begin, 0), HTML_PLOT_STEPS); step < end; step++) {
			double covered = fmin(end, step + 1) - fmax(begin, step);

			if (covered > most[step]) {
				most[step] = covered;
				labels[step] = profile->kernels.items[kernel].label;
			}
		}
	}
	output_char(json_key(page->output, "kernels"), '[');
	for (u32 step = 0; step < HTML_PLOT_STEPS; step++)
		page_text(page, labels[step]);
	json_close(page->output, ']');
}

int html_write_waves_plot(struct page *page, const struct profile *profile)
{
	const struct capture *capture = profile->capture;
	struct waves_plot plot = { .closed_up = *profile };
	struct clock_map *clock_map = &plot.closed_up.clock_map;
	struct output *output = page->output;
	double waves[HTML_PLOT_STEPS];

	if (!profile->waves.seen || !clock_map->end_ns)
		return 0;
	plot.order = pool_alloc(&page->pool, capture->windows.count, sizeof(*plot.order));
	plot.skipped = pool_alloc(&page->pool, capture->windows.count, sizeof(*plot.skipped));
	clock_map->streams = pool_copy(&page->pool, clock_map->streams,
				       capture->streams.count * sizeof(*clock_map->streams));
	if (!plot.order || !plot.skipped || !clock_map->streams)
		return diag_no_memory(page->exporter->diag);
	close_gaps(&plot);
	occupancy_over_time(&plot.closed_up, waves, HTML_PLOT_STEPS);

	output_char(json_key(output, "waves"), '{');
	write_values(output, waves, HTML_PLOT_STEPS);
	write_times(output, &plot);
	write_kernels(page, &plot);
	json_close(output, '}');
	return 0;
}

static void write_counter(struct page *page, const struct counter_sums *counter, u32 steps)
{
	struct output *output = page->output;

	output_char(output, '{');
	page_text_member(page, "name", counter->name);
	page_text_member(page, "description", counter->description);
	page_text_member(page, "unit", counter->unit);
	json_digits(json_key(output, "value"), counter->value, DBL_DECIMAL_DIG);
	json_u64(json_key(output, "suspect"), counter->suspect);
	write_values(output, counter->steps, steps);
	output_char(json_key(output, "times"), '[');
	for (u32 i = 0; i < steps; i++)
		json_u64(output, counter->step_ns[i]);
	json_close(output, ']');
	json_close(output, '}');
}

void html_write_counter_plots(struct page *page, const struct counter_table *table)
{
	json_u64(json_key(page->output, "counterCount"), table->counters.count);
	output_char(json_key(page->output, "counters"), '[');
	vec_for_each(counter, &table->counters) {
		if (page_room(page))
			write_counter(page, counter, counter->steps ? table->steps : 0);
	}
	json_close(page->output, ']');
}
