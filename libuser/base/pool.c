// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/pool.h"

void *pool_adopt(struct pool *pool, void *block)
{
	if (block && !vec_add(&pool->blocks, block))
		return block;
	free(block);
	return NULL;
}

void *pool_alloc(struct pool *pool, size_t count, size_t size)
{
	return pool_adopt(pool, calloc(count ?: 1, size ?: 1));
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	void *copy = pool_adopt(pool, malloc(size ?: 1));

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *pool_strdup(struct pool *pool, const char *text)
{
	return pool_adopt(pool, strdup(text));
}

char *pool_strndup(struct pool *pool, const char *text, size_t limit)
{
	return pool_adopt(pool, strndup(text, limit));
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return length < 0 ? NULL : pool_adopt(pool, text);
}

const int *pool_adopt_descriptor(struct pool *pool, int fd)
{
	if (!vec_add(&pool->descriptors, fd))
		return pool_copy(pool, &fd, sizeof(fd));
	close(fd);
	return NULL;
}

void pool_free(struct pool *pool)
{
	vec_for_each(fd, &pool->descriptors)
		close(*fd);
	vec_free(&pool->descriptors);
	vec_for_each(block, &pool->blocks)
		free(*block);
	vec_free(&pool->blocks);
}
