// SPDX-License-Identifier: MIT
/* The fields of each record. New ones go at the end of their record, with 0 for "not known". */
#include <assert.h>

#include "format/data/layout.h"

#define HEADER_SUM_OFFSET (RECORD_HEADER_SIZE - sizeof(u64))
#define SERIES_SIZE 36
#define DERIVED_ITEM_SIZE_MIN 16

static u64 header_sum(const u8 *header, u64 offset)
{
	u8 copy[RECORD_HEADER_SIZE];

	memcpy(copy, header, HEADER_SUM_OFFSET);
	put_le64(copy + HEADER_SUM_OFFSET, offset);
	return source_checksum(copy, sizeof(copy));
}

void record_header_put(u8 to[RECORD_HEADER_SIZE], const struct record_header *header, u64 offset)
{
	put_le32(to, get_le32(RECORD_TAG));
	put_le32(to + 4, header->type);
	put_le32(to + 8, header->index);
	put_le32(to + 12, header->fields_size);
	put_le64(to + 16, header->payload_size);
	put_le64(to + 24, header->fields_sum);
	put_le64(to + HEADER_SUM_OFFSET, header_sum(to, offset));
}

bool record_header_get(const u8 from[RECORD_HEADER_SIZE], struct record_header *header, u64 offset)
{
	struct cursor in = cursor_over(from, RECORD_HEADER_SIZE);

	if (cursor_u32(&in) != get_le32(RECORD_TAG))
		return false;
	header->type = cursor_u32(&in);
	header->index = cursor_u32(&in);
	header->fields_size = cursor_u32(&in);
	header->payload_size = cursor_u64(&in);
	header->fields_sum = cursor_u64(&in);
	return cursor_u64(&in) == header_sum(from, offset);
}

struct source payload_source(const struct source *file, u64 offset, u64 size)
{
	struct source payload = source_slice(file, offset, size);

	payload.checked_offset = payload.offset;
	payload.checked_size = payload.size;
	return payload;
}

static bool is_reading(const struct record_codec *record)
{
	return !record->codec.out;
}

static void require(struct record_codec *record, bool holds, const char *fault)
{
	if (!holds && !record->fault)
		record->fault = fault;
}

static void field_bool(struct record_codec *record, bool *value)
{
	u8 byte = *value;

	codec_u8(&record->codec, &byte);
	*value = byte;
}

#define field(record, member)             \
	_Generic(*(member), u8            \
		 : codec_u8, u16          \
		 : codec_u16, u32         \
		 : codec_u32, u64         \
		 : codec_u64, struct hash \
		 : codec_hash)(&(record)->codec, member)

static void field_enum(struct record_codec *record, u32 *value, u32 count)
{
	field(record, value);
	require(record, *value < count, "it is of a kind that this version does not know");
}

/* Stored as one more than the index, so that 0 is none. */
static void field_optional(struct record_codec *record, u32 *index, enum record_type type)
{
	u32 stored = *index + 1;

	field(record, &stored);
	if (!is_reading(record))
		return;
	*index = stored ? map_get(record->indices, type, stored - 1) : NO_INDEX;
	record->orphan |= stored && *index == NO_INDEX;
}

static void field_index(struct record_codec *record, u32 *index, enum record_type type)
{
	field_optional(record, index, type);
	record->orphan |= *index == NO_INDEX;
}

/* A length and that many bytes. When reading, the result points into the record and has no NUL. */
static const char *field_text(struct record_codec *record, const char *text, u32 *length)
{
	*length = text ? (u32)strlen(text) : 0;
	field(record, length);
	if (!is_reading(record)) {
		buffer_add(record->codec.out, text ?: "", *length);
		return text;
	}
	text = *length ? (const char *)cursor_take(&record->codec.in, *length) : "";
	require(record, text, "a name runs past its end");
	*length = text ? *length : 0;
	return text ?: "";
}

static void field_string(struct record_codec *record, const char **string)
{
	u32 length;
	const char *text = field_text(record, *string, &length);

	if (is_reading(record)) {
		*string = length ? pool_strndup(record->pool, text, length) : "";
		record->no_memory |= !*string;
	}
}

static void field_chars(struct record_codec *record, char *chars, size_t size)
{
	u32 length;
	const char *text = field_text(record, chars, &length);

	if (is_reading(record))
		*(char *)mempcpy(chars, text, min((size_t)length, size - 1)) = '\0';
}

#define field_array_of_chars(record, chars) field_chars(record, chars, sizeof(chars))

/* The length of an array. When reading, it allocates the array, if the record can hold so many. */
static void *field_count(struct record_codec *record, const void *items, u32 *count,
			 size_t item_size, size_t stored_size)
{
	void *room;

	field(record, count);
	if (!is_reading(record))
		return (void *)items;
	require(record, *count <= record->codec.in.left / stored_size, "a list runs past its end");
	room = *count && !record->fault ? pool_alloc(record->pool, *count, item_size) : NULL;
	record->no_memory |= *count && !record->fault && !room;
	*count = room ? *count : 0;
	return room;
}

