// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "format/rgp/import.h"
#include "format/rgp/walk.h"

struct rgp_reader {
	struct rgp_import import;
	struct source_reader file;
	struct diag *diag;
	struct rgp_description description;
	u64 description_offset; /* 0 unless it awaits its trace */
	u32 detail_engines;
	bool has_data;
	bool ends_with_chunk;
	u8 last_type;
	u32 chunk_counts[CHUNK_DERIVED_SPM + 1];
	bool is_ours;
	u32 counter_chunks_left; /* known only if it is ours */
	u32 traces_left;	 /* with the latest; 0 unless it is ours and says so */
};

bool rgp_detect(const u8 *head, size_t size)
{
	return size >= sizeof(u32) && get_le32(head) == RGP_MAGIC;
}

/* Reads what follows the header of a chunk of fixed size, of which @room takes the first bytes. */
static int read_body(struct rgp_reader *reader, const struct rgp_chunk *chunk, u8 *room,
		     size_t size, struct codec *codec)
{
	size = min(size, (size_t)chunk->header.size - RGP_CHUNK_HEADER_SIZE);
	*codec = codec_reading(room, size);
	return source_read(&reader->file, chunk->offset + RGP_CHUNK_HEADER_SIZE, room, size,
			   reader->diag);
}

static void drop_line_end(char *text)
{
	text[strcspn(text, "\n")] = '\0';
}

static void take_cpu(struct rgp_reader *reader, struct codec *codec)
{
	struct host *host = &reading_origin(reader->import.reading)->host;

	rgp_code_cpu(codec, host);
	drop_line_end(host->cpu_vendor);
	drop_line_end(host->cpu_brand);
}

static void take_asic(struct rgp_reader *reader, struct codec *codec)
{
	rgp_code_asic(codec, &reader->import.asic);
	reader->import.has_asic = true;
}

static void take_api(struct rgp_reader *reader, struct codec *codec)
{
	struct origin *origin = reading_origin(reader->import.reading);
	struct rgp_api api = { 0 };

	rgp_code_api(codec, &api);
	reader->detail_engines = api.detail_engines;
	origin->api = api.type + 1;
	origin->api_major = api.major;
	origin->api_minor = api.minor;
}

static void take_calibration(struct rgp_reader *reader, struct codec *codec)
{
	struct window *window = rgp_import_window(&reader->import);

	if (window->calibration_timestamp)
		return;
	codec_u64(codec, &window->calibration_time);
	codec_u64(codec, &window->calibration_timestamp);
}

static void report_lost_trace(struct rgp_reader *reader)
{
	if (reader->description_offset)
		report_bad_data(reader->diag, reader->import.file, reader->description_offset,
				"the trace of engine %u is missing", reader->description.engine);
	reader->description_offset = 0;
}

static int read_description(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	u8 bytes[RGP_DESCRIPTION_SIZE];
	struct codec codec;
	int err;

	report_lost_trace(reader);
	err = read_body(reader, chunk, bytes, sizeof(bytes), &codec);
	if (err)
		return err;
	rgp_code_description(&codec, &reader->description);
	reader->description_offset = chunk->offset;
	if (reader->detail_engines && reader->description.engine < DEVICE_MAX_ENGINES &&
	    !(reader->detail_engines & BIT(reader->description.engine)))
		reader->description.detail_cu = NO_INDEX;
	return 0;
}

static int read_trace(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	struct source trace = source_slice(&chunk->source, RGP_TRACE_DATA_SIZE, UINT64_MAX);

	reader->has_data = true;
	if (!reader->description_offset)
		return bad_data(reader->diag, &chunk->source, 0, "a trace has no description");
	reader->description_offset = 0;
	return rgp_import_stream(&reader->import, &reader->description, &trace);
}

static int read_table(struct rgp_reader *reader, const struct rgp_chunk *chunk,
		      struct rgp_table *table)
{
	u8 bytes[RGP_TABLE_SIZE - RGP_CHUNK_HEADER_SIZE];
	struct codec codec;
	int err = read_body(reader, chunk, bytes, sizeof(bytes), &codec);

