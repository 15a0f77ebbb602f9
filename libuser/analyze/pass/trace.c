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
#define RUN_BYTES (sizeof(struct run) + sizeof(struct run_scratch) + sizeof(u64[RUN_STEPS]))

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

struct follower {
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

/* The ledger's number for one of the decoder's sites, or NO_INDEX without memory. */
static u32 learn_site(struct worker *worker, u32 site)
{
	while (worker->sites.count <= site) {
		struct code_address address =
			trace_site(worker->decoder, worker->sites.count).address;
		u32 index = ledger_examined_site(&worker->ledger, address);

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
static int find_process(struct follower *follower, const struct window *window, struct run *run)
{
	struct map *owners = &follower->worker->owners;
	u32 owner;

	run->process = window->process;
	if (run->process != NO_INDEX || run->kernel.object == NO_INDEX)
		return 0;
	if (!owners->count && index_owners(owners, follower->pass->profile))
		return -ENOMEM;
	owner = map_get(owners, window->origin, run->kernel.object);
	run->process = owner == SEVERAL_OWNERS ? NO_INDEX : owner;
	return 0;
}

static int start_run(struct follower *follower, struct run *run, const struct trace_wave *wave)
{
	const struct pass *pass = follower->pass;
	const struct capture *capture = pass->profile->capture;
	u32 window = capture->streams.items[follower->stream].window;
	u64 number = 0;

	if (find_process(follower, &capture->windows.items[window], run))
		return -ENOMEM;
	if (run->dispatch != NO_INDEX) {
		run->launch = follower->launches.items[run->dispatch].dispatch;
		if (pass->has_timeline)
			number = pass->profile->timeline.windows[window].first_dispatch +
				 run->dispatch;
	}
	run->selected = pass_selects_process(pass, run->process) &&
			pass_selects_dispatch(pass, run->dispatch != NO_INDEX, number);
	run->wave_size = wave->size;
	run->begin = UINT64_MAX;
	run->idle_at_begin = cycles_absent(&follower->engine, wave->begin);
	run->alive = (struct series){ .begin = wave->begin, .most_steps = RUN_STEPS };
	return 0;
}

/* NULL without memory. */
static struct run *find_run(struct follower *follower, const struct trace_wave *wave)
{
	u32 site = learn_site(follower->worker, wave->site), index;
	bool launched = wave->dispatch < follower->launches.count;
	u32 event = launched ? follower->launches.items[wave->dispatch].event
			     : event_before(&follower->regions, wave->begin);
	u32 dispatch = launched ? wave->dispatch : NO_INDEX;
	u64 key = (u64)dispatch << 32 | event;
	struct run *run;

	if (site == NO_INDEX)
		return NULL;
	index = map_get(&follower->run_index, key, site);
	if (index != NO_INDEX)
		return &follower->sums->runs.items[index];

	if (map_set(&follower->run_index, key, site, follower->sums->runs.count) ||
	    !vec_push(&follower->scratch))
		return NULL;
	run = vec_push(&follower->sums->runs);
	if (!run)
		return NULL;
	run->dispatch = dispatch;
	run->event = event;
	run->kernel = follower->worker->ledger.sites.items[site].kernel;
	run->kernel_selected = follower->worker->ledger.sites.items[site].selected;
	return start_run(follower, run, wave) ? NULL : run;
}

static u32 simd_index(const struct trace_wave *wave)
{
	return (u32)wave->cu * SIMDS + wave->simd % SIMDS;
}

static int begin_wave(struct follower *follower, const struct trace_wave *wave)
{
	u32 *slots = &follower->busy_slots[simd_index(wave)];
	struct run *run = find_run(follower, wave);
	struct track *track;

	if (!run)
		return -ENOMEM;
	presence_enter(&follower->engine, wave->begin);
	*slots |= BIT(wave->slot % SLOTS);
	run->peak_waves = max(run->peak_waves, (u32)__builtin_popcount(*slots));
	if (wave->track >= TRACE_TRACKS)
		return 0;

	track = &follower->tracks[wave->track];
	track->run = vec_index(&follower->sums->runs, run);
	track->has_rows = false;
	wave_history_reset(&track->history);
	presence_enter(&follower->scratch.items[track->run].traced[wave->simd % SIMDS],
		       min(max(wave->begin, follower->first_cycle), follower->end_cycle));
	return 0;
}

static int count_wave(struct follower *follower, struct run *run, const struct trace_wave *wave,
		      bool traced)
{
	u64 *used = follower->scratch.items[vec_index(&follower->sums->runs, run)].used_simds;
	u64 end = max(wave->end, wave->begin);
	u32 simd = simd_index(wave);

	if (!run->selected || wave->begin >= follower->end_cycle || end < follower->first_cycle)
		return 0;
	run->begin = min(run->begin, wave->begin);
	run->end = max(run->end, end);
	run->idle_at_end = cycles_absent(&follower->engine, end);
	if (!run->kernel_selected)
		return 0;

	run->waves.seen++;
	run->waves.traced += traced;
	run->waves.incomplete += wave->incomplete;
	run->waves.cycles += end - wave->begin;
	run->simds += !(used[simd / 64] & BIT_ULL(simd % 64));
	used[simd / 64] |= BIT_ULL(simd % 64);
	if (!(follower->pass->parts & PROFILE_OCCUPANCY))
		return 0;
	return series_add(&run->alive, wave->begin, end)
		       ?: series_add(&follower->pass->profile->alive[follower->stream], wave->begin,
				     end);
}

static int end_wave(struct follower *follower, const struct trace_wave *wave)
{
	struct track *track = wave->track < TRACE_TRACKS ? &follower->tracks[wave->track] : NULL;
	struct run *run;

	presence_leave(&follower->engine, wave->end);
	follower->busy_slots[simd_index(wave)] &= ~BIT(wave->slot % SLOTS);
	if (!track || track->run == NO_INDEX) {
		run = find_run(follower, wave);
		return run ? count_wave(follower, run, wave, false) : -ENOMEM;
	}
	run = &follower->sums->runs.items[track->run];
	presence_leave(&follower->scratch.items[track->run].traced[wave->simd % SIMDS],
		       min(wave->end, follower->end_cycle));
	track->run = NO_INDEX;
	return count_wave(follower, run, wave, track->has_rows);
}

static int add_row(struct follower *follower, const struct trace_row *row)
{
	struct worker *worker = follower->worker;
	struct track *track = &follower->tracks[row->track % TRACE_TRACKS];
	u32 index = learn_site(worker, row->site);
	struct ledger_site *site;
	struct run *run;
	bool counts;

	if (unlikely(index == NO_INDEX))
		return -ENOMEM;
	if (unlikely(track->run == NO_INDEX))
		return 0;
	site = &worker->ledger.sites.items[index];
	run = &follower->sums->runs.items[track->run];
	counts = run->selected && (run->kernel_selected || site->selected) &&
		 row->time >= follower->first_cycle && row->time < follower->end_cycle;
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
	if (!(follower->pass->parts & PROFILE_CAUSES))
		return 0;
	return explain_row(&worker->ledger, &track->history, index, row, counts);
}

static int add_rows(struct follower *follower, const struct trace_row *rows, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		if (add_row(follower, &rows[i]))
			return -ENOMEM;
	}
	return 0;
}

static int add_launch(struct follower *follower, const struct trace_dispatch *dispatch)
{
	struct launch *launch = vec_push(&follower->launches);

	if (!launch)
		return -ENOMEM;
	launch->dispatch = *dispatch;
	launch->event = event_of_dispatch(&follower->regions, dispatch);
	return 0;
}

/* What waves had in flight when tokens were lost is no longer known. */
static void forget_history(struct follower *follower, const struct trace_gap *gap)
{
	for (u32 track = 0; track < TRACE_TRACKS; track++) {
		if (gap->track == NO_TRACK || gap->track == track)
			wave_history_reset(&follower->tracks[track].history);
	}
}

/* Fails only with -ENOMEM. */
static int follow_event(struct follower *follower, const struct trace_event *event)
{
	switch (event->kind) {
	case TRACE_ROWS:
		return add_rows(follower, event->rows.items, event->rows.count);
	case TRACE_WAVE_BEGIN:
		return begin_wave(follower, &event->wave);
	case TRACE_WAVE_END:
		return end_wave(follower, &event->wave);
	case TRACE_DISPATCH:
		return add_launch(follower, &event->dispatch);
	case TRACE_MARKER:
		return region_walk_marker(&follower->regions, event,
					  cycles_absent(&follower->engine, event->time));
	case TRACE_REALTIME:
		return timeline_add_stamp(&follower->pass->profile->timeline, follower->stream,
					  event);
	case TRACE_GAP:
		forget_history(follower, &event->gap);
		return 0;
	default:
		return 0;
	}
}

static int check_kept(const struct follower *follower, struct diag *diag)
{
	const struct capture *capture = follower->pass->profile->capture;
	const struct source *source = &capture->streams.items[follower->stream].source;
	u64 kept = follower->sums->runs.count * RUN_BYTES +
		   follower->launches.count * sizeof(struct launch) + follower->regions.kept_bytes;

	if (!source->zstd_size || kept <= follower->kept_max)
		return 0;
	return diag_fail(
		diag, EFBIG,
		"%s: offset %" PRIu64
		": too many dispatches and markers for a trace that is compressed to %s; the rest is left out",
		source->path, source->offset, size_text(source->zstd_size).text);
}

static void start_stream(struct follower *follower, u32 stream)
{
	struct pass *pass = follower->pass;
	struct profile *profile = pass->profile;
	const struct profile_filter *filter = &pass->request->filter;

	follower->stream = stream;
	follower->sums = &pass->streams[stream];
	follower->kept_max = KEPT_BASE / profile->capture->streams.count +
			     KEPT_FACTOR * profile->capture->streams.items[stream].source.zstd_size;
	follower->first_cycle = 0;
	follower->end_cycle = UINT64_MAX;
	if (filter->by_time) {
		follower->first_cycle = timeline_cycle(&profile->timeline, stream,
						       (double)filter->begin_ns);
		follower->end_cycle = timeline_cycle(&profile->timeline, stream,
						     (double)filter->end_ns);
	}
	if (pass->parts & PROFILE_OCCUPANCY)
		profile->alive[stream].most_steps = min(
			max(ALL_STREAM_STEPS / profile->capture->streams.count, LEAST_STREAM_STEPS),
			MOST_STREAM_STEPS);

	map_free(&follower->run_index);
	follower->scratch.count = 0;
	follower->launches.count = 0;
	follower->engine = (struct presence){ 0 };
	memset(follower->busy_slots, 0, sizeof(follower->busy_slots));
	for (u32 track = 0; track < TRACE_TRACKS; track++)
		follower->tracks[track].run = NO_INDEX;
	region_walk_start(&follower->regions,
			  pass->parts & PROFILE_MARKERS ? follower->sums : NULL);
}

static int end_stream(struct follower *follower)
{
	u64 cycles = trace_summary(follower->worker->decoder)->cycles;
	struct stream_sums *sums = follower->sums;

	vec_for_each(run, &sums->runs) {
		const struct run_scratch *scratch =
			&follower->scratch.items[vec_index(&sums->runs, run)];

		run->begin = min(run->begin, run->end);
		for (u32 simd = 0; run->waves.traced && simd < SIMDS; simd++)
			run->traced_simd_cycles += scratch->traced[simd].cycles;
	}
	if (region_walk_end(&follower->regions, cycles, cycles_absent(&follower->engine, cycles)))
		return -ENOMEM;
	/* Thousands of streams may each hold a single run. */
	vec_shrink(&sums->runs);
	vec_shrink(&sums->regions);
	return 0;
}

int pass_follow_stream(struct pass *pass, struct worker *worker, u32 stream, struct diag *diag)
{
	u32 wanted = BIT(TRACE_ROWS) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END) |
		     BIT(TRACE_DISPATCH) | BIT(TRACE_MARKER) | BIT(TRACE_GAP);
	const struct trace_event *event;
	int result;

	if (!worker->follower)
		worker->follower = calloc(1, sizeof(*worker->follower));
	if (!worker->follower)
		return diag_no_memory(diag);
	worker->follower->pass = pass;
	worker->follower->worker = worker;
	start_stream(worker->follower, stream);

	if (pass_makes_timeline(pass))
		wanted |= BIT(TRACE_REALTIME);
	result = trace_start(worker->decoder, stream, wanted, diag);
	if (result)
		return result;
	while (!result && (result = trace_next(worker->decoder, &event)) > 0) {
		if (follow_event(worker->follower, event))
			return diag_no_memory(diag);
		result = check_kept(worker->follower, diag);
	}
	return end_stream(worker->follower) ? diag_no_memory(diag) : result;
}

void follower_free(struct follower *follower)
{
	if (!follower)
		return;
	map_free(&follower->run_index);
	vec_free(&follower->scratch);
	vec_free(&follower->launches);
	vec_free(&follower->regions.events);
	free(follower);
}
