// SPDX-License-Identifier: MIT
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "code/symbolize/sharing.h"

bool is_named_as_source(const char *path)
{
	static const char *const endings[] = {
		".c",	  ".cc",   ".cpp",  ".cxx",   ".h",    ".hh",	".hpp",	 ".hxx",
		".inc",	  ".inl",  ".ipp",  ".tcc",   ".hip",  ".cu",	".cuh",	 ".cl",
		".clcpp", ".py",   ".jl",   ".rs",    ".zig",  ".mojo", ".f",	 ".F",
		".f90",	  ".F90",  ".s",    ".S",     ".asm",  ".ll",	".mlir", ".ttir",
		".ttgir", ".glsl", ".hlsl", ".slang", ".comp", ".vert", ".frag",
	};

	if (array_find(ending, endings, ends_with(path, *ending)))
		return true;
	/* The C++ library's headers have no ending. */
	return starts_with(path, "/usr/include/") && !strstr(path, "/../");
}

/* What follows @folder in @path: "" or "/..."; NULL if @path is elsewhere. Neither has links. */
static const char *path_below(const char *path, const char *folder)
{
	size_t length = strcmp(folder, "/") ? strlen(folder) : 0;

	if (strncmp(path, folder, length) || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

static bool holds(const char *folder, const char *path)
{
	char real[PATH_MAX];

	return path && realpath(path, real) && path_below(real, folder);
}

static bool is_source_below(const char *file, const char *folder)
{
	const char *rest = path_below(file, folder);

	return rest && !strstr(rest, "/.") && is_named_as_source(file);
}

/* Anyone's home, a folder above homes, or one that all users write to. */
static bool is_wider_than_a_project(const char *folder)
{
	char keys[PATH_MAX + sizeof("/.ssh")];
	struct stat status;

	snprintf(keys, sizeof(keys), "%s/.ssh", folder);
	return holds(folder, getenv("HOME")) || holds(folder, "/home") || !access(keys, F_OK) ||
	       stat(folder, &status) || (status.st_mode & S_ISVTX);
}

bool is_in_source_folder(const char *file, const char *place)
{
	char real[PATH_MAX];

	return realpath(place, real) && (!strcmp(file, real) || is_source_below(file, real));
}

/* A wide folder anywhere on the way down counts too: the working folder may be above a home. */
static bool is_in_project(const char *file, const char *folder)
{
	char step[PATH_MAX];

	if (!is_source_below(file, folder))
		return false;
	for (const char *end = path_below(file, folder); end; end = strchr(end + 1, '/')) {
		snprintf(step, sizeof(step), "%.*s", (int)(end - file) ?: 1, file);
		if (is_wider_than_a_project(step))
			return false;
	}
	return true;
}

bool is_in_working_folder(const char *file)
{
	char real[PATH_MAX];

	return realpath(".", real) && is_in_project(file, real);
}

bool is_in_capture_folder(const char *file, const char *capture)
{
	char real[PATH_MAX], named[PATH_MAX];
	struct stat status;

	if (!realpath(capture, real) || stat(real, &status))
		return false;
	if (!S_ISDIR(status.st_mode))
		return is_in_project(file, dirname(real));
	/* A stranger's archive may hold a link to a folder far above the place it is unpacked in. */
	snprintf(named, sizeof(named), "%s", capture);
	return !holds(real, dirname(named)) && is_in_project(file, real);
}
