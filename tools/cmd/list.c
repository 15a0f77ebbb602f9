// SPDX-License-Identifier: MIT
/* "sqtrace list": the GPUs, and the counters that they have. */
#include "base/number.h"
#include "cli/gpus.h"
#include "command.h"
#include "record/pm4/spm.h"
#include "ui/row.h"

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
	if (gpu_check_traceable(gpu, &ignored))
		return "pc";
	return counters_of(gpu) ? "pc spm sqtt" : "pc sqtt";
}

static void gpu_columns(struct view *view, const void *item)
{
	const struct gpu *gpu = item;
	const struct device *device = &gpu->device;
	const struct target *target = device->target;
	u64 vram = device->vram_bytes;

	COLUMN(view, "gpu", COLUMN_NUMBER, gpu->node.index, NULL, SHOWN("gpu"));
	COLUMN(view, "pci_address", COLUMN_NAME, gpu->node.pci_address, NULL, SHOWN("address"));
	COLUMN(view, "device", COLUMN_NAME, CELL_IF(target, device->name), NULL, SHOWN("device"));
	COLUMN(view, "target", COLUMN_NAME, CELL_IF(target, target->name), NULL, SHOWN("target"));
	COLUMN(view, "generation", COLUMN_NAME,
	       CELL_IF(target, generation_name(target->generation)), NULL);
	COLUMN(view, "engines", COLUMN_NUMBER,
	       CELL_IF(target, (u32)__builtin_popcount(chip_engine_mask(device))), NULL,
	       SHOWN("engines"));
	COLUMN(view, "engine_mask", COLUMN_HEX, CELL_IF(target, chip_engine_mask(device)), NULL);
	COLUMN(view, "compute_units", COLUMN_NUMBER, CELL_IF(target, device_cu_count(device)), NULL,
	       SHOWN("CUs"));
	COLUMN(view, NULL, COLUMN_NUMBER,
	       CELL_IF(vram, view_printf(view, "%s", size_text(vram).text)), NULL, SHOWN("memory"));
	COLUMN(view, "vram_bytes", COLUMN_NUMBER, CELL_IF(vram, vram), NULL);
	COLUMN(view, "max_shader_hz", COLUMN_NUMBER,
	       CELL_IF(device->max_shader_hz, device->max_shader_hz), NULL);
	COLUMN(view, "render_node", COLUMN_NUMBER, gpu->node.render, NULL);
	COLUMN(view, "events", COLUMN_NAME, events_of(gpu), NULL, SHOWN("events"));
}

static int list_gpus(struct printer *printer, const struct machine *machine)
{
	if (!machine->gpus.count && printer->format == FORMAT_TEXT)
		output_string(printer->output, "No AMD GPU found; see \"sqtrace doctor\".\n");
	print_items(printer, gpu_columns, machine->gpus.items, sizeof(struct gpu),
		    machine->gpus.count);
	return print_end(printer, 0);
}

struct counter_row {
	const struct machine *machine;
	const char *name;
	const char *description; /* NULL for a rate */
	u32 needs;		 /* a bit for each counter */
};

static const char *list_holders(struct view *view, const struct counter_row *row)
{
	vec_for_each(gpu, &row->machine->gpus) {
		if (events_of(gpu) && (counters_of(gpu) & row->needs) == row->needs)
			buffer_printf(&view->text, "%s%u", view->text.size ? " " : "",
				      gpu->node.index);
	}
	return view_text(view);
}

static const char *list_needs(struct view *view, const struct counter_row *row)
{
	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		if (row->needs & BIT(id))
			buffer_printf(&view->text, "%s%s", view->text.size ? ", " : "From ",
				      counter_name(id));
	}
	return view_text(view);
}

static void counter_columns(struct view *view, const void *item)
{
	const struct counter_row *row = item;

	COLUMN(view, "counter", COLUMN_NAME, row->name, NULL, SHOWN("counter"));
	COLUMN(view, "source", COLUMN_NAME, row->description ? "raw" : "rate", NULL);
	COLUMN(view, "gpus", COLUMN_NAME, list_holders(view, row), NULL, SHOWN("GPUs"));
	COLUMN(view, "description", COLUMN_NAME, row->description ?: list_needs(view, row), NULL,
	       SHOWN("description"));
}

static int list_counters(struct printer *printer, const struct machine *machine)
{
	struct counter_row row;

	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		row = (struct counter_row){ machine, counter_name(id), counter_description(id),
					    BIT(id) };
		print_row(printer, counter_columns, &row);
	}
	for (enum cache_id id = 0; id < CACHE_ID_COUNT; id++) {
		row = (struct counter_row){ machine, cache_rate_name(id), NULL,
					    cache_counters(id) };
		print_row(printer, counter_columns, &row);
	}
	return print_end(printer, 0);
}

static int list(bool gpus, bool counters)
{
	struct printer printer = { .output = ui_output_open(false), .format = chosen_format };
	struct machine machine = {};
	int err = printer.output ? describe_machine(&machine) : -ENOMEM;

	if (!err && gpus)
		err = list_gpus(&printer, &machine);
	if (!err && counters) {
		output_string(printer.output, gpus ? "\n" : "");
		err = list_counters(&printer, &machine);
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
