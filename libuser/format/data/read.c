// SPDX-License-Identifier: MIT
/* Reads sqtrace.data. After a damaged record it goes on from the next intact one. */
#include "base/budget.h"
#include "base/number.h"
#include "format/data/layout.h"

#define SEARCH_STEP ((size_t)KIB(64))
#define FAULTS_SHOWN 32

struct data_reader {
	struct reading *reading;
	const struct source *source;
	struct source_reader file;
	struct buffer scratch;
	struct map indices;
	u64 at;
	u64 faults;
	u64 orphans, first_orphan;
	u64 unknown;
	u64 items;
	u64 shared; /* total size of the code objects that share another's payload */
	bool ended;
	bool cut;
};

bool data_detect(const u8 *head, size_t size)
{
	struct record_header header;

	if (size >= sizeof(DATA_MAGIC) && !memcmp(head, DATA_MAGIC, sizeof(DATA_MAGIC)))
		return true;
	return size >= DATA_HEADER_SIZE + RECORD_HEADER_SIZE &&
	       record_header_get(head + DATA_HEADER_SIZE, &header, DATA_HEADER_SIZE);
}

static int read_file_header(struct data_reader *reader)
{
	struct diag *diag = reader->reading->diag;
	u8 header[DATA_HEADER_SIZE];
	u32 version;
	int err = source_read(&reader->file, 0, header, sizeof(header), diag);

	if (err)
		return err;
	reader->at = sizeof(header);
	version = get_le32(header + sizeof(DATA_MAGIC));
	if (memcmp(header, DATA_MAGIC, sizeof(DATA_MAGIC)) != 0 ||
	    version != ~get_le32(header + sizeof(DATA_MAGIC) + sizeof(version)))
		report_bad_data(diag, reader->source, 0, "the file's header is damaged");
	else if (version != DATA_VERSION)
		return diag_fail(diag, EOPNOTSUPP, "%s: format version %u needs a newer sqtrace",
				 reader->source->path, version);
	return 0;
}

static int read_scratch(struct data_reader *reader, u64 offset, size_t size)
{
	reader->scratch.size = 0;
	buffer_extend(&reader->scratch, size + 1);
	if (reader->scratch.failed)
		return diag_no_memory(reader->reading->diag);
	return source_read(&reader->file, offset, reader->scratch.bytes, size,
			   reader->reading->diag);
}

static bool may_report(struct data_reader *reader)
{
	return reader->faults++ < FAULTS_SHOWN;
}

/* Moves to the next intact header, or to the end. */
static int find_record(struct data_reader *reader)
{
	u64 size = reader->source->size;
	struct record_header header;

	/* The step starts small, since most searches are short and a file may need many. */
	for (size_t step = RECORD_HEADER_SIZE; size - reader->at >= RECORD_HEADER_SIZE;
	     step = min(2 * step, SEARCH_STEP)) {
		size_t count = min(size - reader->at - RECORD_HEADER_SIZE + 1, step);
		int err = read_scratch(reader, reader->at, count + RECORD_HEADER_SIZE - 1);
		const u8 *bytes = reader->scratch.bytes;

		if (err)
			return err;
		for (size_t i = 0; i < count; i++, reader->at++) {
			if (bytes[i] == RECORD_TAG[0] &&
			    record_header_get(bytes + i, &header, reader->at))
				return 0;
		}
	}
	reader->at = size;
	return 0;
}

static int skip_damage(struct data_reader *reader)
{
	u64 start = reader->at;
	int err = find_record(reader);

	if (!err && may_report(reader))
		report_bad_data(reader->reading->diag, reader->source, start,
				"a record's header is damaged; skipped %s bytes",
				count_text(reader->at - start).text);
	return err;
}

static int append_item(struct data_reader *reader, const struct record_header *header,
		       const void *item)
{
	const struct record_kind *kind = &record_kinds[header->type];
	struct capture *capture = reader->reading->capture;
	struct item_list list = record_list(capture, kind);
	void *slot = vec_grow(&list.items, &list.count, &list.capacity, kind->item_size, 1);

	if (!slot)
		return diag_no_memory(reader->reading->diag);
	memcpy(slot, item, kind->item_size);
	memcpy((char *)capture + kind->list_offset, &list, sizeof(list));
	reader->items++;
	if (map_set(&reader->indices, header->type, header->index, list.count - 1))
		return diag_no_memory(reader->reading->diag);
	return 0;
}

/* An origin is only a label. A lost one is replaced, so that what refers to it can be kept. */
static int replace_lost_origin(struct data_reader *reader, u32 index)
{
	struct reading *reading = reader->reading;
	int err = reading_begin(reading, reader->source->path, "sqtrace.data");

	if (!err && map_set(&reader->indices, RECORD_ORIGIN, index, reading->origin))
		return diag_no_memory(reading->diag);
	return err;
}

static void share_payload(struct data_reader *reader, struct record_codec *record,
			  struct code_object *object)
{
	object->source = reader->reading->capture->objects.items[record->twin].source;
	reader->shared += object->source.size;
	if (reader->shared > budget_for(reader->source->size))
		record->fault = "too many share their bytes";
}

