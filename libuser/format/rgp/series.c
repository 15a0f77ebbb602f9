// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "format/data/data.h"
#include "format/rgp/layout.h"
#include "format/rgp/rgp.h"
#include "format/rgp/series.h"

/* Our files start with the chunks for the CPU, the GPU and the API, in that order. */
#define CPU_PADDING_OFFSET (RGP_FILE_HEADER_SIZE + RGP_CHUNK_PADDING_OFFSET)
#define API_PADDING_OFFSET (CPU_PADDING_OFFSET + RGP_CPU_SIZE + RGP_ASIC_SIZE)

/* How the file with a later name of a series relates to its first. */
enum kinship {
	KIN_ABSENT,
	KIN_MEMBER,
	KIN_LEFTOVER, /* of some series, but not provably of this one */
	KIN_STRANGER,
};

/* NULL without memory. */
static const char *name_in_series(struct pool *pool, const char *first, u32 index)
{
	size_t stem = path_stem_length(first);

	if (!index)
		return first;
	return pool_printf(pool, "%.*s.%u%s", (int)stem, first, index + 1, first + stem);
}

static struct rgp_mark read_mark(const char *path)
{
	u8 head[API_PADDING_OFFSET + sizeof(u32)];
	struct diag ignored = { 0 };
	struct source source;
	struct stat status;

	if (stat(path, &status) || source_from_file(&source, path, &ignored) ||
	    source_peek(&source, 0, head, sizeof(head), &ignored) || get_le32(head) != RGP_MAGIC ||
	    FIELD_GET(RGP_PADDING_TAG, get_le32(head + CPU_PADDING_OFFSET)) != RGP_OUR_TAG)
		return (struct rgp_mark){ 0 };
	return (struct rgp_mark){ .is_ours = true,
				  .is_writable = status.st_mode & S_IWUSR,
				  .padding = get_le32(head + API_PADDING_OFFSET) &
					     (RGP_PADDING_PLACE | RGP_PADDING_SERIAL) };
}

static u32 padding_of(u32 serial, u32 index)
{
	return (u32)(FIELD_PREP(RGP_PADDING_PLACE, index ? RGP_PLACE_LATER : RGP_PLACE_FIRST) |
		     FIELD_PREP(RGP_PADDING_SERIAL, serial + index));
}

static enum rgp_place place_of(struct rgp_mark mark)
{
	return (enum rgp_place)FIELD_GET(RGP_PADDING_PLACE, mark.padding);
}

/* Version 0.1 marked no place, so any of its files may be a later one. */
static bool may_be_later(struct rgp_mark mark)
{
	return mark.is_ours && place_of(mark) != RGP_PLACE_FIRST;
}

static bool follows(struct rgp_mark first, struct rgp_mark later, u32 index)
{
	if (!first.is_ours || !later.is_ours)
		return false;
	if (place_of(first) == RGP_PLACE_UNKNOWN)
		return place_of(later) == RGP_PLACE_UNKNOWN;
	return later.padding ==
	       padding_of((u32)FIELD_GET(RGP_PADDING_SERIAL, first.padding), index);
}

/* Where a leftover is kept. Folders are read without such files. */
static const char *old_name(struct rgp_series *series, const char *name)
{
	return pool_printf(&series->names, "%s" DATA_OLD_SUFFIX, name);
}

static bool can_set_aside(struct rgp_series *series, const char *name)
{
	const char *old = old_name(series, name);
	struct diag ignored = { 0 };
	struct stat status;

	return old &&
	       (lstat(old, &status) || (place_of(read_mark(old)) == RGP_PLACE_LATER &&
					!overwrite_guard_check(&series->inputs, old, &ignored)));
}

static enum kinship kinship_of(struct rgp_series *series, const char *name, u32 index)
{
	struct rgp_mark mark = read_mark(name);
	bool is_later = place_of(mark) == RGP_PLACE_LATER;
	bool is_member = follows(series->earlier, mark, index);
	struct stat status;

	if (lstat(name, &status))
		return KIN_ABSENT;
	/* A file that alone was made read-only is one that the user means to keep. */
	if (!S_ISREG(status.st_mode) || (series->earlier.is_writable && !mark.is_writable))
		return KIN_STRANGER;
	if (is_later && is_member)
		return KIN_MEMBER;
	return (is_later || is_member) && can_set_aside(series, name) ? KIN_LEFTOVER : KIN_STRANGER;
}

