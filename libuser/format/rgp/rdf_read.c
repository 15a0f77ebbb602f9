// SPDX-License-Identifier: MIT
/*
 * The chunks that PAL's trace sources write for RGP. They are C structures, so each field lies at
 * its natural alignment, and most start with the PCI address of the GPU that they are about.
 */
#include <stdio.h>

#include "base/map.h"
#include "format/rgp/device.h"
#include "base/number.h"
#include "format/rgp/import.h"
#include "format/rgp/rdf.h"

#define ASIC_INFO_SIZE 608
#define ASIC_QUEUE_FACTS 5 /* the GPU's index, CE RAM and dedicated units */
#define PIXEL_PACKER_MASK_SIZE 16
#define API_INFO_SIZE 8
#define CALIBRATION_SIZE 24
#define CODE_HEADER_SIZE 24
#define LOAD_SIZE 40
#define PIPELINE_SIZE 96
#define QUEUE_SIZE 32
#define QUEUE_EVENT_SIZE 72
#define TRACE_HEADER_SIZE 24
#define SPM_HEADER_SIZE 20
#define COUNTERS_SIZE_MAX MIB(512)

struct rdf_reader {
	struct rgp_import import;
	struct diag *diag;
	struct rdf_index index;
	u32 gpu; /* that was traced */
	bool has_gpu;
	bool other_gpus;
	bool asic_is_ours;
	struct map queues; /* by id */

	/* Each counter is a chunk. They are gathered behind the timestamps. */
	struct counter_set counters;
	u32 stated_counters;
	struct buffer values;
	VEC(struct counter_series) series;
	const struct rdf_chunk *session;
};

static struct rdf_reader *reader_of(struct rgp_import *import)
{
	return container_of(import, struct rdf_reader, import);
}

/* The id of a GPU, padded for what follows it. */
static u32 take_gpu(struct codec *codec)
{
	return (u32)cursor_u64(&codec->in);
}

static bool is_our_gpu(struct rdf_reader *reader, u32 gpu)
{
	if (!reader->has_gpu)
		reader->gpu = gpu;
	reader->has_gpu = true;
	reader->other_gpus |= gpu != reader->gpu;
	return gpu == reader->gpu;
}

static int read_trace(struct rdf_reader *reader, const struct rdf_chunk *chunk, struct codec *codec)
{
	struct rgp_description description;

	if (!is_our_gpu(reader, cursor_u32(&codec->in)))
		return 0;
	description.engine = cursor_u32(&codec->in);
	description.trace_version = cursor_u32(&codec->in);
	description.marker_version = (u16)cursor_u32(&codec->in);
	description.marker_version |= cursor_u32(&codec->in) << 16;
	description.detail_cu = cursor_u32(&codec->in);
	return rgp_import_stream(&reader->import, &description, &chunk->data);
}

static int gather_values(struct rdf_reader *reader, const struct rdf_chunk *chunk, u32 width)
{
	u64 size = (u64)reader->counters.sample_count * width;
	size_t start = reader->values.size;
	u8 *to;
	int err;

	if (size != chunk->data.size)
		return bad_data(reader->diag, &chunk->data, 0,
				"%u values cannot take %" PRIu64 " bytes",
				reader->counters.sample_count, chunk->data.size);
	if (size > COUNTERS_SIZE_MAX - start)
		return bad_data(reader->diag, &chunk->data, 0,
				"over the limit of %" PRIu64 " bytes of counters",
				COUNTERS_SIZE_MAX);
	if (!size)
		return 0;
	to = buffer_extend(&reader->values, size);
	err = to ? source_peek(&chunk->data, 0, to, size, reader->diag)
		 : diag_no_memory(reader->diag);
	if (err)
		reader->values.size = start;
	return err;
}

static int read_spm_session(struct rdf_reader *reader, const struct rdf_chunk *chunk,
			    struct codec *codec)
{
	int err;

	if (!is_our_gpu(reader, cursor_u32(&codec->in)) || reader->session)
		return 0;
	codec_skip(codec, sizeof(u32));
	reader->counters.interval = cursor_u32(&codec->in);
	reader->counters.sample_count = cursor_u32(&codec->in);
	reader->stated_counters = cursor_u32(&codec->in);
	err = gather_values(reader, chunk, sizeof(u64));
	reader->session = err ? NULL : chunk;
	return err;
}

