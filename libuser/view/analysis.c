// SPDX-License-Identifier: MIT
#include "view/analysis.h"

#include <string.h>

#include "analyze/place.h"
#include "view/labels.h"

static size_t shared_folder_length(const struct capture *capture)
{
	const char *first = capture->origins.count ? capture->origins.items->path : "";
	size_t shared = strlen(first);

	vec_for_each(origin, &capture->origins) {
		while (shared && (first[shared - 1] != '/' ||
				  strncmp(first, origin->path, shared) || !origin->path[shared]))
			shared--;
	}
	return shared;
}

static void sum_health(struct health *health, const struct profile *profile)
{
	const struct capture *capture = profile->capture;

	health_init(health, capture);
	for (u32 i = 0; i < capture->streams.count; i++)
		health_add_stream(health, &capture->streams.items[i], &profile->summaries[i]);
	health->valid_samples = profile->samples.valid;
	health->invalid_samples = profile->samples.invalid;
	health->counters_unread = capture->counter_sets.count || capture->derived_sets.count;
}

int analysis_build(struct analysis *analysis, const struct capture *capture,
		   struct code_cache *code, const struct analysis_request *request,
		   struct diag *diag)
{
	const struct profile_request *wanted = &request->profile;
	struct profile *profile = &analysis->profile;
	int err = 0;

	*analysis = (struct analysis){ .request = *request,
				       .diag = diag,
				       .profile = { .capture = capture, .code = code } };
	if (request->counters_only) {
		if (wanted->filter.by_time)
			err = clock_map_build(&profile->clock_map, capture, wanted->threads,
					      wanted->progress, diag);
		return err ?: analysis_sum_counters(analysis);
	}
	err = profile_build(profile, capture, code, wanted, diag);
	err = err ?: label_kernels(profile, request->display.label_width, diag);
	if (err)
		return err;
	code_cache_report(code, diag);
	sum_health(&analysis->health, profile);
	analysis->shared_folder = shared_folder_length(capture);
	analysis->inspector = inspector_new(code, diag);
	return analysis->inspector ? 0 : diag_no_memory(diag);
}

void analysis_free(struct analysis *analysis)
{
	if (analysis->inspector)
		inspector_free(analysis->inspector);
	counter_table_free(&analysis->counters);
	profile_free(&analysis->profile);
}

int analysis_sum_counters(struct analysis *analysis)
{
	const struct profile_filter *filter = &analysis->request.profile.filter;
	const struct profile *profile = &analysis->profile;
	struct counter_request request = {
		.steps = analysis->request.display.counter_steps ?: COUNTER_BARS,
		.clock_map = filter->by_time ? &profile->clock_map : NULL,
		.begin_ns = filter->begin_ns,
		.end_ns = filter->end_ns,
		.progress = analysis->request.profile.progress,
	};
	int err;

	if (analysis->has_counters)
		return 0;
	analysis->has_counters = true;
	err = counter_table_build(&analysis->counters, profile->capture, profile->code, &request,
				  analysis->diag);
	health_add_counters(&analysis->health, &analysis->counters);
	return err;
}

struct insn_text instruction_at(const struct analysis *analysis, struct code_address address)
{
	const struct profile *profile = &analysis->profile;

	return inspect_text(analysis->inspector, address,
			    code_target(profile->capture, profile->code, address));
}
