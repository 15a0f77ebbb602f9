// SPDX-License-Identifier: MIT
#include <math.h>

#include "decode/clock.h"

#define MOST_POINTS 128
/* Stamps closer than this many ticks would give a rate that is mostly rounding. */
#define LEAST_MEASURED_TICKS 50
/* No shader clock is this much faster; in traces that were joined, realtime starts over. */
#define MOST_CYCLES_A_TICK 500
/* Every GPU from gfx9 on but the first Vega cards, which say so themselves. */
#define USUAL_REALTIME_HZ UINT64_C(100000000)

const char *clock_basis_name(enum clock_basis basis)
{
	static const char *const names[] = { [CLOCK_MEASURED] = "measured",
					     [CLOCK_RECORDED] = "recorded",
					     [CLOCK_NOMINAL] = "nominal" };

	return names[basis];
}

u64 device_realtime_hz(const struct device *device)
{
	return device->timestamp_hz ?: USUAL_REALTIME_HZ;
}

double window_shader_hz(const struct capture *capture, const struct window *window)
{
	const struct device *device = window_device(capture, window);
	u64 highest = device->max_shader_hz ?: device->target->typical.shader_mhz * HZ_PER_MHZ;

	return (double)(window->shader_hz ?: highest);
}

int clock_add_stamp(struct stream_clock *clock, const struct trace_event *realtime)
{
	struct clock_point point = { realtime->time, realtime->realtime };
	bool last_is_kept = true;

	if (clock->points.count) {
		const struct clock_point *last = vec_last(&clock->points);

		if (point.cycle <= last->cycle || point.ticks <= last->ticks ||
		    (point.cycle - last->cycle) / (point.ticks - last->ticks) > MOST_CYCLES_A_TICK)
			return 0;
		last_is_kept = (clock->stamps_seen - 1) % BIT_ULL(clock->thinning) == 0;
	}
	clock->stamps_seen++;

	/* The newest stamp always has a place, so that the points span the whole stream. */
	if (last_is_kept && clock->points.count > MOST_POINTS) {
		for (u32 i = 0; i <= MOST_POINTS / 2; i++)
			clock->points.items[i] = clock->points.items[2 * i];
		clock->points.count = MOST_POINTS / 2 + 1;
		clock->thinning++;
	}
	if (last_is_kept && !vec_push(&clock->points))
		return -ENOMEM;
	*vec_last(&clock->points) = point;
	return 0;
}

static u64 ticks_spanned(const struct stream_clock *clock)
{
	return clock->points.count ? vec_last(&clock->points)->ticks - clock->points.items->ticks
				   : 0;
}

void clock_end(struct stream_clock *clock, const struct capture *capture, u32 stream,
	       const struct trace_summary *summary)
{
	const struct window *window = stream_window(capture, &capture->streams.items[stream]);
	const struct device *device = window_device(capture, window);
	double realtime_hz = (double)(summary->realtime_hz ?: device_realtime_hz(device));
	u64 ticks = ticks_spanned(clock);

	clock->tick_ns = NSEC_PER_SEC / realtime_hz;
	if (ticks >= LEAST_MEASURED_TICKS) {
		u64 cycles = vec_last(&clock->points)->cycle - clock->points.items->cycle;

		clock->basis = CLOCK_MEASURED;
		clock->shader_hz = realtime_hz * (double)cycles / (double)ticks;
		return;
	}
	/* One stamp still says when the stream began. */
	clock->points.count = min(clock->points.count, 1U);
	clock->basis = window->shader_hz ? CLOCK_RECORDED : CLOCK_NOMINAL;
	clock->shader_hz = window_shader_hz(capture, window);
}

void clock_free(struct stream_clock *clock)
{
	vec_free(&clock->points);
}

void window_clock_add(struct window_clock *window, const struct stream_clock *clock)
{
	double ns = (double)ticks_spanned(clock) * clock->tick_ns;

	if (clock->basis != CLOCK_MEASURED)
		return;
	if (!window->longest || ticks_spanned(clock) > ticks_spanned(window->longest))
		window->longest = clock;
	window->cycles += ns * clock->shader_hz / NSEC_PER_SEC;
	window->ns += ns;
}

double window_clock_hz(const struct window_clock *window)
{
	return window->longest ? window->cycles * NSEC_PER_SEC / window->ns : 0;
}

void clock_borrow(struct stream_clock *clock, const struct window_clock *window)
{
	if (clock->basis == CLOCK_MEASURED || !window->longest)
		return;
	clock->basis = CLOCK_MEASURED;
	clock->shader_hz = window->longest->shader_hz;
	clock->borrowed = window->longest;
}

static double cycles_ns(const struct stream_clock *clock, u64 cycles)
{
	return (double)cycles * NSEC_PER_SEC / clock->shader_hz;
}

/* Between two stamps the rate is theirs; outside all of them it is the average. */
static double interpolate_ns(const struct stream_clock *clock, u64 cycle)
{
	const struct clock_point *points = clock->points.items, *at;
	u32 high = bisect(i, 0, clock->points.count, points[i].cycle <= cycle);
	double ns;

	if (!high || cycle <= points->cycle)
		return cycles_ns(clock, cycle);
	at = &points[high - 1];
	ns = cycles_ns(clock, points->cycle) + (double)(at->ticks - points->ticks) * clock->tick_ns;
	if (high == clock->points.count)
		return ns + cycles_ns(clock, cycle - at->cycle);
	return ns + (double)(at[1].ticks - at->ticks) * clock->tick_ns *
			    (double)(cycle - at->cycle) / (double)(at[1].cycle - at->cycle);
}

double clock_elapsed_ns(const struct stream_clock *clock, u64 cycle)
{
	return interpolate_ns(clock->borrowed ?: clock, cycle);
}

double clock_start_ns(const struct stream_clock *clock)
{
	const struct clock_point *first = clock->points.items;

	if (!first)
		return NAN;
	return (double)first->ticks * clock->tick_ns - clock_elapsed_ns(clock, first->cycle);
}
