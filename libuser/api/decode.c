// SPDX-License-Identifier: MIT
/* The functions of <sqtrace/decode.h>: a capture's events, PC samples and counters. */
#include <sqtrace/decode.h>

#include "api/handle.h"
#include "capture/counter.h"
#include "decode/pc/sample.h"
#include "decode/spm.h"
#include "decode/trace.h"

#define WANTED (BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_INSNS) | BIT(TRACE_WAVE_END) | BIT(TRACE_GAP))

struct sqtrace_decoder {
	const struct sqtrace_capture *capture;
	struct trace_decoder *trace;
	struct diag diag;
	int result; /* of the last step; anything but 1 is final */
	const struct trace_insn *row;
	u32 rows_left;
	struct trace_wave tracks[TRACE_TRACKS];
	struct sqtrace_event event;
};

static struct sqtrace_address public_address(const struct sqtrace_capture *capture,
					     struct code_address address)
{
	if (address.object == NO_INDEX)
		return (struct sqtrace_address){ 0 };
	return (struct sqtrace_address){
		.known = 1,
		.object = address.object,
		.number = capture->index->objects.items[address.object].number,
		.vaddr = address.vaddr,
	};
}

const char *sqtrace_capture_symbol(const struct sqtrace_capture *capture,
				   const struct sqtrace_address *address)
{
	const struct code_symbol *symbol;
	const struct code_image *image;

	if (!address->known || address->object >= capture->index->objects.count)
		return NULL;
	image = code_cache_image(capture->code, (u32)address->object);
	symbol = image ? image_symbol_at(image, address->vaddr) : NULL;
	return symbol ? symbol->name : NULL;
}

int sqtrace_decoder_open(const struct sqtrace_capture *capture, size_t stream,
			 struct sqtrace_decoder **decoder, struct sqtrace_error *error)
{
	struct sqtrace_decoder *made = calloc(1, sizeof(*made));
	struct diag diag = { 0 };
	int err;

	*decoder = NULL;
	if (made)
		made->trace = trace_decoder_new(capture->index, capture->code);
	if (!made || !made->trace) {
		free(made);
		return api_result(diag_no_memory(&diag), &diag, error);
	}
	made->capture = capture;
	made->diag = api_diag(&capture->listener);
	made->result = 1;
	err = api_check_stream(capture, stream, &made->diag)
		      ?: trace_start(made->trace, (u32)stream, WANTED, &made->diag);
	if (api_result(err, &made->diag, error))
		sqtrace_decoder_close(made);
	else
		*decoder = made;
	return err;
}

void sqtrace_decoder_close(struct sqtrace_decoder *decoder)
{
	if (decoder)
		trace_decoder_free(decoder->trace);
	free(decoder);
}

static struct sqtrace_event wave_event(const struct sqtrace_capture *capture,
				       enum sqtrace_event_kind kind, const struct trace_wave *wave,
				       u64 time, struct code_address address)
{
	return (struct sqtrace_event){
		.kind = kind,
		.cu = wave->cu,
		.simd = wave->simd,
		.slot = wave->slot,
		.wave_begin = wave->begin,
		.time = time,
		.name = "",
		.address = public_address(capture, address),
	};
}

struct sqtrace_event api_instruction_event(const struct sqtrace_capture *capture,
					   const struct trace_wave *wave,
					   const struct trace_insn *insn,
					   struct code_address address)
{
	struct sqtrace_event event = wave_event(capture, SQTRACE_EVENT_INSTRUCTION, wave,
						insn->time, address);

	event.stall = insn->stall;
	event.duration = insn->duration;
	event.name = trace_category_name(insn->category);
	return event;
}

static void set_wave_event(struct sqtrace_decoder *decoder, enum sqtrace_event_kind kind,
			   const struct trace_wave *wave, u64 time)
{
	decoder->event = wave_event(decoder->capture, kind, wave, time,
				    trace_site(decoder->trace, wave->site).address);
}

static void take_row(struct sqtrace_decoder *decoder)
{
	const struct trace_insn *row = decoder->row++;

	decoder->rows_left--;
	decoder->event = api_instruction_event(decoder->capture, &decoder->tracks[row->track], row,
					       trace_site(decoder->trace, row->site).address);
}

