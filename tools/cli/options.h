/* SPDX-License-Identifier: MIT */
/* Command-line options, declared in tables that end with an empty entry. */
#ifndef TOOLS_CLI_OPTIONS_H
#define TOOLS_CLI_OPTIONS_H

#include "base/bytes.h"
#include "base/diag.h"
#include "base/vec.h"

#define OPTION_GROUPS_MAX 8

/* Each comment gives the type of the option's variable, which is unchanged if it is not given. */
enum option_kind {
	OPTION_FLAG,	 /* bool */
	OPTION_STRING,	 /* const char * */
	OPTION_LIST,	 /* struct string_list, an item each time it is given */
	OPTION_NUMBER,	 /* u64 */
	OPTION_SIZE,	 /* u64 bytes */
	OPTION_DURATION, /* u64 nanoseconds */
	OPTION_REAL,	 /* double, not negative */
	OPTION_CHOICE,	 /* u32, the index in @choices */
	OPTION_SET,	 /* u32, a bit for each of @choices named, with commas between */
	OPTION_ITEMS,	 /* as OPTION_CUSTOM, for each item of a list with commas */
	OPTION_CUSTOM,
};

struct string_list {
	VEC(const char *) strings;
};

struct option_spec {
	char letter; /* 0 if it has no short form */
	const char *name;
	enum option_kind kind;
	void *variable;
	const char *argument; /* for help; FILE, PATH and DIR complete as file names */
	const char *help; /* no full stop; ends with the default in brackets, where there is one */
	const char *const *choices; /* ends with NULL */
	u64 least, most;	    /* bounds of a number, size or duration; a @most of 0 is none */
	/* OPTION_CUSTOM: a failure is a usage error, with the reason in @diag. */
	int (*parse)(const char *text, void *variable, struct diag *diag);
};

struct command;

/* All of a command's options in turn, --help last, then NULL. */
const struct option_spec *command_option(const struct command *command, size_t index);

/* What to call the argument of an option that takes one. */
const char *option_argument(const struct option_spec *option);

/* Appends the option's help, and its choices if it has any. */
void option_describe(const struct option_spec *option, struct buffer *text);

enum options_result {
	OPTIONS_RUN,
	OPTIONS_HELP,
	OPTIONS_BAD, /* the reason is in the diag */
};

/* Takes options from anywhere among the arguments, and leaves only the operands there. */
enum options_result options_parse(const struct command *command, int *argc, char **argv,
				  struct diag *diag);

/* Finds the nearest of some names to a mistyped one. Start with only @typed set. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while none is near enough */
	size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *name);

#endif
