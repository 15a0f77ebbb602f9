// SPDX-License-Identifier: MIT
/*
 * Reads an agent's log as it grows. It was written inside someone else's program, so nothing in it
 * is taken on trust. Code, streams and samples stay where they are until they are saved.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "record/rocm/session.h"

#define TAIL_MAX MIB(1) /* of a symbol */
#define TRIM_STEP MIB(4)

struct record {
	struct rocm_session *session;
	struct rocm_process *process;
	union {
		struct log_gpu gpu;
		struct log_code code;
		struct log_unload unload;
		struct log_kernel kernel;
		struct log_module module;
		struct log_place place;
		struct log_range range;
		struct log_launch launch;
		struct log_stream stream;
		struct log_samples samples;
	};
	struct source tail;
	void *copy; /* of the tail, with a NUL after it, while a kind that reads it is taken */
};

/* A record's function gives -EBADMSG or -ENOMEM without a message. */
static bool is_index_or_none(u64 index, u32 count)
{
	return index < count || index == NO_INDEX;
}

static int add_load(struct rocm_session *session, struct rocm_process *process,
		    const struct rocm_code *code, bool unload, u64 time)
{
	process->last_load_time = max(process->last_load_time, time);
	return vec_add(&session->capture.loads,
		       (struct code_load){ .process = process->index,
					   .object = code->object,
					   .unload = unload,
					   .base_top = (u16)FIELD_GET(GPU_ADDRESS_TOP, code->base),
					   .base = code->base & GPU_ADDRESS_MASK,
					   .time = process->last_load_time });
}

int rocm_need_code(struct rocm_session *session, struct rocm_process *process, u32 index)
{
	const struct rocm_kernel *kernel = &process->kernels.items[index];
	struct rocm_code *code = kernel->code == NO_INDEX ? NULL
							  : &process->code.items[kernel->code];
	struct capture *capture = &session->capture;
	struct code_object object = { .process = NO_INDEX, .number = capture->objects.count + 1 };

	if (!code || code->object != NO_INDEX)
		return 0;
	code->object = capture->objects.count;
	object.source = code->source;
	object.name = pool_printf(&capture->pool, "code_object_%" PRIu64, object.number);
	if (!object.name || vec_add(&capture->objects, object) ||
	    add_load(session, process, code, false, kernel->first_time))
		return diag_no_memory(session->diag);
	return 0;
}

static int take_gpu(struct record *record)
{
	struct rocm_gpu *gpu;

	return rocm_find_gpu(record->session, &record->gpu, &gpu)
		       ?: vec_add(&record->process->gpus, gpu);
}

static int take_code(struct record *record)
{
	return vec_add(&record->process->code, (struct rocm_code){ .source = record->tail,
								   .base = record->code.base,
								   .object = NO_INDEX });
}

static int take_unload(struct record *record)
{
	struct rocm_process *process = record->process;
	const struct rocm_code *code;

	if (record->unload.code >= process->code.count)
		return -EBADMSG;
	code = &process->code.items[record->unload.code];
	if (code->object == NO_INDEX)
		return 0;
	return add_load(record->session, process, code, true, record->unload.time);
}

static int take_kernel(struct record *record)
{
	struct rocm_process *process = record->process;
	const char *symbol = pool_strdup(&record->session->capture.pool, record->copy);

	if (!is_index_or_none(record->kernel.code, process->code.count))
		return -EBADMSG;
	if (!symbol ||
	    vec_add(&process->kernels,
		    (struct rocm_kernel){ symbol, (u32)record->kernel.code, record->kernel.time }))
		return -ENOMEM;
	/* A sample may be in any kernel. */
	if (record->session->request->events & BIT(EVENT_PC))
		return rocm_need_code(record->session, process, process->kernels.count - 1);
	return 0;
}

static int take_module(struct record *record)
{
	return rocm_add_module(record->session, record->process, &record->module, record->copy);
}

static int take_place(struct record *record)
{
	return rocm_add_place(record->session, record->process, &record->place, record->copy,
			      record->tail.size);
}

static int take_stack(struct record *record)
{
	return rocm_add_stack(record->session, record->process, record->copy,
			      record->tail.size / sizeof(u32));
}

static int take_range(struct record *record)
{
	return rocm_add_range(record->session, record->process, record->range.outer, record->copy);
}

/* NULL if the process has no trace on that GPU. */
static struct rocm_trace *trace_on(const struct rocm_process *process, u32 gpu)
{
	struct rocm_trace *trace = process->gpus.items[gpu]->trace;

	return trace && trace->process == process ? trace : NULL;
}

static int take_launch(struct record *record)
{
	const struct log_launch *launch = &record->launch;
	struct rocm_session *session = record->session;
	struct rocm_process *process = record->process;
	struct launch_record stored;

	if (launch->gpu >= process->gpus.count || launch->kernel >= process->kernels.count)
		return -EBADMSG;
	if (process->gpus.items[launch->gpu]->device == NO_INDEX)
		return 0;
	session->launches++;
	stored = (struct launch_record){
		.process = process->index,
		.device = process->gpus.items[launch->gpu]->device,
		.kernel = process->kernels.items[launch->kernel].symbol,
		.number = launch->number,
		.submit_time = launch->submit_time,
		.begin_time = launch->begin_time,
		.end_time = launch->end_time,
		.queue = launch->queue + 1,
		.thread = launch->thread,
		.grid = { launch->grid[0], launch->grid[1], launch->grid[2] },
		.group = { launch->group[0], launch->group[1], launch->group[2] },
		.lds_bytes = launch->lds_bytes,
		.scratch_bytes = launch->scratch_bytes,
	};
	if (launch->traced && trace_on(process, launch->gpu))
		trace_on(process, launch->gpu)->launch = stored;
	return rocm_find_frames(session, process, launch, &stored)
		       ?: launch_writer_add(&session->launch_writer, &session->capture, &stored);
}

