/* SPDX-License-Identifier: MIT */
/* Inside the reader of viewer folders: the files of one dispatch, and what has been read of them. */
#ifndef FORMAT_VIEWER_DISPATCH_H
#define FORMAT_VIEWER_DISPATCH_H

#include "base/io/packer.h"
#include "base/map.h"
#include "code/object/transcript.h"
#include "decode/replay.h"
#include "format/json.h"
#include "format/viewer/viewer.h"

#define CODE_FILE "code.json"
#define INDEX_FILE "filenames.json"
#define OCCUPANCY_FILE "occupancy.json"
#define OLD_STATS_FILE "att_output.csv"

/* A place in the code, as a replay gives it. All zeros is none. */
struct viewer_place {
	u64 object_plus_one;
	u64 vaddr;
};

/* The code of all the dispatches that are read together. */
struct viewer_code {
	VEC(struct viewer_object) objects;
	struct map by_number; /* and by process; ELF_OBJECT where the capture has the file */
	struct map unplaced;  /* addresses for kernels that have only a name, by its hash */
	struct map mnemonics; /* that have been asked for their target */
};

/* One row of code.json or of the statistics. */
struct viewer_line {
	struct viewer_place place;
	u64 kernel_vaddr;
	u64 hits, latency, stall, idle;
	bool has_stall;
};

/* A wave begins or ends, as occupancy.json has it. */
struct wave_edge {
	u64 time;
	u32 kernel; /* the file's own number for it */
	u16 place;
	bool begins;
	bool rounded; /* down, to a multiple of EDGE_ROUNDING */
};

#define EDGE_ROUNDING 8

struct wave_file {
	const char *path;
	u32 simd, slot, number;
};

/* What a viewer folder has of one shader engine. */
struct viewer_engine {
	VEC(struct wave_edge) edges;
	VEC(struct wave_file) waves;
	VEC(struct replay_record) stamps;
	const char *counters; /* the path of their file, or NULL */
	bool has_trace;	      /* so none of this is needed */
};

struct viewer_dispatch {
	struct reading *reading;
	struct viewer_code *code;
	const struct folder *folder;	  /* NULL for statistics alone */
	const char *stats;		  /* NULL without */
	const char *path;		  /* for messages: the folder's, or else that */
	const struct source *named_stats; /* the same, if the user gave it as the input */
	u32 window, process;

	/* From the code. */
	VEC(struct viewer_line) lines;
	struct map by_line_number;
	struct map kernels_by_name; /* the lines that name them */
	u64 hits;
	const struct target *oldest; /* that can run it, as far as the text shows; or NULL */
	VEC(struct sample_count) samples;

	/* From the other files. */
	u32 gfxip;
	const char *counter_names;
	u64 missing_waves;
	u64 realtime_hz;
	struct viewer_engine *engines; /* STREAM_ENGINE_LIMIT of them */
	VEC(struct viewer_place) kernels;
	struct map kernels_by_number;
	VEC(struct viewer_place) launches; /* the kernels, in the order that their waves were met */
	struct map launches_by_entry;
};

void viewer_dispatch_free(struct viewer_dispatch *dispatch);

/* Whether @path is named as the file of a traced wave. */
bool parse_wave_file(const char *path, u32 *engine, struct wave_file *file);

/* Lists the engines' files, and reads filenames.json. */
int viewer_read_index(struct viewer_dispatch *dispatch);

/* The path of the file @leaf in @folder, or NULL. */
const char *viewer_file(const struct folder *folder, const char *leaf);

/* Reads the JSON file @leaf, if the folder has it. Damage costs only the rest of the file. */
int viewer_read_json(struct viewer_dispatch *dispatch, const char *leaf,
		     const struct json_key *members, void *context);

/* Reads code.json, or the statistics where they will do. */
int viewer_read_lines(struct viewer_dispatch *dispatch, bool needs_line_numbers);

/* The entry of the kernel that occupancy.json calls @name. */
int viewer_find_kernel(struct viewer_dispatch *dispatch, const char *name,
		       struct viewer_place *place);

int viewer_code_init(struct viewer_code *code, const struct capture *capture);
/* Adds a transcript of each code object that the capture lacks. */
int viewer_add_code(struct viewer_code *code, struct reading *reading);
void viewer_code_free(struct viewer_code *code);

int viewer_add_samples(struct viewer_dispatch *dispatch, u32 device);

/* Fills the engines' edges, stamps and kernels. The code must have been read. */
int viewer_read_engines(struct viewer_dispatch *dispatch);

/* Adds a stream with all that there is of @engine; with @totals, also the sums of the lines. */
int viewer_add_stream(struct viewer_dispatch *dispatch, u32 engine, bool totals);

/* Adds the copies of source files. @seen keeps out those that an earlier folder had. */
int viewer_add_sources(struct reading *reading, const struct folder *folder, struct map *seen);

#endif
