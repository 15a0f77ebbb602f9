// SPDX-License-Identifier: MIT
/* Follows the waves of one stream, for the views and filters that need more than the tally. */
#include <string.h>

#include "analyze/pass/reasons.h"
#include "analyze/pass/regions.h"
#include "base/number.h"

#define CUS (UINT8_MAX + 1)
#define SIMDS 4
#define SLOTS 32
#define SEVERAL_OWNERS (NO_INDEX - 1)

/* A stream's series of waves alive; all streams together take a few megabytes. */
#define ALL_STREAM_STEPS (1U << 19)
#define LEAST_STREAM_STEPS 16U
#define MOST_STREAM_STEPS 1024U
#define RUN_STEPS (4 * PROFILE_SHAPE_STEPS)

/*
 * Dispatches and markers are all kept, and crafted ones compress to nothing. So compressed streams
 * share this much, and each has about as much for a stored byte as a plain stream could ask for.
 */
#define KEPT_BASE MIB(32)
#define KEPT_FACTOR 128
#define RUN_BYTES \
	(sizeof(struct stream_dispatch) + sizeof(struct run_scratch) + sizeof(u64[RUN_STEPS]))

/* Counts the cycles for which at least one wave was alive. */
struct presence {
	u32 alive;
	u64 since, until;
	u64 cycles;
};

/* What is known of a run only while its stream is read. */
struct run_scratch {
	struct presence traced[SIMDS];
	u64 used_simds[CUS * SIMDS / 64];
};

struct track {
	u32 run; /* NO_INDEX: no wave has it */
	bool has_rows;
	struct wave_history history;
};

struct launch {
	struct trace_dispatch dispatch;
	u32 event;
};

struct wave_tracker {
	struct pass *pass;
	struct worker *worker;
	u32 stream;
	struct stream_sums *sums;
	u64 first_cycle, end_cycle; /* that the filter lets through */
	u64 kept_max;

	struct map run_index;
	VEC(struct run_scratch) scratch;
	VEC(struct launch) launches;
	struct region_walk regions;
	struct presence engine;
	u32 busy_slots[CUS * SIMDS];
	struct track tracks[TRACE_TRACKS];
};

static void presence_enter(struct presence *presence, u64 time)
{
	if (!presence->alive++)
		presence->since = presence->until = max(presence->until, time);
}

static void presence_leave(struct presence *presence, u64 time)
{
	presence->until = max(presence->until, time);
	if (presence->alive && !--presence->alive)
		presence->cycles += presence->until - presence->since;
}

static u64 cycles_absent(const struct presence *presence, u64 time)
{
	return (presence->alive ? presence->since : max(time, presence->until)) - presence->cycles;
}

/* The index in site_sums of one of the decoder's sites, or NO_INDEX without memory. */
static u32 learn_site(struct worker *worker, u32 site)
{
	while (worker->sites.count <= site) {
		struct code_address address =
			trace_site(worker->decoder, worker->sites.count).address;
		u32 index = site_sums_examine(&worker->site_sums, address);

		if (index == NO_INDEX || !vec_push(&worker->sites))
			return NO_INDEX;
		*vec_last(&worker->sites) = index;
	}
	return worker->sites.items[site];
}

static int index_owners(struct map *owners, const struct profile *profile)
{
	const struct capture *capture = profile->capture;

	vec_for_each(load, &capture->loads) {
		u32 origin = capture->processes.items[load->process].origin;
		u32 object = code_cache_canonical(profile->code, load->object);
		u32 known = map_get(owners, origin, object);

		if (known != load->process &&
		    map_set(owners, origin, object,
			    known == NO_INDEX ? load->process : SEVERAL_OWNERS))
			return -ENOMEM;
	}
	return 0;
}

/* A system-wide trace names no process, so a wave's is the only one that loaded its code. */
static int find_process(struct wave_tracker *tracker, const struct window *window,
			struct stream_dispatch *run)
{
	struct map *owners = &tracker->worker->owners;
	u32 owner;

	run->process = window->process;
	if (run->process != NO_INDEX || run->kernel.object == NO_INDEX)
		return 0;
	if (!owners->count && index_owners(owners, tracker->pass->profile))
		return -ENOMEM;
	owner = map_get(owners, window->origin, run->kernel.object);
	run->process = owner == SEVERAL_OWNERS ? NO_INDEX : owner;
	return 0;
}

