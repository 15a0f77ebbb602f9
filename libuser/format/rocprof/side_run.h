/* SPDX-License-Identifier: MIT */
/* One process's side files while they are read: what their readers share. */
#ifndef FORMAT_ROCPROF_SIDE_RUN_H
#define FORMAT_ROCPROF_SIDE_RUN_H

#include "capture/launches.h"
#include "format/csv.h"
#include "format/rocprof/agent.h"
#include "format/rocprof/side.h"

/* Well above the partitions of the largest machine. */
#define SIDE_GPUS_MAX 1024

struct side_gpu {
	struct rocprof_agent agent; /* with no name if only launches tell of it */
	u32 device;		    /* in the capture, or NO_INDEX until it is needed */
};

struct side_run {
	struct reading *reading;
	const char *path; /* of the file being read */
	VEC(struct side_gpu) gpus;
	struct side_gpu unknown_gpu;
	u32 process;
	bool joins_launches; /* the capture may hold some of its launches already */

	/* Launches wait here until their devices are known. A launch's device is an index of @gpus. */
	struct capture staged;
	struct launch_writer writer;
};

/* Copies @agent. A GPU that another file has described stays as it is. */
int side_add_gpu(struct side_run *run, const struct rocprof_agent *agent);

/* @node is the GPU's logical node number. */
int side_add_launch(struct side_run *run, u64 node, struct launch_record *launch);

/* The capture's device for a GPU, which is added if need be. NO_INDEX stands for any of the run's. */
int side_device(struct side_run *run, u32 index, u32 *device);

/* Adds the staged launches, which came from so many @files. Each counts once. */
int side_merge_launches(struct side_run *run, u32 files);

/* Puts the run's GPUs in place of the guessed devices of a process. */
void side_describe_devices(struct side_run *run, u32 process);
void side_run_free(struct side_run *run);

extern const struct csv_column agent_info_columns[], kernel_trace_columns[], pc_sampling_columns[];

bool is_database(const struct source *source);

/* A database of another program is -ENODATA. */
int read_database(struct side_run *run, const struct source *source);
int read_agent_info(struct side_run *run, const struct source *source);
int read_kernel_trace(struct side_run *run, const struct source *source);
int read_pc_sampling(struct side_run *run, const struct source *source);

#endif
