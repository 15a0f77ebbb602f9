// SPDX-License-Identifier: MIT
/* The pass over a capture: hands out its streams and sample sets, and runs the analyses. */
#include "analyze/index/build.h"
#include "base/budget.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "decode/ahead.h"

/* A shorter stream is done in the time that it takes to get a second thread going. */
#define LEAST_SPLIT_SIZE KIB(256)

/* About 2 MiB of a decoder's sites and their outcomes. */
#define RETIRING_SITES 8192

/* At every stage they run in this order, so each can use what those before it have made. */
static const struct pass_analysis *const analyses[] = {
	&clock_analysis,    &counter_analysis, &launch_analysis, &traced_analysis,
	&wave_analysis,	    &topdown_analysis, &loop_analysis,	 &wait_analysis,
	&barrier_analysis,  &listing_analysis, &region_analysis, &kernel_name_analysis,
	&register_analysis, &totals_analysis,  &scope_analysis,	 &launch_record_analysis,
	&index_analysis,
};

_Static_assert(ARRAY_SIZE(analyses) <= 32, "a bit for each");

/* The analyses that were asked for. */
struct schedule {
	struct pass pass;
	u32 events;
	u64 split_size; /* from which a stream is decoded on one thread and analysed on another */
	u32 count;
	struct stage {
		const struct pass_analysis *analysis;
		void *states;
	} stages[ARRAY_SIZE(analyses)];
	u32 takers[TRACE_EVENT_KIND_COUNT]; /* a bit for each of @stages that takes the kind */
};

#define for_each_stage(stage, schedule)                      \
	for (const struct stage *stage = (schedule)->stages; \
	     stage < (schedule)->stages + (schedule)->count; stage++)

static void *state_of(const struct stage *stage, const struct worker *worker)
{
	return stage->states +
	       (size_t)(worker - worker->pass->workers) * stage->analysis->state_size;
}

u32 worker_add_sites(struct worker *worker, u32 site)
{
	while (worker->sites.count <= site) {
		struct code_address address = trace_site_address(worker->decoder,
								 worker->sites.count);
		u32 index = site_sums_examine(&worker->site_sums, address);

		if (index == NO_INDEX || vec_add(&worker->sites, index))
			return NO_INDEX;
	}
	return worker->sites.items[site];
}

int pass_take_batch(struct worker *worker, const struct wave_batch *batch)
{
	for_each_stage(stage, container_of(worker->pass, struct schedule, pass)) {
		if (stage->analysis->take_batch &&
		    stage->analysis->take_batch(worker, state_of(stage, worker), batch))
			return -ENOMEM;
	}
	return 0;
}

int pass_settle(struct worker *worker, const struct round *round)
{
	for_each_stage(stage, container_of(worker->pass, struct schedule, pass)) {
		if (stage->analysis->settle &&
		    stage->analysis->settle(worker, state_of(stage, worker), round))
			return -ENOMEM;
	}
	return 0;
}

/* The first step that begins at @ns or later. */
static u64 step_at(const struct worker *worker, u64 ns)
{
	u64 cycle = clock_map_cycle(&worker->pass->profile->clock_map, worker->stream, (double)ns);

	return max(cycle, round_up(cycle, BIT_ULL(worker->step_shift)));
}

void worker_set_stream(struct worker *worker, const struct capture *capture, u32 stream)
{
	worker->stream = stream;
	worker->target = stream_device(capture, &capture->streams.items[stream])->target;
	worker->step_shift = target_is_rdna(worker->target) ? 0 : GFX9_STEP_SHIFT;
}

void worker_free(struct worker *worker)
{
	trace_decoder_free(worker->decoder);
	site_sums_free(&worker->site_sums);
	vec_free(&worker->sites);
	outcomes_free(&worker->outcomes);
}

