// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "command.h"

#define SUGGESTION_LENGTH_MAX 63

static const struct option_spec help_option = {
	.letter = 'h',
	.name = "help",
	.kind = OPTION_FLAG,
	.help = "Show this help",
};

/* The edits from @a to @b, ignoring case. Swapping two neighbouring letters counts as one. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, SUGGESTION_LENGTH_MAX),
	       columns = strnlen(b, SUGGESTION_LENGTH_MAX);
	u8 cost[SUGGESTION_LENGTH_MAX + 1][SUGGESTION_LENGTH_MAX + 1] = { 0 };

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			int best = (int)(i + j);

			if (i && j) {
				best = min(cost[i - 1][j], cost[i][j - 1]) + 1;
				best = min(best, cost[i - 1][j - 1] + (tolower((u8)a[i - 1]) !=
								       tolower((u8)b[j - 1])));
			}
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = min(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (u8)best;
		}
	}
	return cost[rows][columns];
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
	const char *typed = suggestion->typed;
	size_t distance = *typed && starts_with(name, typed) ? 1 : edit_distance(typed, name);

	if (distance > 1 + strlen(typed) / 4 ||
	    (suggestion->best && distance >= suggestion->distance))
		return;
	suggestion->best = name;
	suggestion->distance = distance;
}

const struct option_spec *command_option(const struct command *command, size_t index)
{
	for (size_t group = 0; group < OPTION_GROUPS_MAX && command->options[group]; group++) {
		for (const struct option_spec *option = command->options[group]; option->name;
		     option++) {
			if (!index--)
				return option;
		}
	}
	return index ? NULL : &help_option;
}

const char *option_argument(const struct option_spec *option)
{
	static const char *const usual[OPTION_CUSTOM + 1] = {
		[OPTION_NUMBER] = "N", [OPTION_SIZE] = "SIZE",	 [OPTION_DURATION] = "TIME",
		[OPTION_REAL] = "N",   [OPTION_CHOICE] = "NAME", [OPTION_SET] = "LIST",
	};

	return option->argument ?: usual[option->kind] ?: "TEXT";
}

static void list_choices(const struct option_spec *option, struct buffer *text)
{
	for (const char *const *choice = option->choices; *choice; choice++)
		buffer_printf(text, "%s%s", choice == option->choices ? "" : ", ", *choice);
}

void option_describe(const struct option_spec *option, struct buffer *text)
{
	buffer_printf(text, "%s", option->help);
	if (option->choices) {
		buffer_printf(text, ". %s of: ", option->kind == OPTION_CHOICE ? "One" : "Any");
		list_choices(option, text);
	}
}

/* Gives the index of @text among the choices. */
static int find_choice(const struct option_spec *option, const char *text, struct diag *diag)
{
	struct suggestion suggestion = { .typed = text };
	struct buffer choices = { 0 };

	for (int i = 0; option->choices[i]; i++) {
		if (!strcmp(option->choices[i], text))
			return i;
		suggestion_consider(&suggestion, option->choices[i]);
	}
	/* The nearest spelling may not be what was meant, so the list is always given. */
	list_choices(option, &choices);
	if (suggestion.best)
		buffer_printf(&choices, "; did you mean '%s'?", suggestion.best);
	diag_set(diag, "'%s' is not one of %s", text,
		 choices.failed ? "its choices" : (char *)choices.bytes);
	buffer_free(&choices);
	return -EINVAL;
}

static int set_choice(const struct option_spec *option, const char *text, struct diag *diag)
{
	int index = find_choice(option, text, diag);
	u32 *value = option->variable;

	if (index < 0)
		return index;
	*value = option->kind == OPTION_SET ? *value | BIT(index) : (u32)index;
	return 0;
}

static int take_items(const struct option_spec *option, const char *text, struct diag *diag)
{
	char *items = strdup(text), *rest = items, *item;
	int err = items ? 0 : diag_no_memory(diag);

	while (!err && (item = strsep(&rest, ",")))
		err = option->parse ? option->parse(item, option->variable, diag)
				    : set_choice(option, item, diag);
	free(items);
	return err;
}

struct quantity {
	bool (*parse)(const char *text, u64 *value);
	struct short_text (*show)(u64 value);
	const char *what;
};

static const struct quantity numbers = { parse_u64, count_text, "a whole number" };
static const struct quantity sizes = { parse_size, size_text, "a size, such as 64M" };
static const struct quantity durations = { parse_duration, duration_text,
					   "a time, such as 100ms or 5s" };

static int set_quantity(const struct option_spec *option, const char *text,
			const struct quantity *kind, struct diag *diag)
{
	u64 value;

	if (!kind->parse(text, &value))
		return diag_fail(diag, EINVAL, "'%s' is not %s", text, kind->what);
	if (value < option->least)
		return diag_fail(diag, EINVAL, "%s is too small; the least is %s", text,
				 kind->show(option->least).text);
	if (option->most && value > option->most)
		return diag_fail(diag, EINVAL, "%s is too large; the most is %s", text,
				 kind->show(option->most).text);
	*(u64 *)option->variable = value;
	return 0;
}

static int set_real(const struct option_spec *option, const char *text, struct diag *diag)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%")) || !isfinite(value) || value < 0)
		return diag_fail(diag, EINVAL, "'%s' is not a number from 0 up, such as 2.5", text);
	*(double *)option->variable = value;
	return 0;
}

