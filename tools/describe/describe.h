/* SPDX-License-Identifier: MIT */
/* Manual pages and completions, made from the commands' own tables so that they cannot drift. */
#ifndef DESCRIBE_H
#define DESCRIBE_H

#include "command.h"

void print_overview_page(void);
void print_command_page(const struct command *command);
void print_bash_completion(void);
void print_zsh_completion(void);

#endif
