// SPDX-License-Identifier: MIT
#include "format/rocprof/run.h"

#include <strings.h>

#include "base/text.h"
#include "decode/pc/sample_record.h"
#include "format/json.h"

#define ISSUE_TYPE_PREFIX "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_"
#define REASON_PREFIX "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_"

struct parser {
	struct rocprof_run run;

	/* Each is filled member by member, and joins the run when its object ends. */
	struct rocprof_agent agent;
	struct rocprof_object object;
	struct rocprof_kernel kernel;
	struct rocprof_launch launch;
	struct rocprof_text text; /* its index is one too high, and 0 for none */
	struct map texts;
	struct sample sample;
	u64 dispatch;
	u8 issued, dual_issue;
	u8 pipes_issued[PIPE_COUNT], pipes_stalled[PIPE_COUNT];

	rocprof_run_consumer *consume;
	void *context;
	struct diag *diag;
};

static int keep_text(struct parser *parser, const char **member, const char *text)
{
	*member = pool_strdup(&parser->run.pool, text);
	return *member ? 0 : diag_no_memory(parser->diag);
}

static int on_text(void *parser, const struct json_key *key, struct json_object *value)
{
	return keep_text(parser, (const char **)((u8 *)parser + key->argument),
			 json_object_get_string(value));
}

static int on_command_word(void *context, const struct json_key *key __maybe_unused,
			   struct json_object *value)
{
	struct parser *parser = context;
	struct rocprof_run *run = &parser->run;
	const char *text = json_object_get_string(value);

	buffer_printf(&run->command, "%s%s", run->program ? " " : "", text);
	if (run->command.failed)
		return diag_no_memory(parser->diag);
	return run->program ? 0 : keep_text(parser, &run->program, path_leaf(text));
}

static int on_listed_text(void *context, const struct json_key *key, struct json_object *value)
{
	struct parser *parser = context;
	rocprof_strings *list = (rocprof_strings *)((u8 *)parser + key->argument);
	const char **text = vec_push(list);

	return text ? keep_text(parser, text, json_object_get_string(value))
		    : diag_no_memory(parser->diag);
}

#define DEFINE_ITEM_END(item, list)                                                          \
	static int on_##item##_end(void *context, const struct json_key *key __maybe_unused, \
				   struct json_object *value __maybe_unused)                 \
	{                                                                                    \
		struct parser *parser = context;                                             \
		if (!vec_push(&parser->run.list))                                            \
			return diag_no_memory(parser->diag);                                 \
		swap(*vec_last(&parser->run.list), parser->item);                            \
		return 0;                                                                    \
	}

DEFINE_ITEM_END(agent, agents)
DEFINE_ITEM_END(object, objects)
DEFINE_ITEM_END(kernel, kernels)
DEFINE_ITEM_END(launch, launches)

static bool is_named(const char *text, const char *prefix, const char *name)
{
	size_t length = strlen(prefix);

	return !strcasecmp(text + (strncasecmp(text, prefix, length) ? 0 : length), name);
}

enum issue_type rocprof_issue_type(const char *name)
{
	enum issue_type type = ISSUE_TYPE_COUNT - 1;

	while (type && !is_named(name, ISSUE_TYPE_PREFIX, issue_type_name(type)))
		type--;
	return type;
}

enum stall_reason rocprof_stall_reason(const char *name)
{
	enum stall_reason reason = NOT_ISSUED_COUNT - 1;

	while (reason && !is_named(name, REASON_PREFIX, stall_reason_name(reason)))
		reason--;
	return reason;
}

static int on_issue_type(void *context, const struct json_key *key __maybe_unused,
			 struct json_object *value)
{
	struct parser *parser = context;

	parser->sample.type = rocprof_issue_type(json_object_get_string(value));
	return 0;
}

static int on_reason(void *context, const struct json_key *key __maybe_unused,
		     struct json_object *value)
{
	struct parser *parser = context;

	parser->sample.reason = rocprof_stall_reason(json_object_get_string(value));
	return 0;
}

static int on_fields_end(void *context, const struct json_key *key,
			 struct json_object *value __maybe_unused)
{
	struct parser *parser = context;

	parser->sample.fields |= key->argument;
	return 0;
}

static u16 take_pipes(u8 flags[PIPE_COUNT])
{
	u32 pipes = 0;

	for (u32 pipe = 0; pipe < PIPE_COUNT; pipe++)
		pipes |= flags[pipe] ? BIT(pipe) : 0;
	memset(flags, 0, PIPE_COUNT);
	return (u16)pipes;
}

static int on_sample_end(void *context, const struct json_key *key __maybe_unused,
			 struct json_object *value __maybe_unused)
{
	struct parser *parser = context;
	struct sample *sample = &parser->sample;
	u8 *record = buffer_extend(&parser->run.samples, SAMPLE_RECORD_SIZE);