static int read_spm_counter(struct rdf_reader *reader, const struct rdf_chunk *chunk,
			    struct codec *codec)
{
	struct counter_series series = { .offset = reader->values.size };
	int err;

	if (!is_our_gpu(reader, cursor_u32(&codec->in)))
		return 0;
	series.block = cursor_u32(&codec->in);
	series.instance = cursor_u32(&codec->in);
	series.event = cursor_u32(&codec->in);
	series.stride = series.width = cursor_u32(&codec->in);
	series.high_offset = series.offset + sizeof(u16);
	if (!reader->session)
		return bad_data(reader->diag, &chunk->header, 0, "a counter has no timestamps");
	if (series.width != sizeof(u16) && series.width != sizeof(u32))
		return bad_data(reader->diag, &chunk->header, 0, "a counter is %u bytes wide",
				series.width);
	err = gather_values(reader, chunk, series.width);
	return err ?: vec_add(&reader->series, series) ? diag_no_memory(reader->diag) : 0;
}

static int add_counters(struct rdf_reader *reader)
{
	struct reading *reading = reader->import.reading;
	struct pool *pool = &reading->capture->pool;
	struct counter_set set = reader->counters;

	if (!reader->session)
		return 0;
	if (reader->series.count != reader->stated_counters)
		report_bad_data(reader->diag, &reader->session->header, 0,
				"found %u of %u counters", reader->series.count,
				reader->stated_counters);
	if (!reader->values.size)
		return 0;
	set.window = reader->import.window;
	set.timestamp_stride = sizeof(u64);
	set.series_count = reader->series.count;
	set.series = pool_copy(pool, reader->series.items, set.series_count * sizeof(*set.series));
	set.source = source_from_memory(reader->import.file->path,
					pool_adopt(pool, reader->values.bytes),
					reader->values.size);
	reader->values = (struct buffer){ 0 };
	if (!set.series || !set.source.memory)
		return diag_no_memory(reader->diag);
	return reading_add(reading, counter_sets, set);
}

static const struct target *take_target(struct codec *codec)
{
	u32 major = cursor_u16(&codec->in), minor = cursor_u16(&codec->in);
	char name[sizeof("gfx65535ffffffff")];

	snprintf(name, sizeof(name), "gfx%u%x%x", major, minor, cursor_u16(&codec->in));
	codec_skip(codec, sizeof(u16));
	return target_by_name(name);
}

/* There is one for each GPU of the computer. */
static int read_asic(struct rdf_reader *reader, const struct rdf_chunk *chunk __maybe_unused,
		     struct codec *codec)
{
	struct rgp_import *import = &reader->import;
	struct rgp_asic *asic = &import->asic;
	bool ours = take_gpu(codec) == reader->gpu;

	if (import->has_asic && (reader->asic_is_ours || !ours))
		return 0;
	import->has_asic = true;
	reader->asic_is_ours = ours;
	codec_u64(codec, &asic->trace_shader_hz);
	codec_u64(codec, &asic->trace_memory_hz);
	codec_u64(codec, &asic->timestamp_hz);
	codec_u64(codec, &asic->max_shader_hz);
	codec_u64(codec, &asic->max_memory_hz);
	rgp_code_asic_counts(codec, asic);
	import->named_target = take_target(codec);
	codec_skip(codec, (ASIC_QUEUE_FACTS + 1) * sizeof(u32));
	rgp_code_asic_sizes(codec, asic);
	rgp_code_asic_layout(codec, asic);
	asic->memory_type = rgp_memory_type_of_rdf(asic->memory_type);
	codec_skip(codec, PIXEL_PACKER_MASK_SIZE);
	rgp_code_asic_caches(codec, asic);
	return 0;
}

static int read_api(struct rdf_reader *reader, const struct rdf_chunk *chunk __maybe_unused,
		    struct codec *codec)
{
	static const enum api apis[] = { [0] = API_GENERIC,
					 [3] = API_DIRECTX_12,
					 [4] = API_VULKAN,
					 [6] = API_OPENCL,
					 [8] = API_HIP };
	struct origin *origin = reading_origin(reader->import.reading);
	u32 type = cursor_u32(&codec->in);

