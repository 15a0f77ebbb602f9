// SPDX-License-Identifier: MIT
/* Text files in each encoding, and the JSON reader on top of them. */
#include "unit/support.h"

#include <stdio.h>

#include "base/io/text_file.h"
#include "format/json.h"

#define LITERAL(bytes) source_from_memory("file", bytes, sizeof(bytes) - 1)

/* Gives the text, with the error after it if there is one. */
static const char *load(struct source source)
{
	static char result[2 * DIAG_TEXT_MAX];
	struct buffer text = { 0 };
	struct diag diag = { 0 };
	int err = text_file_load(&source, source.size, &text, &diag);

	assert_int_equal(err, *diag.error ? -EBADMSG : 0);
	snprintf(result, sizeof(result), "%s%s", (char *)text.bytes, diag.error);
	buffer_free(&text);
	return result;
}

static void the_mark_alone_decides_the_encoding(void **state __maybe_unused)
{
	assert_string_equal(load(LITERAL("\xef\xbb\xbfk🚀")), "k🚀");
	assert_string_equal(load(LITERAL("\xff\xfek\0\x3d\xd8\x80\xde")), "k🚀");
	assert_string_equal(load(LITERAL("\xfe\xff\0k\xd8\x3d\xde\x80")), "k🚀");
	assert_string_equal(load(LITERAL("\xff\xfe\0\0k\0\0\0\x80\xf6\1\0")), "k🚀");
	assert_string_equal(load(LITERAL("\0\0\xfe\xff\0\0\0k\0\1\xf6\x80")), "k🚀");
	assert_string_equal(load(LITERAL("caf\xe9")), "caf\xe9");
	assert_string_equal(load(LITERAL("\xff\xfe")), "");
	assert_string_equal(load(LITERAL("")), "");
}

static void bad_text_is_named_and_what_came_before_is_kept(void **state __maybe_unused)
{
	static const char want[] =
		"kfile: offset 4: not UTF-16LE, which its byte-order mark declares";

	assert_string_equal(load(LITERAL("\xff\xfek\0\x3d\xd8k\0")), want);
	assert_string_equal(load(LITERAL("\xff\xfek\0k")), want);
}

static void characters_survive_the_ends_of_pieces(void **state __maybe_unused)
{
	struct buffer file = { 0 }, want = { 0 }, text = { 0 };
	struct diag diag = { 0 };
	struct source source;
	u64 seed = 1;

	buffer_u16(&file, 0xfeff);
	for (u32 i = 0; i < 20 * BUFSIZ; i++) {
		bool is_pair = random_below(&seed, 2);

		buffer_add(&file, is_pair ? "\x3d\xd8\x80\xde" : "\xac\x20", is_pair ? 4 : 2);
		buffer_printf(&want, "%s", is_pair ? "🚀" : "€");
	}
	source = source_from_memory("file", file.bytes, file.size);
	assert_int_equal(text_file_load(&source, file.size - 1, &text, &diag), -EFBIG);
	assert_ok(text_file_load(&source, file.size, &text, &diag), &diag);
	assert_int_equal(text.size, want.size);
	assert_memory_equal(text.bytes, want.bytes, want.size + 1);
	buffer_free(&file);
	buffer_free(&want);
	buffer_free(&text);
}

struct picked {
	u8 small;
	u64 large;
	struct buffer log;
};

static int log_value(void *context, const struct json_key *key, struct json_object *value)
{
	struct picked *picked = context;

	if (key->members)
		buffer_printf(&picked->log, "%s(%u,%" PRIx64 ") ", key->name, picked->small,
			      picked->large);
	else
		buffer_printf(&picked->log, "%s=%s ", key->name, json_object_get_string(value));
	return 0;
}

/* Gives what the handlers saw, with the error after it if there is one. */
static const char *pick(const char *json)
{
	static const struct json_key numbers[] = {
		JSON_INTEGER("small", struct picked, small),
		JSON_INTEGER("large", struct picked, large),
		{},
	};
	static const struct json_key keys[] = {
		{ "object", numbers, .handle = log_value },
		{ "record", numbers, .handle = log_value, .record = true },
		{ "whole", .handle = log_value },
		{},
	};
	static char result[2 * DIAG_TEXT_MAX];
	struct source source = source_from_memory("file", json, strlen(json));
	struct picked picked = { 0 };
	struct diag diag = { 0 };
	int err = json_read(&source, keys, &picked, &diag);

	assert_int_equal(err, *diag.error ? -EBADMSG : 0);
	snprintf(result, sizeof(result), "%s%s", (char *)picked.log.bytes ?: "", diag.error);
	buffer_free(&picked.log);
	return result;
}

