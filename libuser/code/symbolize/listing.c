// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/source.h"
#include "base/text.h"
#include "code/symbolize/listing.h"

#define SOURCE_FILE_MAX MIB(64)

struct path_remap {
	const char *from; /* NULL: search @to for the path's end */
	const char *to;
};

struct listing {
	VEC(const char *) lines;
};

int listings_remap(struct listings *listings, const char *rule, struct diag *diag)
{
	char *copy = pool_strdup(&listings->pool, rule), *equals;
	struct path_remap *remap;

	if (!*rule)
		return diag_fail(diag, EINVAL, "a source path must be a folder, or OLD=NEW");
	remap = copy ? vec_push(&listings->remaps) : NULL;
	if (!remap)
		return diag_no_memory(diag);
	remap->to = copy;
	equals = strchr(copy, '=');
	if (!equals)
		return 0;

	*remap = (struct path_remap){ copy, equals[1] ? equals + 1 : "." };
	while (equals > copy && equals[-1] == '/')
		equals--;
	*equals = 0;
	return 0;
}

/* What a capture adds to a folder that the user gave must not lead out of it. */
static bool is_file_under(char *found, const char *folder, const char *rest)
{
	struct diag ignored = { 0 };
	struct source source;

	rest += strspn(rest, "/");
	if (starts_with(rest, "../") || strstr(rest, "/../"))
		return false;
	return snprintf(found, PATH_MAX, "%s%s%s", folder, *rest ? "/" : "", rest) < PATH_MAX &&
	       !source_from_file(&source, found, &ignored);
}

static bool apply(const struct path_remap *remap, const char *path, char *found)
{
	if (remap->from) {
		size_t length = strlen(remap->from);

		return starts_with(path, remap->from) &&
		       (!length || !path[length] || path[length] == '/') &&
		       is_file_under(found, remap->to, path + length);
	}
	for (const char *rest = path; rest && *rest; rest = strchr(rest + 1, '/')) {
		if (is_file_under(found, remap->to, rest))
			return true;
	}
	return false;
}

/* Resolves "a/../b" as text, since the folders of another machine need not exist here. */
static void drop_parents(char *path)
{
	for (char *at = path; (at = strstr(at, "/../"));) {
		char *start = at;

		while (start > path && start[-1] != '/')
			start--;
		if (start == at || starts_with(start, "../")) {
			at++;
			continue;
		}
		memmove(start, at + strlen("/../"), strlen(at + strlen("/../")) + 1);
		at = start - (start > path);
	}
}

static bool looks_like_source(const char *path)
{
	static const char *const endings[] = {
		".c",	  ".cc",   ".cpp",  ".cxx",   ".h",    ".hh",	".hpp",	 ".hxx",
		".inc",	  ".inl",  ".ipp",  ".tcc",   ".hip",  ".cu",	".cuh",	 ".cl",
		".clcpp", ".py",   ".jl",   ".rs",    ".zig",  ".mojo", ".f",	 ".F",
		".f90",	  ".F90",  ".s",    ".S",     ".asm",  ".ll",	".mlir", ".ttir",
		".ttgir", ".glsl", ".hlsl", ".slang", ".comp", ".vert", ".frag",
	};

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (ends_with(path, endings[i]))
			return true;
	}
	/* The C++ library's headers have no ending. */
	return starts_with(path, "/usr/include/") && !strstr(path, "/../");
}

/* Gives the path with no links in it. */
static int find_file(const struct listings *listings, const char *path, char *found,
		     struct diag *diag)
{
	char plain[PATH_MAX], remapped[PATH_MAX];

	if (snprintf(plain, sizeof(plain), "%s", path) >= PATH_MAX)
		return diag_fail(diag, ENAMETOOLONG, "%.64s...: the path is too long", path);
	drop_parents(plain);
	vec_for_each(remap, &listings->remaps) {
		if (apply(remap, plain, remapped))
			return realpath(remapped, found) ? 0 : diag_errno(diag, "%s", remapped);
	}
	if (!looks_like_source(plain))
		return diag_fail(diag, EPERM, "%s: not named as a source file is", path);
	if (!realpath(plain, found))
		return diag_errno(diag, "%s", plain);
	if (!looks_like_source(found))
		return diag_fail(diag, EPERM, "%s: a link to what is not named as a source file is",
				 path);
	return 0;
}

static int split_lines(struct listing *listing, char *text, size_t size)
{
	for (char *at = text, *end; at < text + size; at = end + 1) {
		end = memchr(at, '\n', (size_t)(text + size - at)) ?: text + size;
		*end = 0;
		if (end > at && end[-1] == '\r')
			end[-1] = 0;
		if (!vec_push(&listing->lines))
			return -ENOMEM;
		*vec_last(&listing->lines) = at;
	}
	return 0;
}

static int read_listing(struct listings *listings, struct listing *listing, const char *path,
			struct diag *diag)
{
	struct source source;
	u8 *text;
	int err = source_from_file(&source, path, diag);

	err = err ?: source_load(&source, SOURCE_FILE_MAX, &text, diag);
	if (err)
		return err;
	if (!pool_adopt(&listings->pool, text) || split_lines(listing, (char *)text, source.size))
		return diag_no_memory(diag);
	return 0;
}

/* A file is read once, however many ways a capture spells it. NO_INDEX without memory. */
static u32 open_listing(struct listings *listings, const char *path, struct diag *diag)
{
	u32 index = listings->files.count;
	struct diag attempt = { 0 };
	char found[PATH_MAX];
	int err = find_file(listings, path, found, &attempt);

	if (!vec_push(&listings->files))
		return NO_INDEX;
	if (!err) {
		struct hash key = hash_bytes(found, strlen(found));
		u32 known = map_get(&listings->by_real_path, key.low, key.high);

		if (known != NO_INDEX)
			return known;
		if (map_set(&listings->by_real_path, key.low, key.high, index))
			return NO_INDEX;
		err = read_listing(listings, vec_last(&listings->files), found, &attempt);
	}
	if (err)
		diag_warn(diag, "no source text: %s", attempt.error);
	return index;
}

const char *listings_line(struct listings *listings, const char *path, u32 line, struct diag *diag)
{
	struct hash key = hash_bytes(path, strlen(path));
	u32 index = map_get(&listings->by_path, key.low, key.high);
	struct listing *listing;

	if (!*path || !line)
		return NULL;
	if (index == NO_INDEX) {
		index = open_listing(listings, path, diag);
		if (index == NO_INDEX || map_set(&listings->by_path, key.low, key.high, index))
			return NULL;
	}
	listing = &listings->files.items[index];
	return line <= listing->lines.count ? listing->lines.items[line - 1] : NULL;
}

void listings_free(struct listings *listings)
{
	vec_for_each(listing, &listings->files)
		vec_free(&listing->lines);
	vec_free(&listings->files);
	vec_free(&listings->remaps);
	map_free(&listings->by_path);
	map_free(&listings->by_real_path);
	pool_free(&listings->pool);
}
