// SPDX-License-Identifier: MIT
/* One page that needs no server: its styles, the data of one or two captures, and its script. */
#include "export/html/html.h"

#include "base/progress.h"
#include "format/sharing.h"
#include "view/diff/comparison.h"
#include "view/views.h"

/* The rest of 10 MB is for the script, and for the last row of a part, which may overrun it. */
#define DATA_BYTES_MAX 9400000
#define KERNELS_MAX 300
#define TABLE_ROWS 100

/* In the order of writing, each part's percentage of the room that those before it have left. */
enum {
	COMPARISON_SHARE = 15,
	INPUTS_SHARE = 1,
	KERNELS_SHARE = 10,
	TABLES_SHARE = 10,
	COUNTERS_SHARE = 5,
	FLAME_SHARE = 5,
	TIMELINE_SHARE = 25,
	SUMMARIES_SHARE = 25,
	LISTINGS_SHARE = 92,
	MESSAGES_SHARE = 10,
	SOURCE_SHARE = 100,
};

/* Of those, the comparison, the messages and the source come once, and the rest for each capture. */
#define PAGE_PARTS 3
#define CAPTURE_PARTS 8

static const struct view_spec *const tables[] = { REPORT_VIEWS(VIEW_ADDRESS) };

/* Not the listing's live registers, which would double the time that a small capture takes. */
u32 html_parts(void)
{
	u32 parts = SUMMARY_PARTS;

	parts |= STACK_PARTS | TIMELINE_PARTS;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		parts |= tables[i]->parts;
	return parts;
}

static void write_state(struct output *output, const char *name, const char *description)
{
	output_char(output, '[');
	json_text(output, name);
	json_text(output, description);
	json_close(output, ']');
}

static void write_states(struct output *output)
{
	output_char(json_key(output, "states"), '[');
	for (enum bucket bucket = 0; bucket < BUCKET_COUNT; bucket++)
		write_state(output, bucket_info(bucket)->name, bucket_info(bucket)->description);
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		write_state(output, reason_info(reason)->name, reason_info(reason)->description);
	json_close(output, ']');
}

static void write_inputs(struct page *page, const struct capture *capture)
{
	json_u64(json_key(page->output, "inputCount"), capture->origins.count);
	output_char(json_key(page->output, "inputs"), '[');
	vec_for_each(origin, &capture->origins) {
		if (page_room(page))
			json_text(page->output, *origin->command ? origin->command : origin->path);
	}
	json_close(page->output, ']');
}

static int write_tables(struct page *page, struct analysis *analysis)
{
	struct view_request request = { .analysis = analysis, .limit = TABLE_ROWS };
	int err = 0;

	output_char(json_key(page->output, "tables"), '[');
	for (size_t i = 0; !err && i < ARRAY_SIZE(tables); i++)
		err = html_write_view(page, NULL, tables[i], &request);
	json_close(page->output, ']');
	return err;
}

static int write_overview(struct page *page, struct view *kernels)
{
	struct analysis *analysis = kernels->analysis;
	struct view_request request = { .analysis = analysis };
	struct buffer filter = { 0 };
	int err;

	page_begin_part(page, INPUTS_SHARE);
	write_inputs(page, analysis->profile.capture);
	add_filter(&filter, &analysis->request.profile.filter);
	page_text_member(page, "filter", filter.failed ? NULL : (const char *)filter.bytes);
	buffer_free(&filter);

	page_begin_part(page, KERNELS_SHARE);
	err = html_write_view(page, "facts", &capture_facts_view, &request);
	err = err ?: html_write_view(page, "processes", &top_processes_view, &request);
	html_write_rows(page, "kernels", kernels);
	json_u64(json_key(page->output, "isSimulated"), is_simulated(analysis->profile.capture));
	json_u64(json_key(page->output, "isWhole"), !health_problem(&analysis->health));
	return err ?: html_write_waves_plot(page, &analysis->profile);
}

static int write_capture(struct page *page, struct analysis *analysis)
{
	struct view_request request = { .analysis = analysis, .limit = KERNELS_MAX };
	struct view kernels;
	int err = view_open(&kernels, &top_kernels_view, &request);

	output_char(page->output, '{');
	err = err ?: analysis_sum_counters(analysis) ?: write_overview(page, &kernels);
	page_begin_part(page, TABLES_SHARE);
	err = err ?: write_tables(page, analysis);
	page_begin_part(page, COUNTERS_SHARE);
	html_write_counter_plots(page, &analysis->counters);
	page_begin_part(page, FLAME_SHARE);
	err = err ?: html_write_flame(page, analysis);
	page_begin_part(page, TIMELINE_SHARE);
	err = err ?: html_write_timeline(page, &kernels);
	page_begin_part(page, SUMMARIES_SHARE);
	err = err ?: html_write_summaries(page, &kernels);
	page_begin_part(page, LISTINGS_SHARE);
	err = err ?: html_write_listings(page, &kernels);
	json_close(page->output, '}');
	return view_close(&kernels, err);
}

/* One that would still name a folder is only counted. */
static void write_messages(struct page *page)
{
	const struct messages *messages = page->exporter->messages;
	u32 left_out = 0;

	output_char(json_key(page->output, "messages"), '[');
	vec_for_each(message, &messages->texts) {
		struct buffer text = { 0 };

		share_message(&text, *message);
		buffer_u8(&text, '\0');
		if (text.failed || !page_room(page) || strchr((const char *)text.bytes, '/'))
			left_out++;
		else
			page_text(page, (const char *)text.bytes);
		buffer_free(&text);
	}
	json_close(page->output, ']');
	json_u64(json_key(page->output, "messagesLeftOut"), left_out);
}

int export_html_page(const struct exporter *exporter, struct comparison *comparison)
{
	struct output *output = exporter->output;
	struct page page = { .exporter = exporter, .output = output, .end = DATA_BYTES_MAX };
	u32 count = comparison ? SIDES : 1;
	int err = 0;

	output_printf(output,
		      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		      "<title>sqtrace</title>\n<style>\n%s</style>\n"
		      "<body>\n<noscript>This page needs JavaScript.</noscript>\n"
		      "<script id=\"data\" type=\"application/json\">{",
		      page_styles);
	write_states(output);
	page_begin_part(&page, COMPARISON_SHARE);
	progress_begin(PHASE_WRITING, TALLY_STEPS, PAGE_PARTS + count * CAPTURE_PARTS);
	if (comparison)
		err = html_write_comparison(&page, comparison);
	output_char(json_key(output, "captures"), '[');
	for (u32 i = 0; !err && i < count; i++) {
		page.end = DATA_BYTES_MAX * (i + 1) / count;
		err = write_capture(&page, comparison ? &comparison->sides[i] : exporter->analysis);
	}
	json_close(output, ']');

	/* Reading the source adds messages, but the page has its own words for missing text. */
	page_begin_part(&page, MESSAGES_SHARE);
	write_messages(&page);
	page_begin_part(&page, SOURCE_SHARE);
	page_write_frames(&page);
	page_write_texts(&page);
	output_printf(output,
		      "\"version\":\"%s\"}</script>\n<script>\n%s</script>\n</body>\n</html>\n",
		      SQTRACE_VERSION, page_script);
	page_free(&page);
	return err;
}

int export_html(const struct exporter *exporter)
{
	return export_html_page(exporter, NULL);
}
