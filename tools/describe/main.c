// SPDX-License-Identifier: MIT
/* Runs at build time only. */
#include <stdio.h>

#include "describe.h"

static int write_to(const char *folder, const char *name, const char *command)
{
	char path[FILENAME_MAX];

	snprintf(path, sizeof(path), "%s/%s%s%s", folder, name, command ?: "", command ? ".1" : "");
	if (!fflush(stdout) && freopen(path, "w", stdout))
		return 0;
	perror(path);
	return 1;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} files[] = {
		{ "sqtrace.1", print_overview_page },
		{ "sqtrace.bash", print_bash_completion },
		{ "_sqtrace", print_zsh_completion },
	};

	if (argc != 2) {
		fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
		return EXIT_USAGE;
	}
	for (const struct command *const *command = commands; *command; command++) {
		if (write_to(argv[1], "sqtrace-", (*command)->name))
			return EXIT_FAILED;
		print_command_page(*command);
	}
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (write_to(argv[1], files[i].name, NULL))
			return EXIT_FAILED;
		files[i].print();
	}
	return fclose(stdout) ? EXIT_FAILED : EXIT_DONE;
}