static int set_aside(struct rgp_series *series, const char *name)
{
	const char *old = old_name(series, name);

	if (!old)
		return diag_no_memory(series->diag);
	if (rename(name, old))
		return diag_errno(series->diag, "cannot keep %s as %s", name, old);
	diag_note(series->diag, "kept an earlier run's %s as %s", name, old);
	return 0;
}

int rgp_series_begin(struct rgp_series *series)
{
	int err = overwrite_guard_check(&series->inputs, series->first, series->diag);

	if (output_is_file(series->first))
		series->earlier = read_mark(series->first);
	else if (series->count > 1)
		return diag_fail(series->diag, EINVAL,
				 "cannot write several windows to %s: choose one with --window",
				 series->first);
	for (u32 i = 1; !err && i < series->count; i++) {
		const char *name = name_in_series(&series->names, series->first, i);

		err = name ? overwrite_guard_check(&series->inputs, name, series->diag)
			   : diag_no_memory(series->diag);
		if (!err && kinship_of(series, name, i) == KIN_STRANGER)
			err = diag_fail(
				series->diag, EEXIST,
				"cannot write %s: its %u windows need a file each, and would replace %s; move that, or choose another name",
				series->first, series->count, name);
	}
	return err;
}

int rgp_series_next(struct rgp_series *series, u32 index, struct rgp_target *target)
{
	*target = (struct rgp_target){ .path = name_in_series(&series->names, series->first, index),
				       .first = series->first,
				       .padding = padding_of(series->serial, index) };
	if (!target->path)
		return diag_no_memory(series->diag);
	if (index && kinship_of(series, target->path, index) == KIN_LEFTOVER)
		return set_aside(series, target->path);
	return 0;
}

int rgp_series_end(struct rgp_series *series)
{
	struct diag ignored = { 0 };
	u32 removed = 0;
	int err = 0;

	for (u32 i = series->count; !err && output_is_file(series->first); i++) {
		const char *name = name_in_series(&series->names, series->first, i);
		enum kinship kinship = name ? kinship_of(series, name, i) : KIN_ABSENT;

		if (kinship == KIN_ABSENT)
			break;
		if (kinship == KIN_STRANGER ||
		    overwrite_guard_check(&series->inputs, name, &ignored))
			continue;
		if (kinship == KIN_LEFTOVER)
			err = set_aside(series, name);
		else if (unlink(name))
			err = diag_errno(series->diag, "cannot remove %s", name);
		else
			removed++;
	}
	if (removed)
		diag_note(series->diag, "removed %u more file%s of the series that %s replaces",
			  removed, plural(removed), series->first);
	return err;
}

void rgp_series_free(struct rgp_series *series)
{
	overwrite_guard_free(&series->inputs);
	pool_free(&series->names);
}

bool rgp_is_leftover(const char *path)
{
	size_t stem = path_stem_length(path);
	struct pool names = { 0 };
	char *first = pool_strndup(&names, path, stem);
	char *dot = first ? strrchr(first, '.') : NULL;
	bool is_leftover = false;
	u64 number;

	if (dot && parse_u64(dot + 1, &number) && number > 1 && number <= UINT32_MAX) {
		struct rgp_mark mark = read_mark(path), head;

		first = pool_printf(&names, "%.*s%s", (int)(dot - first), path, path + stem);
		head = read_mark(first ?: "");
		is_leftover = head.is_ours && may_be_later(mark) &&
			      !follows(head, mark, (u32)number - 1);
	}
	pool_free(&names);
	return is_leftover;
}

void rgp_tell_of_unread_files(const struct capture *capture, struct diag *diag)
{
	struct overwrite_guard inputs = { .capture = capture };
	struct diag ignored = { 0 };
	struct pool names = { 0 };

	vec_for_each(path, &capture->files) {
		const char *next = ends_with(*path, RGP_SUFFIX) ? name_in_series(&names, *path, 1)
								: NULL;

		if (next && follows(read_mark(*path), read_mark(next), 1) &&
		    !overwrite_guard_check(&inputs, next, &ignored)) {
			diag_note(diag,
				  "an RGP file holds one window, and %s was not read; "
				  "name each file with -i, or their folder",
				  next);
			break;
		}
	}
	overwrite_guard_free(&inputs);
	pool_free(&names);
}
