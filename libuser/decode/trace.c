// SPDX-License-Identifier: MIT
#include "base/number.h"
#include "decode/decoder.h"

/* A round of a stream with few instructions ends at this many events. */
#define ROUND_EVENTS 1024

static const struct trace_backend *backend_for(const struct capture *capture,
					       const struct stream *stream)
{
	if (stream->format == STREAM_REPLAY)
		return &replay_backend;
	return target_is_rdna(stream_device(capture, stream)->target) ? &rdna_backend
								      : &gfx9_backend;
}

struct trace_decoder *trace_decoder_new(const struct capture *capture, struct code_cache *code)
{
	struct trace_decoder *decoder = calloc(1, sizeof(*decoder));

	if (!decoder)
		return NULL;
	decoder->capture = capture;
	decoder->locator = (struct locator){ .capture = capture, .code = code };
	if (lanes_init(&decoder->lanes) || trace_input_init(&decoder->input) ||
	    site_table_init(&decoder->sites, code)) {
		trace_decoder_free(decoder);
		return NULL;
	}
	return decoder;
}

void trace_decoder_free(struct trace_decoder *decoder)
{
	if (!decoder)
		return;
	trace_input_free(&decoder->input);
	site_table_free(&decoder->sites);
	locator_free(&decoder->locator);
	vec_for_each(checkpoint, &decoder->checkpoints)
		free(checkpoint->saved.bytes);
	vec_free(&decoder->checkpoints);
	vec_free(&decoder->events);
	buffer_free(&decoder->names);
	lanes_free(&decoder->lanes);
	free(decoder->state);
	free(decoder);
}

void trace_set_read_size(struct trace_decoder *decoder, size_t bytes)
{
	decoder->input.read_size = max(bytes, (size_t)1);
}

static int choose_backend(struct trace_decoder *decoder, const struct trace_backend *backend)
{
	if (decoder->backend == backend)
		return 0;
	if (decoder->state)
		memset(decoder->state, 0, backend->state_size);
	else
		decoder->state = calloc(1,
					max(max(gfx9_backend.state_size, rdna_backend.state_size),
					    replay_backend.state_size));
	decoder->backend = decoder->state ? backend : NULL;
	vec_for_each(link, &decoder->sites.links)
		link->note = 0;
	return decoder->state ? 0 : -ENOMEM;
}

int trace_start(struct trace_decoder *decoder, u32 stream, u32 wanted, struct diag *diag)
{
	int result;

	decoder->stream = &decoder->capture->streams.items[stream];
	decoder->target = stream_device(decoder->capture, decoder->stream)->target;
	decoder->wanted = wanted;
	decoder->diag = diag;
	decoder->result = 0;
	decoder->unreadable = NULL;
	decoder->steps = decoder->next_checkpoint = 0;
	decoder->end_step = UINT64_MAX;
	decoder->summary = (struct trace_summary){ 0 };
	queue_clear(decoder);
	locator_start(&decoder->locator, stream);
	decoder->pc_cache.valid = 0;
	marker_parser_start(&decoder->markers, !target_is_rdna(decoder->target));
	for (u32 me = 0; me < DECODER_MES; me++) {
		for (u32 pipe = 0; pipe < DECODER_PIPES; pipe++)
			decoder->pipes[me][pipe] = (struct compute_pipe){ .dispatch = NO_INDEX };
	}

	if (choose_backend(decoder, backend_for(decoder->capture, decoder->stream)))
		return diag_no_memory(diag);
	result = trace_input_open(&decoder->input, &decoder->stream->source, diag);
	if (result)
		return result;
	decoder->backend->start(decoder, decoder->state);
	decoder->result = 1;
	return 0;
}

