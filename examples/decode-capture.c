// SPDX-License-Identifier: MIT
/*
 * Prints each stream's waves and instructions, and the one instruction that took longest.
 *
 *   cc decode-capture.c $(pkg-config --cflags --libs sqtrace)
 *   ./a.out sqtrace.data
 */
#include <inttypes.h>
#include <stdio.h>

#include <sqtrace/decode.h>

static void warn(void *context, enum sqtrace_level level, const char *message)
{
	if (level != SQTRACE_NOTE)
		fprintf(context, "warning: %s\n", message);
}

static int summarize(const struct sqtrace_capture *capture, size_t stream,
		     struct sqtrace_error *error)
{
	struct sqtrace_stream_info info = { .size = sizeof(info) };
	struct sqtrace_event longest = { 0 };
	uint64_t waves = 0, instructions = 0;
	const struct sqtrace_event *event;
	struct sqtrace_decoder *decoder;
	const char *symbol;
	int result;

	if (sqtrace_capture_stream_info(capture, stream, &info, error) ||
	    sqtrace_decoder_open(capture, stream, &decoder, error))
		return -1;
	while ((result = sqtrace_decoder_next(decoder, &event, error)) > 0) {
		waves += event->kind == SQTRACE_EVENT_WAVE_END;
		instructions += event->kind == SQTRACE_EVENT_INSTRUCTION;
		if (event->kind == SQTRACE_EVENT_INSTRUCTION && event->duration > longest.duration)
			longest = *event;
	}
	sqtrace_decoder_close(decoder);

	printf("%s: %" PRIu64 " waves, %" PRIu64 " instructions\n", info.name, waves, instructions);
	symbol = sqtrace_capture_symbol(capture, &longest.address);
	if (symbol)
		printf("  longest: %" PRIu64 " cycles at %#" PRIx64 " in %s\n", longest.duration,
		       longest.address.vaddr, symbol);
	return result;
}

int main(int argc, char **argv)
{
	struct sqtrace_open_options options = {
		.size = sizeof(options),
		.listener = warn,
		.context = stderr,
	};
	struct sqtrace_capture *capture;
	struct sqtrace_error error;
	int err;

	err = sqtrace_capture_open((const char *const *)argv + 1, (size_t)argc - 1, &options,
				   &capture, &error);
	for (size_t i = 0; !err && i < sqtrace_capture_stream_count(capture); i++)
		err = summarize(capture, i, &error);
	if (err)
		fprintf(stderr, "%s\n", error.message);
	sqtrace_capture_close(capture);
	if (fflush(stdout) || ferror(stdout)) {
		perror("standard output");
		return 1;
	}
	return err ? 1 : 0;
}
