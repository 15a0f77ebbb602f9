// SPDX-License-Identifier: MIT
#include "capture/counter.h"
#include "decode/spm.h"
#include "format/rgp/plan.h"

enum cache_component {
	COMPONENT_REQUESTS,
	COMPONENT_HITS,
	COMPONENT_MISSES,
	COMPONENT_COUNT,
};

/* The names are those that RGP shows for the same rates from a driver. */
static const struct {
	const char *name, *description;
} cache_texts[CACHE_ID_COUNT] = {
	[CACHE_INSTRUCTION] = { "Instruction cache hit",
				"Instruction fetches that hit, in percent" },
	[CACHE_SCALAR] = { "Scalar cache hit", "Scalar loads that hit, in percent" },
	[CACHE_L0] = { "L0 cache hit", "Requests that hit a vector L0 cache, in percent" },
	[CACHE_L1] = { "L1 cache hit", "Requests that hit a shader array's cache, in percent" },
	[CACHE_L2] = { "L2 cache hit", "Requests that hit the L2 cache, in percent" },
};

static const char *const component_names[COMPONENT_COUNT] = { "Requests", "Hits", "Misses" };

/* The chunk that starts at @start ends here. */
static void end_chunk(struct buffer *out, size_t start)
{
	if (!out->failed)
		put_le32(out->bytes + start + RGP_CHUNK_SIZE_OFFSET, (u32)(out->size - start));
}

static void put_timestamps(struct buffer *out, const struct spm_reader *reader)
{
	for (u32 i = 0; i < spm_sample_count(reader); i++)
		buffer_u64(out, spm_timestamp(reader, i));
}

static void put_raw(struct buffer *out, const struct counter_set *set,
		    const struct spm_reader *reader)
{
	u32 samples = spm_sample_count(reader);
	u64 offset = samples * sizeof(u64) + (u64)set->series_count * RGP_COUNTER_SIZE;
	size_t start = out->size;

	rgp_put_chunk_header(out, CHUNK_SPM, 0, 0);
	buffer_u32(out, 0);
	buffer_u32(out, RGP_SPM_SIZE);
	buffer_u32(out, samples);
	buffer_u32(out, set->series_count);
	buffer_u32(out, RGP_COUNTER_SIZE);
	buffer_u32(out, set->interval);
	put_timestamps(out, reader);
	for (u32 i = 0; i < set->series_count; i++) {
		buffer_u32(out, set->series[i].block);
		buffer_u32(out, set->series[i].instance);
		buffer_u32(out, set->series[i].event);
		buffer_u32(out, (u32)offset);
		buffer_u32(out, set->series[i].width);
		offset += (u64)samples * set->series[i].width;
	}
	for (u32 i = 0; i < set->series_count; i++) {
		u32 width = set->series[i].width;
		u8 *to = buffer_extend(out, (size_t)samples * width);

		for (u32 sample = 0; to && sample < samples; sample++, to += width) {
			if (width == sizeof(u32))
				put_le32(to, spm_value(reader, i, sample));
			else
				put_le16(to, (u16)spm_value(reader, i, sample));
		}
	}
	end_chunk(out, start);
}

static void put_derived_header(struct buffer *out, const struct derived_set *set)
{
	rgp_put_chunk_header(out, CHUNK_DERIVED_SPM, 0, 0);
	buffer_u32(out, RGP_DERIVED_SIZE);
	buffer_u32(out, 0);
	buffer_u32(out, set->sample_count);
	for (u32 level = 0; level < DERIVED_LEVEL_COUNT; level++)
		buffer_u32(out, set->counts[level]);
	buffer_u32(out, set->interval);
}

static void put_derived_item(struct buffer *out, enum derived_level level,
			     const struct derived_item *item)
{
	struct codec codec = codec_writing(out);
	struct rgp_derived_item head = {
		.name_offset = rgp_derived_item_size(level),
		.name_length = (u32)strlen(item->name),
		.description_length = (u32)strlen(item->description),
		.child_count = item->child_count,
		.unit = (u8)item->unit,
	};

	head.size = head.name_offset + head.name_length + head.description_length +
		    head.child_count * (u32)sizeof(u32);
	rgp_code_derived_item(&codec, level, &head);
	buffer_add(out, item->name, head.name_length);
	buffer_add(out, item->description, head.description_length);
	for (u32 i = 0; i < item->child_count; i++)
		buffer_u32(out, item->children[i]);
}

static void put_derived_items(struct buffer *out, const struct derived_set *set)
{
	for (u32 level = 0; level < DERIVED_LEVEL_COUNT; level++) {
		for (u32 i = 0; i < set->counts[level]; i++)
			put_derived_item(out, level, &set->items[level][i]);
	}
}

static int put_part(struct buffer *out, const struct source *source, u64 offset, size_t size,
		    struct diag *diag)
{
	u8 *to = buffer_extend(out, size);

	return to ? source_peek(source, offset, to, size, diag) : 0;
}

static int copy_derived(struct buffer *out, const struct derived_set *set, struct diag *diag)
{
	size_t rows = (size_t)set->counts[DERIVED_COUNTER] + set->counts[DERIVED_COMPONENT];
	size_t start = out->size, row_size = set->sample_count * sizeof(double);
	int err;

	put_derived_header(out, set);
	err = put_part(out, &set->source, set->timestamp_offset, row_size, diag);
	put_derived_items(out, set);
	err = err ?: put_part(out, &set->source, set->value_offset, rows * row_size, diag);
	end_chunk(out, start);
	if (err)
		out->size = start;
	return diag_contain(diag, err);
}

