// SPDX-License-Identifier: MIT
#include "base/bytes.h"
#include "base/text.h"
#include "cli/help.h"

#define HELP_WIDTH 80
#define OPTION_HELP_COLUMN 28

/* Breaks lines at spaces. The cursor stands at @indent already. */
static void write_wrapped(struct output *output, const char *text, size_t indent)
{
	char *paragraphs = strdup(text), *rest = paragraphs;

	if (!paragraphs)
		output->error = ENOMEM;
	while (rest) {
		output_text_wrapped(output, strsep(&rest, "\n"), indent, HELP_WIDTH - indent);
		output_string(output, rest ? "\n\n" : "\n");
	}
	free(paragraphs);
}

void help_overview(struct output *output)
{
	output_string(
		output,
		"usage: sqtrace COMMAND [OPTION...]\n"
		"       sqtrace --version\n\n"
		"Records what an AMD GPU's shader cores do, and says which instructions cost the\n"
		"time. It also opens RGP files and rocprofv3 folders.\n\n"
		"Commands:\n");
	for (const struct command *const *command = commands; *command; command++)
		output_printf(output, "  %-10s%s\n", (*command)->name, (*command)->summary);
	output_string(output, "\nExamples:\n"
			      "  sqtrace record -- ./my-program\n"
			      "  sqtrace report\n"
			      "  sqtrace report -i frame.rgp\n\n"
			      "'sqtrace COMMAND --help' describes a command.\n");
}

static void write_option(struct output *output, const struct option_spec *option)
{
	u64 start = output_position(output), used;
	struct buffer text = { 0 };

	if (option->letter)
		output_printf(output, "  -%c, --%s", option->letter, option->name);
	else
		output_printf(output, "      --%s", option->name);
	if (option->kind != OPTION_FLAG)
		output_printf(output, " %s", option_argument(option));

	used = output_position(output) - start;
	if (used + 2 > OPTION_HELP_COLUMN) {
		output_char(output, '\n');
		used = 0;
	}
	output_printf(output, "%*s", (int)(OPTION_HELP_COLUMN - used), "");
	option_describe(option, &text);
	write_wrapped(output, text.failed ? option->help : (char *)text.bytes, OPTION_HELP_COLUMN);
	buffer_free(&text);
}

void help_command(struct output *output, const struct command *command)
{
	const struct option_spec *option;

	output_printf(output, "usage: sqtrace %s [OPTION...]%s%s\n\n", command->name,
		      command->operands ? " " : "", command->operands ?: "");
	write_wrapped(output, command->description, 0);

	output_string(output, "\nOptions:\n");
	for (size_t i = 0; (option = command_option(command, i)); i++)
		write_option(output, option);

	output_string(output, "\nExamples:\n");
	for (const char *line = command->examples; *line; line += *line == '\n') {
		int length = (int)strcspn(line, "\n");

		output_printf(output, "  %.*s\n", length, line);
		line += length;
	}
}
