// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/io/source.h"
#include "base/progress.h"

#define PIECE_SIZE ((size_t)KIB(128))
/* A frame names the memory it needs. 32 MiB covers every level that zstd offers by default. */
#define ZSTD_WINDOW_LOG_LIMIT 25

struct inflater {
	ZSTD_DStream *stream;
	ZSTD_inBuffer input;
	u64 consumed; /* compressed bytes read so far */
	u64 produced;
	u8 packed[PIECE_SIZE];
	u8 skipped[PIECE_SIZE];
};

/* O_NONBLOCK, because opening a FIFO would otherwise wait for a writer. */
static int open_regular(const char *path, u64 *size, struct diag *diag)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return diag_errno(diag, "%s", path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		return diag_fail(diag, EINVAL, "%s: not a regular file", path);
	}
	*size = (u64)status.st_size;
	return fd;
}

int source_from_file(struct source *source, const char *path, struct diag *diag)
{
	u64 size;
	int fd = open_regular(path, &size, diag);

	if (fd < 0)
		return fd;
	close(fd);
	*source = (struct source){ .path = path, .size = size };
	return 0;
}

struct source source_slice(const struct source *source, u64 offset, u64 size)
{
	struct source slice = *source;

	offset = min(offset, source->size);
	slice.size = min(size, source->size - offset);
	if (source->zstd_size)
		slice.zstd_skip += offset;
	else
		slice.offset += offset;
	return slice;
}

