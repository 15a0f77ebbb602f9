// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "code/isa/operands.h"

#define DUAL_SEPARATOR " :: "
#define TEXT_MAX 256

/* Instructions whose first operand is no result, or is a result that keeps some of its value. */
static const char *const reads_first_operand[] = {
	"v_cmp*",
	"v_read*",
	"*_store*",
	"ds_write*",
	"*_load_lds*",
	"buffer_* lds?( *)",
	"v_?(dual_|pk_)@(fmac|mac|dot*c)_*",
	"v_writelane*",
	"*_d16*",
	"*UNUSED_PRESERVE*",
};

static bool writes_first_operand(const char *text)
{
	return !array_find(pattern, reads_first_operand, !fnmatch(*pattern, text, FNM_EXTMATCH));
}

static bool is_in_word(char c)
{
	return isalnum((u8)c) || c == '_';
}

/* Adds what the word at @text names, if it is one such as v7, a7 or v[4:7]. */
static void add_registers(struct register_set *set, const char *text)
{
	bool is_range = text[1] == '[';
	unsigned long first, last;
	char *end;

	if ((*text != 'v' && *text != 'a') || !isdigit((u8)text[1 + is_range]))
		return;
	first = last = strtoul(text + 1 + is_range, &end, 10);
	if (is_range && *end == ':')
		last = strtoul(end + 1, &end, 10);
	for (; !is_in_word(*end) && first <= last && first < REGISTER_FILE_SIZE; first++) {
		unsigned long bit = first + (*text == 'a' ? REGISTER_FILE_SIZE : 0);

		set->words[bit / 64] |= BIT_ULL(bit % 64);
	}
}

static void add_operation(struct operands *operands, const char *text)
{
	struct register_set *set = writes_first_operand(text) ? &operands->written
							      : &operands->read;

	for (const char *at = strchrnul(text, ' '); *at; at++) {
		if (*at == ',')
			set = &operands->read;
		else if (*at != ' ' && !is_in_word(at[-1]))
			add_registers(set, at);
	}
}

struct operands operands_of_text(const char *text)
{
	const char *second = strstr(text, DUAL_SEPARATOR);
	struct operands operands = { 0 };
	char first[TEXT_MAX];

	snprintf(first, sizeof(first), "%.*s", second ? (int)(second - text) : TEXT_MAX - 1, text);
	add_operation(&operands, first);
	if (second)
		add_operation(&operands, second + strlen(DUAL_SEPARATOR));
	return operands;
}
