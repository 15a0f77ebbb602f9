// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "base/budget.h"
#include "base/progress.h"
#include "base/text.h"
#include "format/packed/archive.h"
#include "format/packed/unpacked.h"

#define PIPE_PIECE_SIZE KIB(32)

struct unpacked_file {
	struct source source;
	const char *compressed; /* the file that @source is still to be unpacked from, or NULL */
	int error;		/* if that failed */
	const char *reason;
};

struct member_link {
	const char *path, *target;
};

/* One archive or compressed file while it is unpacked. */
struct listing {
	struct unpacked *unpacked;
	const char *path;
	struct diag *diag;
	bool is_single;
	VEC(const char *) paths;
	VEC(struct member_link) links;
};

static const char *const compressed_endings[] = { ".gz", ".zst", ".xz", ".bz2", NULL };

static bool ends_with_any(const char *path, const char *const *endings)
{
	while (*endings && !ends_with(path, *endings))
		endings++;
	return *endings;
}

bool is_named_as_archive(const char *path)
{
	static const char *const endings[] = { ".tar", ".tgz", ".tzst", ".txz", ".zip", NULL };

	return ends_with_any(path, endings) || ends_with_any(path, compressed_endings);
}

void unpacked_free(struct unpacked *unpacked)
{
	vec_free(&unpacked->files);
	map_free(&unpacked->by_path);
}

static struct unpacked_file *find(const struct unpacked *unpacked, const char *path)
{
	u32 index = map_get_text(&unpacked->by_path, path);

	return index == NO_INDEX ? NULL : &unpacked->files.items[index];
}

bool unpacked_has(const struct unpacked *unpacked, const char *path)
{
	return find(unpacked, path);
}

/* It replaces any earlier file of that path, as tar does. */
static int add_file(struct unpacked *unpacked, const char *path, struct unpacked_file file,
		    struct diag *diag)
{
	if (vec_add(&unpacked->files, file) ||
	    map_set_text(&unpacked->by_path, path, unpacked->files.count - 1))
		return diag_no_memory(diag);
	return 0;
}

/* The path for a member's @name, which stays below @root whatever ".." and "/" it has. */
static const char *member_path(struct pool *pool, const char *root, const char *name)
{
	size_t top = strlen(root), length = top;
	char *path = pool_printf(pool, "%s/%s", root, name);

	for (size_t size; path && *name; name += size + !!name[size]) {
		/* Some zip tools of Windows separate with a backslash. */
		size = strcspn(name, "/\\");
		if (size == 2 && !strncmp(name, "..", size)) {
			while (length > top && path[--length] != '/')
				;
		} else if (size > (*name == '.')) {
			path[length++] = '/';
			memcpy(path + length, name, size);
			length += size;
		}
	}
	if (path)
		path[length] = 0;
	return path;
}

static int add_member(struct listing *listing, const char *path, struct source source)
{
	source.path = path;
	if (!find(listing->unpacked, path) && vec_add(&listing->paths, path))
		return diag_no_memory(listing->diag);
	return add_file(listing->unpacked, path, (struct unpacked_file){ .source = source },
			listing->diag);
}

static int take_member(void *context, const struct archive_member *member)
{
	struct listing *listing = context;
	struct pool *pool = listing->unpacked->spill.owner;
	const char *path, *below, *target = member->link;

	listing->is_single = !member->name;
	if (listing->is_single)
		return add_file(listing->unpacked, listing->path,
				(struct unpacked_file){ .source = member->source }, listing->diag);
	path = member_path(pool, listing->path, member->name);
	if (!path)
		return diag_no_memory(listing->diag);
	/* Hidden names are left out as on disk, but for the folder that was packed. */
	below = path + strlen(listing->path);
	if (!*below || *path_leaf(below) == '.' || strstr(below + 1, "/."))
		return 0;
	if (!target)
		return add_member(listing, path, member->source);
	if (member->link_is_relative && *target != '/')
		target = pool_printf(pool, "%s/../%s", below, target);
	target = target ? member_path(pool, listing->path, target) : NULL;
	if (!target || vec_add(&listing->links, (struct member_link){ path, target }))
		return diag_no_memory(listing->diag);
	return 0;
}

static int add_links(struct listing *listing)
{
	const char *first_left = NULL;
	u32 left = 0;
	int err = 0;

	vec_for_each(link, &listing->links) {
		const struct unpacked_file *target = find(listing->unpacked, link->target);

		if (target)
			err = err ?: add_member(listing, link->path, target->source);
		else if (!left++)
			first_left = link->path;
	}
	if (left)
		diag_warn(listing->diag, "left out %s%s: it is a link to no file in the archive",
			  first_left, left > 1 ? " and more" : "");
	return err;
}

