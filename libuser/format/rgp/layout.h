/* SPDX-License-Identifier: MIT */
/* The chunks of a classic RGP file, as PAL's sqtt_file_format.h and Mesa define them. */
#ifndef FORMAT_RGP_LAYOUT_H
#define FORMAT_RGP_LAYOUT_H

#include "capture/capture.h"
#include "format/codec.h"

#define RGP_MAGIC 0x50303042
#define RGP_VERSION_MAJOR 1
#define RGP_VERSION_MINOR 6
#define RGP_OLDEST_MINOR 4 /* that RGP is known to open */
#define RGP_FILE_HEADER_SIZE 56
#define RGP_CHUNK_HEADER_SIZE 16
#define RGP_CHUNK_SIZE_OFFSET 8
#define RGP_CHUNK_PADDING_OFFSET 12
/* Sizes and offsets are signed 32-bit numbers. */
#define RGP_FILE_SIZE_MAX ((u64)INT32_MAX)

enum rgp_chunk_type {
	CHUNK_ASIC = 0,
	CHUNK_TRACE_DESCRIPTION = 1,
	CHUNK_TRACE_DATA = 2,
	CHUNK_API = 3,
	CHUNK_QUEUES = 5,
	CHUNK_CALIBRATION = 6,
	CHUNK_CPU = 7,
	CHUNK_SPM = 8,
	CHUNK_CODE = 9,
	CHUNK_LOADS = 10,
	CHUNK_PIPELINES = 11,
	CHUNK_LAST_OF_PAL = 14,
	CHUNK_DERIVED_SPM = 128,
};

/* Of whole chunks, or of what comes before their lists. */
#define RGP_ASIC_SIZE 768
#define RGP_ASIC_SIZE_0_4 720
#define RGP_API_SIZE 560
#define RGP_CPU_SIZE 112
#define RGP_CALIBRATION_SIZE 40
#define RGP_DESCRIPTION_SIZE 32
#define RGP_TRACE_DATA_SIZE 24
#define RGP_TABLE_SIZE 32
#define RGP_QUEUES_SIZE 32
#define RGP_SPM_SIZE 40
#define RGP_SPM_SIZE_1 32
#define RGP_DERIVED_SIZE 44

/* Of one record. */
#define RGP_LOAD_SIZE 40
#define RGP_PIPELINE_SIZE 88
#define RGP_QUEUE_SIZE 24
#define RGP_QUEUE_EVENT_SIZE 56
#define RGP_COUNTER_SIZE 20
#define RGP_COUNTER_SIZE_1 16
#define RGP_CODE_ALIGNMENT 4
#define RGP_OBJECT_SIZE_MIN 64 /* an ELF header */

#define RGP_PIPELINE_NAME_SIZE 64

struct rgp_file_header {
	u32 magic;
	u32 major, minor;
	u32 first_chunk;
	u64 date;
};

struct rgp_chunk_header {
	u8 type;
	u8 index;
	u16 major, minor;
	u32 size;
	u32 padding;
};

/*
 * The format has neither an end mark nor a window's number, so our files keep them in padding.
 * The CPU chunk's has this tag and the count of the chunks of counters, which come last. Behind
 * that tag, the GPU chunk's has the number, the API chunk's has the rest, and a description's
 * counts the traces from its own to the last.
 */
#define RGP_PADDING_TAG GENMASK(31, 8)
#define RGP_OUR_TAG 0x545153 /* "SQT" */
#define RGP_PADDING_COUNTER_CHUNKS GENMASK(7, 0)
#define RGP_PADDING_INCOMPLETE BIT(0) /* the input was, or lost something on the way */
#define RGP_PADDING_PLACE GENMASK(2, 1)
#define RGP_PADDING_SERIAL GENMASK(31, 3) /* one more in each file of a series */

enum rgp_place {
	RGP_PLACE_UNKNOWN,
	RGP_PLACE_FIRST,
	RGP_PLACE_LATER,
};

enum rgp_gpu_type {
	RGP_GPU_INTEGRATED = 1,
	RGP_GPU_DISCRETE,
};

struct rgp_asic {
	u64 flags;
	u64 trace_shader_hz, trace_memory_hz;
	u32 pci_id, pci_revision;
	u32 vgprs_per_simd, sgprs_per_simd;
	u32 engines, cus_per_engine, simds_per_cu, waves_per_simd;
	u32 vgpr_minimum, vgpr_granule, sgpr_minimum, sgpr_granule;
	u32 hardware_contexts;
	u32 gpu_type;
	u32 level;
	u64 vram_bytes;
	u32 vram_bus_bits;
	u32 l2_bytes, vector_cache_bytes, lds_bytes;
	char name[DEVICE_NAME_MAX + 1];
	u32 primitives_per_clock; /* a float's bits */
	u64 timestamp_hz, max_shader_hz, max_memory_hz;
	u32 memory_operations_per_clock, memory_type, lds_granule;
	u16 cu_mask[DEVICE_MAX_ENGINES][DEVICE_MAX_ARRAYS];
	u32 gl1_bytes, instruction_cache_bytes, scalar_cache_bytes, mall_bytes;
};