	origin->api = type < ARRAY_SIZE(apis) ? apis[type] : API_UNKNOWN;
	codec_u16(codec, &origin->api_major);
	codec_u16(codec, &origin->api_minor);
	return 0;
}

static int read_calibration(struct rdf_reader *reader, const struct rdf_chunk *chunk __maybe_unused,
			    struct codec *codec)
{
	struct window *window = rgp_import_window(&reader->import);

	if (take_gpu(codec) == reader->gpu && !window->calibration_timestamp) {
		codec_u64(codec, &window->calibration_time);
		codec_u64(codec, &window->calibration_timestamp);
	}
	return 0;
}

static int read_code(struct rdf_reader *reader, const struct rdf_chunk *chunk, struct codec *codec)
{
	struct hash hash;

	take_gpu(codec);
	codec_hash(codec, &hash);
	return rgp_import_object(&reader->import, &chunk->data, hash);
}

static int read_list(struct rdf_reader *reader, const struct rdf_chunk *chunk, u32 count,
		     u32 record_size, rgp_record_taker *take)
{
	if ((u64)count * record_size != chunk->data.size)
		report_bad_data(reader->diag, &chunk->header, 0,
				"%u records do not fit the %" PRIu64 " bytes of a %s chunk", count,
				chunk->data.size, chunk->name);
	return rgp_import_list(&reader->import, &chunk->data, record_size, take);
}

static int take_load(struct rgp_import *import, struct codec *codec)
{
	struct rgp_load *load = vec_push(&import->loads);

	if (!load)
		return -ENOMEM;
	codec_skip(codec, sizeof(u32));
	codec_u32(codec, &load->unload);
	codec_u64(codec, &load->address);
	codec_hash(codec, &load->hash);
	codec_u64(codec, &load->ticks);
	return 0;
}

static int read_loads(struct rdf_reader *reader, const struct rdf_chunk *chunk, struct codec *codec)
{
	return read_list(reader, chunk, cursor_u32(&codec->in), LOAD_SIZE, take_load);
}

static int take_pipeline(struct rgp_import *import, struct codec *codec)
{
	take_gpu(codec);
	return rgp_import_pipeline(import, codec);
}

static int read_pipelines(struct rdf_reader *reader, const struct rdf_chunk *chunk,
			  struct codec *codec)
{
	return read_list(reader, chunk, cursor_u32(&codec->in), PIPELINE_SIZE, take_pipeline);
}

static int take_queue(struct rgp_import *import, struct codec *codec)
{
	struct queue queue = { .window = import->window };

	take_gpu(codec);
	rgp_code_queue(codec, &queue);
	return map_set(&reader_of(import)->queues, queue.id, 0,
		       reading_next(import->reading, queues) - import->first_queue)
		       ?: reading_add(import->reading, queues, queue);
}

static int read_queues(struct rdf_reader *reader, const struct rdf_chunk *chunk,
		       struct codec *codec __maybe_unused)
{
	return rgp_import_list(&reader->import, &chunk->data, QUEUE_SIZE, take_queue);
}

static int take_queue_event(struct rgp_import *import, struct codec *codec)
{
	struct queue_event event;

	take_gpu(codec);
	event.queue = map_get(&reader_of(import)->queues, cursor_u64(&codec->in), 0);
	codec_u32(codec, &event.kind);
	codec_u32(codec, &event.command_buffer);
	codec_u64(codec, &event.frame);
	codec_u32(codec, &event.submit_index);
	codec_skip(codec, sizeof(u32));
	codec_u64(codec, &event.api_id);
	codec_u64(codec, &event.time);
	codec_u64(codec, &event.begin_timestamp);
	codec_u64(codec, &event.end_timestamp);
	return rgp_import_queue_event(import, event);
}

static int read_queue_events(struct rdf_reader *reader, const struct rdf_chunk *chunk,
			     struct codec *codec __maybe_unused)
{
	return rgp_import_list(&reader->import, &chunk->data, QUEUE_EVENT_SIZE, take_queue_event);
}

