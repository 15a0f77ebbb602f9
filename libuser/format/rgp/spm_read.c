// SPDX-License-Identifier: MIT
#include "format/rgp/import.h"

struct spm_header {
	u32 size; /* with the chunk's header; the counters' offsets count from its end */
	u32 samples;
	u32 counters;
	u32 counter_size;
	u32 interval;
};

static int read_spm_header(const struct source *chunk, u16 major, struct spm_header *header,
			   struct diag *diag)
{
	u8 bytes[RGP_SPM_SIZE];
	struct cursor in = cursor_over(bytes, major > 1 ? RGP_SPM_SIZE : RGP_SPM_SIZE_1);
	int err = source_peek(chunk, 0, bytes, in.left, diag);

	if (err)
		return err;
	cursor_take(&in, RGP_CHUNK_HEADER_SIZE + sizeof(u32));
	header->size = major > 1 ? cursor_u32(&in) : RGP_SPM_SIZE_1;
	header->samples = cursor_u32(&in);
	header->counters = cursor_u32(&in);
	header->counter_size = major > 1 ? cursor_u32(&in) : RGP_COUNTER_SIZE_1;
	header->interval = cursor_u32(&in);
	if (major > 1 && (header->size < RGP_SPM_SIZE || header->counter_size < RGP_COUNTER_SIZE))
		return bad_data(diag, chunk, 0,
				"an SPM chunk gives impossible sizes for its parts");
	return 0;
}

static void take_series(struct cursor in, u16 major, struct counter_series *series)
{
	series->block = cursor_u32(&in);
	series->instance = cursor_u32(&in);
	if (major > 1)
		series->event = cursor_u32(&in);
	series->offset = cursor_u32(&in);
	if (major > 1) {
		series->width = cursor_u32(&in);
	} else {
		series->event = cursor_u32(&in);
		series->width = sizeof(u16);
	}
	series->high_offset = series->offset + sizeof(u16);
	series->stride = series->width;
}

int rgp_read_spm(struct rgp_import *import, const struct source *chunk, u16 major)
{
	struct counter_set set = { .window = import->window, .timestamp_stride = sizeof(u64) };
	struct reading *reading = import->reading;
	struct counter_series *series;
	struct spm_header header;
	struct source list;
	u64 list_offset, list_size;
	u8 *bytes;
	int err = read_spm_header(chunk, major, &header, reading->diag);

	if (err)
		return err;
	set.source = source_slice(chunk, header.size, UINT64_MAX);
	set.sample_count = header.samples;
	set.interval = header.interval;
	list_offset = header.samples * sizeof(u64);
	list_size = (u64)header.counters * header.counter_size;
	if (!range_fits(list_offset, list_size, set.source.size))
		return bad_data(reading->diag, chunk, 0,
				"%u samples of %u counters do not fit their chunk", header.samples,
				header.counters);
	list = source_slice(&set.source, list_offset, list_size);
	err = source_load(&list, RGP_COUNTER_LIST_SIZE_MAX, &bytes, reading->diag);
	if (err)
		return err;
	series = pool_alloc(&reading->capture->pool, header.counters, sizeof(*series));
	for (u64 at = 0; series && at < list_size; at += header.counter_size) {
		struct counter_series *next = &series[set.series_count];

		take_series(cursor_over(bytes + at, header.counter_size), major, next);
		if ((next->width == sizeof(u16) || next->width == sizeof(u32)) &&
		    next->offset >= list_offset + list_size &&
		    range_fits(next->offset, (u64)next->width * header.samples, set.source.size))
			set.series_count++;
	}
	free(bytes);
	if (!series)
		return diag_no_memory(reading->diag);
	if (set.series_count < header.counters)
		report_bad_data(reading->diag, &list, 0,
				"left out %u of %u counters, whose values are not in their chunk",
				header.counters - set.series_count, header.counters);
	set.series = series;
	return reading_add(reading, counter_sets, set);
}