	if (!err)
		rgp_code_table(&codec, table);
	return err;
}

/* A record's size includes its padding, which Mesa at first left out altogether. */
static int read_code(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	const struct source *source = &chunk->source;
	struct rgp_table table;
	u64 at = RGP_TABLE_SIZE;
	int err = read_table(reader, chunk, &table);

	if (err)
		return err;
	reader->import.stated_objects += table.count;
	for (u32 i = 0; !err && i < table.count; i++) {
		struct source object;
		u8 size[sizeof(u32)] = { 0 };

		if (range_fits(at, sizeof(size), source->size))
			err = source_read(&reader->file, chunk->offset + at, size, sizeof(size),
					  reader->diag);
		object = source_slice(source, at + sizeof(size), get_le32(size));
		if (!err && (object.size < RGP_OBJECT_SIZE_MIN || object.size != get_le32(size)))
			return bad_data(reader->diag, source, min(at, source->size),
					"code object %u of %u does not fit its chunk", i + 1,
					table.count);
		err = err ?: rgp_import_object(&reader->import, &object, (struct hash){ 0 });
		at += sizeof(size) + object.size;
	}
	if (!err && at != source->size)
		return bad_data(reader->diag, source, at, "bytes follow the last code object");
	return err;
}

static int read_records(struct rgp_reader *reader, const struct rgp_chunk *chunk, u32 record_size,
			rgp_record_taker *take)
{
	struct source records = source_slice(&chunk->source, RGP_TABLE_SIZE, UINT64_MAX);
	struct rgp_table table;
	int err = read_table(reader, chunk, &table);

	if (err)
		return err;
	if (table.record_size < record_size ||
	    (u64)table.record_size * table.count != chunk->header.size - RGP_TABLE_SIZE)
		return bad_data(reader->diag, &chunk->source, 0,
				"%u records of %u bytes do not fit a chunk of %u", table.count,
				table.record_size, chunk->header.size);
	return rgp_import_list(&reader->import, &records, table.record_size, take);
}

static int take_load(struct rgp_import *import, struct codec *codec)
{
	struct rgp_load *load = vec_push(&import->loads);

	if (!load)
		return -ENOMEM;
	rgp_code_load(codec, load);
	return 0;
}

static int read_loads(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	return read_records(reader, chunk, RGP_LOAD_SIZE, take_load);
}

static int read_pipelines(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	return read_records(reader, chunk, RGP_PIPELINE_SIZE, rgp_import_pipeline);
}

static int take_queue(struct rgp_import *import, struct codec *codec)
{
	struct queue queue = { .window = import->window };

	rgp_code_queue(codec, &queue);
	return reading_add(import->reading, queues, queue);
}

static int take_queue_event(struct rgp_import *import, struct codec *codec)
{
	struct queue_event event;

	rgp_code_queue_event(codec, &event);
	return rgp_import_queue_event(import, event);
}

static int read_queues(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	u8 bytes[RGP_QUEUES_SIZE - RGP_CHUNK_HEADER_SIZE];
	struct rgp_import *import = &reader->import;
	u64 queues, queues_size, events, events_size;
	struct source queue_list, event_list;
	struct codec codec;
	int err = read_body(reader, chunk, bytes, sizeof(bytes), &codec);

	if (err)
		return err;
	queues = cursor_u32(&codec.in);
	queues_size = cursor_u32(&codec.in);
	events = cursor_u32(&codec.in);
	events_size = cursor_u32(&codec.in);
	if (queues * RGP_QUEUE_SIZE != queues_size ||
	    events * RGP_QUEUE_EVENT_SIZE != events_size ||
	    RGP_QUEUES_SIZE + queues_size + events_size != chunk->header.size)
		return bad_data(reader->diag, &chunk->source, 0,
				"%" PRIu64 " queues and %" PRIu64
				" events do not fit a chunk of %u",
				queues, events, chunk->header.size);
	queue_list = source_slice(&chunk->source, RGP_QUEUES_SIZE, queues_size);
	event_list = source_slice(&chunk->source, RGP_QUEUES_SIZE + queues_size, events_size);
	import->first_queue = reading_next(import->reading, queues);
	return rgp_import_list(import, &queue_list, RGP_QUEUE_SIZE, take_queue)
		       ?: rgp_import_list(import, &event_list, RGP_QUEUE_EVENT_SIZE,
					  take_queue_event);
}

