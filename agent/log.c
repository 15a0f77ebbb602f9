// SPDX-License-Identifier: MIT
/* Records gather in memory. The file is open only while they are being written to it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "agent.h"
#include "base/bytes.h"

static struct buffer unwritten;
static u32 counts[LOG_KIND_COUNT];

/* Keeps flushes in order. It is taken before the agent's lock. */
static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
/* The file may end within a record, so nothing more can follow. */
static bool broken;

void log_reset(void)
{
	unwritten = (struct buffer){};
	memset(counts, 0, sizeof(counts));
	file_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	broken = false;
}

u32 log_add(enum log_kind kind, const void *fields, size_t size, const void *tail, size_t tail_size)
{
	struct log_header header = { kind, (u32)tail_size };

	unwritten.failed |= tail_size > UINT32_MAX;
	buffer_add(&unwritten, &header, sizeof(header));
	if (size)
		buffer_add(&unwritten, fields, size);
	if (tail_size)
		buffer_add(&unwritten, tail, tail_size);
	return counts[kind]++;
}

/* Gives an errno. */
static int append(const u8 *bytes, size_t size)
{
	int fd = open(agent.settings.log_path, O_WRONLY | O_APPEND | O_CLOEXEC), error = 0;

	if (fd < 0)
		return errno;
	while (size && !error) {
		ssize_t written = write(fd, bytes, size);

		if (written < 0) {
			error = errno;
		} else {
			bytes += written;
			size -= (size_t)written;
		}
	}
	close(fd);
	return error;
}

/* A write past the limit on file sizes raises SIGXFSZ, which would kill the program. */
static int append_without_signals(const u8 *bytes, size_t size)
{
	sigset_t blocked, old;
	int error;

	sigfillset(&blocked);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	error = append(bytes, size);
	if (error == EFBIG) {
		sigemptyset(&blocked);
		sigaddset(&blocked, SIGXFSZ);
		sigtimedwait(&blocked, NULL, &(struct timespec){});
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return error;
}

void log_flush(void)
{
	struct buffer records = {};
	int error = 0;

	pthread_mutex_lock(&file_lock);
	pthread_mutex_lock(&agent.lock);
	swap(records, unwritten);
	pthread_mutex_unlock(&agent.lock);
	if (records.failed)
		error = ENOMEM;
	else if (records.size && !broken)
		error = append_without_signals(records.bytes, records.size);
	broken |= error;
	pthread_mutex_unlock(&file_lock);
	buffer_free(&records);
	if (error)
		agent_fail("write its log", error);
}
