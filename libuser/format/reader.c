// SPDX-License-Identifier: MIT
#include "format/reader.h"

int reading_begin(struct reading *reading, const char *path, const char *format)
{
	struct pool *pool = &reading->capture->pool;
	struct origin origin = {
		.path = pool_strdup(pool, path),
		.format = pool_strdup(pool, format),
		.command = "",
	};

	if (!origin.path || !origin.format)
		return diag_no_memory(reading->diag);
	reading->origin = reading_next(reading, origins);
	return reading_add(reading, origins, origin);
}

int reading_look(struct reading *reading, const char *path, struct source *source,
		 struct diag *diag)
{
	return unpacked_look(reading->unpacked, path, source, diag);
}

int reading_open(struct reading *reading, const char *path, struct source *source)
{
	int err;

	path = pool_strdup(&reading->capture->pool, path);
	if (!path)
		return diag_no_memory(reading->diag);
	err = reading_add(reading, files, path)
		      ?: reading_look(reading, path, source, reading->diag);
	/* The content of a compressed file goes by that file's name. */
	return err || source->path == path ? err : reading_add(reading, files, source->path);
}

int reading_add_process(struct reading *reading, u32 pid, u32 *process)
{
	*process = reading_next(reading, processes);
	return reading_add(reading, processes,
			   (struct process){
				   .origin = reading->origin, .pid = pid, .command = "" });
}