/* Neither name nor description is terminated or padded. */
static int take_derived_item(struct cursor *list, enum derived_level level,
			     struct derived_item *item, struct pool *pool)
{
	struct codec codec = { .in = *list };
	struct rgp_derived_item head = { 0 };
	const u8 *start, *name, *description, *children;
	struct cursor in;
	u32 *indices;

	rgp_code_derived_item(&codec, level, &head);
	start = cursor_take(list, head.size);
	if (!start || head.name_offset < rgp_derived_item_size(level))
		return -EBADMSG;
	in = cursor_over(start, head.size);
	cursor_take(&in, head.name_offset);
	name = cursor_take(&in, head.name_length);
	description = cursor_take(&in, head.description_length);
	children = cursor_take(&in, head.child_count * sizeof(u32));
	if (in.overrun)
		return -EBADMSG;

	item->name = pool_strndup(pool, (const char *)name, head.name_length);
	item->description = pool_strndup(pool, (const char *)description, head.description_length);
	item->unit = head.unit;
	item->child_count = head.child_count;
	item->children = indices = pool_alloc(pool, head.child_count, sizeof(u32));
	if (!item->name || !item->description || !indices)
		return -ENOMEM;
	for (u32 i = 0; i < head.child_count; i++)
		indices[i] = get_le32(children + i * sizeof(u32));
	return 0;
}

static int take_derived_items(struct cursor *list, struct derived_set *set, struct pool *pool)
{
	int err = 0;

	for (u32 level = 0; !err && level < DERIVED_LEVEL_COUNT; level++) {
		struct derived_item *items;

		if (set->counts[level] > list->left / rgp_derived_item_size(level))
			return -EBADMSG;
		set->items[level] = items = pool_alloc(pool, set->counts[level], sizeof(*items));
		if (!items)
			return -ENOMEM;
		for (u32 i = 0; !err && i < set->counts[level]; i++)
			err = take_derived_item(list, level, &items[i], pool);
	}
	return err;
}

static int read_derived_items(struct reading *reading, struct derived_set *set)
{
	u64 offset = set->timestamp_offset + set->sample_count * sizeof(u64);
	struct source list = source_slice(&set->source, offset, RGP_COUNTER_LIST_SIZE_MAX);
	struct cursor in;
	u8 *bytes;
	int err = source_load(&list, list.size, &bytes, reading->diag);

	if (err)
		return err;
	in = cursor_over(bytes, list.size);
	err = take_derived_items(&in, set, &reading->capture->pool);
	set->value_offset = offset + list.size - in.left;
	free(bytes);
	if (err == -ENOMEM)
		return diag_no_memory(reading->diag);
	if (err || !derived_set_fits(set))
		return bad_data(reading->diag, &set->source, 0,
				"%u samples of %u derived counters do not fit their chunk",
				set->sample_count, set->counts[DERIVED_COUNTER]);
	return 0;
}

int rgp_read_derived(struct rgp_import *import, const struct source *chunk)
{
	struct derived_set set = { .window = import->window, .source = *chunk };
	struct reading *reading = import->reading;
	u8 bytes[RGP_DERIVED_SIZE - RGP_CHUNK_HEADER_SIZE];
	struct cursor in = cursor_over(bytes, sizeof(bytes));
	int err = source_peek(chunk, RGP_CHUNK_HEADER_SIZE, bytes, sizeof(bytes), reading->diag);

	if (err)
		return err;
	set.timestamp_offset = cursor_u32(&in);
	cursor_take(&in, sizeof(u32));
	set.sample_count = cursor_u32(&in);
	for (u32 level = 0; level < DERIVED_LEVEL_COUNT; level++)
		set.counts[level] = cursor_u32(&in);
	set.interval = cursor_u32(&in);
	return read_derived_items(reading, &set) ?: reading_add(reading, derived_sets, set);
}
