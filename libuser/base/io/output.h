/* SPDX-License-Identifier: MIT */
/*
 * Buffered output. A file appears whole, at output_commit(), or not at all. The first failure is
 * kept and later writes do nothing, so writers need only look at @error to stop early.
 */
#ifndef BASE_IO_OUTPUT_H
#define BASE_IO_OUTPUT_H

#include <string.h>
#include <sys/stat.h>

#include "base/io/source.h"

/* The most that output_reserve() gives at once. */
#define OUTPUT_BUFFER_SIZE ((size_t)KIB(256))

/* The mode, before the umask, of a file that holds nothing private. */
#define OUTPUT_MODE 0666

struct output {
	char *at, *end; /* the free part of the buffer */
	char *buffer;
	u64 flushed;
	int fd;
	int folder; /* @name and @temporary are relative to it */
	int error;  /* a positive errno */
	bool owns_fd;
	char *name;
	char *temporary;	    /* what the file is called until it is committed */
	void (*before_write)(void); /* may be NULL */
};

/*
 * Starts the file @path, with the permissions of the file that it will replace, or else with @mode
 * less the umask. A symbolic link is replaced, and what it points to is never written; a device or
 * FIFO is written in place. "-" is standard output, and names such as /dev/stderr and /dev/fd/63
 * are the descriptors that they stand for.
 */
int output_create(struct output *output, const char *path, mode_t mode, struct diag *diag);

/* Like output_create(), but a new file takes the permissions of the file @model. */
int output_create_like(struct output *output, const char *path, const char *model,
		       struct diag *diag);

/* Starts a new file, with @path relative to @folder, which must stay open. */
int output_create_in(struct output *output, int folder, const char *path, mode_t mode,
		     struct diag *diag);

/* Whether @path would become a regular file: not a descriptor, device, FIFO or folder. */
bool output_is_file(const char *path);

/* stat() for a path that may name a descriptor. */
int output_stat(const char *path, struct stat *status);

/* Writes to a descriptor that stays the caller's. @name is for messages. */
int output_to_fd(struct output *output, int fd, const char *name, struct diag *diag);

/* Both end the output. Discarding one that is all zeros, never started or has ended is safe. */
__must_check int output_commit(struct output *output, struct diag *diag);
void output_discard(struct output *output);

/* Commits if @result is 0, else discards and passes @result on. */
__must_check int output_finish(struct output *output, int result, struct diag *diag);

/* The first failure so far as a negative errno, or 0. */
int output_status(const struct output *output, struct diag *diag);

void output_flush(struct output *output);
void output_write(struct output *output, const void *bytes, size_t size);
void output_zeros(struct output *output, size_t count);
__printf(2, 3) void output_printf(struct output *output, const char *format, ...);

/* Appends all of @source, with copy_file_range() where it can. */
int output_copy(struct output *output, const struct source *source, struct diag *diag);

static inline u64 output_position(const struct output *output)
{
	return output->flushed + (u64)(output->at - output->buffer);
}

/* Makes room for @size bytes. The caller fills some, and moves output->at past those. */
static inline char *output_reserve(struct output *output, size_t size)
{
	if (unlikely((size_t)(output->end - output->at) < size))
		output_flush(output);
	return output->at;
}

static inline void output_char(struct output *output, char c)
{
	*output_reserve(output, 1) = c;
	output->at++;
}

static inline void output_string(struct output *output, const char *text)
{
	output_write(output, text, strlen(text));
}

#endif