/* Names the worst damage only: the rest mostly follows from it. */
static void report_gaps(struct trace_decoder *decoder)
{
	const struct {
		enum gap_kind kind;
		enum diag_level level;
		const char *cause;
	} causes[] = {
		{ GAP_BAD_TOKEN, DIAG_DAMAGE, decoder->unreadable ?: BAD_TOKEN_CAUSE },
		{ GAP_DATA_LOST, DIAG_DAMAGE, "the hardware lost trace data" },
		{ GAP_MISFIT, DIAG_DAMAGE, "a wave's tokens do not fit its code" },
		{ GAP_NO_CODE, DIAG_WARNING, "a wave ran where no code object is known" },
	};
	const struct trace_summary *summary = &decoder->summary;
	const struct source *source = &decoder->stream->source;

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		enum gap_kind kind = causes[i].kind;

		/* Whoever opened a capture without code has said so, once for all its streams. */
		if (!summary->gaps[kind] ||
		    (kind == GAP_NO_CODE && !decoder->capture->objects.count))
			continue;
		diag_notify(decoder->diag, causes[i].level,
			    "%s: offset %" PRIu64 ": %s; %s of %s instructions have no address",
			    source->path, source_file_offset(source, decoder->first_gaps[kind]),
			    causes[i].cause, count_text(summary->unresolved_rows).text,
			    count_text(summary->rows).text);
		if (causes[i].level == DIAG_DAMAGE)
			return;
	}
	/* With no status to go by, a file that was cut looks like a trace that was stopped early. */
	if (summary->incomplete_waves && decoder->stream->verdict == VERDICT_UNKNOWN)
		diag_warn(decoder->diag,
			  "%s: offset %" PRIu64
			  ": the stream ends here with only part of the life of %s wave%s",
			  source->path, source_file_offset(source, source->size),
			  count_text(summary->incomplete_waves).text,
			  plural(summary->incomplete_waves));
}

static void finish(struct trace_decoder *decoder)
{
	struct trace_input *input = &decoder->input;

	decoder->summary.realtime_hz = decoder->markers.realtime_hz;
	report_gaps(decoder);
	if (input->cut)
		decoder_gap(decoder, decoder->summary.cycles,
			    (struct trace_gap){ GAP_BAD_TOKEN, input->offset + input->size,
						NO_TRACK });
}

static bool round_goes_on(const struct trace_decoder *decoder, u64 rows_before)
{
	return decoder_wants(decoder, TRACE_ROUND) && decoder->result > 0 && !decoder->failed &&
	       decoder->steps != decoder->end_step && !checkpoint_is_due(decoder) &&
	       decoder->events.count < ROUND_EVENTS &&
	       decoder->summary.rows - rows_before + lanes_pending(&decoder->lanes) < ROUND_INSNS;
}

/* Takes one step, or those of a round if rounds are wanted. */
static void fill_queue(struct trace_decoder *decoder)
{
	u64 rows = decoder->summary.rows;

	queue_clear(decoder);
	if (checkpoint_is_due(decoder))
		checkpoint_take(decoder);
	do {
		decoder->steps++;
		decoder->result = decoder->backend->step(decoder, decoder->state);
		decoder->failed |= decoder->sites.failed || decoder->locator.failed;
	} while (round_goes_on(decoder, rows));
	lanes_flush(decoder);
	if (!decoder->result)
		finish(decoder);
	if (decoder->result <= 0)
		trace_input_close(&decoder->input);
	decoder_emit(decoder, &(struct trace_event){ .kind = TRACE_ROUND });
}

int trace_next(struct trace_decoder *decoder, const struct trace_event **event)
{
	while (!(*event = queue_pop(decoder))) {
		/* It ends all streams, since which of them meets the limit depends on the threads. */
		if (decoder->sites.full)
			return diag_fail(
				decoder->diag, ENOMEM,
				"%s: too many different instructions ran for code that is stored in %s",
				decoder->stream->source.path,
				size_text(code_cache_stored_size(decoder->sites.code)).text);
		if (decoder->failed)
			return diag_no_memory(decoder->diag);
		if (decoder->result <= 0 || decoder->steps == decoder->end_step)
			return min(decoder->result, 0);
		fill_queue(decoder);
	}
	return 1;
}

const struct trace_summary *trace_summary(const struct trace_decoder *decoder)
{
	return &decoder->summary;
}

struct trace_site trace_site(const struct trace_decoder *decoder, u32 site)
{
	return decoder->sites.sites.items[site];
}

u32 trace_find_site(const struct trace_decoder *decoder, struct code_address address)
{
	return map_get(&decoder->sites.by_address, address.object, address.vaddr);
}

int token_for_each(const struct capture *capture, u32 stream, token_consumer *consume,
		   void *context, struct diag *diag)
{
	const struct stream *from = &capture->streams.items[stream];
	const struct trace_backend *backend = backend_for(capture, from);
	struct trace_input input;
	int result;

	if (trace_input_init(&input))
		return diag_no_memory(diag);
	result = trace_input_open(&input, &from->source, diag);
	if (!result)
		result = backend->list_tokens(&input, consume, context, diag);
	trace_input_free(&input);
	return result;
}