/* Reports a stored loss as damage, which puts it among the new capture's losses too. */
static int report_inherited(struct data_reader *reader, const struct loss *loss)
{
	if (may_report(reader))
		diag_damage(reader->reading->diag, "%s: made from a damaged input: %s",
			    reader->source->path, loss->text);
	return 0;
}

static int read_item(struct data_reader *reader, const struct record_header *header, u64 start)
{
	const struct record_kind *kind = &record_kinds[header->type];
	struct record_codec record = { .twin = NO_INDEX,
				       .pool = &reader->reading->capture->pool,
				       .indices = &reader->indices };
	u64 fields = start + RECORD_HEADER_SIZE;
	union any_item item;
	struct source *payload = record_source(kind, &item);
	int err = read_scratch(reader, fields, header->fields_size);

	if (err)
		return err;
	memset(&item, 0, sizeof(item));
	if (payload)
		*payload = payload_source(reader->source, fields + header->fields_size,
					  header->payload_size);
	record.codec = codec_reading(reader->scratch.bytes, header->fields_size);
	if (source_checksum(reader->scratch.bytes, header->fields_size) == header->fields_sum)
		kind->fields(&record, &item);
	else
		record.fault = "it does not match its checksum";
	if (record.twin != NO_INDEX)
		share_payload(reader, &record, &item.object);

	if (record.no_memory)
		return diag_no_memory(reader->reading->diag);
	if (!record.fault && !record.orphan)
		return header->type == RECORD_LOSS ? report_inherited(reader, &item.loss)
						   : append_item(reader, header, &item);
	if (!record.fault && !reader->orphans++)
		reader->first_orphan = start;
	if (record.fault && may_report(reader))
		report_bad_data(reader->reading->diag, reader->source, start,
				"left out a %s record: %s", kind->name, record.fault);
	return header->type == RECORD_ORIGIN ? replace_lost_origin(reader, header->index) : 0;
}

static bool record_fits(const struct record_header *header, u64 left, u64 *size)
{
	*size = RECORD_HEADER_SIZE + (u64)header->fields_size + header->payload_size +
		payload_sums_size(header->payload_size);
	return header->payload_size <= left && *size <= left;
}

static int read_record(struct data_reader *reader)
{
	u64 start = reader->at, left = reader->source->size - start, size;
	struct record_header header;
	u8 bytes[RECORD_HEADER_SIZE];
	int err;

	reader->cut = left < sizeof(bytes);
	if (reader->cut)
		return 0;
	err = source_read(&reader->file, start, bytes, sizeof(bytes), reader->reading->diag);
	if (err)
		return err;
	if (!record_header_get(bytes, &header, start))
		return skip_damage(reader)
			       ?: start == DATA_HEADER_SIZE ? replace_lost_origin(reader, 0)
							    : 0;
	reader->cut = !record_fits(&header, left, &size);
	if (reader->cut)
		return 0;
	reader->at += size;
	if (header.type == RECORD_END)
		reader->ended = true;
	else if (header.type >= RECORD_TYPE_COUNT || header.fields_size > RECORD_FIELDS_MAX)
		reader->unknown++;
	else
		return read_item(reader, &header, start);
	return 0;
}

static int report_losses(const struct data_reader *reader)
{
	const struct source *source = reader->source;
	struct diag *diag = reader->reading->diag;

	if (reader->faults > FAULTS_SHOWN)
		diag_damage(diag, "%s: %s more records are damaged", source->path,
			    count_text(reader->faults - FAULTS_SHOWN).text);
	if (reader->orphans)
		report_bad_data(diag, source, reader->first_orphan,
				"left out %s record%s that depended on a lost one",
				count_text(reader->orphans).text, plural(reader->orphans));
	if (reader->unknown)
		diag_warn(diag, "%s: skipped %s record%s that only a newer sqtrace can read",
			  source->path, count_text(reader->unknown).text, plural(reader->unknown));
	if (!reader->ended && !reader->items)
		return bad_data(diag, source, reader->at, "cut short before its first record");
	if (!reader->ended)
		report_bad_data(diag, source, reader->at,
				"cut short: the recorder was killed or is still running, "
				"the disk was full, or this is a partial copy");
	else if (reader->at < source->size)
		report_bad_data(diag, source, reader->at, "%s bytes follow the end of the capture",
				count_text(source->size - reader->at).text);
	return 0;
}

int data_read(struct reading *reading, const struct source *source)
{
	struct data_reader reader = { .reading = reading, .source = source };
	int err = source_open(&reader.file, source, reading->diag) ?: read_file_header(&reader);

	while (!err && !reader.ended && !reader.cut)
		err = read_record(&reader);
	if (!err)
		err = report_losses(&reader);
	else if (reader.items)
		err = diag_contain(reading->diag, err);
	source_close(&reader.file);
	buffer_free(&reader.scratch);
	map_free(&reader.indices);
	return err;
}
