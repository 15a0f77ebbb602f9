// SPDX-License-Identifier: MIT
/* rocprofv3's statistics: every instruction of each kernel that ran, under a row that names it. */
#include "analyze/flow.h"
#include "base/progress.h"
#include "base/text.h"
#include "export/export.h"
#include "format/sharing.h"

struct row_writer {
	const struct exporter *exporter;
	struct buffer instruction, source;
};

static void write_text(struct output *output, struct buffer *text)
{
	if (text->failed)
		output->error = ENOMEM;
	else
		output_text(output, text->size ? (const char *)text->bytes : "", TEXT_CSV);
	text->size = 0;
}

/* Writes and empties both texts. Like rocprofv3, it puts 0,0 for no address. */
static void write_row(struct row_writer *writer, struct code_address address,
		      const struct cost *cost)
{
	const struct capture *capture = writer->exporter->profile->capture;
	struct output *output = writer->exporter->output;

	if (address.object == NO_INDEX)
		output_string(output, "0,0,");
	else
		output_printf(output, "%" PRIu64 ",%" PRIu64 ",",
			      capture->objects.items[address.object].number, address.vaddr);
	write_text(output, &writer->instruction);
	output_printf(output, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",", cost->hits,
		      cost->latency, cost->stall, cost->idle);
	write_text(output, &writer->source);
	output_char(output, '\n');
}

static void write_instruction(struct row_writer *writer, struct code_address address, u32 site)
{
	const struct exporter *exporter = writer->exporter;
	const struct profile *profile = exporter->profile;
	struct source_frame frames[SOURCE_FRAMES_MAX];
	u32 count = source_frames(exporter->analysis->inspector, address, frames);

	buffer_printf(&writer->instruction, "%s",
		      address.object == NO_INDEX
			      ? "; no address"
			      : instruction_at(exporter->analysis, address).text);
	for (u32 i = 0; i < count; i++)
		buffer_printf(&writer->source, "%s%s:%u", i ? " -> " : "",
			      shared_source_path(frames[i].file), frames[i].line);
	write_row(writer, address,
		  site == NO_INDEX ? &(struct cost){ 0 } : &profile->sites.items[site].cost);
}

static int write_kernel(struct row_writer *writer, u32 index)
{
	const struct profile *profile = writer->exporter->profile;
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	struct flow flow;
	int err = flow_build(&flow, profile, index, writer->exporter->diag);

	if (kernel->symbol) {
		buffer_printf(&writer->instruction, "; %s", kernel->symbol);
		buffer_printf(&writer->source, "%s",
			      strcmp(kernel->name, kernel->symbol) ? kernel->name : "");
		write_row(writer, kernel->entry, &(struct cost){ 0 });
	}
	vec_for_each(step, &flow.steps) {
		write_instruction(writer, step->address, step->site);
		progress_count(TALLY_INSNS, step->site != NO_INDEX);
	}
	flow_free(&flow);
	return err;
}

int export_stats_csv(const struct exporter *exporter)
{
	struct row_writer writer = { .exporter = exporter };
	struct caveat caveat = analysis_caveat(exporter->analysis);
	int err = 0;

	if (!exporter->profile->total.hits)
		return diag_fail(
			exporter->diag, EINVAL,
			"the statistics need traced instructions, and there are none; for PC samples, use 'report --by instruction --format csv'");
	output_string(
		exporter->output,
		"\"CodeObj\",\"Vaddr\",\"Instruction\",\"Hitcount\",\"Latency\",\"Stall\",\"Idle\",\"Source\"\n");
	if (*caveat.text) {
		buffer_printf(&writer.instruction, "; %s", caveat.text);
		write_row(&writer, (struct code_address){ NO_INDEX, 0 }, &(struct cost){ 0 });
	}
	progress_begin(PHASE_WRITING, TALLY_INSNS, exporter->profile->sites.count);
	for (u32 i = 0; !err && i < exporter->profile->kernels.count; i++) {
		if (exporter->profile->kernels.items[i].cost.hits)
			err = write_kernel(&writer, i);
	}
	buffer_free(&writer.instruction);
	buffer_free(&writer.source);
	return err;
}
