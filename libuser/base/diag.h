/* SPDX-License-Identifier: MIT */
/*
 * Errors and messages. A function that can fail takes a struct diag, leaves the reason there and
 * returns a negative errno. A message that does not stop the work goes to the diag's listener at
 * once.
 *
 * Bad data is -EBADMSG, a stated limit -EFBIG, something not handled -EOPNOTSUPP. Messages have no
 * capital, full stop or newline. They may hold names from a capture, so whoever shows them must
 * escape them.
 */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include <errno.h>

#include "base/util.h"

#define DIAG_TEXT_MAX 1024

enum diag_level {
	DIAG_NOTE,    /* worth knowing; nothing is wrong */
	DIAG_WARNING, /* the result is right, but less than the user may expect */
	DIAG_DAMAGE,  /* data was lost, cut or corrupt, so results are incomplete */
};

typedef void diag_listener(void *context, enum diag_level level, const char *text);

/* Belongs to one thread. All zeros is a diag that nobody listens to. */
struct diag {
	diag_listener *listener;
	void *context;
	char error[DIAG_TEXT_MAX];
};

__cold __printf(2, 3) void diag_set(struct diag *diag, const char *format, ...);
__cold __printf(2, 3) int diag_set_errno(struct diag *diag, const char *format, ...);

/* Sets the reason, and evaluates to -@code. */
#define diag_fail(diag, code, ...) (diag_set(diag, __VA_ARGS__), -(code))

/* Sets the reason with errno's text after a colon, and evaluates to -errno. */
#define diag_errno(diag, ...) diag_negative(diag_set_errno(diag, __VA_ARGS__))

#define diag_no_memory(diag) diag_fail(diag, ENOMEM, "out of memory")

/* Lets compilers and analyzers see that a failure is never 0. */
static inline int diag_negative(int result)
{
	return result < 0 ? result : -EIO;
}

/* Puts "context: " before the reason. */
__cold __printf(2, 3) void diag_prefix(struct diag *diag, const char *format, ...);

__printf(3, 4) void diag_notify(struct diag *diag, enum diag_level level, const char *format, ...);

#define diag_note(diag, ...) diag_notify(diag, DIAG_NOTE, __VA_ARGS__)
#define diag_warn(diag, ...) diag_notify(diag, DIAG_WARNING, __VA_ARGS__)
#define diag_damage(diag, ...) diag_notify(diag, DIAG_DAMAGE, __VA_ARGS__)

/*
 * Keeps damage local: a failure that costs only its own part of a capture is passed to the
 * listener and becomes 0. Running out of memory or being cancelled stays a failure.
 */
int diag_contain(struct diag *diag, int result);

#endif
