// SPDX-License-Identifier: MIT
/* Answers the agents' calls. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "record/origin.h"
#include "record/rocm/session.h"
#include "record/system.h"

#define LEAST_PATIENCE_NS (100 * NSEC_PER_MSEC)

int rocm_listen(struct rocm_session *session)
{
	struct sockaddr_un address;
	u64 random = 0;

	session->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (session->listener < 0 || getrandom(&random, sizeof(random), 0) < 0)
		return diag_errno(session->diag, "cannot make a socket for the agent");
	snprintf(session->socket_name, sizeof(session->socket_name), "sqtrace-%016" PRIx64, random);
	if (bind(session->listener, (struct sockaddr *)&address,
		 agent_socket_address(&address, session->socket_name)) ||
	    listen(session->listener, SOMAXCONN))
		return diag_errno(session->diag, "cannot listen for the agent");
	return 0;
}

void rocm_hang_up(struct rocm_session *session)
{
	vec_for_each(call, &session->calls) {
		if (call->trace)
			rocm_release_gpu(call->trace->gpu);
		free(call->trace);
		close(call->fd);
	}
	session->calls.count = 0;
	if (session->listener >= 0)
		close(session->listener);
	session->listener = -1;
}

/* If the agent has gone, its connection shows that next. */
static void reply(const struct rocm_call *call, const void *bytes, size_t size)
{
	send(call->fd, bytes, size, MSG_NOSIGNAL);
}

static int welcome(struct rocm_session *session, const struct rocm_call *call, const char *program)
{
	const struct via_request *request = session->request;
	struct rocm_process *process = pool_alloc(&session->pool, 1, sizeof(*process));
	struct agent_settings settings = { .process = session->processes.count,
					   .traces = via_events(request) & BIT(EVENT_SQTT),
					   .stacks = !request->no_stacks };
	const char *path = pool_printf(&session->pool, "%s/%u.log", session->folder,
				       settings.process);
	int log;

	if (!process || !path || vec_add(&session->processes, process))
		return diag_no_memory(session->diag);
	*process = (struct rocm_process){ .index = settings.process,
					  .pid = call->pid,
					  .log_path = path };
	log = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (log < 0 || close(log))
		return diag_errno(session->diag, "cannot create %s", path);
	if (request->events & BIT(EVENT_PC))
		settings.sample_interval_us = via_sample_interval_us(request);
	snprintf(settings.log_path, sizeof(settings.log_path), "%s", path);
	snprintf(settings.range_pattern, sizeof(settings.range_pattern), "%s",
		 request->range ?: "");
	reply(call, &settings, sizeof(settings));
	return origin_add_process(&session->capture, (u32)max(call->pid, 0), program,
				  session->diag);
}

/*
 * A launch waits for an earlier trace to end, but not for ever: that trace may itself wait for
 * something that the launching thread has yet to do. A program that does so once will do so again.
 */
static bool has_waited_enough(struct rocm_gpu *gpu, const struct rocm_call *call)
{
	u64 now = monotonic_ns();

	if (now - min(gpu->busy_since, call->waiting_since) < gpu->patience)
		return false;
	if (now - call->waiting_since > gpu->patience / 2)
		gpu->patience = max(gpu->patience / 2, LEAST_PATIENCE_NS);
	return true;
}

/* Leaves the call waiting if its GPU is busy. */
static int answer_launch(struct rocm_session *session, struct rocm_call *call)
{
	struct rocm_gpu *gpu = call->process->gpus.items[call->question.gpu];
	struct launch_answer answer = {};
	struct rocm_choice *choice;
	int err = rocm_find_choice(session, call->process, &call->question, &choice);
	u64 pass;

	if (err)
		return err;
	choice->launches += call->question.unasked;
	call->question.unasked = 0;
	pass = rocm_launches_to_pass(session, choice);
	if (pass)
		answer.pass = pass - 1;
	else if (rocm_claim_gpu(gpu))
		err = rocm_begin_trace(session, call, choice, &answer.data_bytes);
	else if (has_waited_enough(gpu, call))
		choice->obstacle = "an earlier trace kept the GPU busy for too long";
	else
		return 0;
	choice->launches++;
	call->waiting_since = 0;
	reply(call, &answer, sizeof(answer));
	return err;
}

