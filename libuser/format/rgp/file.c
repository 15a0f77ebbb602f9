// SPDX-License-Identifier: MIT
/* One window as one RGP file, with its chunks in Mesa's order and versions. */
#include "base/number.h"
#include "format/losses.h"
#include "format/rgp/device.h"
#include "format/rgp/trace_plan.h"

struct rgp_writer {
	const struct window_parts *parts;
	const struct rgp_target *target;
	const struct origin *origin;
	const struct device *device;
	struct diag *diag;
	struct code_plan code;
	struct trace_plan traces;
	/* Everything but the code and the traces, which are read from their sources. */
	struct buffer head, tables, counters;
	size_t api_offset; /* in @head */
	bool incomplete;
	struct losses met; /* in this conversion */
	struct output output;
};

static u32 count_chunks(const struct buffer *chunks)
{
	u32 count = 0;

	for (size_t at = 0; !chunks->failed && at < chunks->size; count++)
		at += get_le32(chunks->bytes + at + RGP_CHUNK_SIZE_OFFSET);
	return count;
}

static void put_head(struct rgp_writer *writer)
{
	const struct origin *origin = writer->origin;
	struct codec codec = codec_writing(&writer->head);
	struct rgp_file_header header = {
		.magic = RGP_MAGIC,
		.major = RGP_VERSION_MAJOR,
		.minor = RGP_VERSION_MINOR,
		.first_chunk = RGP_FILE_HEADER_SIZE,
		.date = origin->date,
	};
	u32 traced = trace_plan_engines(&writer->traces, false);
	struct rgp_api api = {
		.type = writer->code.api - 1,
		.major = origin->api_major,
		.minor = origin->api_minor,
		.detail_engines = trace_plan_engines(&writer->traces, true) ?: traced,
	};
	u32 engines = traced ? 32 - (u32)__builtin_clz(traced) : 0;
	u64 number = writer->parts->window->number;
	struct host host = origin->host;
	struct rgp_asic asic;

	host.tick_hz = host.tick_hz ?: NSEC_PER_SEC;
	rgp_asic_from_device(&asic, writer->device, writer->parts->window, engines);
	asic.trace_shader_hz = trace_plan_shader_hz(&writer->traces) ?: asic.trace_shader_hz;
	rgp_code_file_header(&codec, &header);
	rgp_put_padded_header(codec.out, CHUNK_CPU, 0, RGP_CPU_SIZE,
			      FIELD_PREP(RGP_PADDING_TAG, RGP_OUR_TAG) |
				      FIELD_PREP(RGP_PADDING_COUNTER_CHUNKS,
						 count_chunks(&writer->counters)));
	rgp_code_cpu(&codec, &host);
	rgp_put_padded_header(codec.out, CHUNK_ASIC, 0, RGP_ASIC_SIZE,
			      number <= UINT32_MAX ? (u32)number : 0);
	rgp_code_asic(&codec, &asic);
	writer->api_offset = writer->head.size;
	rgp_put_chunk_header(codec.out, CHUNK_API, 0, RGP_API_SIZE);
	rgp_code_api(&codec, &api);
}

static u64 padded_size(const struct planned_object *planned)
{
	return round_up(planned->source.size, RGP_CODE_ALIGNMENT);
}

/* Ends the head with the start of the code's chunk, and gives the offset of what follows that. */
static u64 put_code_start(struct rgp_writer *writer)
{
	struct codec codec = codec_writing(&writer->head);
	u64 start = writer->head.size, size = RGP_TABLE_SIZE;

	if (!writer->code.objects.count)
		return start;
	vec_for_each(planned, &writer->code.objects)
		size += sizeof(u32) + padded_size(planned);
	rgp_put_chunk_header(codec.out, CHUNK_CODE, 0, size);
	rgp_code_table(&codec,
		       &(struct rgp_table){ (u32)start, (u32)size, writer->code.objects.count });
	return start + size;
}

static void put_table_start(struct codec *codec, enum rgp_chunk_type type, u64 base,
			    u32 record_size, u32 count)
{
	struct rgp_table table = { (u32)(base + codec->out->size), record_size, count };

	if (!count)
		return;
	rgp_put_chunk_header(codec->out, type, 0, RGP_TABLE_SIZE + (u64)record_size * count);
	rgp_code_table(codec, &table);
}

