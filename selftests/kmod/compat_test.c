// SPDX-License-Identifier: MIT
/* A 32-bit caller gets the same answers, and the same stop when it is killed. */
#include <libgen.h>
#include <limits.h>
#include <sys/socket.h>

#include "compat.h"
#include "lib/harness.h"

#define PC 0x7f1234567890ULL

GPU_FIXTURE(compat, "navi31");

static struct compat_session plan_session(const struct client *client)
{
	struct compat_session session = {
		.attach = client->attach,
		.pin = { .size = sizeof(session.pin), .dmabuf_fd = client->trace.dmabuf },
		.sampler = sampler_args(client, 1000),
		.read = { .size = sizeof(session.read),
			  .capacity = COMPAT_SAMPLES,
			  .timeout_ms = PATIENCE_MS },
		.arm = { sizeof(session.arm), SQTRACE_ARM_SQTT, LONG_DEADLINE_MS },
		.disarm.size = sizeof(session.disarm),
		.snapshot = { .size = sizeof(session.snapshot), .capacity = SQTRACE_MAX_ENGINES },
		.recover.size = sizeof(session.recover),
		.info.size = sizeof(session.info),
		.device_fd = client->fd,
	};

	return session;
}

/* The program lies beside this one. It inherits every descriptor, and exits with exec's errno. */
static pid_t start_caller(int socket, int last_fd)
{
	pid_t child = fork_child();
	char path[PATH_MAX] = "";

	if (child)
		return child;
	must(readlink("/proc/self/exe", path, sizeof(path) - 1) > 0);
	must(!chdir(dirname(path)));
	dup2(socket, STDIN_FILENO);
	for (int fd = 0; fd <= last_fd; fd++)
		fcntl(fd, F_SETFD, 0);
	execl("./compat_caller", "compat_caller", NULL);
	_exit(errno);
}

TEST_F(compat, every_call_works_from_32_bits)
{
	uint32_t engines = (uint32_t)__builtin_popcount(self->gpu.engines);
	struct client *client = &self->client;
	struct compat_session session;
	int sockets[2];
	pid_t caller;

	client_open(client, &self->gpu);
	client_allocate(client);
	client_run_waves(client, PC, 100);
	session = plan_session(client);
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
	ASSERT_EQ(sizeof(session), write(sockets[0], &session, sizeof(session)));
	caller = start_caller(sockets[1], client->status.dmabuf);
	close(sockets[1]);
	if (read(sockets[0], &session, sizeof(session)) != sizeof(session)) {
		int error = reap(caller);

		ASSERT_TRUE(error == ENOEXEC || error == ENOENT);
		SKIP(return, "cannot run a 32-bit x86 program: %s", strerror(error));
	}

	ASSERT_EQ(0, session.result);
	EXPECT_NE(0, session.attach.capabilities & SQTRACE_CAP_SAMPLER);
	EXPECT_EQ(TRACE_BYTES, session.pin.total_bytes);
	EXPECT_EQ(COMPAT_SAMPLES, session.read.count);
	EXPECT_LE(COMPAT_SAMPLES, session.read.totals.produced);
	EXPECT_EQ(PC, session.samples[COMPAT_SAMPLES - 1].pc);
	EXPECT_EQ(engines, session.disarm.count);
	EXPECT_EQ(engines, session.snapshot.count);
	EXPECT_EQ(31 - __builtin_clz(self->gpu.engines), session.engines[engines - 1].engine);
	EXPECT_EQ(SQTRACE_STATE_ARMED, session.info.state);
	EXPECT_EQ(TRACE_BYTES, session.info.pinned_bytes);

	client_wait(client, client_submit(client, JOB_START_ONLY, SQTRACE_ARM_SQTT));
	EXPECT_EQ(self->gpu.engines, gpu_now(&self->gpu).sqtt_on);
	kill_and_reap(caller);
	EXPECT_EQ(0, gpu_now(&self->gpu).sqtt_on);
	EXPECT_EQ(0, gpu_now(&self->gpu).pins);
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
