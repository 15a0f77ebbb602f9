/* SPDX-License-Identifier: MIT */
/*
 * A copy of what is intact would look whole. So the damage that is met on the way in or out is
 * written down, and each format carries it in its own way.
 */
#ifndef FORMAT_LOSSES_H
#define FORMAT_LOSSES_H

#include "capture/capture.h"

/* Adds the damage that a diag is told of to @losses. Its listener still hears all. */
struct loss_watch {
	struct losses *losses;
	struct diag *diag;
	diag_listener *listener;
	void *context;
	bool no_memory;
};

void loss_watch_begin(struct loss_watch *watch, struct losses *losses, struct diag *diag);

/* Passes on @result, unless that is 0 and a loss could not be kept. */
__must_check int loss_watch_end(struct loss_watch *watch, int result);

#endif
