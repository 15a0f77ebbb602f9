/* SPDX-License-Identifier: MIT */
/* Where a GPU's blocks of registers lie, by the IP discovery table that amdgpu shows in sysfs. */
#ifndef RECORD_AMDGPU_DISCOVERY_H
#define RECORD_AMDGPU_DISCOVERY_H

#include <linux/sqtrace.h>

#include "capture/target.h"

struct gpu_node;

/* The fields are those of struct sqtrace_attach. All are 0 if the GPU has no such table. */
struct discovery {
	u32 pasid_table;
	u32 xcc_count; /* 0 before MI300 */
	u32 xcc_offsets[SQTRACE_MAX_XCCS];
};

struct discovery discovery_read(const struct gpu_node *node, const struct target *target);

#endif
