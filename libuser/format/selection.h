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
};

/* Adds the ranges of a text such as "1,4-6,20-". */
int selection_parse(struct selection *selection, const char *text, struct diag *diag);

bool selection_has(const struct selection *selection, u64 number);

#endif