/* Unpacks @file as @listing->path. */
static int unpack(struct listing *listing, const struct source *file, bool single)
{
	struct unpacked *unpacked = listing->unpacked;
	struct archive_request request = { .spill = &unpacked->spill,
					   .unpacked = &unpacked->size,
					   .single = single,
					   .take = take_member,
					   .context = listing };

	unpacked->stored_size += file->spill ? 0 : file->size;
	request.limit = budget_for(unpacked->stored_size);
	return archive_unpack(file, &request, listing->diag);
}

static int look_as_is(struct unpacked *unpacked, const char *path, struct source *source,
		      struct diag *diag)
{
	const struct unpacked_file *file = find(unpacked, path);

	if (!file)
		return source_from_file(source, path, diag);
	*source = file->source;
	return file->error ? diag_fail(diag, -file->error, "%s", file->reason) : 0;
}

/* It happens once, so damage goes to the reading's own diag even if the first look is a quiet one. */
static void unpack_compressed(struct unpacked *unpacked, const char *path)
{
	struct listing listing = { .unpacked = unpacked, .path = path, .diag = unpacked->diag };
	struct unpacked_file *file;
	struct source source;
	int err = look_as_is(unpacked, find(unpacked, path)->compressed, &source, listing.diag)
			  ?: unpack(&listing, &source, true);

	if (!err && listing.is_single)
		return;
	file = find(unpacked, path);
	file->error = err ?: bad_data(listing.diag, &source, 0, "nothing in it can be unpacked");
	file->reason = pool_strdup(unpacked->spill.owner, listing.diag->error) ?: "out of memory";
}

int unpacked_look(struct unpacked *unpacked, const char *path, struct source *source,
		  struct diag *diag)
{
	const struct unpacked_file *file = find(unpacked, path);

	if (file && file->compressed && !file->error)
		unpack_compressed(unpacked, path);
	return look_as_is(unpacked, path, source, diag);
}

int unpacked_add_pipe(struct unpacked *unpacked, const char *path, int fd, struct diag *diag)
{
	struct unpacked_file file = { .source = spill_begin(&unpacked->spill, path) };
	u8 piece[PIPE_PIECE_SIZE];
	ssize_t size;
	int err = 0;

	progress_begin(PHASE_READING, TALLY_READ, 0);
	while (!err && (size = TEMP_FAILURE_RETRY(read(fd, piece, sizeof(piece))))) {
		err = size < 0 ? diag_errno(diag, "%s", path)
			       : spill_add(&unpacked->spill, &file.source, piece, (size_t)size,
					   diag);
		progress_count(TALLY_READ, err ? 0 : (u64)size);
	}
	unpacked->stored_size += file.source.size;
	return err ?: add_file(unpacked, path, file, diag);
}

int unpacked_add_compressed(struct unpacked *unpacked, const char **path, struct diag *diag)
{
	/* Others are not unpacked unasked, since a folder may hold huge logs and data sets. */
	static const char *const inputs[] = { ".att",  ".out", ".hsaco", ".co", ".rgp", ".data",
					      ".json", ".csv", ".txt",	 ".db", NULL };
	struct pool *pool = unpacked->spill.owner;
	struct unpacked_file file = { 0 };
	const char *content;

	if (!ends_with_any(*path, compressed_endings))
		return 0;
	content = pool_strndup(pool, *path, path_stem_length(*path));
	file.compressed = pool_strdup(pool, *path);
	if (!content || !file.compressed)
		return diag_no_memory(diag);
	if (!ends_with_any(content, inputs) || find(unpacked, content) || !access(content, F_OK))
		return 0;
	*path = content;
	return add_file(unpacked, content, file, diag);
}

int unpacked_add_folder(struct unpacked *unpacked, struct folder *folder, struct diag *diag)
{
	int err = 0;

	vec_for_each(path, &folder->files)
		err = err ?: unpacked_add_compressed(unpacked, path, diag);
	return err;
}

int unpacked_add_archive(struct unpacked *unpacked, const char *path, struct folder_tree *tree,
			 struct diag *diag)
{
	struct listing listing = { .unpacked = unpacked,
				   .path = pool_strdup(unpacked->spill.owner, path),
				   .diag = diag };
	struct source file;
	int err = listing.path ? unpacked_look(unpacked, listing.path, &file, diag)
			       : diag_no_memory(diag);

	err = err ?: unpack(&listing, &file, false) ?: add_links(&listing);
	if (!err && !listing.is_single &&
	    folder_tree_add(tree, listing.path, listing.paths.items, listing.paths.count))
		err = diag_no_memory(diag);
	vec_free(&listing.paths);
	vec_free(&listing.links);
	return err;
}
