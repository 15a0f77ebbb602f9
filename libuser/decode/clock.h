/* SPDX-License-Identifier: MIT */
/*
 * From a stream's shader cycles to nanoseconds. The rate can drift, so it is measured from the
 * stream's stamps of the GPU's realtime clock. Not every engine has those: gfx12 writes them only
 * while it traces instructions. Such an engine takes the rate of another in its window.
 */
#ifndef DECODE_CLOCK_H
#define DECODE_CLOCK_H

#include "decode/trace.h"

/* Where a stream's rate comes from, best first. */
enum clock_basis {
	CLOCK_MEASURED, /* realtime stamps in its window */
	CLOCK_RECORDED, /* the shader clock noted with its window */
	CLOCK_NOMINAL,	/* the device's highest clock: times are a lower bound */
};

const char *clock_basis_name(enum clock_basis basis); /* "measured" */

struct clock_point {
	u64 cycle;
	u64 ticks; /* of the GPU's realtime clock */
};

/* All zeros is one with no stamps yet. */
struct stream_clock {
	enum clock_basis basis;
	double shader_hz; /* on average */
	double tick_ns;
	VEC(struct clock_point) points; /* thinned, and rising in both clocks */
	u64 stamps_seen;
	u32 thinning;			     /* one stamp in 2^thinning is kept */
	const struct stream_clock *borrowed; /* the clock that measures this one, or NULL */
};

/* Takes a TRACE_REALTIME event. Fails only with -ENOMEM. */
__must_check int clock_add_stamp(struct stream_clock *clock, const struct trace_event *realtime);

/* Sets the rate, once the stream has been read. */
void clock_end(struct stream_clock *clock, const struct capture *capture, u32 stream,
	       const struct trace_summary *summary);
void clock_free(struct stream_clock *clock);

/* The clock of a window: that of all its engines together. All zeros is one with no engine yet. */
struct window_clock {
	const struct stream_clock *longest; /* whose stamps span the most time */
	double cycles, ns;		    /* that the engines have measured */
};

/* Takes each engine's clock, once that has ended. */
void window_clock_add(struct window_clock *window, const struct stream_clock *clock);

/* The measured rate, or 0. */
double window_clock_hz(const struct window_clock *window);

/* Gives @clock the rate of the longest in its window, unless it has measured its own. */
void clock_borrow(struct stream_clock *clock, const struct window_clock *window);

/* From the stream's start. Never decreases as @cycle grows. */
double clock_elapsed_ns(const struct stream_clock *clock, u64 cycle);

/* The GPU's realtime at cycle 0; NAN if the stream has no stamp. */
double clock_start_ns(const struct stream_clock *clock);

/* A window's shader clock without the help of a trace: as recorded, else the device's highest. */
double window_shader_hz(const struct capture *capture, const struct window *window);

u64 device_realtime_hz(const struct device *device);

#endif
