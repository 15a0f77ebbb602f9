// SPDX-License-Identifier: MIT
/* Builds the profile that a command shows, and holds the options that all its views take. */
#include "cli/analysis.h"
#include "ui/ui.h"
#include "view/labels.h"

#define TEXT_ROWS 30

static bool with_asm;
static u64 chosen_limit = UINT64_MAX;

const struct option_spec view_options[] = {
	{ .letter = 'n',
	  .name = "limit",
	  .kind = OPTION_NUMBER,
	  .variable = &chosen_limit,
	  .help = "The most rows of a table; 0 for all [30 in text, else all]",
	  .most = UINT32_MAX },

	{ .name = "asm",
	  .kind = OPTION_FLAG,
	  .variable = &with_asm,
	  .help = "Put disassembly and source lines in CSV and JSON too" },
	{ 0 },
};

u32 row_limit(void)
{
	if (chosen_limit != UINT64_MAX)
		return (u32)chosen_limit ?: UINT32_MAX;
	return chosen_format == FORMAT_TEXT ? TEXT_ROWS : UINT32_MAX;
}

int write_more(struct output *output, u64 rows, u32 limit)
{
	if (rows > limit && chosen_format == FORMAT_TEXT)
		output_printf(output, "and %s more; -n 0 shows all\n",
			      count_text(rows - limit).text);
	return output_status(output, &ui_diag);
}

bool shows_code(void)
{
	return with_asm || chosen_format == FORMAT_TEXT;
}

static void sum_health(struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;
	const struct capture *capture = profile->capture;

	health_init(&analysis->health, capture);
	for (u32 i = 0; i < capture->streams.count; i++)
		health_add_stream(&analysis->health, &capture->streams.items[i],
				  &profile->summaries[i]);
	analysis->health.valid_samples = profile->samples.valid;
	analysis->health.invalid_samples = profile->samples.invalid;
	analysis->health.damaged = ui_message_count(DIAG_DAMAGE);
	analysis->health.counters_unread = capture->counter_sets.count ||
					   capture->derived_sets.count;
}

int analysis_build(struct analysis *analysis, u32 parts, size_t label_width)
{
	struct inputs *inputs = &analysis->inputs;
	struct profile_request request = {
		.parts = parts,
		.filter = chosen_filter,
		.threads = inputs->threads,
		.progress = &inputs->progress,
	};
	int err;

	ui_progress_start(&inputs->progress, "Decoding");
	err = profile_build(&analysis->profile, &inputs->capture, inputs->code, &request, &ui_diag);
	ui_progress_stop();
	/* What programs read must not depend on a terminal's width. */
	err = err
		      ?: label_kernels(&analysis->profile,
				       chosen_format == FORMAT_TEXT ? label_width : 0, &ui_diag);
	if (err)
		return err;
	code_cache_report(inputs->code, &ui_diag);
	sum_health(analysis);
	analysis->inspector = inspector_new(inputs->code, &ui_diag);
	return analysis->inspector ? 0 : diag_no_memory(&ui_diag);
}

void analysis_close(struct analysis *analysis)
{
	if (analysis->inspector)
		inspector_free(analysis->inspector);
	profile_free(&analysis->profile);
	buffer_free(&analysis->scratch);
	inputs_close(&analysis->inputs);
}

const char *why_no_cost(const struct analysis *analysis)
{
	const struct capture *capture = &analysis->inputs.capture;
	const struct health *health = &analysis->health;

	if (health->trace.rows || health->valid_samples)
		return "no traced instruction or sample passes the filter";
	if (health->trace.waves)
		return "no wave ran on the one compute unit of each engine that is traced by "
		       "instruction; launch more workgroups, or trace another unit";
	if (health->invalid_samples)
		return "every PC sample is invalid";
	if (capture->streams.count)
		return "no wave ran while the trace did";
	if (capture->sample_sets.count)
		return "no wave was running when the GPU was sampled";
	return "the capture holds no thread trace and no PC samples";
}

double time_percent(struct share part, struct share whole)
{
	return whole.cycles ? percent_of(part.cycles, whole.cycles)
			    : percent_of(part.samples, whole.samples);
}

double rank_percent(struct share part, struct share whole)
{
	return whole.exposed ? percent_of(part.exposed, whole.exposed) : time_percent(part, whole);
}
