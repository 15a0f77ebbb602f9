// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/number.h"
#include "base/source.h"
#include "base/text.h"
#include "base/vec.h"
#include "sim/control.h"
#include "vm/runtime.h"
#include "vm/tape.h"

#define FIRST_RDNA_MAJOR 10
/* Software puts this many bytes before a gfx9 trace; the hardware never wrote them. */
#define GFX9_FILE_HEADER 8
#define STREAM_LIMIT MIB(256)
#define BLANKS " \t\r\n"

struct stream {
	u32 dispatch, engine;
	char name[NAME_MAX + 1];
};

/* The streams for one window. */
struct take {
	struct sim_tape tape;
	u8 *files[SIM_MAX_ENGINES];
};

typedef void line_handler(void *context, const char *first, const char *second);

/* Calls @handle with the two words of each line, if the file exists. */
static void for_each_line(const char *folder, const char *name, line_handler *handle, void *context)
{
	char path[PATH_MAX], line[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	file = fopen(path, "re");
	if (!file && errno == ENOENT)
		return;
	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		char *rest, *first = strtok_r(line, BLANKS, &rest);
		char *second = strtok_r(NULL, BLANKS, &rest);

		if (first && !second)
			errx(1, "%s: a line has only '%s'", path, first);
		if (first)
			handle(context, first, second);
	}
	fclose(file);
}

struct loader {
	const char *folder;
	bool from_memory;
};

static void load_object(void *context, const char *name, const char *address_text)
{
	const struct loader *loader = context;
	char path[PATH_MAX];
	u64 address;

	if (!parse_hex(address_text, &address))
		errx(1, "load_addresses.txt: '%s' is not an address", address_text);
	snprintf(path, sizeof(path), "%s/%s", loader->folder, name);
	runtime_load(path, address, loader->from_memory);
}

void tape_load_code(const char *folder, bool from_memory)
{
	for_each_line(folder, "load_addresses.txt", load_object,
		      &(struct loader){ folder, from_memory });
}

/* NOLINTBEGIN(cert-err34-c): a number that overflows only sorts its stream wrongly. */
static bool parse_stream_name(const char *name, struct stream *stream)
{
	const char *rocprofv3 = strstr(name, "_shader_engine_"), *last = strrchr(name, '_');

	*stream = (struct stream){};
	snprintf(stream->name, sizeof(stream->name), "%s", name);
	if (!ends_with(name, ".att") || !last)
		return false;
	if (rocprofv3)
		return sscanf(rocprofv3, "_shader_engine_%u_%u", &stream->engine,
			      &stream->dispatch) == 2;
	return sscanf(name, "d%u_se%u", &stream->dispatch, &stream->engine) == 2 ||
	       sscanf(last, "_se%u", &stream->engine) == 1;
}
/* NOLINTEND(cert-err34-c) */

static int compare_streams(const void *left, const void *right)
{
	const struct stream *a = left, *b = right;

	return cmp_int(a->dispatch, b->dispatch) ?: cmp_int(a->engine, b->engine);
}

static void submit(int gpu, struct take *take)
{
	if (ioctl(gpu, SIM_DRM_TAPE, &take->tape))
		err(1, "handing over a tape");
	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++)
		free(take->files[engine]);
	*take = (struct take){ .tape.flags = take->tape.flags };
}

static void add_stream(struct take *take, u32 engine, const char *folder, const char *name,
		       u32 header_size)
{
	struct diag diag = {};
	struct source source;
	char path[PATH_MAX];
	u8 *bytes;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	if (source_from_file(&source, path, &diag) ||
	    source_load(&source, STREAM_LIMIT, &bytes, &diag))
		errx(1, "%s", diag.error);
	header_size = (u32)min(source.size, (u64)header_size);
	take->files[engine] = bytes;
	take->tape.data[engine] = (uintptr_t)(bytes + header_size);
	take->tape.size[engine] = (u32)source.size - header_size;
}

/* A stream keeps its engine if that is there and still free, and otherwise takes the next. */
static u32 choose_engine(u32 free_engines, u32 wanted)
{
	if (wanted < SIM_MAX_ENGINES && free_engines & BIT(wanted))
		return wanted;
	return (u32)__builtin_ctz(free_engines);
}

static void queue_streams(int gpu, const char *folder, const struct stream *streams, u32 count,
			  u32 flags)
{
	struct take take = { .tape.flags = flags };
	struct sim_progress device;
	u32 free_engines;

	if (ioctl(gpu, SIM_DRM_PROGRESS, &device))
		err(1, "asking the GPU");
	free_engines = device.engines;
	for (u32 i = 0; i < count; i++) {
		u32 engine = choose_engine(free_engines, streams[i].engine);

		add_stream(&take, engine, folder, streams[i].name,
			   device.gc_version >> 16 < FIRST_RDNA_MAJOR ? GFX9_FILE_HEADER : 0);
		free_engines &= ~BIT(engine);
		if (!free_engines || i + 1 == count ||
		    streams[i + 1].dispatch != streams[i].dispatch) {
			submit(gpu, &take);
			free_engines = device.engines;
		}
	}
}

void tape_queue_traces(int gpu, const char *folder, u32 flags)
{
	VEC(struct stream) streams = {};
	DIR *directory = opendir(folder);
	const struct dirent *entry;

	if (!directory)
		err(1, "%s", folder);
	while ((entry = readdir(directory))) {
		struct stream *stream = vec_push(&streams);

		if (!stream)
			err(1, "%s", folder);
		if (!parse_stream_name(entry->d_name, stream))
			streams.count--;
	}
	closedir(directory);
	vec_sort(&streams, compare_streams);
	queue_streams(gpu, folder, streams.items, streams.count, flags);
	vec_free(&streams);
}

struct pc_list {
	VEC(struct sim_pc) pcs;
};

static void add_pc(void *context, const char *address_text, const char *weight_text)
{
	struct sim_pc *pc = vec_push(&((struct pc_list *)context)->pcs);
	u64 address, weight;

	if (!pc)
		err(1, "pcs.txt");
	if (!parse_hex(address_text, &address) || !parse_u64(weight_text, &weight) ||
	    weight > UINT32_MAX)
		errx(1, "pcs.txt: '%s %s' is not an address and a weight", address_text,
		     weight_text);
	*pc = (struct sim_pc){ .pc = address, .weight = (u32)weight };
}

static void set_waves(int gpu, struct sim_waves waves)
{
	if (ioctl(gpu, SIM_DRM_WAVES, &waves))
		err(1, "setting the waves");
}

void tape_start_waves(int gpu, const char *folder, u32 share)
{
	struct pc_list list = {};

	for_each_line(folder, "pcs.txt", add_pc, &list);
	set_waves(gpu, (struct sim_waves){ (uintptr_t)list.pcs.items, list.pcs.count, share });
	vec_free(&list.pcs);
}

void tape_stop_waves(int gpu)
{
	set_waves(gpu, (struct sim_waves){});
}
