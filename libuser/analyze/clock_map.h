/* SPDX-License-Identifier: MIT */
/*
 * Puts a capture's streams on one axis of nanoseconds, and numbers their dispatches.
 *
 * Each stream counts shader cycles from its own start, at a rate that may drift, so each is
 * aligned by its own realtime stamps where it has them. Time 0 is the start of the origin's first
 * window. Windows that carry no time at all are laid end to end.
 */
#ifndef ANALYZE_CLOCK_MAP_H
#define ANALYZE_CLOCK_MAP_H

#include "decode/clock.h"

struct stream_span {
	struct stream_clock clock;
	double begin_ns; /* of cycle 0 */
	u64 cycles;
	u64 dispatches;
};

struct window_span {
	double shader_hz; /* on average */
	u64 begin_ns, end_ns;
	u64 first_dispatch; /* the number of the dispatch that has index 0 in its streams */
	u32 engines;	    /* that have a stream in it */
	bool placed;	    /* @begin_ns is known, and not just the end of the window before */
};

/* An item for each of the capture's streams and windows. */
struct clock_map {
	const struct capture *capture;
	struct stream_span *streams;
	struct window_span *windows;
	u64 end_ns;
};

static inline u64 capture_trace_bytes(const struct capture *capture)
{
	u64 bytes = 0;

	vec_for_each(stream, &capture->streams)
		bytes += stream->source.size;
	return bytes;
}

/* Decodes every stream for its clock alone, in silence. */
int clock_map_build(struct clock_map *clock_map, const struct capture *capture, u32 threads,
		    struct diag *diag);
void clock_map_free(struct clock_map *clock_map);

/* Never decreases as @cycle grows. */
double clock_map_ns(const struct clock_map *clock_map, u32 stream, u64 cycle);

/* A file's clocks can claim anything. Times stop here, so that two still add up in 64 bits. */
#define LATEST_NS 0x1p62

/* Takes any value. */
static inline u64 whole_ns(double ns)
{
	return ns > 0 ? (u64)min(ns + 0.5, LATEST_NS) : 0;
}

/* The first cycle of @stream at or after @ns; UINT64_MAX if there is none. */
u64 clock_map_cycle(const struct clock_map *clock_map, u32 stream, double ns);

/* A count of @device's realtime clock. */
u64 ticks_ns(const struct device *device, u64 ticks);

/* For each origin, the host's time that is time 0, or 0. For free(); NULL without memory. */
u64 *clock_map_host_zeros(const struct capture *capture);

/* The same in steps, for a caller that decodes anyway. Threads may fill different streams. */
int clock_map_init(struct clock_map *clock_map, const struct capture *capture, struct diag *diag);
int clock_map_add_stamp(struct clock_map *clock_map, u32 stream,
			const struct trace_event *realtime);
void clock_map_end_stream(struct clock_map *clock_map, u32 stream,
			  const struct trace_summary *summary);
int clock_map_finish(struct clock_map *clock_map, struct diag *diag);

#endif
