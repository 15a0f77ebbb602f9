/* SPDX-License-Identifier: MIT */
/* The clock, and the small text files of /proc and /sys. */
#ifndef RECORD_SYSTEM_H
#define RECORD_SYSTEM_H

#include "base/util.h"

u64 monotonic_ns(void);

/* Reads as much of a file as fits, less a final newline. On failure, gives false and leaves "". */
__printf(3, 4) bool read_text(char *text, size_t size, const char *path_format, ...);

/* What follows @key at the start of a line of @text, or NULL. */
const char *text_field(const char *text, const char *key);

#endif
