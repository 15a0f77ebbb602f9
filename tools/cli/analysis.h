/* SPDX-License-Identifier: MIT */
/* From a command's inputs to an analysis, and the options that say how its views are printed. */
#ifndef TOOLS_CLI_ANALYSIS_H
#define TOOLS_CLI_ANALYSIS_H

#include "cli/inputs.h"
#include "ui/print.h"

/* --limit and --asm; and the last of them alone. */
extern const struct option_spec view_options[];
#define ASM_OPTIONS (&view_options[1])

/* The entry for --by, whose @names end with NULL. */
#define BY_OPTION(chosen, names)                                                                \
	{                                                                                       \
		.name = "by", .kind = OPTION_CHOICE, .variable = &(chosen), .argument = "VIEW", \
		.help = "One table, in place of the summary", .choices = (names)                \
	}

/* What --format and those options chose. The printer has no output yet. */
struct printer chosen_printer(void);
u32 chosen_limit(void);

/* For text, what the terminal has room for. What programs read does not depend on that. */
struct display display_for(enum table_format format, size_t label_width);

/* sqtrace_analysis_open(), with the chosen filter and the inputs' threads. */
int open_analysis(struct inputs *inputs, const char *const *views, struct display display,
		  struct sqtrace_analysis **analysis);

/* analysis_build(), with the inputs' threads. */
int analyze_inputs(struct analysis *analysis, struct inputs *inputs,
		   struct analysis_request request);

#endif