static int add_to_list(const struct option_spec *option, const char *text, struct diag *diag)
{
	struct string_list *list = option->variable;

	return vec_add(&list->strings, text) ? diag_no_memory(diag) : 0;
}

struct parser {
	const struct command *command;
	char **next; /* argv ends with NULL */
	VEC(const struct option_spec *) given;
	bool wants_help;
	struct diag *diag;
};

static int set_value(struct parser *parser, const struct option_spec *option, const char *text)
{
	switch (option->kind) {
	case OPTION_STRING:
		*(const char **)option->variable = text;
		return 0;
	case OPTION_LIST:
		return add_to_list(option, text, parser->diag);
	case OPTION_REAL:
		return set_real(option, text, parser->diag);
	case OPTION_CHOICE:
		return set_choice(option, text, parser->diag);
	case OPTION_SET:
		/* Its first use replaces the default, and later ones add to that. */
		if (!vec_find(given, &parser->given, *given == option))
			*(u32 *)option->variable = 0;
		fallthrough;
	case OPTION_ITEMS:
		return take_items(option, text, parser->diag);
	case OPTION_CUSTOM:
		return option->parse(text, option->variable, parser->diag);
	case OPTION_SIZE:
		return set_quantity(option, text, &sizes, parser->diag);
	case OPTION_DURATION:
		return set_quantity(option, text, &durations, parser->diag);
	default:
		return set_quantity(option, text, &numbers, parser->diag);
	}
}

/* @attached is an argument in the same word, or NULL. */
static int take_option(struct parser *parser, const struct option_spec *option,
		       const char *attached)
{
	const char *text;
	int err;

	if (option->kind == OPTION_FLAG) {
		if (attached)
			return diag_fail(parser->diag, EINVAL, "--%s takes no argument",
					 option->name);
		*(option == &help_option ? &parser->wants_help : (bool *)option->variable) = true;
		return 0;
	}
	if (!attached && !*parser->next)
		return diag_fail(parser->diag, EINVAL, "--%s needs an argument: %s", option->name,
				 option_argument(option));
	text = attached ?: *parser->next++;
	err = set_value(parser, option, text);
	if (err) {
		diag_prefix(parser->diag, "--%s", option->name);
		return err;
	}
	return vec_add(&parser->given, option) ? diag_no_memory(parser->diag) : 0;
}

/* No abbreviations: one that works today would break when a similar option is added. */
static int take_long(struct parser *parser, const char *word)
{
	char name[SUGGESTION_LENGTH_MAX + 1] = { 0 };
	struct suggestion suggestion = { .typed = name };
	const char *equals = strchr(word, '=');
	const struct option_spec *option;

	memcpy(name, word, min(strcspn(word, "="), sizeof(name) - 1));
	for (size_t i = 0; (option = command_option(parser->command, i)); i++) {
		if (!strcmp(option->name, name))
			return take_option(parser, option, equals ? equals + 1 : NULL);
		suggestion_consider(&suggestion, option->name);
	}
	if (suggestion.best)
		return diag_fail(parser->diag, EINVAL, "no option --%s; did you mean --%s?", name,
				 suggestion.best);
	return diag_fail(parser->diag, EINVAL, "no option --%s", name);
}

static const struct option_spec *option_by_letter(const struct command *command, char letter)
{
	const struct option_spec *option;
	size_t i = 0;

	while ((option = command_option(command, i)) && option->letter != letter)
		i++;
	return option;
}

static int take_letters(struct parser *parser, const char *word)
{
	char name[SUGGESTION_LENGTH_MAX + 1] = { 0 };
	struct suggestion suggestion = { .typed = name };
	const struct option_spec *option;
	int err = 0;

	/* It may be a long option that lacks a dash. */
	memcpy(name, word, min(strcspn(word, "="), sizeof(name) - 1));
	for (size_t i = 0; word[1] && (option = command_option(parser->command, i)); i++) {
		if (!strcmp(option->name, word))
			return diag_fail(parser->diag, EINVAL, "no option -%s; did you mean --%s?",
					 word, word);
		suggestion_consider(&suggestion, option->name);
	}
	for (const char *letter = word; !err && *letter; letter++) {
		option = option_by_letter(parser->command, *letter);
		if (!option && suggestion.best)
			return diag_fail(parser->diag, EINVAL, "no option -%s; did you mean --%s?",
					 name, suggestion.best);
		if (!option)
			return diag_fail(parser->diag, EINVAL, "no option -%c", *letter);
		if (option->kind != OPTION_FLAG)
			return take_option(parser, option, letter[1] ? letter + 1 : NULL);
		err = take_option(parser, option, NULL);
	}
	return err;
}

enum options_result options_parse(const struct command *command, int *argc, char **argv,
				  struct diag *diag)
{
	struct parser parser = { .command = command, .next = argv, .diag = diag };
	bool options_ended = false;
	int operands = 0, err = 0;

	while (!err && *parser.next) {
		char *word = *parser.next++;

		if (options_ended || word[0] != '-' || !word[1]) {
			argv[operands++] = word;
			options_ended |= command->runs_program;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else if (word[1] == '-') {
			err = take_long(&parser, word + 2);
		} else {
			err = take_letters(&parser, word + 1);
		}
	}
	vec_free(&parser.given);
	argv[operands] = NULL;
	*argc = operands;

	if (parser.wants_help)
		return OPTIONS_HELP;
	if (!err && operands && !command->operands)
		err = diag_fail(diag, EINVAL, "unexpected '%s'", argv[0]);
	return err ? OPTIONS_BAD : OPTIONS_RUN;
}
