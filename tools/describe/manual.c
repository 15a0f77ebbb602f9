// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "describe.h"
#include "view/view.h"

/* @newline stands for each of the text's own. "\&" keeps a leading dot from being a request. */
static void print_roff(const char *text, const char *newline)
{
	fputs("\\&", stdout);
	for (; *text; text++) {
		if (*text == '\n')
			printf("%s\\&", text[1] ? newline : "");
		else if (*text == '-')
			fputs("\\-", stdout);
		else if (*text == '\\')
			fputs("\\e", stdout);
		else if (*text == '\'')
			fputs("\\(aq", stdout);
		else
			putchar(*text);
	}
}

static void print_heading(const char *command, const char *summary)
{
	const char *dash = *command ? "\\-" : "";

	printf(".TH sqtrace%s%s 1 \"\" \"sqtrace " SQTRACE_VERSION "\" \"sqtrace manual\"\n", dash,
	       command);
	printf(".nh\n.ad l\n.SH NAME\nsqtrace%s%s \\- ", dash, command);
	print_roff(summary, " ");
	putchar('\n');
}

static void print_option(const struct option_spec *option)
{
	struct buffer text = { 0 };

	printf(".TP\n");
	if (option->letter)
		printf("\\fB\\-%c\\fR, ", option->letter);
	printf("\\fB\\-\\-");
	print_roff(option->name, "");
	printf("\\fR");
	if (option->kind != OPTION_FLAG)
		printf(" \\fI%s\\fR", option_argument(option));
	putchar('\n');
	option_describe(option, &text);
	print_roff(text.failed ? option->help : (const char *)text.bytes, " ");
	printf(".\n");
	buffer_free(&text);
}

static void print_column(const struct view_column *column)
{
	printf(".TP\n\\fB");
	print_roff(column->name ?: column->heading, "");
	printf("\\fR%s", !column->name ? " (text only)" : column->is_code ? " (\\-\\-asm)" : "");
	if (column->name && column->heading && strcmp(column->name, column->heading)) {
		printf(", in text \\fB");
		print_roff(column->heading, "");
		printf("\\fR");
	}
	putchar('\n');
	print_roff(column->help, " ");
	printf(".\n");
}

static void print_view(const struct view_spec *spec)
{
	struct diag diag = { 0 };
	struct view view;

	if (view_open_blank(&view, spec, &diag))
		exit(EXIT_FAILED);
	if (spec->name)
		printf(".SS \\-\\-by %s\n", spec->name);
	print_roff(spec->help, " ");
	printf(".\n");
	for (const struct view_column *column = view.columns;
	     column < view.columns + view.column_count; column++) {
		if (column->help && (column->name || column->heading))
			print_column(column);
	}
	view_close(&view, 0);
}

void print_command_page(const struct command *command)
{
	const struct option_spec *option;

	print_heading(command->name, command->summary);
	printf(".SH SYNOPSIS\n\\fBsqtrace %s\\fR [\\fIOPTION\\fR...] ", command->name);
	print_roff(command->operands ?: "", "");
	printf("\n.SH DESCRIPTION\n");
	print_roff(command->description, "\n.PP\n");
	printf("\n.SH OPTIONS\n");
	for (size_t i = 0; (option = command_option(command, i)); i++)
		print_option(option);
	if (command->views)
		printf(".SH COLUMNS\nCSV and JSON have every column that is not text only, in this order. A cell is\n"
		       "empty where the capture does not say. Text shows only the main columns.\n.PP\n");
	for (size_t i = 0; command->views && command->views[i]; i++)
		print_view(command->views[i]);
	printf(".SH EXAMPLES\n.EX\n");
	print_roff(command->examples, "\n");
	printf("\n.EE\n.SH SEE ALSO\n.BR sqtrace (1)\n");
}

void print_overview_page(void)
{
	print_heading("", "Trace and profile the shader cores of AMD GPUs");
	printf(".SH SYNOPSIS\n\\fBsqtrace\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n"
	       ".br\n\\fBsqtrace help\\fR [\\fICOMMAND\\fR]\n"
	       ".br\n\\fBsqtrace \\-\\-version\\fR\n"
	       ".SH DESCRIPTION\n"
	       "Records what an AMD GPU's shader cores do, and says which instructions cost the time.\n"
	       "It also opens RGP files and the output of ROCm's profilers, and needs no GPU for that.\n"
	       "Data goes to standard output; warnings and progress go to standard error.\n"
	       ".SH COMMANDS\n");
	for (const struct command *const *command = commands; *command; command++) {
		printf(".TP\n.BR sqtrace\\-%s (1)\n", (*command)->name);
		print_roff((*command)->summary, " ");
		printf(".\n");
	}
	printf(".SH EXIT STATUS\n"
	       ".TP\n0\nDone, perhaps with warnings.\n"
	       ".TP\n1\nFailed.\n"
	       ".TP\n2\nThe command line is wrong.\n"
	       ".TP\n3\nA check that was asked for did not hold.\n"
	       ".PP\nA command that runs a program exits as that program did.\n"
	       ".SH ENVIRONMENT\n"
	       ".TP\n.B PAGER\nShows long text on a terminal. Empty turns paging off.\n"
	       ".TP\n.B NO_COLOR\nTurns colour off.\n"
	       ".TP\n.B COLUMNS\nThe width of text that does not go to a terminal.\n"
	       ".TP\n.B SQTRACE_LLVM\nThe LLVM library to disassemble with, instead of the newest.\n"
	       ".SH SEE ALSO\n"
	       "The full manual is installed in \\fIshare/doc/sqtrace\\fR.\n");
}