	if (!record)
		return diag_no_memory(parser->diag);
	/* Object 0 is none, and the offset is then the GPU address. */
	if (sample->object_number)
		sample->fields |= SAMPLE_HAS_OBJECT;
	if (parser->dispatch && parser->dispatch <= UINT32_MAX)
		sample->fields |= SAMPLE_HAS_DISPATCH;
	sample->valid = !sample->object_number || sample->pc <= UINT32_MAX;
	sample->dispatch = (u32)parser->dispatch;
	sample->issued = parser->issued;
	sample->dual_issue = parser->dual_issue;
	sample->pipes_issued = take_pipes(parser->pipes_issued);
	sample->pipes_stalled = take_pipes(parser->pipes_stalled);
	sample_pack(record, sample);

	parser->text.object = sample->valid ? sample->object_number : 0;
	parser->text.vaddr = sample->pc;
	*sample = (struct sample){ 0 };
	parser->dispatch = parser->issued = parser->dual_issue = 0;
	return 0;
}

static int on_text_index(void *context, const struct json_key *key __maybe_unused,
			 struct json_object *value)
{
	struct parser *parser = context;

	parser->text.index = (u64)json_object_get_int64(value) + 1;
	return 0;
}

/* A sample's record and the index of its text may come in either order. */
static int on_entry_end(void *context, const struct json_key *key __maybe_unused,
			struct json_object *value __maybe_unused)
{
	struct parser *parser = context;
	struct rocprof_text text = parser->text;

	parser->text = (struct rocprof_text){ 0 };
	if (!text.object || !text.index--)
		return 0;
	if (!map_item(&parser->run.texts, &parser->texts, text.object, text.vaddr, text))
		return diag_no_memory(parser->diag);
	return 0;
}

static int end_run(struct parser *parser)
{
	struct rocprof_run *run = &parser->run;
	int err = run->samples.size ? parser->consume(parser->context, run) : 0;

	buffer_free(&run->command);
	vec_free(&run->agents);
	vec_free(&run->objects);
	vec_free(&run->kernels);
	vec_free(&run->object_files);
	vec_free(&run->launches);
	vec_free(&run->texts);
	vec_free(&run->instructions);
	vec_free(&run->comments);
	map_free(&parser->texts);
	buffer_free(&run->samples);
	pool_free(&run->pool);
	*run = (struct rocprof_run){ 0 };
	return err;
}

static int on_run_end(void *parser, const struct json_key *key __maybe_unused,
		      struct json_object *value __maybe_unused)
{
	return end_run(parser);
}

/* clang-format off */
#define INTEGER(key, member) JSON_INTEGER(key, struct parser, member)
#define TEXT(key, member) { key, .handle = on_text, .argument = offsetof(struct parser, member) }
#define TEXTS(key, member) \
	{ key, .handle = on_listed_text, .argument = offsetof(struct parser, member) }
#define XYZ(key, member) \
	{ key, MEMBERS(INTEGER("x", member[0]), INTEGER("y", member[1]), INTEGER("z", member[2])) }
#define MEMBERS(...) .members = (const struct json_key[]){ __VA_ARGS__, {} }
#define FIELDS(key, bits, ...) \
	{ key, MEMBERS(__VA_ARGS__), .handle = on_fields_end, .argument = (bits) }
#define PIPE(name, pipe) \
	INTEGER("arb_state_issue_" name, pipes_issued[pipe]), \
	INTEGER("arb_state_stall_" name, pipes_stalled[pipe])

static const struct json_key record_keys[] = {
	FIELDS("hw_id", SAMPLE_HAS_PLACE | SAMPLE_HAS_QUEUE,
	       INTEGER("chiplet", sample.chiplet),
	       INTEGER("wave_id", sample.slot),
	       INTEGER("simd_id", sample.simd),
	       INTEGER("pipe_id", sample.pipe),
	       INTEGER("cu_or_wgp_id", sample.cu),
	       INTEGER("shader_array_id", sample.array),
	       INTEGER("shader_engine_id", sample.engine),
	       /* rocprofv3 writes this name with a space, and its manual without. */
	       INTEGER("workgroup_id ", sample.group_slot),
	       INTEGER("workgroup_id", sample.group_slot),
	       INTEGER("vm_id", sample.vmid),
	       INTEGER("queue_id", sample.queue),
	       INTEGER("microengine_id", sample.me)),
	{ "pc", MEMBERS(INTEGER("code_object_id", sample.object_number),
			INTEGER("code_object_offset", sample.pc)) },
	INTEGER("exec_mask", sample.exec_mask),
	INTEGER("timestamp", sample.timestamp),
	INTEGER("dispatch_id", dispatch),
	FIELDS("wrkgrp_id", SAMPLE_HAS_GROUP,
	       INTEGER("x", sample.group[0]),
	       INTEGER("y", sample.group[1]),
	       INTEGER("z", sample.group[2])),
	INTEGER("wave_in_grp", sample.wave_in_group),
	INTEGER("wave_issued", issued),
	{ "inst_type", .handle = on_issue_type },
	INTEGER("wave_cnt", sample.wave_count),
	FIELDS("snapshot", SAMPLE_HAS_ISSUE | SAMPLE_HAS_WAVE_COUNT,
	       { "stall_reason", .handle = on_reason },
	       INTEGER("dual_issue_valu", dual_issue),
	       PIPE("valu", PIPE_VALU),
	       PIPE("matrix", PIPE_MATRIX),
	       PIPE("lds", PIPE_LDS),
	       PIPE("lds_direct", PIPE_LDS_DIRECT),
	       PIPE("scalar", PIPE_SCALAR),
	       PIPE("vmem_tex", PIPE_VMEM_TEX),
	       PIPE("flat", PIPE_FLAT),
	       PIPE("exp", PIPE_EXP),
	       PIPE("misc", PIPE_MISC),
	       PIPE("brmsg", PIPE_BRMSG)),
	FIELDS("memory_counters", SAMPLE_HAS_MEMORY,
	       INTEGER("load_cnt", sample.memory[MEMORY_LOAD]),
	       INTEGER("store_cnt", sample.memory[MEMORY_STORE]),
	       INTEGER("bvh_cnt", sample.memory[MEMORY_BVH]),
	       INTEGER("sample_cnt", sample.memory[MEMORY_SAMPLE]),
	       INTEGER("ds_cnt", sample.memory[MEMORY_DS]),
	       INTEGER("km_cnt", sample.memory[MEMORY_KM])),
	{},
};

