// SPDX-License-Identifier: MIT
#include "view/analysis.h"

#include <string.h>

#include "analyze/place.h"
#include "base/map.h"
#include "code/symbolize/names.h"

#define DEFAULT_LABEL_WIDTH 64

/* Builds of one kernel with different code share a name, so later ones get "#2" and so on. */
static int number_variants(struct profile *profile)
{
	struct map counts = { 0 };
	int result = 0;

	vec_for_each(kernel, &profile->kernels) {
		struct hash key = hash_bytes(kernel->label, strlen(kernel->label));
		u32 before = map_get(&counts, key.low, key.high);
		u32 variant = before == NO_INDEX ? 1 : before + 1;

		if (variant > 1)
			kernel->label = pool_printf(&profile->pool, "%s #%u", kernel->label,
						    variant);
		result = kernel->label ? map_set(&counts, key.low, key.high, variant) : -ENOMEM;
		if (result)
			break;
	}
	map_free(&counts);
	return result;
}

/* Gives each kernel a label of about @width bytes that no other has. */
static int label_kernels(struct profile *profile, size_t width, struct diag *diag)
{
	u32 count = profile->kernels.count;
	const char **names = pool_alloc(&profile->pool, 2 * (size_t)count + 1, sizeof(*names));

	width = width ?: DEFAULT_LABEL_WIDTH;
	for (u32 i = 0; names && i < count; i++)
		names[i] = profile->kernels.items[i].name;
	if (!names || names_shorten(names, count, width, names + count, &profile->pool))
		return diag_no_memory(diag);
	for (u32 i = 0; i < count; i++) {
		struct profile_kernel *kernel = &profile->kernels.items[i];
		/* A name that is not C++ has no parameters to lose, whatever it looks like. */
		bool is_plain = kernel->symbol && !strcmp(kernel->symbol, names[i]);

		kernel->label = is_plain && strlen(names[i]) <= width ? names[i] : names[count + i];
	}
	return number_variants(profile) ? diag_no_memory(diag) : 0;
}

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

int analysis_build(struct analysis *analysis, const struct capture *capture,
		   struct code_cache *code, const struct analysis_request *request,
		   struct diag *diag)
{
	const struct profile_request *wanted = &request->profile;
	struct profile *profile = &analysis->profile;
	int err;

	*analysis = (struct analysis){ .request = *request, .diag = diag };
	err = profile_build(profile, capture, code, wanted, diag);
	if (wanted->parts == PROFILE_COUNTERS)
		return err ?: analysis_sum_counters(analysis);
	err = err ?: label_kernels(profile, request->display.label_width, diag);
	if (err)
		return err;
	code_cache_report(code, diag);
	health_of_profile(&analysis->health, profile);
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
