// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/io/text_file.h"

/* The first match counts, since the mark of UTF-32LE starts with that of UTF-16LE. */
static const struct {
	const char *bytes;
	u8 size;
	const char *encoding;
} marks[] = {
	{ "\xff\xfe\0\0", 4, "UTF-32LE" }, { "\0\0\xfe\xff", 4, "UTF-32BE" },
	{ "\xff\xfe", 2, "UTF-16LE" },	   { "\xfe\xff", 2, "UTF-16BE" },
	{ "\xef\xbb\xbf", 3, NULL },
};

int text_file_open(struct text_file *file, const struct source *source, struct diag *diag)
{
	char head[sizeof(marks->bytes)];
	size_t size = min(source->size, sizeof(head));
	int err;

	*file = (struct text_file){ 0 };
	err = source_open(&file->reader, source, diag)
		      ?: source_read(&file->reader, 0, head, size, diag);
	for (size_t i = 0; !err && !file->offset && i < ARRAY_SIZE(marks); i++) {
		if (size >= marks[i].size && !memcmp(head, marks[i].bytes, marks[i].size)) {
			file->offset = marks[i].size;
			file->encoding = marks[i].encoding;
		}
	}
	if (file->encoding) {
		file->decoder = iconv_open("UTF-8", file->encoding);
		if ((intptr_t)file->decoder == -1)
			err = diag_errno(diag, "%s: cannot decode %s", source->path,
					 file->encoding);
	}
	if (err)
		source_close(&file->reader);
	return err;
}

void text_file_close(struct text_file *file)
{
	if (file->encoding)
		iconv_close(file->decoder);
	source_close(&file->reader);
}

ssize_t text_file_read(struct text_file *file, char *to, size_t size, struct diag *diag)
{
	const struct source *source = &file->reader.source;
	char encoded[BUFSIZ], *from = file->encoding ? encoded : to, *end = to;
	size_t count = min(source->size - file->offset, min(size, sizeof(encoded)));
	int err = source_read(&file->reader, file->offset, from, count, diag);

	if (err || !count)
		return err;
	if (!file->encoding) {
		file->offset += count;
		return (ssize_t)count;
	}
	/* This stops at a character that is bad, cut or does not fit. The next call starts there. */
	iconv(file->decoder, &from, &count, &end, &size);
	file->offset += (u64)(from - encoded);
	if (end == to)
		return bad_data(diag, source, file->offset,
				"not %s, which its byte-order mark declares", file->encoding);
	return end - to;
}

int text_file_load(const struct source *source, u64 limit, struct buffer *text, struct diag *diag)
{
	struct text_file file;
	char piece[BUFSIZ];
	ssize_t size;
	int err = source_check_size(source, limit, diag) ?: text_file_open(&file, source, diag);

	if (err)
		return err;
	while ((size = text_file_read(&file, piece, sizeof(piece), diag)) > 0)
		buffer_add(text, piece, (size_t)size);
	text_file_close(&file);
	buffer_printf(text, "%s", "");
	return text->failed ? diag_no_memory(diag) : (int)size;
}