static const struct json_key sample_keys[] = {
	{ "record", record_keys, .handle = on_sample_end, .record = true },
	{ "inst_index", .handle = on_text_index },
	{},
};

static const struct json_key launch_keys[] = {
	INTEGER("start_timestamp", launch.record.begin_time),
	INTEGER("end_timestamp", launch.record.end_time),
	INTEGER("thread_id", launch.record.thread),
	{ "dispatch_info",
	  MEMBERS({ "agent_id", MEMBERS(INTEGER("handle", launch.agent)) },
		  { "queue_id", MEMBERS(INTEGER("handle", launch.record.queue)) },
		  INTEGER("kernel_id", launch.kernel),
		  INTEGER("dispatch_id", launch.record.number),
		  INTEGER("group_segment_size", launch.record.lds_bytes),
		  INTEGER("private_segment_size", launch.record.scratch_bytes),
		  XYZ("workgroup_size", launch.record.group),
		  XYZ("grid_size", launch.record.grid)) },
	{},
};

static const struct json_key run_keys[] = {
	{ "metadata", MEMBERS({ "node", MEMBERS(TEXT("hostname", run.host)) },
			      INTEGER("pid", run.pid),
			      { "command", .handle = on_command_word }) },
	{ "agents", .handle = on_agent_end,
	  MEMBERS({ "id", MEMBERS(INTEGER("handle", agent.id)) },
		  TEXT("name", agent.name),
		  TEXT("product_name", agent.product),
		  INTEGER("cu_count", agent.cus),
		  INTEGER("num_shader_banks", agent.engines),
		  INTEGER("simd_arrays_per_engine", agent.arrays_per_engine),
		  INTEGER("device_id", agent.pci_id),
		  INTEGER("max_engine_clk_fcompute", agent.shader_mhz)) },
	{ "strings", MEMBERS(TEXTS("code_object_snapshot_filenames", run.object_files),
			     TEXTS("pc_sample_instructions", run.instructions),
			     TEXTS("pc_sample_comments", run.comments)) },
	{ "code_objects", .handle = on_object_end,
	  MEMBERS(INTEGER("code_object_id", object.number),
		  { "agent_id", MEMBERS(INTEGER("handle", object.agent)) },
		  { "rocp_agent", MEMBERS(INTEGER("handle", object.agent)) },
		  INTEGER("load_base", object.base),
		  INTEGER("load_size", object.size),
		  INTEGER("load_delta", object.delta)) },
	{ "kernel_symbols", .handle = on_kernel_end,
	  MEMBERS(INTEGER("code_object_id", kernel.object),
		  INTEGER("kernel_id", kernel.id),
		  TEXT("kernel_name", kernel.name),
		  INTEGER("kernel_object", kernel.descriptor),
		  INTEGER("kernel_code_entry_byte_offset", kernel.entry_offset)) },
	{ "buffer_records",
	  MEMBERS({ "kernel_dispatch", launch_keys, .handle = on_launch_end, .record = true },
		  { "pc_sample_host_trap", sample_keys, .handle = on_entry_end },
		  { "pc_sample_stochastic", sample_keys, .handle = on_entry_end }) },
	{},
};
/* clang-format on */

int rocprof_for_each_run(const struct source *source, rocprof_run_consumer *consume, void *context,
			 struct diag *diag)
{
	static const struct json_key file_keys[] = {
		{ ROCPROF_JSON_ROOT, run_keys, .handle = on_run_end },
		{},
	};
	struct parser parser = { .consume = consume, .context = context, .diag = diag };
	int err = json_read(source, file_keys, &parser, diag);

	if (err == -EBADMSG && parser.run.samples.size)
		err = diag_contain(diag, err);
	if (err)
		buffer_free(&parser.run.samples);
	return end_run(&parser) ?: err;
}
