// SPDX-License-Identifier: MIT
/*
 * libarchive is loaded on first use: with the XML and Unicode libraries that it needs, linking it
 * would slow every start.
 */
#define ZLIB_CONST
#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/number.h"
#include "base/progress.h"
#include "format/packed/archive.h"

#define LIBRARY_NAME "libarchive.so.13"
#define PIECE_SIZE ((size_t)KIB(64))
/* What a member is charged besides its bytes and names, so that empty ones have a limit too. */
#define MEMBER_COST 512
#define GZIP_MAGIC "\x1f\x8b\x08"
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define TAR_MAGIC_OFFSET 257

/* clang-format off */
#define FOR_EACH_FUNCTION(action) \
	action(read_new) action(read_free) action(read_open1) action(read_next_header) \
	action(read_data) action(read_set_callback_data) action(read_set_read_callback) \
	action(read_set_seek_callback) action(read_support_filter_gzip) \
	action(read_support_filter_zstd) action(read_support_filter_xz) \
	action(read_support_filter_bzip2) action(read_support_format_tar) \
	action(read_support_format_zip) action(read_support_format_raw) action(format) \
	action(error_string) action(entry_pathname) action(entry_hardlink) action(entry_symlink) \
	action(entry_filetype) action(entry_size)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name */
#define DECLARE(name) typeof(archive_##name) *name;
#define LOOK_UP(name) is_whole &= (lib->name = dlsym(library, "archive_" #name)) != NULL;

struct libarchive {
	FOR_EACH_FUNCTION(DECLARE)
};

struct unpacking {
	const struct libarchive *lib;
	const struct archive_request *request;
	struct archive *archive;
	struct source_reader reader;
	struct diag *diag;
	u64 offset;
	u8 packed[PIECE_SIZE];
	u8 piece[PIECE_SIZE];
};

/* It stays loaded, so only the first call is slow. */
static bool load_library(struct libarchive *lib)
{
	void *library = dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
	bool is_whole = true;

	if (!library)
		return false;
	FOR_EACH_FUNCTION(LOOK_UP)
	dlclose(library);
	return is_whole;
}

bool is_packed(const struct source *file)
{
	/* The second for zstd is the skippable frame that pzstd starts with. */
	static const char *const magics[] = {
		GZIP_MAGIC, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18", "\3757zXZ", "BZh", "PK\x03\x04"
	};

	return array_find(magic, magics, source_has_magic(file, 0, *magic)) ||
	       source_has_magic(file, TAR_MAGIC_OFFSET, "ustar");
}

static la_ssize_t read_packed(struct archive *archive __maybe_unused, void *context,
			      const void **bytes)
{
	struct unpacking *state = context;
	size_t size = min(state->reader.source.size - state->offset, PIECE_SIZE);

	if (source_read(&state->reader, state->offset, state->packed, size, state->diag))
		return ARCHIVE_FATAL;
	state->offset += size;
	*bytes = state->packed;
	return (la_ssize_t)size;
}

/* A zip file's table of contents is at its end. */
static la_int64_t seek_packed(struct archive *archive __maybe_unused, void *context,
			      la_int64_t offset, int whence)
{
	struct unpacking *state = context;
	u64 size = state->reader.source.size;
	u64 from = whence == SEEK_END ? size : whence == SEEK_CUR ? state->offset : 0;

	state->offset = min(from + (u64)offset, size);
	return (la_int64_t)state->offset;
}

static int cannot_unpack(const struct unpacking *state, const char *name)
{
	return bad_data(state->diag, &state->reader.source, state->offset, "cannot unpack %s: %s",
			name,
			state->lib->error_string(state->archive) ?: "it is corrupt or cut short");
}

static int check_room(const struct unpacking *state, u64 bytes)
{
	const struct archive_request *request = state->request;

	if (range_fits(*request->unpacked, bytes, request->limit))
		return 0;
	return diag_fail(
		state->diag, EFBIG,
		"%s: it unpacks to over %s, the limit for its size; unpack it yourself if you trust it",
		state->reader.source.path, size_text(request->limit).text);
}

static int charge(const struct unpacking *state, u64 bytes)
{
	int err = check_room(state, bytes);

	*state->request->unpacked += err ? 0 : bytes;
	return err;
}

