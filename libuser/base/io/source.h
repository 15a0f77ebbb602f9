/* SPDX-License-Identifier: MIT */
/*
 * A source says where some bytes are: in memory, or in a range of a file, perhaps compressed.
 * It owns nothing and holds no descriptor, so a capture can have any number of them. Files are
 * read with pread(), never mapped: one that shrinks is an error and not a signal.
 */
#ifndef BASE_IO_SOURCE_H
#define BASE_IO_SOURCE_H

#include <sys/types.h>

#include "base/diag.h"
#include "base/hash.h"

struct source {
	const char *path; /* the file; with @memory or @spill, only a name for messages */
	const u8 *memory; /* if set, stands in for the file's contents */
	const int *spill; /* if set, the contents lie in this open file, from @spill_start */
	u64 spill_start;
	u64 offset;    /* where the bytes, or their zstd frame, start in the file */
	u64 size;      /* after decompression */
	u64 zstd_size; /* size of the frame; 0 if not compressed */
	u64 zstd_skip; /* bytes of the frame's content that come before ours */
	/* Unless empty, a range of the file around ours that has a checksum for each block. */
	u64 checked_offset, checked_size;
};

/* A checked range is followed by the little-endian checksums of its blocks. */
#define SOURCE_BLOCK_SIZE ((size_t)KIB(64))

static inline u64 source_checksum(const void *bytes, size_t size)
{
	return hash_bytes(bytes, size).low;
}

/* The bytes that it occupies in its file. */
static inline u64 source_stored_size(const struct source *source)
{
	return source->zstd_size ?: source->size;
}

/* Describes the whole of a regular file. @path must outlive the source. */
int source_from_file(struct source *source, const char *path, struct diag *diag);

static inline struct source source_from_memory(const char *name, const void *bytes, size_t size)
{
	return (struct source){ .path = name,
				.memory = size ? bytes : (const u8 *)"",
				.size = size };
}

/* A part of @source, cut short where it would pass the end. */
struct source source_slice(const struct source *source, u64 offset, u64 size);

/* Where byte @offset of @source lies in its file, for messages; if compressed, the frame's start. */
static inline u64 source_file_offset(const struct source *source, u64 offset)
{
	return source->offset + (source->zstd_size ? 0 : offset);
}

__cold __printf(4, 5) void describe_bad_data(struct diag *diag, const struct source *source,
					     u64 offset, const char *format, ...);

/* Sets "file: offset N: cause" as the reason, for @offset in @source, and gives -EBADMSG. */
#define bad_data(diag, source, offset, ...) \
	(describe_bad_data(diag, source, offset, __VA_ARGS__), -EBADMSG)

/* Reports the same message as damage and goes on, where only a part of the input is lost. */
#define report_bad_data(diag, ...) ((void)diag_contain(diag, bad_data(diag, __VA_ARGS__)))

/* An open source. Belongs to one thread. */
struct source_reader {
	struct source source;
	int fd;
	struct inflater *inflater;
	u8 *block;	  /* the checked block that was last read in part */
	u64 block_offset; /* in the checked range; UINT64_MAX if none */
};

int source_open(struct source_reader *reader, const struct source *source, struct diag *diag);
void source_close(struct source_reader *reader);

/*
 * Reads exactly @size bytes. Going backwards in a compressed source starts it again, so read
 * those in order.
 */
int source_read(struct source_reader *reader, u64 offset, void *to, size_t size, struct diag *diag);

/* source_read() for a source that is not open. */
int source_peek(const struct source *source, u64 offset, void *to, size_t size, struct diag *diag);

/* Whether the characters of @magic lie at @offset. */
#define MAGIC_SIZE_MAX 32
bool source_has_magic(const struct source *source, u64 offset, const char *magic);

/* More than @limit bytes is -EFBIG. */
int source_check_size(const struct source *source, u64 limit, struct diag *diag);

/* Reads all of it, up to @limit, into memory that the caller frees. A NUL follows the bytes. */
int source_load(const struct source *source, u64 limit, u8 **bytes, struct diag *diag);

/* Passes all of it to @consume in pieces, and stops if that gives anything but 0. */
typedef int source_consumer(void *context, const u8 *bytes, size_t size);
int source_for_each_piece(const struct source *source, source_consumer *consume, void *context,
			  struct diag *diag);

/* Reads all of it, if it has checksums or is compressed, to learn whether it is intact. */
int source_verify(const struct source *source, struct diag *diag);

int source_hash(const struct source *source, struct hash *hash, struct diag *diag);

#endif
