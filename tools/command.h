/* SPDX-License-Identifier: MIT */
/* What a subcommand is. Help, manual pages and completions are all made from this. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include "cli/options.h"

enum exit_status {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE,
	EXIT_CHECK_FAILED,
};

struct command {
	const char *name;
	const char *summary;  /* one line, with no full stop */
	const char *operands; /* "[KERNEL]", or the choices, as in "[a|b]"; NULL if it takes none */
	const char *description; /* paragraphs, with a newline between them; they are wrapped */
	const char *examples;	 /* a line each; "# " starts a remark */
	/* The first operand ends the options, because the rest is a program's command line. */
	bool runs_program;
	bool operands_are_files;
	/* Its own options, then any shared groups. */
	const struct option_spec *options[OPTION_GROUPS_MAX];
	/* Those whose columns its manual page lists, ending with NULL; or NULL. */
	const struct view_spec *const *views;
	/* Gets the operands alone, and gives the exit status. */
	int (*run)(int argc, char **argv);
};

/* In the order that help lists them, ending with NULL. */
extern const struct command *const commands[];

extern const struct command convert_command;
extern const struct command annotate_command;
extern const struct command diff_command;
extern const struct command doctor_command;
extern const struct command info_command;
extern const struct command list_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command script_command;
extern const struct command stat_command;
extern const struct command status_command;
extern const struct command timeline_command;
extern const struct command top_command;

#endif
