// SPDX-License-Identifier: MIT
/*
 * Every container of GPU code stores its ELF files whole: clang's offload bundles, LLVM's offload
 * binaries, static libraries, and arrays in a program's data. So one search for ELF headers serves
 * them all, and only a compressed bundle needs a parser (clang/lib/Driver/OffloadBundler.cpp).
 */
#include <ar.h>
#include <zlib.h>
#include <zstd.h>

#include "base/budget.h"
#include "base/bytes.h"
#include "base/number.h"
#include "code/object/elf_file.h"
#include "format/code/embedded.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define OFFLOAD_BINARY_MAGIC "\x10\xff\x10\xad"
#define COMPRESSED_MAGIC "CCOB"
#define MAGIC_SIZE 4
#define COMPRESSED_HEADER_MAX 32
#define COMPRESSED_VERSION_MAX 3
#define WINDOW_SIZE ((size_t)KIB(64))

enum compression {
	METHOD_ZLIB,
	METHOD_ZSTD
};

struct compressed_bundle {
	u16 method;
	u64 size; /* after decompression */
	struct source data;
};

struct search {
	struct spill *spill;
	struct embedded_objects *found;
	struct diag *diag;
	u64 budget;  /* for what is still to be unpacked or read twice */
	bool inside; /* a compressed bundle, whose bytes are in memory only for now */
};

static int search_source(struct search *search, const struct source *source);

bool may_embed_code(const struct source *file)
{
	static const char *const starts[] = { ELFMAG, BUNDLE_MAGIC, COMPRESSED_MAGIC,
					      OFFLOAD_BINARY_MAGIC, ARMAG };

	return array_find(magic, starts, source_has_magic(file, 0, *magic));
}

static int spend(struct search *search, const struct source *source, u64 bytes)
{
	if (bytes > min(search->budget, CODE_OBJECT_SIZE_MAX))
		return diag_fail(search->diag, EFBIG, "%s: its GPU code would take more than %s",
				 source->path,
				 size_text(min(search->budget, CODE_OBJECT_SIZE_MAX)).text);
	search->budget -= bytes;
	return 0;
}

/* @rest starts with the ELF magic. Sets *@used if it is a code object. */
static int take_elf(struct search *search, const struct source *rest, u64 *used)
{
	struct embedded_object object = { 0 };
	struct diag *diag = search->diag;
	struct elf_sizes sizes;
	Elf64_Ehdr header;
	int err;

	if (elf_read_header(rest, &header, diag))
		return 0;
	err = spend(search, rest, elf_tables_size(&header))
		      ?: elf_measure(rest, &header, &sizes, diag);
	if (err)
		return err;
	*used = sizes.file;
	object.source = source_slice(rest, 0, sizes.file);
	object.load_size = sizes.loaded;
	object.target = elf_target(&header);
	object.unsupported = elf_unsupported_gpu(&header);
	if (search->inside) {
		object.source = spill_begin(search->spill, rest->path);
		err = spill_add(search->spill, &object.source, rest->memory + rest->offset,
				sizes.file, diag);
	}
	if (!err && vec_add(&search->found->list, object))
		return diag_no_memory(diag);
	return err;
}

/*
 * After the magic come a version and a method of 16 bits each, the stored size (from version 2),
 * the unpacked size, and 8 bytes of MD5. Sizes have 32 bits, and 64 from version 3.
 */
static int read_compressed_header(const struct source *rest, struct compressed_bundle *bundle,
				  struct diag *diag)
{
	u8 bytes[COMPRESSED_HEADER_MAX] = { 0 };
	struct cursor in = cursor_over(bytes + MAGIC_SIZE, sizeof(bytes) - MAGIC_SIZE);
	int err = source_peek(rest, 0, bytes, min(rest->size, sizeof(bytes)), diag);
	u16 version = cursor_u16(&in);
	u64 stored, header_size;

