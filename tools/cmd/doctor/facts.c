// SPDX-License-Identifier: MIT
/* What it takes to mend a fault on a GPU that one never sees. Nothing here names its owner. */
#include <stdio.h>

#include "cmd/doctor/doctor.h"
#include "record/system.h"

/* Newer than Debian 12's libdrm. */
#define FIRMWARE_MES 0x1a

static void add_fact(struct doctor *doctor, const char *name, struct buffer *text)
{
	doctor_add(doctor, name, RESULT_INFO, NULL, "%s",
		   text->size ? (const char *)text->bytes : "not known");
	buffer_free(text);
}

static const char *separator(const struct buffer *text)
{
	return text->size ? ", " : "";
}

void doctor_describe_driver(struct doctor *doctor)
{
	static const char *const parameters[] = {
		"lockup_timeout", "gpu_recovery", "ppfeaturemask", "pg_mask", "cg_mask",
		"runpm",	  "num_kcq",	  "user_queue",	   "mes",     "sched_policy",
		"cwsr_enable",	  "vm_size",
	};
	struct buffer text = {};
	char value[64];

	/* Only AMD's own build of the driver has a version. */
	if (read_text(value, sizeof(value), "/sys/module/amdgpu/version"))
		buffer_printf(&text, "version %s", value);
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		if (read_text(value, sizeof(value), "/sys/module/amdgpu/parameters/%s",
			      parameters[i]))
			buffer_printf(&text, "%s%s=%s", separator(&text), parameters[i], value);
	}
	add_fact(doctor, "amdgpu", &text);
}

/* Leaves "" if the GPU has no such block, or no IP discovery. */
static const char *discovered(const struct gpu_node *node, const char *block, const char *field,
			      char *text, size_t size)
{
	char name[64];

	snprintf(name, sizeof(name), "ip_discovery/die/0/%s/0/%s", block, field);
	gpu_read_attribute(node, name, text, size);
	for (char *end = text; (end = strchr(end, '\n'));)
		*end = ' ';
	return text;
}

static void describe_blocks(struct doctor *doctor, const struct gpu_node *node)
{
	static const struct {
		const char *name;
		bool has_our_registers;
	} blocks[] = { { "GC", true },	   { "OSSSYS", true }, { "ATHUB", true },
		       { "MMHUB", false }, { "MP1", false },   { "NBIF", false } };
	struct buffer text = {};
	char value[128];

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		const char *name = blocks[i].name;

		if (!*discovered(node, name, "major", value, sizeof(value)))
			continue;
		buffer_printf(&text, "%s%s %s", separator(&text), name, value);
		buffer_printf(&text, ".%s", discovered(node, name, "minor", value, sizeof(value)));
		buffer_printf(&text, ".%s",
			      discovered(node, name, "revision", value, sizeof(value)));
		if (blocks[i].has_our_registers)
			buffer_printf(&text, " at %s",
				      discovered(node, name, "base_addr", value, sizeof(value)));
	}
	add_fact(doctor, "ip_versions", &text);
}

static void describe_firmware(struct doctor *doctor, const struct gpu *gpu)
{
	static const struct {
		const char *name;
		u32 type;
	} kinds[] = {
		{ "ME", AMDGPU_INFO_FW_GFX_ME },   { "PFP", AMDGPU_INFO_FW_GFX_PFP },
		{ "MEC", AMDGPU_INFO_FW_GFX_MEC }, { "RLC", AMDGPU_INFO_FW_GFX_RLC },
		{ "SMC", AMDGPU_INFO_FW_SMC },	   { "MES", FIRMWARE_MES },
	};
	struct buffer text = {};
	u32 version, feature;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!amdgpu_query_firmware_version(gpu->handle, kinds[i].type, 0, 0, &version,
						   &feature) &&
		    version)
			buffer_printf(&text, "%s%s %#x feature %u", separator(&text), kinds[i].name,
				      version, feature);
	}
	add_fact(doctor, "firmware", &text);
}

static void describe_layout(struct doctor *doctor, const struct gpu *gpu)
{
	const struct device *device = &gpu->device;
	struct buffer text = {};

	buffer_printf(&text, "CU masks");
	for (u32 engine = 0; engine < device->engines; engine++) {
		for (u32 array = 0; array < device->arrays_per_engine; array++)
			buffer_printf(&text, "%c%x", array ? '/' : ' ',
				      device->cu_mask[engine][array]);
	}
	buffer_printf(&text,
		      "; %u L2 channels; compute rings %#x; shader clock up to %" PRIu64
		      " Hz, timestamps at %" PRIu64 " Hz",
		      device->l2_channels, gpu->compute_rings, device->max_shader_hz,
		      device->timestamp_hz);
	add_fact(doctor, "layout", &text);
}

void doctor_describe_gpu(struct doctor *doctor, const struct gpu_node *node)
{
	struct diag ignored = {};
	struct gpu gpu;

	describe_blocks(doctor, node);
	if (gpu_open(&gpu, node, &ignored))
		return;
	describe_firmware(doctor, &gpu);
	describe_layout(doctor, &gpu);
	gpu_close(&gpu);
}
