// SPDX-License-Identifier: MIT
/* Folded stacks: a line for each instruction and reason, root first, then the weight. */
#include "base/progress.h"
#include "base/text.h"
#include "export/stack.h"

struct folded {
	const struct exporter *exporter;
	struct stack_maker maker;
	struct buffer line;
	size_t frame_start;
	size_t root_size;		 /* the part of the line that is the caveat */
	const struct profile_call *call; /* that the line starts with, up to @call_size */
	size_t call_size;
};

static void cut_line(struct folded *folded, size_t size)
{
	folded->line.size = folded->frame_start = size;
}

/* The format has no escape for its separator. */
static void end_frame(struct folded *folded)
{
	struct buffer *line = &folded->line;

	for (size_t at = folded->frame_start; at < line->size; at++) {
		if (line->bytes[at] == ';')
			line->bytes[at] = ',';
	}
	buffer_printf(line, ";");
	folded->frame_start = line->size;
}

#define add_frame(folded, ...) (buffer_printf(&(folded)->line, __VA_ARGS__), end_frame(folded))

static int add_site(struct folded *folded, u32 site, const struct profile_kernel *below)
{
	struct stack stack;
	int err = stack_of_site(&folded->maker, folded->exporter, site, &stack);

	if (err)
		return err;
	if (stack.kernel != below)
		add_frame(folded, "%s", stack.kernel->label);
	for (const struct source_frame *frame = stack.frames;
	     frame < stack.frames + stack.frame_count; frame++)
		add_frame(folded, "%s %s:%u", frame->function, path_leaf(frame->file), frame->line);
	if (stack.site->address.object != NO_INDEX)
		add_frame(folded, "%#" PRIx64 " %s", stack.site->address.vaddr,
			  stack.instruction.text);
	return 0;
}

static int write_line(struct folded *folded, const char *leaf, u64 weight)
{
	struct output *output = folded->exporter->output;

	buffer_printf(&folded->line, "%s", "");
	if (folded->line.failed)
		return diag_no_memory(folded->exporter->diag);
	output_text(output, (const char *)folded->line.bytes, TEXT_TERMINAL);
	output_printf(output, "[%s] %" PRIu64 "\n", leaf, weight);
	return 0;
}

static int write_site(struct folded *folded, u32 site)
{
	const struct profile *profile = folded->exporter->profile;
	int err;

	cut_line(folded, folded->root_size);
	err = add_site(folded, site, NULL);
	for (enum reason reason = 0; !err && reason < REASON_COUNT; reason++) {
		u64 weight = stack_weight(profile,
					  site_share(profile, &profile->sites.items[site], reason));

		if (weight)
			err = write_line(folded, reason_info(reason)->name, weight);
	}
	return err;
}

/* As in perf's stacks, a host function has no line, so that all its calls make one box. */
static int start_call(struct folded *folded, const struct profile_call *call)
{
	struct host_stack host;
	int err = stack_of_call(&folded->maker, folded->exporter, call, &host);

	cut_line(folded, folded->root_size);
	for (u32 i = 0; !err && i < host.frame_count; i++)
		add_frame(folded, "%s", host.frames[i].function);
	add_frame(folded, "%s", folded->exporter->profile->kernels.items[call->kernel].label);
	folded->call = call;
	folded->call_size = folded->line.size;
	return err;
}

static int write_part(void *context, const struct call_part *part)
{
	struct folded *folded = context;
	const struct profile *profile = folded->exporter->profile;
	int err = part->call == folded->call ? 0 : start_call(folded, part->call);

	cut_line(folded, folded->call_size);
	if (part->is_estimate)
		add_frame(folded, "[%s]", ESTIMATE_NAME);
	if (part->site == NO_INDEX)
		return err ?: write_line(folded, part->rest, part->ns);
	return err ?: add_site(folded, part->site, &profile->kernels.items[part->call->kernel])
		   ?: write_line(folded, reason_info(part->reason)->name, part->ns);
}

int export_folded(const struct exporter *exporter)
{
	const struct profile *profile = exporter->profile;
	struct caveat caveat = analysis_caveat(exporter->analysis);
	struct folded folded = { .exporter = exporter };
	int err = 0;

	if (*caveat.text)
		add_frame(&folded, "[%s]", caveat.text);
	folded.root_size = folded.line.size;
	if (stacks_are_timed(profile)) {
		err = for_each_call_part(exporter, write_part, &folded);
	} else {
		progress_begin(PHASE_WRITING, TALLY_INSNS, profile->sites.count);
		for (u32 site = 0; !err && site < profile->sites.count; site++) {
			err = write_site(&folded, site);
			progress_count(TALLY_INSNS, 1);
		}
	}
	buffer_free(&folded.line);
	stack_maker_free(&folded.maker);
	return err;
}
