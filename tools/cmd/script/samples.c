// SPDX-License-Identifier: MIT
/* The table of PC samples. */
#include "analyze/place.h"
#include "cmd/script/script.h"
#include "decode/pc/sample.h"
#include "ui/ui.h"

/* clang-format off */
static const struct column columns[] = {
	NUMBER("timestamp"), NUMBER("pid"), HEX("pc"), HEX("exec_mask"), NUMBER("valid"),
	NUMBER("issued"), NAME("reason"), NUMBER("wave_count"),
	ADDRESS, NAME("symbol"),
	DATA_NUMBER("chiplet"), DATA_NUMBER("group_x"), DATA_NUMBER("group_y"), DATA_NUMBER("group_z"),
	DATA_NUMBER("wave_in_group"),
	DATA_NUMBER("engine"), DATA_NUMBER("array"), DATA_NUMBER("cu"), DATA_NUMBER("simd"), DATA_NUMBER("slot"),
	DATA_NUMBER("vmid"),
	DATA_NUMBER("me"), DATA_NUMBER("pipe"), DATA_NUMBER("queue"), DATA_NUMBER("group_slot"),
	DATA_NUMBER("dispatch"), DATA_NUMBER("doorbell"),
	DATA_NAME("instruction_type"), DATA_NUMBER("dual_issue"),
	DATA_NAME("pipes_issued"), DATA_NAME("pipes_stalled"),
	DATA_NUMBER("load_cnt"), DATA_NUMBER("store_cnt"), DATA_NUMBER("bvh_cnt"), DATA_NUMBER("sample_cnt"),
	DATA_NUMBER("ds_cnt"), DATA_NUMBER("km_cnt"),
	DATA_NAME("kernel"), CODE,
};
/* clang-format on */

static void add_cells(struct table *table, bool known, const u32 *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table_u64_if(table, known, values[i]);
}

#define add_group(table, sample, field, ...)                                \
	add_cells(table, (sample)->fields &(field), (u32[]){ __VA_ARGS__ }, \
		  ARRAY_SIZE(((u32[]){ __VA_ARGS__ })))

/* Such as "valu+scalar". */
static void add_pipes(struct table *table, u32 pipes)
{
	char text[PIPE_COUNT * sizeof("+lds_direct")] = "", *end = text;

	for (enum arbiter_pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
		if (pipes & BIT(pipe))
			end = stpcpy(stpcpy(end, end == text ? "" : "+"), arbiter_pipe_name(pipe));
	table_text(table, pipes ? text : NULL);
}

static void add_details(struct table *table, const struct sample *sample)
{
	bool has_issue = sample->fields & SAMPLE_HAS_ISSUE;

	add_group(table, sample, SAMPLE_HAS_GROUP | SAMPLE_HAS_CHIPLET, sample->chiplet);
	add_group(table, sample, SAMPLE_HAS_GROUP, sample->group[0], sample->group[1],
		  sample->group[2], sample->wave_in_group);
	add_group(table, sample, SAMPLE_HAS_PLACE, sample->engine, sample->array, sample->cu,
		  sample->simd, sample->slot, sample->vmid);
	add_group(table, sample, SAMPLE_HAS_QUEUE, sample->me, sample->pipe, sample->queue,
		  sample->group_slot);
	add_group(table, sample, SAMPLE_HAS_DISPATCH, sample->dispatch);
	add_group(table, sample, SAMPLE_HAS_DOORBELL, sample->doorbell);
	table_label(table, has_issue ? issue_type_name(sample->type) : NULL);
	table_u64_if(table, has_issue, sample->dual_issue);
	add_pipes(table, sample->pipes_issued);
	add_pipes(table, sample->pipes_stalled);
	for (u32 counter = 0; counter < MEMORY_COUNTER_COUNT; counter++)
		table_u64_if(table, sample->fields & SAMPLE_HAS_MEMORY, sample->memory[counter]);
}

static int add_sample(void *context, const struct sample *sample)
{
	struct script *script = context;
	const struct capture *capture = &script->inputs.capture;
	u32 pid = sample->process == NO_INDEX ? 0 : capture->processes.items[sample->process].pid;
	bool has_issue = sample->fields & SAMPLE_HAS_ISSUE;
	const struct code_symbol *symbol = kernel_symbol(script->inputs.code, sample->address);
	struct table *table = script->table;

	if (!selects_sample(&script->selection, script->sample_set, sample))
		return 0;
	table_u64(table, sample->timestamp);
	table_u64_if(table, pid, pid);
	table_u64(table, sample->pc);
	table_u64_if(table, !(sample->fields & SAMPLE_LACKS_EXEC), sample->exec_mask);
	table_u64(table, sample->valid);
	table_u64_if(table, has_issue, sample->issued);
	table_label(table, has_issue ? stall_reason_name(sample->reason) : NULL);
	table_u64_if(table, sample->fields & SAMPLE_HAS_WAVE_COUNT, sample->wave_count);
	address_cells(table, capture, sample->address);
	table_label(table, symbol ? symbol->name : NULL);
	add_details(table, sample);
	table_label(table, selection_kernel_name(&script->selection, sample->address));
	code_cells(script, sample->address);
	return script->output->error ? -ECANCELED : 0;
}

static int list_samples(struct script *script, const struct script_view *view __maybe_unused)
{
	struct inputs *inputs = &script->inputs;
	int err = 0;

	for (u32 set = 0; !err && set < inputs->capture.sample_sets.count; set++) {
		script->sample_set = set;
		err = diag_contain(&ui_diag, sample_for_each(&inputs->capture, inputs->code, set,
							     add_sample, script, &ui_diag));
	}
	return output_status(script->output, &ui_diag) ?: err;
}

const struct script_view samples_view = {
	SCRIPT_COLUMNS(columns),
	.fill = list_samples,
	.takes_filter = true,
	.has_code = true,
	.when_empty = "the capture holds no PC samples; 'record -e pc' takes them",
};
