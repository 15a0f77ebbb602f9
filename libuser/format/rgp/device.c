// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "format/rgp/device.h"

#define ASIC_FLAG_PS1_EVENT_TOKENS BIT_ULL(1)
/* Ends the name of a GPU whose facts were not in its capture. */
#define TYPICAL_SUFFIX " (typical)"
#define MASK_BITS 16

/* clang-format off */
static const struct {
	u8 level;
	u8 trace_version;
	u8 sgpr_granule;
	u16 lds_granule;
	u8 primitives_per_engine;
} generations[GENERATION_COUNT] = {
	[GFX9]    = { 0x05, 0x6,  16,  512, 1 },
	[GFX10]   = { 0x07, 0x7, 108,  512, 2 },
	[GFX10_3] = { 0x09, 0x7, 108, 1024, 1 },
	[GFX11]   = { 0x0c, 0xb, 108, 1024, 1 },
	[GFX11_5] = { 0x0d, 0xb, 108, 1024, 1 },
	[GFX12]   = { 0x10, 0xc, 108, 1024, 1 },
};

/* Indexed by RDF's numbers. Older headers of libdrm lack the last of AMDGPU_VRAM_TYPE_*. */
static const struct memory_type {
	u8 rgp;
	u8 amdgpu;
	u8 operations_per_clock;
} memory_types[] = {
	{ 0x00,  0,  0 }, /* unknown */
	{ 0x01,  0,  2 }, /* DDR */
	{ 0x02,  2,  2 }, /* DDR2 */
	{ 0x03,  7,  2 }, /* DDR3 */
	{ 0x04,  8,  2 }, /* DDR4 */
	{ 0x05, 10,  4 }, /* DDR5 */
	{ 0x10,  3,  2 }, /* GDDR3 */
	{ 0x11,  4,  2 }, /* GDDR4 */
	{ 0x12,  5,  4 }, /* GDDR5 */
	{ 0x13,  9, 16 }, /* GDDR6 */
	{ 0x20,  6,  2 }, /* HBM */
	{ 0x21,  6,  2 }, /* HBM2 */
	{ 0x22,  6,  2 }, /* HBM3 */
	{ 0x30, 11,  2 }, /* LPDDR4 */
	{ 0x31, 12,  4 }, /* LPDDR5 */
};
/* clang-format on */

#define GFX9_SGPRS_PER_SIMD 800

/* AMDGPU_VRAM_TYPE_* */
enum {
	HBM = 6,
	GDDR6 = 9,
	DDR5 = 10,
	LPDDR5 = 12
};

/* Of a typical product. RGP shows these and may divide by them, so none is left at zero. */
/* clang-format off */
static const struct typical_memory {
	const char *target;
	u8 gib, type;
	u16 bus_bits, l2_kib;
} typical_memories[] = {
	{ "gfx1010",  8, GDDR6,   256, 4096 },
	{ "gfx1011",  8, HBM,    2048, 4096 },
	{ "gfx1012",  8, GDDR6,   128, 2048 },
	{ "gfx1013", 16, GDDR6,   256, 4096 },
	{ "gfx1030", 16, GDDR6,   256, 4096 },
	{ "gfx1031", 12, GDDR6,   192, 3072 },
	{ "gfx1032",  8, GDDR6,   128, 2048 },
	{ "gfx1033", 16, LPDDR5,  128, 1024 },
	{ "gfx1034",  4, GDDR6,    64, 1024 },
	{ "gfx1035", 16, LPDDR5,  128, 2048 },
	{ "gfx1036", 16, DDR5,    128,  256 },
	{ "gfx1100", 24, GDDR6,   384, 6144 },
	{ "gfx1101", 16, GDDR6,   256, 4096 },
	{ "gfx1102",  8, GDDR6,   128, 2048 },
	{ "gfx1103", 16, LPDDR5,  128, 2048 },
	{ "gfx1150", 32, LPDDR5,  128, 2048 },
	{ "gfx1151", 64, LPDDR5,  256, 2048 },
	{ "gfx1152", 16, LPDDR5,  128, 1024 },
	{ "gfx1153", 16, LPDDR5,  128, 1024 },
	{ "gfx1154", 32, LPDDR5,  128, 2048 },
	{ "gfx1170", 32, LPDDR5,  128, 2048 },
	{ "gfx1171", 32, LPDDR5,  128, 2048 },
	{ "gfx1200", 16, GDDR6,   128, 4096 },
	{ "gfx1201", 16, GDDR6,   256, 8192 },
};
/* clang-format on */

