// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "analyze/health.h"
#include "base/number.h"
#include "capture/status.h"

static void add_window_times(struct health *health, const struct capture *capture)
{
	/* Enough for the GPUs of one recording, whose windows interleave. */
	struct {
		u32 device;
		u64 end_time;
	} latest[64] = { 0 };

	vec_for_each(window, &capture->windows) {
		typeof(latest[0]) *last = &latest[window->device % ARRAY_SIZE(latest)];

		if (!window->begin_time || window->end_time < window->begin_time)
			continue;
		health->covered_ns += window->end_time - window->begin_time;
		if (last->device == window->device && last->end_time &&
		    last->end_time < window->begin_time)
			health->uncovered_ns += window->begin_time - last->end_time;
		last->device = window->device;
		last->end_time = window->end_time;
	}
}

void health_init(struct health *health, const struct capture *capture)
{
	*health = (struct health){ 0 };
	health->only_launches = capture->launch_sets.count && !capture->streams.count &&
				!capture->sample_sets.count;
	add_window_times(health, capture);
	vec_for_each(stream, &capture->streams) {
		health->trace_bytes += stream->source.size;
		health->verdicts[stream->verdict]++;
		health->has_replays |= stream->format == STREAM_REPLAY;
	}
	vec_for_each(set, &capture->sample_sets) {
		health->probes += set->probes;
		health->empty_probes += set->empty;
		health->rejected_samples += set->rejected;
		health->dropped_samples += set->dropped;
	}
}

static void add_stream(struct health *health, const struct stream *stream,
		       const struct trace_summary *summary)
{
	struct trace_summary *total = &health->trace;

	total->cycles += summary->cycles;
	total->waves += summary->waves;
	total->traced_waves += summary->traced_waves;
	total->silent_waves += summary->silent_waves;
	total->untimed_waves += summary->untimed_waves;
	total->incomplete_waves += summary->incomplete_waves;
	total->rows += summary->rows;
	total->unresolved_rows += summary->unresolved_rows;
	total->dispatches += summary->dispatches;
	total->event_markers += summary->event_markers;
	total->summed_insns += summary->summed_insns;
	total->lacks_stalls |= summary->lacks_stalls;
	for (u32 kind = 0; kind < GAP_KIND_COUNT; kind++)
		total->gaps[kind] += summary->gaps[kind];
	/* Where the hardware vouches for the whole stream, a wave can only have outlived the window. */
	if (stream->verdict != VERDICT_COMPLETE)
		health->cut_waves += summary->incomplete_waves;
}

void health_of_profile(struct health *health, const struct profile *profile)
{
	const struct capture *capture = profile->capture;

	health_init(health, capture);
	for (u32 i = 0; i < capture->streams.count; i++)
		add_stream(health, &capture->streams.items[i], &profile->summaries[i]);
	health->valid_samples = profile->samples.valid;
	health->invalid_samples = profile->samples.invalid;
	if (profile->sites.count && vec_last(&profile->sites)->address.object == NO_INDEX)
		health->unplaced_samples = vec_last(&profile->sites)->cost.samples;
	health->counters_unread = capture->counter_sets.count || capture->derived_sets.count;
}

void health_add_counters(struct health *health, const struct counter_table *table)
{
	health->counter_samples += table->samples;
	health->wrapped_rings += table->wrapped_rings;
	health->damaged |= table->damaged;
	health->counters_unread = false;
}

int health_scan(struct health *health, const struct capture *capture, struct code_cache *code,
		u32 threads, struct diag *diag)
{
	struct profile_request request = { .threads = threads };
	struct counter_table counters = { 0 };
	struct profile profile;
	int err = profile_build(&profile, capture, code, &request, diag);

	err = err ?: counter_table_build(&counters, &profile, 1, diag);
	if (!err) {
		health_of_profile(health, &profile);
		health_add_counters(health, &counters);
	}
	counter_table_free(&counters);
	profile_free(&profile);
	return err;
}