static void begin_stream(const struct schedule *schedule, struct worker *worker, u32 stream)
{
	const struct profile_filter *filter = &schedule->pass.request->filter;

	worker_set_stream(worker, schedule->pass.profile->capture, stream);
	worker->sums = &schedule->pass.streams[stream];
	worker->kept_bytes = 0;
	worker->end_cycle = UINT64_MAX;
	if (filter->by_time) {
		worker->first_cycle = step_at(worker, filter->begin_ns);
		worker->end_cycle = step_at(worker, filter->end_ns);
	}
	for_each_stage(stage, schedule) {
		if (stage->analysis->begin_stream)
			stage->analysis->begin_stream(worker, state_of(stage, worker));
	}
}

static int take_event(const struct schedule *schedule, struct worker *worker,
		      const struct trace_event *event, struct diag *diag)
{
	const struct capture *capture = schedule->pass.profile->capture;
	const struct source *source = &capture->streams.items[worker->stream].source;

	for (u32 takers = schedule->takers[event->kind]; takers; takers &= takers - 1) {
		const struct stage *stage = &schedule->stages[__builtin_ctz(takers)];

		if (stage->analysis->take_event(worker, state_of(stage, worker), event))
			return diag_no_memory(diag);
	}
	/* Dispatches and markers are all kept, and crafted ones compress to nothing. */
	if (!source->zstd_size ||
	    worker->kept_bytes <= budget_share(source->zstd_size, capture->streams.count))
		return 0;
	return diag_fail(
		diag, EFBIG,
		"%s: offset %" PRIu64
		": too many dispatches and markers for a trace that is compressed to %s; the rest is left out",
		source->path, source->offset, size_text(source->zstd_size).text);
}

static int read_events(const struct schedule *schedule, struct worker *worker, struct diag *diag)
{
	const struct capture *capture = schedule->pass.profile->capture;
	bool splits = capture->streams.items[worker->stream].source.size >= schedule->split_size;
	struct trace_ahead *ahead = splits ? trace_ahead_start(worker->decoder) : NULL;
	const struct trace_event *event;
	int result = 0;

	while (!result && !schedule->pass.stopped &&
	       (result = ahead ? trace_ahead_next(ahead, &event)
			       : trace_next(worker->decoder, &event)) > 0)
		result = take_event(schedule, worker, event, diag);
	trace_ahead_stop(ahead);
	return result;
}

/* An index reads the trace again, with the same decoder. */
static void free_idle_decoder(struct worker *worker)
{
	if (worker->pass->parts & PROFILE_INDEX)
		return;
	trace_decoder_free(worker->decoder);
	worker->decoder = NULL;
	vec_free(&worker->sites);
}

/*
 * A decoder and the outcomes hold much for each instruction, and a JIT's code is seldom seen again.
 * So they start afresh between streams, but only after much new code, which bounds the work redone.
 */
static int retire_code(struct worker *worker)
{
	u32 sites = worker->site_sums.sites.count;

	if (worker->site_sums.is_kept || sites - worker->sites_when_retired < RETIRING_SITES)
		return 0;
	worker->sites_when_retired = sites;
	free_idle_decoder(worker);
	for_each_stage(stage, container_of(worker->pass, struct schedule, pass)) {
		if (stage->analysis->retire &&
		    stage->analysis->retire(worker, state_of(stage, worker)))
			return -ENOMEM;
	}
	return outcomes_retire(worker);
}

static int read_stream(const struct schedule *schedule, struct worker *worker, u32 stream,
		       struct diag *diag)
{
	struct profile *profile = schedule->pass.profile;
	int result;

	if (!worker->decoder)
		worker->decoder = trace_decoder_new(profile->capture, profile->code);
	if (!worker->decoder)
		return diag_no_memory(diag);

	begin_stream(schedule, worker, stream);
	result = trace_start(worker->decoder, stream, schedule->events, diag)
			 ?: read_events(schedule, worker, diag);
	if (result == -ENOMEM)
		return result;
	profile->summaries[stream] = *trace_summary(worker->decoder);
	for_each_stage(stage, schedule) {
		if (stage->analysis->end_stream &&
		    stage->analysis->end_stream(worker, state_of(stage, worker)))
			return diag_no_memory(diag);
	}
	if (retire_code(worker) || compact_seal(&worker->sums->dispatches) ||
	    compact_seal(&worker->sums->regions))
		return diag_no_memory(diag);
	return result;
}

