// SPDX-License-Identifier: MIT
#include <math.h>

#include "analyze/clock_map.h"
#include "base/map.h"
#include "base/parallel.h"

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

int timeline_init(struct timeline *timeline, const struct capture *capture, struct diag *diag)
{
	*timeline = (struct timeline){
		.capture = capture,
		.streams = calloc(capture->streams.count + 1, sizeof(*timeline->streams)),
		.windows = calloc(capture->windows.count + 1, sizeof(*timeline->windows)),
	};
	return timeline->streams && timeline->windows ? 0 : diag_no_memory(diag);
}

void timeline_free(struct timeline *timeline)
{
	for (u32 i = 0; timeline->streams && i < timeline->capture->streams.count; i++)
		vec_free(&timeline->streams[i].points);
	free(timeline->streams);
	free(timeline->windows);
	*timeline = (struct timeline){ 0 };
}

int timeline_add_stamp(struct timeline *timeline, u32 stream, const struct trace_event *realtime)
{
	struct stream_clock *clock = &timeline->streams[stream];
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

static u64 realtime_hz_of(const struct device *device)
{
	return device->timestamp_hz ?: USUAL_REALTIME_HZ;
}

u64 ticks_ns(const struct device *device, u64 ticks)
{
	return whole_ns((double)ticks * NSEC_PER_SEC / (double)realtime_hz_of(device));
}

double window_shader_hz(const struct capture *capture, const struct window *window)
{
	const struct device *device = window_device(capture, window);

	return (double)(window->shader_hz ?: device->max_shader_hz ?: device->target->typical.shader_mhz * HZ_PER_MHZ);
}

void timeline_end_stream(struct timeline *timeline, u32 stream, const struct trace_summary *summary)
{
	const struct capture *capture = timeline->capture;
	const struct window *window = stream_window(capture, &capture->streams.items[stream]);
	const struct device *device = window_device(capture, window);
	struct stream_clock *clock = &timeline->streams[stream];
	double realtime_hz = (double)(summary->realtime_hz ?: realtime_hz_of(device));
	const struct clock_point *first = clock->points.items;

	clock->cycles = summary->cycles;
	clock->dispatches = summary->dispatches;
	clock->tick_ns = NSEC_PER_SEC / realtime_hz;

	if (first && vec_last(&clock->points)->ticks - first->ticks >= LEAST_MEASURED_TICKS) {
		const struct clock_point *last = vec_last(&clock->points);

		clock->basis = CLOCK_MEASURED;
		clock->shader_hz = realtime_hz * (double)(last->cycle - first->cycle) /
				   (double)(last->ticks - first->ticks);
		return;
	}
	clock->points.count = min(clock->points.count, 1U);
	clock->basis = window->shader_hz ? CLOCK_RECORDED : CLOCK_NOMINAL;
	clock->shader_hz = window_shader_hz(capture, window);
}

static double cycles_ns(const struct stream_clock *clock, u64 cycles)
{
	return (double)cycles * NSEC_PER_SEC / clock->shader_hz;
}

/* From the stream's own start. */
static double elapsed_ns(const struct stream_clock *clock, u64 cycle)
{
	const struct clock_point *points = clock->points.items, *at;
	u32 low = 0, high = clock->points.count;
	double ns;

	if (!high || cycle <= points->cycle)
		return cycles_ns(clock, cycle);
	while (high - low > 1) {
		u32 middle = (low + high) / 2;

		if (points[middle].cycle <= cycle)
			low = middle;
		else
			high = middle;
	}
	at = &points[low];
	ns = cycles_ns(clock, points->cycle) + (double)(at->ticks - points->ticks) * clock->tick_ns;
	if (high == clock->points.count)
		return ns + cycles_ns(clock, cycle - at->cycle);
	return ns + (double)(at[1].ticks - at->ticks) * clock->tick_ns *
			    (double)(cycle - at->cycle) / (double)(at[1].cycle - at->cycle);
}

double timeline_ns(const struct timeline *timeline, u32 stream, u64 cycle)
{
	const struct stream_clock *clock = &timeline->streams[stream];

	return min(clock->begin_ns + elapsed_ns(clock, cycle), LATEST_NS);
}

u64 timeline_cycle(const struct timeline *timeline, u32 stream, double ns)
{
	u64 low = 0, high = UINT64_MAX;

	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (timeline_ns(timeline, stream, middle) >= ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

u64 *timeline_host_zeros(const struct capture *capture)
{
	u64 *zeros = calloc(capture->origins.count + 1, sizeof(*zeros));

	if (!zeros)
		return NULL;
	vec_for_each(window, &capture->windows)
		keep_earliest(&zeros[window->origin], window->begin_time);
	vec_for_each(set, &capture->sample_sets)
		keep_earliest(&zeros[set->origin], set->begin_time);
	return zeros;
}

/* Nanoseconds on the GPU's realtime clock at cycle 0; NAN if the stream has no stamp. */
static double realtime_at_start(const struct stream_clock *clock)
{
	const struct clock_point *first = clock->points.items;

	return first ? (double)first->ticks * clock->tick_ns - cycles_ns(clock, first->cycle) : NAN;
}

/* What a window's streams say of it. */
struct window_facts {
	double realtime_ns; /* of its begin, or NAN */
	double length_ns;
	u64 dispatches;
};

/* Leaves each stream's begin relative to its window's. */
static void survey_windows(struct timeline *timeline, struct window_facts *facts)
{
	const struct capture *capture = timeline->capture;

	for (u32 i = 0; i < capture->windows.count; i++) {
		const struct window *window = &capture->windows.items[i];

		facts[i].realtime_ns = NAN;
		if (window->begin_time && window->end_time > window->begin_time)
			facts[i].length_ns = (double)(window->end_time - window->begin_time);
	}
	for (u32 i = 0; i < capture->streams.count; i++) {
		struct window_facts *window = &facts[capture->streams.items[i].window];

		window->realtime_ns = fmin(window->realtime_ns,
					   realtime_at_start(&timeline->streams[i]));
	}
	for (u32 i = 0; i < capture->streams.count; i++) {
		struct window_facts *window = &facts[capture->streams.items[i].window];
		struct stream_clock *clock = &timeline->streams[i];

		clock->begin_ns = fmax(realtime_at_start(clock) - window->realtime_ns, 0);
		window->length_ns = max(window->length_ns, timeline_ns(timeline, i, clock->cycles));
		window->dispatches = max(window->dispatches, clock->dispatches);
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

static void place_windows(struct timeline *timeline, const struct window_facts *facts,
			  const struct map *firsts, const u64 *host_zeros)
{
	const struct capture *capture = timeline->capture;

	for (u32 i = 0; i < capture->windows.count; i++) {
		const struct window *window = &capture->windows.items[i];
		struct window_span *span = &timeline->windows[i];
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
		timeline->end_ns = max(timeline->end_ns, span->end_ns);

		/* A runtime numbers its windows by their dispatch. Others just count on. */
		span->first_dispatch = window->number;
		if (follows && window[-1].number < window->number)
			span->first_dispatch = max(window->number, span[-1].first_dispatch +
									   facts[i - 1].dispatches);
	}
	for (u32 i = 0; i < capture->streams.count; i++)
		timeline->streams[i].begin_ns +=
			(double)timeline->windows[capture->streams.items[i].window].begin_ns;
}

int timeline_finish(struct timeline *timeline, struct diag *diag)
{
	const struct capture *capture = timeline->capture;
	struct window_facts *facts = calloc(capture->windows.count + 1, sizeof(*facts));
	u64 *host_zeros = timeline_host_zeros(capture);
	struct map firsts = { 0 };
	int result = -ENOMEM;

	if (facts && host_zeros) {
		survey_windows(timeline, facts);
		result = find_first_windows(capture, facts, &firsts);
	}
	if (!result)
		place_windows(timeline, facts, &firsts, host_zeros);
	map_free(&firsts);
	free(host_zeros);
	free(facts);
	return result ? diag_no_memory(diag) : 0;
}

struct clock_survey {
	struct timeline *timeline;
	struct trace_decoder **decoders;
};

/* Damage is left for the pass that follows to report. */
static int survey_stream(void *context, u32 worker, u32 stream, struct diag *diag)
{
	struct clock_survey *survey = context;
	struct trace_decoder *decoder = survey->decoders[worker];
	const struct trace_event *event;
	struct diag silent = { 0 };
	int result = trace_start(decoder, stream, BIT(TRACE_REALTIME), &silent);
	struct trace_summary summary = { 0 };

	if (!result) {
		while (!result && (result = trace_next(decoder, &event)) > 0)
			result = timeline_add_stamp(survey->timeline, stream, event)
					 ? diag_no_memory(&silent)
					 : 0;
		summary = *trace_summary(decoder);
	}
	timeline_end_stream(survey->timeline, stream, &summary);
	result = diag_contain(&silent, result);
	if (result)
		diag_set(diag, "%s", silent.error);
	return result;
}

int timeline_build(struct timeline *timeline, const struct capture *capture, u32 threads,
		   struct progress *progress, struct diag *diag)
{
	u32 workers = parallel_workers(threads, capture->streams.count);
	struct clock_survey survey = { timeline, calloc(workers + 1, sizeof(*survey.decoders)) };
	int result = timeline_init(timeline, capture, diag);

	if (!survey.decoders)
		return diag_no_memory(diag);
	for (u32 i = 0; !result && i < workers; i++) {
		survey.decoders[i] = trace_decoder_new(capture, NULL, progress);
		if (!survey.decoders[i])
			result = diag_no_memory(diag);
	}
	vec_for_each(stream, &capture->streams)
		progress_expect(progress, stream->source.size);
	if (!result)
		result = parallel_run(workers, capture->streams.count, survey_stream, &survey,
				      diag);
	for (u32 i = 0; survey.decoders[i]; i++)
		trace_decoder_free(survey.decoders[i]);
	free(survey.decoders);
	return result ?: timeline_finish(timeline, diag);
}
