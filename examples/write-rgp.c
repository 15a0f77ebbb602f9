// SPDX-License-Identifier: MIT
/*
 * Turns any capture into a file for AMD's Radeon GPU Profiler.
 *
 *   cc write-rgp.c $(pkg-config --cflags --libs sqtrace)
 *   ./a.out rocprofv3-output/ out.rgp
 */
#include <stdio.h>

#include <sqtrace/capture.h>

/* Damage that costs only a part of the capture is no failure, so only a listener learns of it. */
static void tell(void *context, enum sqtrace_level level, const char *message)
{
	fprintf(context, "%s: %s\n", level == SQTRACE_NOTE ? "note" : "warning", message);
}

int main(int argc, char **argv)
{
	struct sqtrace_open_options reading = {
		.size = sizeof(reading),
		.listener = tell,
		.context = stderr,
	};
	struct sqtrace_write_options options = {
		.size = sizeof(options),
		.format = SQTRACE_FORMAT_RGP,
	};
	struct sqtrace_capture *capture;
	struct sqtrace_error error;
	int err;

	if (argc != 3) {
		fprintf(stderr, "usage: %s CAPTURE OUT.rgp\n", argv[0]);
		return 2;
	}
	err = sqtrace_capture_open((const char *const *)&argv[1], 1, &reading, &capture, &error);
	if (!err)
		err = sqtrace_capture_write(capture, argv[2], &options, &error);
	if (err)
		fprintf(stderr, "%s\n", error.message);
	sqtrace_capture_close(capture);
	return err ? 1 : 0;
}
