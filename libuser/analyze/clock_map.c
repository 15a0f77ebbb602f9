// SPDX-License-Identifier: MIT
#include <math.h>

#include "analyze/clock_map.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/progress.h"

int clock_map_init(struct clock_map *clock_map, const struct capture *capture, struct diag *diag)
{
	*clock_map = (struct clock_map){
		.capture = capture,
		.streams = calloc(capture->streams.count + 1, sizeof(*clock_map->streams)),
		.windows = calloc(capture->windows.count + 1, sizeof(*clock_map->windows)),
	};
	return clock_map->streams && clock_map->windows ? 0 : diag_no_memory(diag);
}

void clock_map_free(struct clock_map *clock_map)
{
	for (u32 i = 0; clock_map->streams && i < clock_map->capture->streams.count; i++)
		clock_free(&clock_map->streams[i].clock);
	free(clock_map->streams);
	free(clock_map->windows);
	*clock_map = (struct clock_map){ 0 };
}

int clock_map_add_stamp(struct clock_map *clock_map, u32 stream, const struct trace_event *realtime)
{
	return clock_add_stamp(&clock_map->streams[stream].clock, realtime);
}

void clock_map_end_stream(struct clock_map *clock_map, u32 stream,
			  const struct trace_summary *summary)
{
	struct stream_span *span = &clock_map->streams[stream];

	span->cycles = summary->cycles;
	span->dispatches = summary->dispatches;
	clock_end(&span->clock, clock_map->capture, stream, summary);
}

u64 ticks_ns(const struct device *device, u64 ticks)
{
	return whole_ns((double)ticks * NSEC_PER_SEC / (double)device_realtime_hz(device));
}

double clock_map_ns(const struct clock_map *clock_map, u32 stream, u64 cycle)
{
	const struct stream_span *span = &clock_map->streams[stream];

	return min(span->begin_ns + clock_elapsed_ns(&span->clock, cycle), LATEST_NS);
}

u64 clock_map_cycle(const struct clock_map *clock_map, u32 stream, double ns)
{
	return bisect(cycle, 0, UINT64_MAX, !(clock_map_ns(clock_map, stream, cycle) >= ns));
}

u64 *clock_map_host_zeros(const struct capture *capture)
{
	u64 *zeros = calloc(capture->origins.count + 1, sizeof(*zeros));

	if (!zeros)
		return NULL;
	vec_for_each(window, &capture->windows)
		keep_earliest(&zeros[window->origin], window->begin_time);
	vec_for_each(set, &capture->sample_sets)
		keep_earliest(&zeros[set->origin], set->begin_time);
	vec_for_each(set, &capture->launch_sets)
		keep_earliest(&zeros[capture->processes.items[set->process].origin],
			      set->begin_time);
	return zeros;
}

/* What a window's streams say of it. */
struct window_facts {
	struct window_clock clock;
	double realtime_ns; /* of its begin, or NAN */
	double length_ns;
	u64 dispatches;
};

static void share_clocks(struct clock_map *clock_map, struct window_facts *facts)
{
	const struct capture *capture = clock_map->capture;

	for (u32 i = 0; i < capture->streams.count; i++)
		window_clock_add(&facts[capture->streams.items[i].window].clock,
				 &clock_map->streams[i].clock);
	for (u32 i = 0; i < capture->streams.count; i++)
		clock_borrow(&clock_map->streams[i].clock,
			     &facts[capture->streams.items[i].window].clock);
	for (u32 i = 0; i < capture->windows.count; i++) {
		double measured = window_clock_hz(&facts[i].clock);

		clock_map->windows[i].shader_hz =
			measured > 0 ? measured
				     : window_shader_hz(capture, &capture->windows.items[i]);
	}
}

/* Leaves each stream's begin relative to its window's. */
static void prescan_windows(struct clock_map *clock_map, struct window_facts *facts)
{
	const struct capture *capture = clock_map->capture;

	for (u32 i = 0; i < capture->windows.count; i++) {
		const struct window *window = &capture->windows.items[i];

		facts[i].realtime_ns = NAN;
		if (window->begin_time && window->end_time > window->begin_time)
			facts[i].length_ns = (double)(window->end_time - window->begin_time);
	}
	for (u32 i = 0; i < capture->streams.count; i++) {
		struct window_facts *window = &facts[capture->streams.items[i].window];

		window->realtime_ns = fmin(window->realtime_ns,
					   clock_start_ns(&clock_map->streams[i].clock));
	}
	for (u32 i = 0; i < capture->streams.count; i++) {
		struct window_facts *window = &facts[capture->streams.items[i].window];
		struct stream_span *span = &clock_map->streams[i];

		span->begin_ns = fmax(clock_start_ns(&span->clock) - window->realtime_ns, 0);
		window->length_ns = max(window->length_ns,
					clock_map_ns(clock_map, i, span->cycles));
		window->dispatches = max(window->dispatches, span->dispatches);
		clock_map->windows[capture->streams.items[i].window].engines++;
	}
}

