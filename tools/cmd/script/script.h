/* SPDX-License-Identifier: MIT */
/* The tables of "sqtrace script". */
#ifndef TOOLS_CMD_SCRIPT_SCRIPT_H
#define TOOLS_CMD_SCRIPT_SCRIPT_H

#include "base/number.h"
#include "cmd/script/selection.h"
#include "code/symbolize/inspect.h"
#include "decode/trace.h"
#include "ui/table.h"

#define SITE_RUNS 2048

/* The formatted cells of one instruction, kept because it recurs in many rows. */
struct site_run {
	u32 site;
	u32 category;
	struct table_run run;
};

struct script {
	struct inputs inputs;
	struct selection selection;
	struct inspector *inspector; /* with --asm */
	struct output *output;
	struct table *table;
	u32 sample_set; /* being listed */
	/* The stream being listed. */
	u32 stream;
	struct trace_decoder *decoder;
	struct trace_wave tracks[TRACE_TRACKS];
	struct table_run wave_cells[TRACE_TRACKS];
	struct table_run kernel_cells[TRACE_TRACKS];
	struct site_run site_runs[SITE_RUNS];
	struct buffer scratch;
};

struct script_view {
	const struct column *columns;
	u32 column_count;
	/* Adds every row. */
	int (*fill)(struct script *script, const struct script_view *view);
	const char *when_empty; /* why there may be no rows */
	bool needs_trace;
	bool takes_filter;
	bool has_code; /* it ends with CODE, which only --asm shows */
	/* For a table of a thread trace's events: which, and the cells that follow "stream". */
	enum trace_event_kind kind;
	void (*add_event)(struct script *script, const struct trace_event *event);
};

#define SCRIPT_COLUMNS(array) .columns = (array), .column_count = ARRAY_SIZE(array)

/* clang-format off */
#define NUMBER(text) { .name = (text), .style = COLUMN_NUMBER }
#define HEX(text) { .name = (text), .style = COLUMN_HEX }
#define NAME(text) { .name = (text), .style = COLUMN_NAME }
#define DATA_NUMBER(text) { .name = (text), .style = COLUMN_NUMBER, .data_only = true }
#define DATA_NAME(text) { .name = (text), .style = COLUMN_NAME, .data_only = true }
#define ADDRESS NUMBER("code_object"), HEX("vaddr") /* for address_cells() */
#define CODE NAME("instruction"), NAME("file"), NUMBER("line") /* for code_cells() */
/* clang-format on */
#define CODE_COLUMNS 3

void address_cells(struct table *table, const struct capture *capture, struct code_address address);

/* Adds none without --asm. */
void code_cells(struct script *script, struct code_address address);

extern const struct script_view waves_view, instructions_view, states_view, dispatches_view;
extern const struct script_view markers_view, realtime_view, other_simd_view, shader_data_view;
extern const struct script_view trace_counters_view, gaps_view, tokens_view;
extern const struct script_view samples_view, counters_view, status_view;

#endif
