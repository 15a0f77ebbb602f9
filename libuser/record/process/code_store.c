// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "code/object/image.h"
#include "format/att/att.h"
#include "record/process/code_store.h"
#include "record/process/remote.h"

#define FILE_SCHEME "file://"
#define MEMORY_SCHEME "memory://"
#define ELF_HEADER_SIZE ((u64)64)
#define ADDRESS_BITS 48

static int identify(const char *name, const void *bytes, size_t size, struct diag *diag)
{
	struct source source = source_from_memory(name, bytes, size);
	const struct target *target;

	if (image_identify(&source, &target, diag))
		return diag_fail(diag, ENOEXEC, "it is not an AMDGPU code object");
	return 0;
}

int code_store_add(struct code_store *store, const char *name, u64 number, void *bytes, size_t size,
		   u32 *object, struct diag *diag)
{
	struct capture *capture = store->capture;
	struct hash hash = hash_bytes(bytes, size);
	int err = identify(name, bytes, size, diag);

	*object = map_get(&store->by_content, hash.low, hash.high);
	if (err || *object != NO_INDEX) {
		free(bytes);
		return err;
	}
	if (!pool_adopt(store->keep ? &capture->pool : &store->undelivered, bytes))
		return diag_no_memory(diag);
	name = pool_strdup(&capture->pool, name);
	if (!name || !vec_push(&capture->objects))
		return diag_no_memory(diag);

	*object = capture->objects.count - 1;
	*vec_last(&capture->objects) = (struct code_object){
		.origin = capture->origins.count - 1,
		.process = NO_INDEX,
		.number = number ?: capture->objects.count,
		.name = name,
		.source = source_from_memory(name, bytes, size),
	};
	return map_set(&store->by_content, hash.low, hash.high, *object) ? diag_no_memory(diag) : 0;
}

struct place {
	char path[PATH_MAX];
	u64 offset, size; /* a size of 0 is all the rest of a file */
};

static bool parse_path(struct place *place, const char *text, size_t length)
{
	size_t used = 0;

	for (size_t at = 0; at < length; at++) {
		char byte = text[at];

		if (byte == '%' && isxdigit((u8)text[at + 1]) && isxdigit((u8)text[at + 2])) {
			byte = (char)strtoul((char[]){ text[at + 1], text[at + 2], 0 }, NULL, 16);
			at += 2;
		}
		if (!byte || used == sizeof(place->path) - 1)
			return false;
		place->path[used++] = byte;
	}
	place->path[used] = '\0';
	return true;
}

static bool parse_place(struct place *place, const char *text)
{
	size_t length = strcspn(text, "#?");
	char *end;

	if (!parse_path(place, text, length))
		return false;
	for (text += length; *text++; text = end) {
		u64 *value = starts_with(text, "offset=") ? &place->offset : &place->size;

		if (value == &place->size && !starts_with(text, "size="))
			return false;
		*value = strtoull(strchr(text, '=') + 1, &end, 0);
		if (*end && *end != '&')
			return false;
	}
	return true;
}

/* Looks at the header first, so that naming some huge thing costs nothing. */
static int read_object(struct code_store *store, int fd, const struct place *place,
		       const char *name, u64 number, u32 *object, struct diag *diag)
{
	u8 header[ELF_HEADER_SIZE], *bytes;
	ssize_t got;

	if (place->size > CODE_OBJECT_MAX_SIZE)
		return diag_fail(diag, EFBIG, "it is over the limit of %s",
				 size_text(CODE_OBJECT_MAX_SIZE).text);
	if (!range_fits(place->offset, place->size, INT64_MAX))
		return diag_fail(diag, EBADMSG, "its offset is out of range");
	got = pread(fd, header, min(place->size, ELF_HEADER_SIZE), (off_t)place->offset);
	if (got < 0)
		return diag_errno(diag, "cannot read it");
	if (identify(name, header, (size_t)got, diag) || !got)
		return -ENOEXEC;

	bytes = malloc(place->size);
	if (!bytes)
		return diag_fail(diag, EFBIG, "there is no memory for it");
	store->bytes_read += place->size;
	if (pread(fd, bytes, place->size, (off_t)place->offset) != (ssize_t)place->size) {
		free(bytes);
		return diag_fail(diag, EBADMSG, "it is cut short");
	}
	return code_store_add(store, name, number, bytes, place->size, object, diag);
}

static int fetch_file(struct code_store *store, const struct remote *remote, struct place *place,
		      u32 *object, struct diag *diag)
{
	/* A file that is nothing but the object may have its number in its name. */
	u64 number = place->offset ? 0 : att_object_name(place->path).number;
	int fd = remote_open_file(remote, place->path, diag), err;
	struct stat file;

	if (fd < 0)
		return fd;
	if (fstat(fd, &file) || !range_fits(place->offset, place->size, (u64)file.st_size)) {
		err = diag_fail(diag, EBADMSG, "it lies beyond the end of the file");
	} else {
		place->size = place->size ?: (u64)file.st_size - place->offset;
		err = read_object(store, fd, place, place->path, number, object, diag);
	}
	close(fd);
	return err;
}

int code_store_fetch(struct code_store *store, const struct remote *remote, const char *uri,
		     u32 *object, struct diag *diag)
{
	struct place place = {};

	/* The pid in the URI is the process's own, as its namespace numbers it. */
	if (starts_with(uri, MEMORY_SCHEME) && parse_place(&place, uri + strlen(MEMORY_SCHEME)))
		return read_object(store, remote->memory, &place, uri, 0, object, diag);
	if (starts_with(uri, FILE_SCHEME "/") && parse_place(&place, uri + strlen(FILE_SCHEME)))
		return fetch_file(store, remote, &place, object, diag);
	return diag_fail(diag, EBADMSG, "its URI is not understood");
}

int code_store_note_load(struct code_store *store, struct code_load load, struct diag *diag)
{
	load.base_top = (u16)(load.base >> ADDRESS_BITS);
	load.base &= GPU_ADDRESS_MASK;
	return vec_add(&store->capture->loads, load) ? diag_no_memory(diag) : 0;
}

void code_store_delivered(struct code_store *store)
{
	pool_free(&store->undelivered);
}

void code_store_free(struct code_store *store)
{
	code_store_delivered(store);
	map_free(&store->by_content);
}
