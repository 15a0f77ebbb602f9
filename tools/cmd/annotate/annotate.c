// SPDX-License-Identifier: MIT
#include <math.h>

#include "cli/sources.h"
#include "cmd/annotate/annotate.h"
#include "cmd/report/report.h"
#include "command.h"
#include "ui/ui.h"

#define KERNELS_SUGGESTED 5U

static bool unfolded;

static const struct option_spec options[] = {
	{ .name = "all",
	  .kind = OPTION_FLAG,
	  .variable = &unfolded,
	  .help = "Show long stretches of code that have no cost, too" },
	{ 0 },
};

/* Ways to name a kernel. The first that fits any is used. */
enum naming {
	NAMING_EXACT,
	NAMING_PART,
	NAMING_PATTERN,
	NAMINGS,
};

static bool is_named(const struct profile_kernel *kernel, enum naming naming, const char *wanted,
		     const regex_t *pattern)
{
	const char *const names[] = { kernel->label, kernel->name, kernel->symbol ?: "" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (naming == NAMING_EXACT && !strcmp(names[i], wanted))
			return true;
		if (naming == NAMING_PART && strstr(names[i], wanted))
			return true;
		if (naming == NAMING_PATTERN && pattern && !regexec(pattern, names[i], 0, NULL, 0))
			return true;
	}
	return false;
}

/* Keeps in @order those that @wanted names, or without it the first with code. Gives how many. */
static u32 pick_kernels(const struct profile *profile, const char *wanted, u32 *order, u32 ranked)
{
	regex_t pattern;
	bool is_pattern = wanted && !regcomp(&pattern, wanted, REG_EXTENDED | REG_NOSUB);
	u32 count = 0;

	for (enum naming naming = 0; !count && naming < NAMINGS; naming++) {
		for (u32 i = 0; i < ranked && (wanted || !count); i++) {
			const struct profile_kernel *kernel = &profile->kernels.items[order[i]];

			if (kernel->entry.object != NO_INDEX &&
			    (!wanted ||
			     is_named(kernel, naming, wanted, is_pattern ? &pattern : NULL)))
				order[count++] = order[i];
		}
	}
	if (is_pattern)
		regfree(&pattern);
	return count;
}

static int explain_none(const struct analysis *analysis, const char *wanted, const u32 *order)
{
	const struct profile *profile = &analysis->profile;
	struct buffer names = { 0 };
	int err;

	if (!profile->kernels.count)
		return diag_fail(&ui_diag, ENOENT, "nothing to annotate: %s",
				 why_no_cost(analysis));
	if (!wanted || profile->kernels.items->entry.object == NO_INDEX)
		return diag_fail(
			&ui_diag, ENOENT,
			"nothing to annotate: the capture does not hold the code that ran");
	for (u32 i = 0; i < min(profile->kernels.count, KERNELS_SUGGESTED); i++)
		buffer_printf(&names, "%s%s", i ? "; " : "",
			      profile->kernels.items[order[i]].label);
	err = diag_fail(&ui_diag, ENOENT, "no kernel that ran matches '%s'; the costliest are: %s",
			wanted, names.failed ? "" : (const char *)names.bytes);
	buffer_free(&names);
	return err;
}

static struct table *begin_table(const struct analysis *analysis)
{
	struct layout layout = { 0 };

	layout_address(&layout, "code_object", "vaddr", NULL);
	layout_add(&layout, "class", COLUMN_NAME, NULL);
	layout_cost(&layout, analysis, COST_BRIEF);
	layout_blamed(&layout);
	layout_add(&layout, "main_reason", COLUMN_NAME, NULL);
	layout_add(&layout, "branch_target", COLUMN_HEX, NULL);
	layout_add(&layout, "taken", COLUMN_COUNT, NULL);
	layout_add(&layout, "trips", COLUMN_NUMBER, NULL);
	layout_code(&layout, false);
	layout_add(&layout, "kernel", COLUMN_NAME, NULL);
	return table_begin(analysis->output, chosen_format, layout.columns, layout.count);
}

