// SPDX-License-Identifier: MIT
/* Writes sqtrace.data: all at once, or record by record while a capture grows. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/io/output.h"
#include "format/data/data.h"
#include "format/data/layout.h"
#include "format/writer.h"

/* Private, because a capture holds the code and command lines of whoever used the GPU. */
#define DATA_MODE 0600

struct stored_code {
	u32 object; /* the first with these bytes */
	u32 users;
	u64 offset;
};

struct data_writer {
	struct output output;
	struct buffer fields;
	struct buffer sums;
	u32 written[RECORD_TYPE_COUNT];
	VEC(struct stored_code) stored;
	struct map stored_by_hash;
	const char *kept_path; /* in the capture's pool */
	u8 block[SOURCE_BLOCK_SIZE];
};

static void free_writer(struct data_writer *writer)
{
	output_discard(&writer->output);
	buffer_free(&writer->fields);
	buffer_free(&writer->sums);
	vec_free(&writer->stored);
	map_free(&writer->stored_by_hash);
	free(writer);
}

static int start_file(const char *path, struct data_writer **writer, struct diag *diag)
{
	u8 header[DATA_HEADER_SIZE] = DATA_MAGIC;
	int err;

	*writer = calloc(1, sizeof(**writer));
	if (!*writer)
		return diag_no_memory(diag);
	err = output_create(&(*writer)->output, path, DATA_MODE, diag);
	if (err) {
		free(*writer);
		*writer = NULL;
		return err;
	}
	put_le32(header + sizeof(DATA_MAGIC), DATA_VERSION);
	put_le32(header + sizeof(DATA_MAGIC) + sizeof(u32), ~DATA_VERSION);
	output_write(&(*writer)->output, header, sizeof(header));
	return 0;
}

/* Renaming moves a symbolic link itself, so nothing that it points to is touched. */
static int keep_old(const char *path, struct diag *diag)
{
	char *old;
	int err = 0;

	if (!output_is_file(path))
		return 0;
	if (asprintf(&old, "%s" DATA_OLD_SUFFIX, path) < 0)
		return diag_no_memory(diag);
	if (rename(path, old) && errno != ENOENT)
		err = diag_errno(diag, "cannot keep %s as %s", path, old);
	free(old);
	return err;
}

/* The earlier file moves aside only once all that was written has reached the new one. */
static int replace_file(struct output *output, struct diag *diag)
{
	int err;

	output_flush(output);
	err = output_status(output, diag);
	if (!err && output->owns_fd)
		err = keep_old(output->name, diag);
	return output_finish(output, err, diag);
}

static int continue_in_place(struct output *output, const char *path, struct diag *diag)
{
	int fd = fcntl(output->fd, F_DUPFD_CLOEXEC, 0), err;
	u64 position = output_position(output);

	if (fd < 0)
		return diag_errno(diag, "cannot write %s", path);
	err = replace_file(output, diag) ?: output_to_fd(output, fd, path, diag);
	if (err) {
		close(fd);
		return err;
	}
	output->owns_fd = true;
	output->flushed = position;
	return 0;
}

int data_writer_create(const char *path, struct capture *capture, struct data_writer **writer,
		       struct diag *diag)
{
	int err;

	*writer = NULL;
	if (!output_is_file(path))
		return diag_fail(diag, EINVAL, "cannot record to %s: it must be a regular file",
				 path);
	err = start_file(path, writer, diag);
	if (err)
		return err;
	err = data_writer_append(*writer, capture, diag);
	err = err ?: continue_in_place(&(*writer)->output, path, diag);
	if (err) {
		free_writer(*writer);
		*writer = NULL;
	}
	return err;
}

static void write_header(struct data_writer *writer, enum record_type type, u64 payload_size)
{
	struct record_header header = {
		.type = type,
		.index = writer->written[type],
		.fields_size = (u32)writer->fields.size,
		.payload_size = payload_size,
		.fields_sum = source_checksum(writer->fields.bytes, writer->fields.size),
	};
	u8 bytes[RECORD_HEADER_SIZE];

	record_header_put(bytes, &header, output_position(&writer->output));
	output_write(&writer->output, bytes, sizeof(bytes));
	output_write(&writer->output, writer->fields.bytes, writer->fields.size);
}

/* What cannot be read is stored as zeros with wrong checksums, so that it stays damage. */
static int write_payload(struct data_writer *writer, const struct source *source, struct diag *diag)
{
	struct source_reader reader;
	int err = source_open(&reader, source, diag);

	writer->sums.size = 0;
	for (u64 at = 0; at < source->size && !writer->output.error; at += SOURCE_BLOCK_SIZE) {
		size_t size = min(source->size - at, SOURCE_BLOCK_SIZE);

		err = err ?: source_read(&reader, at, writer->block, size, diag);
		if (err)
			memset(writer->block, 0, size);
		output_write(&writer->output, writer->block, size);
		buffer_u64(&writer->sums, source_checksum(writer->block, size) + (err != 0));
	}
	source_close(&reader);
	if (writer->sums.failed)
		writer->output.error = ENOMEM;
	output_write(&writer->output, writer->sums.bytes, writer->sums.size);
	return diag_contain(diag, err);
}

