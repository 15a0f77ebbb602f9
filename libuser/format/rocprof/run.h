/* SPDX-License-Identifier: MIT */
/* One process's part of rocprofv3's JSON, as parsed and before it joins a capture. */
#ifndef FORMAT_ROCPROF_RUN_H
#define FORMAT_ROCPROF_RUN_H

#include "capture/launches.h"
#include "decode/pc/sample.h"
#include "format/rocprof/agent.h"

#define ROCPROF_JSON_ROOT "rocprofiler-sdk-tool"

struct rocprof_object {
	u64 number;
	u64 agent;
	u64 base, size; /* in the GPU's address space */
	u64 delta;	/* GPU address minus ELF address */
};

struct rocprof_kernel {
	u64 object;
	u64 id;
	const char *name;
	u64 descriptor;	  /* GPU address of its kernel descriptor */
	u64 entry_offset; /* from the descriptor to the code; 0 in old files */
};

struct rocprof_launch {
	u64 agent, kernel;
	struct launch_record record;
};

/* The text of a sample's instruction, as an index into the run's lists. */
struct rocprof_text {
	u64 object, vaddr;
	u64 index;
};

typedef VEC(const char *) rocprof_strings;

/* A string that the file did not give is NULL. */
struct rocprof_run {
	u32 pid;
	const char *host;
	const char *program;
	struct buffer command; /* its words, joined by spaces */
	VEC(struct rocprof_agent) agents;
	VEC(struct rocprof_object) objects;
	VEC(struct rocprof_kernel) kernels;
	rocprof_strings object_files; /* by object number */
	VEC(struct rocprof_launch) launches;
	VEC(struct rocprof_text) texts; /* one for each address */
	rocprof_strings instructions;
	rocprof_strings comments; /* their source lines */
	struct buffer samples;	  /* SAMPLES_RESOLVED records */
	struct pool pool;
};

typedef int rocprof_run_consumer(void *context, struct rocprof_run *run);

/* Calls @consume for each process that has samples, even one in which the file is cut short. */
int rocprof_for_each_run(const struct source *source, rocprof_run_consumer *consume, void *context,
			 struct diag *diag);

/* From the name of rocprofiler's constant. One that is not known gives 0. */
enum issue_type rocprof_issue_type(const char *name);
enum stall_reason rocprof_stall_reason(const char *name);

#endif
