// SPDX-License-Identifier: MIT
#include "view/analysis.h"

#include "analyze/place.h"
#include "base/number.h"
#include "base/parallel.h"
#include "view/labels.h"

static void warn_of_unknown_matrix(const struct analysis *analysis)
{
	const struct profile_site *first = NULL;
	u32 count = 0;

	vec_for_each(site, &analysis->profile.sites) {
		if (site->cost.hits && (site->insn.flags & INSN_UNKNOWN_MATRIX) && !count++)
			first = site;
	}
	if (first)
		diag_warn(analysis->diag,
			  "%u matrix instruction%s of unknown length counted for %u cycles, so the "
			  "matrix pipe may be busier than shown; the first is '%s' at %#" PRIx64
			  " in %s",
			  count, plural(count), first->insn.matrix_cycles,
			  instruction_at(analysis, first->address).text, first->address.vaddr,
			  analysis->profile.kernels.items[first->kernel].label);
}

int analysis_build(struct analysis *analysis, const struct capture *capture,
		   struct code_cache *code, const struct analysis_request *request,
		   struct diag *diag)
{
	const struct profile_request *wanted = &request->profile;
	struct profile *profile = &analysis->profile;
	int err;

	*analysis = (struct analysis){ .request = *request, .diag = diag };
	if (request->shows_code && capture->objects.count && capture->streams.count &&
	    parallel_workers(wanted->threads, UINT32_MAX) > 1)
		disassembler_preload(code_cache_helper(code),
				     stream_device(capture, capture->streams.items)->target);
	err = labelled_profile_build(profile, capture, code, wanted, request->display.label_width,
				     diag);
	if (wanted->parts == PROFILE_COUNTERS)
		return err ?: analysis_sum_counters(analysis);
	if (err)
		return err;
	code_cache_report(code, diag);
	health_of_profile(&analysis->health, profile);
	analysis->inspector = inspector_new(code, diag);
	if (!analysis->inspector || provenances_find(&analysis->provenances, profile))
		return diag_no_memory(diag);
	warn_of_unknown_matrix(analysis);
	return 0;
}

void analysis_free(struct analysis *analysis)
{
	inspector_free(analysis->inspector);
	gpus_free(&analysis->provenances.gpus);
	counter_table_free(&analysis->counters);
	profile_free(&analysis->profile);
}

int analysis_sum_counters(struct analysis *analysis)
{
	u32 steps = analysis->request.display.counter_steps ?: COUNTER_BARS;
	int err;

	if (analysis->has_counters)
		return 0;
	analysis->has_counters = true;
	err = counter_table_build(&analysis->counters, &analysis->profile, steps, analysis->diag);
	health_add_counters(&analysis->health, &analysis->counters);
	return err;
}

struct insn_text instruction_at(const struct analysis *analysis, struct code_address address)
{
	const struct profile *profile = &analysis->profile;

	return inspect_text(analysis->inspector, address,
			    code_target(profile->capture, profile->code, address));
}