/* Finds or adds the entry for these bytes, so that equal code is stored once. NULL on failure. */
static struct stored_code *find_stored(struct data_writer *writer, const struct source *source)
{
	struct diag ignored = { 0 };
	struct hash hash;
	u32 index;

	if (source_hash(source, &hash, &ignored))
		return NULL;
	index = map_get(&writer->stored_by_hash, hash.low, hash.high);
	/* For more users it is stored again, so that the file stays within its budget. */
	if (index != NO_INDEX && writer->stored.items[index].users < BUDGET_FACTOR)
		return &writer->stored.items[index];
	index = writer->stored.count;
	if (!vec_push(&writer->stored) ||
	    map_set(&writer->stored_by_hash, hash.low, hash.high, index))
		return NULL;
	vec_last(&writer->stored)->object = writer->written[RECORD_OBJECT];
	return vec_last(&writer->stored);
}

static int encode_fields(struct data_writer *writer, const struct record_kind *kind, void *item,
			 u32 twin, struct diag *diag)
{
	struct record_codec record = { .codec = codec_writing(&writer->fields), .twin = twin };

	writer->fields.size = 0;
	kind->fields(&record, item);
	if (writer->fields.failed)
		return diag_no_memory(diag);
	if (writer->fields.size > RECORD_FIELDS_MAX)
		return diag_fail(diag, EFBIG,
				 "%s: a %s record is over the limit of %" PRIu64 " bytes",
				 writer->output.name, kind->name, RECORD_FIELDS_MAX);
	return 0;
}

/* Unless @moved is NULL, it is pointed at the payload's place in the new file. */
static int write_item(struct data_writer *writer, enum record_type type, const void *item,
		      struct source *moved, struct diag *diag)
{
	const struct record_kind *kind = &record_kinds[type];
	struct source file = { .path = writer->kept_path, .size = UINT64_MAX };
	union any_item copy;
	const struct source *payload = record_source(kind, memcpy(&copy, item, kind->item_size));
	struct stored_code *stored = type == RECORD_OBJECT
					     ? find_stored(writer, &copy.object.source)
					     : NULL;
	bool shares = stored && stored->users;
	u64 start;
	int err = encode_fields(writer, kind, &copy, shares ? stored->object : NO_INDEX, diag);

	if (err)
		return err;
	write_header(writer, type, payload && !shares ? payload->size : 0);
	writer->written[type]++;
	start = shares ? stored->offset : output_position(&writer->output);
	if (stored) {
		stored->offset = start;
		stored->users++;
	}
	if (payload && !shares)
		err = write_payload(writer, payload, diag);
	err = err ?: output_status(&writer->output, diag);
	if (!err && payload && moved)
		*moved = payload_source(&file, start, payload->size);
	return err;
}

static int write_new_items(struct data_writer *writer, const struct capture *capture,
			   struct diag *diag)
{
	int err = 0;

	for (enum record_type type = RECORD_ORIGIN; type < RECORD_TYPE_COUNT; type++) {
		const struct record_kind *kind = &record_kinds[type];
		struct item_list list = record_list(capture, kind);

		while (!err && writer->written[type] < list.count) {
			void *item = (char *)list.items + writer->written[type] * kind->item_size;

			err = write_item(writer, type, item,
					 writer->kept_path ? record_source(kind, item) : NULL,
					 diag);
		}
	}
	return err;
}

int data_writer_append(struct data_writer *writer, struct capture *capture, struct diag *diag)
{
	int err;

	if (!writer->kept_path)
		writer->kept_path = pool_strdup(&capture->pool, writer->output.name);
	if (!writer->kept_path)
		return diag_no_memory(diag);
	err = write_new_items(writer, capture, diag);
	output_flush(&writer->output);
	return err ?: output_status(&writer->output, diag);
}

static void write_end(struct data_writer *writer)
{
	writer->fields.size = 0;
	write_header(writer, RECORD_END, 0);
}

int data_writer_close(struct data_writer *writer, bool complete, struct diag *diag)
{
	struct output *output = &writer->output;
	int err;

	if (complete)
		write_end(writer);
	output_flush(output);
	output->owns_fd = false;
	if (close(output->fd) && !output->error)
		output->error = errno;
	err = output_status(output, diag);
	free_writer(writer);
	return err;
}

static int refuse_old_input(const struct capture *capture, const char *path, struct diag *diag)
{
	char *old;
	int err;

	if (asprintf(&old, "%s" DATA_OLD_SUFFIX, path) < 0)
		return diag_no_memory(diag);
	err = access(path, F_OK) ? 0 : refuse_overwrite(capture, old, diag);
	free(old);
	return err;
}

int data_write(const struct capture *capture, const char *path, struct diag *diag)
{
	struct data_writer *writer;
	int err = refuse_overwrite(capture, path, diag) ?: refuse_old_input(capture, path, diag);

	err = err ?: start_file(path, &writer, diag);
	if (err)
		return err;
	err = write_new_items(writer, capture, diag);
	if (!err) {
		write_end(writer);
		err = replace_file(&writer->output, diag);
	}
	free_writer(writer);
	return err;
}
