// SPDX-License-Identifier: MIT
/*
 * Each chunk's size leads to the next, so a wrong one could hide all that follow. Most headers
 * repeat their own offset or size, though, and after any trouble the walk looks for one that does.
 */
#include "base/number.h"
#include "format/rgp/import.h"
#include "format/rgp/walk.h"

/* Enough of a chunk's start to check it against itself. */
#define HEAD_SIZE RGP_TRACE_DATA_SIZE
#define SEARCH_STEP ((size_t)KIB(4))

/* A later minor version only adds fields. Where the fields are fixed, @size is that of @minor. */
/* clang-format off */
static const struct chunk_kind {
	const char *name;
	u16 oldest_major, newest_major;
	u32 least_size;
	u16 minor;
	u32 size;
} chunk_kinds[CHUNK_DERIVED_SPM + 1] = {
	[CHUNK_CPU]               = { "CPU",         0, 0, RGP_CPU_SIZE,         0, RGP_CPU_SIZE },
	[CHUNK_ASIC]              = { "GPU",         0, 0, RGP_ASIC_SIZE_0_4,    5, RGP_ASIC_SIZE },
	[CHUNK_API]               = { "API",         0, 0, RGP_API_SIZE,         2, RGP_API_SIZE },
	[CHUNK_CALIBRATION]       = { "calibration", 0, 0, RGP_CALIBRATION_SIZE, 0, RGP_CALIBRATION_SIZE },
	[CHUNK_TRACE_DESCRIPTION] = { "description", 0, 0, RGP_DESCRIPTION_SIZE, 2, RGP_DESCRIPTION_SIZE },
	[CHUNK_TRACE_DATA]        = { "trace",       0, 1, RGP_TRACE_DATA_SIZE,  0, 0 },
	[CHUNK_CODE]              = { "code object", 0, 0, RGP_TABLE_SIZE,       0, 0 },
	[CHUNK_LOADS]             = { "load event",  1, 1, RGP_TABLE_SIZE,       0, 0 },
	[CHUNK_PIPELINES]         = { "pipeline",    0, 0, RGP_TABLE_SIZE,       0, 0 },
	[CHUNK_QUEUES]            = { "queue",       1, 1, RGP_QUEUES_SIZE,      0, 0 },
	[CHUNK_SPM]               = { "SPM",         1, 2, RGP_SPM_SIZE_1,       0, 0 },
	[CHUNK_DERIVED_SPM]       = { "derived SPM", 0, 0, RGP_DERIVED_SIZE,     0, 0 },
};
/* clang-format on */

enum trust {
	TRUST_NONE,
	TRUST_POSSIBLE, /* nothing speaks against it */
	TRUST_CERTAIN,	/* it proves to be a header, as stray bytes would not */
};

struct walk {
	struct source_reader *reader;
	const struct source *file;
	rgp_chunk_visitor *visit;
	void *context;
	struct diag *diag;
	u64 at;
	u64 unproven; /* from here on, bytes were passed over on the word of one size field */
};

static const struct chunk_kind *kind_of(const struct rgp_chunk_header *header)
{
	const struct chunk_kind *kind;

	if (header->type >= ARRAY_SIZE(chunk_kinds))
		return NULL;
	kind = &chunk_kinds[header->type];
	return kind->name ? kind : NULL;
}

static bool is_readable(const struct rgp_chunk_header *header)
{
	const struct chunk_kind *kind = kind_of(header);

	return kind && header->major >= kind->oldest_major && header->major <= kind->newest_major;
}

/* @first and @second are the words that follow the header. */
static bool proves_itself(const struct rgp_chunk_header *header, u64 offset, u64 first, u64 second)
{
	switch (header->type) {
	case CHUNK_TRACE_DATA:
		return first == offset + RGP_TRACE_DATA_SIZE;
	case CHUNK_CODE:
	case CHUNK_LOADS:
	case CHUNK_PIPELINES:
		return first == offset;
	case CHUNK_QUEUES:
		return first && first * RGP_QUEUE_SIZE == second;
	case CHUNK_SPM:
		return !first && second == RGP_SPM_SIZE;
	case CHUNK_DERIVED_SPM:
		return first == RGP_DERIVED_SIZE && !second;
	default:
		return header->minor == kind_of(header)->minor;
	}
}

static enum trust judge(const u8 head[HEAD_SIZE], u64 offset, struct rgp_chunk_header *header)
{
	struct codec codec = codec_reading(head, HEAD_SIZE);
	const struct chunk_kind *kind;
	u32 first, second;

