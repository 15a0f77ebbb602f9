// SPDX-License-Identifier: MIT
/*
 * A name that is still too long without its scopes becomes a digest: its stem, then the words
 * that say most, in their own order. For a template those come from its arguments, at any depth;
 * for another name they are the parts between underscores.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "code/names.h"
#include "code/signature.h"

#define WORDS_MAX 512
#define NESTING_MAX 64
#define ELLIPSIS "..."
#define HASH_DIGITS_STEP 4
#define HASH_DIGITS_MAX 12
#define WIDTH_MIN 16

/* From the most telling to the least. */
enum word_rank {
	RANK_SUBJECT, /* an innermost name, such as a functor, or one of the kernel's own numbers */
	RANK_WRAPPER, /* a template around other names */
	RANK_DULL,
};

struct word {
	const char *text;
	size_t length;
	struct hash key;
	u32 position;
	u32 sharers; /* among the names that it must be told from */
	enum word_rank rank;
	bool chosen;
};

struct digest {
	const char *name;
	size_t stem;
	bool is_template;
	u32 count;
	struct word words[WORDS_MAX];
};

static bool is_among(const char *text, size_t length, const char *list)
{
	for (size_t next; *list; list += next + !!list[next]) {
		next = strcspn(list, " ");
		if (next == length && !memcmp(list, text, length))
			return true;
	}
	return false;
}

static bool is_value(const char *text, size_t length)
{
	return isdigit((u8)*text) || *text == '-' || is_among(text, length, "true false");
}

/* A name counts once, but a value means something else in each place. */
static struct word *add_word(struct digest *digest, const char *text, size_t length,
			     enum word_rank rank)
{
	struct hash key = hash_bytes(text, length);
	struct word *word;

	if (is_value(text, length) || !digest->is_template)
		key.high += digest->count;
	for (word = digest->words; word < digest->words + digest->count; word++) {
		if (hash_equal(word->key, key))
			return word;
	}
	*word = (struct word){ text, length, key, digest->count++, 0, rank, false };
	return word;
}

static enum word_rank argument_rank(const char *text, size_t length, size_t depth)
{
	if (is_value(text, length))
		return depth == 1 ? RANK_SUBJECT : RANK_DULL;
	if (is_among(text, length, "void bool char short int long float double array tuple pair"))
		return RANK_DULL;
	return RANK_SUBJECT;
}

static void split_arguments(struct digest *digest)
{
	struct word *owners[NESTING_MAX] = { 0 }, *word = NULL;
	size_t depth = 0, length;

	for (const char *at = digest->name + digest->stem; *at && digest->count < WORDS_MAX;
	     at += length ?: 1) {
		bool negative = *at == '-' && isdigit((u8)at[1]);
		struct word *owner = owners[depth % NESTING_MAX];
		enum word_rank rank;

		length = negative + word_length(at + negative);
		if (*at == '<')
			owners[++depth % NESTING_MAX] = word;
		else if (*at == '>' && depth)
			depth--;
		if (!length || at[-1] == '#' ||
		    is_among(at, length, "lambda const volatile signed unsigned operator"))
			continue;
		rank = argument_rank(at, length, depth);
		word = add_word(digest, at, length, rank);
		if (rank == RANK_SUBJECT && owner && owner->rank == RANK_SUBJECT &&
		    word == &digest->words[digest->count - 1])
			owner->rank = RANK_WRAPPER;
	}
}

static void split(struct digest *digest, const char *name)
{
	const char *arguments = strchr(name, '<');

	digest->name = name;
	digest->count = 0;
	digest->is_template = arguments;
	digest->stem = arguments ? (size_t)(arguments - name) : strcspn(name, "_");
	if (arguments) {
		split_arguments(digest);
		return;
	}
	for (const char *at = name + digest->stem; *at && digest->count < WORDS_MAX;) {
		size_t length = 1 + strcspn(at + 1, "_");

		add_word(digest, at, length, RANK_SUBJECT);
		at += length;
	}
}

/* Writes to @to, if that is set, and gives the new length either way. */
static size_t put(char *to, size_t at, const char *text, size_t length)
{
	if (to)
		memcpy(to + at, text, length);
	return at + length;
}