static int read_spm(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	reader->has_data = true;
	return rgp_read_spm(&reader->import, &chunk->source, chunk->header.major);
}

static int read_derived(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	reader->has_data = true;
	return rgp_read_derived(&reader->import, &chunk->source);
}

/* A kind has either @take, for fixed fields, or @read. */
static const struct chunk_reader {
	void (*take)(struct rgp_reader *reader, struct codec *codec);
	int (*read)(struct rgp_reader *reader, const struct rgp_chunk *chunk);
} chunk_readers[CHUNK_DERIVED_SPM + 1] = {
	[CHUNK_CPU] = { .take = take_cpu },
	[CHUNK_ASIC] = { .take = take_asic },
	[CHUNK_API] = { .take = take_api },
	[CHUNK_CALIBRATION] = { .take = take_calibration },
	[CHUNK_TRACE_DESCRIPTION] = { .read = read_description },
	[CHUNK_TRACE_DATA] = { .read = read_trace },
	[CHUNK_CODE] = { .read = read_code },
	[CHUNK_LOADS] = { .read = read_loads },
	[CHUNK_PIPELINES] = { .read = read_pipelines },
	[CHUNK_QUEUES] = { .read = read_queues },
	[CHUNK_SPM] = { .read = read_spm },
	[CHUNK_DERIVED_SPM] = { .read = read_derived },
};

static void take_padding(struct rgp_reader *reader, const struct rgp_chunk *chunk)
{
	const struct rgp_chunk_header *header = &chunk->header;

	if (header->type == CHUNK_API && reader->is_ours &&
	    header->padding & RGP_PADDING_INCOMPLETE)
		diag_damage(reader->diag, "%s: made from a damaged or incomplete input",
			    chunk->source.path);
	if (header->type == CHUNK_CPU &&
	    FIELD_GET(RGP_PADDING_TAG, header->padding) == RGP_OUR_TAG) {
		reader->is_ours = true;
		reader->counter_chunks_left = FIELD_GET(RGP_PADDING_COUNTER_CHUNKS,
							header->padding);
	} else if (header->type == CHUNK_ASIC && reader->is_ours) {
		rgp_import_window(&reader->import)->number = header->padding ?: 1;
	} else if (header->type == CHUNK_TRACE_DESCRIPTION && reader->is_ours) {
		reader->traces_left = header->padding;
	} else if (header->type == CHUNK_SPM || header->type == CHUNK_DERIVED_SPM) {
		reader->counter_chunks_left -= !!reader->counter_chunks_left;
	}
}

static int read_chunk(void *context, const struct rgp_chunk *chunk)
{
	const struct chunk_reader *kind = &chunk_readers[chunk->header.type];
	struct rgp_reader *reader = context;
	u8 bytes[RGP_ASIC_SIZE];
	struct codec codec;
	int err;

	reader->ends_with_chunk = chunk->offset + chunk->header.size == reader->file.source.size;
	reader->last_type = chunk->header.type;
	/* Mesa does not pad its derived counters. */
	if (chunk->offset % RGP_CODE_ALIGNMENT && !reader->chunk_counts[CHUNK_DERIVED_SPM])
		reader->import.faults |= BIT(FAULT_UNALIGNED);
	reader->chunk_counts[chunk->header.type]++;
	take_padding(reader, chunk);
	if (kind->read)
		return kind->read(reader, chunk);
	err = read_body(reader, chunk, bytes, sizeof(bytes), &codec);
	if (!err)
		kind->take(reader, &codec);
	return err;
}

