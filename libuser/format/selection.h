/* SPDX-License-Identifier: MIT */
/* Some of a capture's windows, by their numbers. */
#ifndef FORMAT_SELECTION_H
#define FORMAT_SELECTION_H

#include "capture/capture.h"

#define SELECTION_RANGES_MAX 64

/* All zeros selects every window. */
struct selection {
	struct {
		u64 first, last;
	} ranges[SELECTION_RANGES_MAX];
	u32 count;
	const struct window *counted_from; /* if set, windows are numbered from this one */
};

/* Adds the ranges of a text such as "1,4-6,20-". */
int selection_parse(struct selection *selection, const char *text, struct diag *diag);

/*
 * Binds the selection to @capture, and fails if it selects no window. If every window has number 1,
 * as when a driver writes a file for each submit, they are counted from 1 instead.
 */
int selection_apply(struct selection *selection, const struct capture *capture, struct diag *diag);

u64 selection_number(const struct selection *selection, const struct window *window);
bool selection_has(const struct selection *selection, const struct window *window);

#endif
