/* SPDX-License-Identifier: MIT */
/* The GPU that a capture came from. */
#ifndef CAPTURE_DEVICE_H
#define CAPTURE_DEVICE_H

#include "capture/target.h"

#define DEVICE_MAX_ENGINES 32
#define DEVICE_MAX_ARRAYS 2
#define DEVICE_MAX_CUS 32 /* in an array */
#define DEVICE_NAME_MAX 256

/* Any number here is 0 if it is not known. */
struct device {
	const struct target *target; /* never NULL */
	bool target_is_guess;	     /* only its generation is known */
	bool target_is_unknown;	     /* not even that: @target only stands in */
	bool facts_are_typical;	     /* the fields below are a typical product's, not measured */
	bool integrated;
	char name[DEVICE_NAME_MAX];
	char host[DEVICE_NAME_MAX];
	char pci_address[sizeof("00000000:00:00.0")];
	u32 pci_id;
	u32 pci_revision;

	u32 engines; /* fused-off ones included: their masks are empty */
	u32 arrays_per_engine;
	u32 cus_per_array; /* the most that any array has */
	u32 cu_mask[DEVICE_MAX_ENGINES][DEVICE_MAX_ARRAYS];
	u32 hardware_contexts;

	u64 timestamp_hz; /* the GPU's realtime clock */
	u64 max_shader_hz;
	u64 max_memory_hz;

	u64 vram_bytes;
	u32 vram_type; /* AMDGPU_VRAM_TYPE_* */
	u32 vram_bus_bits;
	u32 vector_cache_bytes; /* L0 on RDNA */
	u32 scalar_cache_bytes;
	u32 instruction_cache_bytes;
	u32 gl1_cache_bytes;
	u32 l2_cache_bytes;
	u32 l2_channels;
	u64 mall_bytes;
};

/* Fills all of @device with the facts of a typical product. */
void device_set_typical(struct device *device, const struct target *target);

/* Whether its counts are within what @cu_mask can describe. */
bool device_layout_fits(const struct device *device);

/* As much as is known: "gfx942", "gfx9" or "unknown GPU". */
const char *device_target_text(const struct device *device);

u32 device_cu_count(const struct device *device);
bool device_has_engine(const struct device *device, u32 engine);

/* Whether its name has "simulated" in it. Every output about such a device must say so. */
bool device_is_simulated(const struct device *device);

#endif
