// SPDX-License-Identifier: MIT
#include <elf.h>
#include <time.h>

#include "format/rgp/layout.h"

#define FILE_FLAG_SEMAPHORE_TIMING BIT(0)
#define INSTRUCTION_TRACE_FULL_FRAME 1
#define PROFILING_MODE_SIZE 520
#define ASIC_QUEUE_FACTS 7 /* the GPU's index, GDS, CE RAM and dedicated units */
#define CU_MASK_RESERVE 128
#define PIXEL_PACKER_MASK_SIZE 32

#define MADE_HASH_TAG UINT64_C(0x73717472) /* "sqtr" */
#define PAL_OBJECT_SIZE_MAX MIB(64)

/* MessagePack, as PAL's metadata uses it. */
#define PIPELINE_HASH_KEY "\xb7.internal_pipeline_hash\x92"
#define MSGPACK_FIXINT_MAX 0x7f
#define MSGPACK_UINT8 0xcc
#define MSGPACK_UINT64 0xcf

static void code_date(struct codec *codec, u64 *date)
{
	time_t seconds = (time_t)*date;
	struct tm tm = { 0 };
	int *const fields[] = { &tm.tm_sec,  &tm.tm_min,  &tm.tm_hour, &tm.tm_mday, &tm.tm_mon,
				&tm.tm_year, &tm.tm_wday, &tm.tm_yday, &tm.tm_isdst };

	if (codec->out && seconds)
		localtime_r(&seconds, &tm);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		codec_u32(codec, (u32 *)fields[i]);
	if (!codec->out) {
		seconds = mktime(&tm);
		*date = seconds > 0 && seconds <= UINT32_MAX ? (u64)seconds : 0;
	}
}

void rgp_code_file_header(struct codec *codec, struct rgp_file_header *header)
{
	codec_u32(codec, &header->magic);
	codec_u32(codec, &header->major);
	codec_u32(codec, &header->minor);
	codec_u32(codec, &(u32){ FILE_FLAG_SEMAPHORE_TIMING });
	codec_u32(codec, &header->first_chunk);
	code_date(codec, &header->date);
}

/* Mesa leaves garbage in the spare bytes. */
void rgp_code_chunk_header(struct codec *codec, struct rgp_chunk_header *header)
{
	codec_u8(codec, &header->type);
	codec_u8(codec, &header->index);
	codec_skip(codec, sizeof(u16));
	codec_u16(codec, &header->minor);
	codec_u16(codec, &header->major);
	codec_u32(codec, &header->size);
	codec_u32(codec, &header->padding);
}

void rgp_put_padded_header(struct buffer *out, enum rgp_chunk_type type, u32 index, u64 size,
			   u32 padding)
{
	static const struct {
		u16 major, minor;
	} versions[CHUNK_DERIVED_SPM + 1] = {
		[CHUNK_ASIC] = { 0, 5 }, [CHUNK_TRACE_DESCRIPTION] = { 0, 2 },
		[CHUNK_API] = { 0, 2 },	 [CHUNK_QUEUES] = { 1, 1 },
		[CHUNK_SPM] = { 2, 0 },	 [CHUNK_LOADS] = { 1, 0 },
	};
	struct codec codec = codec_writing(out);

	rgp_code_chunk_header(&codec, &(struct rgp_chunk_header){ .type = (u8)type,
								  .index = (u8)index,
								  .major = versions[type].major,
								  .minor = versions[type].minor,
								  .size = (u32)size,
								  .padding = padding });
}

void rgp_code_cpu(struct codec *codec, struct host *host)
{
	codec_chars(codec, host->cpu_vendor, sizeof(host->cpu_vendor) - 1);
	codec_chars(codec, host->cpu_brand, sizeof(host->cpu_brand) - 1);
	codec_skip(codec, sizeof(u64));
	codec_u64(codec, &host->tick_hz);
	codec_u32(codec, &host->cpu_mhz);
	codec_u32(codec, &host->cpu_threads);
	codec_u32(codec, &host->cpu_cores);
	codec_u32(codec, &host->memory_mib);
}

void rgp_code_asic_counts(struct codec *codec, struct rgp_asic *asic)
{
	codec_u32(codec, &asic->pci_id);
	codec_u32(codec, &asic->pci_revision);
	codec_u32(codec, &asic->vgprs_per_simd);
	codec_u32(codec, &asic->sgprs_per_simd);
	codec_u32(codec, &asic->engines);
	codec_u32(codec, &asic->cus_per_engine);
	codec_u32(codec, &asic->simds_per_cu);
	codec_u32(codec, &asic->waves_per_simd);
	codec_u32(codec, &asic->vgpr_minimum);
	codec_u32(codec, &asic->vgpr_granule);
	codec_u32(codec, &asic->sgpr_minimum);
	codec_u32(codec, &asic->sgpr_granule);
	codec_u32(codec, &asic->hardware_contexts);
	codec_u32(codec, &asic->gpu_type);
}

