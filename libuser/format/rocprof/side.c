// SPDX-License-Identifier: MIT
/* Sorts side files into runs by their names, and finds the process that each run belongs to. */

#include "base/text.h"
#include "format/att/att.h"
#include "format/rocprof/results.h"
#include "format/rocprof/side_run.h"

#define CSV_SUFFIX ".csv"

/* A file's name is the run's prefix, which is "PID_" unless -o gave another, and then @name. */
static const struct {
	const char *name;
	const char *format;
	const struct csv_column *columns;
	int (*read)(struct side_run *run, const struct source *source);
} kinds[SIDE_NONE] = {
	[SIDE_DATABASE] = { "results.db", "rocpd database", NULL, read_database },
	[SIDE_AGENTS] = { "agent_info", "rocprofv3 CSV", agent_info_columns, read_agent_info },
	[SIDE_LAUNCHES] = { "kernel_trace", "rocprofv3 CSV", kernel_trace_columns,
			    read_kernel_trace },
	[SIDE_SAMPLES] = { "pc_sampling", "rocprofv3 CSV", pc_sampling_columns, read_pc_sampling },
};

/* Whether @path has just the name that rocprofv3 gives to this kind. */
static bool has_usual_name(const char *path, enum side_kind kind)
{
	static const char *const methods[] = { "_host_trap" CSV_SUFFIX, "_stochastic" CSV_SUFFIX };
	const char *name = strstr(path_leaf(path), kinds[kind].name);

	if (!name)
		return false;
	name += strlen(kinds[kind].name);
	if (kind == SIDE_SAMPLES)
		return !strcmp(name, methods[0]) || !strcmp(name, methods[1]);
	return !strcmp(name, kinds[kind].columns ? CSV_SUFFIX : "");
}

enum side_kind side_kind_of(struct reading *reading, const char *path)
{
	struct source source;
	bool opens = !reading_look(reading, path, &source, &(struct diag){ 0 });
	enum side_kind kind;

	for (kind = 0; opens && kind < SIDE_NONE; kind++) {
		if (kinds[kind].columns ? csv_detect(&source, kinds[kind].columns)
					: is_database(&source))
			return kind;
	}
	for (kind = 0; kind < SIDE_NONE && !has_usual_name(path, kind); kind++)
		continue;
	return kind;
}

/* The length of the start of its path that the files of a run share. */
static size_t prefix_length(const struct side_file *file)
{
	const char *name = strcasestr(path_leaf(file->path), kinds[file->kind].name);

	return name ? (size_t)(name - file->path) : path_stem_length(file->path);
}

static int compare_runs(const struct side_file *a, const struct side_file *b)
{
	size_t length = prefix_length(a), other = prefix_length(b);

	return strncmp(a->path, b->path, min(length, other)) ?: cmp_int(length, other);
}

static int compare_files(const void *first, const void *second)
{
	const struct side_file *a = first, *b = second;

	return compare_runs(a, b) ?: cmp_int(a->kind, b->kind) ?: strcmp(a->path, b->path);
}

/* How an input that was read earlier may belong to a run. Higher is surer. */
enum kinship {
	KIN_NONE,
	KIN_FOLDER, /* its name has no prefix, and it lies in the run's folder or the one above */
	KIN_PREFIX,
};

static size_t folder_length(const char *path, size_t length)
{
	const char *slash = memrchr(path, '/', length);

	return slash ? (size_t)(slash + 1 - path) : 0;
}

static enum kinship kinship_of(const char *path, const struct side_file *file)
{
	size_t prefix = prefix_length(file), folder = folder_length(file->path, prefix);
	const char *viewer = strstr(path, VIEWER_FOLDER_PREFIX);
	size_t own_folder = folder_length(path, viewer ? (size_t)(viewer - path) : strlen(path));
	size_t own_prefix = own_folder + att_trace_name(path).process_length;

	if (ends_with(path, ROCPROF_JSON_SUFFIX))
		own_prefix = strlen(path) - strlen(ROCPROF_JSON_SUFFIX);
	if (!viewer && own_prefix > own_folder)
		return own_prefix == prefix && !strncmp(path, file->path, prefix) ? KIN_PREFIX
										  : KIN_NONE;
	if (own_folder != folder &&
	    (!folder || own_folder != folder_length(file->path, folder - 1)))
		return KIN_NONE;
	return strncmp(path, file->path, own_folder) ? KIN_NONE : KIN_FOLDER;
}

/* What the capture holds of a run already. */
struct kin {
	enum kinship kinship;
	u32 process;
	bool several; /* processes are that close */
	bool has_samples;
};

static void consider(struct kin *kin, struct side_run *run, u32 process, enum kinship kinship)
{
	if (!kinship || process == NO_INDEX)
		return;
	if (kinship > kin->kinship)
		*kin = (struct kin){ kinship, process, .has_samples = kin->has_samples };
	kin->several |= kinship == KIN_FOLDER && kin->kinship == KIN_FOLDER &&
			process != kin->process;
	if (kin->several && kinship == KIN_FOLDER)
		side_describe_devices(run, process);
}

static struct kin find_kin(struct side_run *run, const struct side_file *file)
{
	const struct capture *capture = run->reading->capture;
	struct kin kin = { .process = NO_INDEX };

