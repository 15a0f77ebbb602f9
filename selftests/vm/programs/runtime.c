// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <err.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/programs/runtime.h"

#define ROCR_DEBUG_VERSION 10
#define URI_MAX (3 * PATH_MAX + 64)

struct code_object {
	struct link_map link;
	void *image;
	size_t size;
	char *pages; /* the URI, and then its tripwire */
};

__attribute__((visibility("default"))) struct r_debug _amdgpu_r_debug = {
	.r_version = ROCR_DEBUG_VERSION,
};

/*
 * The newest URI's closing NUL is the first byte of a page that this process never touches. So that
 * page is resident only once another process has read the list to its end.
 */
static char *tripwire;

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t uri_room(void)
{
	return round_up(URI_MAX, page_size());
}

static char *map_blank(char *at, size_t size)
{
	char *pages = mmap(at, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mapping a URI");
	return pages;
}

static void place_uri(struct code_object *object, const char *uri)
{
	size_t length = strlen(uri);

	object->pages = map_blank(NULL, uri_room() + page_size());
	tripwire = object->pages + uri_room();
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): the blank page ends it. */
	object->link.l_name = memcpy(tripwire - length, uri, length);
}

bool runtime_was_read(void)
{
	unsigned char resident;

	if (mincore(tripwire, page_size(), &resident))
		err(1, "looking for a reader");
	if (resident & 1)
		map_blank(tripwire, page_size());
	return resident & 1;
}

bool runtime_has_code(void)
{
	return _amdgpu_r_debug.r_map;
}

/* The fences keep a reader in another process from seeing a half-made list as consistent. */
static void set_state(int state)
{
	atomic_thread_fence(memory_order_seq_cst);
	_amdgpu_r_debug.r_state = state;
	atomic_thread_fence(memory_order_seq_cst);
}

static void name_file(const struct code_object *object, const char *path, char *uri)
{
	char absolute[PATH_MAX];
	char *to = stpcpy(uri, "file://");

	if (!realpath(path, absolute))
		err(1, "%s", path);
	for (const unsigned char *from = (unsigned char *)absolute; *from; from++)
		to += sprintf(to, isalnum(*from) || strchr("/_.~-", *from) ? "%c" : "%%%02X",
			      *from);
	sprintf(to, "#offset=0&size=%zu", object->size);
}

static void copy_to_memory(struct code_object *object, const char *path, char *uri)
{
	FILE *file = fopen(path, "rbe");

	object->image = malloc(object->size);
	if (!file || !object->image || fread(object->image, object->size, 1, file) != 1)
		err(1, "%s", path);
	fclose(file);
	sprintf(uri, "memory://%d#offset=%p&size=%zu", getpid(), object->image, object->size);
}

void runtime_load(const char *path, u64 load_address, bool from_memory)
{
	struct code_object *object = calloc(1, sizeof(*object));
	struct link_map **end = &_amdgpu_r_debug.r_map;
	struct stat status;
	char uri[URI_MAX];

	if (!object || stat(path, &status))
		err(1, "%s", path);
	object->size = (size_t)status.st_size;
	if (from_memory)
		copy_to_memory(object, path, uri);
	else
		name_file(object, path, uri);
	object->link.l_addr = load_address;
	place_uri(object, uri);

	set_state(RT_ADD);
	for (; *end; end = &(*end)->l_next)
		object->link.l_prev = *end;
	*end = &object->link;
	set_state(RT_CONSISTENT);
}

void runtime_unload_all(void)
{
	set_state(RT_DELETE);
	while (_amdgpu_r_debug.r_map) {
		struct code_object *object = container_of(_amdgpu_r_debug.r_map, struct code_object,
							  link);

		_amdgpu_r_debug.r_map = object->link.l_next;
		munmap(object->pages, uri_room() + page_size());
		free(object->image);
		free(object);
	}
	set_state(RT_CONSISTENT);
}