static void add_typical_memory(struct device *typical)
{
	for (size_t i = 0; i < ARRAY_SIZE(typical_memories); i++) {
		const struct typical_memory *memory = &typical_memories[i];

		if (strcmp(memory->target, typical->target->name) != 0)
			continue;
		typical->vram_bytes = GIB(memory->gib);
		typical->vram_type = memory->type;
		typical->vram_bus_bits = memory->bus_bits;
		typical->l2_cache_bytes = (u32)KIB(memory->l2_kib);
		typical->vector_cache_bytes = (u32)KIB(typical->target->generation >= GFX11 ? 32
											    : 16);
	}
}

static const struct memory_type *find_memory_type(u32 value, bool is_rgp)
{
	return array_find(type, memory_types, (is_rgp ? type->rgp : type->amdgpu) == value)
		       ?: memory_types;
}

u32 rgp_memory_type_of_rdf(u32 rdf_type)
{
	return memory_types[rdf_type < ARRAY_SIZE(memory_types) ? rdf_type : 0].rgp;
}

u32 rgp_trace_version(enum generation generation)
{
	return generations[generation].trace_version;
}

const struct target *rgp_trace_version_target(u32 version)
{
	for (enum generation generation = 0; generation < GENERATION_COUNT; generation++) {
		if (generations[generation].trace_version == version)
			return target_typical(generation);
	}
	return NULL;
}

static void describe_target(struct rgp_asic *asic, const struct target *target)
{
	bool rdna = target_is_rdna(target);
	float primitives =
		(float)(asic->engines * generations[target->generation].primitives_per_engine);

	asic->flags = ASIC_FLAG_PS1_EVENT_TOKENS;
	asic->level = generations[target->generation].level;
	asic->simds_per_cu = target_simds_per_cu(target);
	asic->waves_per_simd = target->waves_per_simd;
	asic->vgprs_per_simd = target->vgprs_per_simd;
	asic->vgpr_granule = target->vgpr_granule;
	asic->vgpr_minimum = target->vgpr_granule / (rdna ? 2U : 1U); /* that of a wave64 */
	asic->sgpr_granule = generations[target->generation].sgpr_granule;
	asic->sgpr_minimum = asic->sgpr_granule;
	asic->sgprs_per_simd = rdna ? asic->sgpr_granule * asic->waves_per_simd
				    : GFX9_SGPRS_PER_SIMD;
	asic->lds_bytes = target_lds_per_cu(target);
	asic->lds_granule = generations[target->generation].lds_granule;
	memcpy(&asic->primitives_per_clock, &primitives, sizeof(primitives));
}

static void describe_units(struct rgp_asic *asic, const struct device *device,
			   const struct device *typical)
{
	const struct device *known = device_cu_count(device) ? device : typical;

	asic->cus_per_engine = known->cus_per_array * known->arrays_per_engine;
	for (u32 engine = 0; engine < asic->engines; engine++) {
		for (u32 array = 0; array < DEVICE_MAX_ARRAYS; array++)
			asic->cu_mask[engine][array] =
				(u16)known->cu_mask[engine < known->engines ? engine : 0][array];
	}
}

void rgp_asic_from_device(struct rgp_asic *asic, const struct device *device,
			  const struct window *window, u32 engines)
{
	const struct target *target = device->target;
	const struct memory_type *memory;
	struct device typical;

	device_set_typical(&typical, target);
	add_typical_memory(&typical);
	memory = find_memory_type(device->vram_type ?: typical.vram_type, false);
	*asic = (struct rgp_asic){
		.pci_id = device->pci_id ?: typical.pci_id,
		.pci_revision = device->pci_revision,
		.engines = min(max(device->engines ?: typical.engines, engines),
			       (u32)DEVICE_MAX_ENGINES),
		.hardware_contexts = device->hardware_contexts ?: typical.hardware_contexts,
		.gpu_type = device->integrated ? RGP_GPU_INTEGRATED : RGP_GPU_DISCRETE,
		.vram_bytes = device->vram_bytes ?: typical.vram_bytes,
		.vram_bus_bits = device->vram_bus_bits ?: typical.vram_bus_bits,
		.l2_bytes = device->l2_cache_bytes ?: typical.l2_cache_bytes,
		.vector_cache_bytes = device->vector_cache_bytes ?: typical.vector_cache_bytes,
		.timestamp_hz = device->timestamp_hz ?: typical.timestamp_hz,
		.max_shader_hz = device->max_shader_hz ?: typical.max_shader_hz,
		.max_memory_hz = device->max_memory_hz ?: typical.max_memory_hz,
		.memory_operations_per_clock = memory->operations_per_clock,
		.memory_type = memory->rgp,
		.gl1_bytes = device->gl1_cache_bytes,
		.instruction_cache_bytes = device->instruction_cache_bytes,
		.scalar_cache_bytes = device->scalar_cache_bytes,
		.mall_bytes = (u32)min(device->mall_bytes, UINT32_MAX),
	};
	asic->trace_shader_hz = window->shader_hz ?: asic->max_shader_hz;
	asic->trace_memory_hz = window->memory_hz ?: asic->max_memory_hz;
	if (device->facts_are_typical)
		snprintf(asic->name, sizeof(asic->name), "%s" TYPICAL_SUFFIX,
			 device->target_is_guess ? generation_name(target->generation)
						 : target->name);
	else
		snprintf(asic->name, sizeof(asic->name), "%s", device->name);
	describe_target(asic, target);
	describe_units(asic, device, &typical);
}

