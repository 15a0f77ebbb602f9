// SPDX-License-Identifier: MIT
#include <limits.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "format/sharing.h"

#define MESSAGE_SEPARATOR ": "

/* The last name in the first @length bytes of @path, which may end in slashes. */
static const char *last_name(struct pool *pool, const char *path, size_t length)
{
	const char *slash;

	while (length && path[length - 1] == '/')
		length--;
	slash = memrchr(path, '/', length);
	return slash ? pool_strndup(pool, slash + 1, length - (size_t)(slash + 1 - path))
		     : pool_strndup(pool, path, length);
}

/* A command line is words joined by spaces, so only a process shows where a path with one ends. */
static const char *program_of(struct capture *capture, const struct origin *origin)
{
	const char *line = origin->command;

	vec_for_each(process, &capture->processes) {
		const char *name = process->command, *found;

		if (process->origin != vec_index(&capture->origins, origin) || !*name)
			continue;
		found = strstr(line, name);
		if (found && (found == line || found[-1] == '/') &&
		    !strcspn(found + strlen(name), " "))
			return name;
	}
	return last_name(&capture->pool, line, strcspn(line, " "));
}

/* Inputs that differed only in their folders become "out", "out #2" and so on. */
static const char *input_name(struct pool *pool, struct map *uses, const char *path)
{
	const char *name = last_name(pool, path, strlen(path));
	struct hash hash = name ? hash_bytes(name, strlen(name)) : (struct hash){ 0 };
	u32 earlier = map_get(uses, hash.low, hash.high);
	u32 number = earlier == NO_INDEX ? 1 : earlier + 1;

	if (!name || map_set(uses, hash.low, hash.high, number))
		return NULL;
	return number == 1 ? name : pool_printf(pool, "%s #%u", name, number);
}

/*
 * Host code lies in folders that nobody chose to show, such as /tmp/torchinductor_USER or the home
 * folder on another machine. Python's name for generated code, "<...> from PATH", can hold one too.
 */
static const char *shared_frame_file(const char *file)
{
	const char *shared = *file == '/' ? shared_source_path(file) : file;

	return *shared == '/' || *shared == '<' ? path_leaf(shared) : shared;
}

int share_capture(struct capture *capture, struct diag *diag)
{
	struct map uses = { 0 };
	int err = 0;

	vec_for_each(origin, &capture->origins) {
		const char *name = input_name(&capture->pool, &uses, origin->path);
		const char *program = program_of(capture, origin);

		if (!name || !program)
			err = diag_no_memory(diag);
		origin->path = name ?: "";
		origin->command = program ?: "";
	}
	vec_for_each(object, &capture->objects)
		object->name = path_leaf(object->name);
	vec_for_each(frame, &capture->frames) {
		const char **file = &capture->names.items[frame->file];

		*file = shared_frame_file(*file);
	}
	map_free(&uses);
	return err;
}

/* What follows @folder in @path, or NULL if that lies elsewhere. */
static const char *path_below(const char *path, const char *folder)
{
	size_t length = folder ? strlen(folder) : 0;

	while (length && folder[length - 1] == '/')
		length--;
	return length && !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1
									       : NULL;
}

const char *shared_source_path(const char *path)
{
	const char *in_home = path_below(path, getenv("HOME")), *shortest = in_home ?: path;
	char working[PATH_MAX];
	const char *in_working = path_below(path, getcwd(working, sizeof(working)));

	return in_working && in_working > shortest ? in_working : shortest;
}

void share_message(struct buffer *buffer, const char *message)
{
	char copy[DIAG_TEXT_MAX], *part = copy, *end;

	*(char *)mempcpy(copy, message, strnlen(message, sizeof(copy) - 1)) = '\0';
	/* The last part is the cause, whose slashes are not those of a path. */
	while ((end = strstr(part, MESSAGE_SEPARATOR))) {
		*end = '\0';
		buffer_text(buffer, path_leaf(part));
		buffer_text(buffer, MESSAGE_SEPARATOR);
		part = end + strlen(MESSAGE_SEPARATOR);
	}
	buffer_text(buffer, part);
}