void rgp_code_asic_sizes(struct codec *codec, struct rgp_asic *asic)
{
	codec_u64(codec, &asic->vram_bytes);
	codec_u32(codec, &asic->vram_bus_bits);
	codec_u32(codec, &asic->l2_bytes);
	codec_u32(codec, &asic->vector_cache_bytes);
	codec_u32(codec, &asic->lds_bytes);
	codec_chars(codec, asic->name, sizeof(asic->name) - 1);
	codec_skip(codec, 2 * sizeof(float));
	codec_u32(codec, &asic->primitives_per_clock);
	codec_skip(codec, sizeof(float));
}

void rgp_code_asic_layout(struct codec *codec, struct rgp_asic *asic)
{
	codec_u32(codec, &asic->memory_operations_per_clock);
	codec_u32(codec, &asic->memory_type);
	codec_u32(codec, &asic->lds_granule);
	for (u32 engine = 0; engine < DEVICE_MAX_ENGINES; engine++) {
		for (u32 array = 0; array < DEVICE_MAX_ARRAYS; array++)
			codec_u16(codec, &asic->cu_mask[engine][array]);
	}
}

void rgp_code_asic_caches(struct codec *codec, struct rgp_asic *asic)
{
	codec_u32(codec, &asic->gl1_bytes);
	codec_u32(codec, &asic->instruction_cache_bytes);
	codec_u32(codec, &asic->scalar_cache_bytes);
	codec_u32(codec, &asic->mall_bytes);
}

void rgp_code_asic(struct codec *codec, struct rgp_asic *asic)
{
	codec_u64(codec, &asic->flags);
	codec_u64(codec, &asic->trace_shader_hz);
	codec_u64(codec, &asic->trace_memory_hz);
	rgp_code_asic_counts(codec, asic);
	codec_u32(codec, &asic->level);
	codec_skip(codec, ASIC_QUEUE_FACTS * sizeof(u32));
	rgp_code_asic_sizes(codec, asic);
	codec_u64(codec, &asic->timestamp_hz);
	codec_u64(codec, &asic->max_shader_hz);
	codec_u64(codec, &asic->max_memory_hz);
	rgp_code_asic_layout(codec, asic);
	/* Version 0.4 ends within these. */
	codec_skip(codec, CU_MASK_RESERVE + PIXEL_PACKER_MASK_SIZE);
	rgp_code_asic_caches(codec, asic);
	codec_skip(codec, sizeof(u32));
}

void rgp_code_api(struct codec *codec, struct rgp_api *api)
{
	u32 mode = INSTRUCTION_TRACE_FULL_FRAME;

	codec_u32(codec, &api->type);
	codec_u16(codec, &api->major);
	codec_u16(codec, &api->minor);
	codec_skip(codec, PROFILING_MODE_SIZE);
	codec_u32(codec, &mode);
	codec_skip(codec, sizeof(u32));
	codec_u32(codec, &api->detail_engines);
	codec_skip(codec, sizeof(u32));
	if (mode != INSTRUCTION_TRACE_FULL_FRAME)
		api->detail_engines = 0;
}

void rgp_code_description(struct codec *codec, struct rgp_description *description)
{
	codec_u32(codec, &description->engine);
	codec_u32(codec, &description->trace_version);
	codec_u32(codec, &description->marker_version);
	codec_u32(codec, &description->detail_cu);
}

void rgp_code_table(struct codec *codec, struct rgp_table *table)
{
	codec_u32(codec, &table->offset);
	codec_skip(codec, sizeof(u32));
	codec_u32(codec, &table->record_size);
	codec_u32(codec, &table->count);
}

void rgp_code_load(struct codec *codec, struct rgp_load *load)
{
	codec_u32(codec, &load->unload);
	codec_skip(codec, sizeof(u32));
	codec_u64(codec, &load->address);
	codec_hash(codec, &load->hash);
	codec_u64(codec, &load->ticks);
}

void rgp_code_pipeline(struct codec *codec, struct rgp_pipeline *pipeline)
{
	codec_u64(codec, &pipeline->api_hash);
	codec_hash(codec, &pipeline->hash);
	codec_chars(codec, pipeline->name, RGP_PIPELINE_NAME_SIZE);
}