static bool ends_with_whole(const struct rgp_reader *reader, enum rgp_chunk_type type)
{
	return reader->ends_with_chunk && reader->last_type == type;
}

/*
 * The format has no end mark, but traces come in order, one for each engine that was traced, and
 * load events follow the code. Nothing in another tool's file tells whether counters were to come.
 */
static void report_early_end(const struct rgp_reader *reader)
{
	const struct rgp_import *import = &reader->import;
	u32 traced = reader->traces_left ? 0 : reader->detail_engines ?: UINT32_MAX;

	if (!reader->has_data && !reader->description_offset && import->has_asic)
		report_bad_data(reader->diag, import->file, import->file->size,
				"cut short before any trace or counters");
	if (reader->has_data && ends_with_whole(reader, CHUNK_CODE))
		report_bad_data(reader->diag, import->file, import->file->size,
				"cut short before the addresses of its code");
	if (reader->traces_left > 1 && ends_with_whole(reader, CHUNK_TRACE_DATA))
		report_bad_data(reader->diag, import->file, import->file->size,
				"cut short after the trace of engine %u",
				reader->description.engine);
	for (u32 engine = 0;
	     ends_with_whole(reader, CHUNK_TRACE_DATA) && engine < DEVICE_MAX_ENGINES; engine++) {
		if (engine > reader->description.engine && (traced & BIT(engine)) &&
		    import->asic.cu_mask[engine][0]) {
			report_bad_data(reader->diag, import->file, import->file->size,
					"cut short before the trace of engine %u", engine);
			return;
		}
	}
	if (reader->has_data && reader->ends_with_chunk && reader->counter_chunks_left)
		report_bad_data(reader->diag, import->file, import->file->size,
				"cut short before its counters");
}

static int read_file(struct rgp_reader *reader, struct reading *reading,
		     const struct source *source)
{
	char format[sizeof("RGP 4294967295.4294967295")];
	struct rgp_file_header header = { 0 };
	u8 bytes[RGP_FILE_HEADER_SIZE];
	struct codec codec = codec_reading(bytes, sizeof(bytes));
	int err = source_read(&reader->file, 0, bytes, sizeof(bytes), reader->diag);

	if (err)
		return err;
	rgp_code_file_header(&codec, &header);
	if (header.major != RGP_VERSION_MAJOR)
		return bad_data(reader->diag, source, sizeof(header.magic),
				"version %u.%u of the RGP format is not known", header.major,
				header.minor);
	if (header.first_chunk != sizeof(bytes))
		report_bad_data(reader->diag, source, 0, "the header puts the first chunk at %u",
				header.first_chunk);
	snprintf(format, sizeof(format), "RGP %u.%u", header.major, header.minor);
	err = rgp_import_begin(&reader->import, reading, source, format);
	if (err)
		return err;
	reading_origin(reading)->date = header.date;
	err = diag_contain(reader->diag, rgp_walk(&reader->file, read_chunk, reader, reader->diag));
	if (header.minor < RGP_OLDEST_MINOR)
		reader->import.faults |= BIT(FAULT_OLD_VERSION);
	if (reader->chunk_counts[CHUNK_CPU] != 1 || reader->chunk_counts[CHUNK_ASIC] != 1 ||
	    reader->chunk_counts[CHUNK_API] != 1)
		reader->import.faults |= BIT(FAULT_CHUNK_COUNT);
	report_early_end(reader);
	report_lost_trace(reader);
	return err;
}

int rgp_read(struct reading *reading, const struct source *source)
{
	struct rgp_reader reader = { .diag = reading->diag };
	int err = source_open(&reader.file, source, reading->diag)
			  ?: read_file(&reader, reading, source);

	source_close(&reader.file);
	return rgp_import_end(&reader.import, err);
}
