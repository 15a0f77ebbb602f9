// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/text.h"
#include "code/symbolize/signature.h"

static bool is_word_byte(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_' || c == '$' || (c & 0x80);
}

size_t word_length(const char *text)
{
	size_t length = 0;

	while (is_word_byte(text[length]))
		length++;
	return length;
}

/* Just past the parenthesis that closes the one at @text, or the end. */
static char *skip_parentheses(char *text)
{
	size_t depth = 0;

	for (; *text; text++) {
		depth += *text == '(';
		if (*text == ')' && !--depth)
			return text + 1;
	}
	return text;
}

static bool ends_function_name(char c)
{
	return is_word_byte(c) || c == '>' || c == ']' || c == ')';
}

void signature_keep_name(char *name)
{
	char *start = name, *after_space = name, *parameters = NULL;
	size_t depth = 0;

	for (char *at = name; *at;) {
		if (*at == '(') {
			if (!depth && at > name && ends_function_name(at[-1])) {
				parameters = at;
				start = after_space;
			}
			at = skip_parentheses(at);
			continue;
		}
		if (*at == '<' || *at == '{')
			depth++;
		else if (depth && (*at == '>' || *at == '}'))
			depth--;
		else if (!depth && *at == ':')
			parameters = NULL;
		else if (!depth && *at == ' ' && !parameters)
			after_space = at + 1;
		at++;
	}
	if (!parameters)
		return;
	*parameters = 0;
	/* Only a template's return type is part of its name. */
	if (parameters[-1] == '>')
		memmove(name, start, strlen(start) + 1);
}

/* How much at @at says nothing about which kernel this is. */
static size_t noise_length(char *at, const char *written, const char *name)
{
	static const char *const noises[] = { "(anonymous namespace)::", "::operator()() const",
					      "::operator()()" };
	size_t length = word_length(at);

	for (size_t i = 0; i < ARRAY_SIZE(noises); i++) {
		if (starts_with(at, noises[i]))
			return strlen(noises[i]);
	}
	if (length && starts_with(at + length, "::"))
		return length + strlen("::");
	if (*at == '(' && written > name && ends_function_name(written[-1]))
		return (size_t)(skip_parentheses(at) - at);
	return starts_with(at, " >");
}

void signature_drop_scopes(char *name)
{
	static const char lambda[] = "{lambda(";
	char *to = name;

	for (char *at = name; *at;) {
		size_t length = noise_length(at, to, name);

		if (length) {
			at += length;
			continue;
		}
		/* A lambda's parameters stay: they often are all that tells the element type. */
		length = starts_with(at, lambda) ? strlen(lambda) : word_length(at) ?: 1;
		memmove(to, at, length);
		to += length;
		at += length;
	}
	*to = 0;
}
