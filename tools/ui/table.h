/* SPDX-License-Identifier: MIT */
/*
 * A table as text, CSV or JSON (an array of objects), streamed a cell at a time, row by row.
 * CSV and JSON are complete and decimal; text is aligned and short.
 */
#ifndef TOOLS_UI_TABLE_H
#define TOOLS_UI_TABLE_H

#include "base/io/output.h"
#include "cli/options.h"
#include "view/cell.h"

enum table_format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
};

/* --format, and the enum table_format that it chose. */
extern const struct option_spec format_options[];
extern u32 chosen_format;

struct column {
	const char *name; /* public for ever */
	enum column_style style;
	bool data_only;	     /* for CSV and JSON, not text */
	const char *heading; /* in text, if not @name */
};

struct table;

/* @columns is copied. NULL without memory. */
struct table *table_begin(struct output *output, enum table_format format,
			  const struct column *columns, u32 count);

/* As grid_widen(), for text. */
void table_widen(struct table *table);

/* Every column gets a cell, shown or not. A row ends with its last cell. */
void table_u64(struct table *table, u64 value);
void table_real(struct table *table, double value);	/* empty unless finite */
void table_text(struct table *table, const char *text); /* empty if NULL */
/* The same, and quicker, for text that stays at its address unchanged until the table ends. */
void table_label(struct table *table, const char *text);
void table_empty(struct table *table); /* null in JSON */

static inline void table_u64_if(struct table *table, bool known, u64 value)
{
	if (known)
		table_u64(table, value);
	else
		table_empty(table);
}

/* Some cells in the middle of a row or at its start, formatted once for many rows. Zero it first. */
struct table_run {
	u32 cells; /* 0 while nothing is kept */
	u32 length;
	char bytes[184];
};

/*
 * Adds @run's cells and gives true. Else the caller must add them, and then call table_keep(),
 * which keeps them if it can.
 */
bool table_repeat(struct table *table, const struct table_run *run);
void table_keep(struct table *table, struct table_run *run);

u64 table_row_count(const struct table *table);

/* Frees @table. Gives @result, or else any failure to write. */
int table_end(struct table *table, int result, struct diag *diag);

#endif
