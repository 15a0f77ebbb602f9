// SPDX-License-Identifier: MIT
/* The view by counter. */
#include <math.h>
#include <stdio.h>

#include "analyze/counters.h"
#include "cmd/report/report.h"
#include "ui/ui.h"

#define COUNTER_BARS 24

static bool is_percent(const struct counter_sums *counter)
{
	return !strcmp(counter->unit, derived_unit_name(UNIT_PERCENT));
}

/* A driver's values can be anything. */
static struct short_text value_text(const struct counter_sums *counter)
{
	struct short_text text = { "" };

	if (!isfinite(counter->value))
		return text;
	if (counter->value < 0 || counter->value >= (double)INT64_MAX)
		snprintf(text.text, sizeof(text.text), "%g", counter->value);
	else if (is_percent(counter))
		snprintf(text.text, sizeof(text.text), "%.1f%%", counter->value);
	else
		text = count_text((u64)counter->value);
	return text;
}

static void counter_row(struct report *report, struct table *table, const void *context, u32 index)
{
	const struct counter_table *counters = context;
	const struct counter_sums *counter = &counters->counters.items[index];
	u32 steps = counter->steps ? counters->steps : 0;
	double top = is_percent(counter) ? 100 : 0;

	for (u32 i = 0; i < steps; i++)
		top = fmax(top, counter->steps[i]);

	table_text(table, counter->name);
	table_text(table, value_text(counter).text);
	table_real(table, counter->value);
	table_text(table, counter->unit);
	table_u64_if(table, counter->source == COUNTER_RATE, counter->requests);
	table_u64(table, counter->samples);
	table_text(table, counter_source_name(counter->source));
	table_u64(table, counter->suspect);
	table_text(table, sparkline(&report->analysis, counter->steps, steps, top));
	table_text(table, counter->suspect ? "suspect" : NULL);
	table_text(table, counter->description);
}

static int keep_order(const void *a, const void *b, void *context __maybe_unused)
{
	return cmp_int(*(const u32 *)a, *(const u32 *)b);
}

static int write_table(struct report *report, const struct counter_table *counters)
{
	u32 count = counters->counters.count, suspects = 0;
	bool rates = false, steps = false;
	struct layout layout = { 0 };

	vec_for_each(counter, &counters->counters) {
		suspects += counter->suspect && counter->source != COUNTER_RATE;
		rates |= counter->source == COUNTER_RATE;
		steps |= counter->steps != NULL;
	}
	if (suspects)
		diag_warn(&ui_diag,
			  "%u counter%s never left 0, which makes %s suspect, with any rate that "
			  "follows: the event may not be counted on this GPU, or for this queue",
			  suspects, plural(suspects), suspects == 1 ? "it" : "them");
	layout_add(&layout, "counter", COLUMN_NAME, "counter");
	layout_add_text(&layout, COLUMN_NUMBER, "value");
	layout_add(&layout, "value", COLUMN_NUMBER, NULL);
	layout_add(&layout, "unit", COLUMN_NAME, NULL);
	layout_add(&layout, "requests", COLUMN_COUNT, rates ? "of requests" : NULL);
	layout_add(&layout, "samples", COLUMN_COUNT, steps ? NULL : "samples");
	layout_add(&layout, "source", COLUMN_NAME, NULL);
	layout_add(&layout, "suspect", COLUMN_NUMBER, NULL);
	layout_add_text(&layout, COLUMN_NAME, steps ? "over time" : NULL);
	layout_add_text(&layout, COLUMN_NAME, suspects ? "note" : NULL);
	layout_add(&layout, "description", COLUMN_NAME, NULL);
	return write_rows(report, &layout, sort_indices(count, keep_order, NULL), count,
			  counter_row, counters);
}

int write_counters(struct report *report)
{
	struct inputs *inputs = &report->analysis.inputs;
	struct counter_request request = { .steps = COUNTER_BARS,
					   .begin_ns = chosen_filter.begin_ns,
					   .end_ns = chosen_filter.end_ns,
					   .progress = &inputs->progress };
	struct counter_table counters = { 0 };
	struct clock_map clock_map = { 0 };
	int err = 0;

	ui_progress_start(&inputs->progress, "Decoding");
	if (chosen_filter.by_time) {
		request.clock_map = &clock_map;
		err = clock_map_build(&clock_map, &inputs->capture, inputs->threads,
				      &inputs->progress, &ui_diag);
	}
	if (!err)
		err = counter_table_build(&counters, &inputs->capture, inputs->code, &request,
					  &ui_diag);
	ui_progress_stop();

	report->empty = chosen_filter.by_time ? "no counter was sampled in that time"
					      : "the capture holds no counters; record with -e spm";
	if (!err)
		err = write_table(report, &counters);
	counter_table_free(&counters);
	clock_map_free(&clock_map);
	return err;
}