/* @base is where the tables will lie in the file. */
static void put_code_tables(struct rgp_writer *writer, u64 base)
{
	struct codec codec = codec_writing(&writer->tables);
	struct code_plan *code = &writer->code;

	put_table_start(&codec, CHUNK_LOADS, base, RGP_LOAD_SIZE, code->loads.count);
	vec_for_each(load, &code->loads)
		rgp_code_load(&codec, load);
	put_table_start(&codec, CHUNK_PIPELINES, base, RGP_PIPELINE_SIZE, code->pipelines.count);
	vec_for_each(pipeline, &code->pipelines)
		rgp_code_pipeline(&codec, &pipeline->record);
}

static void list_queues(const struct rgp_writer *writer, u32 *places, struct buffer *queues,
			struct buffer *events)
{
	const struct capture *capture = writer->parts->capture;
	struct codec queue_codec = codec_writing(queues), event_codec = codec_writing(events);
	u32 count = 0;

	for (u32 i = 0; i < capture->queues.count; i++) {
		struct queue queue = capture->queues.items[i];

		places[i] = queue.window == writer->parts->index ? count++ : NO_INDEX;
		if (places[i] != NO_INDEX)
			rgp_code_queue(&queue_codec, &queue);
	}
	for (u32 i = 0; i < capture->queue_events.count; i++) {
		struct queue_event event = capture->queue_events.items[i];

		event.queue = places[event.queue];
		event.time = rgp_time_to_ticks(&writer->origin->host, event.time);
		if (event.queue != NO_INDEX)
			rgp_code_queue_event(&event_codec, &event);
	}
}

static void put_queues(struct rgp_writer *writer)
{
	u32 *places = calloc(writer->parts->capture->queues.count + 1, sizeof(*places));
	struct buffer queues = { 0 }, events = { 0 }, *out = &writer->tables;

	if (places)
		list_queues(writer, places, &queues, &events);
	out->failed |= !places || queues.failed || events.failed;
	if (queues.size) {
		rgp_put_chunk_header(out, CHUNK_QUEUES, 0,
				     RGP_QUEUES_SIZE + queues.size + events.size);
		buffer_u32(out, (u32)(queues.size / RGP_QUEUE_SIZE));
		buffer_u32(out, (u32)queues.size);
		buffer_u32(out, (u32)(events.size / RGP_QUEUE_EVENT_SIZE));
		buffer_u32(out, (u32)events.size);
		buffer_add(out, queues.bytes, queues.size);
		buffer_add(out, events.bytes, events.size);
	}
	buffer_free(&queues);
	buffer_free(&events);
	free(places);
}

static void put_calibration(struct rgp_writer *writer)
{
	const struct window *window = writer->parts->window;
	struct buffer *out = &writer->tables;

	if (!window->calibration_timestamp)
		return;
	rgp_put_chunk_header(out, CHUNK_CALIBRATION, 0, RGP_CALIBRATION_SIZE);
	buffer_u64(out, rgp_time_to_ticks(&writer->origin->host, window->calibration_time));
	buffer_u64(out, window->calibration_timestamp);
	buffer_u64(out, 0);
}

/* Lays out all but the payloads, and gives the file's size. */
static u64 lay_out(struct rgp_writer *writer)
{
	u64 size;

	put_head(writer);
	size = put_code_start(writer);
	put_code_tables(writer, size);
	put_queues(writer);
	put_calibration(writer);
	size += writer->tables.size + writer->counters.size;
	return size + trace_plan_size(&writer->traces);
}

static int write_code(struct rgp_writer *writer)
{
	vec_for_each(planned, &writer->code.objects) {
		const struct source *source = &planned->source;
		u8 size[sizeof(u32)];
		int err;

		put_le32(size, (u32)padded_size(planned));
		output_write(&writer->output, size, sizeof(size));
		err = output_copy(&writer->output, source, writer->diag);
		if (err)
			return err;
		output_zeros(&writer->output, padded_size(planned) - source->size);
	}
	return 0;
}