static int start_run(struct wave_tracker *tracker, struct stream_dispatch *run,
		     const struct trace_wave *wave)
{
	const struct pass *pass = tracker->pass;
	const struct capture *capture = pass->profile->capture;
	u32 window = capture->streams.items[tracker->stream].window;
	u64 number = 0;

	if (find_process(tracker, &capture->windows.items[window], run))
		return -ENOMEM;
	if (run->dispatch != NO_INDEX) {
		run->launch = tracker->launches.items[run->dispatch].dispatch;
		if (pass->has_clock_map)
			number = pass->profile->clock_map.windows[window].first_dispatch +
				 run->dispatch;
	}
	run->selected = pass_selects_process(pass, run->process) &&
			pass_selects_dispatch(pass, run->dispatch != NO_INDEX, number);
	run->wave_size = wave->size;
	run->begin = UINT64_MAX;
	run->idle_at_begin = cycles_absent(&tracker->engine, wave->begin);
	run->alive = (struct series){ .begin = wave->begin, .most_steps = RUN_STEPS };
	return 0;
}

/* NULL without memory. */
static struct stream_dispatch *find_run(struct wave_tracker *tracker, const struct trace_wave *wave)
{
	u32 site = learn_site(tracker->worker, wave->site), index;
	bool launched = wave->dispatch < tracker->launches.count;
	u32 event = launched ? tracker->launches.items[wave->dispatch].event
			     : event_before(&tracker->regions, wave->begin);
	u32 dispatch = launched ? wave->dispatch : NO_INDEX;
	u64 key = (u64)dispatch << 32 | event;
	struct stream_dispatch *run;

	if (site == NO_INDEX)
		return NULL;
	index = map_get(&tracker->run_index, key, site);
	if (index != NO_INDEX)
		return &tracker->sums->runs.items[index];

	if (map_set(&tracker->run_index, key, site, tracker->sums->runs.count) ||
	    !vec_push(&tracker->scratch))
		return NULL;
	run = vec_push(&tracker->sums->runs);
	if (!run)
		return NULL;
	run->dispatch = dispatch;
	run->event = event;
	run->kernel = tracker->worker->site_sums.sites.items[site].kernel;
	run->kernel_selected = tracker->worker->site_sums.sites.items[site].selected;
	return start_run(tracker, run, wave) ? NULL : run;
}

static u32 simd_index(const struct trace_wave *wave)
{
	return (u32)wave->cu * SIMDS + wave->simd % SIMDS;
}

static int begin_wave(struct wave_tracker *tracker, const struct trace_wave *wave)
{
	u32 *slots = &tracker->busy_slots[simd_index(wave)];
	struct stream_dispatch *run = find_run(tracker, wave);
	struct track *track;

	if (!run)
		return -ENOMEM;
	presence_enter(&tracker->engine, wave->begin);
	*slots |= BIT(wave->slot % SLOTS);
	run->peak_waves = max(run->peak_waves, (u32)__builtin_popcount(*slots));
	if (wave->track >= TRACE_TRACKS)
		return 0;

	track = &tracker->tracks[wave->track];
	track->run = vec_index(&tracker->sums->runs, run);
	track->has_rows = false;
	wave_history_reset(&track->history);
	presence_enter(&tracker->scratch.items[track->run].traced[wave->simd % SIMDS],
		       min(max(wave->begin, tracker->first_cycle), tracker->end_cycle));
	return 0;
}

static int count_wave(struct wave_tracker *tracker, struct stream_dispatch *run,
		      const struct trace_wave *wave, bool traced)
{
	u64 *used = tracker->scratch.items[vec_index(&tracker->sums->runs, run)].used_simds;
	u64 end = max(wave->end, wave->begin);
	u32 simd = simd_index(wave);

	if (!run->selected || wave->begin >= tracker->end_cycle || end < tracker->first_cycle)
		return 0;
	run->begin = min(run->begin, wave->begin);
	run->end = max(run->end, end);
	run->idle_at_end = cycles_absent(&tracker->engine, end);
	if (!run->kernel_selected)
		return 0;

	run->waves.seen++;
	run->waves.traced += traced;
	run->waves.incomplete += wave->incomplete;
	run->waves.cycles += end - wave->begin;
	run->simds += !(used[simd / 64] & BIT_ULL(simd % 64));
	used[simd / 64] |= BIT_ULL(simd % 64);
	if (!(tracker->pass->parts & PROFILE_OCCUPANCY))
		return 0;
	return series_add(&run->alive, wave->begin, end)
		       ?: series_add(&tracker->pass->profile->alive[tracker->stream], wave->begin,
				     end);
}

