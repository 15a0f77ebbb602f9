/* SPDX-License-Identifier: MIT */
/* One process's part of rocprofv3's JSON, as parsed and before it joins a capture. */
#ifndef FORMAT_ROCPROF_RUN_H
#define FORMAT_ROCPROF_RUN_H

#include "base/bytes.h"
#include "capture/capture.h"

#define ROCPROF_JSON_ROOT "rocprofiler-sdk-tool"

/* A GPU or a CPU. */
struct rocprof_agent {
	u64 handle;
	const char *name; /* a GPU's target */
	const char *product;
	u32 pci_id;
	u32 shader_mhz;
};

struct rocprof_object {
	u64 number;
	u64 agent;
	u64 base, size; /* in the GPU's address space */
	u64 delta;	/* GPU address minus ELF address */
};

struct rocprof_kernel {
	u64 object;
	const char *name;
	u64 descriptor;	  /* GPU address of its kernel descriptor */
	u64 entry_offset; /* from the descriptor to the code; 0 in old files */
};

/* A string that the file did not give is NULL. */
struct rocprof_run {
	u32 pid;
	const char *host;
	const char *program;
	struct buffer command; /* its words, joined by spaces */
	VEC(struct rocprof_agent) agents;
	VEC(struct rocprof_object) objects;
	VEC(struct rocprof_kernel) kernels;
	VEC(const char *) object_files; /* by object number */
	struct buffer samples;		/* SAMPLES_RESOLVED records */
	struct pool pool;
};

typedef int rocprof_run_consumer(void *context, struct rocprof_run *run);

/* Calls @consume for each process that has samples, even one in which the file is cut short. */
int rocprof_for_each_run(const struct source *source, rocprof_run_consumer *consume, void *context,
			 struct diag *diag);

#endif
