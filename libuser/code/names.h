/* SPDX-License-Identifier: MIT */
/* Symbol names for people. The results are for free(), and NULL only without memory. */
#ifndef CODE_NAMES_H
#define CODE_NAMES_H

#include "base/pool.h"

/* A name that is not C++, is malformed or would grow without bound comes back as it is. */
char *name_demangle(const char *name);

/*
 * A demangled name in at most @width bytes, of at least 16. The return type and parameters always
 * go; then, as far as needed, namespaces, and those template arguments that say least.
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
