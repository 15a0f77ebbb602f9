// SPDX-License-Identifier: MIT
/*
 * Writes a capture as a folder of .att files. It is filled under a hidden name and then renamed, so
 * it appears whole or not at all. Consecutive windows with the same code at the same addresses
 * share a folder; if there are several such groups, each gets a numbered folder inside it.
 *
 * Root may be writing where a user can swap the hidden folder for a link, so all that is inside it
 * is reached through descriptors.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/io/permissions.h"
#include "base/io/tree.h"
#include "base/text.h"
#include "format/att/att.h"
#include "format/losses.h"
#include "format/sharing.h"
#include "format/window_parts.h"
#include "format/writer.h"

#define FOLDER_MODE 0777
#define ROOT_NAME "root"
#define FIRST_FOLDER_NAME "1"
#define ALL_SIMDS 0xf

struct att_writer {
	const struct capture *capture;
	const struct att_options *options;
	struct diag *diag;
	struct pool names;
	struct losses met; /* damage found while writing */
	const char *path;
	const char *hidden_path;
	int hidden; /* the hidden folder, which holds @root until that is complete */
	int root;
	int folder; /* the numbered folder that is being filled */
	u32 folders;
	u32 files;		 /* how many have been written without damage */
	bool has_trace;		 /* some file has a header that a reader will recognise */
	struct window_code code; /* what @folder holds */
	struct map used;	 /* the numbers and names taken in @folder, by enum used_kind */
};

enum used_kind {
	USED_WINDOW,
	USED_OBJECT,
	USED_NAME,
};

static bool is_used(const struct att_writer *writer, enum used_kind kind, u64 key)
{
	return map_get(&writer->used, kind, key) != NO_INDEX;
}

static int use(struct att_writer *writer, enum used_kind kind, u64 key, u32 index)
{
	return map_set(&writer->used, kind, key, index) ? diag_no_memory(writer->diag) : 0;
}

/* Fails with the name that the user gave, since the hidden one will be gone. */
static int cannot_write(const struct att_writer *writer, int code)
{
	errno = code;
	return diag_errno(writer->diag, "cannot write %s", writer->path);
}

/* Writes @head and then @source. A source that cannot be read costs only its own file. */
static int write_file(struct att_writer *writer, const char *leaf, const void *head, size_t size,
		      const struct source *source)
{
	struct output output;
	int err;

	if (writer->options->cancelled && writer->options->cancelled())
		return diag_fail(writer->diag, ECANCELED, "cancelled");
	err = output_create_in(&output, writer->folder, leaf, OUTPUT_MODE, writer->diag);
	if (err)
		return cannot_write(writer, -err);
	output_write(&output, head, size);
	err = source ? output_copy(&output, source, writer->diag) : 0;
	if (!err || output.error) {
		err = output_finish(&output, err, writer->diag);
		writer->files += !err;
		return err ? cannot_write(writer, -err) : 0;
	}
	output_discard(&output);
	return diag_contain(writer->diag, err);
}

/* Objects of several processes may have one number. The first keeps it. */
static const char *object_leaf(struct att_writer *writer, u32 index)
{
	u64 number = writer->capture->objects.items[index].number;

	if (map_get(&writer->used, USED_OBJECT, number) == index)
		return pool_printf(&writer->names, "code_object_%" PRIu64 ".out", number);
	return pool_printf(&writer->names, "other%u_code_object_%" PRIu64 ".out", index, number);
}

static int write_objects(struct att_writer *writer)
{
	vec_for_each(index, &writer->code.objects) {
		const struct code_object *object = &writer->capture->objects.items[*index];
		const char *leaf;
		int err;

		if (!is_used(writer, USED_OBJECT, object->number) &&
		    use(writer, USED_OBJECT, object->number, *index))
			return -ENOMEM;
		leaf = object_leaf(writer, *index);
		err = leaf ? write_file(writer, leaf, NULL, 0, &object->source)
			   : diag_no_memory(writer->diag);
		if (err)
			return err;
	}
	return 0;
}

static int write_loads(struct att_writer *writer)
{
	struct buffer text = { 0 };
	int err = 0;

	vec_for_each(index, &writer->code.loads) {
		const struct code_load *load = &writer->capture->loads.items[*index];
		const char *leaf = object_leaf(writer, load->object);

		text.failed |= !leaf;
		if (leaf && !load->unload)
			buffer_printf(&text, "%s 0x%" PRIx64 "\n", leaf, load->base);
	}
	if (text.failed)
		err = diag_no_memory(writer->diag);
	else if (text.size)
		err = write_file(writer, ATT_LOAD_LIST, text.bytes, text.size, NULL);
	buffer_free(&text);
	return err;
}

static void close_folder(int fd)
{
	if (fd >= 0)
		close(fd);
}