/* Only gfx9 has counters in its traces. */
static bool needs_stream(const struct schedule *schedule, u32 stream)
{
	const struct capture *capture = schedule->pass.profile->capture;

	return schedule->events != BIT(TRACE_COUNTERS) ||
	       !target_is_rdna(stream_device(capture, &capture->streams.items[stream])->target);
}

static bool needs_samples(const struct pass *pass)
{
	return (pass->parts & PROFILE_COSTS) && !pass->request->list;
}

/* The streams come first, then the sample sets. */
static int run_task(void *context, u32 worker, u32 task, struct diag *diag)
{
	struct schedule *schedule = context;
	struct pass *pass = &schedule->pass;
	u32 streams = pass->profile->capture->streams.count;
	int result = 0;

	if (task < streams && !pass->stopped && needs_stream(schedule, task))
		result = read_stream(schedule, &pass->workers[worker], task, diag);
	else if (task >= streams && needs_samples(pass))
		result = pass_sum_samples(pass, &pass->workers[worker], task - streams, diag);
	return diag_contain(diag, result);
}

/* A stream's times and dispatch numbers depend on the other streams. */
static bool needs_clock_first(const struct profile_filter *filter)
{
	return filter->by_time || filter->by_dispatch;
}

static int choose_analyses(struct schedule *schedule)
{
	struct pass *pass = &schedule->pass;

	pass->parts = pass->request->parts | (pass->request->list ? PASS_LISTING : 0);
	if (pass->parts & (PROFILE_OCCUPANCY | PROFILE_MARKERS | PROFILE_LOOPS | PROFILE_BARRIERS |
			   PROFILE_INDEX))
		pass->parts |= PROFILE_WAVES;
	if ((pass->parts & PROFILE_WAVES) && !needs_clock_first(&pass->request->filter))
		pass->parts |= PASS_CLOCK;
	if (pass->parts != PROFILE_COUNTERS)
		pass->parts |= PROFILE_COSTS | PROFILE_COUNTERS;

	for (size_t i = 0; i < ARRAY_SIZE(analyses); i++) {
		void *states;

		if (!(analyses[i]->parts & pass->parts))
			continue;
		states = calloc(pass->worker_count, analyses[i]->state_size + 1);
		if (!states)
			return -ENOMEM;
		for (u32 kind = 0; kind < TRACE_EVENT_KIND_COUNT; kind++)
			schedule->takers[kind] |= analyses[i]->events & BIT(kind)
							  ? BIT(schedule->count)
							  : 0;
		schedule->stages[schedule->count++] = (struct stage){ analyses[i], states };
		schedule->events |= analyses[i]->events;
	}
	if (!(pass->parts & PROFILE_INDEX))
		schedule->events &= ~BIT(TRACE_CHECKPOINT);
	if ((pass->parts & PROFILE_COSTS) && !pass->request->list)
		schedule->events |= TRACE_BY_WAVE;
	return 0;
}

/*
 * A real capture has most of its bytes in one stream, which would leave the other threads idle. So
 * a stream that is half as much again as a thread's fair share gets a second thread.
 */
static u64 choose_split_size(const struct capture *capture, u32 threads)
{
	u64 total = 0, share;

	vec_for_each(stream, &capture->streams)
		total += stream->source.size;
	share = total / threads;
	return threads > 1 ? max(share + share / 2, LEAST_SPLIT_SIZE) : UINT64_MAX;
}

