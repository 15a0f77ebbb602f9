// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/permissions.h"
#include "base/number.h"
#include "base/progress.h"
#include "base/text.h"

/* Below this, copying through the buffer costs less than flushing it. */
#define KERNEL_COPY_MIN KIB(64)

int output_to_fd(struct output *output, int fd, const char *name, struct diag *diag)
{
	*output = (struct output){
		.buffer = malloc(OUTPUT_BUFFER_SIZE),
		.name = strdup(name),
		.fd = fd,
		.folder = AT_FDCWD,
	};
	if (!output->buffer || !output->name) {
		output_discard(output);
		return diag_no_memory(diag);
	}
	output->at = output->buffer;
	output->end = output->buffer + OUTPUT_BUFFER_SIZE;
	return 0;
}

/* @leaf in the folder of @path, for free(). */
static char *beside(const char *path, const char *leaf)
{
	const char *slash = strrchr(path, '/');
	char *result;

	if (asprintf(&result, "%.*s%s", slash ? (int)(slash - path + 1) : 0, path, leaf) < 0)
		return NULL;
	return result;
}

static char *temporary_name(const char *path)
{
	char leaf[sizeof(".sqtrace-0123456789abcdef")];
	u64 random;

	if (getrandom(&random, sizeof(random), GRND_INSECURE) != sizeof(random))
		random = (u64)getpid();
	snprintf(leaf, sizeof(leaf), ".sqtrace-%016" PRIx64, random);
	return beside(path, leaf);
}

/* A file with no name leaves nothing behind when the process is killed. Naming it needs /proc. */
static int open_unnamed(const struct output *output, mode_t mode)
{
	char *folder = beside(output->name, ".");
	int fd = -1;

	if (folder && !access("/proc/self/fd", X_OK))
		fd = openat(output->folder, folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
	free(folder);
	return fd;
}

/*
 * The descriptor that a name such as /dev/stdout stands for, or -1. Such a name is a link, which
 * root would replace for the whole system if it were treated as a file.
 */
static int named_descriptor(const char *path)
{
	static const char *const streams[] = { "/dev/stdin", "/dev/stdout", "/dev/stderr" };
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };
	u64 number;

	if (!strcmp(path, "-"))
		return STDOUT_FILENO;
	for (int fd = 0; fd < (int)ARRAY_SIZE(streams); fd++) {
		if (!strcmp(path, streams[fd]))
			return fd;
	}
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		if (starts_with(path, folders[i]) &&
		    parse_u64(path + strlen(folders[i]), &number) && number <= INT32_MAX)
			return (int)number;
	}
	return -1;
}

bool output_is_file(const char *path)
{
	struct stat status;

	return named_descriptor(path) < 0 &&
	       (lstat(path, &status) || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode));
}

int output_stat(const char *path, struct stat *status)
{
	int fd = named_descriptor(path);

	return fd < 0 ? stat(path, status) : fstat(fd, status);
}

static int open_new(struct output *output, mode_t mode)
{
	int fd = open_unnamed(output, mode);

	if (fd >= 0)
		return fd;
	output->temporary = temporary_name(output->name);
	if (!output->temporary)
		return -1;
	return openat(output->folder, output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		      mode);
}

/* Makes @output own @fd, the result of an open() whose errno is still set. */
static int own(struct output *output, int fd, struct diag *diag)
{
	int err = fd < 0 ? diag_errno(diag, "cannot write %s", output->name) : 0;

	output->fd = fd;
	output->owns_fd = !err;
	if (err)
		output_discard(output);
	return err;
}

int output_create_in(struct output *output, int folder, const char *path, mode_t mode,
		     struct diag *diag)
{
	int err = output_to_fd(output, -1, path, diag);

	if (err)
		return err;
	output->folder = folder;
	return own(output, open_new(output, mode), diag);
}

static int create(struct output *output, const char *path, const char *model, mode_t mode,
		  struct diag *diag)
{
	int fd = named_descriptor(path), err;

	*output = (struct output){ 0 };
	/* If it is closed, whatever is opened next would take its number. */
	if (fd >= 0 && fcntl(fd, F_GETFD) < 0)
		return diag_errno(diag, "cannot write %s", path);
	if (fd >= 0)
		return output_to_fd(output, fd, fd == STDOUT_FILENO ? "standard output" : path,
				    diag);
	if (!output_is_file(path))
		return output_to_fd(output, -1, path, diag)
			       ?: own(output,
				      open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW),
				      diag);
	err = output_create_in(output, AT_FDCWD, path, mode & permissions_limit(model), diag);
	if (!err)
		permissions_copy(output->fd, model, mode);
	return err;
}