/* Gives whether it made a public event. */
static bool take_event(struct sqtrace_decoder *decoder, const struct trace_event *event)
{
	const struct trace_wave *wave = &event->wave;

	switch (event->kind) {
	case TRACE_WAVE_BEGIN:
		if (wave->track != NO_TRACK)
			decoder->tracks[wave->track] = *wave;
		set_wave_event(decoder, SQTRACE_EVENT_WAVE_BEGIN, wave, wave->begin);
		return true;
	case TRACE_WAVE_END:
		set_wave_event(decoder, SQTRACE_EVENT_WAVE_END, wave, wave->end);
		return true;
	case TRACE_GAP:
		decoder->event = (struct sqtrace_event){
			.kind = SQTRACE_EVENT_GAP,
			.time = event->time,
			.name = gap_kind_name(event->gap.kind),
		};
		return true;
	default:
		decoder->row = event->insns.items;
		decoder->rows_left = event->insns.count;
		return false;
	}
}

int sqtrace_decoder_next(struct sqtrace_decoder *decoder, const struct sqtrace_event **event,
			 struct sqtrace_error *error)
{
	const struct trace_event *next;

	*event = &decoder->event;
	while (decoder->result > 0) {
		if (decoder->rows_left) {
			take_row(decoder);
			return 1;
		}
		decoder->result = trace_next(decoder->trace, &next);
		if (decoder->result > 0 && take_event(decoder, next))
			return 1;
	}
	*event = NULL;
	code_cache_report(decoder->capture->code, &decoder->diag);
	return api_result(decoder->result, &decoder->diag, error);
}

static int stopped(struct diag *diag)
{
	return diag_fail(diag, ECANCELED, "stopped by the caller");
}

struct sample_visit {
	const struct sqtrace_capture *capture;
	int (*visit)(void *context, const struct sqtrace_pc_sample *sample);
	void *context;
	struct diag diag;
};

static int visit_sample(void *context, const struct sample *sample)
{
	struct sample_visit *visit = context;
	const struct capture *index = visit->capture->index;
	bool stalled = sample->fields & SAMPLE_HAS_ISSUE && !sample->issued;
	struct sqtrace_pc_sample shown = {
		.timestamp = sample->timestamp,
		.pid = sample->process == NO_INDEX ? 0
						   : index->processes.items[sample->process].pid,
		.pc = sample->pc,
		.exec_mask = sample->exec_mask,
		.reason = stalled ? stall_reason_name(sample->reason) : NULL,
		.address = public_address(visit->capture, sample->address),
	};

	return sample->valid && visit->visit(visit->context, &shown) ? stopped(&visit->diag) : 0;
}

int sqtrace_capture_pc_samples(const struct sqtrace_capture *capture,
			       int (*visit)(void *context, const struct sqtrace_pc_sample *sample),
			       void *context, struct sqtrace_error *error)
{
	struct sample_visit state = { capture, visit, context, api_diag(&capture->listener) };
	int err = 0;

	for (u32 set = 0; !err && set < capture->index->sample_sets.count; set++)
		err = diag_contain(&state.diag, sample_for_each(capture->index, capture->code, set,
								visit_sample, &state, &state.diag));
	code_cache_report(capture->code, &state.diag);
	return api_result(err, &state.diag, error);
}

static int visit_counter_set(const struct capture *index, u32 number,
			     int (*visit)(void *context, const struct sqtrace_counter_value *value),
			     void *context, struct diag *diag)
{
	const struct counter_set *set = &index->counter_sets.items[number];
	const struct target *target =
		window_device(index, &index->windows.items[set->window])->target;
	struct spm_reader *reader;
	int err = spm_open(index, number, &reader, diag);

	if (err)
		return diag_contain(diag, err);
	for (u32 i = 0; !err && i < set->series_count; i++) {
		const struct counter_series *series = &set->series[i];
		enum counter_id id = counter_by_event(target->generation, series->block,
						      series->event);
		struct sqtrace_counter_value value = {
			.block = series->block,
			.instance = series->instance,
			.event = series->event,
			.name = id == COUNTER_ID_COUNT ? NULL : counter_name(id),
		};

		for (u32 sample = 0; !err && sample < spm_sample_count(reader); sample++) {
			value.timestamp = spm_timestamp(reader, sample);
			value.value = spm_value(reader, i, sample);
			if (visit(context, &value))
				err = stopped(diag);
		}
	}
	spm_close(reader);
	return err;
}

int sqtrace_capture_counters(const struct sqtrace_capture *capture,
			     int (*visit)(void *context, const struct sqtrace_counter_value *value),
			     void *context, struct sqtrace_error *error)
{
	struct diag diag = api_diag(&capture->listener);
	int err = 0;

	for (u32 set = 0; !err && set < capture->index->counter_sets.count; set++)
		err = visit_counter_set(capture->index, set, visit, context, &diag);
	return api_result(err, &diag, error);
}
