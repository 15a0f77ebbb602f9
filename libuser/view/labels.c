// SPDX-License-Identifier: MIT
#include "view/labels.h"

#include <string.h>

#include "base/text.h"
#include "code/symbolize/names.h"
#include "code/symbolize/signature.h"

#define ELLIPSIS "..."
/* How much wider than a label the room for it may have been: its longest word that did not fit. */
#define LABEL_SLACK 96

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Those of @count kernels, in @pool. NULL without memory. */
static const char **make_labels(const struct profile_kernel *kernels, u32 count, size_t width,
				struct pool *pool)
{
	const char **labels = pool_alloc(pool, 2 * (size_t)count + 1, sizeof(*labels));

	for (u32 i = 0; labels && i < count; i++)
		labels[count + i] = kernels[i].name;
	if (!labels || names_shorten(labels + count, count, width, labels, pool))
		return NULL;
	for (u32 i = 0; i < count; i++) {
		const struct profile_kernel *kernel = &kernels[i];

		/* A name that is not C++ has no parameters to lose, whatever it looks like. */
		if (!starts_with(kernel->symbol ?: "", "_Z") && strlen(kernel->name) <= width)
			labels[i] = kernel->name;
		if (kernel->variant > 1)
			labels[i] = pool_printf(pool, "%s #%u", labels[i], kernel->variant);
		if (!labels[i])
			return NULL;
	}
	return labels;
}

static int build(struct profile *profile, const struct capture *capture, struct code_cache *code,
		 const struct profile_request *request, size_t width, struct diag *diag)
{
	int err = profile_build(profile, capture, code, request, diag);
	const char **labels;

	if (err)
		return err;
	labels = make_labels(profile->kernels.items, profile->kernels.count,
			     width ?: DEFAULT_LABEL_WIDTH, &profile->pool);
	if (!labels)
		return diag_no_memory(diag);
	vec_for_each(kernel, &profile->kernels)
		kernel->label = labels[vec_index(&profile->kernels, kernel)];
	return 0;
}

/* Whether the words of @text, up to any '#', come in the same order in @name. */
static bool abbreviates(const char *text, const char *name)
{
	for (size_t length; name && *text && *text != '#'; text += length ?: 1) {
		length = word_length(text);
		name = memmem(name, strlen(name), text, length);
		name = name ? name + length : NULL;
	}
	return name;
}

static int choose(struct map *entries, const struct profile_kernel *kernel)
{
	return map_set(entries, kernel->entry.object, kernel->entry.vaddr, 0);
}

/* Whether @text is @label with its middle cut out, as a table that is too wide has it. */
static bool is_cut_from(const char *text, const char *label)
{
	for (const char *cut = text; (cut = strstr(cut, ELLIPSIS)); cut++) {
		const char *end = cut + strlen(ELLIPSIS);

		if (*end && !strncmp(label, text, (size_t)(cut - text)) && ends_with(label, end))
			return true;
	}
	return false;
}

/* A label depends on its width, which is not known, and on the names that look like it. */
static int choose_by_label(struct map *entries, const struct profile *profile, const char *text,
			   bool cut)
{
	size_t length = strlen(text), width = length - min(length, strlen(" #999"));
	size_t widest = length + (strstr(text, ELLIPSIS) || strchr(text, '#') ? LABEL_SLACK : 0);
	VEC(struct profile_kernel) alike = { 0 };
	bool possible = false;
	int err = 0;

	vec_for_each(kernel, &profile->kernels) {
		possible |= abbreviates(text, kernel->name);
		if (memmem(kernel->name, strlen(kernel->name), text, word_length(text)))
			err = err ?: vec_add(&alike, *kernel);
	}
	for (; possible && !err && !entries->count && width <= widest; width++) {
		struct pool pool = { 0 };
		const char **labels = make_labels(alike.items, alike.count, width, &pool);

		err = labels ? 0 : -ENOMEM;
		for (u32 i = 0; !err && i < alike.count; i++) {
			if (cut ? is_cut_from(text, labels[i]) : !strcmp(text, labels[i]))
				err = choose(entries, &alike.items[i]);
		}
		pool_free(&pool);
	}
	vec_free(&alike);
	return err;
}

enum naming {
	NAMING_WHOLE,
	NAMING_PATTERN,
	NAMING_WORDS,
	NAMINGS,
};

static bool is_named(const char *name, enum naming naming, const char *text, const regex_t *pattern)
{
	switch (naming) {
	case NAMING_WHOLE:
		return !strcmp(name, text);
	case NAMING_PATTERN:
		return strstr(name, text) || (pattern && !regexec(pattern, name, 0, NULL, 0));
	default:
		return word_length(text) && strstr(text, ELLIPSIS) && abbreviates(text, name);
	}
}

