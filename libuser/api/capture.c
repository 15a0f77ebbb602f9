// SPDX-License-Identifier: MIT
/* The functions of <sqtrace/capture.h>: opening, listing and writing captures. */
#include "analyze/health.h"
#include "api/handle.h"
#include "format/data/data.h"
#include "format/input.h"
#include "format/rgp/rgp.h"

static int read_all(struct sqtrace_capture *capture, const char *const *paths, size_t count,
		    struct diag *diag)
{
	const struct input_hints no_hints = { 0 };
	int err;

	if (!count)
		return diag_fail(diag, EINVAL, "no path to open");
	capture->index = calloc(1, sizeof(*capture->index));
	if (!capture->index)
		return diag_no_memory(diag);
	err = capture_read_all(capture->index, paths, count, &no_hints, diag);
	if (err)
		return err;
	health_report_losses(capture->index, diag);
	capture->code = code_cache_new(capture->index);
	return capture->code ? 0 : diag_no_memory(diag);
}

int sqtrace_capture_open(const char *const *paths, size_t count,
			 const struct sqtrace_open_options *options,
			 struct sqtrace_capture **capture, struct sqtrace_error *error)
{
	struct sqtrace_open_options known;
	struct diag diag = { 0 };
	int err = api_copy_in(&known, sizeof(known), options, &diag);

	*capture = err ? NULL : calloc(1, sizeof(**capture));
	if (!*capture)
		return api_result(err ?: diag_no_memory(&diag), &diag, error);

	(*capture)->listener = (struct api_listener){ .function = known.listener,
						      .context = known.context };
	diag = api_diag(&(*capture)->listener);
	err = read_all(*capture, paths, count, &diag);
	if (err) {
		sqtrace_capture_close(*capture);
		*capture = NULL;
	}
	return api_result(err, &diag, error);
}

void sqtrace_capture_close(struct sqtrace_capture *capture)
{
	if (!capture)
		return;
	code_cache_free(capture->code);
	if (capture->index)
		capture_free(capture->index);
	free(capture->index);
	free(capture);
}

size_t sqtrace_capture_stream_count(const struct sqtrace_capture *capture)
{
	return capture->index->streams.count;
}

int api_check_stream(const struct sqtrace_capture *capture, size_t stream, struct diag *diag)
{
	if (stream < capture->index->streams.count)
		return 0;
	return diag_fail(diag, ERANGE, "no stream %zu; the capture has %u", stream,
			 capture->index->streams.count);
}

static struct sqtrace_stream_info describe(const struct capture *index, const struct stream *stream)
{
	return (struct sqtrace_stream_info){
		.name = stream->name,
		.target = stream_device(index, stream)->target->name,
		.verdict = stream_verdict_name(stream->verdict),
		.window = stream_window(index, stream)->number,
		.engine = stream->engine,
		.bytes = stream->source.size,
	};
}

int sqtrace_capture_stream_info(const struct sqtrace_capture *capture, size_t stream,
				struct sqtrace_stream_info *info, struct sqtrace_error *error)
{
	struct sqtrace_stream_info ours;
	struct diag diag = { 0 };
	int err = api_check_stream(capture, stream, &diag);

	if (!err) {
		ours = describe(capture->index, &capture->index->streams.items[stream]);
		err = api_copy_out(info, &ours, sizeof(ours), &diag);
	}
	return api_result(err, &diag, error);
}

static int write_as(const struct capture *index, const char *path, u64 format, struct diag *diag)
{
	switch (format) {
	case SQTRACE_FORMAT_DATA:
		return data_write(index, path, diag);
	case SQTRACE_FORMAT_RGP:
		return rgp_write(index, path, &(struct rgp_options){ 0 }, diag);
	default:
		return diag_fail(diag, EINVAL, "no format %" PRIu64, format);
	}
}

int sqtrace_capture_write(const struct sqtrace_capture *capture, const char *path,
			  const struct sqtrace_write_options *options, struct sqtrace_error *error)
{
	struct diag diag = api_diag(&capture->listener);
	struct sqtrace_write_options known;
	int err = api_copy_in(&known, sizeof(known), options, &diag);

	return api_result(err ?: write_as(capture->index, path, known.format, &diag), &diag, error);
}