static const char *typical_suffix(const struct rgp_asic *asic)
{
	return strstr(asic->name, TYPICAL_SUFFIX);
}

/* Of the targets of a generation, the one that a typical name or the PCI id stands for. */
static const struct target *exact_target(const struct rgp_asic *asic, enum generation generation)
{
	const char *suffix = typical_suffix(asic);
	const struct target *target, *found = NULL;

	for (size_t i = 0; (target = target_at(i)); i++) {
		size_t length = strlen(target->name);
		bool fits = suffix ? asic->name + length == suffix &&
					     !memcmp(asic->name, target->name, length)
				   : asic->pci_id && target->typical.pci_id == asic->pci_id;

		if (fits && target->generation == generation)
			found = target;
	}
	return found;
}

const struct target *rgp_asic_target(const struct rgp_asic *asic, bool *exact)
{
	for (enum generation generation = 0; generation < GENERATION_COUNT; generation++) {
		if (generations[generation].level == asic->level) {
			const struct target *target = exact_target(asic, generation);

			*exact = target;
			return target ?: target_typical(generation);
		}
	}
	*exact = false;
	return NULL;
}

static void read_units(struct device *device, const struct rgp_asic *asic)
{
	u32 arrays = device->target->typical.arrays_per_engine;

	device->engines = min(asic->engines, (u32)DEVICE_MAX_ENGINES);
	for (u32 engine = 0; engine < device->engines; engine++) {
		for (u32 array = 0; array < DEVICE_MAX_ARRAYS; array++) {
			u32 mask = asic->cu_mask[engine][array];

			device->cu_mask[engine][array] = mask;
			device->cus_per_array = max(device->cus_per_array,
						    (u32)__builtin_popcount(mask));
			if (mask)
				device->arrays_per_engine = max(device->arrays_per_engine,
								array + 1);
		}
	}
	if (device->cus_per_array)
		return;

	/* Early writers left the masks empty. */
	device->arrays_per_engine = arrays;
	device->cus_per_array = min(asic->cus_per_engine / arrays, (u32)MASK_BITS);
	for (u32 engine = 0; engine < device->engines; engine++) {
		for (u32 array = 0; array < arrays; array++)
			device->cu_mask[engine][array] = BIT(device->cus_per_array) - 1;
	}
}

void rgp_device_from_asic(struct device *device, const struct rgp_asic *asic,
			  const struct target *target)
{
	const char *suffix = typical_suffix(asic);
	size_t length = suffix ? (size_t)(suffix - asic->name) : strlen(asic->name);

	*device = (struct device){
		.target = target,
		.facts_are_typical = suffix,
		.integrated = asic->gpu_type == RGP_GPU_INTEGRATED,
		.pci_id = asic->pci_id,
		.pci_revision = asic->pci_revision,
		.hardware_contexts = asic->hardware_contexts,
		.timestamp_hz = asic->timestamp_hz,
		.max_shader_hz = asic->max_shader_hz,
		.max_memory_hz = asic->max_memory_hz,
		.vram_bytes = asic->vram_bytes,
		.vram_type = find_memory_type(asic->memory_type, true)->amdgpu,
		.vram_bus_bits = asic->vram_bus_bits,
		.vector_cache_bytes = asic->vector_cache_bytes,
		.scalar_cache_bytes = asic->scalar_cache_bytes,
		.instruction_cache_bytes = asic->instruction_cache_bytes,
		.gl1_cache_bytes = asic->gl1_bytes,
		.l2_cache_bytes = asic->l2_bytes,
		.mall_bytes = asic->mall_bytes,
	};
	memcpy(device->name, asic->name, min(length, sizeof(device->name) - 1));
	read_units(device, asic);
}