static void write_steps(const struct annotation *annotation, struct table *table)
{
	static const struct profile_site never_ran;
	struct analysis *analysis = annotation->analysis;
	const struct profile *profile = &analysis->profile;
	const struct flow_step *steps = annotation->flow.steps.items;

	vec_for_each(step, &annotation->flow.steps) {
		const struct profile_site *site = step->site == NO_INDEX
							  ? &never_ran
							  : &profile->sites.items[step->site];
		bool branches = step->target != NO_INDEX;

		address_cells(table, profile->capture, step->address);
		table_label(table, insn_class_name(step->insn.class));
		cost_cells(table, analysis, &site->cost);
		blamed_cells(table, profile, site->blamed);
		table_label(table, main_reason_name(site->reasons));
		table_u64_if(table, branches, branches ? steps[step->target].address.vaddr : 0);
		table_u64_if(table, step->insn.class == INSN_BRANCH && site->cost.hits,
			     site->taken);
		table_real(table, step->trips > 0 ? step->trips : NAN);
		code_cells(table, analysis, step->address);
		table_label(table, profile->kernels.items[annotation->kernel].label);
	}
}

static int write_kernels(struct analysis *analysis, const u32 *order, u32 count)
{
	struct table *table = chosen_format == FORMAT_TEXT ? NULL : begin_table(analysis);
	int err = 0;

	if (!table && chosen_format != FORMAT_TEXT)
		return diag_no_memory(&ui_diag);
	for (u32 i = 0; !err && i < count; i++) {
		struct annotation annotation = { .analysis = analysis,
						 .kernel = order[i],
						 .unfolded = unfolded };

		err = flow_build(&annotation.flow, &analysis->profile, order[i], &ui_diag);
		if (annotation.flow.cut)
			diag_warn(&ui_diag, "only the first %s instructions of a kernel are shown",
				  count_text(FLOW_MAX_STEPS).text);
		if (!err && table)
			write_steps(&annotation, table);
		else if (!err)
			err = write_annotation(&annotation);
		flow_free(&annotation.flow);
	}
	return table ? table_end(table, err, &ui_diag) : err;
}

static int annotate(struct analysis *analysis, const char *wanted)
{
	u32 count, *order = rank_kernels(&analysis->profile, &count);
	int err = -ENOMEM;

	if (!order)
		return diag_no_memory(&ui_diag);
	note_conditions(analysis, 1);
	count = pick_kernels(&analysis->profile, wanted, order, count);
	if (count)
		analysis->output = ui_output_open(chosen_format == FORMAT_TEXT);
	else
		err = explain_none(analysis, wanted, order);
	if (analysis->output)
		err = ui_output_close(write_kernels(analysis, order, count));
	free(order);
	return err;
}

static int run(int argc, char **argv)
{
	struct analysis analysis = { 0 };
	int err;

	if (argc > 1)
		return ui_usage_error("give one kernel; '|' joins several");
	err = inputs_open(&analysis.inputs) ?:
	      analysis_build(&analysis, PROFILE_REASONS | PROFILE_OCCUPANCY, 0) ?:
	      annotate(&analysis, argc ? argv[0] : NULL);
	analysis_close(&analysis);
	listings_free(&source_files);
	return ui_exit_status(err);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a kernel's source and disassembly with their cost",
	.operands = "[KERNEL]",
	.description =
		"Lists the instructions of the costliest kernel, or of those that KERNEL names: in "
		"full, in part or as a regular expression. Code compiled with -g is interleaved "
		"with its source, inlined calls included.\n"
		"'share' is an instruction's part of the kernel's exposed cycles, or of its "
		"samples. 'blame' is the part spent in waits for that load or store. 'cycles' are "
		"for each hit, with the idle time before it.",
	.examples = "sqtrace annotate\n"
		    "# Built in a container, read on a laptop\n"
		    "sqtrace annotate gemm --source /build/src=$HOME/src",
	.options = { options, source_options, input_options, filter_options, format_options,
		     ASM_OPTIONS, reading_options },
	.run = run,
};
