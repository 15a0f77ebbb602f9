// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/diag.h"

/* Goes through a copy, because the arguments may point into the text being replaced. */
__printf(3, 0) static void set_text(struct diag *diag, const char *suffix, const char *format,
				    va_list arguments)
{
	char text[DIAG_TEXT_MAX];
	size_t length;

	vsnprintf(text, sizeof(text), format, arguments);
	if (suffix) {
		/* The cause matters more than the end of a long name. */
		size_t suffix_length = strnlen(suffix, sizeof(text) * 3 / 4);

		length = min(strlen(text), sizeof(text) - suffix_length - sizeof(": "));
		snprintf(text + length, sizeof(text) - length, ": %.*s", (int)suffix_length,
			 suffix);
	}
	memcpy(diag->error, text, strlen(text) + 1);
}

void diag_set(struct diag *diag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_text(diag, NULL, format, arguments);
	va_end(arguments);
}

int diag_set_errno(struct diag *diag, const char *format, ...)
{
	int code = errno;
	va_list arguments;
	char space[128];

	va_start(arguments, format);
	set_text(diag, strerror_r(code, space, sizeof(space)), format, arguments);
	va_end(arguments);
	return -code;
}

void diag_prefix(struct diag *diag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_text(diag, diag->error, format, arguments);
	va_end(arguments);
}

void diag_notify(struct diag *diag, enum diag_level level, const char *format, ...)
{
	char text[DIAG_TEXT_MAX];
	va_list arguments;

	if (!diag->listener)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	diag->listener(diag->context, level, text);
}

int diag_contain(struct diag *diag, int result)
{
	if (result >= 0 || result == -ENOMEM || result == -ECANCELED)
		return result;
	diag_damage(diag, "%s", diag->error);
	return 0;
}
