// SPDX-License-Identifier: MIT
/*
 * A name that is still too long without its scopes becomes a digest: its stem, then the words
 * that say most, in their own order. For a template those come from its arguments, at any depth;
 * for another name they are the parts between underscores.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "code/symbolize/shorten.h"
#include "code/symbolize/signature.h"

#define WORDS_MAX 512
#define NESTING_MAX 64
#define ELLIPSIS "..."

/* From the most telling to the least. */
enum word_rank {
	RANK_OPERATION, /* the innermost function whose lambda is passed */
	RANK_SUBJECT, /* an innermost name, such as a functor, or one of the kernel's own numbers */
	RANK_FLOAT,
	RANK_WRAPPER, /* a template around other names */
	RANK_INTEGER, /* more often an index than an element */
	RANK_NOISE,   /* shown only to tell names apart */
};

struct word {
	const char *text;
	size_t length;
	struct hash key;
	u32 position;
	u32 sharers; /* among the names that it must be told from */
	enum word_rank rank;
	bool differs; /* not all of those have it */
	bool wraps_operation;
	bool chosen;
};

struct digest {
	const char *name;
	size_t stem;
	bool is_template;
	u32 values;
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

	if (is_value(text, length))
		key.high += ++digest->values;
	else if (!digest->is_template)
		key.high += digest->count;
	for (word = digest->words; word < digest->words + digest->count; word++) {
		if (hash_equal(word->key, key))
			return word;
	}
	*word = (struct word){ .text = text,
			       .length = length,
			       .key = key,
			       .position = digest->count++,
			       .rank = rank };
	return word;
}

static enum word_rank argument_rank(const char *text, size_t length, size_t depth)
{
	if (is_value(text, length))
		return depth == 1 ? RANK_SUBJECT : RANK_NOISE;
	if (is_among(text, length, "void array tuple pair") || starts_with(text, "char*"))
		return RANK_NOISE;
	if (is_among(text, length, "bool char short int long"))
		return RANK_INTEGER;
	if (is_among(text, length, "float double _Float16 __half __bf16"))
		return RANK_FLOAT;
	return RANK_SUBJECT;
}

/* @owners are the templates that the lambda's @function is an argument of, from index 1. */
static void note_lambda(struct word *function, struct word **owners, size_t depth)
{
	if (function && !function->wraps_operation)
		function->rank = RANK_OPERATION;
	for (size_t i = 1; i <= min(depth, (size_t)NESTING_MAX - 1); i++) {
		if (owners[i])
			owners[i]->wraps_operation = true;
	}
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
		else if (starts_with(at, "::{lambda") && at[-1] != '}')
			note_lambda(at[-1] == '>' ? owners[(depth + 1) % NESTING_MAX] : word,
				    owners, depth);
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
	digest->values = 0;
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

	if (a->differs != b->differs)
		return b->differs - a->differs;
	if ((a->rank == RANK_NOISE) != (b->rank == RANK_NOISE))
		return cmp_int(a->rank, b->rank);
	if (a->sharers != b->sharers)
		return cmp_int(a->sharers, b->sharers);
	return cmp_int(a->rank, b->rank) ?: cmp_int(a->position, b->position);
}

static bool try_word(struct digest *digest, struct word *word, size_t width)
{
	word->chosen = true;
	word->chosen = render(digest, NULL) <= width;
	return word->chosen;
}

static void choose_words(struct digest *digest, size_t width, const struct map *sharers)
{
	struct word *order[WORDS_MAX];
	u32 most_sharers = 0;
	bool crowded = false;

	for (u32 i = 0; i < digest->count; i++) {
		order[i] = &digest->words[i];
		order[i]->sharers = map_get(sharers, order[i]->key.low, order[i]->key.high);
		most_sharers = max(most_sharers, order[i]->sharers);
	}
	for (u32 i = 0; i < digest->count; i++)
		order[i]->differs = order[i]->sharers < most_sharers;
	qsort(order, digest->count, sizeof(*order), compare_merit);
	for (u32 i = 0; i < digest->count; i++) {
		struct word *word = order[i];

		if (!word->differs && word->rank >= (crowded ? RANK_INTEGER : RANK_NOISE))
			continue;
		crowded |= !try_word(digest, word, width);
		/* A gap in a plain name is worth its ellipsis only to show a difference. */
		if (!word->chosen && !digest->is_template && !word->differs)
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

char *shorten(const char *full_name, size_t width, const struct map *sharers)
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

int count_sharers(const char *full_name, struct map *sharers)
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
