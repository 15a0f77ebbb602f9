// SPDX-License-Identifier: MIT
/*
 * Every command that reads a capture, on a sqtrace.data. What parses well can still hold numbers
 * that upset an analysis, a table or a writer. The input's hash picks the command line.
 * It works in a scratch folder, so give it absolute paths.
 */
#include <fcntl.h>
#include <json.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/tree.h"
#include "cli/filter.h"
#include "command.h"
#include "format/data/data.h"
#include "format/data/layout.h"
#include "fuzz/fuzz.h"
#include "fuzz/records.h"
#include "ui/ui.h"

#define WORDS_MAX 32
#define OUTPUT_FOLDER "out"
#define OUTPUT_PATH OUTPUT_FOLDER "/converted"
/* One command line in so many has each filter. */
#define FILTER_ODDS 8

/* A command has more turns if it has more views or formats. */
static const struct use {
	const struct command *command;
	u32 turns;
	const char *words[2];
} uses[] = {
	{ &report_command, 6, { NULL } },
	{ &script_command, 3, { NULL } },
	{ &convert_command, 12, { "-o", OUTPUT_PATH } },
	{ &annotate_command, 2, { NULL } },
	{ &diff_command, 2, { DATA_DEFAULT_PATH, DATA_DEFAULT_PATH } },
	{ &info_command, 1, { NULL } },
};

static const struct filter {
	const char *option, *value;
} filters[] = { { "time", "100ns,1ms" }, { "dispatch", "1-2" }, { "pid", "1" } };

struct line {
	const struct command *command;
	char *words[WORDS_MAX];
	int count;
	struct pool pool;
	unsigned int dice;
};

static char scratch[PATH_MAX];

static u32 roll(struct line *line, u32 sides)
{
	return (u32)rand_r(&line->dice) % sides;
}

static void add_word(struct line *line, const char *word)
{
	check(word && line->count < WORDS_MAX - 1);
	line->words[line->count++] = (char *)word;
}

static bool has_word(const struct line *line, const char *word)
{
	for (int i = 0; i < line->count; i++) {
		if (!strcmp(line->words[i], word))
			return true;
	}
	return false;
}

static void pick_option(struct line *line, const struct option_spec *option)
{
	const char *value = NULL;
	u32 count = 0;

	if (option->kind == OPTION_FLAG && option->variable) {
		if (roll(line, 2))
			add_word(line, pool_printf(&line->pool, "--%s", option->name));
	} else if (option->kind == OPTION_CHOICE && strcmp(option->name, "input-format")) {
		while (option->choices[count])
			count++;
		value = option->choices[roll(line, count + 1)];
	}
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (!strcmp(option->name, filters[i].option) && !roll(line, FILTER_ODDS))
			value = filters[i].value;
	}
	if (value)
		add_word(line, pool_printf(&line->pool, "--%s=%s", option->name, value));
}

static void pick_line(struct line *line)
{
	const struct option_spec *option;
	const struct use *use = uses;
	u32 turns = 0;

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		turns += uses[i].turns;
	for (u32 turn = roll(line, turns); turn >= use->turns; use++)
		turn -= use->turns;
	line->command = use->command;
	add_word(line, "--jobs=1");
	for (size_t i = 0; i < ARRAY_SIZE(use->words) && use->words[i]; i++)
		add_word(line, use->words[i]);
	for (size_t i = 0; (option = command_option(line->command, i)); i++)
		pick_option(line, option);
}

/* Options live in static variables, which a real run sets only once. */
static int run_line(const struct line *line)
{
	const struct option_spec *option;
	u32 defaults[WORDS_MAX] = { 0 };
	struct line parsed = *line;
	int status;

	for (size_t i = 0; (option = command_option(line->command, i)); i++) {
		check(i < ARRAY_SIZE(defaults));
		if (option->kind == OPTION_CHOICE)
			defaults[i] = *(u32 *)option->variable;
	}
	check(options_parse(line->command, &parsed.count, parsed.words, &ui_diag) == OPTIONS_RUN);
	status = line->command->run(parsed.count, parsed.words);

	for (size_t i = 0; (option = command_option(line->command, i)); i++) {
		if (option->kind == OPTION_CHOICE)
			*(u32 *)option->variable = defaults[i];
		else if (option->kind == OPTION_FLAG && option->variable)
			*(bool *)option->variable = false;
		else if (option->kind == OPTION_LIST)
			vec_free(&((struct string_list *)option->variable)->strings);
	}
	chosen_filter = (struct profile_filter){ 0 };
	return status;
}

static void check_json_output(void)
{
	struct json_tokener *tokener = json_tokener_new();
	size_t size = (size_t)lseek(STDOUT_FILENO, 0, SEEK_END);
	char *text = calloc(size + 1, 1);

	check(tokener && text && pread(STDOUT_FILENO, text, size, 0) == (ssize_t)size);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	check(json_object_put(json_tokener_parse_ex(tokener, text, -1)));
	json_tokener_free(tokener);
	free(text);
}

static void check_conversion_opens(void)
{
	struct capture capture = { 0 };

	check(!capture_read(&capture, OUTPUT_PATH, &(struct input_hints){ 0 }, &ui_diag));
	capture_free(&capture);
}

static void remove_scratch(void)
{
	tree_remove(scratch);
}

static void set_up(void)
{
	snprintf(scratch, sizeof(scratch), "%s/sqtrace-fuzz-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	check(mkdtemp(scratch) && !chdir(scratch) && !atexit(remove_scratch));
	check(dup2(memfd_create("output", 0), STDOUT_FILENO) == STDOUT_FILENO);
	/* LLVM is not ours to fuzz, and takes longer to load than a hundred runs. */
	check(!setenv("SQTRACE_LLVM", "/dev/null", true));
}

static void write_input(const u8 *data, size_t size)
{
	int fd = open(DATA_DEFAULT_PATH, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	u8 *file = records_forge(data, size);

	check(write(fd, file, size) == (ssize_t)size && !close(fd));
	free(file);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct line line = { .dice = (unsigned int)hash_bytes(data, size).high };
	int status;

	if (!data_detect(data, size))
		return 0;
	if (!scratch[0])
		set_up();
	write_input(data, size);
	check(!mkdir(OUTPUT_FOLDER, 0700));
	check(!ftruncate(STDOUT_FILENO, 0) && !lseek(STDOUT_FILENO, 0, SEEK_SET));
	pick_line(&line);
	fprintf(stderr, "sqtrace %s", line.command->name);
	for (int i = 0; i < line.count; i++)
		fprintf(stderr, " %s%s", line.words[i], i == line.count - 1 ? "\n" : "");

	ui_diag.error[0] = '\0';
	status = run_line(&line);
	check(status != EXIT_FAILED || ui_diag.error[0]);
	if (status == EXIT_DONE && has_word(&line, "--format=json"))
		check_json_output();
	if (status == EXIT_DONE && (has_word(&line, "--to=rgp") || has_word(&line, "--to=att") ||
				    has_word(&line, "--to=sqtrace")))
		check_conversion_opens();
	tree_remove(OUTPUT_FOLDER);
	pool_free(&line.pool);
	return 0;
}
