/* SPDX-License-Identifier: MIT */
/*
 * Reads named columns out of a CSV file of any size, as a tool wrote it or a spreadsheet saved it.
 * The header is the first row that has every required column, in any order and letter case. Cells
 * may be separated by commas, semicolons, tabs or bars. Empty rows are skipped.
 */
#ifndef FORMAT_CSV_H
#define FORMAT_CSV_H

#include "base/io/source.h"

#define CSV_COLUMNS_MAX 32

/* Lists end with zeros. Spaces, underscores and hyphens in a name do not count. */
struct csv_column {
	const char *name;
	bool optional;
};

/* Valid until the handler returns. */
struct csv_row {
	/* By the index of the wanted column, without outer spaces. NULL if the file has no such column. */
	const char *cells[CSV_COLUMNS_MAX];
	u64 number; /* as a spreadsheet numbers it, from 1 */

	const struct csv_column *columns;
	const char *path;
	char separator;
	struct diag *diag;
};

/* -EBADMSG skips the row as damage. Any other failure ends the reading. */
typedef int csv_handler(void *context, const struct csv_row *row);

/* A file with no such header, or with bad rows and no good one, is -EBADMSG. */
int csv_read(const struct source *source, const struct csv_column *columns, csv_handler *handle,
	     void *context, struct diag *diag);

/* Whether @source is CSV with these columns. It reads only the start. */
bool csv_detect(const struct source *source, const struct csv_column *columns);

/* Sets "file: row N: column "cell" @cause" as the reason, and gives -EBADMSG. */
int csv_bad_cell(const struct csv_row *row, u32 column, const char *cause);

/*
 * Also reads 1,234 and 1.234 and 1234.00 and 1.234E+03. A number that has lost digits or could be
 * read in two ways is -EBADMSG. A column that the file lacks gives 0.
 */
int csv_integer(const struct csv_row *row, u32 column, u64 *value);

#endif
