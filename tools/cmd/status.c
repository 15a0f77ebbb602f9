// SPDX-License-Identifier: MIT
/* "sqtrace status": reads and decodes each shader engine's trace registers. */
#include "capture/status.h"

#include "cli/gpus.h"
#include "cli/record_options.h"
#include "command.h"
#include "record/amdgpu/module.h"
#include "ui/table.h"
#include "ui/ui.h"

/* No check for another tracer or a quarantine: those are when the status is most wanted. */
#define STATUS_CHECKS                                                                    \
	(BIT(CHECK_GPU) | BIT(CHECK_MODULE) | BIT(CHECK_PRIVILEGE) | BIT(CHECK_ACCESS) | \
	 BIT(CHECK_CHIP) | BIT(CHECK_DEBUGFS) | BIT(CHECK_LOCKDOWN))

static const struct column columns[] = {
	{ "gpu", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "device", COLUMN_NAME, COLUMN_DATA_ONLY, NULL },
	{ "time", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "spm_running", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "engine", COLUMN_NUMBER, COLUMN_ALWAYS, NULL },
	{ "state", COLUMN_NAME, COLUMN_TEXT_ONLY, NULL },
	{ "on", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "busy", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "finish_pending", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "full", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "write_error", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "packet_lost", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
	{ "owner_vmid", COLUMN_NUMBER, COLUMN_ALWAYS, "vmid" },
	{ "bytes", COLUMN_COUNT, COLUMN_ALWAYS, NULL },
	{ "control", COLUMN_HEX, COLUMN_ALWAYS, NULL },
	{ "status", COLUMN_HEX, COLUMN_ALWAYS, NULL },
	{ "status2", COLUMN_HEX, COLUMN_ALWAYS, NULL },
	{ "write_pointer", COLUMN_HEX, COLUMN_ALWAYS, "pointer" },
	{ "counter", COLUMN_NUMBER, COLUMN_ALWAYS, NULL },
	{ "size", COLUMN_HEX, COLUMN_ALWAYS, NULL },
	{ "mask", COLUMN_HEX, COLUMN_ALWAYS, NULL },
};

struct sight {
	u32 gpu;
	struct device device;
	struct module_snapshot snapshot;
};

static int look(const struct gpu_node *node, struct sight *sight)
{
	struct module module = {};
	struct gpu gpu;
	int err = gpu_open(&gpu, node, &ui_diag);

	err = err ?: module_open(&module, &ui_diag);
	err = err ?: module_attach(&module, &gpu, SQTRACE_ATTACH_OBSERVE, &ui_diag);
	err = err ?: module_snapshot(&module, &sight->snapshot, &ui_diag);
	sight->gpu = node->index;
	sight->device = gpu.device;
	module_close(&module);
	gpu_close(&gpu);
	return err;
}

static void state_cells(struct table *table, const struct status_fields *fields)
{
	const struct {
		bool set;
		const char *name;
	} flags[] = {
		{ fields->busy, "busy" },
		{ fields->finish_pending, "finishing" },
		{ fields->full, "full" },
		{ fields->write_error, "write error" },
		{ fields->packet_lost, "packets lost" },
	};
	struct buffer state = {};

	buffer_printf(&state, "%s", fields->on ? "on" : "off");
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (flags[i].set)
			buffer_printf(&state, ", %s", flags[i].name);
	}
	table_text(table, (const char *)state.bytes);
	buffer_free(&state);

	table_u64(table, fields->on);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		table_u64(table, flags[i].set);
}

static void engine_row(struct table *table, const struct sight *sight,
		       const struct sqtrace_engine_status *engine)
{
	struct trace_status status = module_trace_status(engine);
	struct status_fields fields = status_decode(sight->device.target->generation, &status);

	table_u64(table, sight->gpu);
	table_text(table, sight->device.name);
	table_u64(table, sight->snapshot.time);
	table_u64(table, sight->snapshot.spm_running);
	table_u64(table, engine->engine);
	state_cells(table, &fields);
	table_u64_if(table, fields.owner_vmid != NO_INDEX, fields.owner_vmid);
	table_u64(table, fields.written_bytes);
	table_u64(table, engine->control);
	table_u64(table, engine->status);
	table_u64(table, engine->status2);
	table_u64(table, engine->write_pointer);
	table_u64(table, engine->counter);
	table_u64(table, engine->buffer_size);
	table_u64(table, engine->mask);
}

static int write_table(struct output *output, const struct sight *sights, u32 count)
{
	struct table *table = table_begin(output, chosen_format, columns, ARRAY_SIZE(columns));

	if (!table)
		return diag_no_memory(&ui_diag);
	for (const struct sight *sight = sights; sight < sights + count; sight++) {
		for (u32 i = 0; i < sight->snapshot.count; i++)
			engine_row(table, sight, &sight->snapshot.engines[i]);
	}
	return table_end(table, 0, &ui_diag);
}

static int write_sights(const struct sight *sights, u32 count)
{
	struct output *output = ui_output_open(false);
	int err = 0;

	if (!output)
		return -ENOMEM;
	if (chosen_format != FORMAT_TEXT)
		return ui_output_close(write_table(output, sights, count));
	for (u32 i = 0; i < count && !err; i++) {
		output_string(output, i ? "\n" : "");
		output_gpu_title(output, sights[i].gpu, &sights[i].device);
		output_printf(output, "; counters %s\n",
			      sights[i].snapshot.spm_running ? "running" : "off");
		err = write_table(output, &sights[i], 1);
	}
	return ui_output_close(err);
}

/* One GPU that is hung must not hide the others. */
static int show(const struct gpu_list *gpus)
{
	struct sight *sights = calloc(gpus->nodes.count, sizeof(*sights));
	int status = EXIT_DONE;
	u32 count = 0;

	if (!sights)
		return ui_exit_status(diag_no_memory(&ui_diag));
	vec_for_each(node, &gpus->nodes) {
		if (ui_exit_status(look(node, &sights[count])))
			status = EXIT_FAILED;
		else
			count++;
	}
	if (count)
		status = ui_exit_status(write_sights(sights, count)) ?: status;
	free(sights);
	return status;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct findings findings = {};
	struct gpu_list gpus = {};
	int err = gpus_chosen(&gpus), status;

	err = err ?: checks_run(STATUS_CHECKS, &gpus, &findings, &ui_diag);
	err = err ?: recording_choose(&gpus, &findings);
	status = err ? ui_exit_status(err) : show(&gpus);
	vec_free(&findings.list);
	vec_free(&gpus.nodes);
	return status;
}

const struct command status_command = {
	.name = "status",
	.summary = "Show the trace units' registers",
	.description =
		"Reads each shader engine's SQ_THREAD_TRACE registers once, and decodes them. It "
		"changes nothing, and works beside a recording, another profiler or a quarantine. It "
		"needs the module and root.",
	.examples = "sudo sqtrace status\n"
		    "sudo sqtrace status --gpu 1 --format json",
	.options = { gpu_options, format_options },
	.run = run,
};
