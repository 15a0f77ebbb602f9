// SPDX-License-Identifier: MIT
/* One page that needs no server: its styles, its data and its script. */
#include <float.h>
#include <math.h>

#include "analyze/occupancy.h"
#include "base/number.h"
#include "base/text.h"
#include "export/html/html.h"
#include "view/views.h"

#define HOT_SPOTS 8
#define TABLE_ROWS 30
#define ITEMS_MAX 64U
#define GAPS_MAX 2000

#define EMBED(name, path)                                                                 \
	extern const char name[];                                                         \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" \
		".incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(report_css, "libuser/export/html/report.css");
EMBED(report_js, "libuser/export/html/report.js");

static const struct view_spec *const tables[] = { REPORT_VIEWS(VIEW_ADDRESS) };

static void write_sources(const struct exporter *exporter)
{
	const struct capture *capture = exporter->profile->capture;
	struct output *output = exporter->output;

	output_char(json_key(output, "inputs"), '[');
	for (u32 i = 0; i < min(capture->origins.count, ITEMS_MAX); i++)
		json_text(output, *capture->origins.items[i].command
					  ? capture->origins.items[i].command
					  : capture->origins.items[i].path);
	json_close(output, ']');
}

static void write_reasons(struct output *output)
{
	output_char(json_key(output, "reasons"), '[');
	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		const struct reason_info *info = reason_info(reason);

		output_char(output, '{');
		json_text(json_key(output, "description"), info->description);
		json_text(json_key(output, "group"), reason_group_name(info->group));
		json_close(output, '}');
	}
	json_close(output, ']');
}

static void write_steps(struct output *output, const double *steps, u32 count)
{
	output_char(json_key(output, "steps"), '[');
	for (u32 i = 0; i < count; i++)
		json_real(output, steps[i]);
	json_close(output, ']');
}

static int compare_beginnings(const void *left, const void *right, void *windows)
{
	const struct window_span *spans = windows;

	return cmp_int(spans[*(const u32 *)left].begin_ns, spans[*(const u32 *)right].begin_ns);
}

/* Writes each stretch that no window covers, and gives each window the sum of those before it. */
static u64 write_gaps(struct output *output, const struct clock_map *clock_map, u32 *order,
		      u64 *skipped)
{
	u32 count = clock_map->capture->windows.count, gaps = 0;
	u64 covered = 0, total = 0;

	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_beginnings, clock_map->windows);
	output_char(json_key(output, "gaps"), '[');
	for (u32 i = 0; i < count; i++) {
		const struct window_span *span = &clock_map->windows[order[i]];

		if (covered < span->begin_ns && gaps++ < GAPS_MAX)
			json_u64(output, covered - total);
		total += span->begin_ns - min(covered, span->begin_ns);
		skipped[order[i]] = total;
		covered = max(covered, span->end_ns);
	}
	json_close(output, ']');
	return total;
}

/* Dispatches of microseconds may lie seconds apart, so the plot leaves out the time between. */
static int write_occupancy(const struct exporter *exporter)
{
	const struct capture *capture = exporter->profile->capture;
	struct output *output = exporter->output;
	struct profile closed_up = *exporter->profile;
	struct clock_map *clock_map = &closed_up.clock_map;
	struct pool pool = { 0 };
	u32 *order = pool_alloc(&pool, capture->windows.count, sizeof(*order));
	u64 *skipped = pool_alloc(&pool, capture->windows.count, sizeof(*skipped)), total;
	double waves[HTML_PLOT_STEPS];

	clock_map->streams = pool_copy(&pool, clock_map->streams,
				       capture->streams.count * sizeof(*clock_map->streams));
	if (!order || !skipped || !clock_map->streams) {
		pool_free(&pool);
		return diag_no_memory(exporter->diag);
	}
	output_char(json_key(output, "occupancy"), '{');
	total = write_gaps(output, clock_map, order, skipped);
	clock_map->end_ns -= min(total, clock_map->end_ns);
	for (u32 i = 0; i < capture->streams.count; i++)
		clock_map->streams[i].begin_ns -= (double)skipped[capture->streams.items[i].window];
	occupancy_over_time(&closed_up, waves, HTML_PLOT_STEPS);
	write_steps(output, waves, HTML_PLOT_STEPS);
	json_u64(json_key(output, "ns"), clock_map->end_ns);
	json_u64(json_key(output, "gapNs"), total);
	json_close(output, '}');
	pool_free(&pool);
	return 0;
}

static void write_counters(struct output *output, const struct counter_table *table)
{
	json_u64(json_key(output, "counterCount"), table->counters.count);
	output_char(json_key(output, "counters"), '[');
	for (u32 i = 0; i < min(table->counters.count, ITEMS_MAX); i++) {
		const struct counter_sums *counter = &table->counters.items[i];

		output_char(output, '{');
		json_text(json_key(output, "name"), counter->name);
		json_text(json_key(output, "description"), counter->description);
		json_text(json_key(output, "unit"), counter->unit);
		json_digits(json_key(output, "value"), counter->value, DBL_DECIMAL_DIG);
		json_u64(json_key(output, "suspect"), counter->suspect);
		write_steps(output, counter->steps, counter->steps ? table->steps : 0);
		json_close(output, '}');
	}
	json_close(output, ']');
}

static int write_views(struct output *output, struct analysis *analysis)
{
	struct view_request request = { .analysis = analysis, .limit = HOT_SPOTS };
	int err = html_write_view(output, "facts", &capture_facts_view, &request);

	err = err ?: html_write_view(output, "hotSpots", &top_instructions_view, &request);
	request.limit = TABLE_ROWS;
	output_char(json_key(output, "tables"), '[');
	for (size_t i = 0; !err && i < ARRAY_SIZE(tables); i++)
		err = html_write_view(output, NULL, tables[i], &request);
	json_close(output, ']');
	return err;
}

u32 html_parts(void)
{
	u32 parts = SUMMARY_PARTS;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		parts |= tables[i]->parts;
	return parts;
}

int export_html(const struct exporter *exporter)
{
	struct analysis *analysis = exporter->analysis;
	struct output *output = exporter->output;
	int err = analysis_sum_counters(analysis);

	output_printf(output,
		      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		      "<title>sqtrace report</title>\n<style>\n%s</style>\n"
		      "<body>\n<noscript>This report needs JavaScript.</noscript>\n"
		      "<script id=\"profile\" type=\"application/json\">{",
		      report_css);
	write_sources(exporter);
	write_reasons(output);
	write_counters(output, &analysis->counters);
	json_text(json_key(output, "caveat"), analysis_caveat(analysis).text);
	err = err ?: write_views(output, analysis) ?: write_occupancy(exporter);
	err = err ?: html_write_kernels(exporter);
	output_printf(output,
		      "\"version\":\"%s\"}</script>\n<script>\n%s</script>\n</body>\n</html>\n",
		      SQTRACE_VERSION, report_js);
	return err;
}
