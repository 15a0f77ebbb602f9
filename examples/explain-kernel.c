// SPDX-License-Identifier: MIT
/*
 * Prints where the time goes in each kernel that matches, and what would gain most.
 *
 *   cc explain-kernel.c $(pkg-config --cflags --libs sqtrace)
 *   ./a.out sqtrace.data gemm
 */
#include <stdio.h>

#include <sqtrace/view.h>

static void warn(void *context, enum sqtrace_level level, const char *message)
{
	fprintf(context, "%s: %s\n", level == SQTRACE_NOTE ? "note" : "warning", message);
}

/* A cell's text lasts only until the next is read, so each is printed at once. */
static int print_cell(struct sqtrace_view *view, size_t row, const char *column,
		      struct sqtrace_error *error)
{
	struct sqtrace_cell cell = { .size = sizeof(cell) };
	int err = sqtrace_view_cell(view, row, sqtrace_view_find(view, column), &cell, error);

	if (err)
		return err;
	if (cell.type == SQTRACE_CELL_TEXT)
		printf("  %s", cell.text);
	else if (cell.type == SQTRACE_CELL_REAL)
		printf("%6.1f%%", cell.real);
	else /* PC samples, for one, do not say what a change would gain. */
		printf("%7s", "-");
	return 0;
}

/* A line for each row: a share of a kernel's time, that kernel, and the words that go with it. */
static int print_view(struct sqtrace_analysis *analysis, const char *name, const char *percent,
		      const char *words, struct sqtrace_error *error)
{
	const char *columns[] = { percent, "kernel", words, NULL };
	struct sqtrace_view_info info = { .size = sizeof(info) };
	struct sqtrace_view *view;
	int err = sqtrace_view_open(analysis, name, 0, &view, error);

	if (!err)
		err = sqtrace_view_info(view, &info, error);
	if (!err)
		printf("%s: %s\n", name, info.rows ? "" : info.why_empty);
	for (size_t row = 0; !err && row < info.rows; row++) {
		for (const char **column = columns; !err && *column; column++)
			err = print_cell(view, row, *column, error);
		putchar('\n');
	}
	sqtrace_view_close(view);
	return err;
}

int main(int argc, char **argv)
{
	struct sqtrace_open_options opening = {
		.size = sizeof(opening),
		.listener = warn,
		.context = stderr,
	};
	struct sqtrace_analysis_options options = {
		.size = sizeof(options),
		.views = (const char *const[]){ "topdown", "advice", NULL },
	};
	struct sqtrace_analysis *analysis = NULL;
	struct sqtrace_capture *capture;
	struct sqtrace_error error;
	int err;

	if (argc != 3) {
		fprintf(stderr, "usage: %s CAPTURE KERNEL\n", argv[0]);
		return 2;
	}
	options.kernel = argv[2];
	err = sqtrace_capture_open((const char *const *)argv + 1, 1, &opening, &capture, &error);
	if (!err)
		err = sqtrace_analysis_open(capture, &options, &analysis, &error);
	if (!err)
		err = print_view(analysis, "topdown", "percent", "bucket", &error);
	if (!err)
		err = print_view(analysis, "advice", "gain_percent", "advice", &error);
	if (err)
		fprintf(stderr, "%s\n", error.message);
	sqtrace_analysis_close(analysis);
	sqtrace_capture_close(capture);
	return err || fflush(stdout) ? 1 : 0;
}