	vec_for_each(stream, &capture->streams)
		consider(&kin, run, stream_window(capture, stream)->process,
			 kinship_of(stream->source.path, file));
	vec_for_each(set, &capture->sample_sets) {
		const char *path = set->source.path;
		enum kinship kinship = kinship_of(path, file);

		/* Each CSV of samples is a recording of its own. */
		if (strcasestr(path_leaf(path), CSV_SUFFIX) && !strstr(path, VIEWER_FOLDER_PREFIX))
			continue;
		kin.has_samples |= kinship != KIN_NONE;
		consider(&kin, run, set->process, kinship);
	}
	return kin;
}

static u32 pid_of(const struct side_file *file)
{
	const char *leaf = path_leaf(file->path);
	char *end;
	u64 pid = strtoull(leaf, &end, 10);

	return end + 1 == file->path + prefix_length(file) && pid <= INT32_MAX ? (u32)pid : 0;
}

/* A file that the user named must open. In a folder, one that fails costs only itself. */
static int read_file(struct side_run *run, const struct side_file *file, const char *named)
{
	struct diag *diag = run->reading->diag;
	struct source source;
	int err = reading_open(run->reading, file->path, &source);

	run->path = file->path;
	err = err ?: kinds[file->kind].read(run, &source);
	if (file->path == named && !run->writer.batches.count)
		return err;
	/* Without these, no trace or launch is lost. */
	if (err != -ENODATA && (err != -EBADMSG || file->kind != SIDE_AGENTS))
		return diag_contain(diag, err);
	diag_warn(diag, "left out %s", diag->error);
	return 0;
}

static int begin_process(struct side_run *run, const struct side_file *file)
{
	struct reading *reading = run->reading;

	if (run->process != NO_INDEX) {
		reading->origin = reading->capture->processes.items[run->process].origin;
		return 0;
	}
	return reading_begin(reading, file->path, kinds[file->kind].format)
		       ?: reading_add_process(reading, pid_of(file), &run->process);
}

/* With nothing else to show, a file that the user named shows its GPUs. */
static int add_all_gpus(struct side_run *run, const struct side_file *file)
{
	int err = begin_process(run, file);
	u32 device;

	for (u32 i = 0; !err && i < run->gpus.count; i++)
		err = side_device(run, i, &device);
	return err;
}

/* @rivals says that another run's files lie in the same folder. */
static int read_run(struct side_run *run, const struct side_file *files, u32 count,
		    const char *named, bool rivals)
{
	const struct side_file *main_file = NULL, *file = files, *end = files + count;
	struct diag *diag = run->reading->diag;
	u32 launch_files = 0;
	struct kin kin;
	int err = 0;

	for (; !err && file < end && file->kind != SIDE_SAMPLES; file++) {
		err = read_file(run, file, named);
		launch_files += file->kind != SIDE_AGENTS;
		if (!main_file && run->writer.batches.count)
			main_file = file;
	}
	if (err)
		return err;
	kin = find_kin(run, files);
	if (file < end && !kin.has_samples)
		main_file = file;
	if (main_file && kin.kinship == KIN_FOLDER && (kin.several || rivals)) {
		diag_note(
			diag,
			"left out %s, since nothing tells which of the traces beside it are its own; -i reads it alone",
			main_file->path);
		main_file = NULL;
	}
	run->process = kin.process;
	run->joins_launches = run->reading->capture->launch_sets.count && (named || kin.kinship);
	if (main_file)
		err = begin_process(run, main_file) ?: side_merge_launches(run, launch_files);
	else if (named && !kin.kinship)
		err = add_all_gpus(run, files);
	if (kin.kinship)
		side_describe_devices(run, kin.process);
	for (; !err && main_file && !kin.has_samples && file < end; file++)
		err = read_file(run, file, named);
	return err;
}

/* Whether a run other than that of @file may have launches or samples in its folder. */
static bool has_rivals(const struct side_file *file, const struct side_file *files, u32 count)
{
	size_t length = (size_t)(path_leaf(file->path) - file->path);

	return find_first(other, files, count,
			  other->kind != SIDE_AGENTS && !strncmp(file->path, other->path, length) &&
				  path_leaf(other->path) == other->path + length &&
				  compare_runs(file, other));
}

static int read_runs(struct reading *reading, struct side_file *files, u32 count, const char *named)
{
	int err = 0;

	vec_sort_items(files, count, sizeof(*files), compare_files);
	for (u32 first = 0, end; !err && first < count; first = end) {
		struct side_run run = { .reading = reading, .unknown_gpu.device = NO_INDEX };

		for (end = first + 1; end < count && !compare_runs(&files[first], &files[end]);
		     end++)
			continue;
		err = read_run(&run, files + first, end - first, named,
			       has_rivals(&files[first], files, count));
		side_run_free(&run);
	}
	return err;
}

int side_read_all(struct reading *reading, struct side_file *files, u32 count)
{
	return read_runs(reading, files, count, NULL);
}

int side_read_named(struct reading *reading, const char *path)
{
	struct side_file files[2] = { { path, side_kind_of(reading, path) } };
	struct source source;
	bool has_agents;

	files[1].kind = SIDE_AGENTS;
	files[1].path = pool_printf(&reading->capture->pool, "%.*s%s" CSV_SUFFIX,
				    (int)prefix_length(files), path, kinds[SIDE_AGENTS].name);
	if (!files[1].path)
		return diag_no_memory(reading->diag);
	has_agents = files->kind > SIDE_AGENTS &&
		     !reading_look(reading, files[1].path, &source, &(struct diag){ 0 });
	return read_runs(reading, files, 1 + has_agents, path);
}
