// SPDX-License-Identifier: MIT
/* "sqtrace status": reads and decodes each shader engine's trace registers. */
#include "capture/status.h"

#include "cli/gpus.h"
#include "cli/record_options.h"
#include "command.h"
#include "record/amdgpu/module.h"
#include "ui/row.h"

/* No check for another tracer or a quarantine: those are when the status is most wanted. */
#define STATUS_CHECKS                                                                    \
	(BIT(CHECK_GPU) | BIT(CHECK_MODULE) | BIT(CHECK_PRIVILEGE) | BIT(CHECK_ACCESS) | \
	 BIT(CHECK_CHIP) | BIT(CHECK_DEBUGFS) | BIT(CHECK_LOCKDOWN))

struct sight {
	u32 gpu;
	struct device device;
	struct module_snapshot snapshot;
	u32 xccs, engines_per_xcc;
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
	sight->xccs = gpu.discovery.xcc_count;
	sight->engines_per_xcc = module.engines_per_xcc;
	module_close(&module);
	gpu_close(&gpu);
	return err;
}

struct engine_row {
	const struct sight *sight;
	const struct sqtrace_engine_status *engine;
	struct status_fields fields;
};

static const char *describe_state(struct view *view, const struct status_fields *fields)
{
	return view_printf(view, "%s%s%s%s%s%s", fields->on ? "on" : "off",
			   fields->busy ? ", busy" : "",
			   fields->finish_pending ? ", finishing" : "",
			   fields->full ? ", full" : "", fields->write_error ? ", write error" : "",
			   fields->packet_lost ? ", packets lost" : "");
}

static void columns(struct view *view, const void *item)
{
	const struct engine_row *row = item;
	const struct sqtrace_engine_status *engine = row->engine;
	const struct status_fields *fields = &row->fields;
	const struct sight *sight = row->sight;

	COLUMN(view, "gpu", COLUMN_NUMBER, sight->gpu, NULL);
	COLUMN(view, "device", COLUMN_NAME, sight->device.name, NULL);
	COLUMN(view, "time", COLUMN_NUMBER, sight->snapshot.time, NULL);
	COLUMN(view, "spm_running", COLUMN_NUMBER, sight->snapshot.spm_running, NULL);
	COLUMN(view, NULL, COLUMN_NUMBER,
	       CELL_IF(sight->xccs, engine->engine / sight->engines_per_xcc), NULL,
	       SHOWN_UNLESS_EMPTY("xcc"));
	COLUMN(view, "engine", COLUMN_NUMBER, engine->engine, NULL, SHOWN("engine"));
	COLUMN(view, NULL, COLUMN_NAME, describe_state(view, fields), NULL, SHOWN("state"));
	COLUMN(view, "on", COLUMN_NUMBER, fields->on, NULL);
	COLUMN(view, "busy", COLUMN_NUMBER, fields->busy, NULL);
	COLUMN(view, "finish_pending", COLUMN_NUMBER, fields->finish_pending, NULL);
	COLUMN(view, "full", COLUMN_NUMBER, fields->full, NULL);
	COLUMN(view, "write_error", COLUMN_NUMBER, fields->write_error, NULL);
	COLUMN(view, "packet_lost", COLUMN_NUMBER, fields->packet_lost, NULL);
	COLUMN(view, "owner_vmid", COLUMN_NUMBER,
	       CELL_IF(fields->owner_vmid != NO_INDEX, fields->owner_vmid), NULL, SHOWN("vmid"));
	COLUMN(view, "bytes", COLUMN_COUNT, fields->written_bytes, NULL, SHOWN("bytes"));
	COLUMN(view, "control", COLUMN_HEX, engine->control, NULL, SHOWN("control"));
	COLUMN(view, "status", COLUMN_HEX, engine->status, NULL, SHOWN("status"));
	COLUMN(view, "status2", COLUMN_HEX, engine->status2, NULL, SHOWN("status2"));
	COLUMN(view, "write_pointer", COLUMN_HEX, engine->write_pointer, NULL, SHOWN("pointer"));
	COLUMN(view, "counter", COLUMN_NUMBER, engine->counter, NULL, SHOWN("counter"));
	COLUMN(view, "size", COLUMN_HEX, engine->buffer_size, NULL, SHOWN("size"));
	COLUMN(view, "mask", COLUMN_HEX, engine->mask, NULL, SHOWN("mask"));
	COLUMN(view, "xcc", COLUMN_NUMBER,
	       CELL_IF(sight->xccs, engine->engine / sight->engines_per_xcc), NULL);
	COLUMN(view, "counters_running", COLUMN_NUMBER, sight->snapshot.counters_running, NULL);
}

static int write_table(struct output *output, const struct sight *sights, u32 count)
{
	struct printer printer = { .output = output, .format = chosen_format };

	print_header(&printer, columns, struct engine_row);
	for (const struct sight *sight = sights; sight < sights + count; sight++) {
		for (u32 i = 0; i < sight->snapshot.count; i++) {
			struct engine_row row = { .sight = sight,
						  .engine = &sight->snapshot.engines[i] };
			struct trace_status status = module_trace_status(row.engine);

			row.fields = status_decode(sight->device.target->generation, &status);
			print_row(&printer, columns, &row);
		}
	}
	return print_end(&printer, 0);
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
		const struct module_snapshot *snapshot = &sights[i].snapshot;

		output_string(output, i ? "\n" : "");
		output_gpu_title(output, sights[i].gpu, &sights[i].device);
		output_printf(output, "; counters %s\n",
			      snapshot->spm_running || snapshot->counters_running ? "running"
										  : "off");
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
	struct gpu_list gpus = {};
	int err = recording_choose(STATUS_CHECKS, &gpus);
	int status = err ? ui_exit_status(err) : show(&gpus);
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
