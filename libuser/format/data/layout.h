/* SPDX-License-Identifier: MIT */
/* The layout of sqtrace.data: see docs/internals/formats.md. Released numbers never change. */
#ifndef FORMAT_DATA_LAYOUT_H
#define FORMAT_DATA_LAYOUT_H

#include "base/map.h"
#include "format/codec.h"
#include "format/reader.h"

/* The file starts with this, its version, and the version's complement. */
#define DATA_MAGIC "SQTRACE"
#define DATA_VERSION 1U
#define DATA_HEADER_SIZE 16

#define RECORD_TAG "SQRC"
#define RECORD_HEADER_SIZE 40
#define RECORD_FIELDS_MAX MIB(16)

/* A record refers only to earlier records, of its own type or an earlier one. */
enum record_type {
	RECORD_END,
	RECORD_ORIGIN,
	RECORD_DEVICE,
	RECORD_PROCESS,
	RECORD_PASID_OWNER,
	RECORD_OBJECT,
	RECORD_LOAD,
	RECORD_PIPELINE,
	RECORD_WINDOW,
	RECORD_STREAM,
	RECORD_SNAPSHOT,
	RECORD_SAMPLE_SET,
	RECORD_COUNTER_SET,
	RECORD_DERIVED_SET,
	RECORD_QUEUE,
	RECORD_QUEUE_EVENT,
	RECORD_LOSS,
	RECORD_SOURCE_COPY,
	RECORD_NAME,
	RECORD_FRAME,
	RECORD_LAUNCH_SET,
	RECORD_TYPE_COUNT,
};

/* Starts a record. After it come the fields, the payload, and the payload's block checksums. */
struct record_header {
	u32 type;
	u32 index; /* among those of its type, so that a lost record shifts no other */
	u32 fields_size;
	u64 payload_size;
	u64 fields_sum;
};

/* A header's checksum covers its @offset, so a copy inside some payload never passes for one. */
void record_header_put(u8 to[RECORD_HEADER_SIZE], const struct record_header *header, u64 offset);
bool record_header_get(const u8 from[RECORD_HEADER_SIZE], struct record_header *header, u64 offset);

static inline u64 payload_sums_size(u64 payload_size)
{
	return DIV_ROUND_UP(payload_size, SOURCE_BLOCK_SIZE) * sizeof(u64);
}

/* The state of reading or writing one record's fields. */
struct record_codec {
	struct codec codec;
	u32 twin; /* the earlier code object whose payload is this one's too, or NO_INDEX */

	/* For reading only. */
	struct pool *pool;
	const struct map *indices; /* from type and index in the file, to index in the capture */
	const char *fault;	   /* why the record cannot be used */
	bool orphan;		   /* it refers to a record that was lost */
	bool no_memory;
};

/* A capture's list of any kind of item. */
struct item_list {
	void *items;
	u32 count;
	u32 capacity;
};

struct record_kind {
	const char *name;
	size_t list_offset; /* in struct capture */
	size_t item_size;
	size_t source_offset; /* in the item; 0 if it has no payload */
	void (*fields)(struct record_codec *record, void *item);
};

/* Room for an item of any kind. Those not listed are smaller. */
union any_item {
	struct origin origin;
	struct device device;
	struct code_object object;
	struct window window;
	struct stream stream;
	struct sample_set sample_set;
	struct counter_set counter_set;
	struct derived_set derived_set;
	struct loss loss;
};

/* Indexed by type. The row of RECORD_END is empty. */
extern const struct record_kind record_kinds[RECORD_TYPE_COUNT];

static inline struct item_list record_list(const struct capture *capture,
					   const struct record_kind *kind)
{
	struct item_list list;

	memcpy(&list, (const char *)capture + kind->list_offset, sizeof(list));
	return list;
}

static inline struct source *record_source(const struct record_kind *kind, void *item)
{
	return kind->source_offset ? (struct source *)((char *)item + kind->source_offset) : NULL;
}

/* The payload of @size bytes at @offset in @file. */
struct source payload_source(const struct source *file, u64 offset, u64 size);

bool data_detect(const u8 *head, size_t size);
int data_read(struct reading *reading, const struct source *source);

#endif
