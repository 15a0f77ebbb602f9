// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "ui/grid.h"
#include "ui/table.h"

#define LEAD_MAX 48
#define LABEL_MAX 64
#define LABELS_KEPT 64
/* Enough for any cell that is written straight into the output's buffer. */
#define CELL_ROOM (LEAD_MAX + LABEL_MAX + 2)

struct table_column {
	char lead[LEAD_MAX]; /* what comes before the value in CSV or JSON */
	u32 lead_length;
	enum column_style style;
	bool shown;
};

/* Text that needs no escaping, ready to copy. */
struct label {
	const char *source;
	u32 length;
	char text[LABEL_MAX];
};

struct table {
	struct output *output;
	enum table_format format;
	struct grid *grid; /* for text */
	struct table_column *next, *end;
	u64 rows;
	bool has_cells;
	const struct table_column *run_column; /* where the run being made starts */
	u64 run_position;
	struct label labels[LABELS_KEPT];
	struct table_column columns[];
};

u32 chosen_format = FORMAT_TEXT;

const struct option_spec format_options[] = {
	{ .name = "format",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_format,
	  .argument = "FORMAT",
	  .help = "How to print; only text is shortened [text]",
	  .choices = (const char *const[]){ "text", "csv", "json", NULL } },
	{ 0 },
};

static void begin_column(struct table *table, struct table_column *state,
			 const struct column *column, bool first)
{
	switch (table->format) {
	case FORMAT_TEXT:
		grid_add_column(table->grid, column->heading ?: column->name,
				column->style == COLUMN_NAME);
		break;
	case FORMAT_CSV:
		snprintf(state->lead, sizeof(state->lead), "%s", first ? "" : ",");
		output_printf(table->output, "%s%s", state->lead, column->name);
		break;
	case FORMAT_JSON:
		snprintf(state->lead, sizeof(state->lead), "%s\"%s\":", first ? ",\n{" : ",",
			 column->name);
		break;
	}
	state->lead_length = (u32)strlen(state->lead);
}

struct table *table_begin(struct output *output, enum table_format format,
			  const struct column *columns, u32 count)
{
	struct table *table = calloc(1, sizeof(*table) + count * sizeof(table->columns[0]));

	if (!table)
		return NULL;
	table->output = output;
	table->format = format;
	table->next = table->columns;
	table->end = table->columns + count;
	if (table->format == FORMAT_TEXT) {
		table->grid = grid_new(output);
		if (!table->grid) {
			free(table);
			return NULL;
		}
	}
	for (u32 i = 0; i < count; i++) {
		table->columns[i].style = columns[i].style;
		table->columns[i].shown = format != FORMAT_TEXT || !columns[i].data_only;
		if (table->columns[i].shown)
			begin_column(table, &table->columns[i], &columns[i], !i);
	}
	if (table->format != FORMAT_TEXT)
		output_char(output, table->format == FORMAT_CSV ? '\n' : '[');
	return table;
}

/* Writes the lead of a cell in CSV or JSON, and gives the place for its value. */
static inline char *begin_cell(struct table *table)
{
	const struct table_column *column = table->next;
	char *at = output_reserve(table->output, CELL_ROOM);

	if (unlikely(!table->has_cells) && table->format == FORMAT_JSON) {
		/* The first object follows no comma. */
		table->has_cells = true;
		return mempcpy(at, column->lead + 1, column->lead_length - 1);
	}
	if (table->format == FORMAT_CSV)
		*at = ',';
	else
		memcpy(at, column->lead, LEAD_MAX);
	return at + column->lead_length;
}

static inline void end_cell(struct table *table)
{
	if (likely(++table->next < table->end))
		return;
	table->next = table->columns;
	table->rows++;
	if (table->format != FORMAT_TEXT)
		output_char(table->output, table->format == FORMAT_CSV ? '\n' : '}');
}

