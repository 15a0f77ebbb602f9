// SPDX-License-Identifier: MIT
/* RDNA tokens on their way into an RGP file, which RGP must take and whose times must not move. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/rgp/check.h"
#include "format/rgp/rgp.h"
#include "fuzz/fuzz.h"

#define HEADER_BYTES 8

static struct trace_summary summary_of(const struct capture *capture, u32 stream)
{
	struct trace_decoder *decoder = trace_decoder_new(capture, NULL);
	const struct trace_event *event;
	struct trace_summary summary;
	struct diag diag = { 0 };

	check(decoder && !trace_start(decoder, stream, 0, &diag));
	while (trace_next(decoder, &event) > 0)
		continue;
	summary = *trace_summary(decoder);
	trace_decoder_free(decoder);
	return summary;
}

static void listen(void *context, enum diag_level level __maybe_unused, const char *text)
{
	*(bool *)context |= !!strstr(text, "graphics wave");
}

static void check_file(const struct capture *capture, const char *path, bool lost_graphics)
{
	struct rgp_verdict verdict;
	struct capture copy = { 0 };
	struct diag diag = { 0 };

	check(!capture_read(&copy, path, &(struct input_hints){ 0 }, &diag));
	check(!rgp_check(&verdict, &copy, &diag) && !verdict.count);
	check(copy.streams.count == capture->streams.count);
	for (u32 i = 0; i < copy.streams.count; i++) {
		struct trace_summary before = summary_of(capture, i), after = summary_of(&copy, i);

		check(before.cycles == after.cycles || before.cycles >= CLOCK_LIMIT);
		check(lost_graphics || (before.waves == after.waves && before.rows == after.rows));
	}
	capture_free(&copy);
}

/* A second engine has the same header, but begins in the middle. */
static void add_late_engine(struct capture *capture, const u8 *data, size_t size)
{
	size_t skipped = (size - HEADER_BYTES) / 2;
	u8 *bytes = pool_copy(&capture->pool, data + skipped, size - skipped);

	check(bytes && vec_push(&capture->streams));
	memcpy(bytes, data, HEADER_BYTES);
	*vec_last(&capture->streams) =
		(struct stream){ .engine = 1,
				 .name = "late",
				 .source = source_from_memory("late", bytes, size - skipped) };
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const chips[RDNA_VERSION_COUNT] = { "navi21", "navi31", "gfx1201" };
	static struct rdna_format format;
	bool lost_graphics = false;
	struct diag diag = { .listener = listen, .context = &lost_graphics };
	char path[sizeof("/dev/fd/2147483647")];
	struct capture capture;
	int fd;

	rdna_format_reset(&format);
	if (size < HEADER_BYTES || format.shapes[data[0]].kind != RDNA_HEADER ||
	    !rdna_format_load(&format, get_le64(data)))
		return 0;
	fuzz_begin_stream(&capture, chips[format.version], data, size);
	add_late_engine(&capture, data, size);
	fd = memfd_create("rgp", 0);
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	check(!rgp_write(&capture, path, &(struct rgp_options){ 0 }, &diag));
	check_file(&capture, path, lost_graphics);
	close(fd);
	capture_free(&capture);
	return 0;
}