int choose_kernels(struct map *entries, const struct profile *profile, const char *text)
{
	regex_t compiled,
		*pattern = regcomp(&compiled, text, REG_EXTENDED | REG_NOSUB) ? NULL : &compiled;
	int err = 0;

	vec_for_each(kernel, &profile->kernels) {
		if (!strcmp(kernel->label, text))
			err = choose(entries, kernel);
	}
	if (!err && !entries->count)
		err = choose_by_label(entries, profile, text, false);
	if (!err && !entries->count && strstr(text, ELLIPSIS))
		err = choose_by_label(entries, profile, text, true);
	for (enum naming naming = 0; !err && !entries->count && naming < NAMINGS; naming++) {
		vec_for_each(kernel, &profile->kernels) {
			if (kernel->symbol && (is_named(kernel->name, naming, text, pattern) ||
					       is_named(kernel->symbol, naming, text, pattern)))
				err = err ?: choose(entries, kernel);
		}
	}
	if (pattern)
		regfree(pattern);
	return err;
}

/* Whether it would match the symbol or name of a kernel that it is the label of. */
static bool is_plain_pattern(const struct profile_filter *filter)
{
	const char *text = filter->kernel + (*filter->kernel == '^');

	return filter->kernel_pattern && !text[strspn(text, WORD_CHARACTERS ".*|")] &&
	       !strstr(text, ELLIPSIS);
}

/* The kernels that the pattern matches by their own names, and that are not among @entries. */
static u32 count_passed_over(const struct profile *profile, const regex_t *pattern,
			     const struct map *entries)
{
	u32 count = 0;

	vec_for_each(kernel, &profile->kernels)
		count += kernel->symbol && !is_chosen(entries, kernel->entry) &&
			 !regexec(pattern, kernel->name, 0, NULL, 0);
	return count;
}

/* Replaces @profile by one of the kernels at @entries, which keep their labels. */
static int narrow(struct profile *profile, struct profile_request request,
		  const struct map *entries, size_t width, struct diag *diag)
{
	struct profile whole = *profile;
	struct diag unheard = { 0 }; /* the first pass has reported all damage */
	int err;

	request.filter.kernel_entries = entries;
	err = build(profile, whole.capture, whole.code, &request, width, &unheard);
	profile->filter.kernel_entries = NULL;
	if (err)
		diag_set(diag, "%s", unheard.error);
	vec_for_each(kernel, &profile->kernels) {
		u32 index = profile_find_kernel(&whole, kernel->entry);

		if (err || index == NO_INDEX)
			continue;
		kernel->label = pool_strdup(&profile->pool, whole.kernels.items[index].label);
		err = kernel->label ? 0 : diag_no_memory(diag);
	}
	profile_free(&whole);
	return err;
}

/* @profile holds every kernel that the filter may mean; if @matched, just its pattern's. */
static int apply_choice(struct profile *profile, const struct profile_request *request,
			bool matched, size_t width, struct diag *diag)
{
	const struct profile_filter *filter = &request->filter;
	struct map entries = { 0 };
	int err = choose_kernels(&entries, profile, filter->kernel) ? diag_no_memory(diag) : 0;
	u32 others = is_plain_pattern(filter)
			     ? count_passed_over(profile, filter->kernel_pattern, &entries)
			     : 0;

	if (!err && !entries.count && !filter->kernel_pattern)
		err = diag_fail(diag, EINVAL, "'%s' is no kernel's name, and no regular expression",
				filter->kernel);
	if (!err && others)
		diag_note(diag, "'%s' is one kernel's name; '%s.*' also takes the %u more like it",
			  filter->kernel, filter->kernel, others);
	if (!err && (others || !matched))
		err = narrow(profile, *request, &entries, width, diag);
	map_free(&entries);
	return err;
}

int labelled_profile_build(struct profile *profile, const struct capture *capture,
			   struct code_cache *code, const struct profile_request *request,
			   size_t width, struct diag *diag)
{
	const struct profile_request unfiltered = { .parts = PROFILE_WAVES |
							     (request->parts & PROFILE_LAUNCHED),
						    .threads = request->threads };
	bool matched = !request->filter.kernel || is_plain_pattern(&request->filter);
	int err = build(profile, capture, code, matched ? request : &unfiltered, width, diag);

	if (err || !request->filter.kernel)
		return err;
	/* The pass matched symbols, before it knew which shaders have labels. */
	if (matched && profile->has_shader_labels) {
		matched = false;
		profile_free(profile);
		if (build(profile, capture, code, &unfiltered, width, &(struct diag){ 0 }))
			return diag_no_memory(diag);
	}
	return apply_choice(profile, request, matched, width, diag);
}
