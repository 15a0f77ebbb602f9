// SPDX-License-Identifier: MIT
#include "format/rocprof/agent.h"

#include <stdio.h>

#define SHADER_MHZ_MAX 100000

/* rocprofv3 gives only the count of compute units, so they are dealt out evenly. */
static void set_layout(struct device *device, const struct rocprof_agent *agent,
		       const struct typical_device *typical)
{
	u64 engines = agent->engines ?: DEVICE_MAX_ENGINES;
	u64 arrays = agent->arrays_per_engine ?: typical->arrays_per_engine;

	if (!agent->engines && agent->cus <= (u64)typical->engines * arrays * DEVICE_MAX_CUS)
		engines = typical->engines;
	if (!agent->cus || engines > DEVICE_MAX_ENGINES || arrays > DEVICE_MAX_ARRAYS ||
	    agent->cus > engines * arrays * DEVICE_MAX_CUS)
		return;
	device->engines = (u32)engines;
	device->arrays_per_engine = (u32)arrays;
	device->cus_per_array = (u32)DIV_ROUND_UP(agent->cus, engines * arrays);
	for (u64 cu = 0; cu < agent->cus; cu++)
		device->cu_mask[cu % engines][cu / engines % arrays] |= BIT(cu / engines / arrays);
}

void device_from_agent(struct device *device, const struct rocprof_agent *agent,
		       const struct target *target)
{
	const char *name = agent->product && *agent->product ? agent->product : agent->name;
	struct device typical;

	device_set_typical(&typical, target ?: target_typical(GFX9));
	typical.target_is_guess = typical.target_is_unknown = !target;
	if (!name) {
		*device = typical;
		return;
	}
	*device = (struct device){
		.target = typical.target,
		.target_is_guess = !target,
		.target_is_unknown = !target,
		.integrated = typical.integrated,
		.pci_id = (u16)agent->pci_id,
		.hardware_contexts = typical.hardware_contexts,
		.timestamp_hz = typical.timestamp_hz,
		.max_shader_hz =
			agent->shader_mhz <= SHADER_MHZ_MAX ? agent->shader_mhz * HZ_PER_MHZ : 0,
	};
	snprintf(device->name, sizeof(device->name), "%s", name);
	set_layout(device, agent, &typical.target->typical);
}