struct rgp_api {
	u32 type;
	u16 major, minor;
	u32 detail_engines; /* a bit for each that was traced by instruction, or 0 */
};

struct rgp_description {
	u32 engine;
	u32 trace_version;
	u32 marker_version;
	u32 detail_cu;
};

/* What starts the lists of code objects, load events and pipelines. */
struct rgp_table {
	u32 offset;	 /* of its chunk, in the file */
	u32 record_size; /* for code objects, the chunk's size */
	u32 count;
};

struct rgp_load {
	u32 unload;
	u64 address;
	struct hash hash;
	u64 ticks;
};

struct rgp_pipeline {
	u64 api_hash;
	struct hash hash;
	char name[RGP_PIPELINE_NAME_SIZE + 1];
};

/* What starts a group, counter or component of the derived SPM chunk. */
struct rgp_derived_item {
	u32 size; /* with its name, description and children, which follow in that order */
	u32 name_offset;
	u32 name_length, description_length;
	u32 child_count;
	u8 unit;
};

void rgp_code_file_header(struct codec *codec, struct rgp_file_header *header);
void rgp_code_chunk_header(struct codec *codec, struct rgp_chunk_header *header);

/* Each codes what follows its chunk's header, or one record. */
void rgp_code_cpu(struct codec *codec, struct host *host);
void rgp_code_asic(struct codec *codec, struct rgp_asic *asic);
void rgp_code_api(struct codec *codec, struct rgp_api *api);
void rgp_code_description(struct codec *codec, struct rgp_description *description);
void rgp_code_table(struct codec *codec, struct rgp_table *table);
void rgp_code_load(struct codec *codec, struct rgp_load *load);
void rgp_code_pipeline(struct codec *codec, struct rgp_pipeline *pipeline);
void rgp_code_queue(struct codec *codec, struct queue *queue);
void rgp_code_queue_event(struct codec *codec, struct queue_event *event);
void rgp_code_derived_item(struct codec *codec, enum derived_level level,
			   struct rgp_derived_item *item);
u32 rgp_derived_item_size(enum derived_level level);

/* The parts that RDF's AsicInfo chunk has in the same order. */
void rgp_code_asic_counts(struct codec *codec, struct rgp_asic *asic);
void rgp_code_asic_sizes(struct codec *codec, struct rgp_asic *asic);
void rgp_code_asic_layout(struct codec *codec, struct rgp_asic *asic);
void rgp_code_asic_caches(struct codec *codec, struct rgp_asic *asic);

/* Starts a chunk, in the version that is written. @size counts its header. */
void rgp_put_padded_header(struct buffer *out, enum rgp_chunk_type type, u32 index, u64 size,
			   u32 padding);

static inline void rgp_put_chunk_header(struct buffer *out, enum rgp_chunk_type type, u32 index,
					u64 size)
{
	rgp_put_padded_header(out, type, index, size, 0);
}

/* A file's times are in ticks of the host's clock. */
u64 rgp_ticks_to_time(const struct host *host, u64 ticks);
u64 rgp_time_to_ticks(const struct host *host, u64 time);

/*
 * RGP ties a load event to its code object by a hash, which only PAL-style objects hold. One made
 * up here holds the object's place in the file, and its number.
 */
struct hash rgp_made_hash(u32 position, u64 number);
bool rgp_hash_is_made(struct hash hash);

static inline u32 rgp_made_hash_position(struct hash hash)
{
	return (u32)hash.low;
}

static inline u64 rgp_made_hash_number(struct hash hash)
{
	return hash.high;
}

/*
 * Where a stream binds an object by a hash of its own, that must be the low half. The high half
 * then has a tag and the number. rgp_bound_hash_number() is 0 for any other hash.
 */
struct hash rgp_bound_hash(u64 pipeline, u64 number);
u64 rgp_bound_hash_number(struct hash hash);

/* Its OS ABI, which tells ROCm's objects from PAL-style ones; 0 if it cannot be read. */
u8 rgp_object_abi(const struct source *object);

/* The hash in a PAL-style object's metadata. False if it has none, or cannot be read. */
bool rgp_object_hash(const struct source *object, struct hash *hash);

#endif
