// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/tree.h"
#include "base/pool.h"

static struct pool kept;
static const char *scratch_folder;

void check_contains(const char *text, const char *part, const char *file, int line)
{
	if (strstr(text, part))
		return;
	print_error("\"%s\" is not in \"%s\"\n", part, text);
	_fail(file, line);
}

static void listen_and_keep(void *context, enum diag_level level, const char *text)
{
	struct heard *heard = context;
	size_t used = strlen(heard->text);

	heard->counts[level]++;
	snprintf(heard->text + used, sizeof(heard->text) - used, "%s\n", text);
}

void heard_init(struct heard *heard)
{
	*heard = (struct heard){ .diag = { .listener = listen_and_keep, .context = heard } };
}

__attribute__((destructor)) static void clean_up(void)
{
	if (scratch_folder)
		tree_remove(scratch_folder);
	pool_free(&kept);
}

static const char *reference_folder(void)
{
	const char *folder = getenv("SQTRACE_REFERENCE") ?: "../shared";

	if (!access(pool_printf(&kept, "%s/corpus", folder), R_OK))
		return folder;
	if (*(getenv("CI") ?: ""))
		fail_msg("no reference captures in %s", folder);
	skip();
	return folder;
}

static const char *made_scratch_folder(void)
{
	if (!scratch_folder)
		scratch_folder = mkdtemp(
			pool_printf(&kept, "%s/sqtrace-test-XXXXXX", getenv("TMPDIR") ?: "/tmp"));
	assert_non_null(scratch_folder);
	return scratch_folder;
}

#define DEFINE_PATH(name, folder)                                 \
	const char *name(const char *format, ...)                 \
	{                                                         \
		const char *start = (folder);                     \
		char rest[PATH_MAX];                              \
		va_list arguments;                                \
		va_start(arguments, format);                      \
		vsnprintf(rest, sizeof(rest), format, arguments); \
		va_end(arguments);                                \
		return pool_printf(&kept, "%s/%s", start, rest);  \
	}

DEFINE_PATH(reference_path, reference_folder())
DEFINE_PATH(build_path, getenv("SQTRACE_BUILD") ?: "build")
DEFINE_PATH(tree_path, ".")
DEFINE_PATH(scratch_path, made_scratch_folder())

const u8 *read_file(const char *path, size_t *size)
{
	struct diag diag = { 0 };
	struct source source;
	u8 *bytes;

	assert_ok(source_from_file(&source, path, &diag), &diag);
	assert_ok(source_load(&source, GIB(1), &bytes, &diag), &diag);
	if (size)
		*size = source.size;
	return pool_adopt(&kept, bytes);
}

void write_file(const char *path, const void *bytes, size_t size)
{
	struct diag diag = { 0 };
	struct output output;

	assert_ok(output_create(&output, path, 0666, &diag), &diag);
	output_write(&output, bytes, size);
	assert_ok(output_commit(&output, &diag), &diag);
}

/* SplitMix64. */
u64 random_next(u64 *state)
{
	u64 value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

u32 random_below(u64 *state, u32 bound)
{
	return (u32)(random_next(state) % bound);
}

void random_fill(u64 *state, void *bytes, size_t size)
{
	for (u8 *byte = bytes; size--; byte++)
		*byte = (u8)random_next(state);
}
