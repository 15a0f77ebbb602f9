// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/help.h"
#include "cli/inputs.h"
#include "command.h"
#include "ui/ui.h"

/* More than the buffers that each stream needs anew. */
#define LARGE_ARRAY_BYTES MIB(2)

static const char *const help_words[] = { "help", "--help", "-h", NULL };
static const char *const version_words[] = { "version", "--version", NULL };

static bool is_among(const char *word, const char *const *words)
{
	while (*words && strcmp(*words, word))
		words++;
	return *words;
}

/* Single letters are all near one another. */
static void consider_words(struct suggestion *suggestion, const char *const *words)
{
	for (; *words; words++) {
		if (strlen(*words) > strlen("-h"))
			suggestion_consider(suggestion, *words);
	}
}

static const struct command *find_command(const char *name)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct command *const *command = commands; *command; command++) {
		if (!strcmp((*command)->name, name))
			return *command;
		suggestion_consider(&suggestion, (*command)->name);
	}
	consider_words(&suggestion, help_words);
	consider_words(&suggestion, version_words);
	if (suggestion.best)
		ui_usage_error("no command '%s'; did you mean '%s'?", name, suggestion.best);
	else if (name[0] == '-')
		ui_usage_error("a command must come before '%s'", name);
	else
		ui_usage_error("no command '%s'", name);
	return NULL;
}

static int show_help(const struct command *command)
{
	struct output *output = ui_output_open(false);

	if (!output)
		return ui_exit_status(-ENOMEM);
	if (command)
		help_command(output, command);
	else
		help_overview(output);
	return ui_exit_status(ui_output_close(0));
}

static int show_version(void)
{
	struct output *output = ui_output_open(false);

	if (!output)
		return ui_exit_status(-ENOMEM);
	output_string(output, "sqtrace " SQTRACE_VERSION "\n");
	return ui_exit_status(ui_output_close(0));
}

static int run_command(const struct command *command, int argc, char **argv)
{
	ui_set_command(command->name);
	switch (options_parse(command, &argc, argv, &ui_diag)) {
	case OPTIONS_HELP:
		return show_help(command);
	case OPTIONS_BAD:
		return ui_usage_error("%s", ui_diag.error);
	case OPTIONS_RUN:
		break;
	}
	if (inputs_usage_problem())
		return ui_usage_error("%s", inputs_usage_problem());
	if (!command->operands || strcmp(command->operands, PATH_OPERANDS) != 0)
		return command->run(argc, argv);
	for (int i = 0; i < argc; i++) {
		if (inputs_add_path(argv[i]))
			return ui_exit_status(-ENOMEM);
	}
	return command->run(0, argv + argc);
}

static void ignore_signal(int number __maybe_unused)
{
}

/*
 * Else the next file to be opened would take a closed one's number, and get what is meant for it.
 * Each is opened the wrong way round so that using it still fails, and a program gets it closed.
 */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) < 0)
			return;
	}
}

/* Else glibc moves ever larger arrays to the heap, where each leaves a hole when it grows. */
static void map_large_arrays(void)
{
	mallopt(M_MMAP_THRESHOLD, (int)LARGE_ARRAY_BYTES);
	mallopt(M_TRIM_THRESHOLD, (int)(2 * LARGE_ARRAY_BYTES));
}

int main(int argc, char **argv)
{
	const struct command *command;
	bool wants_help;

	reserve_standard_descriptors();
	map_large_arrays();
	/* A file size limit becomes a write error. Unlike SIG_IGN, a handler ends at exec. */
	signal(SIGXFSZ, ignore_signal);

	if (argc < 2) {
		show_help(NULL);
		return EXIT_USAGE;
	}
	if (is_among(argv[1], version_words))
		return show_version();

	wants_help = is_among(argv[1], help_words);
	if (wants_help &&
	    (argc == 2 || is_among(argv[2], help_words) || is_among(argv[2], version_words)))
		return show_help(NULL);
	command = find_command(argv[wants_help ? 2 : 1]);
	if (!command)
		return EXIT_USAGE;
	return wants_help ? show_help(command) : run_command(command, argc - 2, argv + 2);
}
