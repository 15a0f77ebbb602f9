// SPDX-License-Identifier: MIT
/* The CSV reader, on files as tools write them and as spreadsheets save them. */
#include "unit/support.h"

#include <stdio.h>

#include "format/csv.h"

enum {
	NAME,
	COUNT,
	NOTE
};

static const struct csv_column columns[] = {
	[NAME] = { "Kernel_Name" }, [COUNT] = { "Count" }, [NOTE] = { "Note", true }, { 0 }
};

static int print_row(void *text, const struct csv_row *row)
{
	u64 count;
	int err = csv_integer(row, COUNT, &count);

	if (!err)
		buffer_printf(text, "[%s|%" PRIu64 "|%s]", row->cells[NAME], count,
			      row->cells[NOTE] ?: "none");
	return err;
}

/* Gives the rows, then the damage, then the error. */
static const char *rows_of(const char *file)
{
	static char result[4 * DIAG_TEXT_MAX];
	struct source source = source_from_memory("file", file, strlen(file));
	struct buffer text = { 0 };
	struct heard heard;
	int err;

	heard_init(&heard);
	err = csv_read(&source, columns, print_row, &text, &heard.diag);
	buffer_printf(&text, "%s%s", heard.text, err ? heard.diag.error : "");
	snprintf(result, sizeof(result), "%s", (char *)text.bytes);
	buffer_free(&text);
	return result;
}

static const char *number(char separator, const char *cell)
{
	char file[DIAG_TEXT_MAX];

	snprintf(file, sizeof(file), "Kernel_Name%cCount\nk%c\"%s\"", separator, separator, cell);
	return rows_of(file);
}

static void saved_forms_give_the_same_rows(void **state __maybe_unused)
{
	static const char *const files[] = {
		"\"Kernel_Name\",\"Count\"\n\"f(a, b)\",1\ng,2\n",
		"\xef\xbb\xbf"
		"count;KERNEL NAME\r\n1;f(a, b)\r\n2;g",
		"My run, Monday\t\t\n\n\tKernel_Name\tCount\n\tf(a, b)\t1\n\t\t\n\n\t g\u00a0\t2\n",
		"sep=|\rKernelName|Count|Other\rf(a, b)|1|x\rKernel_Name|Count|Other\rg|2\r",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_string_equal(rows_of(files[i]), "[f(a, b)|1|none][g|2|none]");
	assert_string_equal(rows_of("Kernel_Name,Count,Note\nk,1"), "[k|1|]");
}

static void formatted_numbers_keep_their_value(void **state __maybe_unused)
{
	static const char *const cells[] = {
		"1,234,500",	"1.234.500",   "1 234 500",    "1\u202f234\u202f500", "1'234'500",
		"1,234,500.00", "1234500,000", "1.234500E+06", "1,2345000e6",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		assert_string_equal(number(';', cells[i]), "[k|1234500|none]");
	assert_string_equal(number(',', "1,000"), "[k|1000|none]");
	assert_string_equal(number(',', "0.00E+00"), "[k|0|none]");
}

static void doubtful_numbers_are_refused_by_cause(void **state __maybe_unused)
{
	assert_contains(number(',', "1.2E+07"), "row 2: Count \"1.2E+07\" was rounded");
	assert_contains(number(',', "18446744073709600000"), "was rounded");
	assert_contains(number(';', "1.000"), "may have decimals or thousands");
	assert_contains(number(';', "1,000"), "may have decimals or thousands");
	assert_contains(number(',', "1.5"), "not a whole number");
	assert_contains(number(',', "1234.567"), "not a whole number");
	assert_contains(number(',', "-1"), "not a whole number");
	assert_contains(number(',', ""), "not a whole number");
}

static void faults_are_named_and_good_rows_kept(void **state __maybe_unused)
{
	assert_string_equal(
		rows_of("Kernel_Name,Count\r\nf,1\r\n\r\ng,x\r\nh,3\r\ni"),
		"[f|1|none][h|3|none]file: row 4: Count \"x\" is not a whole number (2 bad rows left out)\n");
	assert_string_equal(rows_of("Kernel_Name;Hits\nf;1\n"),
			    "file: found no header with the column Count");
	assert_string_equal(rows_of("Kernel_Name,Count,count\nf,1,2\n"),
			    "file: two columns are named Count");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saved_forms_give_the_same_rows),
		cmocka_unit_test(formatted_numbers_keep_their_value),
		cmocka_unit_test(doubtful_numbers_are_refused_by_cause),
		cmocka_unit_test(faults_are_named_and_good_rows_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
