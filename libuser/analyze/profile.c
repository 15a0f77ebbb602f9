// SPDX-License-Identifier: MIT
#include "analyze/pass/pass.h"
#include "analyze/pass/reasons.h"
#include "base/parallel.h"

static int sum_stream(struct pass *pass, struct worker *worker, u32 stream, struct diag *diag)
{
	struct profile *profile = pass->profile;
	int result;

	if (!worker->decoder)
		worker->decoder = trace_decoder_new(profile->capture, profile->code,
						    pass->request->progress);
	if (!worker->decoder)
		return diag_no_memory(diag);

	if (pass_follows_waves(pass))
		result = pass_follow_stream(pass, worker, stream, diag);
	else
		result = tally_stream(&worker->tally, worker->decoder, stream, diag);
	profile->summaries[stream] = *trace_summary(worker->decoder);
	if (pass_makes_clock_map(pass))
		clock_map_end_stream(&profile->clock_map, stream, &profile->summaries[stream]);
	return result;
}

/* The streams come first, then the sample sets. */
static int run_task(void *context, u32 worker, u32 task, struct diag *diag)
{
	struct pass *pass = context;
	u32 streams = pass->profile->capture->streams.count;

	if (task < streams)
		return diag_contain(diag, sum_stream(pass, &pass->workers[worker], task, diag));
	return diag_contain(diag,
			    pass_sum_samples(pass, &pass->workers[worker], task - streams, diag));
}

static int enter_tally(struct worker *worker)
{
	vec_for_each(sums, &worker->tally.sites) {
		struct cost cost = { .hits = sums->hits,
				     .latency = sums->latency,
				     .stall = sums->stall,
				     .idle = sums->idle,
				     .exposed = sums->exposed };
		u32 site = vec_index(&worker->tally.sites, sums), index;

		if (!sums->hits)
			continue;
		index = site_sums_add(&worker->site_sums,
				      trace_site(worker->decoder, site).address);
		if (index == NO_INDEX)
			return -ENOMEM;
		cost_add(&worker->site_sums.sites.items[index].cost, &cost);
	}
	return 0;
}

/* Fails only with -ENOMEM. */
static int join(struct pass *pass)
{
	struct profile *profile = pass->profile;
	struct site_sums *sum = &pass->workers[0].site_sums;

	for (u32 i = 0; i < pass->worker_count; i++) {
		if (enter_tally(&pass->workers[i]) ||
		    (i && site_sums_merge(sum, &pass->workers[i].site_sums)))
			return -ENOMEM;
	}
	for (u32 i = 0; i < profile->capture->sample_sets.count; i++) {
		profile->samples.valid += pass->sets[i].samples.valid;
		profile->samples.invalid += pass->sets[i].samples.invalid;
		profile->samples.with_reason += pass->sets[i].samples.with_reason;
	}
	if (explain_waiting_samples(sum) || join_code(pass, sum))
		return -ENOMEM;
	if (!(pass->parts & PROFILE_WAVES))
		return 0;
	return join_dispatches(pass) ?: join_regions(pass);
}

static void select_processes(struct pass *pass)
{
	const struct capture *capture = pass->profile->capture;
	const struct profile_filter *filter = &pass->request->filter;

	for (u32 i = 0; i < capture->processes.count; i++) {
		for (u32 pid = 0; pid < filter->pid_count; pid++)
			pass->selected_processes[i] |= capture->processes.items[i].pid ==
						       filter->pids[pid];
	}
}

static int pass_init(struct pass *pass, struct diag *diag)
{
	const struct profile_request *request = pass->request;
	struct profile *profile = pass->profile;
	const struct capture *capture = profile->capture;
	u32 streams = capture->streams.count, sets = capture->sample_sets.count;
	u32 workers = max(parallel_workers(request->threads, streams + sets), 1U);

	if (pass->parts & (PROFILE_OCCUPANCY | PROFILE_MARKERS))
		pass->parts |= PROFILE_WAVES;
	profile->summaries = calloc(streams + 1, sizeof(*profile->summaries));
	profile->alive = calloc(streams + 1, sizeof(*profile->alive));
	pass->streams = calloc(streams + 1, sizeof(*pass->streams));
	pass->sets = calloc(sets + 1, sizeof(*pass->sets));
	pass->selected_processes = calloc(capture->processes.count + 1, sizeof(bool));
	pass->workers = calloc(workers, sizeof(*pass->workers));
	if (!profile->summaries || !profile->alive || !pass->streams || !pass->sets ||
	    !pass->selected_processes || !pass->workers)
		return diag_no_memory(diag);

	pass->worker_count = workers;
	for (u32 i = 0; i < workers; i++)
		pass->workers[i].site_sums = (struct site_sums){ .capture = capture,
								 .code = profile->code,
								 .filter = request->filter.kernel };
	select_processes(pass);
	vec_for_each(stream, &capture->streams)
		progress_expect(request->progress, stream->source.size);
	vec_for_each(set, &capture->sample_sets)
		progress_expect(request->progress, set->source.size);

	/* A stream's times and dispatch numbers depend on the other streams. */
	pass->has_clock_map = request->filter.by_time || request->filter.by_dispatch;
	if (pass->has_clock_map)
		return clock_map_build(&profile->clock_map, capture, request->threads,
				       request->progress, diag);
	return pass_makes_clock_map(pass) ? clock_map_init(&profile->clock_map, capture, diag) : 0;
}

