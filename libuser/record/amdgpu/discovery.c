// SPDX-License-Identifier: MIT
#include "record/amdgpu/discovery.h"

#include <stdio.h>

#include "record/amdgpu/gpu.h"

/* The table counts in dwords, and so do these. */
#define GFX9_GC_BASE 0x2000
#define IH_VMID_0_LUT 0
#define ATC_VMID0_PASID_MAPPING 0x3f

/* The first number in one of the files of a block's instance, or 0. */
static u32 read_number(const struct gpu_node *node, const char *block, u32 instance,
		       const char *file)
{
	char name[64], text[16];

	snprintf(name, sizeof(name), "ip_discovery/die/0/%s/%u/%s", block, instance, file);
	gpu_read_attribute(node, name, text, sizeof(text));
	return (u32)strtoul(text, NULL, 16);
}

static u32 register_offset(const struct gpu_node *node, const char *block, u32 reg)
{
	u32 base = read_number(node, block, 0, "base_addr");

	return base ? (base + reg) * (u32)sizeof(u32) : 0;
}

struct discovery discovery_read(const struct gpu_node *node, const struct target *target)
{
	struct discovery found = {};

	if (target->cdna < CDNA3) {
		found.pasid_table = register_offset(node, "OSSSYS", IH_VMID_0_LUT);
		return found;
	}
	found.pasid_table = register_offset(node, "ATHUB", ATC_VMID0_PASID_MAPPING);
	/* The table lists fused-off XCCs too, which amdgpu's numbering skips. */
	for (u32 instance = 0; instance < SQTRACE_MAX_XCCS; instance++) {
		u32 base = read_number(node, "GC", instance, "base_addr");

		if (base >= GFX9_GC_BASE && !read_number(node, "GC", instance, "harvest"))
			found.xcc_offsets[found.xcc_count++] = (base - GFX9_GC_BASE) *
							       (u32)sizeof(u32);
	}
	return found;
}