/* A stream that proves unreadable is dropped from the list, for the file to be begun again. */
static int write_traces(struct rgp_writer *writer, const char *path)
{
	for (u32 i = 0; i < writer->traces.count; i++) {
		int err = trace_plan_write(&writer->traces, i, &writer->output);

		if (!err)
			continue;
		if (!writer->output.error && output_is_file(path) &&
		    !diag_contain(writer->diag, err))
			trace_plan_drop(&writer->traces, i);
		return err;
	}
	return 0;
}

static bool is_incomplete(const struct rgp_writer *writer)
{
	for (u32 i = 0; i < writer->parts->stream_count; i++) {
		if (stream_is_faulty(parts_stream(writer->parts, i)))
			return true;
	}
	return writer->incomplete || writer->met.list.count;
}

static int write_chunks(struct rgp_writer *writer, const char *path)
{
	struct output *output = &writer->output;
	int err = output_create_like(output, path, writer->target->first, writer->diag);

	if (err)
		return err;
	put_le32(writer->head.bytes + writer->api_offset + RGP_CHUNK_PADDING_OFFSET,
		 writer->target->padding | (is_incomplete(writer) ? RGP_PADDING_INCOMPLETE : 0));
	output_write(output, writer->head.bytes, writer->head.size);
	err = write_code(writer);
	output_write(output, writer->tables.bytes, writer->tables.size);
	err = err ?: write_traces(writer, path);
	output_write(output, writer->counters.bytes, writer->counters.size);
	return output_finish(output, err, writer->diag);
}

static int check_size(const struct rgp_writer *writer, u64 size)
{
	if (size <= RGP_FILE_SIZE_MAX)
		return 0;
	return diag_fail(writer->diag, EFBIG,
			 "cannot write %s: window %" PRIu64
			 " takes %s, and an RGP file must stay under 2 GiB",
			 writer->target->path, writer->parts->window->number, size_text(size).text);
}

static int write_planned(struct rgp_writer *writer)
{
	int err = check_size(writer, lay_out(writer));
	u32 before;

	if (writer->head.failed || writer->tables.failed || writer->counters.failed)
		return diag_no_memory(writer->diag);
	if (err)
		return err;
	do {
		before = writer->traces.count;
		err = write_chunks(writer, writer->target->path);
	} while (writer->traces.count < before);
	return err;
}

static int plan_file(struct rgp_writer *writer, const struct prescan *prescan)
{
	struct trace_plan *traces = &writer->traces;
	int err;

	if (writer->parts->stream_count > RGP_STREAMS_MAX)
		return diag_fail(writer->diag, EFBIG,
				 "cannot write %s: an RGP file holds at most %u traces",
				 writer->target->path, RGP_STREAMS_MAX);
	trace_plan_list(traces);
	err = check_size(writer, trace_plan_size(traces)) ?: trace_plan_survey(traces, prescan);
	err = err
		      ?: code_plan_make(&writer->code, &traces->survey, traces->treatment,
					writer->diag);
	return err ?: trace_plan_measure(traces);
}

int rgp_write_file(struct rgp_conversion *conversion, const struct window_parts *parts,
		   const struct prescan *prescan, const struct rgp_target *target)
{
	struct rgp_writer writer = {
		.parts = parts,
		.target = target,
		.origin = &parts->capture->origins.items[parts->window->origin],
		.device = window_device(parts->capture, parts->window),
		.diag = conversion->diag,
		.traces = { .survey = { .parts = parts, .code = conversion->code },
			    .code = &writer.code,
			    .diag = conversion->diag },
		.incomplete = conversion->incomplete,
	};
	struct loss_watch watch;
	int err;

	loss_watch_begin(&watch, &writer.met, writer.diag);
	err = plan_file(&writer, prescan);
	err = err ?: rgp_put_counters(&writer.counters, parts, conversion->spm, writer.diag);
	err = loss_watch_end(&watch, err ?: write_planned(&writer));
	trace_plan_add_caveats(&writer.traces, conversion);
	losses_free(&writer.met);
	survey_free(&writer.traces.survey);
	code_plan_free(&writer.code);
	buffer_free(&writer.head);
	buffer_free(&writer.tables);
	buffer_free(&writer.counters);
	return err;
}
