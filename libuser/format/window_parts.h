/* SPDX-License-Identifier: MIT */
/* What belongs to one window, for the writers of formats that hold a window at a time. */
#ifndef FORMAT_WINDOW_PARTS_H
#define FORMAT_WINDOW_PARTS_H

#include "capture/capture.h"

/* Says that replays and transcripts are left out. Fails if no trace is then left. */
int check_raw_parts(const struct capture *capture, struct diag *diag);

/* The index of every stream of tokens, sorted by window. */
struct stream_order {
	u32 *streams;
	u32 *starts; /* where each window begins in @streams; the last is the end */
};

int stream_order_make(struct stream_order *order, const struct capture *capture, struct diag *diag);
void stream_order_free(struct stream_order *order);

struct window_parts {
	const struct capture *capture;
	const struct window *window;
	u32 index;
	const u32 *streams;
	u32 stream_count;
};

struct window_parts window_parts_of(const struct capture *capture, const struct stream_order *order,
				    u32 window);

static inline const struct stream *parts_stream(const struct window_parts *parts, u32 i)
{
	return &parts->capture->streams.items[parts->streams[i]];
}

/* Whether the waves of @window may be those of @process. */
bool window_has_process(const struct capture *capture, const struct window *window, u32 process);

/* A window's code, as ascending indices into the capture's lists. Start with all zeros. */
struct window_code {
	VEC(u32) objects;
	VEC(u32) loads; /* without those that ended before the window or began after it */
};

int window_code_find(struct window_code *code, const struct capture *capture,
		     const struct window *window, struct diag *diag);
void window_code_free(struct window_code *code);

#endif