static size_t render(const struct digest *digest, char *to)
{
	size_t at = put(to, 0, digest->name, digest->stem + digest->is_template);

	for (u32 i = 0; i < digest->count; i++) {
		const struct word *word = &digest->words[i];

		if (word->chosen)
			at = put(to, at, word->text, word->length);
		if (word->chosen && digest->is_template)
			at = put(to, at, ", ", strlen(", "));
		if (!word->chosen && !digest->is_template && (!i || word[-1].chosen))
			at = put(to, at, ELLIPSIS, strlen(ELLIPSIS));
	}
	if (digest->is_template)
		return put(to, at, ELLIPSIS ">", strlen(ELLIPSIS ">"));
	if (digest->count == WORDS_MAX && digest->words[WORDS_MAX - 1].chosen)
		return put(to, at, ELLIPSIS, strlen(ELLIPSIS));
	return at;
}

static int compare_merit(const void *left, const void *right)
{
	const struct word *a = *(struct word *const *)left, *b = *(struct word *const *)right;

	if (a->sharers != b->sharers)
		return cmp_int(a->sharers, b->sharers);
	return cmp_int(a->rank, b->rank) ?: cmp_int(a->position, b->position);
}

static void choose_words(struct digest *digest, size_t width, const struct map *sharers)
{
	struct word *order[WORDS_MAX];
	size_t used = render(digest, NULL);

	for (u32 i = 0; i < digest->count; i++) {
		order[i] = &digest->words[i];
		order[i]->sharers = map_get(sharers, order[i]->key.low, order[i]->key.high);
	}
	qsort(order, digest->count, sizeof(*order), compare_merit);
	for (u32 i = 0; i < digest->count; i++) {
		size_t length = 0;

		order[i]->chosen = used + order[i]->length <= width;
		if (order[i]->chosen)
			length = render(digest, NULL);
		if (length > width) {
			order[i]->chosen = false;
		} else if (length) {
			used = length;
			continue;
		}
		/* A gap in a plain name is worth its ellipsis only to show a difference. */
		if (!digest->is_template && order[i]->sharers == order[digest->count - 1]->sharers)
			break;
	}
}

/* Never inside a UTF-8 character. */
static void cut(char *name, size_t width)
{
	size_t length = width - strlen(ELLIPSIS);

	while (length && ((u8)name[length] & 0xc0) == 0x80)
		length--;
	memcpy(name + length, ELLIPSIS, sizeof(ELLIPSIS));
}

static char *shorten(const char *full_name, size_t width, const struct map *sharers)
{
	char *name = strdup(full_name), *result;
	struct digest digest;

	if (!name)
		return NULL;
	signature_keep_name(name);
	if (strlen(name) > width)
		signature_drop_scopes(name);
	if (strlen(name) <= width)
		return name;

	split(&digest, name);
	if (render(&digest, NULL) > width) {
		cut(name, width);
		return name;
	}
	choose_words(&digest, width, sharers);
	if (!digest.is_template && digest.count && !digest.words[0].chosen && !sharers->count) {
		cut(name, width);
		return name;
	}
	result = calloc(1, width + 1);
	if (result)
		render(&digest, result);
	free(name);
	return result;
}

char *name_shorten(const char *name, size_t width)
{
	return shorten(name, max(width, (size_t)WIDTH_MIN), &(struct map){ 0 });
}

struct named {
	const char *name;
	char *result;
	u32 index;
};

static int count_sharers(const char *full_name, struct map *sharers)
{
	char *name = strdup(full_name);
	struct digest digest;
	int err = 0;

	if (!name)
		return -ENOMEM;
	signature_keep_name(name);
	signature_drop_scopes(name);
	split(&digest, name);
	for (u32 i = 0; !err && i < digest.count; i++) {
		struct hash key = digest.words[i].key;
		u32 count = map_get(sharers, key.low, key.high);

		err = map_set(sharers, key.low, key.high, count == NO_INDEX ? 1 : count + 1);
	}
	free(name);
	return err;
}

static char *shorten_with_hash(const char *name, size_t width, const struct map *sharers,
			       int digits)
{
	u64 hash = hash_bytes(name, strlen(name)).low >> (64 - 4 * digits);
	char *stem = shorten(name, width - (size_t)digits - 1, sharers), *result = NULL;

	if (stem && asprintf(&result, "%s#%0*" PRIx64, stem, digits, hash) < 0)
		result = NULL;
	free(stem);
	return result;
}

/* Shortens a group of look-alikes again, now favouring the words that few of them share. */
static int separate(struct named *group, u32 count, size_t width, int digits)
{
	struct map sharers = { 0 };
	int err = 0;

	for (u32 i = 0; !err && i < count; i++)
		err = count_sharers(group[i].name, &sharers);
	for (u32 i = 0; !err && i < count; i++) {
		free(group[i].result);
		group[i].result = digits ? shorten_with_hash(group[i].name, width, &sharers, digits)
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