static const char *const verdict_problems[VERDICT_COUNT] = {
	[VERDICT_FULL] = "a trace buffer filled up, so its end is missing",
	[VERDICT_NEVER_WRITTEN] = "the hardware never wrote to a trace buffer",
	[VERDICT_WRITE_ERROR] = "the hardware could not write to a trace buffer",
	[VERDICT_POINTER_OUT_OF_RANGE] = "a trace's write pointer lies outside its buffer",
};

static void report_verdict(const struct capture *capture, enum stream_verdict verdict, u64 count,
			   struct diag *diag)
{
	const struct stream *first = capture->streams.items;
	enum generation generation;
	char remedy[sizeof("; record again with --buffer-size 18446744073709551615M")] = "";

	while (first->verdict != verdict)
		first++;
	generation = stream_device(capture, first)->target->generation;
	if (verdict == VERDICT_FULL && first->buffer_size)
		snprintf(remedy, sizeof(remedy), "; record again with --buffer-size %" PRIu64 "M",
			 DIV_ROUND_UP(status_size_to_try(generation, &first->status,
							 first->buffer_size),
				      MIB(1)));
	diag_damage(diag, "%s: %s (%s stream%s; the first is engine %u of window %" PRIu64 ")%s",
		    capture->origins.items[stream_window(capture, first)->origin].path,
		    verdict_problems[verdict], count_text(count).text, plural(count), first->engine,
		    stream_window(capture, first)->number, remedy);
}

void health_report_losses(const struct capture *capture, struct diag *diag)
{
	struct health health;

	health_init(&health, capture);
	for (u32 verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		if (verdict_problems[verdict] && health.verdicts[verdict])
			report_verdict(capture, verdict, health.verdicts[verdict], diag);
	}
	if (health.dropped_samples)
		diag_damage(diag, "%s PC sample%s lost because the recorder fell behind",
			    count_text(health.dropped_samples).text,
			    plural(health.dropped_samples));
}

const char *health_lack(const struct health *health)
{
	if (health->trace.summed_insns)
		return "statistics hold only each instruction's totals; the run's .att traces or its whole viewer folder also say why and when";
	if (health->has_replays)
		return "a viewer folder does not give the GPU, nor what a kernel allocates; the run's .att traces and code objects do";
	return NULL;
}

const char *health_problem(const struct health *health)
{
	const u64 *gaps = health->trace.gaps;

	for (u32 verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		if (verdict_problems[verdict] && health->verdicts[verdict])
			return verdict_problems[verdict];
	}
	if (gaps[GAP_BAD_TOKEN])
		return "a stream is corrupt";
	if (gaps[GAP_DATA_LOST])
		return "the hardware dropped tokens";
	if (gaps[GAP_MISFIT])
		return "a wave's tokens do not fit its code";
	if (health->cut_waves)
		return "a stream holds only part of a wave's life, so it was probably cut";
	if (health->dropped_samples)
		return "PC samples were lost";
	if (health->wrapped_rings)
		return "a counter ring wrapped, so its oldest samples are gone";
	if (!health->trace.waves && !health->trace.summed_insns && !health->valid_samples &&
	    !health->counter_samples && !health->counters_unread && !health->only_launches)
		return "it is empty: no wave, sample or counter";
	return health->damaged ? "part of it is damaged or missing" : NULL;
}

const char *why_no_instructions(const struct health *health)
{
	if (health->only_launches)
		return "launches were timed, but none was traced; rocprofv3 --att does that";
	if (!health->trace.waves || health->trace.rows || health->trace.summed_insns)
		return NULL;
	if (health->trace.untimed_waves)
		return "instruction timing was switched off; record with it on (for RADV, "
		       "RADV_THREAD_TRACE_INSTRUCTION_TIMING=true)";
	if (health->trace.silent_waves)
		return "the waves on the traced unit show no instruction: their kernel is empty, or "
		       "instruction timing was off";
	return "no wave ran on the one compute unit of each engine that is traced by instruction; "
	       "launch more workgroups, or trace another unit";
}
