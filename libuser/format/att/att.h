/* SPDX-License-Identifier: MIT */
/* Folders of raw thread traces (.att), a file for each engine, with their code objects. */
#ifndef FORMAT_ATT_ATT_H
#define FORMAT_ATT_ATT_H

#include "format/folder.h"
#include "format/reader.h"
#include "format/selection.h"

#define ATT_SUFFIX ".att"
#define ATT_LOAD_LIST "load_addresses.txt"
/* Marks a folder that was written from a damaged or incomplete input. Only people read its lines. */
#define ATT_LOSS_LIST "sqtrace_losses.txt"

/* The first word of a trace: written by software on gfx9, and the first token on RDNA. */
#define ATT_HEADER_SIZE 8
#define ATT_HEADER_TAG GENMASK_ULL(6, 0)
#define ATT_TAG 0x11
#define ATT_RDNA_VERSION GENMASK_ULL(12, 7)
#define ATT_RDNA_WGP GENMASK_ULL(17, 15)
#define ATT_GFX9_VERSION GENMASK_ULL(15, 13)
#define ATT_GFX9_SIMD_MASK GENMASK_ULL(19, 16)
#define ATT_GFX9_CU GENMASK_ULL(23, 20)
#define ATT_GFX9_ENGINE GENMASK_ULL(31, 26)

enum att_gfx9_version {
	ATT_UP_TO_MI200 = 4,
	ATT_MI300,
	ATT_MI350,
};

/* A typical target whose traces start with @header, or NULL if it is no trace's header. */
const struct target *att_header_target(u64 header);

/* Whether it starts a trace in a later format than gfx12's, such as that of gfx1250. */
bool att_header_is_newer(u64 header);

/* Whether the traces of both targets have the same token format. */
bool same_trace_format(const struct target *a, const struct target *b);

/* What a file's name says. */
struct att_name {
	const char *leaf;
	size_t process_length; /* length of the prefix that names the process; rocprofv3 only */
	size_t stem_length;    /* traces only: length of the prefix that names the run or GPU */
	u64 number;	       /* of the dispatch or code object, or 0 */
	u32 engine;	       /* traces only; or NO_INDEX */
};

struct att_name att_trace_name(const char *path);
struct att_name att_object_name(const char *path);

/* The process id in a name of rocprofv3's, or 0. */
u32 att_name_pid(const struct att_name *name);

/* Adds the traces in @folder, or the one called @only, with the code that lies beside them. */
int att_read_folder(struct reading *reading, const struct folder *folder, const char *only);

/* All zeros gives the defaults. */
struct att_options {
	struct selection windows;
	bool (*cancelled)(void); /* asked between files; true gives -ECANCELED */
};

/* Writes the folder @path, whole or not at all. If it exists, it must be empty. */
int att_write(const struct capture *capture, const char *path, const struct att_options *options,
	      struct diag *diag);

#endif
