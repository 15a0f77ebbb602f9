/* SPDX-License-Identifier: MIT */
/*
 * Opening captures of any format, and writing them in another.
 *
 * A capture is an index: its files are read as they are needed, so they must stay in place until it
 * is closed. Any number of threads may use one at once, except to close it.
 */
#ifndef SQTRACE_CAPTURE_H
#define SQTRACE_CAPTURE_H

#include <sqtrace/base.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sqtrace_capture;

struct sqtrace_open_options {
	size_t size;
	/* Also told of damage that any later call on the capture or its decoders finds. */
	sqtrace_listener *listener;
	void *context;
};

/*
 * Opens @count files or folders as one capture: sqtrace.data, RGP files, or the output of ROCm's
 * profilers. A damaged part is told to the listener and left out. @options may be NULL.
 *
 * -EINVAL      no path, or one that is neither a regular file nor a folder
 * -ENOENT      an input is missing, or is a folder that holds no capture
 * -ENODATA     an input is rocprofv3's JSON, with no PC samples
 * -EBADMSG     an input is not a capture, or nothing of it is intact
 * -EOPNOTSUPP  an input is of a later version, or of a GPU that is not known
 * -EFBIG       an input is over one of the limits
 * or an error of open(2) or read(2).
 */
SQTRACE_API int sqtrace_capture_open(const char *const *paths, size_t count,
				     const struct sqtrace_open_options *options,
				     struct sqtrace_capture **capture, struct sqtrace_error *error);

/* Close its decoders and analyses first. NULL is allowed. */
SQTRACE_API void sqtrace_capture_close(struct sqtrace_capture *capture);

/*
 * One shader engine's thread trace of one stretch of time. Its strings are valid until the capture
 * is closed.
 */
struct sqtrace_stream_info {
	size_t size;
	const char *name;
	const char *target; /* such as "gfx1100" */
	/* What its status registers said: "complete", "full", ..., or "unknown" if they were not kept. */
	const char *verdict;
	uint64_t window; /* the number of that stretch, or of its dispatch */
	uint64_t engine;
	uint64_t bytes;
};

SQTRACE_API size_t sqtrace_capture_stream_count(const struct sqtrace_capture *capture);

/*
 * Fills @info, whose size the caller has set.
 *
 * -ERANGE  no such stream
 */
SQTRACE_API int sqtrace_capture_stream_info(const struct sqtrace_capture *capture, size_t stream,
					    struct sqtrace_stream_info *info,
					    struct sqtrace_error *error);

enum sqtrace_format {
	SQTRACE_FORMAT_DATA, /* sqtrace.data; a file in its way is kept, with ".old" after its name */
	SQTRACE_FORMAT_RGP, /* a file for each window that has waves: x.rgp, x.2.rgp, ... */
};

struct sqtrace_write_options {
	size_t size;
	uint64_t format; /* enum sqtrace_format */
};

/*
 * Each file appears whole or not at all. What the format cannot hold is told to the listener.
 * A file that is made from a damaged capture says so whenever it is opened. @path may be "-" for
 * standard output, and @options may be NULL.
 *
 * -EINVAL   no such format, or several RGP files for a @path that is no regular file
 * -ENODATA  the capture has nothing that the format can hold
 * -EEXIST   the file, or the ".old" that it would replace, is one of the capture's inputs
 * -EFBIG    a window is too large for an RGP file
 * -EBADMSG  an input has shrunk or is corrupt, and that part could not be left out
 * or an error of open(2), read(2) or write(2).
 */
SQTRACE_API int sqtrace_capture_write(const struct sqtrace_capture *capture, const char *path,
				      const struct sqtrace_write_options *options,
				      struct sqtrace_error *error);

#ifdef __cplusplus
}
#endif

#endif
