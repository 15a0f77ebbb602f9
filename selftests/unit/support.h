/* SPDX-License-Identifier: MIT */
/* What the unit tests share. Include it first: it brings cmocka. */
#ifndef UNIT_SUPPORT_H
#define UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/diag.h"

/* Fails with the diag's reason unless @call gives 0. */
#define assert_ok(call, diag)                                     \
	do {                                                      \
		if (call) {                                       \
			fail_msg("%s: %s", #call, (diag)->error); \
			abort();                                  \
		}                                                 \
	} while (0)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

/* A diag that keeps what it hears. */
struct heard {
	struct diag diag;
	u32 counts[DIAG_DAMAGE + 1];
	char text[8 * DIAG_TEXT_MAX]; /* the first messages, a line each */
};

void heard_init(struct heard *heard);

/* Paths and texts that these give last until the program ends. */

/* Inside the reference folder. Without that the test is skipped, or in CI fails. */
__printf(1, 2) const char *reference_path(const char *format, ...);
/* Inside the build folder, and the source tree. */
__printf(1, 2) const char *build_path(const char *format, ...);
__printf(1, 2) const char *tree_path(const char *format, ...);
/* Inside a temporary folder, which is removed at the end. */
__printf(1, 2) const char *scratch_path(const char *format, ...);

/* With a NUL after it. @size may be NULL. */
const u8 *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *bytes, size_t size);

/* Repeatable random numbers: @state starts as the seed. */
u64 random_next(u64 *state);
u32 random_below(u64 *state, u32 bound);
void random_fill(u64 *state, void *bytes, size_t size);

#endif
