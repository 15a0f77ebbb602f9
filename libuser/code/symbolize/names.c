// SPDX-License-Identifier: MIT
/* Keeping shortened names apart. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "code/symbolize/names.h"
#include "code/symbolize/shorten.h"

#define HASH_DIGITS_STEP 4
#define HASH_DIGITS_MAX 12
#define WIDTH_MIN 16

struct named {
	const char *name;
	char *result;
	u32 index;
};

char *name_shorten(const char *name, size_t width)
{
	return shorten(name, max(width, (size_t)WIDTH_MIN), &(struct map){ 0 });
}

static char *shorten_with_hash(const char *name, size_t width, int digits)
{
	u64 hash = hash_bytes(name, strlen(name)).low >> (64 - 4 * digits);
	char *stem = shorten(name, width - (size_t)digits - 1, &(struct map){ 0 }), *result = NULL;

	if (stem && asprintf(&result, "%s#%0*" PRIx64, stem, digits, hash) < 0)
		result = NULL;
	free(stem);
	return result;
}

/* Shortens a group of look-alikes again: with a hash, or else with the words that few share. */
static int separate(struct named *group, u32 count, size_t width, int digits)
{
	struct map sharers = { 0 };
	int err = 0;

	for (u32 i = 0; !err && !digits && i < count; i++)
		err = count_sharers(group[i].name, &sharers);
	for (u32 i = 0; !err && i < count; i++) {
		free(group[i].result);
		group[i].result = digits ? shorten_with_hash(group[i].name, width, digits)
					 : shorten(group[i].name, width, &sharers);
		err = group[i].result ? 0 : -ENOMEM;
	}
	map_free(&sharers);
	return err;
}

static int compare_named(const void *left, const void *right)
{
	const struct named *a = left, *b = right;

	return strcmp(a->result, b->result) ?: strcmp(a->name, b->name);
}

static int separate_look_alikes(struct named *all, u32 count, size_t width, int digits)
{
	int err = 0;

	qsort(all, count, sizeof(*all), compare_named);
	for (u32 first = 0, end; !err && first < count; first = end) {
		for (end = first + 1; end < count && !strcmp(all[first].result, all[end].result);)
			end++;
		if (strcmp(all[first].name, all[end - 1].name))
			err = separate(all + first, end - first, width, digits);
	}
	return err;
}

int names_shorten(const char *const *names, u32 count, size_t width, const char **results,
		  struct pool *pool)
{
	struct named *all = calloc(count + 1UL, sizeof(*all));
	int err = 0;

	if (!all)
		return -ENOMEM;
	width = max(width, (size_t)WIDTH_MIN);
	for (u32 i = 0; !err && i < count; i++) {
		all[i] = (struct named){ names[i], name_shorten(names[i], width), i };
		err = all[i].result ? 0 : -ENOMEM;
	}
	for (int digits = 0; !err && digits <= HASH_DIGITS_MAX; digits += HASH_DIGITS_STEP)
		err = separate_look_alikes(all, count, width, digits);
	for (u32 i = 0; i < count; i++) {
		if (err) {
			free(all[i].result);
			continue;
		}
		results[all[i].index] = pool_adopt(pool, all[i].result);
		err = results[all[i].index] ? 0 : -ENOMEM;
	}
	free(all);
	return err;
}
