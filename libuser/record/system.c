// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/system.h"

u64 monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

bool read_text(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	size_t length = 0;
	ssize_t got;
	int fd;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	text[0] = '\0';
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	do {
		got = read(fd, text + length, size - 1 - length);
		length += got > 0 ? (size_t)got : 0;
	} while (got > 0 && length < size - 1);
	close(fd);

	if (length && text[length - 1] == '\n')
		length--;
	text[got < 0 ? 0 : length] = '\0';
	return got >= 0;
}

const char *text_field(const char *text, const char *key)
{
	while (!starts_with(text, key)) {
		text = strchr(text, '\n');
		if (!text)
			return NULL;
		text++;
	}
	return text + strlen(key);
}
