// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/io/text_file.h"
#include "base/text.h"
#include "code/symbolize/listing.h"
#include "code/symbolize/sharing.h"

#define SOURCE_FILE_MAX MIB(64)
/* The paths in one message, which leaves room for its words. */
#define PATH_LIST_MAX (DIAG_TEXT_MAX * 3 / 4)

/* libiberty's, whose header distributions do not install. */
void *md5_buffer(const char *bytes, size_t size, void *digest);

struct path_remap {
	const char *from; /* NULL: search @to for the path's end */
	const char *to;
};

enum sharing {
	SHARING_NOT_ASKED,
	SHARING_REFUSED,
	SHARING_DONE,
};

struct listing {
	const char *path; /* with no links in it */
	u8 md5[MD5_SIZE];
	enum sharing sharing;
	bool is_copy;
	VEC(const char *) lines;
};

/* One look for the file of a frame. */
struct search {
	struct listings *listings;
	const u8 *md5;
	u32 found;	  /* among the files, or NO_INDEX */
	u32 changed;	  /* the first one that has another MD5, or NO_INDEX */
	struct diag diag; /* why the last one could not be read */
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

int listings_add_capture(struct listings *listings, const char *path, struct diag *diag)
{
	path = pool_strdup(&listings->pool, path);
	return !path || vec_add(&listings->captures, path) ? diag_no_memory(diag) : 0;
}

int listings_add_copies(struct listings *listings, const struct capture *capture, struct diag *diag)
{
	vec_for_each(copy, &capture->source_copies) {
		if (vec_add(&listings->copies, *copy))
			return diag_no_memory(diag);
	}
	return 0;
}

static int split_lines(struct listing *listing, char *text, size_t size)
{
	for (char *at = text, *end; at < text + size; at = end + 1) {
		end = memchr(at, '\n', (size_t)(text + size - at)) ?: text + size;
		*end = 0;
		if (end > at && end[-1] == '\r')
			end[-1] = 0;
		if (vec_add(&listing->lines, at))
			return -ENOMEM;
	}
	return 0;
}

/* A file is read once, however many ways a capture spells it. @copy may be NULL. */
static int read_listing(struct listings *listings, const char *real_path,
			const struct source_copy *copy, u32 *index, struct diag *diag)
{
	struct hash key = copy ? (struct hash){ vec_index(&listings->copies, copy), 0 }
			       : hash_bytes(real_path, strlen(real_path));
	struct buffer text = { 0 };
	struct listing *listing;
	struct source source = copy ? copy->source : (struct source){ 0 };
	u32 md5[MD5_SIZE / sizeof(u32)];
	u8 *bytes;
	int err;

	*index = map_get(&listings->by_real_path, key.low, key.high);
	if (*index != NO_INDEX)
		return 0;
	err = copy ? 0 : source_from_file(&source, real_path, diag);
	err = err ?: source_load(&source, SOURCE_FILE_MAX, &bytes, diag);
	if (err)
		return err;
	/* The compiler's MD5 is of the bytes as they are stored, byte-order mark and all. */
	md5_buffer((char *)bytes, source.size, md5);
	source = source_from_memory(real_path, bytes, source.size);
	err = text_file_load(&source, SOURCE_FILE_MAX, &text, diag);
	free(bytes);
	if (err) {
		buffer_free(&text);
		return err;
	}
	*index = listings->files.count;
	listing = pool_adopt(&listings->pool, text.bytes) ? vec_push(&listings->files) : NULL;
	if (!listing)
		return diag_no_memory(diag);
	listing->path = pool_strdup(&listings->pool, real_path);
	listing->is_copy = copy;
	memcpy(listing->md5, md5, sizeof(md5));
	if (!listing->path || split_lines(listing, (char *)text.bytes, text.size) ||
	    map_set(&listings->by_real_path, key.low, key.high, *index))
		return diag_no_memory(diag);
	return 0;
}

/* Gives whether the search is over. */
static bool try_listing(struct search *search, u32 index)
{
	if (!search->md5 ||
	    !memcmp(search->md5, search->listings->files.items[index].md5, MD5_SIZE))
		search->found = index;
	else if (search->changed == NO_INDEX)
		search->changed = index;
	return search->found != NO_INDEX;
}

static bool try_file(struct search *search, const char *real_path)
{
	u32 index;

	return !read_listing(search->listings, real_path, NULL, &index, &search->diag) &&
	       try_listing(search, index);
}

/* Without an MD5, nothing tells which of two runs' copies some code was built from. */
static bool try_copies(struct search *search, const char *path)
{
	struct listings *listings = search->listings;

	vec_for_each(copy, &listings->copies) {
		u32 index;

		if (strcmp(copy->path, path) ||
		    read_listing(listings, path, copy, &index, &search->diag))
			continue;
		if (search->found == NO_INDEX) {
			try_listing(search, index);
		} else if (!search->md5 && memcmp(listings->files.items[search->found].md5,
						  listings->files.items[index].md5, MD5_SIZE)) {
			diag_set(&search->diag, "%s: the inputs hold different versions of it",
				 path);
			search->found = NO_INDEX;
			return true;
		}
	}
	return search->found != NO_INDEX;
}

/* What a capture adds to a folder that the user gave must not lead out of it. */
static bool try_under(struct search *search, const char *folder, const char *rest)
{
	char path[PATH_MAX], real[PATH_MAX];

	rest += strspn(rest, "/");
	if (starts_with(rest, "../") || strstr(rest, "/../"))
		return false;
	return snprintf(path, sizeof(path), "%s%s%s", folder, *rest ? "/" : "", rest) < PATH_MAX &&
	       realpath(path, real) && try_file(search, real);
}

static bool try_rule(struct search *search, const struct path_remap *remap, const char *path)
{
	if (remap->from) {
		size_t length = strlen(remap->from);

		return starts_with(path, remap->from) &&
		       (!length || !path[length] || path[length] == '/') &&
		       try_under(search, remap->to, path + length);
	}
	for (const char *rest = path; rest && *rest; rest = strchr(rest + 1, '/')) {
		if (try_under(search, remap->to, rest))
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

static void search_for(struct search *search, const char *path)
{
	char plain[PATH_MAX], real[PATH_MAX];

	if (snprintf(plain, sizeof(plain), "%s", path) >= PATH_MAX) {
		diag_set(&search->diag, "%.64s...: the path is too long", path);
		return;
	}
	drop_parents(plain);
	vec_for_each(remap, &search->listings->remaps) {
		if (try_rule(search, remap, plain))
			return;
	}
	if (try_copies(search, path))
		return;
	if (!is_named_as_source(plain))
		diag_set(&search->diag, "%s: not named as a source file is", path);
	else if (!realpath(plain, real))
		diag_set_errno(&search->diag, "%s", plain);
	else if (!is_named_as_source(real))
		diag_set(&search->diag, "%s: a link to what is not named as a source file is",
			 path);
	else
		try_file(search, real);
}

/* NULL unless the file was found and has the frame's line. */
static struct listing *listing_of(struct listings *listings, const struct source_frame *frame,
				  struct diag *diag)
{
	u64 path = hash_bytes(frame->file, strlen(frame->file)).low;
	u64 md5 = frame->md5 ? hash_bytes(frame->md5, MD5_SIZE).low : 0;
	/* The map holds each index plus 1, so that 0 remembers a search that failed. */
	u32 known = map_get(&listings->by_frame, path, md5);

	if (!*frame->file || !frame->line)
		return NULL;
	if (known == NO_INDEX) {
		struct search search = { listings, frame->md5, NO_INDEX, NO_INDEX, { 0 } };

		search_for(&search, frame->file);
		if (search.found == NO_INDEX && search.changed != NO_INDEX)
			diag_warn(
				diag,
				"no source text: %s has changed since the code was built (its MD5 differs); --source DIR finds the version that was built",
				listings->files.items[search.changed].path);
		else if (search.found == NO_INDEX)
			diag_warn(diag, "no source text: %s", search.diag.error);
		known = search.found == NO_INDEX ? 0 : search.found + 1;
		if (map_set(&listings->by_frame, path, md5, known))
			return NULL;
	}
	if (!known || frame->line > listings->files.items[known - 1].lines.count)
		return NULL;
	return &listings->files.items[known - 1];
}

const char *listings_line(struct listings *listings, const struct source_frame *frame,
			  struct diag *diag)
{
	const struct listing *listing = listing_of(listings, frame, diag);

	return listing ? listing->lines.items[frame->line - 1] : NULL;
}

static bool is_in_allowed_place(const struct listings *listings, const char *file)
{
	return vec_find(remap, &listings->remaps, is_in_source_folder(file, remap->to)) ||
	       vec_find(capture, &listings->captures, is_in_capture_folder(file, *capture)) ||
	       is_in_working_folder(file);
}

const char *listings_shared_line(struct listings *listings, const struct source_frame *frame,
				 struct diag *diag)
{
	struct listing *listing = listing_of(listings, frame, diag);

	if (!listing)
		return NULL;
	if (frame->md5 || listing->is_copy)
		listing->sharing = SHARING_DONE;
	else if (listing->sharing == SHARING_NOT_ASKED)
		listing->sharing = is_in_allowed_place(listings, listing->path) ? SHARING_DONE
										: SHARING_REFUSED;
	return listing->sharing == SHARING_DONE ? listing->lines.items[frame->line - 1] : NULL;
}

/* Lists as many files from *@next on as fit in a message. False when none is left. */
static bool list_paths(const struct listings *listings, enum sharing sharing, u32 *next,
		       struct buffer *list)
{
	list->size = 0;
	for (; *next < listings->files.count; ++*next) {
		const struct listing *listing = &listings->files.items[*next];

		if (listing->sharing != sharing)
			continue;
		if (list->size && list->size + strlen(listing->path) > PATH_LIST_MAX)
			break;
		buffer_printf(list, "%s%s", list->size ? ", " : "", listing->path);
	}
	return list->size && !list->failed;
}

void listings_report(const struct listings *listings, struct diag *diag)
{
	struct buffer list = { 0 };

	for (u32 next = 0; list_paths(listings, SHARING_DONE, &next, &list);)
		diag_note(diag, "the output quotes source lines of %s", (char *)list.bytes);
	for (u32 next = 0; list_paths(listings, SHARING_REFUSED, &next, &list);)
		diag_warn(
			diag,
			"the output leaves out the text of %s: nothing shows that the code was built from it, and it may be private; to add a file, give it or its folder to --source",
			(char *)list.bytes);
	buffer_free(&list);
}

void listings_free(struct listings *listings)
{
	vec_for_each(listing, &listings->files)
		vec_free(&listing->lines);
	vec_free(&listings->files);
	vec_free(&listings->remaps);
	vec_free(&listings->captures);
	vec_free(&listings->copies);
	map_free(&listings->by_frame);
	map_free(&listings->by_real_path);
	pool_free(&listings->pool);
}