/* Opens a folder. A new one gets the permissions of the empty folder that it may replace. */
static int open_folder(const struct att_writer *writer, int parent, const char *name, int *fd)
{
	bool is_new = !mkdirat(parent, name, FOLDER_MODE & permissions_limit(writer->path));

	close_folder(*fd);
	*fd = -1;
	if (is_new || errno == EEXIST)
		*fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (*fd < 0)
		return cannot_write(writer, errno);
	if (is_new)
		permissions_copy(*fd, writer->path, FOLDER_MODE);
	return 0;
}

static int choose_folder(struct att_writer *writer, u32 number)
{
	char name[sizeof("4294967295")];

	snprintf(name, sizeof(name), "%u", number);
	return open_folder(writer, writer->root, name, &writer->folder);
}

static void list_losses(struct buffer *text, const struct losses *losses)
{
	vec_for_each(loss, &losses->list) {
		share_message(text, loss->text);
		buffer_u8(text, '\n');
	}
}

/* Writes ATT_LOSS_LIST into every numbered folder, since each may be read alone. */
static int write_losses(struct att_writer *writer)
{
	struct buffer text = { 0 };
	int err;

	list_losses(&text, &writer->capture->losses);
	list_losses(&text, &writer->met);
	err = text.failed ? diag_no_memory(writer->diag) : 0;
	for (u32 number = 1; !err && text.size && number <= writer->folders; number++)
		err = choose_folder(writer, number)
			      ?: write_file(writer, ATT_LOSS_LIST, text.bytes, text.size, NULL);
	buffer_free(&text);
	return err;
}

static int begin_folder(struct att_writer *writer)
{
	map_free(&writer->used);
	return choose_folder(writer, ++writer->folders) ?: write_objects(writer) ?: write_loads(writer);
}

#define same_items(a, b)             \
	((a)->count == (b)->count && \
	 (!(a)->count || !memcmp((a)->items, (b)->items, (a)->count * sizeof(*(a)->items))))

static int enter_folder(struct att_writer *writer, const struct window *window)
{
	struct window_code code = { 0 };
	int err = window_code_find(&code, writer->capture, window, writer->diag);
	bool fits = writer->folders && same_items(&code.objects, &writer->code.objects) &&
		    same_items(&code.loads, &writer->code.loads) &&
		    !is_used(writer, USED_WINDOW, window->number);

	swap(code, writer->code);
	window_code_free(&code);
	if (!err && !fits)
		err = begin_folder(writer);
	return err ?: use(writer, USED_WINDOW, window->number, 0);
}

static u64 gfx9_header(const struct stream *stream, const struct target *target)
{
	enum att_gfx9_version version = target->cdna == CDNA4	? ATT_MI350
					: target->cdna == CDNA3 ? ATT_MI300
								: ATT_UP_TO_MI200;

	return ATT_TAG | FIELD_PREP(ATT_GFX9_VERSION, version) |
	       FIELD_PREP(ATT_GFX9_SIMD_MASK, ALL_SIMDS) |
	       FIELD_PREP(ATT_GFX9_CU, stream->detail_cu == NO_INDEX ? 0 : stream->detail_cu) |
	       FIELD_PREP(ATT_GFX9_ENGINE, stream->engine);
}

/* The format has no trace status, so a bad verdict is kept as a loss. */
static int keep_verdict(struct att_writer *writer, const struct stream *stream, const char *leaf)
{
	char text[DIAG_TEXT_MAX];

	if (!stream_is_faulty(stream))
		return 0;
	snprintf(text, sizeof(text), "%s: the status of its buffer was \"%s\"", leaf,
		 stream_verdict_name(stream->verdict));
	return losses_add(&writer->met, text) ? diag_no_memory(writer->diag) : 0;
}

/* On gfx9 we write the header ourselves. On RDNA it is the stream's first token, if intact. */
static bool has_header(const struct stream *stream, const struct target *target)
{
	struct diag ignored = { 0 };
	u8 header[ATT_HEADER_SIZE];

	return !target_is_rdna(target) ||
	       (!source_peek(&stream->source, 0, header, sizeof(header), &ignored) &&
		att_header_target(get_le64(header)));
}

