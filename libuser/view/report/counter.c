// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

static int find_rows(struct view *view)
{
	int err = analysis_sum_counters(view->analysis);
	u32 suspects = 0;

	vec_for_each(counter, &view->analysis->counters.counters) {
		suspects += counter->suspect && counter->source != COUNTER_RATE;
		view_add_row(view, counter);
	}
	if (suspects)
		view->warning = pool_printf(
			&view->pool,
			"%u counter%s never left 0, which makes %s suspect, with any rate that "
			"follows: the event may not be counted on this GPU, or for this queue",
			suspects, plural(suspects), suspects == 1 ? "it" : "them");
	view->why_empty = view->analysis->request.profile.filter.by_time
				  ? "no counter was sampled in that time"
				  : "the capture holds no counters; record with -e spm";
	return err;
}

static bool is_percent(const struct counter_sums *counter)
{
	return !strcmp(counter->unit, derived_unit_name(UNIT_PERCENT));
}

/* A driver's values can be anything. */
static const char *value_text(struct view *view, const struct counter_sums *counter)
{
	if (counter->value < 0 || counter->value >= (double)INT64_MAX)
		return view_printf(view, "%g", counter->value);
	if (is_percent(counter))
		return view_printf(view, "%.1f%%", counter->value);
	return view_printf(view, "%s", count_text((u64)counter->value).text);
}

static const char *steps_text(struct view *view, const struct counter_sums *counter)
{
	u32 steps = counter->steps ? view->analysis->counters.steps : 0;
	double top = is_percent(counter) ? 100 : 0;

	for (u32 i = 0; i < steps; i++)
		top = fmax(top, counter->steps[i]);
	return plot_text(view, counter->steps, steps, min(steps, COUNTER_BARS), top);
}

static bool any_has_steps(const struct counter_table *table)
{
	return vec_find(counter, &table->counters, counter->steps);
}

static void columns(struct view *view, const void *item)
{
	const struct counter_sums *counter = item;

	COLUMN(view, "counter", COLUMN_NAME, counter->name, "Its name", SHOWN("counter"));
	COLUMN(view, NULL, COLUMN_NUMBER,
	       CELL_IF(isfinite(counter->value), value_text(view, counter)), SEE("value"),
	       SHOWN("value"));
	COLUMN(view, "value", COLUMN_NUMBER, counter->value,
	       "Its total over all instances, or a percentage. One that a driver derived is the "
	       "plain mean of its samples");
	COLUMN(view, "unit", COLUMN_NAME, counter->unit, "percent, items, bytes or cycles");
	COLUMN(view, "requests", COLUMN_COUNT,
	       CELL_IF(counter->source == COUNTER_RATE, counter->requests),
	       "The requests that a hit rate is of", SHOWN_UNLESS_EMPTY("of requests"));
	COLUMN(view, "samples", COLUMN_COUNT, counter->samples, "Times that it was sampled",
	       SHOWN_IF(!any_has_steps(&view->analysis->counters), "samples"));
	COLUMN(view, "source", COLUMN_NAME, counter_source_name(counter->source),
	       "rate (worked out from raw counters), raw (SPM), driver (derived by the driver that "
	       "wrote the file) or in_trace (gfx9's)");
	COLUMN(view, "suspect", COLUMN_NUMBER, counter->suspect,
	       "1 if it, or a counter that it needs, never left 0");
	COLUMN(view, NULL, COLUMN_NAME, steps_text(view, counter),
	       "A plot of its samples, up to 100% or its highest value",
	       SHOWN_UNLESS_EMPTY("over time"));
	COLUMN(view, NULL, COLUMN_NAME, CELL_IF(counter->suspect, "suspect"),
	       "Says if it is suspect", SHOWN_UNLESS_EMPTY("note"));
	COLUMN(view, "description", COLUMN_NAME, counter->description, "What it counts");
}

const struct view_spec counter_view = {
	.name = "counter",
	.help = "A row for each counter and cache hit rate. They cover the whole GPU, so only "
		"--time narrows them",
	.parts = PROFILE_COUNTERS,
	.item_size = sizeof(struct counter_sums),
	.find_rows = find_rows,
	.columns = columns,
};
