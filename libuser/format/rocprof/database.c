// SPDX-License-Identifier: MIT
/*
 * Reads GPUs and launches from a rocpd database, ROCm 7's default output. It also holds the
 * program's arguments and environment, which no query here touches.
 */
#include <sqlite3.h>

#include "base/budget.h"
#include "format/rocprof/side_run.h"

#define SQLITE_MAGIC "SQLite format 3"
#define IN_MEMORY_MAX MIB(2000)
#define VALUE_SIZE_MAX ((int)MIB(16))
#define STEPS_PER_CHECK 4096

/* The tables have the run's identifier in their names, and these views stand for them. */
#define SCHEMA_QUERY "SELECT 1 FROM sqlite_master WHERE name = 'rocpd_info_agent'"

#define AGENT_QUERY                                                                                 \
	"SELECT name, product_name, logical_index, json_extract(extdata, '$.device_id'),"           \
	" json_extract(extdata, '$.max_engine_clk_fcompute'), json_extract(extdata, '$.cu_count')," \
	" json_extract(extdata, '$.num_shader_banks'),"                                             \
	" json_extract(extdata, '$.simd_arrays_per_engine')"                                        \
	" FROM rocpd_info_agent WHERE type = 'GPU' ORDER BY logical_index"

#define LAUNCH_QUERY                                                                            \
	"SELECT s.kernel_name, a.logical_index, d.dispatch_id, d.start, d.\"end\", d.queue_id," \
	" d.tid, d.group_segment_size, d.private_segment_size,"                                 \
	" d.workgroup_size_x, d.workgroup_size_y, d.workgroup_size_z,"                          \
	" d.grid_size_x, d.grid_size_y, d.grid_size_z FROM rocpd_kernel_dispatch d"             \
	" LEFT JOIN rocpd_info_kernel_symbol s ON s.id = d.kernel_id AND s.guid = d.guid"       \
	" LEFT JOIN rocpd_info_agent a ON a.id = d.agent_id AND a.guid = d.guid"

struct database {
	struct side_run *run;
	const struct source *source;
	sqlite3 *handle;
	u64 budget; /* of steps and bytes: a view is a program, and might never end */
	bool is_rocpd;
};

bool is_database(const struct source *source)
{
	return source_has_magic(source, 0, SQLITE_MAGIC);
}

static bool overspends(struct database *database, u64 cost)
{
	database->budget -= min(database->budget, cost);
	return !database->budget;
}

static int on_progress(void *database)
{
	return overspends(database, STEPS_PER_CHECK);
}

static int database_error(const struct database *database, int code)
{
	struct diag *diag = database->run->reading->diag;
	const char *path = database->source->path;

	if (code == SQLITE_NOMEM)
		return diag_no_memory(diag);
	if (code == SQLITE_INTERRUPT)
		return diag_fail(diag, EFBIG,
				 "%s: the database takes too long to read for its size", path);
	return diag_fail(diag, EBADMSG, "%s: cannot read the database: %s", path,
			 sqlite3_errmsg(database->handle));
}

static const char *text_at(struct database *database, sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column) ?: "";

	overspends(database, strlen(text));
	return text;
}

/* Stores the columns from @first on through the pointers that follow. */
#define take_integers(row, first, ...)                                        \
	do {                                                                  \
		u64 *const to[] = { __VA_ARGS__ };                            \
                                                                              \
		for (int i = 0; i < (int)ARRAY_SIZE(to); i++)                 \
			*to[i] = (u64)sqlite3_column_int64(row, (first) + i); \
	} while (0)

static int take_schema(struct database *database, sqlite3_stmt *row __maybe_unused)
{
	database->is_rocpd = true;
	return 0;
}

static int take_agent(struct database *database, sqlite3_stmt *row)
{
	struct rocprof_agent agent = { .name = text_at(database, row, 0),
				       .product = text_at(database, row, 1) };

	take_integers(row, 2, &agent.id, &agent.pci_id, &agent.shader_mhz, &agent.cus,
		      &agent.engines, &agent.arrays_per_engine);
	return side_add_gpu(database->run, &agent);
}

static int take_launch(struct database *database, sqlite3_stmt *row)
{
	struct launch_record launch = { .kernel = text_at(database, row, 0) };
	u64 node;

	take_integers(row, 1, &node, &launch.number, &launch.begin_time, &launch.end_time,
		      &launch.queue, &launch.thread, &launch.lds_bytes, &launch.scratch_bytes,
		      &launch.group[0], &launch.group[1], &launch.group[2], &launch.grid[0],
		      &launch.grid[1], &launch.grid[2]);
	overspends(database, sizeof(launch));
	return side_add_launch(database->run, node, &launch);
}

static int query(struct database *database, const char *text,
		 int (*take)(struct database *database, sqlite3_stmt *row))
{
	sqlite3_stmt *row;
	int code = sqlite3_prepare_v2(database->handle, text, -1, &row, NULL), err = 0;

	while (!err && code == SQLITE_OK && (code = sqlite3_step(row)) == SQLITE_ROW) {
		err = take(database, row);
		code = database->budget ? SQLITE_OK : SQLITE_INTERRUPT;
	}
	if (!err && code != SQLITE_DONE)
		err = database_error(database, code);
	sqlite3_finalize(row);
	return err;
}

/* One from an archive has no file of its own, and is loaded into *@bytes. */
static int open_database(struct database *database, u8 **bytes)
{
	const struct source *source = database->source;
	bool has_file = !source->spill;
	int code, err = has_file ? 0
				 : source_load(source, IN_MEMORY_MAX, bytes,
					       database->run->reading->diag);

	if (err)
		return err;
	code = sqlite3_open_v2(has_file ? source->path : ":memory:", &database->handle,
			       SQLITE_OPEN_READONLY, NULL);
	if (code == SQLITE_OK && !has_file)
		code = sqlite3_deserialize(database->handle, "main", *bytes, (s64)source->size,
					   (s64)source->size, SQLITE_DESERIALIZE_READONLY);
	if (code != SQLITE_OK)
		return database_error(database, code);
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, VALUE_SIZE_MAX);
	sqlite3_progress_handler(database->handle, STEPS_PER_CHECK, on_progress, database);
	return 0;
}

int read_database(struct side_run *run, const struct source *source)
{
	struct database database = { run, source, .budget = budget_for(source->size) };
	u8 *bytes = NULL;
	int err = open_database(&database, &bytes) ?: query(&database, SCHEMA_QUERY, take_schema);

	if (!err && !database.is_rocpd)
		err = diag_fail(run->reading->diag, ENODATA,
				"%s: this is a database, but not rocprofv3's", source->path);
	err = err ?: query(&database, AGENT_QUERY, take_agent)
		  ?: query(&database, LAUNCH_QUERY, take_launch);
	sqlite3_close(database.handle);
	free(bytes);
	return err;
}