void describe_bad_data(struct diag *diag, const struct source *source, u64 offset,
		       const char *format, ...)
{
	char cause[DIAG_TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	diag_set(diag, "%s", cause);
	diag_prefix(diag, "%s: offset %" PRIu64, source->path, source_file_offset(source, offset));
}

int source_open(struct source_reader *reader, const struct source *source, struct diag *diag)
{
	u64 file_size;

	*reader = (struct source_reader){ .source = *source, .fd = -1, .block_offset = UINT64_MAX };
	if (!source->memory && !source->spill && source->size) {
		reader->fd = open_regular(source->path, &file_size, diag);
		if (reader->fd < 0)
			return reader->fd;
	}
	if (!source->zstd_size)
		return 0;

	reader->inflater = calloc(1, sizeof(*reader->inflater));
	if (reader->inflater)
		reader->inflater->stream = ZSTD_createDStream();
	if (!reader->inflater || !reader->inflater->stream) {
		source_close(reader);
		return diag_no_memory(diag);
	}
	ZSTD_DCtx_setParameter(reader->inflater->stream, ZSTD_d_windowLogMax,
			       ZSTD_WINDOW_LOG_LIMIT);
	return 0;
}

void source_close(struct source_reader *reader)
{
	if (reader->inflater)
		ZSTD_freeDStream(reader->inflater->stream);
	free(reader->inflater);
	free(reader->block);
	if (reader->fd >= 0)
		close(reader->fd);
	reader->inflater = NULL;
	reader->block = NULL;
	reader->fd = -1;
}

static int read_file(const struct source_reader *reader, u64 offset, u8 *to, size_t size,
		     struct diag *diag)
{
	const struct source *source = &reader->source;

	if (source->memory) {
		memcpy(to, source->memory + offset, size);
		return 0;
	}
	while (size) {
		ssize_t got = pread(source->spill ? *source->spill : reader->fd, to, size,
				    (off_t)(source->spill_start + offset));

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return diag_errno(diag, "%s: offset %" PRIu64, source->path, offset);
		if (!got)
			return diag_fail(diag, EBADMSG,
					 "%s: offset %" PRIu64
					 ": the file shrank while it was being read",
					 source->path, offset);
		to += got;
		offset += (u64)got;
		size -= (size_t)got;
	}
	return 0;
}

static int read_block(const struct source_reader *reader, u64 start, u8 *to, size_t size,
		      struct diag *diag)
{
	const struct source *source = &reader->source;
	u64 sums = source->checked_offset + source->checked_size;
	u8 sum[sizeof(u64)];
	int err = read_file(reader, source->checked_offset + start, to, size, diag);

	err = err
		      ?: read_file(reader, sums + start / SOURCE_BLOCK_SIZE * sizeof(sum), sum,
				   sizeof(sum), diag);
	if (!err && source_checksum(to, size) != get_le64(sum))
		return diag_fail(diag, EBADMSG,
				 "%s: offset %" PRIu64
				 ": the next %zu bytes do not match their checksum",
				 source->path, source->checked_offset + start, size);
	return err;
}

static int keep_block(struct source_reader *reader, u64 start, size_t size, struct diag *diag)
{
	int err;

	if (reader->block_offset == start)
		return 0;
	if (!reader->block)
		reader->block = malloc(min(reader->source.checked_size, SOURCE_BLOCK_SIZE));
	if (!reader->block)
		return diag_no_memory(diag);
	err = read_block(reader, start, reader->block, size, diag);
	reader->block_offset = err ? UINT64_MAX : start;
	return err;
}

static int read_stored(struct source_reader *reader, u64 offset, u8 *to, size_t size,
		       struct diag *diag)
{
	const struct source *source = &reader->source;
	int err = 0;

	progress_count(TALLY_READ, size);
	offset += source->offset;
	if (!source->checked_size)
		return read_file(reader, offset, to, size, diag);
	for (u64 at = offset - source->checked_offset; !err && size;) {
		size_t skip = at % SOURCE_BLOCK_SIZE;
		size_t whole = min(source->checked_size - (at - skip), SOURCE_BLOCK_SIZE);
		size_t step = min(size, whole - skip);

		if (step == whole) {
			err = read_block(reader, at, to, whole, diag);
		} else {
			err = keep_block(reader, at - skip, whole, diag);
			if (!err)
				memcpy(to, reader->block + skip, step);
		}
		at += step;
		to += step;
		size -= step;
	}
	return err;
}

static int inflate_next(struct source_reader *reader, void *to, size_t size, struct diag *diag)
{
	struct inflater *inflater = reader->inflater;
	ZSTD_outBuffer output = { .dst = to, .size = size };

	while (output.pos < size) {
		size_t left = min(reader->source.zstd_size - inflater->consumed, PIECE_SIZE);
		size_t before = output.pos, result;
		bool drained = inflater->input.pos == inflater->input.size;

		if (drained && left) {
			int err = read_stored(reader, inflater->consumed, inflater->packed, left,
					      diag);

			if (err)
				return err;
			inflater->input = (ZSTD_inBuffer){ .src = inflater->packed, .size = left };
			inflater->consumed += left;
		}
		result = ZSTD_decompressStream(inflater->stream, &output, &inflater->input);
		inflater->produced += output.pos - before;
		if (ZSTD_isError(result))
			return bad_data(diag, &reader->source, 0, "bad zstd data: %s",
					ZSTD_getErrorName(result));
		if (drained && !left && output.pos == before)
			return bad_data(diag, &reader->source, 0,
					"bad zstd data: it holds less than its stated size");
	}
	return 0;
}

static int read_compressed(struct source_reader *reader, u64 offset, void *to, size_t size,
			   struct diag *diag)
{
	struct inflater *inflater = reader->inflater;
	int err = 0;

	offset += reader->source.zstd_skip;
	if (offset < inflater->produced) {
		ZSTD_DCtx_reset(inflater->stream, ZSTD_reset_session_only);
		inflater->input = (ZSTD_inBuffer){ 0 };
		inflater->consumed = 0;
		inflater->produced = 0;
	}
	while (!err && inflater->produced < offset)
		err = inflate_next(reader, inflater->skipped,
				   min(offset - inflater->produced, PIECE_SIZE), diag);
	return err ?: inflate_next(reader, to, size, diag);
}

int source_read(struct source_reader *reader, u64 offset, void *to, size_t size, struct diag *diag)
{
	const struct source *source = &reader->source;

	if (!range_fits(offset, size, source->size))
		return bad_data(diag, source, offset,
				"cut short: %zu bytes needed, %" PRIu64 " left", size,
				source->size - min(offset, source->size));
	if (!size)
		return 0;
	if (reader->inflater)
		return read_compressed(reader, offset, to, size, diag);
	return read_stored(reader, offset, to, size, diag);
}

int source_peek(const struct source *source, u64 offset, void *to, size_t size, struct diag *diag)
{
	struct source_reader reader;
	int err = source_open(&reader, source, diag);

	if (err)
		return err;
	err = source_read(&reader, offset, to, size, diag);
	source_close(&reader);
	return err;
}

bool source_has_magic(const struct source *source, u64 offset, const char *magic)
{
	char bytes[MAGIC_SIZE_MAX];

	return !source_peek(source, offset, bytes, strlen(magic), &(struct diag){ 0 }) &&
	       !memcmp(bytes, magic, strlen(magic));
}

int source_check_size(const struct source *source, u64 limit, struct diag *diag)
{
	if (source->size <= limit)
		return 0;
	return diag_fail(diag, EFBIG,
			 "%s: offset %" PRIu64 ": %" PRIu64 " bytes is over the limit of %" PRIu64,
			 source->path, source->offset, source->size, limit);
}

int source_load(const struct source *source, u64 limit, u8 **bytes, struct diag *diag)
{
	int err = source_check_size(source, limit, diag);

	*bytes = NULL;
	if (err)
		return err;
	*bytes = malloc(source->size + 1);
	if (!*bytes)
		return diag_no_memory(diag);
	(*bytes)[source->size] = 0;
	err = source_peek(source, 0, *bytes, source->size, diag);
	if (err) {
		free(*bytes);
		*bytes = NULL;
	}
	return err;
}

int source_for_each_piece(const struct source *source, source_consumer *consume, void *context,
			  struct diag *diag)
{
	struct source_reader reader;
	u8 *piece;
	int err;

	if (source->memory && !source->zstd_size && !source->checked_size)
		return consume(context, source->memory + source->offset, source->size);

	piece = malloc(min(source->size, PIECE_SIZE) + 1);
	if (!piece)
		return diag_no_memory(diag);
	err = source_open(&reader, source, diag);
	for (u64 at = 0; !err && at < source->size; at += PIECE_SIZE) {
		size_t size = min(source->size - at, PIECE_SIZE);

		err = source_read(&reader, at, piece, size, diag) ?: consume(context, piece, size);
	}
	source_close(&reader);
	free(piece);
	return err;
}

static int ignore_piece(void *context __maybe_unused, const u8 *bytes __maybe_unused,
			size_t size __maybe_unused)
{
	return 0;
}

int source_verify(const struct source *source, struct diag *diag)
{
	if (!source->checked_size && !source->zstd_size)
		return 0;
	return source_for_each_piece(source, ignore_piece, NULL, diag);
}

static int hash_piece(void *state, const u8 *bytes, size_t size)
{
	XXH3_128bits_update(state, bytes, size);
	return 0;
}

int source_hash(const struct source *source, struct hash *hash, struct diag *diag)
{
	XXH3_state_t *state = XXH3_createState();
	XXH128_hash_t digest;
	int err;

	if (!state)
		return diag_no_memory(diag);
	XXH3_128bits_reset(state);
	err = source_for_each_piece(source, hash_piece, state, diag);
	digest = XXH3_128bits_digest(state);
	*hash = (struct hash){ digest.low64, digest.high64 };
	XXH3_freeState(state);
	return err;
}
