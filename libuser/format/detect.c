// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/text.h"
#include "capture/status.h"
#include "code/object/elf_file.h"
#include "format/att/att.h"
#include "format/code/embedded.h"
#include "format/data/data.h"
#include "format/data/layout.h"
#include "format/detect.h"
#include "format/packed/archive.h"
#include "format/rgp/import.h"
#include "format/rgp/rgp.h"
#include "format/rocprof/results.h"
#include "format/rocprof/side.h"
#include "format/viewer/viewer.h"

#define HEAD_SIZE 256
/* A pattern that fills a buffer is at most so long, and must be seen three times in its head. */
#define FILL_PERIOD_MAX ((size_t)64)
#define BUFFER_SIZE_MIN KIB(4)

struct head {
	u8 bytes[HEAD_SIZE];
	size_t size;
};

static const struct file_format {
	bool (*detect)(const u8 *head, size_t size);
	int (*read)(struct reading *reading, const struct source *source);
	enum rank rank;
} formats[] = {
	{ data_detect, data_read, RANK_DATA },
	{ rgp_detect, rgp_read, RANK_RGP },
	{ rdf_detect, rdf_read, RANK_RGP },
	{ rocprof_json_detect, rocprof_json_read, RANK_SAMPLES },
};

/* What people try that is no capture, by how it starts. */
static const struct {
	const char *start;
	const char *advice;
} mistakes[] = {
	{ "7z\xbc\xaf", "a 7-Zip archive; unpack it first" },
	{ "Rar!", "a RAR archive; unpack it first" },
	{ "\x04\x22\x4d\x18", "compressed with lz4; unpack it first" },
	{ "version https://git-lfs", "a Git LFS pointer; fetch its file with 'git lfs pull'" },
	{ "<!DOCTYPE html", "a web page" },
	{ "<!doctype html", "a web page" },
	{ "\x80\x04\x95", "a Python pickle; convert tinygrad's profile to RGP first" },
	{ "PERFILE2", "perf's file, which holds no GPU capture" },
	{ "{\"code\":", "part of a viewer folder; name the folder" },
};

static int read_head(const struct source *source, struct head *head, struct diag *diag)
{
	*head = (struct head){ .size = min(source->size, sizeof(head->bytes)) };
	return source_peek(source, 0, head->bytes, head->size, diag);
}

static const struct file_format *format_of(const struct head *head)
{
	return array_find(format, formats, format->detect(head->bytes, head->size));
}

/* What a file that is no capture is, to follow "this is"; or NULL. It may be written into @text. */
static const char *describe(const struct source *source, char text[DIAG_TEXT_MAX])
{
	Elf64_Ehdr header;
	struct head head;

	if (read_head(source, &head, &(struct diag){ 0 }))
		return NULL;
	if (!strcasecmp(path_leaf(source->path), ATT_LOAD_LIST))
		return "only a list of code; name the folder that holds it";
	if (!elf_read_header(source, &header, &(struct diag){ 0 }) &&
	    elf_unsupported_gpu(&header)) {
		snprintf(text, DIAG_TEXT_MAX, "a code object for %s, which is not supported",
			 elf_unsupported_gpu(&header));
		return text;
	}
	if (may_embed_code(source))
		return "a program or code object, which holds no trace; name its traces too with -i";
	if (is_packed(source))
		return "packed, under a name that hides it or too many times over; name it with -i, or unpack it";
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		if (!memcmp(head.bytes, mistakes[i].start, strlen(mistakes[i].start)))
			return mistakes[i].advice;
	}
	return NULL;
}

int not_a_capture(const struct source *source, const char *expected, struct diag *diag)
{
	char text[DIAG_TEXT_MAX];
	const char *what = describe(source, text);

	if (what)
		return diag_fail(diag, EBADMSG, "%s: this is %s", source->path, what);
	return bad_data(diag, source, 0, "not the start of %s", expected);
}

/* A real trace starts with register writes and time stamps, which never just repeat. */
int check_not_fill(const struct source *trace, struct diag *diag)
{
	struct source body = source_slice(trace, ATT_HEADER_SIZE, HEAD_SIZE);
	struct head head;
	int err = read_head(&body, &head, diag);

	if (err || head.size <= TRACE_LINE_BYTES)
		return err;
	for (size_t period = 1; period <= min(head.size / 3, FILL_PERIOD_MAX); period++) {
		if (!memcmp(head.bytes, head.bytes + period, head.size - period))
			return bad_data(
				diag, &body, 0,
				"no thread trace was written here: the buffer only repeats a pattern");
	}
	return 0;
}

static int read_format(struct reading *reading, const struct file_format *format,
		       const struct source *source)
{
	const struct capture *capture = reading->capture;
	u32 first = capture->streams.count;
	int err = format->read(reading, source);

	/* RGP files keep no status that would show a whole buffer to which nothing was written. */
	for (u32 i = first; !err && format->rank == RANK_RGP && i < capture->streams.count; i++) {
		const struct source *trace = &capture->streams.items[i].source;

		if (trace->size >= BUFFER_SIZE_MIN)
			err = diag_contain(reading->diag, check_not_fill(trace, reading->diag));
	}
	return err;
}

int detect_and_read(struct reading *reading, const struct source *source)
{
	const struct file_format *format;
	struct head head;
	int err = read_head(source, &head, reading->diag);

	if (err)
		return err;
	if (!head.size)
		return bad_data(reading->diag, source, 0, "the file is empty");
	format = format_of(&head);
	if (format)
		return read_format(reading, format, source);
	if (viewer_is_stats(source))
		return viewer_read_stats(reading, source);
	return not_a_capture(source,
			     "sqtrace.data, RGP, a thread trace or rocprofv3's output; "
			     "bare PC samples need --input-format",
			     reading->diag);
}

int no_capture_in(struct reading *reading, const char *path, const struct folder_tree *tree)
{
	struct diag *diag = reading->diag;
	const char *first = NULL;

	vec_for_each(folder, &tree->folders) {
		vec_for_each(file, &folder->files) {
			char text[DIAG_TEXT_MAX];
			struct source source;
			const char *what;

			first = first ?: *file;
			if (reading_look(reading, *file, &source, diag))
				continue;
			what = describe(&source, text);
			if (what)
				return diag_fail(diag, ENOENT,
						 "%s holds no capture; %s: this is %s", path, *file,
						 what);
		}
	}
	return diag_fail(
		diag, ENOENT,
		"%s: holds no " ATT_SUFFIX
		" traces, RGP files, sqtrace.data, or rocprofv3's viewer folders, CSV, JSON or database%s%s",
		path, first ? ", only files such as " : "", first ?: "");
}

/* A trace has no magic number, so where its first word is damaged its name decides. */
enum rank rank_of_file(struct reading *reading, const char *path)
{
	const struct file_format *format;
	struct diag ignored = { 0 };
	struct source source;
	struct head head;
	u64 first;

	if (reading_look(reading, path, &source, &ignored) || read_head(&source, &head, &ignored))
		return RANK_UNREADABLE;
	format = format_of(&head);
	if (format)
		return format->rank;
	first = get_le64(head.bytes);
	if (ends_with(path, ATT_SUFFIX) || att_header_is_newer(first) ||
	    (FIELD_GET(ATT_HEADER_TAG, first) == ATT_TAG && att_header_target(first)))
		return RANK_ATT;
	if (side_kind_of(reading, path) != SIDE_NONE)
		return RANK_SIDE;
	return head.size < sizeof(DATA_MAGIC) ? RANK_UNREADABLE : RANK_NONE;
}
