/* SPDX-License-Identifier: MIT */
/* The MD5 of each source file, which DWARF 5 keeps in a line table's header and libdw skips. */
#ifndef CODE_HELPER_FILE_MD5_H
#define CODE_HELPER_FILE_MD5_H

#include "code/symbolize/lines.h"

/* By DWARF's file number. Each points into the table, or is NULL. */
struct file_md5s {
	VEC(const u8 *) all;
};

/* Appends to @md5s as far as the header at @table is DWARF 5 and can be read. */
void file_md5s_read(struct cursor table, struct file_md5s *md5s);

static inline const u8 *file_md5(const struct file_md5s *md5s, size_t file)
{
	return file < md5s->all.count ? md5s->all.items[file] : NULL;
}

#endif