/* Gives 1 if the archive can be read on. A member that is cut is kept, and a corrupt one is not. */
static int unpack_member(struct unpacking *state, struct archive_entry *entry)
{
	const struct archive_request *request = state->request;
	const struct libarchive *lib = state->lib;
	const char *name = lib->entry_pathname(entry) ?: "unnamed";
	struct archive_member member = {
		.name = lib->format(state->archive) == ARCHIVE_FORMAT_RAW ? NULL : name,
		.link = lib->entry_hardlink(entry) ?: lib->entry_symlink(entry),
		.link_is_relative = !lib->entry_hardlink(entry),
		.source = spill_begin(request->spill, state->reader.source.path),
	};
	la_ssize_t size = 0;
	int err = charge(state, MEMBER_COST + strlen(name) + strlen(member.link ?: ""))
			  ?: check_room(state, (u64)lib->entry_size(entry));

	while (!err && (size = lib->read_data(state->archive, state->piece, PIECE_SIZE)) > 0)
		err = charge(state, (u64)size)
			      ?: spill_add(request->spill, &member.source, state->piece,
					   (size_t)size, state->diag);
	if (!err && size < 0)
		err = diag_contain(state->diag, cannot_unpack(state, member.name ?: "the rest"));
	if (!err && (!size || size == ARCHIVE_FATAL) &&
	    (member.link || lib->entry_filetype(entry) == AE_IFREG))
		err = request->take(request->context, &member);
	return err ?: size != ARCHIVE_FATAL;
}

static int unpack_members(struct unpacking *state)
{
	const struct libarchive *lib = state->lib;
	struct archive *archive = state->archive;
	struct archive_entry *entry;
	int status, result = 1;

	lib->read_support_filter_gzip(archive);
	lib->read_support_filter_zstd(archive);
	lib->read_support_filter_xz(archive);
	lib->read_support_filter_bzip2(archive);
	lib->read_support_format_raw(archive);
	if (!state->request->single) {
		lib->read_support_format_tar(archive);
		lib->read_support_format_zip(archive);
	}
	lib->read_set_callback_data(archive, state);
	lib->read_set_read_callback(archive, read_packed);
	lib->read_set_seek_callback(archive, seek_packed);
	if (lib->read_open1(archive) < ARCHIVE_WARN)
		return cannot_unpack(state, "it");
	while (result > 0 && (status = lib->read_next_header(archive, &entry)) != ARCHIVE_EOF) {
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return diag_contain(state->diag, cannot_unpack(state, "the rest"));
		result = unpack_member(state, entry);
	}
	return min(result, 0);
}

/* libarchive ignores gzip's checksum, so a changed byte would go unseen. */
static void check_gzip(struct unpacking *state)
{
	const struct source *file = &state->reader.source;
	z_stream stream = { 0 };
	int status = inflateInit2(&stream, GZIP_WINDOW_BITS);

	state->offset = 0;
	while (status == Z_OK) {
		if (!stream.avail_in) {
			const void *bytes = NULL;

			stream.avail_in = (uInt)max(read_packed(NULL, state, &bytes),
						    (la_ssize_t)0);
			stream.next_in = bytes;
		}
		stream.next_out = state->piece;
		stream.avail_out = PIECE_SIZE;
		status = inflate(&stream, Z_NO_FLUSH);
		if (status == Z_STREAM_END &&
		    source_has_magic(file, state->offset - stream.avail_in, GZIP_MAGIC))
			status = inflateReset(&stream);
	}
	if (status == Z_DATA_ERROR)
		report_bad_data(state->diag, file, 0, "its content is corrupt: %s",
				stream.msg ?: "bad gzip data");
	inflateEnd(&stream);
}

int archive_unpack(const struct source *file, const struct archive_request *request,
		   struct diag *diag)
{
	struct unpacking *state;
	struct libarchive lib;
	locale_t utf8, locale;
	int err;

	if (!load_library(&lib))
		return diag_fail(diag, ELIBACC,
				 "%s: unpacking it needs " LIBRARY_NAME ", which is not installed",
				 file->path);
	state = calloc(1, sizeof(*state));
	if (!state)
		return diag_no_memory(diag);
	state->lib = &lib;
	state->request = request;
	state->diag = diag;
	state->archive = lib.read_new();
	/* In the C locale, libarchive gives no name that is not ASCII. */
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale = uselocale(utf8);
	err = state->archive ? source_open(&state->reader, file, diag) : diag_no_memory(diag);
	if (!err) {
		struct progress_goal outer = progress_begin(PHASE_UNPACKING, TALLY_READ,
							    file->size);

		err = unpack_members(state);
		if (!err && source_has_magic(file, 0, GZIP_MAGIC))
			check_gzip(state);
		source_close(&state->reader);
		progress_resume(outer);
	}
	lib.read_free(state->archive);
	uselocale(locale);
	if (utf8)
		freelocale(utf8);
	free(state);
	return err;
}