	rgp_code_chunk_header(&codec, header);
	first = cursor_u32(&codec.in);
	second = cursor_u32(&codec.in);
	if (header->size < RGP_CHUNK_HEADER_SIZE || header->size > INT32_MAX)
		return TRUST_NONE;
	if (!is_readable(header))
		return TRUST_POSSIBLE;
	kind = kind_of(header);
	if (header->size < kind->least_size ||
	    (kind->size && header->minor == kind->minor && header->size != kind->size) ||
	    (header->type == CHUNK_TRACE_DATA && second != header->size - RGP_TRACE_DATA_SIZE))
		return TRUST_NONE;
	return proves_itself(header, offset, first, second) ? TRUST_CERTAIN : TRUST_POSSIBLE;
}

/* Goes back to the first certain header among the unproven bytes before @walk->at, if any. */
static int look_back(struct walk *walk)
{
	u64 end = min(walk->at + HEAD_SIZE - 1, walk->file->size);
	struct rgp_chunk_header header;
	u8 bytes[SEARCH_STEP + HEAD_SIZE];

	while (walk->unproven + HEAD_SIZE <= end) {
		size_t count = min(end - walk->unproven - HEAD_SIZE + 1, SEARCH_STEP);
		int err = source_read(walk->reader, walk->unproven, bytes, count + HEAD_SIZE - 1,
				      walk->diag);

		if (err)
			return err;
		for (size_t i = 0; i < count; i++, walk->unproven++) {
			if (judge(bytes + i, walk->unproven, &header) == TRUST_CERTAIN) {
				walk->at = walk->unproven;
				return 0;
			}
		}
	}
	return 0;
}

static int skip_chunk(const struct walk *walk, const struct rgp_chunk *chunk)
{
	const struct rgp_chunk_header *header = &chunk->header;
	const struct chunk_kind *kind = kind_of(header);

	if (kind)
		return bad_data(walk->diag, &chunk->source, 0,
				"skipped a %s chunk of version %u.%u, which is not known",
				kind->name, header->major, header->minor);
	if (header->type > CHUNK_LAST_OF_PAL || chunk->source.size < header->size)
		return bad_data(walk->diag, &chunk->source, 0,
				"skipped a chunk of type %u, which is not known", header->type);
	diag_note(walk->diag, "%s: offset %" PRIu64 ": a chunk of type %u is not used",
		  walk->file->path, chunk->offset, header->type);
	return 0;
}

static int visit_chunk(struct walk *walk, const struct rgp_chunk *chunk)
{
	const struct rgp_chunk_header *header = &chunk->header;
	const struct chunk_kind *kind = kind_of(header);
	int err = 0;

	walk->unproven = header->type == CHUNK_TRACE_DATA ? walk->at
							  : chunk->offset + RGP_CHUNK_HEADER_SIZE;
	if (chunk->source.size >= kind->least_size)
		err = walk->visit(walk->context, chunk);
	if (chunk->source.size == header->size || err == -ENOMEM)
		return err;
	return bad_data(walk->diag, &chunk->source, 0,
			"cut short: a %s chunk of %s bytes has only %s", kind->name,
			count_text(header->size).text, count_text(chunk->source.size).text);
}

static int step(struct walk *walk)
{
	size_t size = min(walk->file->size - walk->at, (u64)HEAD_SIZE);
	struct rgp_chunk chunk = { .offset = walk->at };
	u8 head[HEAD_SIZE] = { 0 };
	int err = source_read(walk->reader, walk->at, head, size, walk->diag);

	if (err || judge(head, walk->at, &chunk.header) == TRUST_NONE) {
		walk->at = walk->file->size;
		return err
			       ?: bad_data(walk->diag, walk->file, chunk.offset, "%s",
					   size < HEAD_SIZE ? "cut short in a chunk's header"
							    : "a chunk's header is damaged");
	}
	chunk.source = source_slice(walk->file, walk->at, chunk.header.size);
	walk->at += chunk.source.size;
	return is_readable(&chunk.header) ? visit_chunk(walk, &chunk) : skip_chunk(walk, &chunk);
}

int rgp_walk(struct source_reader *file, rgp_chunk_visitor *visit, void *context, struct diag *diag)
{
	struct walk walk = {
		.reader = file,
		.file = &file->source,
		.visit = visit,
		.context = context,
		.diag = diag,
		.at = RGP_FILE_HEADER_SIZE,
		.unproven = RGP_FILE_HEADER_SIZE,
	};
	u32 faults = 0;

	for (u32 count = 0; walk.at < walk.file->size; count++) {
		int err;

		if (faults > RGP_FAULTS_MAX || count == RGP_CHUNKS_MAX)
			return bad_data(diag, walk.file, walk.at, "gave up: too many %schunks",
					faults > RGP_FAULTS_MAX ? "bad " : "");
		err = step(&walk);
		faults += err != 0;
		if (err)
			err = diag_contain(diag, err) ?: look_back(&walk);
		if (err)
			return err;
	}
	return 0;
}
