/* SPDX-License-Identifier: MIT */
/* Symbol names for people. A result is NULL only without memory. */
#ifndef CODE_SYMBOLIZE_NAMES_H
#define CODE_SYMBOLIZE_NAMES_H

#include "base/pool.h"
#include "code/symbolize/helper.h"

/* Keeps the names of one capture, and bounds what they cost together. Any thread may use it. */
struct demangler;

/* @stored_size, that of the code which holds the names, sets their budget. NULL without memory. */
struct demangler *demangler_new(struct helper *helper, u64 stored_size);
void demangler_free(struct demangler *demangler);

/*
 * A name that is not C++, is malformed or would grow without bound comes back as it is. The result
 * lasts as long as both arguments do.
 */
const char *name_demangle(struct demangler *demangler, const char *name);

/* Warns, once, if names were left mangled for what they would cost. */
void demangler_report(struct demangler *demangler, struct diag *diag);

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
