/* SPDX-License-Identifier: MIT */
/* The code objects that lie beside .att files, and which process each belongs to. */
#ifndef FORMAT_ATT_CODE_H
#define FORMAT_ATT_CODE_H

#include "base/map.h"
#include "format/att/att.h"
#include "format/att/load_list.h"

struct att_object {
	struct att_name name;
	struct source source;
	const struct target *target; /* or NULL */
	u32 next_of_process;	     /* the same process's next object by name, or NO_INDEX */
	bool is_listed;		     /* in the load list */
	bool is_container;	     /* it holds several objects, or none */
	u32 added;		     /* its latest index in the capture, or NO_INDEX */
};

/* The code of one folder. Start with all zeros, and set @reading. */
struct att_code {
	struct reading *reading;
	VEC(struct att_object) objects;
	struct map by_name;
	struct map first_of_process;
	struct map tables;  /* rocprofv2's load tables: from a stem to an index in @folder */
	struct map numbers; /* those taken, by process */
	struct load_list loads;
	const struct folder *folder;
};

int att_code_find(struct att_code *code, const struct folder *folder);
void att_code_free(struct att_code *code);

/* The path of rocprofv2's load table for the dispatch of @trace, or NULL. */
const char *att_code_table(const struct att_code *code, const struct att_name *trace);

/* A process that has been added to the capture. */
struct att_process {
	u32 index;
	u64 dispatch;					/* from rocprofv2's load table, or 0 */
	const struct target *targets[GENERATION_COUNT]; /* what its code was built for, or NULL */
};

/* Adds the process that wrote @trace, with its code objects and where they were loaded. */
int att_code_add_process(struct att_code *code, const struct att_name *trace,
			 struct att_process *process);

/* Tries the files that no name or list gave a process on the streams from @first_stream on. */
int att_code_match_rest(struct att_code *code, u32 first_stream);

#endif
