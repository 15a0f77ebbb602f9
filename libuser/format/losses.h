/* SPDX-License-Identifier: MIT */
/*
 * A converted file holds only what was intact, and so would look undamaged. To prevent that, the
 * damage found while reading or writing is listed, and each format stores the list in its own way.
 */
#ifndef FORMAT_LOSSES_H
#define FORMAT_LOSSES_H

#include "capture/capture.h"

/* While it lasts, damage reported to @diag is added to @losses. The listener is still called. */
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
