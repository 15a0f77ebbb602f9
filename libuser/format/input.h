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
 * Adds what @path holds to @capture. A damaged part is reported, left out, and listed among the
 * capture's losses; it fails only if nothing there can be read.
 */
int capture_read(struct capture *capture, const char *path, const struct input_hints *hints,
		 struct diag *diag);

/* The same for one self-contained file, whose path and bytes must outlive @capture. */
int capture_read_source(struct capture *capture, const struct source *source,
			const struct input_hints *hints, struct diag *diag);

#endif
