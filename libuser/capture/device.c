// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "capture/device.h"

/* What every GPU in a real capture has; only early gfx9 cards are known to differ. */
#define USUAL_TIMESTAMP_HZ (100 * HZ_PER_MHZ)
#define USUAL_HARDWARE_CONTEXTS 8

void device_set_typical(struct device *device, const struct target *target)
{
	const struct typical_device *typical = &target->typical;

	*device = (struct device){
		.target = target,
		.facts_are_typical = true,
		.integrated = typical->integrated,
		.pci_id = typical->pci_id,
		.engines = typical->engines,
		.arrays_per_engine = typical->arrays_per_engine,
		.cus_per_array = typical->cus_per_array,
		.hardware_contexts = USUAL_HARDWARE_CONTEXTS,
		.timestamp_hz = USUAL_TIMESTAMP_HZ,
		.max_shader_hz = typical->shader_mhz * HZ_PER_MHZ,
		.max_memory_hz = typical->memory_mhz * HZ_PER_MHZ,
	};
	snprintf(device->name, sizeof(device->name), "%s", target->name);
	for (u32 engine = 0; engine < device->engines; engine++) {
		for (u32 array = 0; array < device->arrays_per_engine; array++)
			device->cu_mask[engine][array] = BIT(device->cus_per_array) - 1;
	}
}

bool device_layout_fits(const struct device *device)
{
	return device->engines <= DEVICE_MAX_ENGINES &&
	       device->arrays_per_engine <= DEVICE_MAX_ARRAYS &&
	       device->cus_per_array <= DEVICE_MAX_CUS;
}

const char *device_target_text(const struct device *device)
{
	if (device->target_is_unknown)
		return "unknown GPU";
	return device->target_is_guess ? generation_name(device->target->generation)
				       : device->target->name;
}

static u32 engine_cu_count(const struct device *device, u32 engine)
{
	u32 count = 0;

	for (u32 array = 0; array < DEVICE_MAX_ARRAYS; array++)
		count += (u32)__builtin_popcount(device->cu_mask[engine][array]);
	return count;
}

u32 device_cu_count(const struct device *device)
{
	u32 count = 0;

	for (u32 engine = 0; engine < DEVICE_MAX_ENGINES; engine++)
		count += engine_cu_count(device, engine);
	return count;
}

bool device_has_engine(const struct device *device, u32 engine)
{
	return engine < DEVICE_MAX_ENGINES && engine_cu_count(device, engine);
}

bool device_is_simulated(const struct device *device)
{
	return strcasestr(device->name, "simulated");
}
