/* SPDX-License-Identifier: MIT */
/* The text of --help. */
#ifndef TOOLS_CLI_HELP_H
#define TOOLS_CLI_HELP_H

#include "base/io/output.h"
#include "command.h"

void help_overview(struct output *output);
void help_command(struct output *output, const struct command *command);

#endif
