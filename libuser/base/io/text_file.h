/* SPDX-License-Identifier: MIT */
/*
 * Every text file is read through here, and comes out as UTF-8. A byte-order mark is obeyed and
 * dropped. Nothing else is guessed: the bytes of a file that has no mark come out unchanged.
 */
#ifndef BASE_IO_TEXT_FILE_H
#define BASE_IO_TEXT_FILE_H

#include <iconv.h>

#include "base/bytes.h"
#include "base/io/source.h"

struct text_file {
	struct source_reader reader;
	u64 offset;	      /* of the next byte to read */
	const char *encoding; /* that the mark declares; NULL if the bytes need no decoding */
	iconv_t decoder;
};

int text_file_open(struct text_file *file, const struct source *source, struct diag *diag);
void text_file_close(struct text_file *file);

/* Like read(): gives the bytes stored, or 0 at the end. @size must hold a whole character. */
ssize_t text_file_read(struct text_file *file, char *to, size_t size, struct diag *diag);

/*
 * Appends the whole text to @text, and a NUL that its size does not count. After an error, @text
 * has what came before. A file of more than @limit bytes is -EFBIG.
 */
int text_file_load(const struct source *source, u64 limit, struct buffer *text, struct diag *diag);

#endif
