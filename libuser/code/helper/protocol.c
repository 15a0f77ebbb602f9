// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/socket.h>

#include "code/helper/protocol.h"

static bool transfer(int socket, void *bytes, size_t size, bool sending)
{
	for (size_t done = 0; done < size;) {
		ssize_t step = sending ? send(socket, (u8 *)bytes + done, size - done, MSG_NOSIGNAL)
				       : recv(socket, (u8 *)bytes + done, size - done, 0);

		if (step > 0)
			done += (size_t)step;
		else if (!step || errno != EINTR)
			return false;
	}
	return true;
}

bool message_send(int socket, struct message_header header, const struct buffer *body)
{
	header.body_size = body->size;
	return transfer(socket, &header, sizeof(header), true) &&
	       transfer(socket, body->bytes, body->size, true);
}

bool message_receive(int socket, struct message_header *header, struct buffer *body)
{
	buffer_free(body);
	if (!transfer(socket, header, sizeof(*header), false) || header->body_size >= SIZE_MAX ||
	    !buffer_extend(body, header->body_size + 1))
		return false;
	return transfer(socket, body->bytes, --body->size, false);
}