static const char document[] =
	"{ \"other\" : [ {\"whole\": 1, \"x\": [[], {}, \"]}\\\"\", -1.5e+3]} ] ,\r\n"
	"\t\"object\": [{\"small\": true, \"large\": 18446744073709551615}, null, 7, {\"large\": -2}],"
	" \"record\": [{\"large\": \"4096\", \"x\": [1], \"small\": 255}, null, 7],"
	" \"whole\": [[1,2], \"k\\ud83d\\ude80\", null, 1234567], \"whole\": \"alone\" }";

static void json_is_read_wherever_pieces_end(void **state __maybe_unused)
{
	for (size_t shift = 0; shift <= sizeof(document); shift++) {
		struct buffer text = { 0 };

		buffer_printf(&text, "%*s%s\n", (int)(BUFSIZ - shift), "", document);
		assert_string_equal(
			pick((char *)text.bytes),
			"object(1,ffffffffffffffff) object(1,fffffffffffffffe) "
			"record(255,1000) whole=[ 1, 2 ] whole=k🚀 whole=1234567 whole=alone ");
		buffer_free(&text);
	}
}

static void cut_json_gives_only_whole_values(void **state __maybe_unused)
{
	char *all = strdup(pick(document));

	for (size_t size = 0; size < strlen(document); size++) {
		char *cut = strndup(document, size), error[DIAG_TEXT_MAX];
		const char *got = pick(cut);

		snprintf(error, sizeof(error), "file: offset %zu: bad JSON: the file is cut short",
			 size);
		assert_contains(got, error);
		assert_memory_equal(got, all, strlen(got) - strlen(error));
		free(cut);
	}
	free(all);
}

static void bad_json_is_named(void **state __maybe_unused)
{
	static const char *const cases[][2] = {
		{ "{\"x\" 1}", "offset 5: bad JSON: unexpected character" },
		{ "{\"x\": [1 2]}", "offset 9: bad JSON: unexpected character" },
		{ "{\"x\": [1,]}", "offset 9: bad JSON: unexpected character" },
		{ "{7: 1}", "bad JSON: a member has no name" },
		{ "{} {}", "offset 3: bad JSON: text follows the end" },
		{ "{\"object\": {\"small\": 256}}", "small: not an integer in its range" },
		{ "{\"record\": {\"small\": -1}}", "small: not an integer in its range" },
		{ "{\"record\": {\"large\": 1e3}}", "large: not an integer in its range" },
		{ "{\"object\": {\"large\": \"x\"}}", "large: not an integer in its range" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_contains(pick(cases[i][0]), cases[i][1]);
		assert_null(strchr(pick(cases[i][0]), '('));
	}
}

static void only_a_record_has_a_size_limit(void **state __maybe_unused)
{
	static const char *const cases[][3] = {
		{ "{\"other\": [[", "1]], \"whole\": 5}", "whole=5" },
		{ "{\"other\": \"", "\", \"whole\": 5}", "whole=5" },
		{ "{\"whole\": [[", "1]]}", "a record is over the limit" },
		{ "{\"other\": /**/ [", "1]}", "a record is over the limit" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buffer text = { 0 };

		buffer_printf(&text, "%s", cases[i][0]);
		while (text.size < KIB(300))
			buffer_printf(&text, "123456789,");
		buffer_printf(&text, "%s", cases[i][1]);
		assert_contains(pick((char *)text.bytes), cases[i][2]);
		buffer_free(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_mark_alone_decides_the_encoding),
		cmocka_unit_test(bad_text_is_named_and_what_came_before_is_kept),
		cmocka_unit_test(characters_survive_the_ends_of_pieces),
		cmocka_unit_test(json_is_read_wherever_pieces_end),
		cmocka_unit_test(cut_json_gives_only_whole_values),
		cmocka_unit_test(bad_json_is_named),
		cmocka_unit_test(only_a_record_has_a_size_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