static void origin_fields(struct record_codec *record, void *item)
{
	struct origin *origin = item;
	struct host *host = &origin->host;

	field_string(record, &origin->path);
	field_string(record, &origin->format);
	field_string(record, &origin->command);
	field(record, &origin->date);
	field(record, &origin->api);
	field(record, &origin->api_major);
	field(record, &origin->api_minor);
	field(record, &origin->marker_version);
	field_array_of_chars(record, host->cpu_vendor);
	field_array_of_chars(record, host->cpu_brand);
	field(record, &host->cpu_mhz);
	field(record, &host->cpu_threads);
	field(record, &host->cpu_cores);
	field(record, &host->memory_mib);
	field(record, &host->tick_hz);
	field(record, &origin->job.rank_plus_one);
	field(record, &origin->job.id);
	field(record, &origin->job.key);
	field(record, &origin->job.recorders);
}

static void layout_fields(struct record_codec *record, struct device *device)
{
	field(record, &device->engines);
	field(record, &device->arrays_per_engine);
	field(record, &device->cus_per_array);
	require(record, device_layout_fits(device), "it has more engines or units than any GPU");
	for (u32 engine = 0; engine < DEVICE_MAX_ENGINES; engine++) {
		for (u32 array = 0; array < DEVICE_MAX_ARRAYS; array++)
			field(record, &device->cu_mask[engine][array]);
	}
}

static void device_fields(struct record_codec *record, void *item)
{
	struct device *device = item;
	const char *target = device->target ? device->target->name : "";

	field_string(record, &target);
	device->target = target ? target_by_name(target) : NULL;
	require(record, device->target, "its GPU is not one that this version knows");
	field_bool(record, &device->target_is_guess);
	field_bool(record, &device->facts_are_typical);
	field_bool(record, &device->integrated);
	field_array_of_chars(record, device->name);
	field_array_of_chars(record, device->host);
	field_array_of_chars(record, device->pci_address);
	field(record, &device->pci_id);
	field(record, &device->pci_revision);
	layout_fields(record, device);
	field(record, &device->hardware_contexts);
	field(record, &device->timestamp_hz);
	field(record, &device->max_shader_hz);
	field(record, &device->max_memory_hz);
	field(record, &device->vram_bytes);
	field(record, &device->vram_type);
	field(record, &device->vram_bus_bits);
	field(record, &device->vector_cache_bytes);
	field(record, &device->scalar_cache_bytes);
	field(record, &device->instruction_cache_bytes);
	field(record, &device->gl1_cache_bytes);
	field(record, &device->l2_cache_bytes);
	field(record, &device->l2_channels);
	field(record, &device->mall_bytes);
	field_bool(record, &device->target_is_unknown);
}

static void process_fields(struct record_codec *record, void *item)
{
	struct process *process = item;

	field_index(record, &process->origin, RECORD_ORIGIN);
	field(record, &process->pid);
	field_string(record, &process->command);
}

static void pasid_owner_fields(struct record_codec *record, void *item)
{
	struct pasid_owner *owner = item;

	field_index(record, &owner->device, RECORD_DEVICE);
	field(record, &owner->pasid);
	field_optional(record, &owner->process, RECORD_PROCESS);
	field(record, &owner->time);
}

static void object_fields(struct record_codec *record, void *item)
{
	struct code_object *object = item;

	field_index(record, &object->origin, RECORD_ORIGIN);
	field_optional(record, &object->process, RECORD_PROCESS);
	field(record, &object->number);
	field_string(record, &object->name);
	field(record, &object->driver_hash);
	field_optional(record, &record->twin, RECORD_OBJECT);
}

static void load_fields(struct record_codec *record, void *item)
{
	struct code_load *load = item;

	field_index(record, &load->process, RECORD_PROCESS);
	field_index(record, &load->object, RECORD_OBJECT);
	field_bool(record, &load->unload);
	field(record, &load->base_top);
	field(record, &load->base);
	load->base &= GPU_ADDRESS_MASK;
	field(record, &load->time);
}

static void pipeline_fields(struct record_codec *record, void *item)
{
	struct pipeline *pipeline = item;

	field_index(record, &pipeline->process, RECORD_PROCESS);
	field_optional(record, &pipeline->object, RECORD_OBJECT);
	field(record, &pipeline->api_hash);
	field(record, &pipeline->driver_hash);
	field_string(record, &pipeline->name);
}