/* In the order that they are read. Each gets a codec over the start of its header or its data. */
static const struct chunk_kind {
	const char *name;
	u32 oldest, newest;
	u32 header_size, data_size;
	int (*read)(struct rdf_reader *reader, const struct rdf_chunk *chunk, struct codec *codec);
} chunk_kinds[] = {
	{ "SqttData", 4, 5, TRACE_HEADER_SIZE, 0, read_trace },
	{ "SpmSession", 2, 2, SPM_HEADER_SIZE, 0, read_spm_session },
	{ "SpmCounterData", 2, 2, SPM_HEADER_SIZE, 0, read_spm_counter },
	{ "AsicInfo", 3, 3, 0, ASIC_INFO_SIZE, read_asic },
	{ "ApiInfo", 2, 2, 0, API_INFO_SIZE, read_api },
	{ "ClockCalibration", 2, 2, 0, CALIBRATION_SIZE, read_calibration },
	{ "CodeObject", 2, 2, CODE_HEADER_SIZE, 0, read_code },
	{ "COLoadEvent", 3, 3, sizeof(u32), 0, read_loads },
	{ "PsoCorrelation", 3, 3, sizeof(u32), 0, read_pipelines },
	{ "QueueInfo", 1, 1, 0, QUEUE_SIZE, read_queues },
	{ "QueueEvent", 1, 1, 0, QUEUE_EVENT_SIZE, read_queue_events },
};

/* Later versions have so far only added fields, so one is tried, and the user is told once. */
static int read_chunk(struct rdf_reader *reader, const struct chunk_kind *kind,
		      const struct rdf_chunk *chunk, bool *warned)
{
	const struct source *part = kind->header_size ? &chunk->header : &chunk->data;
	u8 bytes[ASIC_INFO_SIZE];
	struct codec codec = codec_reading(bytes, kind->header_size ?: kind->data_size);

	if (chunk->version < kind->oldest)
		return bad_data(reader->diag, part, 0,
				"skipped a %s chunk of version %u, which is not known", kind->name,
				chunk->version);
	if (chunk->version > kind->newest && !*warned) {
		diag_warn(reader->diag,
			  "%s: offset %" PRIu64 ": reading version %u of %s as version %u",
			  part->path, part->offset, chunk->version, kind->name, kind->newest);
		*warned = true;
	}
	return source_peek(part, 0, bytes, codec.in.left, reader->diag)
		       ?: kind->read(reader, chunk, &codec);
}

static int read_chunks(struct rdf_reader *reader)
{
	u32 faults = 0;

	for (size_t i = 0; i < ARRAY_SIZE(chunk_kinds); i++) {
		bool warned = false;

		vec_for_each(chunk, &reader->index.chunks) {
			int err = strcmp(chunk->name, chunk_kinds[i].name) != 0
					  ? 0
					  : read_chunk(reader, &chunk_kinds[i], chunk, &warned);

			if (diag_contain(reader->diag, err))
				return err;
			if (err && ++faults > RGP_FAULTS_MAX)
				return bad_data(reader->diag, &chunk->data, 0,
						"gave up: too many bad chunks");
		}
	}
	return 0;
}

static int read_capture(struct rdf_reader *reader)
{
	const struct source *file = reader->import.file;
	int err = diag_contain(reader->diag, read_chunks(reader)) ?: add_counters(reader);

	if (!err && !reader->has_gpu)
		return bad_data(reader->diag, file, 0,
				"an RDF file with no thread trace or counters among its %u chunk%s",
				reader->index.chunks.count, plural(reader->index.chunks.count));
	if (reader->other_gpus)
		diag_warn(reader->diag, "%s: only the first of its GPUs is read", file->path);
	return err;
}

int rdf_read(struct reading *reading, const struct source *source)
{
	struct rdf_reader reader = { .diag = reading->diag };
	int err = rdf_read_index(&reader.index, source, reading->diag) ?:
		  rgp_import_begin(&reader.import, reading, source, "RGP (RDF)") ?:
		  read_capture(&reader);

	vec_free(&reader.index.chunks);
	vec_free(&reader.series);
	buffer_free(&reader.values);
	map_free(&reader.queues);
	return rgp_import_end(&reader.import, err);
}