static int write_stream(struct att_writer *writer, const struct stream *stream)
{
	const struct target *target = stream_device(writer->capture, stream)->target;
	char leaf[sizeof("d18446744073709551615_copy4294967295_se4294967295" ATT_SUFFIX)];
	u64 number = stream_window(writer->capture, stream)->number;
	u64 key = number * STREAM_ENGINE_LIMIT + stream->engine;
	u8 header[ATT_HEADER_SIZE];
	size_t header_size = target_is_rdna(target) ? 0 : sizeof(header);
	u32 files = writer->files;
	int err;

	if (is_used(writer, USED_NAME, key))
		snprintf(leaf, sizeof(leaf), "d%" PRIu64 "_copy%u_se%u" ATT_SUFFIX, number,
			 vec_index(&writer->capture->streams, stream), stream->engine);
	else
		snprintf(leaf, sizeof(leaf), "d%" PRIu64 "_se%u" ATT_SUFFIX, number,
			 stream->engine);
	put_le64(header, gfx9_header(stream, target));
	err = use(writer, USED_NAME, key, 0) ?: keep_verdict(writer, stream, leaf);
	/* An empty file would read as one that was cut. */
	if (err || !(header_size + stream->source.size))
		return err;
	err = write_file(writer, leaf, header, header_size, &stream->source);
	if (!writer->has_trace && writer->files > files)
		writer->has_trace = has_header(stream, target);
	return err;
}

static int write_windows(struct att_writer *writer, const struct selection *windows)
{
	const struct capture *capture = writer->capture;
	struct stream_order order;
	struct loss_watch watch;
	int err = stream_order_make(&order, capture, writer->diag);

	loss_watch_begin(&watch, &writer->met, writer->diag);

	for (u32 i = 0; !err && i < capture->windows.count; i++) {
		struct window_parts parts = window_parts_of(capture, &order, i);

		if (!parts.stream_count || !selection_has(windows, parts.window))
			continue;
		err = enter_folder(writer, parts.window);
		for (u32 j = 0; !err && j < parts.stream_count; j++)
			err = write_stream(writer, parts_stream(&parts, j));
	}
	stream_order_free(&order);
	return loss_watch_end(&watch, err);
}

static int make_root(struct att_writer *writer)
{
	const char *path = writer->path;
	char *pattern = pool_printf(&writer->names, "%.*s.sqtrace-XXXXXX",
				    (int)(path_leaf(path) - path), path);

	if (!pattern)
		return diag_no_memory(writer->diag);
	writer->hidden_path = mkdtemp(pattern);
	if (!writer->hidden_path)
		return cannot_write(writer, errno);
	return open_folder(writer, AT_FDCWD, writer->hidden_path, &writer->hidden)
		       ?: open_folder(writer, writer->hidden, ROOT_NAME, &writer->root);
}

/* Renaming replaces only an empty folder, and never follows a link. */
static int put_in_place(const struct att_writer *writer)
{
	const char *path = writer->path;
	bool is_flat = writer->folders == 1;

	if (!writer->has_trace)
		return diag_fail(writer->diag, ENODATA,
				 "cannot write %s: no %sthread trace to write", path,
				 writer->folders ? "intact " : "");
	if (!renameat(is_flat ? writer->root : writer->hidden,
		      is_flat ? FIRST_FOLDER_NAME : ROOT_NAME, AT_FDCWD, path))
		return 0;
	if (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR)
		return diag_fail(writer->diag, EEXIST,
				 "cannot write %s: it exists, and is not an empty folder", path);
	return cannot_write(writer, errno);
}

static void tell_of_omissions(const struct capture *capture, struct diag *diag)
{
	struct omissions omitted = { 0 };
	bool facts = vec_find(device, &capture->devices, !device->facts_are_typical);
	omissions_add(&omitted, facts, "the GPU's description");
	omissions_add(&omitted, capture->counter_sets.count || capture->derived_sets.count,
		      "counters");
	omissions_add(&omitted, capture->sample_sets.count, "PC samples");
	omissions_add(&omitted, capture->queue_events.count, "queue timings");
	omissions_add_recording(&omitted, capture);
	omissions_tell(&omitted, "a folder of " ATT_SUFFIX " files", diag);
}

int att_write(const struct capture *capture, const char *path, const struct att_options *options,
	      struct diag *diag)
{
	struct att_writer writer = {
		.capture = capture,
		.options = options,
		.diag = diag,
		.hidden = -1,
		.root = -1,
		.folder = -1,
	};
	struct selection selection = options->windows;
	size_t length = strlen(path);
	int err;

	if (!strcmp(path, "-"))
		return diag_fail(diag, EINVAL, "cannot write a folder to standard output");
	while (length > 1 && path[length - 1] == '/')
		length--;
	writer.path = pool_strndup(&writer.names, path, length);
	err = writer.path ? selection_apply(&selection, capture, diag) : diag_no_memory(diag);
	err = err ?: check_raw_parts(capture, diag);
	err = err ?: make_root(&writer);
	err = err ?: write_windows(&writer, &selection) ?: write_losses(&writer);
	err = err ?: put_in_place(&writer);
	close_folder(writer.folder);
	close_folder(writer.root);
	close_folder(writer.hidden);
	if (writer.hidden_path)
		tree_remove(writer.hidden_path);
	if (!err)
		tell_of_omissions(capture, diag);
	losses_free(&writer.met);
	window_code_free(&writer.code);
	map_free(&writer.used);
	pool_free(&writer.names);
	return err;
}
