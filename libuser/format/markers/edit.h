/* SPDX-License-Identifier: MIT */
/* An RDNA stream as RGP needs it. See survey.h. */
#ifndef FORMAT_MARKERS_EDIT_H
#define FORMAT_MARKERS_EDIT_H

#include "base/io/output.h"
#include "format/markers/survey.h"

/* The hash that a dispatch of @object's code binds, or 0 if the file lacks that code. */
typedef u64 pipeline_finder(const void *context, u32 object);

struct stream_edit {
	struct window_survey *survey; /* whose launches have been matched */
	bool is_vulkan;
	pipeline_finder *pipeline_of;
	const void *context;
};

/*
 * Writes @engine's stream to @output, or only measures it if that is NULL. Damage is reported and
 * ends the stream. *@size is 0 if not even its header can be read.
 */
int stream_edit_write(const struct stream_edit *edit, const struct engine_survey *engine,
		      struct output *output, u64 *size, struct diag *diag);

#endif
