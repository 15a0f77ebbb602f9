// SPDX-License-Identifier: MIT
#include <csv.h>
#include <ctype.h>
#include <stdio.h>

#include "base/io/text_file.h"
#include "base/number.h"
#include "format/csv.h"

#define SEPARATORS ",;\t|"
#define HEADER_SEARCH_SIZE KIB(64)
#define HEADER_SEARCH_ROWS 100
#define ROW_SIZE_MAX MIB(4) /* a C++ kernel's name can take 100 KiB */
#define WORD_BREAKS " _-"
#define DIGITS "0123456789"
#define GROUP_DIGITS 3
#define NO_BREAK_SPACE "\xc2\xa0"
#define AS_WRITTEN "; use the file as the tool wrote it"

struct csv_reader {
	struct csv_row row;
	csv_handler *handle; /* NULL to look for the header only */
	void *context;
	int err;

	struct buffer text; /* the cells of the row being read, each with a NUL */
	bool after_return;  /* CR LF ends one row, not two */
	u32 column_count;
	u32 positions[CSV_COLUMNS_MAX]; /* of each wanted column in a row, or NO_INDEX */
	bool has_header;
	u32 most_matched;    /* by a row that was not the header, */
	const char *missing; /* and a column which that row lacks */

	u64 good_rows, bad_rows;
	char first_fault[DIAG_TEXT_MAX];
};

#define for_each_cell(cell, reader)                                                     \
	for (const char *cell = (const char *)(reader)->text.bytes;                     \
	     (cell) && (const u8 *)(cell) < (reader)->text.bytes + (reader)->text.size; \
	     (cell) += strlen(cell) + 1)

static bool is_named(const char *cell, const char *name)
{
	for (;; cell++, name++) {
		cell += strspn(cell, WORD_BREAKS);
		name += strspn(name, WORD_BREAKS);
		if (!*name || tolower((u8)*name) != tolower((u8)*cell))
			return !*name && !*cell;
	}
}

static void try_header(struct csv_reader *reader)
{
	const char *missing = NULL, *repeated = NULL;
	u32 matched = 0;

	/* Only a reader needs the closest row, to say what that lacks. */
	for (u32 i = 0; i < reader->column_count && (reader->handle || !missing); i++) {
		const struct csv_column *column = &reader->row.columns[i];
		u32 position = 0, found = 0;

		reader->positions[i] = NO_INDEX;
		for_each_cell(cell, reader) {
			if (!isdigit((u8)*cell) && is_named(cell, column->name) && !found++)
				reader->positions[i] = position;
			position++;
		}
		matched += found > 0;
		if (found > 1)
			repeated = column->name;
		if (!found && !column->optional && !missing)
			missing = column->name;
	}
	reader->has_header = !missing;
	if (missing && (matched > reader->most_matched || !reader->missing)) {
		reader->most_matched = matched;
		reader->missing = missing;
	} else if (!missing && repeated) {
		reader->err = diag_fail(reader->row.diag, EBADMSG, "%s: two columns are named %s",
					reader->row.path, repeated);
	}
}

static void use_row(struct csv_reader *reader)
{
	struct csv_row *row = &reader->row;
	u32 position = 0, filled = 0, names = 0;
	int err;

	for (u32 i = 0; i < reader->column_count; i++)
		row->cells[i] = reader->positions[i] == NO_INDEX ? NULL : "";
	for_each_cell(cell, reader) {
		for (u32 i = 0; *cell && i < reader->column_count; i++) {
			if (reader->positions[i] == position) {
				row->cells[i] = cell;
				filled++;
				names += is_named(cell, row->columns[i].name);
			}
		}
		position++;
	}
	/* The row is empty, or repeats the header where two files were joined. */
	if (names == filled)
		return;
	err = reader->handle(reader->context, row);
	reader->good_rows += !err;
	if (err != -EBADMSG)
		reader->err = err;
	else if (!reader->bad_rows++)
		memcpy(reader->first_fault, row->diag->error, sizeof(reader->first_fault));
}

static size_t space_size(const char *text)
{
	return isspace((u8)*text) ? 1 : strncmp(text, NO_BREAK_SPACE, 2) ? 0 : 2;
}

static void end_cell(void *bytes, size_t size __maybe_unused, void *context)
{
	struct csv_reader *reader = context;
	const char *cell = bytes ?: "", *end;

	while (space_size(cell))
		cell += space_size(cell);
	end = cell;
	for (const char *at = cell; *at; at += space_size(at) ?: 1)
		end = space_size(at) ? end : at + 1;
	buffer_add(&reader->text, cell, (size_t)(end - cell));
	buffer_u8(&reader->text, '\0');
}

static void end_row(int terminator, void *context)
{
	struct csv_reader *reader = context;

	reader->row.number += reader->text.size || terminator != '\n' || !reader->after_return;
	reader->after_return = terminator == '\r';
	if (reader->text.failed)
		reader->err = diag_no_memory(reader->row.diag);
	if (!reader->err && !reader->has_header)
		try_header(reader);
	else if (!reader->err && reader->handle)
		use_row(reader);
	reader->text.size = 0;
}

