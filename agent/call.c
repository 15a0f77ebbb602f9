// SPDX-License-Identifier: MIT
/*
 * Calls to the recorder. Each has a connection of its own, so threads need not take turns, and no
 * descriptor stays open for the program to close and reuse.
 */
#include <errno.h>
#include <poll.h>

#include "agent.h"

/* Counted in steps, so that time for which the whole job was stopped counts as one. */
#define REPLY_STEP_MS 1000
#define REPLY_STEPS 60

static struct sockaddr_un address;
static socklen_t address_size;

void call_find_recorder(void)
{
	const char *name = secure_getenv(AGENT_VARIABLE);

	if (name)
		address_size = agent_socket_address(&address, name);
}

int call_open(void)
{
	int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (connection < 0)
		return -1;
	if (address_size && !connect(connection, (struct sockaddr *)&address, address_size) &&
	    agent_trusted_peer(connection))
		return connection;
	close(connection);
	return -1;
}

bool call_exchange(int connection, struct agent_request *request, void *reply, size_t size)
{
	struct pollfd watched = { .fd = connection, .events = POLLIN };

	request->protocol = AGENT_PROTOCOL;
	request->process = agent.settings.process;
	if (send(connection, request, sizeof(*request), MSG_NOSIGNAL) < 0)
		return false;
	if (!size)
		return true;
	for (u32 steps = 0; steps < REPLY_STEPS;) {
		int ready = poll(&watched, 1, REPLY_STEP_MS);

		if (ready > 0) {
			errno = ECONNRESET;
			return recv(connection, reply, size, 0) == (ssize_t)size;
		}
		steps += !ready || errno != EINTR;
	}
	errno = ETIMEDOUT;
	return false;
}
