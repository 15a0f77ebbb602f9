// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "base/vec.h"
#include "code/symbolize/llvm.h"
#include "code/symbolize/llvm_child.h"

struct dialect {
	const struct target *target;
	bool wave64;
	void *context;
};

struct server {
	struct llvm llvm;
	VEC(struct dialect) dialects;
	struct diag diag;
};

static void *context_for(struct server *server, const struct llvm_request *request)
{
	struct dialect added = { request->target, request->wave64, NULL };

	vec_for_each(dialect, &server->dialects) {
		if (dialect->target == added.target && dialect->wave64 == added.wave64)
			return dialect->context;
	}
	if (!llvm_context(&server->llvm, added.target, added.wave64, &added.context,
			  &server->diag) &&
	    vec_push(&server->dialects))
		*vec_last(&server->dialects) = added;
	return added.context;
}

static enum llvm_status answer(struct server *server, const struct llvm_request *request,
			       char *text)
{
	void *context = context_for(server, request);

	if (!context)
		return LLVM_UNSUPPORTED;
	if (request->size && server->llvm.disassemble(context, request->bytes, request->size, 0,
						      text, DIAG_TEXT_MAX) != request->size)
		return LLVM_REJECTED;
	return LLVM_DONE;
}

static void serve(int socket, void *context __maybe_unused)
{
	struct server server = { 0 };
	bool missing = llvm_load(&server.llvm, &server.diag);
	struct llvm_request request;

	while (child_receive(socket, &request, sizeof(request))) {
		struct llvm_reply reply = { 0 };

		reply.status = missing ? LLVM_MISSING : answer(&server, &request, reply.text);
		if (reply.status >= LLVM_UNSUPPORTED)
			memcpy(reply.text, server.diag.error, sizeof(reply.text));
		if (!child_send(socket, &reply, sizeof(reply)))
			break;
	}
}

void llvm_child_ask(struct child *child, const struct llvm_request *request,
		    struct llvm_reply *reply)
{
	int error = child->pid ? 0 : -child_start(child, serve, NULL);

	if (error) {
		reply->status = LLVM_MISSING;
		snprintf(reply->text, sizeof(reply->text), "cannot start a process for LLVM: %s",
			 strerror(error));
		return;
	}
	if (!child_send(child->socket, request, sizeof(*request)) ||
	    !child_receive(child->socket, reply, sizeof(*reply))) {
		child_stop(child);
		reply->status = LLVM_CRASHED;
	}
	reply->text[sizeof(reply->text) - 1] = 0;
}