void rgp_code_queue(struct codec *codec, struct queue *queue)
{
	codec_u64(codec, &queue->id);
	codec_u64(codec, &queue->context);
	codec_u8(codec, &queue->type);
	codec_u8(codec, &queue->engine);
	codec_skip(codec, sizeof(u16) + sizeof(u32));
}

/* In a file, @event's queue counts within the file and its time is in ticks. */
void rgp_code_queue_event(struct codec *codec, struct queue_event *event)
{
	codec_u32(codec, &event->kind);
	codec_u32(codec, &event->command_buffer);
	codec_u64(codec, &event->frame);
	codec_u32(codec, &event->queue);
	codec_u32(codec, &event->submit_index);
	codec_u64(codec, &event->api_id);
	codec_u64(codec, &event->time);
	codec_u64(codec, &event->begin_timestamp);
	codec_u64(codec, &event->end_timestamp);
}

void rgp_code_derived_item(struct codec *codec, enum derived_level level,
			   struct rgp_derived_item *item)
{
	codec_u32(codec, &item->size);
	codec_u32(codec, &item->name_offset);
	codec_u32(codec, &item->name_length);
	codec_u32(codec, &item->description_length);
	if (level != DERIVED_COMPONENT)
		codec_u32(codec, &item->child_count);
	if (level != DERIVED_GROUP) {
		codec_u8(codec, &item->unit);
		codec_skip(codec, sizeof(u32) - sizeof(u8));
	}
}

u32 rgp_derived_item_size(enum derived_level level)
{
	return (level == DERIVED_COUNTER ? 6 : 5) * sizeof(u32);
}

/* Rounds to the nearest, so that ticks of up to 1 GHz come back as they were. */
static u64 rescale(u64 value, u64 from_hz, u64 to_hz)
{
	return (u64)(((unsigned __int128)value * to_hz + from_hz / 2) / from_hz);
}

u64 rgp_ticks_to_time(const struct host *host, u64 ticks)
{
	return rescale(ticks, host->tick_hz ?: NSEC_PER_SEC, NSEC_PER_SEC);
}

u64 rgp_time_to_ticks(const struct host *host, u64 time)
{
	return rescale(time, NSEC_PER_SEC, host->tick_hz ?: NSEC_PER_SEC);
}

struct hash rgp_made_hash(u32 position, u64 number)
{
	return (struct hash){ .low = MADE_HASH_TAG << 32 | position, .high = number };
}

bool rgp_hash_is_made(struct hash hash)
{
	return hash.low >> 32 == MADE_HASH_TAG;
}

struct hash rgp_bound_hash(u64 pipeline, u64 number)
{
	return (struct hash){ .low = pipeline, .high = MADE_HASH_TAG << 32 | (u32)number };
}

u64 rgp_bound_hash_number(struct hash hash)
{
	return hash.high >> 32 == MADE_HASH_TAG ? (u32)hash.high : 0;
}

static bool take_msgpack_number(struct cursor *in, u64 *value)
{
	u8 tag = cursor_u8(in);

	*value = tag <= MSGPACK_FIXINT_MAX ? tag : 0;
	if (tag > MSGPACK_FIXINT_MAX && (tag < MSGPACK_UINT8 || tag > MSGPACK_UINT64))
		return false;
	for (u32 i = 0; tag >= MSGPACK_UINT8 && i < BIT(tag - MSGPACK_UINT8); i++)
		*value = *value << 8 | cursor_u8(in);
	return !in->overrun;
}

u8 rgp_object_abi(const struct source *object)
{
	u8 abi;

	return source_peek(object, EI_OSABI, &abi, 1, &(struct diag){ 0 }) ? ELFOSABI_NONE : abi;
}

bool rgp_object_hash(const struct source *object, struct hash *hash)
{
	const size_t key_size = strlen(PIPELINE_HASH_KEY);
	struct diag ignored = { 0 };
	u8 *bytes;
	const u8 *key;
	bool found = false;

	if (rgp_object_abi(object) != OSABI_AMDGPU_PAL ||
	    source_load(object, PAL_OBJECT_SIZE_MAX, &bytes, &ignored))
		return false;
	key = memmem(bytes, object->size, PIPELINE_HASH_KEY, key_size);
	if (key) {
		struct cursor in = cursor_over(key, object->size - (size_t)(key - bytes));

		cursor_take(&in, key_size);
		found = take_msgpack_number(&in, &hash->low) &&
			take_msgpack_number(&in, &hash->high);
	}
	free(bytes);
	return found;
}
