// SPDX-License-Identifier: MIT
/* The chunks are structures as PAL declares them, so the compiler and not we place their fields. */
#include "unit/captures.h"

#include <stdio.h>
#include <zstd.h>

#define GPU 0x030000
#define OTHER_GPU 0xc40000
#define RDF_HEADER_SIZE 32

struct asic_info {
	u32 gpu;
	u64 shader_hz, memory_hz, timestamp_hz, max_shader_hz, max_memory_hz;
	u32 device, revision, vgprs, sgprs, engines, cus_per_engine, simds, waves;
	u32 allocation[4], contexts, type;
	u16 major, minor, stepping;
	u32 index, ce_ram[3], dedicated_cus;
	u64 vram;
	u32 bus_bits, l2, l1, lds;
	char name[256];
	float per_clock[4];
	u32 memory_operations, memory_type, lds_granule;
	u16 cu_mask[32][2];
	u32 packers[4];
	u32 gl1, instruction_cache, scalar_cache, mall;
};

void rdf_begin(struct rdf_builder *builder)
{
	buffer_add(builder->file, "AMD_RDF ", strlen("AMD_RDF "));
	buffer_u32(builder->file, 3);
	buffer_extend(builder->file, RDF_HEADER_SIZE - builder->file->size);
}

void rdf_add(struct rdf_builder *builder, const char *name, u32 version, const void *header,
	     size_t header_size, const void *data, size_t size)
{
	struct buffer *file = builder->file, *index = &builder->index;
	size_t start, stored = size;

	memcpy(buffer_extend(index, 16), name, strnlen(name, 16));
	buffer_u32(index, builder->compress);
	buffer_u32(index, version);
	buffer_u64(index, file->size);
	buffer_u64(index, header_size);
	buffer_add(file, header, header_size);
	start = file->size;
	if (builder->compress) {
		size_t bound = ZSTD_compressBound(size);

		stored = ZSTD_compress(buffer_extend(file, bound), bound, data, size, 1);
		file->size = start + stored;
	} else {
		buffer_add(file, data, size);
	}
	buffer_u64(index, start);
	buffer_u64(index, stored);
	buffer_u64(index, builder->compress ? builder->full_size ?: size : 0);
}

void rdf_end(struct rdf_builder *builder)
{
	put_le64(builder->file->bytes + 16, builder->file->size);
	put_le64(builder->file->bytes + 24, builder->index.size);
	buffer_add(builder->file, builder->index.bytes, builder->index.size);
	buffer_free(&builder->index);
}

#define add_record(builder, name, version, record) \
	rdf_add(builder, name, version, NULL, 0, &(record), sizeof(record))

static void add_source(struct rdf_builder *builder, const char *name, u32 version,
		       const void *header, size_t header_size, const struct source *source)
{
	struct diag diag = { 0 };
	u8 *bytes;

	assert_ok(source_load(source, UINT32_MAX, &bytes, &diag), &diag);
	rdf_add(builder, name, version, header, header_size, bytes, source->size);
	free(bytes);
}

/* An integrated GPU that was not traced comes first. */
static void add_devices(struct rdf_builder *builder, const struct capture *capture)
{
	const struct device *device = capture->devices.items;
	const struct window *window = capture->windows.items;
	unsigned long number = strtoul(device->target->name + strlen("gfx"), NULL, 16);
	struct asic_info other = { .gpu = OTHER_GPU, .major = 10, .minor = 3, .stepping = 6 };
	struct asic_info asic = {
		.gpu = GPU,
		.shader_hz = window->shader_hz,
		.timestamp_hz = device->timestamp_hz,
		.device = device->pci_id,
		.engines = device->engines,
		.major = (u16)((number >> 12) * 10 + (number >> 8 & 0xf)),
		.minor = number >> 4 & 0xf,
		.stepping = number & 0xf,
		.vram = device->vram_bytes,
		.memory_type = 9,
		.mall = (u32)device->mall_bytes,
	};
	struct {
		u32 type;
		u16 major, minor;
	} api = { 8, 6, 4 };
	struct {
		u32 gpu;
		u64 cpu, timestamp;
	} calibration = { GPU, window->calibration_time, window->calibration_timestamp };

	memcpy(asic.name, device->name, sizeof(asic.name));
	for (u32 i = 0; i < 2 * device->engines; i++)
		asic.cu_mask[i / 2][i % 2] = (u16)device->cu_mask[i / 2][i % 2];
	add_record(builder, "AsicInfo", 3, other);
	add_record(builder, "AsicInfo", 3, asic);
	add_record(builder, "ApiInfo", 2, api);
	add_record(builder, "ClockCalibration", 2, calibration);
	rdf_add(builder, "SystemInfo", 1, NULL, 0, "{}", 2);
}

