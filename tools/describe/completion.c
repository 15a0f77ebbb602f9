// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "describe.h"

static bool takes_file(const struct option_spec *option)
{
	const char *argument = option_argument(option);

	return !strcmp(argument, "FILE") || !strcmp(argument, "PATH") || !strcmp(argument, "DIR");
}

static void print_choices(const struct option_spec *option)
{
	for (const char *const *choice = option->choices; *choice; choice++)
		printf("%s%s", choice == option->choices ? "" : " ", *choice);
}

static bool operands_are_choices(const struct command *command)
{
	return command->operands && strchr(command->operands, '|');
}

static void print_operand_choices(const struct command *command)
{
	for (const char *at = command->operands; *at; at++) {
		if (!strchr("[]", *at))
			putchar(*at == '|' ? ' ' : *at);
	}
}

static void print_bash_command(const struct command *command)
{
	const struct option_spec *option;

	printf("\t%s)\n", command->name);
	if (command->runs_program)
		printf("\t\t_sqtrace_program && return\n");
	printf("\t\tcase $previous in\n");
	for (size_t i = 0; (option = command_option(command, i)); i++) {
		if (option->kind == OPTION_FLAG)
			continue;
		printf("\t\t--%s", option->name);
		if (option->letter)
			printf(" | -%c", option->letter);
		if (option->choices) {
			printf(") words='");
			print_choices(option);
			printf("' ;;\n");
		} else {
			printf(") %s ;;\n", takes_file(option) ? "files=yes" : "return");
		}
	}
	printf("\t\t*)\n\t\t\twords='");
	for (size_t i = 0; (option = command_option(command, i)); i++)
		printf("%s--%s", i ? " " : "", option->name);
	printf("'\n");
	if (command->runs_program || command->operands_are_files) {
		printf("\t\t\t[[ $current == -* ]] || files=yes\n");
	} else if (operands_are_choices(command)) {
		printf("\t\t\t[[ $current == -* ]] || words='");
		print_operand_choices(command);
		printf("'\n");
	}
	printf("\t\t\t;;\n\t\tesac\n\t\t;;\n");
}

void print_bash_completion(void)
{
	printf("# shellcheck shell=bash\n\n"
	       "# After '--' come a program and its own arguments. Fails before that.\n"
	       "_sqtrace_program() {\n"
	       "\tlocal i action=file\n\n"
	       "\tfor ((i = 2; i < COMP_CWORD; i++)); do\n"
	       "\t\t[[ ${COMP_WORDS[i]} == -- ]] || continue\n"
	       "\t\t((i + 1 == COMP_CWORD)) && action='command'\n"
	       "\t\tcompopt -o filenames 2>/dev/null\n"
	       "\t\tmapfile -t COMPREPLY < <(compgen -A \"$action\" -- \"${COMP_WORDS[COMP_CWORD]}\")\n"
	       "\t\treturn 0\n"
	       "\tdone\n"
	       "\treturn 1\n"
	       "}\n\n"
	       "_sqtrace() {\n"
	       "\tlocal current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
	       "\tlocal command=${COMP_WORDS[1]} words='' files='' done=''\n\n"
	       "\t# Bash makes a word of the '=' in --option=value.\n"
	       "\t[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
	       "\t[[ $current == = ]] && current=\n"
	       "\t[[ $current == *,* ]] && done=${current%%,*},\n"
	       "\t((COMP_CWORD == 1)) && command=help\n\n"
	       "\tCOMPREPLY=()\n"
	       "\tcase $command in\n"
	       "\thelp) words='help");
	for (const struct command *const *command = commands; *command; command++)
		printf(" %s", (*command)->name);
	printf("' ;;\n");
	for (const struct command *const *command = commands; *command; command++)
		print_bash_command(*command);
	printf("\tesac\n\n"
	       "\tif [[ $files ]]; then\n"
	       "\t\tcompopt -o filenames 2>/dev/null\n"
	       "\t\tmapfile -t COMPREPLY < <(compgen -f -- \"$current\")\n"
	       "\telse\n"
	       "\t\tmapfile -t COMPREPLY < <(compgen -P \"$done\" -W \"$words\" -- \"${current##*,}\")\n"
	       "\tfi\n"
	       "}\n"
	       "complete -F _sqtrace sqtrace\n");
}

/* Inside single quotes, in a specification of _arguments. */
static void print_zsh_text(const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", stdout);
		else
			printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
	}
}

static void print_zsh_option(const struct option_spec *option)
{
	bool flag = option->kind == OPTION_FLAG;

	printf(" \\\n\t\t'*'");
	if (option->letter)
		printf("{-%c%s,--%s%s}'[", option->letter, flag ? "" : "+", option->name,
		       flag ? "" : "=");
	else
		printf("'--%s%s[", option->name, flag ? "" : "=");
	print_zsh_text(option->help);
	putchar(']');
	if (!flag) {
		putchar(':');
		print_zsh_text(option_argument(option));
		printf(":%s", takes_file(option) ? "_files" : "");
	}
	if (option->choices) {
		printf("%s", option->kind == OPTION_SET ? "_values -s , list " : "(");
		print_choices(option);
		printf("%s", option->kind == OPTION_SET ? "" : ")");
	}
	putchar('\'');
}

static void print_zsh_operands(const struct command *command)
{
	if (!command->operands)
		return;
	printf(" \\\n\t\t");
	if (command->runs_program) {
		printf("'(-)*::program: _normal'");
	} else if (command->operands_are_files) {
		printf("'*:file:_files'");
	} else if (operands_are_choices(command)) {
		printf("'::operand:(");
		print_operand_choices(command);
		printf(")'");
	} else {
		printf("'::operand: '");
	}
}

void print_zsh_completion(void)
{
	const struct option_spec *option;

	/* Not "commands", which is zsh's own table of programs. */
	printf("#compdef sqtrace\n\nlocal -a subcommands=(\n");
	for (const struct command *const *command = commands; *command; command++) {
		printf("\t'%s:", (*command)->name);
		print_zsh_text((*command)->summary);
		printf("'\n");
	}
	printf(")\n\n"
	       "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
	       "\t_describe command subcommands\n"
	       "\treturn\n"
	       "fi\n\n"
	       "shift words\n"
	       "((CURRENT--))\n"
	       "local dashes=${words[(i)--]}\n"
	       "case $words[1] in\n");
	for (const struct command *const *command = commands; *command; command++) {
		printf("%s)\n", (*command)->name);
		/* _arguments completes no program after a "--" that follows no option. */
		if ((*command)->runs_program)
			printf("\tif ((dashes < CURRENT)); then\n"
			       "\t\tshift $dashes words\n"
			       "\t\t((CURRENT -= dashes))\n"
			       "\t\t_normal\n"
			       "\t\treturn\n"
			       "\tfi\n");
		printf("\t_arguments -s -S");
		for (size_t i = 0; (option = command_option(*command, i)); i++)
			print_zsh_option(option);
		print_zsh_operands(*command);
		printf("\n\t;;\n");
	}
	printf("esac\n");
}