static void pass_free(struct pass *pass)
{
	const struct capture *capture = pass->profile->capture;

	for (u32 i = 0; i < pass->worker_count; i++) {
		struct worker *worker = &pass->workers[i];

		trace_decoder_free(worker->decoder);
		tally_free(&worker->tally);
		site_sums_free(&worker->site_sums);
		vec_free(&worker->sites);
		map_free(&worker->owners);
		wave_tracker_free(worker->tracker);
	}
	for (u32 i = 0; pass->streams && i < capture->streams.count; i++) {
		vec_for_each(run, &pass->streams[i].runs)
			vec_free(&run->alive.wave_cycles);
		vec_free(&pass->streams[i].runs);
		vec_free(&pass->streams[i].regions);
		pool_free(&pass->streams[i].names);
	}
	for (u32 i = 0; pass->sets && i < capture->sample_sets.count; i++)
		vec_free(&pass->sets[i].groups);
	free(pass->workers);
	free(pass->streams);
	free(pass->sets);
	free(pass->selected_processes);
}

int profile_build(struct profile *profile, const struct capture *capture, struct code_cache *code,
		  const struct profile_request *request, struct diag *diag)
{
	struct pass pass = { .profile = profile, .request = request, .parts = request->parts };
	u32 tasks = capture->streams.count + capture->sample_sets.count;
	int result;

	*profile = (struct profile){ .capture = capture, .code = code };
	result = pass_init(&pass, diag) ?: pass_find_sample_zeros(&pass, diag);
	if (!result)
		result = parallel_run(pass.worker_count, tasks, run_task, &pass, diag);
	if (!result && pass_makes_clock_map(&pass))
		result = clock_map_finish(&profile->clock_map, diag);
	if (!result && join(&pass))
		result = diag_no_memory(diag);
	pass_free(&pass);
	return result;
}

void profile_free(struct profile *profile)
{
	for (u32 i = 0; profile->alive && i < profile->capture->streams.count; i++)
		vec_free(&profile->alive[i].wave_cycles);
	free(profile->alive);
	free(profile->summaries);
	free(profile->sample_zeros);
	clock_map_free(&profile->clock_map);
	vec_free(&profile->sites);
	vec_free(&profile->kernels);
	vec_free(&profile->blames);
	vec_free(&profile->dispatches);
	vec_free(&profile->processes);
	vec_free(&profile->regions);
	pool_free(&profile->pool);
	*profile = (struct profile){ 0 };
}

struct mean_clock profile_mean_clock(const struct profile *profile, enum clock_basis worst)
{
	enum clock_basis basis = CLOCK_MEASURED;
	double cycles = 0, seconds = 0;

	for (u32 i = 0; i < profile->capture->streams.count; i++) {
		const struct stream_clock *clock = &profile->clock_map.streams[i].clock;

		if (clock->basis > worst || !profile->summaries[i].waves)
			continue;
		basis = max(basis, clock->basis);
		cycles += (double)profile->summaries[i].cycles;
		seconds += (double)profile->summaries[i].cycles / clock->shader_hz;
	}
	return (struct mean_clock){ cycles / seconds, basis };
}

struct ranking {
	const char *items;
	size_t item_size;
};

static int compare_ranks(const void *first, const void *second, void *context)
{
	const struct ranking *ranking = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	return cost_compare((const void *)(ranking->items + a * ranking->item_size),
			    (const void *)(ranking->items + b * ranking->item_size))
		       ?: cmp_int(a, b);
}

u32 *rank_costs(const void *items, u32 count, size_t item_size, size_t cost_offset)
{
	u32 *order = calloc((size_t)count + 1, sizeof(*order));
	struct ranking ranking;

	if (!order || !count)
		return order;
	for (u32 i = 0; i < count; i++)
		order[i] = i;
	ranking = (struct ranking){ (const char *)items + cost_offset, item_size };
	qsort_r(order, count, sizeof(*order), compare_ranks, &ranking);
	return order;
}
