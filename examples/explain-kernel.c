// SPDX-License-Identifier: MIT
/*
 * Prints where a kernel's time goes, and what would gain most.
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

/* A line for each row: a share of the kernel's time, and the words that go with it. */
static int print_view(struct sqtrace_analysis *analysis, const char *name, const char *percent,
		      const char *words, struct sqtrace_error *error)
{
	struct sqtrace_view_info info = { .size = sizeof(info) };
	struct sqtrace_cell share = { .size = sizeof(share) }, text = { .size = sizeof(text) };
	struct sqtrace_view *view;
	int err = sqtrace_view_open(analysis, name, 0, &view, error);

	if (!err)
		err = sqtrace_view_info(view, &info, error);
	if (!err)
		printf("%s: %s\n", name, info.rows ? "" : info.why_empty);
	for (size_t row = 0; !err && row < info.rows; row++) {
		err = sqtrace_view_cell(view, row, sqtrace_view_find(view, percent), &share, error);
		if (!err)
			err = sqtrace_view_cell(view, row, sqtrace_view_find(view, words), &text,
						error);
		/* PC samples, for one, do not say what a change would gain. */
		if (!err && share.type == SQTRACE_CELL_NONE)
			printf("%7s  %s\n", "-", text.text);
		else if (!err)
			printf("%6.1f%%  %s\n", share.real, text.text);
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
