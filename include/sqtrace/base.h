/* SPDX-License-Identifier: MIT */
/*
 * libsqtrace: the rules that every function follows.
 *
 * Errors. A function that can fail gives a negative errno, and a sentence in its last argument,
 * which may be NULL. Besides the errors that it lists, each can give -ENOMEM, and each that takes
 * a structure with a size can give -EINVAL for a size too small to hold that field itself, or
 * -E2BIG for a non-zero field that this version of the library does not know.
 *
 * Growth. A structure that the caller provides starts with its size: zero it, and set that to
 * sizeof. Zero is the default of every option. A structure that the library provides may gain
 * fields at its end, and an enumeration may gain values.
 *
 * The library has no global state, never prints and never exits. Text from it can hold names out
 * of a stranger's file, so escape it before it reaches a terminal or a page.
 */
#ifndef SQTRACE_BASE_H
#define SQTRACE_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SQTRACE_API __attribute__((visibility("default")))

struct sqtrace_error {
	char message[1024];
};

enum sqtrace_level {
	SQTRACE_NOTE,	 /* worth knowing; nothing is wrong */
	SQTRACE_WARNING, /* the result is right, but less than one might expect */
	SQTRACE_DAMAGE,	 /* data was lost, cut or corrupt, so results are incomplete */
};

/* Receives messages that do not stop the work. It is called on the thread that does the work. */
typedef void sqtrace_listener(void *context, enum sqtrace_level level, const char *message);

/* Such as "1.2.3". */
SQTRACE_API const char *sqtrace_version(void);

#ifdef __cplusplus
}
#endif

#endif
