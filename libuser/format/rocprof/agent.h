/* SPDX-License-Identifier: MIT */
/* What rocprofv3 says of a GPU or CPU, in any of its formats. */
#ifndef FORMAT_ROCPROF_AGENT_H
#define FORMAT_ROCPROF_AGENT_H

#include "capture/device.h"

#define DESCRIPTOR_SUFFIX ".kd" /* rocprofv3 names a kernel by the symbol of its descriptor */

/* What is not known is 0 or NULL. */
struct rocprof_agent {
	u64 id;		  /* by which the file's other records name it */
	const char *name; /* a GPU's target */
	const char *product;
	u64 pci_id;
	u64 shader_mhz;
	u64 cus, engines, arrays_per_engine;
};

/* @target may be NULL, for a GPU that is not known here or that nothing describes. */
void device_from_agent(struct device *device, const struct rocprof_agent *agent,
		       const struct target *target);

#endif
