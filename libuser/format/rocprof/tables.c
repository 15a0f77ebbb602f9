// SPDX-License-Identifier: MIT
/* Reads agent_info.csv and kernel_trace.csv, as ROCm 6.2 to 7 and "rocpd convert" write them. */
#include <strings.h>

#include "base/number.h"
#include "format/rocprof/side_run.h"

enum agent_column {
	AGENT_TYPE,
	AGENT_TARGET,
	AGENT_NODE,
	AGENT_PRODUCT,
	AGENT_PCI_ID,
	AGENT_MHZ,
	AGENT_CUS,
	AGENT_ENGINES,
	AGENT_ARRAYS,
};

const struct csv_column agent_info_columns[] = {
	[AGENT_TYPE] = { .name = "Agent_Type" },
	[AGENT_TARGET] = { .name = "Name" },
	[AGENT_NODE] = { .name = "Logical_Node_Id" },
	[AGENT_PRODUCT] = { .name = "Product_Name", .optional = true },
	[AGENT_PCI_ID] = { .name = "Device_Id", .optional = true },
	[AGENT_MHZ] = { .name = "Max_Engine_Clk_Fcompute", .optional = true },
	[AGENT_CUS] = { .name = "Cu_Count", .optional = true },
	[AGENT_ENGINES] = { .name = "Num_Shader_Banks", .optional = true },
	[AGENT_ARRAYS] = { .name = "Simd_Arrays_Per_Engine", .optional = true },
	{ 0 },
};

static int take_agent(void *run, const struct csv_row *row)
{
	struct rocprof_agent agent = { .name = row->cells[AGENT_TARGET],
				       .product = row->cells[AGENT_PRODUCT] };

	if (strcasecmp(row->cells[AGENT_TYPE], "GPU") != 0)
		return 0;
	return csv_integer(row, AGENT_NODE, &agent.id)
		       ?: csv_integer(row, AGENT_PCI_ID, &agent.pci_id)
		       ?: csv_integer(row, AGENT_MHZ, &agent.shader_mhz)
		       ?: csv_integer(row, AGENT_CUS, &agent.cus)
		       ?: csv_integer(row, AGENT_ENGINES, &agent.engines)
		       ?: csv_integer(row, AGENT_ARRAYS, &agent.arrays_per_engine)
		       ?: side_add_gpu(run, &agent);
}

int read_agent_info(struct side_run *run, const struct source *source)
{
	return csv_read(source, agent_info_columns, take_agent, run, run->reading->diag);
}

enum launch_column {
	LAUNCH_KERNEL,
	LAUNCH_BEGIN,
	LAUNCH_END,
	LAUNCH_AGENT,
	LAUNCH_NUMBER,
	LAUNCH_QUEUE,
	LAUNCH_THREAD,
	LAUNCH_LDS,
	LAUNCH_SCRATCH,
	LAUNCH_GROUP,
	LAUNCH_GRID = LAUNCH_GROUP + 3,
	LAUNCH_LDS_ROCM6 = LAUNCH_GRID + 3,
	LAUNCH_SCRATCH_ROCM6,
	LAUNCH_KIND,
};

const struct csv_column kernel_trace_columns[] = {
	[LAUNCH_KERNEL] = { .name = "Kernel_Name" },
	[LAUNCH_BEGIN] = { .name = "Start_Timestamp" },
	[LAUNCH_END] = { .name = "End_Timestamp" },
	[LAUNCH_AGENT] = { .name = "Agent_Id" },
	[LAUNCH_NUMBER] = { .name = "Dispatch_Id", .optional = true },
	[LAUNCH_QUEUE] = { .name = "Queue_Id", .optional = true },
	[LAUNCH_THREAD] = { .name = "Thread_Id", .optional = true },
	[LAUNCH_LDS] = { .name = "LDS_Block_Size", .optional = true },
	[LAUNCH_SCRATCH] = { .name = "Scratch_Size", .optional = true },
	[LAUNCH_GROUP] = { .name = "Workgroup_Size_X", .optional = true },
	{ "Workgroup_Size_Y", true },
	{ "Workgroup_Size_Z", true },
	[LAUNCH_GRID] = { .name = "Grid_Size_X", .optional = true },
	{ "Grid_Size_Y", true },
	{ "Grid_Size_Z", true },
	[LAUNCH_LDS_ROCM6] = { "Group_Segment_Size", true },
	[LAUNCH_SCRATCH_ROCM6] = { "Private_Segment_Size", true },
	/* counter_collection.csv has the other columns too, with a row for each counter. */
	[LAUNCH_KIND] = { .name = "Kind" },
	{ 0 },
};

/* "2" and "Agent 2" are node numbers, and "GPU 2" counts among the GPUs. */
static int find_node(const struct side_run *run, const struct csv_row *row, u64 *node)
{
	const char *cell = row->cells[LAUNCH_AGENT], *space = strrchr(cell, ' ');

	if (!space)
		return csv_integer(row, LAUNCH_AGENT, node);
	if (!parse_u64(space + 1, node))
		return csv_bad_cell(row, LAUNCH_AGENT, "names no GPU");
	if (!strncasecmp(cell, "GPU", strlen("GPU")) && *node < run->gpus.count &&
	    run->gpus.items[*node].agent.name)
		*node = run->gpus.items[*node].agent.id;
	return 0;
}

static int either_integer(const struct csv_row *row, u32 column, u32 other, u64 *value)
{
	return csv_integer(row, row->cells[column] ? column : other, value);
}

static int take_launch(void *run, const struct csv_row *row)
{
	struct launch_record launch = { .kernel = row->cells[LAUNCH_KERNEL] };
	u64 node;
	int err = find_node(run, row, &node)
			  ?: csv_integer(row, LAUNCH_BEGIN, &launch.begin_time)
			  ?: csv_integer(row, LAUNCH_END, &launch.end_time)
			  ?: csv_integer(row, LAUNCH_NUMBER, &launch.number)
			  ?: csv_integer(row, LAUNCH_QUEUE, &launch.queue)
			  ?: csv_integer(row, LAUNCH_THREAD, &launch.thread)
			  ?: either_integer(row, LAUNCH_LDS, LAUNCH_LDS_ROCM6, &launch.lds_bytes)
			  ?: either_integer(row, LAUNCH_SCRATCH, LAUNCH_SCRATCH_ROCM6,
					    &launch.scratch_bytes);

	for (u32 i = 0; !err && i < ARRAY_SIZE(launch.grid); i++)
		err = csv_integer(row, LAUNCH_GROUP + i, &launch.group[i])
			      ?: csv_integer(row, LAUNCH_GRID + i, &launch.grid[i]);
	if (!err && launch.end_time < launch.begin_time)
		return csv_bad_cell(row, LAUNCH_END, "is before the start");
	return err ?: side_add_launch(run, node, &launch);
}

int read_kernel_trace(struct side_run *run, const struct source *source)
{
	return csv_read(source, kernel_trace_columns, take_launch, run, run->reading->diag);
}
