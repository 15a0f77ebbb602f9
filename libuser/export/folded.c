// SPDX-License-Identifier: MIT
/* Folded stacks: a line for each instruction and reason, root first, then the weight. */
#include "base/text.h"
#include "export/stack.h"

/* The format has no escape for its separator. */
static void end_frame(struct buffer *line, size_t *start)
{
	for (; *start < line->size; ++*start) {
		if (line->bytes[*start] == ';')
			line->bytes[*start] = ',';
	}
	buffer_printf(line, ";");
	*start = line->size;
}

static void describe(struct buffer *line, const struct caveat *caveat, const struct stack *stack)
{
	size_t start = 0;

	line->size = 0;
	if (*caveat->text) {
		buffer_printf(line, "[%s]", caveat->text);
		end_frame(line, &start);
	}
	buffer_printf(line, "%s", stack->kernel->label);
	end_frame(line, &start);
	for (const struct source_frame *frame = stack->frames;
	     frame < stack->frames + stack->frame_count; frame++) {
		buffer_printf(line, "%s %s:%u", frame->function, path_leaf(frame->file),
			      frame->line);
		end_frame(line, &start);
	}
	if (stack->site->address.object != NO_INDEX) {
		buffer_printf(line, "%#" PRIx64 " %s", stack->site->address.vaddr,
			      stack->instruction.text);
		end_frame(line, &start);
	}
}

int export_folded(const struct exporter *exporter)
{
	const struct profile *profile = exporter->profile;
	struct caveat caveat = analysis_caveat(exporter->analysis);
	struct stack_maker maker = { 0 };
	struct buffer line = { 0 };
	struct stack stack;
	int err = 0;

	for (u32 site = 0; !err && site < profile->sites.count; site++) {
		err = stack_of_site(&maker, exporter, site, &stack);
		if (!err)
			describe(&line, &caveat, &stack);
		if (line.failed)
			err = diag_no_memory(exporter->diag);
		for (enum reason reason = 0; !err && reason < REASON_COUNT; reason++) {
			u64 weight = stack_weight(profile, stack.site->reasons->of[reason]);

			if (!weight)
				continue;
			output_text(exporter->output, (const char *)line.bytes, TEXT_TERMINAL);
			output_printf(exporter->output, "[%s] %" PRIu64 "\n",
				      reason_info(reason)->name, weight);
		}
	}
	buffer_free(&line);
	stack_maker_free(&maker);
	return err;
}