static struct hash hash_of(const struct capture *capture, u32 object)
{
	return (struct hash){ 0x1111 + object, capture->objects.items[object].driver_hash.high };
}

/* The events and pipelines are listed backwards: only their hashes say whose they are. */
static void add_code(struct rdf_builder *builder, const struct capture *capture)
{
	struct buffer loads = { 0 }, pipelines = { 0 };

	for (u32 i = 0; i < capture->objects.count; i++) {
		struct {
			u32 gpu;
			struct hash hash;
		} header = { GPU, hash_of(capture, i) };

		add_source(builder, "CodeObject", 2, &header, sizeof(header),
			   &capture->objects.items[i].source);
	}
	for (u32 i = capture->loads.count; i--;) {
		const struct code_load *load = &capture->loads.items[i];
		struct {
			u32 gpu, type;
			u64 base;
			struct hash hash;
			u64 time;
		} event = { GPU, load->unload, load->base, hash_of(capture, load->object), 0 };

		buffer_add(&loads, &event, sizeof(event));
	}
	for (u32 i = capture->pipelines.count; i--;) {
		const struct pipeline *pipeline = &capture->pipelines.items[i];
		struct {
			u32 gpu;
			u64 api_hash;
			struct hash hash;
			char name[64];
		} record = { GPU, pipeline->api_hash, hash_of(capture, pipeline->object), "" };

		snprintf(record.name, sizeof(record.name), "%s", pipeline->name);
		buffer_add(&pipelines, &record, sizeof(record));
	}
	rdf_add(builder, "COLoadEvent", 3, &capture->loads.count, sizeof(u32), loads.bytes,
		loads.size);
	rdf_add(builder, "PsoCorrelation", 3, &capture->pipelines.count, sizeof(u32),
		pipelines.bytes, pipelines.size);
	buffer_free(&loads);
	buffer_free(&pipelines);
}

static void add_queues(struct rdf_builder *builder, const struct capture *capture)
{
	vec_for_each(queue, &capture->queues) {
		struct {
			u32 gpu;
			u64 id, context;
			u8 type, engine;
		} record = { GPU, queue->id, queue->context, queue->type, queue->engine };

		add_record(builder, "QueueInfo", 1, record);
	}
	vec_for_each(e, &capture->queue_events) {
		struct {
			u32 gpu;
			u64 queue;
			u32 kind, command_buffer;
			u64 frame;
			u32 index;
			u64 api_id, time, begin, end;
		} record = { GPU,
			     capture->queues.items[e->queue].id,
			     e->kind,
			     e->command_buffer,
			     e->frame,
			     e->submit_index,
			     e->api_id,
			     e->time,
			     e->begin_timestamp,
			     e->end_timestamp };

		add_record(builder, "QueueEvent", 1, record);
	}
}

static void add_counters(struct rdf_builder *builder, const struct counter_set *set)
{
	u32 session[] = { GPU, 0, set->interval, set->sample_count, set->series_count };
	struct source times = source_slice(&set->source, 0, set->sample_count * sizeof(u64));

	add_source(builder, "SpmSession", 2, session, sizeof(session), &times);
	for (const struct counter_series *s = set->series; s < set->series + set->series_count;
	     s++) {
		u32 header[] = { GPU, s->block, s->instance, s->event, s->width };
		struct source values = source_slice(&set->source, s->offset,
						    (u64)set->sample_count * s->width);

		add_source(builder, "SpmCounterData", 2, header, sizeof(header), &values);
	}
}

void build_rdf(struct buffer *file, const struct capture *capture, bool compress)
{
	static const u32 trace_versions[GENERATION_COUNT] = { 6, 7, 7, 11, 11, 12 };
	struct rdf_builder builder = { .file = file, .compress = compress };

	rdf_begin(&builder);
	add_devices(&builder, capture);
	add_code(&builder, capture);
	add_queues(&builder, capture);
	vec_for_each(stream, &capture->streams) {
		struct {
			u32 gpu, engine, version, specification, api, wgp;
			u64 buffer_size;
			u32 flags;
		} header = { GPU,
			     stream->engine,
			     trace_versions[stream_device(capture, stream)->target->generation],
			     1,
			     5,
			     stream->detail_cu,
			     MIB(1),
			     1 };

		if (!stream->window)
			add_source(&builder, "SqttData", 5, &header, sizeof(header),
				   &stream->source);
	}
	if (capture->counter_sets.count)
		add_counters(&builder, capture->counter_sets.items);
	rdf_end(&builder);
}