static int take_end(struct record *record)
{
	record->process->ended = true;
	return 0;
}

static int take_stream(struct record *record)
{
	const struct log_stream *stream = &record->stream;
	struct rocm_trace *trace;

	if (stream->gpu >= record->process->gpus.count || stream->engine >= AGENT_MAX_ENGINES)
		return -EBADMSG;
	trace = trace_on(record->process, stream->gpu);
	if (trace) {
		trace->logged_engines |= BIT(stream->engine);
		trace->streams[stream->engine].status = stream->status;
		trace->streams[stream->engine].source = record->tail;
	}
	return 0;
}

static int take_samples(struct record *record)
{
	const struct log_samples *samples = &record->samples;
	u32 device;

	if (samples->gpu >= record->process->gpus.count || record->tail.size % SAMPLE_RECORD_SIZE)
		return -EBADMSG;
	device = record->process->gpus.items[samples->gpu]->device;
	if (device == NO_INDEX)
		return 0;
	return vec_add(&record->session->capture.sample_sets,
		       (struct sample_set){ .device = device,
					    .process = record->process->index,
					    .format = SAMPLES_HOST_TRAP,
					    .source = record->tail,
					    .begin_time = samples->begin_time,
					    .end_time = samples->end_time,
					    .dropped = samples->lost });
}

static const struct kind {
	size_t size;
	int (*take)(struct record *record);
	bool reads_tail;
} kinds[LOG_KIND_COUNT] = {
	[LOG_GPU] = { sizeof(struct log_gpu), take_gpu, false },
	[LOG_CODE] = { sizeof(struct log_code), take_code, false },
	[LOG_UNLOAD] = { sizeof(struct log_unload), take_unload, false },
	[LOG_KERNEL] = { sizeof(struct log_kernel), take_kernel, true },
	[LOG_MODULE] = { sizeof(struct log_module), take_module, true },
	[LOG_PLACE] = { sizeof(struct log_place), take_place, true },
	[LOG_STACK] = { 0, take_stack, true },
	[LOG_RANGE] = { sizeof(struct log_range), take_range, true },
	[LOG_LAUNCH] = { sizeof(struct log_launch), take_launch, false },
	[LOG_STREAM] = { sizeof(struct log_stream), take_stream, false },
	[LOG_SAMPLES] = { sizeof(struct log_samples), take_samples, false },
	[LOG_END] = { sizeof(struct log_end), take_end, false },
};

static int read_tail(struct record *record, FILE *file)
{
	size_t size = record->tail.size;

	if (size > TAIL_MAX)
		return -EBADMSG;
	record->copy = calloc(size + 1, 1);
	if (!record->copy)
		return -ENOMEM;
	return fread(record->copy, 1, size, file) == size ? 0 : -EBADMSG;
}

/* Gives -EAGAIN if the next record is not all there yet. */
static int read_record(struct rocm_session *session, struct rocm_process *process, FILE *file,
		       u64 file_size)
{
	struct record record = { .session = session, .process = process };
	struct log_header header;
	const struct kind *kind;
	int err = 0;

	if (fread(&header, sizeof(header), 1, file) != 1)
		return -EAGAIN;
	if (header.kind >= LOG_KIND_COUNT)
		return -EBADMSG;
	kind = &kinds[header.kind];
	record.tail = (struct source){ .path = process->log_path,
				       .offset = process->read + sizeof(header) + kind->size,
				       .size = header.tail_size };
	if (!range_fits(record.tail.offset, record.tail.size, file_size) ||
	    fread(&record.gpu, 1, kind->size, file) != kind->size)
		return -EAGAIN;
	process->read = record.tail.offset + record.tail.size;
	if (kind->reads_tail)
		err = read_tail(&record, file);
	else if (header.tail_size)
		fseeko(file, (off_t)process->read, SEEK_SET);
	if (header.kind == LOG_CODE)
		process->freed = process->read;
	err = err ?: kind->take(&record);
	free(record.copy);
	return err;
}

int rocm_read_log(struct rocm_session *session, struct rocm_process *process)
{
	struct stat status;
	FILE *file;
	int err = 0;

	if (process->damaged)
		return 0;
	if (stat(process->log_path, &status))
		return diag_errno(session->diag, "cannot read %s", process->log_path);
	if ((u64)status.st_size <= process->read)
		return 0;
	file = fopen(process->log_path, "re");
	if (!file)
		return diag_errno(session->diag, "cannot read %s", process->log_path);
	fseeko(file, (off_t)process->read, SEEK_SET);
	while (!err)
		err = read_record(session, process, file, (u64)status.st_size);
	fclose(file);
	process->damaged = err == -EBADMSG;
	if (process->damaged)
		return rocm_lose(
			session,
			"%s: the agent's log is corrupt, so the rest of the run is not recorded",
			session->capture.processes.items[process->index].command);
	return err == -EAGAIN ? 0 : err == -ENOMEM ? diag_no_memory(session->diag) : err;
}

/* Code may be needed at any later time, so only what follows the last of it goes. */
void rocm_trim_log(struct rocm_process *process)
{
	int fd;

	for (u32 gpu = 0; gpu < process->gpus.count; gpu++) {
		if (trace_on(process, gpu))
			return;
	}
	if (process->read - process->freed < TRIM_STEP)
		return;
	fd = open(process->log_path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	/* A file system that cannot do this just keeps the log until the end. */
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)process->freed,
		  (off_t)(process->read - process->freed));
	close(fd);
	process->freed = process->read;
}