static int schedule_init(struct schedule *schedule, struct diag *diag)
{
	struct pass *pass = &schedule->pass;
	const struct profile_request *request = pass->request;
	struct profile *profile = pass->profile;
	const struct capture *capture = profile->capture;
	u32 streams = capture->streams.count, sets = capture->sample_sets.count;
	u32 threads = parallel_workers(request->threads, UINT32_MAX);
	u32 workers = parallel_workers(request->list ? 1 : threads, streams + sets);

	profile->summaries = calloc(streams + 1, sizeof(*profile->summaries));
	profile->alive = calloc(streams + 1, sizeof(*profile->alive));
	pass->streams = calloc(streams + 1, sizeof(*pass->streams));
	pass->sets = calloc(sets + 1, sizeof(*pass->sets));
	pass->workers = calloc(workers, sizeof(*pass->workers));
	if (!profile->summaries || !profile->alive || !pass->streams || !pass->sets ||
	    !pass->workers)
		return diag_no_memory(diag);

	schedule->split_size = choose_split_size(capture, threads);
	pass->worker_count = workers;
	for (u32 i = 0; i < workers; i++) {
		pass->workers[i].pass = pass;
		pass->workers[i].site_sums = (struct site_sums){ .capture = capture,
								 .code = profile->code,
								 .filter = &request->filter,
								 .is_kept = request->parts &
									    PROFILE_INDEX };
	}
	if (choose_analyses(schedule) || ((pass->parts & PROFILE_INDEX) && index_create(pass)))
		return diag_no_memory(diag);
	if (needs_clock_first(&request->filter))
		return clock_map_build(&profile->clock_map, capture, request->threads, diag);
	return pass->parts & PROFILE_WAVES ? clock_map_init(&profile->clock_map, capture, diag) : 0;
}

static u64 bytes_to_decode(const struct schedule *schedule)
{
	const struct capture *capture = schedule->pass.profile->capture;
	u64 bytes = 0;

	for (u32 i = 0; i < capture->streams.count; i++)
		bytes += needs_stream(schedule, i) ? capture->streams.items[i].source.size : 0;
	vec_for_each(set, &capture->sample_sets)
		bytes += needs_samples(&schedule->pass) ? set->source.size : 0;
	return bytes;
}

static void schedule_free(struct schedule *schedule)
{
	struct pass *pass = &schedule->pass;
	const struct capture *capture = pass->profile->capture;

	for (u32 i = 0; i < pass->worker_count; i++) {
		struct worker *worker = &pass->workers[i];

		for_each_stage(stage, schedule) {
			if (stage->analysis->free)
				stage->analysis->free(state_of(stage, worker));
		}
		worker_free(worker);
	}
	for_each_stage(stage, schedule)
		free(stage->states);
	for (u32 i = 0; pass->streams && i < capture->streams.count; i++) {
		compact_free(&pass->streams[i].dispatches);
		compact_free(&pass->streams[i].regions);
	}
	for (u32 i = 0; pass->sets && i < capture->sample_sets.count; i++)
		compact_free(&pass->sets[i].groups);
	free(pass->workers);
	free(pass->streams);
	free(pass->sets);
}

int profile_build(struct profile *profile, const struct capture *capture, struct code_cache *code,
		  const struct profile_request *request, struct diag *diag)
{
	struct schedule schedule = {
		.pass = { .profile = profile, .request = request, .diag = diag }
	};
	u32 tasks = capture->streams.count + capture->sample_sets.count;
	int result;

	*profile = (struct profile){ .capture = capture, .code = code, .filter = request->filter };
	result = schedule_init(&schedule, diag);
	if (!result && needs_samples(&schedule.pass))
		result = pass_find_sample_zeros(&schedule.pass, diag);
	progress_begin(PHASE_DECODING, TALLY_DECODED, bytes_to_decode(&schedule));
	if (!result)
		result = parallel_run(schedule.pass.worker_count, tasks, run_task, &schedule, diag);
	for (u32 i = 0; i < schedule.pass.worker_count; i++)
		free_idle_decoder(&schedule.pass.workers[i]);
	progress_begin(PHASE_SUMMING, TALLY_STEPS, schedule.count);
	for_each_stage(stage, &schedule) {
		if (!result && !request->list && stage->analysis->join &&
		    stage->analysis->join(&schedule.pass, stage->states))
			result = diag_no_memory(diag);
		progress_count(TALLY_STEPS, 1);
	}
	result = result ?: pass_check_totals(&schedule.pass, diag);
	schedule_free(&schedule);
	return result;
}
