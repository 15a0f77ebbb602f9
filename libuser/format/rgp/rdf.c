// SPDX-License-Identifier: MIT
#include "base/budget.h"
#include "format/rgp/import.h"
#include "format/rgp/rdf.h"

#define MAGIC "AMD_RDF "
#define EARLIER_MAGIC "RTA_DATA"
#define MAGIC_SIZE 8
#define VERSION 3
#define HEADER_SIZE 32
#define ENTRY_SIZE 64

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
};

bool rdf_detect(const u8 *head, size_t size)
{
	return size >= MAGIC_SIZE &&
	       (!memcmp(head, MAGIC, MAGIC_SIZE) || !memcmp(head, EARLIER_MAGIC, MAGIC_SIZE));
}

static bool take_range(struct cursor *in, const struct source *file, struct source *range)
{
	u64 offset = cursor_u64(in), size = cursor_u64(in);

	*range = source_slice(file, offset, size);
	return range->size == size;
}

/* Gives what is wrong with the entry, or NULL. */
static const char *take_entry(const u8 *entry, const struct source *file, struct rdf_chunk *chunk)
{
	struct codec codec = codec_reading(entry, ENTRY_SIZE);
	u8 compression;
	u64 full_size;

	codec_chars(&codec, chunk->name, RDF_NAME_SIZE);
	compression = cursor_u8(&codec.in);
	codec_skip(&codec, sizeof(u32) - sizeof(compression));
	chunk->version = cursor_u32(&codec.in);
	if (!take_range(&codec.in, file, &chunk->header) ||
	    !take_range(&codec.in, file, &chunk->data))
		return "lies outside the file";
	full_size = cursor_u64(&codec.in);
	if (compression > COMPRESSION_ZSTD)
		return "is compressed in a way that is not known";
	if (compression == COMPRESSION_ZSTD && chunk->data.size) {
		chunk->data.zstd_size = chunk->data.size;
		chunk->data.size = full_size;
	}
	return NULL;
}

static int take_entries(struct rdf_index *index, const struct source *file,
			const struct source *list, const u8 *entries, struct diag *diag)
{
	/* Each chunk has the budget of its own bytes, and they share the base. */
	u64 base_left = BUDGET_BASE;
	/* Sound chunks do not overlap. The margin keeps one wrong size from costing the rest. */
	u64 unclaimed = 2 * file->size;
	u32 faults = 0;

	for (u64 at = 0; range_fits(at, ENTRY_SIZE, list->size); at += ENTRY_SIZE) {
		struct rdf_chunk chunk;
		const char *fault = take_entry(entries + at, file, &chunk);
		u64 excess =
			fault ? 0 : budget_excess(source_stored_size(&chunk.data), chunk.data.size);

		if (excess > base_left)
			fault = "would make the file expand past the limit";
		if (!fault && source_stored_size(&chunk.data) > unclaimed)
			fault = "shares its bytes with others";
		if (fault && ++faults > RGP_FAULTS_MAX)
			return bad_data(diag, list, at, "gave up: too many bad chunks");
		if (fault) {
			report_bad_data(diag, list, at, "left out the chunk \"%s\", which %s",
					chunk.name, fault);
			continue;
		}
		base_left -= excess;
		unclaimed -= source_stored_size(&chunk.data);
		if (vec_add(&index->chunks, chunk))
			return diag_no_memory(diag);
	}
	return 0;
}

int rdf_read_index(struct rdf_index *index, const struct source *file, struct diag *diag)
{
	u8 header[HEADER_SIZE], *entries;
	struct cursor in = cursor_over(header + MAGIC_SIZE, sizeof(header) - MAGIC_SIZE);
	struct source list;
	u32 version;
	int err = source_peek(file, 0, header, sizeof(header), diag);

	if (err)
		return err;
	version = cursor_u32(&in);
	if (version != VERSION)
		return bad_data(diag, file, MAGIC_SIZE, "version %u of RDF is not known", version);
	cursor_take(&in, sizeof(u32));
	if (!take_range(&in, file, &list) || list.size % ENTRY_SIZE) {
		err = bad_data(diag, &list, list.size, "the index of its chunks is cut short");
		if (list.size < ENTRY_SIZE)
			return err;
		diag_contain(diag, err);
	}
	err = source_load(&list, (u64)RDF_CHUNKS_MAX * ENTRY_SIZE, &entries, diag);
	if (err)
		return err;
	err = take_entries(index, file, &list, entries, diag);
	free(entries);
	return err;
}
