// SPDX-License-Identifier: MIT
/*
 * What .att files and their code objects say about themselves. The names in use:
 *
 *   rocprofv3  PID_GPU_shader_engine_SE_DISPATCH.att  PID_gfx950_code_object_id_N.out
 *   rocprofv2  KERNEL_vN_seSE.att                     as KERNEL_vN_kernel.txt lists them
 *   plain      dDISPATCH_seSE.att                     code_object_N.out
 */
#include <ctype.h>

#include "base/text.h"
#include "format/att/att.h"

#define DIGITS_MAX 18	      /* so that a u64 cannot overflow */
#define LIKELY_VERSION_MAX 15 /* a higher one is sooner damage than a GPU to come */

const struct target *att_header_target(u64 header)
{
	static const enum generation by_version[] = { [1] = GFX10, GFX10_3, GFX11, GFX12 };
	u64 version = FIELD_GET(ATT_RDNA_VERSION, header), tag = FIELD_GET(ATT_HEADER_TAG, header);

	if (version)
		return tag == ATT_TAG && version < ARRAY_SIZE(by_version)
			       ? target_typical(by_version[version])
			       : NULL;
	if (tag && tag != ATT_TAG)
		return NULL;
	switch (FIELD_GET(ATT_GFX9_VERSION, header)) {
	case ATT_UP_TO_MI200:
		return target_typical(GFX9);
	case ATT_MI300:
		return target_by_name("gfx942");
	case ATT_MI350:
		return target_by_name("gfx950");
	default:
		return NULL;
	}
}

bool att_header_is_newer(u64 header)
{
	u64 version = FIELD_GET(ATT_RDNA_VERSION, header);

	return FIELD_GET(ATT_HEADER_TAG, header) == ATT_TAG && version &&
	       version <= LIKELY_VERSION_MAX && !att_header_target(header);
}

static enum generation trace_format(const struct target *target)
{
	if (target->generation == GFX10_3)
		return GFX10;
	return target->generation == GFX11_5 ? GFX11 : target->generation;
}

bool same_trace_format(const struct target *a, const struct target *b)
{
	return trace_format(a) == trace_format(b);
}

/* Names are read backwards. Each of these shortens *@length if @text ends as it expects. */
static bool drop_text(const char *text, size_t *length, const char *ending)
{
	size_t size = strlen(ending);

	if (size > *length || memcmp(text + *length - size, ending, size) != 0)
		return false;
	*length -= size;
	return true;
}

static bool drop_number(const char *text, size_t *length, u64 *number)
{
	size_t start = *length;

	while (start && isdigit((u8)text[start - 1]))
		start--;
	if (start == *length || *length - start > DIGITS_MAX)
		return false;
	*number = 0;
	for (size_t i = start; i < *length; i++)
		*number = *number * 10 + (u64)(text[i] - '0');
	*length = start;
	return true;
}

static bool parse_rocprofv3_trace(struct att_name *name, size_t length)
{
	const char *leaf = name->leaf;
	u64 dispatch, engine, gpu;

	if (!drop_number(leaf, &length, &dispatch) || !drop_text(leaf, &length, "_") ||
	    !drop_number(leaf, &length, &engine) || engine >= STREAM_ENGINE_LIMIT ||
	    !drop_text(leaf, &length, "shader_engine_"))
		return false;
	name->number = dispatch;
	name->engine = (u32)engine;
	name->stem_length = length;
	if (drop_text(leaf, &length, "_") && drop_number(leaf, &length, &gpu))
		name->process_length = length;
	return true;
}

struct att_name att_trace_name(const char *path)
{
	const char *leaf = path_leaf(path);
	struct att_name name = { .leaf = leaf, .stem_length = strlen(leaf), .engine = NO_INDEX };
	size_t length = path_stem_length(leaf);
	u64 engine, dispatch;

	if (parse_rocprofv3_trace(&name, length) || !drop_number(leaf, &length, &engine) ||
	    engine >= STREAM_ENGINE_LIMIT || !drop_text(leaf, &length, "se") ||
	    (length && !drop_text(leaf, &length, "_")))
		return name;
	name.engine = (u32)engine;
	name.stem_length = length;
	if (drop_number(leaf, &length, &dispatch) && length == 1 && leaf[0] == 'd')
		name.number = dispatch;
	return name;
}

struct att_name att_object_name(const char *path)
{
	const char *leaf = path_leaf(path);
	struct att_name name = { .leaf = leaf };
	size_t length = path_stem_length(leaf);
	u64 number;

	if (!drop_number(leaf, &length, &number) || !drop_text(leaf, &length, "_"))
		return name;
	name.number = number;
	if (!drop_text(leaf, &length, "_code_object_id"))
		return name;
	/* What is left is the process's name, then the target's. */
	while (length && leaf[length - 1] != '_')
		length--;
	name.process_length = length;
	return name;
}

u32 att_name_pid(const struct att_name *name)
{
	size_t length = name->process_length;
	u64 pid;

	if (!drop_text(name->leaf, &length, "_") || !drop_number(name->leaf, &length, &pid))
		return 0;
	return !length && pid <= INT32_MAX ? (u32)pid : 0;
}
