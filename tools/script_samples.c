// SPDX-License-Identifier: MIT
/* The table of PC samples. */
#include "decode/sample.h"
#include "script.h"
#include "ui.h"

static const struct column columns[] = {
	NUMBER("timestamp"), NUMBER("pid"),	   HEX("pc"),
	HEX("exec_mask"),    NUMBER("valid"),	   NUMBER("issued"),
	NAME("reason"),	     NUMBER("wave_count"), ADDRESS,
	NAME("symbol"),
};

static const char *symbol_name(struct code_cache *code, struct code_address address)
{
	const struct code_image *image;
	const struct code_symbol *symbol;

	image = address.object == NO_INDEX ? NULL : code_cache_image(code, address.object);
	symbol = image ? image_symbol_at(image, address.vaddr) : NULL;
	return symbol ? symbol->name : NULL;
}

static int add_sample(void *context, const struct sample *sample)
{
	struct script *script = context;
	const struct capture *capture = &script->inputs.capture;
	u32 pid = sample->process == NO_INDEX ? 0 : capture->processes.items[sample->process].pid;
	bool has_issue = sample->fields & SAMPLE_HAS_ISSUE;
	struct table *table = script->table;

	table_u64(table, sample->timestamp);
	table_u64_if(table, pid, pid);
	table_u64(table, sample->pc);
	table_u64(table, sample->exec_mask);
	table_u64(table, sample->valid);
	table_u64_if(table, has_issue, sample->issued);
	table_label(table, has_issue ? stall_reason_name(sample->reason) : NULL);
	table_u64_if(table, sample->fields & SAMPLE_HAS_WAVE_COUNT, sample->wave_count);
	script_address_cells(script, sample->address);
	table_label(table, symbol_name(script->inputs.code, sample->address));
	return script->output->error ? -ECANCELED : 0;
}

static int list_samples(struct script *script, const struct script_view *view __maybe_unused)
{
	struct inputs *inputs = &script->inputs;
	int err = 0;

	for (u32 set = 0; !err && set < inputs->capture.sample_sets.count; set++)
		err = diag_contain(&ui_diag, sample_for_each(&inputs->capture, inputs->code, set,
							     add_sample, script, &ui_diag));
	return output_status(script->output, &ui_diag) ?: err;
}

const struct script_view samples_view = {
	SCRIPT_COLUMNS(columns),
	.fill = list_samples,
	.when_empty = "the capture holds no PC samples; 'record -e pc' takes them",
};