int output_create(struct output *output, const char *path, mode_t mode, struct diag *diag)
{
	return create(output, path, path, mode, diag);
}

int output_create_like(struct output *output, const char *path, const char *model,
		       struct diag *diag)
{
	return create(output, path, access(path, F_OK) ? model : path, OUTPUT_MODE, diag);
}

void output_discard(struct output *output)
{
	if (output->owns_fd) {
		close(output->fd);
		if (output->temporary)
			unlinkat(output->folder, output->temporary, 0);
	}
	free(output->temporary);
	free(output->name);
	free(output->buffer);
	*output = (struct output){ 0 };
}

/* Gives the finished file its name. On failure errno says why. */
static bool put_in_place(struct output *output)
{
	char link[sizeof("/proc/self/fd/2147483647")];
	struct stat status;

	if (fstat(output->fd, &status))
		return false;
	if (!S_ISREG(status.st_mode))
		return true;
	/* Network file systems report a failed write only when a descriptor is closed. */
	if (close(dup(output->fd)))
		return false;
	if (!output->temporary) {
		snprintf(link, sizeof(link), "/proc/self/fd/%d", output->fd);
		output->temporary = temporary_name(output->name);
		if (!output->temporary ||
		    linkat(AT_FDCWD, link, output->folder, output->temporary, AT_SYMLINK_FOLLOW))
			return false;
	}
	if (renameat(output->folder, output->temporary, output->folder, output->name))
		return false;
	free(output->temporary);
	output->temporary = NULL;
	return true;
}

int output_status(const struct output *output, struct diag *diag)
{
	if (!output->error)
		return 0;
	errno = output->error;
	return diag_errno(diag, "cannot write %s", output->name);
}

int output_commit(struct output *output, struct diag *diag)
{
	int err;

	output_flush(output);
	if (!output->error && output->owns_fd && !put_in_place(output))
		output->error = errno;
	err = output_status(output, diag);
	output_discard(output);
	return err;
}

int output_finish(struct output *output, int result, struct diag *diag)
{
	if (!result)
		return output_commit(output, diag);
	output_discard(output);
	return result;
}

static void write_through(struct output *output, const char *bytes, size_t size)
{
	if (size && output->before_write)
		output->before_write();
	output->flushed += size;
	while (size && !output->error) {
		ssize_t written = write(output->fd, bytes, size);

		if (written >= 0) {
			bytes += written;
			size -= (size_t)written;
		} else if (errno != EINTR) {
			output->error = errno;
		}
	}
}

void output_flush(struct output *output)
{
	write_through(output, output->buffer, (size_t)(output->at - output->buffer));
	output->at = output->buffer;
}

void output_write(struct output *output, const void *bytes, size_t size)
{
	if (size > OUTPUT_BUFFER_SIZE / 4) {
		output_flush(output);
		write_through(output, bytes, size);
	} else if (size) {
		output->at = mempcpy(output_reserve(output, size), bytes, size);
	}
}

void output_zeros(struct output *output, size_t count)
{
	while (count--)
		output_char(output, 0);
}

void output_printf(struct output *output, const char *format, ...)
{
	size_t room = (size_t)(output->end - output->at);
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vsnprintf(output->at, room, format, arguments);
	va_end(arguments);
	if (length >= 0 && (size_t)length < room) {
		output->at += length;
		return;
	}

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		output->error = output->error ?: ENOMEM;
		return;
	}
	output_write(output, text, (size_t)length);
	free(text);
}

/* Gives the bytes copied. On any error it just stops: the caller copies the rest, and reports. */
static u64 copy_in_kernel(struct output *output, const struct source *source, struct diag *diag)
{
	off_t from = (off_t)source->offset;
	struct source_reader reader;
	u64 copied = 0;

	if (source->memory || source->spill || source->zstd_size || source->checked_size ||
	    source->size < KERNEL_COPY_MIN || source_open(&reader, source, diag))
		return 0;
	output_flush(output);
	while (!output->error && copied < source->size) {
		ssize_t step = copy_file_range(reader.fd, &from, output->fd, NULL,
					       source->size - copied, 0);

		if (step <= 0)
			break;
		copied += (u64)step;
	}
	source_close(&reader);
	progress_count(TALLY_READ, copied);
	output->flushed += copied;
	return copied;
}

static int write_piece(void *context, const u8 *bytes, size_t size)
{
	struct output *output = context;

	output_write(output, bytes, size);
	return -output->error;
}

int output_copy(struct output *output, const struct source *source, struct diag *diag)
{
	struct source rest = source_slice(source, copy_in_kernel(output, source, diag), UINT64_MAX);
	int err = source_for_each_piece(&rest, write_piece, output, diag);

	return output_status(output, diag) ?: err;
}
