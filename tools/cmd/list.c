// SPDX-License-Identifier: MIT
/* "sqtrace list": the GPUs, and the counters that they have. */
#include "base/number.h"
#include "cli/gpus.h"
#include "command.h"
#include "record/pm4/spm.h"
#include "ui/table.h"
#include "ui/ui.h"

struct machine {
	VEC(struct gpu) gpus; /* already closed; one that did not open has no target */
};

static int describe_machine(struct machine *machine)
{
	struct gpu_list list = {};
	int err = gpus_chosen(&list);

	if (!err && list.nodes.count && !vec_extend(&machine->gpus, list.nodes.count))
		err = diag_no_memory(&ui_diag);
	for (u32 i = 0; i < machine->gpus.count; i++) {
		struct gpu *gpu = &machine->gpus.items[i];

		if (gpu_open(gpu, &list.nodes.items[i], &ui_diag)) {
			diag_warn(&ui_diag, "%s; see \"sqtrace doctor\"", ui_diag.error);
			*gpu = (struct gpu){ .node = list.nodes.items[i] };
		}
		gpu_close(gpu);
	}
	vec_free(&list.nodes);
	return err;
}

static u32 counters_of(const struct gpu *gpu)
{
	return gpu->device.target ? spm_counters_of(gpu->device.target->generation) : 0;
}

/* What -e can record through the module. */
static const char *events_of(const struct gpu *gpu)
{
	struct diag ignored = {};

	if (!gpu->device.target || gpu_check_drivable(gpu, &ignored))
		return NULL;
	return counters_of(gpu) ? "pc spm sqtt" : "pc sqtt";
}

static void gpu_row(struct table *table, const struct gpu *gpu)
{
	const struct device *device = &gpu->device;
	const struct target *target = device->target;

	table_u64(table, gpu->node.index);
	table_text(table, gpu->node.pci_address);
	table_text(table, target ? device->name : NULL);
	table_text(table, target ? target->name : NULL);
	table_text(table, target ? generation_name(target->generation) : NULL);
	table_u64_if(table, target, (u64)__builtin_popcount(chip_engine_mask(device)));
	table_u64_if(table, target, chip_engine_mask(device));
	table_u64_if(table, target, device_cu_count(device));
	table_text(table, device->vram_bytes ? size_text(device->vram_bytes).text : NULL);
	table_u64_if(table, device->vram_bytes, device->vram_bytes);
	table_u64_if(table, device->max_shader_hz, device->max_shader_hz);
	table_u64(table, gpu->node.render);
	table_text(table, events_of(gpu));
}

static int list_gpus(struct output *output, const struct machine *machine)
{
	static const struct column columns[] = {
		{ "gpu", COLUMN_NUMBER, COLUMN_ALWAYS, NULL },
		{ "pci_address", COLUMN_NAME, COLUMN_ALWAYS, "address" },
		{ "device", COLUMN_NAME, COLUMN_ALWAYS, NULL },
		{ "target", COLUMN_NAME, COLUMN_ALWAYS, NULL },
		{ "generation", COLUMN_NAME, COLUMN_DATA_ONLY, NULL },
		{ "engines", COLUMN_NUMBER, COLUMN_ALWAYS, NULL },
		{ "engine_mask", COLUMN_HEX, COLUMN_DATA_ONLY, NULL },
		{ "compute_units", COLUMN_NUMBER, COLUMN_ALWAYS, "CUs" },
		{ "memory", COLUMN_NUMBER, COLUMN_TEXT_ONLY, NULL },
		{ "vram_bytes", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
		{ "max_shader_hz", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
		{ "render_node", COLUMN_NUMBER, COLUMN_DATA_ONLY, NULL },
		{ "events", COLUMN_NAME, COLUMN_ALWAYS, NULL },
	};
	struct table *table;

	if (!machine->gpus.count && chosen_format == FORMAT_TEXT) {
		output_string(output, "No AMD GPU found; see \"sqtrace doctor\".\n");
		return 0;
	}
	table = table_begin(output, chosen_format, columns, ARRAY_SIZE(columns));
	if (!table)
		return diag_no_memory(&ui_diag);
	vec_for_each(gpu, &machine->gpus)
		gpu_row(table, gpu);
	return table_end(table, 0, &ui_diag);
}

/* The GPUs that have every one of @counters. */
static void holders_cell(struct table *table, const struct machine *machine, u32 counters)
{
	struct buffer indices = {};

	vec_for_each(gpu, &machine->gpus) {
		if (events_of(gpu) && (counters_of(gpu) & counters) == counters)
			buffer_printf(&indices, "%s%u", indices.size ? " " : "", gpu->node.index);
	}
	table_text(table, (const char *)indices.bytes);
	buffer_free(&indices);
}

static void rate_row(struct table *table, const struct machine *machine, enum cache_id cache)
{
	struct buffer needs = {};

	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		if (cache_counters(cache) & BIT(id))
			buffer_printf(&needs, "%s%s", needs.size ? ", " : "From ",
				      counter_name(id));
	}
	table_text(table, cache_rate_name(cache));
	table_text(table, "rate");
	holders_cell(table, machine, cache_counters(cache));
	table_text(table, (const char *)needs.bytes);
	buffer_free(&needs);
}

static int list_counters(struct output *output, const struct machine *machine)
{
	static const struct column columns[] = {
		{ "counter", COLUMN_NAME, COLUMN_ALWAYS, NULL },
		{ "source", COLUMN_NAME, COLUMN_DATA_ONLY, NULL },
		{ "gpus", COLUMN_NAME, COLUMN_ALWAYS, "GPUs" },
		{ "description", COLUMN_NAME, COLUMN_ALWAYS, NULL },
	};
	struct table *table = table_begin(output, chosen_format, columns, ARRAY_SIZE(columns));

	if (!table)
		return diag_no_memory(&ui_diag);
	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		table_text(table, counter_name(id));
		table_text(table, "raw");
		holders_cell(table, machine, BIT(id));
		table_text(table, counter_description(id));
	}
	for (enum cache_id cache = 0; cache < CACHE_ID_COUNT; cache++)
		rate_row(table, machine, cache);
	return table_end(table, 0, &ui_diag);
}

static int list(bool gpus, bool counters)
{
	struct output *output = ui_output_open(false);
	struct machine machine = {};
	int err = output ? describe_machine(&machine) : -ENOMEM;

	if (!err && gpus)
		err = list_gpus(output, &machine);
	if (!err && counters) {
		output_string(output, gpus ? "\n" : "");
		err = list_counters(output, &machine);
	}
	vec_free(&machine.gpus);
	return ui_output_close(err);
}

static int run(int argc, char **argv)
{
	if (!argc)
		return ui_exit_status(list(true, chosen_format == FORMAT_TEXT));
	if (argc == 1 && !strcmp(argv[0], "gpus"))
		return ui_exit_status(list(true, false));
	if (argc == 1 && !strcmp(argv[0], "counters"))
		return ui_exit_status(list(false, true));
	return ui_usage_error("list either 'gpus' or 'counters', not '%s'", argv[argc - 1]);
}

const struct command list_command = {
	.name = "list",
	.summary = "List GPUs and counters",
	.operands = "[gpus|counters]",
	.description =
		"Lists the GPUs with the events that the module can record on each, then the counters "
		"that --counters takes and the hit rates that follow from them. CSV and JSON hold one "
		"table: the GPUs, unless counters is given. It needs neither the module nor root.",
	.examples = "sqtrace list\n"
		    "sqtrace list counters --format csv",
	.options = { gpu_options, format_options },
	.run = run,
};