/* Each GPU has its own realtime clock: finds the first window on each, by origin and device. */
static int find_first_windows(const struct capture *capture, const struct window_facts *facts,
			      struct map *firsts)
{
	for (u32 i = 0; i < capture->windows.count; i++) {
		const struct window *window = &capture->windows.items[i];
		u32 first = map_get(firsts, window->origin, window->device);

		if (isnan(facts[i].realtime_ns) ||
		    (first != NO_INDEX && facts[first].realtime_ns <= facts[i].realtime_ns))
			continue;
		if (map_set(firsts, window->origin, window->device, i))
			return -ENOMEM;
	}
	return 0;
}

static void place_windows(struct clock_map *clock_map, const struct window_facts *facts,
			  const struct map *firsts, const u64 *host_zeros)
{
	const struct capture *capture = clock_map->capture;

	for (u32 i = 0; i < capture->windows.count; i++) {
		const struct window *window = &capture->windows.items[i];
		struct window_span *span = &clock_map->windows[i];
		bool follows = i && window[-1].origin == window->origin;
		double begin = follows ? (double)span[-1].end_ns : 0;

		span->placed = window->begin_time || !isnan(facts[i].realtime_ns);
		if (window->begin_time)
			begin = (double)(window->begin_time - host_zeros[window->origin]);
		else if (span->placed)
			begin = facts[i].realtime_ns -
				facts[map_get(firsts, window->origin, window->device)].realtime_ns;
		span->begin_ns = (u64)min(begin, LATEST_NS);
		span->end_ns = (u64)ceil(min(begin + facts[i].length_ns, LATEST_NS));
		clock_map->end_ns = max(clock_map->end_ns, span->end_ns);

		/* A runtime numbers its windows by their dispatch. Others just count on. */
		span->first_dispatch = window->number;
		if (follows && window[-1].number < window->number)
			span->first_dispatch = max(window->number, span[-1].first_dispatch +
									   facts[i - 1].dispatches);
	}
	for (u32 i = 0; i < capture->streams.count; i++)
		clock_map->streams[i].begin_ns +=
			(double)clock_map->windows[capture->streams.items[i].window].begin_ns;
}

int clock_map_finish(struct clock_map *clock_map, struct diag *diag)
{
	const struct capture *capture = clock_map->capture;
	struct window_facts *facts = calloc(capture->windows.count + 1, sizeof(*facts));
	u64 *host_zeros = clock_map_host_zeros(capture);
	struct map firsts = { 0 };
	int result = -ENOMEM;

	if (facts && host_zeros) {
		share_clocks(clock_map, facts);
		prescan_windows(clock_map, facts);
		result = find_first_windows(capture, facts, &firsts);
	}
	if (!result)
		place_windows(clock_map, facts, &firsts, host_zeros);
	map_free(&firsts);
	free(host_zeros);
	free(facts);
	return result ? diag_no_memory(diag) : 0;
}

struct clock_prescan {
	struct clock_map *clock_map;
	struct trace_decoder **decoders;
};

/* Damage is left for the pass that follows to report. */
static int prescan_stream(void *context, u32 worker, u32 stream, struct diag *diag)
{
	struct clock_prescan *prescan = context;
	struct trace_decoder *decoder = prescan->decoders[worker];
	const struct trace_event *event;
	struct diag silent = { 0 };
	int result = trace_start(decoder, stream, BIT(TRACE_REALTIME), &silent);
	struct trace_summary summary = { 0 };

	if (!result) {
		while (!result && (result = trace_next(decoder, &event)) > 0)
			result = clock_map_add_stamp(prescan->clock_map, stream, event)
					 ? diag_no_memory(&silent)
					 : 0;
		summary = *trace_summary(decoder);
	}
	clock_map_end_stream(prescan->clock_map, stream, &summary);
	result = diag_contain(&silent, result);
	if (result)
		diag_set(diag, "%s", silent.error);
	return result;
}

int clock_map_build(struct clock_map *clock_map, const struct capture *capture, u32 threads,
		    struct diag *diag)
{
	u32 workers = parallel_workers(threads, capture->streams.count);
	struct clock_prescan prescan = { clock_map,
					 calloc(workers + 1, sizeof(*prescan.decoders)) };
	int result = clock_map_init(clock_map, capture, diag);

	if (!prescan.decoders)
		return diag_no_memory(diag);
	for (u32 i = 0; !result && i < workers; i++) {
		prescan.decoders[i] = trace_decoder_new(capture, NULL);
		if (!prescan.decoders[i])
			result = diag_no_memory(diag);
	}
	progress_begin(PHASE_CLOCKS, TALLY_DECODED, capture_trace_bytes(capture));
	if (!result)
		result = parallel_run(workers, capture->streams.count, prescan_stream, &prescan,
				      diag);
	for (u32 i = 0; prescan.decoders[i]; i++)
		trace_decoder_free(prescan.decoders[i]);
	free(prescan.decoders);
	return result ?: clock_map_finish(clock_map, diag);
}
