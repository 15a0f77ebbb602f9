// SPDX-License-Identifier: MIT
#include "view/labels.h"

#include <string.h>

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

int label_kernels(struct profile *profile, size_t width, struct diag *diag)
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
