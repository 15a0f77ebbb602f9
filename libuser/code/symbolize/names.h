/* SPDX-License-Identifier: MIT */
/* Short names for people. A result is NULL only without memory. */
#ifndef CODE_SYMBOLIZE_NAMES_H
#define CODE_SYMBOLIZE_NAMES_H

#include "base/pool.h"

/*
 * A demangled name in at most @width bytes, of at least 16. The return type and parameters always
 * go; then, as far as needed, namespaces, and those template arguments that say least. For free().
 */
char *name_shorten(const char *name, size_t width);

/*
 * Shortens @count demangled names together, so that those which differ still do: by showing where
 * they part, else by "#" and a few digits of a hash. Equal names stay equal. The results belong to
 * @pool. Fails only with -ENOMEM.
 */
int names_shorten(const char *const *names, u32 count, size_t width, const char **results,
		  struct pool *pool);

#endif