/* Unless it goes to the grid, @text must be short and need no escaping. */
static void add_plain(struct table *table, const char *text)
{
	if (!table->grid)
		table->output->at = mempcpy(begin_cell(table), text, strlen(text));
	else if (table->next->shown)
		grid_add_cell(table->grid, text);
	end_cell(table);
}

/* Kept out of table_u64(), which would otherwise set up its stack for every cell. */
__attribute__((noinline)) static void add_for_people(struct table *table, struct cell cell)
{
	struct short_text room;

	add_plain(table, cell_format(cell, table->next->style, &room));
}

void table_u64(struct table *table, u64 value)
{
	if (unlikely(table->grid)) {
		add_for_people(table, integer_cell(value));
		return;
	}
	table->output->at = format_u64(begin_cell(table), value);
	end_cell(table);
}

void table_real(struct table *table, double value)
{
	struct short_text room;

	if (!isfinite(value)) {
		table_empty(table);
	} else if (table->grid || fabs(value) >= HUGE_REAL) {
		add_for_people(table, real_cell(value));
	} else {
		snprintf(room.text, sizeof(room.text), "%.4f", value);
		add_plain(table, room.text);
	}
}

void table_empty(struct table *table)
{
	add_plain(table, table->format == FORMAT_JSON ? "null" : "");
}

void table_text(struct table *table, const char *text)
{
	if (!text) {
		table_empty(table);
	} else if (table->grid) {
		add_plain(table, text);
	} else {
		table->output->at = begin_cell(table);
		output_text(table->output, text,
			    table->format == FORMAT_CSV ? TEXT_CSV : TEXT_JSON);
		end_cell(table);
	}
}

__cold static bool keep_label(struct label *label, const char *text, enum table_format format)
{
	const char *quote = format == FORMAT_JSON ? "\"" : "";
	size_t length = 0;

	while (isalnum((u8)text[length]) || text[length] == '_' || text[length] == '.')
		length++;
	if (text[length] || length + 2 * strlen(quote) >= LABEL_MAX)
		return false;
	label->source = text;
	label->length = (u32)snprintf(label->text, LABEL_MAX, "%s%s%s", quote, text, quote);
	return true;
}

void table_label(struct table *table, const char *text)
{
	uintptr_t address = (uintptr_t)text;
	struct label *label = &table->labels[(address ^ address / LABELS_KEPT) % LABELS_KEPT];
	char *at;

	if (!text || table->grid ||
	    (label->source != text && !keep_label(label, text, table->format))) {
		table_text(table, text);
		return;
	}
	at = begin_cell(table);
	memcpy(at, label->text, LABEL_MAX);
	table->output->at = at + label->length;
	end_cell(table);
}

bool table_repeat(struct table *table, const struct table_run *run)
{
	char *at = output_reserve(table->output, sizeof(run->bytes) + CELL_ROOM);

	if (likely(run->cells)) {
		memcpy(at, run->bytes, run->length);
		table->output->at += run->length;
		table->next += run->cells;
		return true;
	}
	table->run_column = table->next;
	table->run_position = output_position(table->output);
	return false;
}

void table_keep(struct table *table, struct table_run *run)
{
	struct output *output = table->output;
	u64 length = output_position(output) - table->run_position;

	/* The first row of JSON starts in a way of its own. */
	if (table->grid || !table->rows || length > sizeof(run->bytes) ||
	    table->run_position < output->flushed)
		return;
	run->cells = (u32)(table->next - table->run_column);
	run->length = (u32)length;
	memcpy(run->bytes, output->at - length, length);
}

void table_widen(struct table *table)
{
	if (table->grid)
		grid_widen(table->grid);
}

u64 table_row_count(const struct table *table)
{
	return table->rows;
}

int table_end(struct table *table, int result, struct diag *diag)
{
	struct output *output = table->output;

	if (table->grid)
		grid_end(table->grid);
	/* JSON that was cut short by a failure must not parse. */
	if (table->format == FORMAT_JSON && !result)
		output_string(output, table->has_cells ? "\n]\n" : "]\n");
	free(table);
	return result ?: output_status(output, diag);
}