static void window_fields(struct record_codec *record, void *item)
{
	struct window *window = item;

	field_index(record, &window->origin, RECORD_ORIGIN);
	field_index(record, &window->device, RECORD_DEVICE);
	field_optional(record, &window->process, RECORD_PROCESS);
	field(record, &window->number);
	field(record, &window->begin_time);
	field(record, &window->end_time);
	field(record, &window->begin_timestamp);
	field(record, &window->end_timestamp);
	field(record, &window->calibration_time);
	field(record, &window->calibration_timestamp);
	field(record, &window->shader_hz);
	field(record, &window->memory_hz);
	field_bool(record, &window->clocks_forced);
	field(record, &window->stated_insns);
	field_string(record, &window->counter_names);
	for (size_t axis = 0; axis < ARRAY_SIZE(window->groups); axis++)
		field(record, &window->groups[axis]);
}

static void engine_status_fields(struct record_codec *record, u32 *engine,
				 struct trace_status *status)
{
	field(record, engine);
	require(record, *engine < STREAM_ENGINE_LIMIT, "no GPU has such an engine");
	field(record, &status->control);
	field(record, &status->status);
	field(record, &status->status2);
	field(record, &status->write_pointer);
	field(record, &status->counter);
}

static void stream_fields(struct record_codec *record, void *item)
{
	struct stream *stream = item;

	field_index(record, &stream->window, RECORD_WINDOW);
	engine_status_fields(record, &stream->engine, &stream->status);
	field_string(record, &stream->name);
	field(record, &stream->detail_cu);
	field_enum(record, &stream->verdict, VERDICT_COUNT);
	field(record, &stream->buffer_size);
	field_enum(record, &stream->format, STREAM_FORMAT_COUNT);
}

static void snapshot_fields(struct record_codec *record, void *item)
{
	struct snapshot *snapshot = item;

	field_index(record, &snapshot->window, RECORD_WINDOW);
	engine_status_fields(record, &snapshot->engine, &snapshot->status);
	field(record, &snapshot->time);
}

static void sample_set_fields(struct record_codec *record, void *item)
{
	struct sample_set *set = item;

	field_index(record, &set->origin, RECORD_ORIGIN);
	field_index(record, &set->device, RECORD_DEVICE);
	field_optional(record, &set->process, RECORD_PROCESS);
	field_enum(record, &set->format, SAMPLE_FORMAT_COUNT);
	field(record, &set->begin_time);
	field(record, &set->end_time);
	field(record, &set->probes);
	field(record, &set->empty);
	field(record, &set->rejected);
	field(record, &set->dropped);
}

static void series_fields(struct record_codec *record, struct counter_series *series)
{
	field(record, &series->block);
	field(record, &series->instance);
	field(record, &series->event);
	field(record, &series->width);
	require(record, series->width == sizeof(u16) || series->width == sizeof(u32),
		"a counter is neither 2 nor 4 bytes wide");
	field(record, &series->offset);
	field(record, &series->high_offset);
	field(record, &series->stride);
}

static void counter_set_fields(struct record_codec *record, void *item)
{
	struct counter_set *set = item;
	struct counter_series *series;

	field_index(record, &set->window, RECORD_WINDOW);
	field(record, &set->interval);
	field_bool(record, &set->is_ring);
	field(record, &set->ring_size);
	field(record, &set->sample_count);
	field(record, &set->timestamp_offset);
	field(record, &set->timestamp_stride);
	series = field_count(record, set->series, &set->series_count, sizeof(*series), SERIES_SIZE);
	set->series = series;
	for (u32 i = 0; i < set->series_count; i++)
		series_fields(record, &series[i]);
}

static void derived_item_fields(struct record_codec *record, struct derived_item *item)
{
	u32 *children;

	field_string(record, &item->name);
	field_string(record, &item->description);
	field(record, &item->unit);
	children = field_count(record, item->children, &item->child_count, sizeof(u32),
			       sizeof(u32));
	if (is_reading(record))
		item->children = children;
	for (u32 i = 0; i < item->child_count; i++)
		field(record, &children[i]);
}

static void derived_set_fields(struct record_codec *record, void *item)
{
	struct derived_set *set = item;

	field_index(record, &set->window, RECORD_WINDOW);
	field(record, &set->interval);
	field(record, &set->sample_count);
	field(record, &set->timestamp_offset);
	field(record, &set->value_offset);
	for (u32 level = 0; level < DERIVED_LEVEL_COUNT; level++) {
		struct derived_item *items = field_count(record, set->items[level],
							 &set->counts[level], sizeof(*items),
							 DERIVED_ITEM_SIZE_MIN);

		set->items[level] = items;
		for (u32 i = 0; i < set->counts[level]; i++)
			derived_item_fields(record, &items[i]);
	}
	require(record, derived_set_fits(set), "its counters do not fit their values");
}

static void queue_fields(struct record_codec *record, void *item)
{
	struct queue *queue = item;

	field_index(record, &queue->window, RECORD_WINDOW);
	field(record, &queue->id);
	field(record, &queue->context);
	field(record, &queue->type);
	field(record, &queue->engine);
}