static bool wants_more(const struct csv_reader *reader, const struct text_file *file)
{
	if (reader->err || reader->has_header)
		return !reader->err && reader->handle;
	return file->offset < HEADER_SEARCH_SIZE && reader->row.number < HEADER_SEARCH_ROWS;
}

/* With the wrong separator, this finds no header and does nothing. */
static int parse(struct csv_reader *reader, const struct source *source, char separator)
{
	struct diag *diag = reader->row.diag;
	struct csv_parser parser;
	struct text_file file;
	char piece[BUFSIZ];
	ssize_t size = text_file_open(&file, source, diag);

	if (size)
		return (int)size;
	csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
	csv_set_delim(&parser, (u8)separator);
	reader->row.separator = separator;
	reader->row.number = 0;
	reader->text.size = 0;
	while (wants_more(reader, &file)) {
		size = text_file_read(&file, piece, sizeof(piece), diag);
		if (size <= 0) {
			reader->err = (int)size;
			csv_fini(&parser, end_cell, end_row, reader);
			break;
		}
		if (csv_parse(&parser, piece, (size_t)size, end_cell, end_row, reader) <
		    (size_t)size)
			reader->err = diag_no_memory(diag);
		else if (max(csv_get_buffer_size(&parser), reader->text.size) > ROW_SIZE_MAX)
			reader->err = diag_fail(
				diag, EFBIG,
				"%s: a row is over the limit of 4 MiB; is a quote left open?",
				source->path);
	}
	csv_free(&parser);
	text_file_close(&file);
	return reader->err;
}

int csv_read(const struct source *source, const struct csv_column *columns, csv_handler *handle,
	     void *context, struct diag *diag)
{
	struct csv_reader reader = {
		.row = { .columns = columns, .path = source->path, .diag = diag },
		.handle = handle,
		.context = context,
	};
	int err = 0;

	while (columns[reader.column_count].name)
		reader.column_count++;
	for (const char *separator = SEPARATORS; *separator && !err && !reader.has_header;
	     separator++)
		err = parse(&reader, source, *separator);
	buffer_free(&reader.text);
	if (!err && !reader.has_header)
		return diag_fail(diag, EBADMSG, "%s: found no header with the column %s",
				 source->path, reader.missing ?: columns->name);
	if (err || !reader.bad_rows)
		return err;
	if (!reader.good_rows)
		return diag_fail(diag, EBADMSG, "%s", reader.first_fault);
	diag_damage(diag, "%s (%s bad row%s left out)", reader.first_fault,
		    count_text(reader.bad_rows).text, plural(reader.bad_rows));
	return 0;
}

bool csv_detect(const struct source *source, const struct csv_column *columns)
{
	return !csv_read(source, columns, NULL, NULL, &(struct diag){ 0 });
}

int csv_bad_cell(const struct csv_row *row, u32 column, const char *cause)
{
	return diag_fail(row->diag, EBADMSG, "%s: row %" PRIu64 ": %s \"%.40s\" %s", row->path,
			 row->number, row->columns[column].name, row->cells[column], cause);
}

/* The length of the thousands separator at @text, if a group of digits follows it. */
static size_t group_mark_size(const char *text)
{
	static const char *const marks[] = {
		",",	 ".", " ", "'", NO_BREAK_SPACE, "\u202f" /* a narrow one */,
		"\u2019" /* Swiss */
	};

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		size_t size = strlen(marks[i]);

		if (!strncmp(text, marks[i], size) && strspn(text + size, DIGITS) == GROUP_DIGITS)
			return size;
	}
	return 0;
}

/* Appends the digits at @text to @value, at most @limit of them. NULL if it overflows. */
static const char *take_digits(const char *text, u64 limit, u64 *value)
{
	for (; limit && isdigit((u8)*text); text++, limit--) {
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, *text - '0', value))
			return NULL;
	}
	return text;
}

int csv_integer(const struct csv_row *row, u32 column, u64 *value)
{
	const char *cell = row->cells[column], *power, *at, *first_mark;
	u64 exponent = 0;

	*value = 0;
	if (!cell || parse_u64(cell, value))
		return 0;
	*value = 0;
	power = strpbrk(cell, "Ee");
	if (!isdigit((u8)*cell) || (power && !parse_u64(power + 1 + (power[1] == '+'), &exponent)))
		return csv_bad_cell(row, column, "is not a whole number");

	at = first_mark = take_digits(cell, UINT64_MAX, value);
	if (at && !power && *value && at - cell <= GROUP_DIGITS) {
		/* In a file of commas, no comma is a decimal mark. */
		if (!strcmp(at, ".000") || (!strcmp(at, ",000") && row->separator != ','))
			return csv_bad_cell(row, column,
					    "may have decimals or thousands" AS_WRITTEN);
		while (at && *at == *first_mark && group_mark_size(at))
			at = take_digits(at + group_mark_size(at), GROUP_DIGITS, value);
	}
	if (at && (*at == '.' || *at == ','))
		at++;
	if (!at || strspn(at, DIGITS) < exponent)
		return csv_bad_cell(row, column, "was rounded by a spreadsheet" AS_WRITTEN);
	at = take_digits(at, exponent, value);
	if (!at || at + strspn(at, "0") != (power ?: strchr(cell, '\0')))
		return csv_bad_cell(row, column, "is not a whole number");
	return 0;
}
