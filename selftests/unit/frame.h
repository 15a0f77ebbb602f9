/* SPDX-License-Identifier: MIT */
/* A small frame, for the tests of analyses and views to add to. */
#ifndef UNIT_FRAME_H
#define UNIT_FRAME_H

#include "capture/capture.h"
#include "unit/support.h"

#define push(vec)                   \
	({                          \
		if (!vec_push(vec)) \
			abort();    \
		vec_last(vec);      \
	})

void read_capture(struct capture *capture, const char *path);

/* Two engines, a command buffer numbered 7, and 3,000 cycles of one nanosecond. */
void read_frame(struct capture *capture);

/* Two samples a microsecond apart. L2 has two instances of its requests, and L0 never misses. */
void add_counters(struct capture *capture);

#endif