static void queue_event_fields(struct record_codec *record, void *item)
{
	struct queue_event *event = item;

	field_index(record, &event->queue, RECORD_QUEUE);
	field_enum(record, &event->kind, QUEUE_EVENT_KIND_COUNT);
	field(record, &event->command_buffer);
	field(record, &event->submit_index);
	field(record, &event->frame);
	field(record, &event->api_id);
	field(record, &event->time);
	field(record, &event->begin_timestamp);
	field(record, &event->end_timestamp);
}

static void loss_fields(struct record_codec *record, void *item)
{
	struct loss *loss = item;

	field_string(record, &loss->text);
}

static void source_copy_fields(struct record_codec *record, void *item)
{
	struct source_copy *copy = item;

	field_index(record, &copy->origin, RECORD_ORIGIN);
	field_string(record, &copy->path);
}

static void name_fields(struct record_codec *record, void *item)
{
	field_string(record, item);
}

static void frame_fields(struct record_codec *record, void *item)
{
	struct host_frame *frame = item;

	field_optional(record, &frame->outer, RECORD_FRAME);
	field_enum(record, &frame->kind, FRAME_KIND_COUNT);
	field_index(record, &frame->name, RECORD_NAME);
	field_index(record, &frame->file, RECORD_NAME);
	field(record, &frame->line);
}

static void field_indices(struct record_codec *record, const u32 **list, u32 *count,
			  enum record_type type)
{
	u32 *indices = field_count(record, *list, count, sizeof(u32), sizeof(u32));

	*list = indices;
	for (u32 i = 0; i < *count; i++)
		field_index(record, &indices[i], type);
}

static void launch_set_fields(struct record_codec *record, void *item)
{
	struct launch_set *set = item;

	field_index(record, &set->process, RECORD_PROCESS);
	field_index(record, &set->device, RECORD_DEVICE);
	field_indices(record, &set->names, &set->name_count, RECORD_NAME);
	field(record, &set->begin_time);
	field_indices(record, &set->frames, &set->frame_count, RECORD_FRAME);
}

#define ITEM(list) typeof(*((struct capture *)0)->list.items)
#define PLAIN(list) offsetof(struct capture, list), sizeof(ITEM(list)), 0
#define WITH_PAYLOAD(list) \
	offsetof(struct capture, list), sizeof(ITEM(list)), offsetof(ITEM(list), source)

const struct record_kind record_kinds[RECORD_TYPE_COUNT] = {
	[RECORD_ORIGIN] = { "origin", PLAIN(origins), origin_fields },
	[RECORD_DEVICE] = { "device", PLAIN(devices), device_fields },
	[RECORD_PROCESS] = { "process", PLAIN(processes), process_fields },
	[RECORD_PASID_OWNER] = { "PASID", PLAIN(pasid_owners), pasid_owner_fields },
	[RECORD_OBJECT] = { "code object", WITH_PAYLOAD(objects), object_fields },
	[RECORD_LOAD] = { "load event", PLAIN(loads), load_fields },
	[RECORD_PIPELINE] = { "pipeline", PLAIN(pipelines), pipeline_fields },
	[RECORD_WINDOW] = { "window", PLAIN(windows), window_fields },
	[RECORD_STREAM] = { "stream", WITH_PAYLOAD(streams), stream_fields },
	[RECORD_SNAPSHOT] = { "snapshot", PLAIN(snapshots), snapshot_fields },
	[RECORD_SAMPLE_SET] = { "sample", WITH_PAYLOAD(sample_sets), sample_set_fields },
	[RECORD_COUNTER_SET] = { "counter", WITH_PAYLOAD(counter_sets), counter_set_fields },
	[RECORD_DERIVED_SET] = { "derived counter", WITH_PAYLOAD(derived_sets),
				 derived_set_fields },
	[RECORD_QUEUE] = { "queue", PLAIN(queues), queue_fields },
	[RECORD_QUEUE_EVENT] = { "queue event", PLAIN(queue_events), queue_event_fields },
	[RECORD_LOSS] = { "loss", PLAIN(losses.list), loss_fields },
	[RECORD_SOURCE_COPY] = { "source file", WITH_PAYLOAD(source_copies), source_copy_fields },
	[RECORD_NAME] = { "name", PLAIN(names), name_fields },
	[RECORD_FRAME] = { "frame", PLAIN(frames), frame_fields },
	[RECORD_LAUNCH_SET] = { "launch", WITH_PAYLOAD(launch_sets), launch_set_fields },
};

static_assert(offsetof(struct capture, losses.texts) ==
		      (RECORD_TYPE_COUNT - 1) * sizeof(struct item_list),
	      "every list of a capture needs a type of record");