/* The hit rates that a set's counters give. */
struct rates {
	struct derived_set set;
	enum cache_id caches[CACHE_ID_COUNT];
	struct derived_item group, counters[CACHE_ID_COUNT];
	struct derived_item components[CACHE_ID_COUNT * (u32)COMPONENT_COUNT];
	u32 indices[CACHE_ID_COUNT * (u32)COMPONENT_COUNT];
};

static void describe_rates(struct rates *rates, u32 present)
{
	u32 count = 0;

	for (u32 i = 0; i < ARRAY_SIZE(rates->indices); i++) {
		rates->indices[i] = i;
		rates->components[i] = (struct derived_item){
			.name = component_names[i % COMPONENT_COUNT],
			.description = "",
			.unit = UNIT_ITEMS,
		};
	}
	for (enum cache_id cache = 0; cache < CACHE_ID_COUNT; cache++) {
		if (cache_counters(cache) & ~present)
			continue;
		rates->caches[count] = cache;
		rates->counters[count] = (struct derived_item){
			.name = cache_texts[cache].name,
			.description = cache_texts[cache].description,
			.unit = UNIT_PERCENT,
			.children = &rates->indices[(size_t)count * COMPONENT_COUNT],
			.child_count = COMPONENT_COUNT,
		};
		count++;
	}
	rates->group = (struct derived_item){ "Cache", "", 0, rates->indices, count };
	rates->set = (struct derived_set){
		.items = { &rates->group, rates->counters, rates->components },
		.counts = { 1, count, count * COMPONENT_COUNT },
	};
}

static void put_value(u8 *values, const struct derived_set *set, size_t row, u32 sample,
		      double value)
{
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	put_le64(values + (row * set->sample_count + sample) * sizeof(bits), bits);
}

static void put_rates(u8 *values, const struct rates *rates, u32 sample, const u64 *sums)
{
	const struct derived_set *set = &rates->set;

	for (size_t i = 0; i < set->counts[DERIVED_COUNTER]; i++) {
		struct cache_use use = cache_use_of(rates->caches[i], sums);
		size_t row = set->counts[DERIVED_COUNTER] + i * COMPONENT_COUNT;

		put_value(values, set, i, sample,
			  use.requests ? (double)use.hits / (double)use.requests * 100 : 0);
		put_value(values, set, row + COMPONENT_REQUESTS, sample, (double)use.requests);
		put_value(values, set, row + COMPONENT_HITS, sample, (double)use.hits);
		put_value(values, set, row + COMPONENT_MISSES, sample,
			  (double)(use.requests - use.hits));
	}
}

static int derive(struct buffer *out, const struct counter_set *set,
		  const struct spm_reader *reader, enum generation generation, struct diag *diag)
{
	u8 *ids = malloc(set->series_count + 1), *values;
	size_t start = out->size;
	struct rates rates;
	u32 present = 0;

	if (!ids)
		return diag_no_memory(diag);
	for (u32 i = 0; i < set->series_count; i++) {
		ids[i] = (u8)counter_by_event(generation, set->series[i].block,
					      set->series[i].event);
		present |= BIT(ids[i]);
	}
	describe_rates(&rates, present);
	if (!rates.group.child_count) {
		free(ids);
		diag_warn(diag, "the counters give no cache's hit rate, so they are written raw");
		put_raw(out, set, reader);
		return 0;
	}
	rates.set.sample_count = spm_sample_count(reader);
	rates.set.interval = set->interval;
	put_derived_header(out, &rates.set);
	put_timestamps(out, reader);
	put_derived_items(out, &rates.set);
	values = buffer_extend(out, sizeof(double) * rates.set.sample_count *
					    rates.group.child_count * (1 + COMPONENT_COUNT));
	for (u32 sample = 0; values && sample < rates.set.sample_count; sample++) {
		u64 sums[COUNTER_ID_COUNT + 1] = { 0 }; /* the last takes those with no name */

		for (u32 i = 0; i < set->series_count; i++)
			sums[ids[i]] += spm_value(reader, i, sample);
		put_rates(values, &rates, sample, sums);
	}
	end_chunk(out, start);
	free(ids);
	return 0;
}

static int put_set(struct buffer *out, const struct window_parts *parts,
		   const struct counter_set *set, enum rgp_spm kind, struct diag *diag)
{
	const struct capture *capture = parts->capture;
	struct spm_reader *reader;
	int err = spm_open_to_show(capture, vec_index(&capture->counter_sets, set), &reader, diag);

	if (err)
		return diag_contain(diag, err);
	if (kind == RGP_SPM_DERIVED)
		err = derive(out, set, reader,
			     window_device(capture, parts->window)->target->generation, diag);
	else
		put_raw(out, set, reader);
	spm_close(reader);
	return err;
}

int rgp_put_counters(struct buffer *out, const struct window_parts *parts, enum rgp_spm kind,
		     struct diag *diag)
{
	const struct counter_set *raw = NULL;
	const struct derived_set *derived = NULL;
	bool more = false;
	int err = 0;

	vec_for_each(set, &parts->capture->counter_sets) {
		more |= raw && set->window == parts->index;
		raw = raw ?: set->window == parts->index ? set : NULL;
	}
	vec_for_each(set, &parts->capture->derived_sets) {
		more |= derived && set->window == parts->index;
		derived = derived ?: set->window == parts->index ? set : NULL;
	}
	if (more)
		diag_warn(diag, "RGP holds one set of counters; window %" PRIu64 " keeps its first",
			  parts->window->number);
	if (derived && !raw && kind == RGP_SPM_RAW)
		diag_warn(diag, "the capture has only derived counters, so those are written");
	if (raw && !(derived && kind == RGP_SPM_DERIVED))
		err = put_set(out, parts, raw, kind, diag);
	if (!err && derived && !(raw && kind == RGP_SPM_RAW))
		err = copy_derived(out, derived, diag);
	return err;
}
