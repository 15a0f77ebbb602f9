// SPDX-License-Identifier: MIT
/* Lists an analysis's instructions for <sqtrace/view.h>, in batches. */
#include "api/handle.h"
#include "view/labels.h"

/* Enough to make a call into another language cheap, and small enough to stay in the cache. */
#define BATCH_SIZE 512

struct lister {
	struct sqtrace_analysis *analysis;
	int (*visit)(void *context, const struct sqtrace_instruction *const *batch, size_t count);
	void *context;
	int error;

	struct pool pool;
	const char **texts; /* for each of the profile's sites, once it has been met */

	size_t count;
	const struct sqtrace_instruction *batch[BATCH_SIZE];
	struct sqtrace_instruction instructions[BATCH_SIZE];
	struct sqtrace_event events[BATCH_SIZE];
};

static void flush(struct lister *lister)
{
	if (!lister->error && lister->count &&
	    lister->visit(lister->context, lister->batch, lister->count))
		lister->error = diag_fail(&lister->analysis->diag, ECANCELED,
					  "the caller stopped it");
	lister->count = 0;
}

static const char *text_at(struct lister *lister, struct code_address address)
{
	const struct analysis *analysis = &lister->analysis->analysis;
	u32 site = profile_find_site(&analysis->profile, address);

	if (site == NO_INDEX)
		return "";
	if (!lister->texts[site])
		lister->texts[site] = pool_strdup(&lister->pool,
						  instruction_at(analysis, address).text);
	if (!lister->texts[site])
		lister->error = diag_no_memory(analysis->diag);
	return lister->texts[site];
}

static bool add_instruction(void *context, const struct listed_insn *listed)
{
	struct lister *lister = context;
	const struct profile *profile = &lister->analysis->analysis.profile;
	u32 kernel = profile_find_kernel(profile, listed->kernel);
	size_t at = lister->count++;

	lister->events[at] = api_instruction_event(lister->analysis->capture, listed->wave,
						   listed->insn, listed->address);
	lister->instructions[at] = (struct sqtrace_instruction){
		.stream = listed->stream,
		.event = &lister->events[at],
		.exposed = listed->exposed,
		.kernel = kernel == NO_INDEX ? "" : profile->kernels.items[kernel].label,
		.unit = unit_name(listed->unit),
		.state = bucket_info(listed->state)->name,
		.text = text_at(lister, listed->address),
	};
	lister->batch[at] = &lister->instructions[at];
	if (lister->count == BATCH_SIZE)
		flush(lister);
	return !lister->error;
}

static int list(struct lister *lister)
{
	const struct profile *known = &lister->analysis->analysis.profile;
	struct profile_request request = { .filter = known->filter,
					   .list = add_instruction,
					   .context = lister };
	struct diag *diag = &lister->analysis->diag;
	struct diag unheard = { 0 }; /* the analysis has told of all damage */
	struct profile empty;
	struct map entries = { 0 };
	int err;

	lister->texts = pool_alloc(&lister->pool, known->sites.count + 1, sizeof(*lister->texts));
	if (!lister->texts ||
	    (request.filter.kernel && choose_kernels(&entries, known, request.filter.kernel))) {
		map_free(&entries);
		return diag_no_memory(diag);
	}
	request.filter.kernel_entries = request.filter.kernel ? &entries : NULL;
	err = profile_build(&empty, known->capture, known->code, &request, &unheard);
	if (err)
		diag_set(diag, "%s", unheard.error);
	else
		flush(lister);
	profile_free(&empty);
	map_free(&entries);
	return err ?: lister->error;
}

int sqtrace_analysis_instructions(struct sqtrace_analysis *analysis,
				  int (*visit)(void *context,
					       const struct sqtrace_instruction *const *batch,
					       size_t count),
				  void *context, struct sqtrace_error *error)
{
	struct lister *lister = calloc(1, sizeof(*lister));
	int err;

	if (!lister)
		return api_result(diag_no_memory(&analysis->diag), &analysis->diag, error);
	lister->analysis = analysis;
	lister->visit = visit;
	lister->context = context;
	if (analysis->analysis.request.profile.parts == PROFILE_COUNTERS)
		err = diag_fail(&analysis->diag, EINVAL,
				"the analysis was opened for counters alone");
	else
		err = list(lister);
	pool_free(&lister->pool);
	free(lister);
	return api_result(err, &analysis->diag, error);
}
