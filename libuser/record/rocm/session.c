// SPDX-License-Identifier: MIT
#include "record/rocm/session.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

#include "record/origin.h"
#include "record/system.h"

#define SERVE_MS 20
/* Launches take less room in large batches. */
#define LAUNCH_FLUSH_NS NSEC_PER_SEC

int rocm_lose(struct rocm_session *session, const char *format, ...)
{
	char text[DIAG_TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (losses_hold(&session->capture.losses, text))
		return 0;
	diag_damage(session->diag, "%s", text);
	return losses_add(&session->capture.losses, text) ? diag_no_memory(session->diag) : 0;
}

int rocm_open(struct rocm_session **opened, const struct via_request *request, const char *folder,
	      struct diag *diag)
{
	struct rocm_session *session = *opened = calloc(1, sizeof(*session));
	int err;

	if (!session)
		return diag_no_memory(diag);
	*session = (struct rocm_session){
		.request = request, .folder = folder, .diag = diag, .listener = -1
	};
	session->names = code_cache_new(&session->capture);
	session->has_pattern = request->kernel &&
			       !regcomp(&session->kernel_pattern, request->kernel,
					REG_EXTENDED | REG_NOSUB);
	if (!session->names || (request->kernel && !session->has_pattern))
		return diag_no_memory(diag);
	err = origin_add_local(&session->capture, request->data_path, request->command_line, diag);
	return err ?: rocm_listen(session);
}

/* An earlier file of that name is left alone until there is something to replace it with. */
static int save(struct rocm_session *session, bool all_launches)
{
	const struct via_request *request = session->request;
	struct capture *capture = &session->capture;
	int err = 0;

	vec_for_each(process, &session->processes)
		err = err ?: rocm_read_log(session, *process);
	if (err || !session->launches)
		return err;
	if (all_launches || monotonic_ns() - session->flush_time > LAUNCH_FLUSH_NS) {
		session->flush_time = monotonic_ns();
		if (launch_writer_flush(&session->launch_writer, capture))
			return diag_no_memory(session->diag);
	}
	if (session->writer)
		err = data_writer_append(session->writer, capture, session->diag);
	else
		err = request->claim(request->context, capture, &session->path, session->diag)
			      ?: data_writer_create(session->path, capture, &session->writer,
						    session->diag);
	if (!err) {
		vec_for_each(process, &session->processes)
			rocm_trim_log(*process);
	}
	return err;
}

/* Gives whether any agent called. With no timeout, it may be the last step. */
static bool step(struct rocm_session *session, int timeout_ms)
{
	int result = rocm_take_calls(session, timeout_ms);

	session->error = result < 0 ? result : save(session, !timeout_ms);
	if (!session->error)
		return result;
	memcpy(session->error_text, session->diag->error, sizeof(session->error_text));
	rocm_hang_up(session);
	/* An agent stops once it cannot open its log. */
	vec_for_each(process, &session->processes)
		unlink((*process)->log_path);
	return false;
}

void rocm_serve(struct rocm_session *session)
{
	if (session->error)
		usleep(SERVE_MS * 1000);
	else
		step(session, SERVE_MS);
}

/* Gives whether any window went. */
static bool drop_windows(struct capture *capture, const bool *kept, u32 *new_index)
{
	u32 windows = 0, streams = 0;

	for (u32 i = 0; i < capture->windows.count; i++) {
		new_index[i] = windows;
		if (kept[i])
			capture->windows.items[windows++] = capture->windows.items[i];
	}
	vec_for_each(stream, &capture->streams) {
		if (!kept[stream->window])
			continue;
		stream->window = new_index[stream->window];
		capture->streams.items[streams++] = *stream;
	}
	capture->streams.count = streams;
	swap(capture->windows.count, windows);
	return capture->windows.count < windows;
}

/* The file has got every trace as it came, in case no better one should. Now the others go. */
static int drop_replaced_traces(struct rocm_session *session)
{
	struct capture *capture = &session->capture;
	const char *path = session->path;
	const char *better = pool_printf(&session->pool, "%s/" DATA_DEFAULT_PATH, session->folder);
	bool *kept = pool_alloc(&session->pool, capture->windows.count + 1, sizeof(*kept));
	u32 *new_index = pool_alloc(&session->pool, capture->windows.count + 1, sizeof(*new_index));
	int err;

	if (!better || !kept || !new_index)
		return diag_no_memory(session->diag);
	rocm_keep_best(session, kept);
	if (!drop_windows(capture, kept, new_index))
		return 0;
	err = data_write(capture, better, session->diag);
	if (!err && rename(better, path))
		err = diag_errno(session->diag, "cannot write %s", path);
	if (err)
		diag_warn(session->diag, "%s; %s keeps the traces that were taken again as well",
			  session->diag->error, path);
	return 0;
}

static void warn_of_loose_end(const struct rocm_session *session)
{
	vec_for_each(item, &session->processes) {
		const struct rocm_process *process = *item;
		const char *name = session->capture.processes.items[process->index].command;

		if (process->ended || !process->gpus.count || session->capture.losses.list.count)
			continue;
		if (process->pid > 0 && !kill(process->pid, 0))
			diag_warn(
				session->diag,
				"the command left %s running, and the rest of its run is not recorded",
				name);
		else
			diag_warn(
				session->diag,
				"%s ended by a signal, _exit() or exec(), so its last launches may be missing",
				name);
		return;
	}
}

int rocm_finish(struct rocm_session *session)
{
	struct diag *diag = session->diag;
	int err;

	/* Processes that are still running may keep calling. */
	for (u32 turns = 2 * session->calls.count + 2;
	     turns && !session->error && step(session, 0);)
		turns--;
	rocm_hang_up(session);
	if (!session->error)
		warn_of_loose_end(session);
	err = session->writer ? data_writer_close(session->writer, !session->error, diag) : 0;
	if (session->error)
		return diag_fail(diag, -session->error, "%s%s", session->error_text,
				 session->writer ? "; the file holds what was recorded until then"
						 : "");
	return err ?: session->writer ? drop_replaced_traces(session) : 0;
}

void rocm_close(struct rocm_session *session)
{
	if (!session)
		return;
	rocm_hang_up(session);
	vec_for_each(gpu, &session->gpus)
		rocm_close_gpu(*gpu);
	vec_for_each(choice, &session->choices)
		vec_free(&(*choice)->traces);
	vec_for_each(process, &session->processes) {
		vec_free(&(*process)->gpus);
		vec_free(&(*process)->code);
		vec_free(&(*process)->kernels);
		vec_free(&(*process)->modules);
		vec_free(&(*process)->places);
		vec_free(&(*process)->stacks);
		vec_free(&(*process)->ranges);
	}
	if (session->has_pattern)
		regfree(&session->kernel_pattern);
	vec_free(&session->calls);
	vec_free(&session->processes);
	vec_free(&session->gpus);
	vec_free(&session->choices);
	map_free(&session->choice_by_identity);
	launch_writer_free(&session->launch_writer);
	code_cache_free(session->names);
	capture_free(&session->capture);
	pool_free(&session->pool);
	free(session);
}
