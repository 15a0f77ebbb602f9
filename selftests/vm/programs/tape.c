// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io/source.h"
#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"
#include "format/att/att.h"
#include "format/att/load_list.h"
#include "sim/control.h"
#include "vm/programs/runtime.h"
#include "vm/programs/tape.h"

#define FIRST_RDNA_MAJOR 10
#define STREAM_LIMIT MIB(256)
#define BLANKS " \t\r\n"

struct trace_file {
	u64 dispatch;
	u32 engine;
	char name[NAME_MAX + 1];
};

/* The streams for one window. */
struct take {
	struct sim_tape tape;
	u8 *files[SIM_MAX_ENGINES];
};

/* Returns whether the file exists. */
static bool find_file(char path[PATH_MAX], const char *folder, const char *name)
{
	snprintf(path, PATH_MAX, "%s/%s", folder, name);
	return !access(path, F_OK);
}

void tape_load_code(const char *folder, bool from_memory)
{
	struct load_list list = {};
	struct diag diag = {};
	struct source source;
	char path[PATH_MAX];

	if (!find_file(path, folder, ATT_LOAD_LIST))
		return;
	if (source_from_file(&source, path, &diag) || load_list_read(&list, &source, &diag))
		errx(1, "%s", diag.error);
	vec_for_each(load, &list.loads) {
		if (!find_file(path, folder, load->name))
			err(1, "%s", path);
		runtime_load(path, load->address, from_memory);
	}
	load_list_free(&list);
}

static int compare_streams(const void *left, const void *right)
{
	const struct trace_file *a = left, *b = right;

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

static void queue_streams(int gpu, const char *folder, const struct trace_file *streams, u32 count,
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

		/* Software, not the hardware, wrote the header of a gfx9 file. */
		add_stream(&take, engine, folder, streams[i].name,
			   device.gc_version >> 16 < FIRST_RDNA_MAJOR ? ATT_HEADER_SIZE : 0);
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
	VEC(struct trace_file) streams = {};
	DIR *directory = opendir(folder);
	const struct dirent *entry;

	if (!directory)
		err(1, "%s", folder);
	while ((entry = readdir(directory))) {
		struct trace_file *stream;
		struct att_name name;

		if (!ends_with(entry->d_name, ATT_SUFFIX))
			continue;
		stream = vec_push(&streams);
		if (!stream)
			err(1, "%s", folder);
		name = att_trace_name(entry->d_name);
		*stream = (struct trace_file){ .dispatch = name.number, .engine = name.engine };
		snprintf(stream->name, sizeof(stream->name), "%s", entry->d_name);
	}
	closedir(directory);
	vec_sort(&streams, compare_streams);
	queue_streams(gpu, folder, streams.items, streams.count, flags);
	vec_free(&streams);
}

static struct sim_pc parse_pc(const char *path, char *line)
{
	char *rest, *address_text = strtok_r(line, BLANKS, &rest);
	char *weight_text = strtok_r(NULL, BLANKS, &rest);
	u64 address, weight;

	if (!weight_text || !parse_hex(address_text, &address) ||
	    !parse_u64(weight_text, &weight) || weight > UINT32_MAX)
		errx(1, "%s: '%s' does not start an address and a weight", path, line);
	return (struct sim_pc){ .pc = address, .weight = (u32)weight };
}

static void set_waves(int gpu, struct sim_waves waves)
{
	if (ioctl(gpu, SIM_DRM_WAVES, &waves))
		err(1, "setting the waves");
}

void tape_start_waves(int gpu, const char *folder, u32 share)
{
	VEC(struct sim_pc) pcs = {};
	char path[PATH_MAX], line[LINE_MAX];
	FILE *file;

	if (!find_file(path, folder, "pcs.txt"))
		return;
	file = fopen(path, "re");
	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		if (!line[strspn(line, BLANKS)])
			continue;
		if (!vec_push(&pcs))
			err(1, "%s", path);
		*vec_last(&pcs) = parse_pc(path, line);
	}
	fclose(file);
	set_waves(gpu, (struct sim_waves){ (uintptr_t)pcs.items, pcs.count, share });
	vec_free(&pcs);
}

void tape_stop_waves(int gpu)
{
	set_waves(gpu, (struct sim_waves){});
}