static int end_wave(struct wave_tracker *tracker, const struct trace_wave *wave)
{
	struct track *track = wave->track < TRACE_TRACKS ? &tracker->tracks[wave->track] : NULL;
	struct stream_dispatch *run;

	presence_leave(&tracker->engine, wave->end);
	tracker->busy_slots[simd_index(wave)] &= ~BIT(wave->slot % SLOTS);
	if (!track || track->run == NO_INDEX) {
		run = find_run(tracker, wave);
		return run ? count_wave(tracker, run, wave, false) : -ENOMEM;
	}
	run = &tracker->sums->runs.items[track->run];
	presence_leave(&tracker->scratch.items[track->run].traced[wave->simd % SIMDS],
		       min(wave->end, tracker->end_cycle));
	track->run = NO_INDEX;
	return count_wave(tracker, run, wave, track->has_rows);
}

static int add_row(struct wave_tracker *tracker, const struct trace_insn *row)
{
	struct worker *worker = tracker->worker;
	struct track *track = &tracker->tracks[row->track % TRACE_TRACKS];
	u32 index = learn_site(worker, row->site);
	struct site_sum *site;
	struct stream_dispatch *run;
	bool counts;

	if (unlikely(index == NO_INDEX))
		return -ENOMEM;
	if (unlikely(track->run == NO_INDEX))
		return 0;
	site = &worker->site_sums.sites.items[index];
	run = &tracker->sums->runs.items[track->run];
	counts = run->selected && (run->kernel_selected || site->selected) &&
		 row->time >= tracker->first_cycle && row->time < tracker->end_cycle;
	track->has_rows = true;

	if (counts) {
		struct cost cost = { .hits = 1,
				     .latency = row->duration,
				     .stall = row->stall,
				     .idle = row->idle,
				     .exposed = row->exposed };

		cost_add(&site->cost, &cost);
		cost_add(&run->cost, &cost);
	}
	if (!(tracker->pass->parts & PROFILE_REASONS))
		return 0;
	return explain_row(&worker->site_sums, &track->history, index, row, counts);
}

static int add_rows(struct wave_tracker *tracker, const struct trace_insn *rows, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		if (add_row(tracker, &rows[i]))
			return -ENOMEM;
	}
	return 0;
}

static int add_launch(struct wave_tracker *tracker, const struct trace_dispatch *dispatch)
{
	struct launch *launch = vec_push(&tracker->launches);

	if (!launch)
		return -ENOMEM;
	launch->dispatch = *dispatch;
	launch->event = event_of_dispatch(&tracker->regions, dispatch);
	return 0;
}

/* What waves had in flight when tokens were lost is no longer known. */
static void forget_history(struct wave_tracker *tracker, const struct trace_gap *gap)
{
	for (u32 track = 0; track < TRACE_TRACKS; track++) {
		if (gap->track == NO_TRACK || gap->track == track)
			wave_history_reset(&tracker->tracks[track].history);
	}
}

/* Fails only with -ENOMEM. */
static int follow_event(struct wave_tracker *tracker, const struct trace_event *event)
{
	switch (event->kind) {
	case TRACE_INSNS:
		return add_rows(tracker, event->rows.items, event->rows.count);
	case TRACE_WAVE_BEGIN:
		return begin_wave(tracker, &event->wave);
	case TRACE_WAVE_END:
		return end_wave(tracker, &event->wave);
	case TRACE_DISPATCH:
		return add_launch(tracker, &event->dispatch);
	case TRACE_MARKER:
		return region_walk_marker(&tracker->regions, event,
					  cycles_absent(&tracker->engine, event->time));
	case TRACE_REALTIME:
		return clock_map_add_stamp(&tracker->pass->profile->clock_map, tracker->stream,
					   event);
	case TRACE_GAP:
		forget_history(tracker, &event->gap);
		return 0;
	default:
		return 0;
	}
}

