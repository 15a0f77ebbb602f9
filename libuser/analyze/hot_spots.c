// SPDX-License-Identifier: MIT
#include "analyze/hot_spots.h"

#include <string.h>

#include "analyze/place.h"
#include "base/map.h"
#include "decode/pc/sample.h"

struct builder {
	struct hot_spots *hot;
	struct code_cache *code;
	u32 device;
	struct map processes, kernels;
};

/* Counts the sample under its process and @symbol, which may be NULL. */
static int count_sample(struct builder *builder, struct hot_list *list, struct map *places,
			u32 process, const struct code_symbol *symbol)
{
	u64 owner = (u64)builder->device << 32 | process;
	struct hot_spot *spot = map_item(&list->spots, places, owner, (uintptr_t)symbol,
					 { .device = builder->device, .process = process });
	const char *name;

	if (!spot)
		return -ENOMEM;
	if (spot->samples++ || !symbol)
		return 0;
	name = code_demangle(builder->code, symbol->name);
	spot->kernel = name ? pool_strdup(&builder->hot->pool, name) : NULL;
	return spot->kernel ? 0 : -ENOMEM;
}

static int add_sample(void *context, const struct sample *sample)
{
	struct builder *builder = context;
	struct hot_spots *hot = builder->hot;
	int err;

	if (!sample->valid) {
		hot->lost++;
		return 0;
	}
	hot->samples++;
	err = count_sample(builder, &hot->processes, &builder->processes, sample->process, NULL);
	return err
		       ?: count_sample(builder, &hot->kernels, &builder->kernels, sample->process,
				       kernel_symbol(builder->code, sample->address));
}

static int hottest_first(const void *a, const void *b)
{
	const struct hot_spot *x = a, *y = b;

	if (x->samples != y->samples)
		return cmp_int(y->samples, x->samples);
	if (x->process != y->process)
		return cmp_int(x->process, y->process);
	return cmp_int(x->device, y->device) ?: strcmp(x->kernel ?: "", y->kernel ?: "");
}

int hot_spots_build(struct hot_spots *hot, const struct capture *capture, struct code_cache *code,
		    struct diag *diag)
{
	struct builder builder = { .hot = hot, .code = code };
	int err = 0;

	hot_spots_free(hot);
	for (u32 i = 0; i < capture->sample_sets.count && !err; i++) {
		const struct sample_set *set = &capture->sample_sets.items[i];

		hot->probes += set->probes;
		hot->empty_probes += set->empty;
		hot->lost += set->rejected + set->dropped;
		builder.device = set->device;
		err = sample_for_each(capture, code, i, add_sample, &builder, diag);
	}
	map_free(&builder.processes);
	map_free(&builder.kernels);
	vec_sort(&hot->processes.spots, hottest_first);
	vec_sort(&hot->kernels.spots, hottest_first);
	return err == -ENOMEM ? diag_no_memory(diag) : err;
}

void hot_spots_free(struct hot_spots *hot)
{
	vec_free(&hot->processes.spots);
	vec_free(&hot->kernels.spots);
	pool_free(&hot->pool);
	*hot = (struct hot_spots){};
}
