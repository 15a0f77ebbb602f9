/* SPDX-License-Identifier: MIT */
/* Reads a capture from memory, which tests of thousands of inputs need for their speed. */
#ifndef UNIT_MEMORY_INPUT_H
#define UNIT_MEMORY_INPUT_H

#include "format/detect.h"
#include "format/losses.h"

/* @capture is empty, and is so again after a failure. @source must outlive it. */
static inline int read_memory(struct capture *capture, const struct source *source,
			      struct diag *diag)
{
	struct unpacked unpacked = { .spill.owner = &capture->pool, .diag = diag };
	struct reading reading = { capture, &(struct input_hints){ 0 }, diag, .unpacked = &unpacked,
				   .replays.owner = &capture->pool };
	struct loss_watch watch;
	int err;

	loss_watch_begin(&watch, &capture->losses, diag);
	err = loss_watch_end(&watch, detect_and_read(&reading, source));
	if (err)
		capture_rewind(capture, &(struct capture){ 0 });
	return err;
}

#endif
