/* SPDX-License-Identifier: MIT */
/* Any file or folder into a capture, recognised by its content. */
#ifndef FORMAT_INPUT_H
#define FORMAT_INPUT_H

#include "capture/capture.h"

/* What only the user can know. All zeros suits every input that describes itself. */
struct input_hints {
	bool bare_samples; /* the file is nothing but 64-byte records of @sample_format */
	enum sample_format sample_format;
	const struct target *target; /* for inputs that name none */
};

/*
 * Adds what @paths hold to @capture. A damaged part is reported, left out, and listed among the
 * capture's losses; it fails only if a path has nothing that can be read. "-" is standard input.
 * A path that holds only code supplies it to the traces of the others.
 */
int capture_read_all(struct capture *capture, const char *const *paths, size_t count,
		     const struct input_hints *hints, struct diag *diag);

static inline int capture_read(struct capture *capture, const char *path,
			       const struct input_hints *hints, struct diag *diag)
{
	return capture_read_all(capture, &path, 1, hints, diag);
}

#endif