static int take_question(struct rocm_session *session, struct rocm_call *call,
			 const struct launch_question *question)
{
	struct rocm_process *process = call->process;
	int err = rocm_read_log(session, process);

	if (err)
		return err;
	if (question->kernel >= process->kernels.count || question->gpu >= process->gpus.count ||
	    process->damaged) {
		reply(call, &(struct launch_answer){ .pass = UINT64_MAX },
		      sizeof(struct launch_answer));
		return 0;
	}
	call->question = *question;
	call->waiting_since = monotonic_ns();
	return 0;
}

static int send_packets(struct rocm_session *session, const struct rocm_call *call,
			struct trace_addresses addresses)
{
	struct rocm_trace *trace = call->trace;

	if (aql_build(&trace->plan, addresses, aql_data_size(&trace->plan), &trace->packets))
		return diag_no_memory(session->diag);
	trace->started = true;
	reply(call, &trace->packets, sizeof(trace->packets));
	return 0;
}

static int take_request(struct rocm_session *session, struct rocm_call *call,
			struct agent_request *request)
{
	if (request->kind == REQUEST_HELLO || request->kind == REQUEST_PROBLEM)
		request->text[sizeof(request->text) - 1] = '\0';
	if (request->kind == REQUEST_HELLO)
		return welcome(session, call, request->text);
	if (request->process >= session->processes.count)
		return 0;
	call->process = session->processes.items[request->process];
	if (request->kind == REQUEST_PROBLEM)
		return rocm_lose(session, "%s: %s",
				 session->capture.processes.items[request->process].command,
				 request->text);
	if (request->kind == REQUEST_LAUNCH && !call->trace)
		return take_question(session, call, &request->launch);
	if (request->kind == REQUEST_PACKETS && call->trace)
		return send_packets(session, call, request->addresses);
	return 0;
}

/* Sets @call->fd to -1 at its end. */
static int attend_call(struct rocm_session *session, struct rocm_call *call)
{
	struct agent_request request = {};
	ssize_t size = recv(call->fd, &request, sizeof(request), MSG_DONTWAIT);
	struct rocm_trace *trace = call->trace;

	if (size == sizeof(request) && request.protocol == AGENT_PROTOCOL)
		return take_request(session, call, &request);
	close(call->fd);
	*call = (struct rocm_call){ .fd = -1 };
	if (trace)
		return rocm_end_trace(session, trace);
	if (size > 0)
		return rocm_lose(session, AGENT_LIBRARY
				 " is of another version than this command; install both again");
	return 0;
}

static int accept_calls(struct rocm_session *session)
{
	int fd;

	while ((fd = accept4(session->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
		struct rocm_call call = { .fd = fd, .pid = agent_trusted_peer(fd) };

		if (!call.pid || vec_add(&session->calls, call))
			close(fd);
	}
	if (errno == EAGAIN || errno == ECONNABORTED)
		return 0;
	return diag_errno(session->diag, "cannot take the agent's call");
}

int rocm_take_calls(struct rocm_session *session, int timeout_ms)
{
	u32 count = session->calls.count;
	struct pollfd *watched = calloc(count + 1, sizeof(*watched));
	int ready, err = 0;

	if (!watched)
		return diag_no_memory(session->diag);
	for (u32 i = 0; i <= count; i++)
		watched[i] = (struct pollfd){ i < count ? session->calls.items[i].fd
							: session->listener,
					      POLLIN, 0 };
	ready = max(poll(watched, count + 1, timeout_ms), 0);
	for (u32 i = 0; i < count; i++) {
		if (!err && watched[i].revents)
			err = attend_call(session, &session->calls.items[i]);
	}
	vec_keep(call, &session->calls, call->fd >= 0);
	/* In the order in which they came. */
	vec_for_each(call, &session->calls) {
		if (!err && call->waiting_since)
			err = answer_launch(session, call);
	}
	if (!err && watched[count].revents)
		err = accept_calls(session);
	free(watched);
	return err ?: ready;
}