static int check_kept(const struct wave_tracker *tracker, struct diag *diag)
{
	const struct capture *capture = tracker->pass->profile->capture;
	const struct source *source = &capture->streams.items[tracker->stream].source;
	u64 kept = tracker->sums->runs.count * RUN_BYTES +
		   tracker->launches.count * sizeof(struct launch) + tracker->regions.kept_bytes;

	if (!source->zstd_size || kept <= tracker->kept_max)
		return 0;
	return diag_fail(
		diag, EFBIG,
		"%s: offset %" PRIu64
		": too many dispatches and markers for a trace that is compressed to %s; the rest is left out",
		source->path, source->offset, size_text(source->zstd_size).text);
}

static void start_stream(struct wave_tracker *tracker, u32 stream)
{
	struct pass *pass = tracker->pass;
	struct profile *profile = pass->profile;
	const struct profile_filter *filter = &pass->request->filter;

	tracker->stream = stream;
	tracker->sums = &pass->streams[stream];
	tracker->kept_max = KEPT_BASE / profile->capture->streams.count +
			    KEPT_FACTOR * profile->capture->streams.items[stream].source.zstd_size;
	tracker->first_cycle = 0;
	tracker->end_cycle = UINT64_MAX;
	if (filter->by_time) {
		tracker->first_cycle = clock_map_cycle(&profile->clock_map, stream,
						       (double)filter->begin_ns);
		tracker->end_cycle = clock_map_cycle(&profile->clock_map, stream,
						     (double)filter->end_ns);
	}
	if (pass->parts & PROFILE_OCCUPANCY)
		profile->alive[stream].most_steps = min(
			max(ALL_STREAM_STEPS / profile->capture->streams.count, LEAST_STREAM_STEPS),
			MOST_STREAM_STEPS);

	map_free(&tracker->run_index);
	tracker->scratch.count = 0;
	tracker->launches.count = 0;
	tracker->engine = (struct presence){ 0 };
	memset(tracker->busy_slots, 0, sizeof(tracker->busy_slots));
	for (u32 track = 0; track < TRACE_TRACKS; track++)
		tracker->tracks[track].run = NO_INDEX;
	region_walk_start(&tracker->regions, pass->parts & PROFILE_MARKERS ? tracker->sums : NULL);
}

static int end_stream(struct wave_tracker *tracker)
{
	u64 cycles = trace_summary(tracker->worker->decoder)->cycles;
	struct stream_sums *sums = tracker->sums;

	vec_for_each(run, &sums->runs) {
		const struct run_scratch *scratch =
			&tracker->scratch.items[vec_index(&sums->runs, run)];

		run->begin = min(run->begin, run->end);
		for (u32 simd = 0; run->waves.traced && simd < SIMDS; simd++)
			run->traced_simd_cycles += scratch->traced[simd].cycles;
	}
	if (region_walk_end(&tracker->regions, cycles, cycles_absent(&tracker->engine, cycles)))
		return -ENOMEM;
	/* Thousands of streams may each hold a single run. */
	vec_shrink(&sums->runs);
	vec_shrink(&sums->regions);
	return 0;
}

int pass_follow_stream(struct pass *pass, struct worker *worker, u32 stream, struct diag *diag)
{
	u32 wanted = BIT(TRACE_INSNS) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END) |
		     BIT(TRACE_DISPATCH) | BIT(TRACE_MARKER) | BIT(TRACE_GAP);
	const struct trace_event *event;
	int result;

	if (!worker->tracker)
		worker->tracker = calloc(1, sizeof(*worker->tracker));
	if (!worker->tracker)
		return diag_no_memory(diag);
	worker->tracker->pass = pass;
	worker->tracker->worker = worker;
	start_stream(worker->tracker, stream);

	if (pass_makes_clock_map(pass))
		wanted |= BIT(TRACE_REALTIME);
	result = trace_start(worker->decoder, stream, wanted, diag);
	if (result)
		return result;
	while (!result && (result = trace_next(worker->decoder, &event)) > 0) {
		if (follow_event(worker->tracker, event))
			return diag_no_memory(diag);
		result = check_kept(worker->tracker, diag);
	}
	return end_stream(worker->tracker) ? diag_no_memory(diag) : result;
}

void wave_tracker_free(struct wave_tracker *tracker)
{
	if (!tracker)
		return;
	map_free(&tracker->run_index);
	vec_free(&tracker->scratch);
	vec_free(&tracker->launches);
	vec_free(&tracker->regions.events);
	free(tracker);
}