	bundle->method = cursor_u16(&in);
	if (err)
		return err;
	/* Programs that handle bundles hold the magic as a string. */
	if (!version || version > UINT8_MAX || bundle->method > METHOD_ZSTD ||
	    (version > COMPRESSED_VERSION_MAX && rest->offset))
		return rest->offset ? -ENOEXEC
				    : bad_data(diag, rest, 0, "bad offload bundle header");
	if (version > COMPRESSED_VERSION_MAX)
		return diag_fail(diag, EOPNOTSUPP,
				 "%s: compressed offload bundles of version %u are not supported",
				 rest->path, version);
	stored = version == 1 ? 0 : version == 2 ? cursor_u32(&in) : cursor_u64(&in);
	bundle->size = version <= 2 ? cursor_u32(&in) : cursor_u64(&in);
	cursor_u64(&in);
	header_size = sizeof(bytes) - in.left;
	if (version == 1)
		stored = min(rest->size, header_size + 2 * bundle->size);
	if (stored <= header_size || stored > rest->size)
		return bad_data(diag, rest, 0, "a compressed offload bundle is cut short");
	bundle->data = source_slice(rest, header_size, stored - header_size);
	return 0;
}

/* Gives the bytes of @packed that it took, or 0 if they are bad. */
static size_t decompress(const struct compressed_bundle *bundle, const u8 *packed, u8 *to)
{
	uLong size = bundle->size, used = bundle->data.size;

	if (bundle->method == METHOD_ZLIB)
		return uncompress2(to, &size, packed, &used) == Z_OK && size == bundle->size ? used
											     : 0;
	used = ZSTD_findFrameCompressedSize(packed, used);
	return !ZSTD_isError(used) && ZSTD_decompress(to, size, packed, used) == size ? used : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): bundles are not looked for inside bundles */
static int take_compressed(struct search *search, const struct source *rest, u64 *used)
{
	struct compressed_bundle bundle = { 0 };
	u8 *packed = NULL, *bytes;
	struct source unpacked;
	size_t taken;
	int err = read_compressed_header(rest, &bundle, search->diag);

	err = err ?: spend(search, rest, max(bundle.size, bundle.data.size))
		      ?: source_load(&bundle.data, CODE_OBJECT_SIZE_MAX, &packed, search->diag);
	if (err)
		return err == -ENOEXEC ? 0 : err;
	bytes = malloc(bundle.size + 1);
	taken = bytes ? decompress(&bundle, packed, bytes) : 0;
	free(packed);
	if (taken) {
		*used = bundle.data.offset - rest->offset + taken;
		unpacked = source_from_memory(rest->path, bytes, bundle.size);
		search->inside = true;
		err = search_source(search, &unpacked);
		search->inside = false;
	} else {
		err = bytes ? bad_data(search->diag, rest, 0,
				       "a compressed offload bundle is corrupt")
			    : diag_no_memory(search->diag);
	}
	free(bytes);
	return err;
}

/* The offset of the first magic in @window, or @size. */
static size_t next_magic(const struct search *search, const u8 *window, size_t size)
{
	for (size_t at = 0; at + MAGIC_SIZE <= size; at++) {
		if (!memcmp(window + at, ELFMAG, MAGIC_SIZE) ||
		    (!memcmp(window + at, COMPRESSED_MAGIC, MAGIC_SIZE) && !search->inside))
			return at;
	}
	return size;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static int search_source(struct search *search, const struct source *source)
{
	u8 *window = malloc(WINDOW_SIZE);
	int err = window ? 0 : diag_no_memory(search->diag);

	for (u64 start = 0, at = 0; !err && start + MAGIC_SIZE <= source->size; start += at) {
		size_t size = min(source->size - start, WINDOW_SIZE);

		err = source_peek(source, start, window, size, search->diag);
		for (at = 0; !err && at + MAGIC_SIZE <= size;) {
			size_t next = at + next_magic(search, window + at, size - at);
			struct source rest = source_slice(source, start + next, UINT64_MAX);
			u64 used = MAGIC_SIZE;

			if (next == size) {
				/* A magic may lie across the window's end. */
				at = size - (MAGIC_SIZE - 1);
				break;
			}
			err = (window[next] == ELFMAG0 ? take_elf : take_compressed)(search, &rest,
										     &used);
			if (err == -EBADMSG)
				err = diag_contain(search->diag, err);
			at = next + used;
		}
	}
	free(window);
	return err;
}

int embedded_find(struct spill *spill, const struct source *file, struct embedded_objects *found,
		  struct diag *diag)
{
	struct search search = { spill, found, diag, .budget = budget_for(file->size) };

	return diag_contain(diag, search_source(&search, file));
}
