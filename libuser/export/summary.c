// SPDX-License-Identifier: MIT
/*
 * The summary as one JSON document, for programs that tune in a loop. Its members are columns of
 * the views, under their names. The limits on rows and texts keep a kernel under 8 KB.
 */
#include <ctype.h>
#include <float.h>
#include <stdio.h>

#include "base/text.h"
#include "export/export.h"
#include "export/json.h"
#include "format/sharing.h"
#include "view/views.h"

/* It changes only if a member goes or changes its meaning. */
#define SCHEMA 1

/* In bytes, once escaped. */
#define PATH_BYTES 48
#define INSTRUCTION_BYTES 72
#define SENTENCE_BYTES 360
#define ESCAPE_BYTES 6 /* \u003c */

#define COLUMNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct list {
	const char *key;
	const struct view_spec *spec;
	u32 limit;
	const char *const *columns;
} lists[] = {
	{ "topdown", &topdown_view, 0, COLUMNS("bucket", "percent") },
	{ "pipes", &pipe_view, 0, COLUMNS("unit", "percent") },
	{ "loops", &loop_view, 2,
	  COLUMNS("vaddr", "life_percent", "trips", "median_cycles", "mean_cycles", "ideal_cycles",
		  "limit", "file", "line") },
	{ "opportunities", &advice_view, 0,
	  COLUMNS("group", "gain_percent", "vaddr", "file", "line", "advice") },
	{ "instructions", &instruction_view, 10,
	  COLUMNS("vaddr", "exposed", "latency", "sample_percent", "instruction", "file", "line",
		  "call_file", "call_line") },
};

/* The most that @c can take in a JSON string. */
static size_t escaped_size(char c)
{
	return isprint((u8)c) && !strchr("<>&\"\\", c) ? 1 : ESCAPE_BYTES;
}

/* Keeps the start of @text, or the end of a path. */
static void write_cut(struct output *output, const char *text, size_t limit, bool is_path)
{
	size_t length = strlen(text), kept = 0, size = 0;
	char cut[SENTENCE_BYTES + sizeof("...")];

	while (kept < length &&
	       (size += escaped_size(text[is_path ? length - 1 - kept : kept])) <= limit)
		kept++;
	snprintf(cut, sizeof(cut), "%s%.*s%s", kept < length && is_path ? "..." : "", (int)kept,
		 is_path ? text + length - kept : text, kept < length && !is_path ? "..." : "");
	json_text(output, cut);
}

/* What the capture does not say is left out. */
static void write_member(struct output *output, const char *name, struct cell cell)
{
	if (cell.type == CELL_NONE)
		return;
	json_key(output, name);
	if (cell.type == CELL_INTEGER)
		json_u64(output, cell.integer);
	else if (cell.type == CELL_REAL)
		json_digits(output, round(100 * cell.real) / 100, DBL_DIG);
	else if (ends_with(name, "file"))
		write_cut(output, shared_source_path(cell.text), PATH_BYTES, true);
	else
		write_cut(output, cell.text,
			  strcmp(name, "instruction") ? SENTENCE_BYTES : INSTRUCTION_BYTES, false);
}

static void write_members(struct output *output, struct view *view, u32 row,
			  const char *const *names)
{
	for (; *names; names++)
		write_member(output, *names, view_cell(view, row, view_find(view, *names)));
}

static int write_facts(struct output *output, const struct view_spec *spec,
		       const struct view_request *request, const char *const *names)
{
	struct view view;
	int err = view_open(&view, spec, request);

	if (!err)
		write_members(output, &view, 0, names);
	return view_close(&view, err);
}

static int write_list(struct output *output, const struct list *list, struct view_request request)
{
	struct view view;
	int err;

	request.limit = list->limit;
	err = view_open(&view, list->spec, &request);
	output_char(json_key(output, list->key), '[');
	for (u32 row = 0; !err && row < view.rows.count; row++) {
		output_char(output, '{');
		write_members(output, &view, row, list->columns);
		json_close(output, '}');
	}
	json_close(output, ']');
	return view_close(&view, err);
}

/* Only launch records show it. */
static void write_untraced_kernel(struct output *output, struct view *kernels, u32 row)
{
	output_string(output, "\n{");
	write_members(output, kernels, row,
		      COLUMNS("kernel", "name", "rank", "gpu", "launches", "total_ns",
			      "time_percent"));
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		output_char(json_key(output, lists[i].key), '[');
		json_close(output, ']');
	}
	json_close(output, '}');
}

static int write_kernel(struct output *output, struct view *kernels, u32 row,
			struct view *occupancy, u32 occupancy_row)
{
	struct view_request request = { .analysis = kernels->analysis,
					.kernel = kernels->rows.items[row] };
	int err;

	output_string(output, "\n{");
	write_members(output, kernels, row,
		      COLUMNS("kernel", "name", "rank", "gpu", "dispatches", "duration_ns",
			      "dispatch_cycles", "time_percent", "exposed", "sample_percent",
			      "waves", "traced_waves", "typical", "simds", "occupied_percent",
			      "tail_percent", "bound", "launches", "total_ns"));
	write_members(output, occupancy, occupancy_row,
		      COLUMNS("mean_occupancy", "max_occupancy", "limiters", "next_occupancy",
			      "next_needs"));
	err = write_facts(output, &findings_view, &request, COLUMNS("verdict"));
	err = err
		      ?: write_facts(output, &kernel_facts_view, &request,
				     COLUMNS("caution", "resources"));
	for (size_t i = 0; !err && i < ARRAY_SIZE(lists); i++)
		err = write_list(output, &lists[i], request);
	json_close(output, '}');
	return err;
}

int export_summary(const struct exporter *exporter)
{
	struct view_request request = { .analysis = exporter->analysis };
	struct output *output = exporter->output;
	const char *caveats[CAVEATS_MAX];
	struct view kernels, occupancy = { 0 };
	int err = view_open(&kernels, &kernel_view, &request);

	err = err ?: view_open(&occupancy, &occupancy_view, &request);
	output_char(output, '{');
	json_u64(json_key(output, "schema"), SCHEMA);
	err = err
		      ?: write_facts(output, &capture_facts_view, &request,
				     COLUMNS("device", "clock", "trace", "samples", "counters",
					     "health", "filter"));
	output_char(json_key(output, "caveats"), '[');
	for (u32 i = 0, count = list_caveats(exporter->analysis, caveats); i < count; i++)
		json_text(output, caveats[i]);
	json_close(output, ']');
	output_char(json_key(output, "kernels"), '[');
	/* The two views have the kernels that were seen in the same order. */
	for (u32 row = 0, seen = 0; !err && row < kernels.rows.count; row++) {
		if (kernel_was_seen(kernels.rows.items[row]))
			err = write_kernel(output, &kernels, row, &occupancy, seen++);
		else
			write_untraced_kernel(output, &kernels, row);
	}
	json_close(output, ']');
	output_printf(output, "\n\"version\":\"%s\"}\n", SQTRACE_VERSION);
	return view_close(&kernels, view_close(&occupancy, err));
}
