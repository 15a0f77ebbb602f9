// SPDX-License-Identifier: MIT
#include "base/io/text_file.h"
#include "base/number.h"
#include "base/text.h"
#include "format/att/load_list.h"
#include "format/reader.h"

#define SEPARATORS " \t,;=:|\"'`"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define UTF8_MARK "\xef\xbb\xbf"
#define UTF8_NO_BREAK_SPACE "\xc2\xa0"
#define BAD_LINES_SHOWN 8

/* False if the line is not of the expected form. A line with no load leaves @load's name NULL. */
typedef bool line_parser(struct load_list *list, char *line, struct listed_load *load);

static void blank_out(char *line, const char *what)
{
	for (char *at = line; (at = strstr(at, what));)
		memset(at, ' ', strlen(what));
}

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, SEPARATORS);
	length = strlen(text);
	while (length && strchr(SEPARATORS, text[length - 1]))
		length--;
	text[length] = '\0';
	return text;
}

static void drop_comment(char *line)
{
	for (char *at = line; (at = strchr(at, '#')); at++) {
		if (at == line || at[-1] == ' ' || at[-1] == '\t') {
			*at = '\0';
			return;
		}
	}
}

/* Cuts the first word off *@text. */
static char *take_word(char **text)
{
	char *word = *text + strspn(*text, SEPARATORS), *end = word + strcspn(word, SEPARATORS);

	*text = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static const char *file_name(char *text)
{
	const char *leaf = path_leaf(trim(text)), *backslash = strrchr(leaf, '\\');

	return backslash ? backslash + 1 : leaf;
}

/* Cuts off what follows the line's "0x" number, as a remark. False if it has two such numbers. */
static bool drop_remark(char *line)
{
	char *end = NULL;

	for (char *word = line; *(word += strspn(word, SEPARATORS));) {
		size_t length = strcspn(word, SEPARATORS);
		bool is_number = !strncasecmp(word, "0x", strlen("0x")) &&
				 strspn(word + strlen("0x"), HEX_DIGITS) == length - strlen("0x");

		word += length;
		if (is_number && end)
			return false;
		end = is_number ? word : end;
	}
	/* Where the address comes first, the rest is the name, which may hold spaces. */
	if (end && end != line + strcspn(line, SEPARATORS))
		*end = '\0';
	return true;
}

/* Bits 63 to 48 must be all 0 or all 1. That refuses an address that was turned into decimal. */
static bool parse_address(const char *text, u64 *address)
{
	return parse_hex(text, address) &&
	       (!(*address & GPU_ADDRESS_TOP) || (*address & GPU_ADDRESS_TOP) == GPU_ADDRESS_TOP);
}

static bool parse_typed_line(struct load_list *list __maybe_unused, char *line,
			     struct listed_load *load)
{
	char *last;

	drop_comment(line);
	line = trim(line);
	if (!*line)
		return true;
	if (!drop_remark(line))
		return false;
	last = line + strlen(line);
	while (last > line && !strchr(SEPARATORS, last[-1]))
		last--;
	if (last > line && parse_address(last, &load->address))
		*last = '\0';
	else if (!parse_address(take_word(&line), &load->address))
		return false;
	load->name = file_name(line);
	return *load->name;
}

static bool parse_rocprofv2_line(struct load_list *list, char *line, struct listed_load *load)
{
	static const char dispatch_tag[] = " dispatch[";
	char *dispatch = strstr(line, dispatch_tag);
	u64 size;

	if (dispatch) {
		dispatch += strlen(dispatch_tag);
		*strchrnul(dispatch, ']') = '\0';
		return parse_u64(dispatch, &list->dispatch);
	}
	if (!*trim(line))
		return true;
	if (!parse_hex(take_word(&line), &load->address) || !parse_hex(take_word(&line), &size) ||
	    !parse_u64(take_word(&line), &load->number))
		return false;
	load->name = file_name(line);
	return *load->name;
}

static int parse_lines(struct load_list *list, const struct source *source, struct buffer *text,
		       line_parser *parse, const char *form, struct diag *diag)
{
	char *start = (char *)text->bytes, *end = start + text->size, *next;
	u32 number = 0, bad = 0;

	for (char *line = start; line < end; line = next) {
		struct listed_load load = { .line = ++number };
		size_t length = strcspn(line, "\r\n");
		bool is_heading;

		next = line + length + (starts_with(line + length, "\r\n") ? 2 : 1);
		line[length] = '\0';
		/* Lists that were joined bring their marks, and pasted ones no-break spaces. */
		blank_out(line, UTF8_MARK);
		blank_out(line, UTF8_NO_BREAK_SPACE);
		/* A title or a row of headings may come first, and holds no address. */
		is_heading = !list->loads.count && !strstr(line, ".out") && !strcasestr(line, "0x");
		if (!parse(list, line, &load)) {
			if (!is_heading && bad++ < BAD_LINES_SHOWN)
				report_bad_data(diag, source, (u64)(line - start),
						"line %u is not %s", number, form);
		} else if (load.name && vec_add(&list->loads, load)) {
			return diag_no_memory(diag);
		}
	}
	return 0;
}

static int read_list(struct load_list *list, const struct source *source, line_parser *parse,
		     const char *form, struct diag *diag)
{
	struct buffer text = { 0 };
	int err = text_file_load(source, LOAD_LIST_SIZE_MAX, &text, diag);

	if (err) {
		buffer_free(&text);
		return err;
	}
	if (!pool_adopt(&list->pool, text.bytes))
		return diag_no_memory(diag);
	return parse_lines(list, source, &text, parse, form, diag);
}

int load_list_read(struct load_list *list, const struct source *source, struct diag *diag)
{
	return read_list(
		list, source, parse_typed_line,
		"a file name and one hexadecimal address, such as \"code_object_1.out 0x7f2ce5200000\"",
		diag);
}

int load_list_read_rocprofv2(struct load_list *list, const struct source *source, struct diag *diag)
{
	return read_list(list, source, parse_rocprofv2_line,
			 "an address, a size, a number and a file name", diag);
}

void load_list_free(struct load_list *list)
{
	vec_free(&list->loads);
	pool_free(&list->pool);
}
