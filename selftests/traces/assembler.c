// SPDX-License-Identifier: MIT
/* The trace language's lines and blocks. */
#include <sys/stat.h>

#include "traces/assembler.h"
#include "traces/statement.h"

#define BLANKS " \t\r"
/* A remark, and the lines that hold a test's commands and expectations. */
#define IGNORED_LINE_STARTS "#$>!"

struct parser {
	struct assembly assembly;
	VEC(char *) lines;
	u32 line; /* the one being run */
};

/* Cuts the next word out of *@rest. Quotes keep blanks and '=' inside a word. */
static char *next_word(char **rest, bool *quoted)
{
	char *word = *rest + strspn(*rest, BLANKS), *end;

	if (!*word || *word == '#')
		return NULL;
	*quoted = *word == '"';
	word += *quoted;
	end = word + strcspn(word, *quoted ? "\"" : BLANKS);
	*rest = end + (*end != '\0');
	*end = '\0';
	return word;
}

/* Gives whether the line opens a block. */
static bool parse_line(struct assembly *assembly, char *line, struct statement *statement)
{
	struct encoder *encoder = &assembly->encoder;
	size_t words = 0, fields = 0;
	bool quoted;

	for (char *word; (word = next_word(&line, &quoted));) {
		char *equals = quoted ? NULL : strchr(word, '=');

		if (words + fields == WORDS_MAX) {
			encoder_fail(encoder, "more than %d words", WORDS_MAX);
			break;
		}
		if (!statement->name && (*word == '@' || *word == '+')) {
			encoder->time = (*word == '+' ? encoder->time : 0) +
					assembly_value(assembly, word + 1);
		} else if (!statement->name) {
			statement->name = word;
		} else if (!quoted && !strcmp(word, "{")) {
			return true;
		} else if (equals) {
			*equals = '\0';
			statement->fields[fields++] =
				(struct field_value){ word, assembly_value(assembly, equals + 1) };
		} else {
			statement->words[words++] = word;
		}
	}
	return false;
}

/* The line of the '}' that closes the block opened on the present line. */
static u32 find_block_end(struct parser *parser)
{
	u32 depth = 1;

	for (u32 i = parser->line + 1; i < parser->lines.count; i++) {
		const char *line = parser->lines.items[i];
		const char *opening = strrchr(line, '{');

		depth += opening && !opening[1 + strspn(opening + 1, BLANKS)];
		depth -= line[strspn(line, BLANKS)] == '}';
		if (!depth)
			return i;
	}
	encoder_fail(&parser->assembly.encoder, "this block has no '}'");
	return parser->line;
}

static void run_lines(struct parser *parser, u32 first, u32 end);

static void run_block(struct parser *parser, struct statement *statement)
{
	struct assembly *assembly = &parser->assembly;
	u32 first = parser->line + 1, end = find_block_end(parser);
	struct buffer body = { 0 };

	if (!strcmp(statement->name, "repeat") && statement->words[0]) {
		for (u64 n = assembly_value(assembly, statement->words[0]);
		     n && !assembly->encoder.error; n--)
			run_lines(parser, first, end);
	} else if (!strcmp(statement->name, "code")) {
		for (u32 i = first; i < end; i++)
			buffer_printf(&body, "%s\n", parser->lines.items[i]);
		statement->body = body.failed ? NULL : (const char *)body.bytes;
		assembly_run(assembly, statement);
		buffer_free(&body);
	} else {
		encoder_fail(&assembly->encoder, "only 'code' and 'repeat N' take a block");
	}
	if (!assembly->encoder.error)
		parser->line = end;
}

static void run_lines(struct parser *parser, u32 first, u32 end)
{
	struct encoder *encoder = &parser->assembly.encoder;

	for (parser->line = first; parser->line < end; parser->line++) {
		const char *text = parser->lines.items[parser->line];
		struct statement statement = { 0 };
		char *copy;

		text += strspn(text, BLANKS);
		if (!*text || strchr(IGNORED_LINE_STARTS, *text))
			continue;
		copy = strdup(text);
		if (!copy)
			encoder_fail(encoder, "out of memory");
		else if (parse_line(&parser->assembly, copy, &statement))
			run_block(parser, &statement);
		else if (statement.name)
			assembly_run(&parser->assembly, &statement);
		free(copy);
		if (encoder->error)
			return;
	}
}

static int split_lines(struct parser *parser, const char *text, struct diag *diag)
{
	char *rest = pool_strdup(&parser->assembly.program.pool, text);

	do {
		if (!rest || !vec_push(&parser->lines))
			return diag_no_memory(diag);
		*vec_last(&parser->lines) = strsep(&rest, "\n");
	} while (rest);
	return 0;
}

int assemble_trace(const char *name, const char *text, const char *target, const char *folder,
		   struct diag *diag)
{
	struct parser parser = {
		.assembly = { .source_name = name,
			      .forced_target = target,
			      .encoder.diag = diag,
			      .program.folder = folder },
	};
	struct assembly *assembly = &parser.assembly;
	int err;

	if (mkdir(folder, 0777) && errno != EEXIST)
		return diag_errno(diag, "%s", folder);
	err = split_lines(&parser, text, diag);
	if (!err) {
		run_lines(&parser, 0, parser.lines.count);
		if (assembly->encoder.error)
			diag_prefix(diag, "%s:%u", name, parser.line + 1);
		assembly_end_stream(assembly);
		err = assembly->encoder.error ?: program_write_lists(&assembly->program, diag);
	}
	vec_free(&parser.lines);
	buffer_free(&assembly->encoder.bytes);
	program_free(&assembly->program);
	return err;
}
