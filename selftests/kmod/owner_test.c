// SPDX-License-Identifier: MIT
/* Whatever becomes of the owner, its trace ends; whatever other processes do, it goes on. */
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/harness.h"

#define AFTER_EXEC "--after-exec"
#define STOPPED_DEADLINE_MS 500

GPU_FIXTURE(owner, "navi31");

static bool is_tracing(const struct sim_state *gpu)
{
	struct sim_state state = gpu_now(gpu);

	return state.sqtt_on == gpu->engines && state.spm_on && state.pins == 2;
}

static bool has_let_go(const struct sim_state *gpu)
{
	struct sim_state state = gpu_now(gpu);

	return !state.sqtt_on && !state.spm_on && !state.pins && !state.vetoes;
}

static void trace(struct client *client, const struct sim_state *gpu)
{
	client_trace(client, gpu, BOTH_UNITS, LONG_DEADLINE_MS);
	must(!start_sampler(client, 1000, 0));
	must(is_tracing(gpu));
}

/* Returns once the child has stopped itself. */
static void wait_for_stop(pid_t child)
{
	int status;

	must(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
}

/* Every call that is the owner's alone. */
static bool is_refused(int fd, int error)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct sqtrace_read_samples samples;
	struct sqtrace_snapshot snapshot;
	struct sqtrace_disarm disarm;

	return do_pin(fd, -1, 0, 0) == error && do_arm(fd, SQTRACE_ARM_SQTT, 1) == error &&
	       do_snapshot(fd, &snapshot, engines) == error && do_disarm(fd, &disarm) == error &&
	       stop_sampler(fd) == error && read_samples(fd, NULL, 0, 0, &samples) == error;
}

TEST_F(owner, sigkill_stops_the_hardware)
{
	pid_t child = fork_child();

	if (!child) {
		trace(&self->client, &self->gpu);
		client_force_clocks(&self->client);
		raise(SIGKILL);
	}
	EXPECT_EQ(128 + SIGKILL, reap(child));
	EXPECT_TRUE(has_let_go(&self->gpu));
}

TEST_F(owner, sigkill_waits_for_a_start_that_is_still_queued)
{
	pid_t child;

	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 1);
	child = fork_child();
	if (!child) {
		client_pin(&self->client, &self->gpu);
		must(!do_arm(self->client.fd, BOTH_UNITS, LONG_DEADLINE_MS));
		client_submit(&self->client, JOB_START_ONLY, BOTH_UNITS);
		raise(SIGSTOP);
	}
	wait_for_stop(child);
	kill(child, SIGKILL);
	ASSERT_TRUE(eventually(strchr("DZ", process_state(child))));
	sleep_ns(100 * NS_PER_MS);
	EXPECT_EQ(2, gpu_now(&self->gpu).pins);

	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 0);
	EXPECT_EQ(128 + SIGKILL, reap(child));
	EXPECT_EQ(1, gpu_now(&self->gpu).windows);
	EXPECT_TRUE(has_let_go(&self->gpu));
}

TEST_F(owner, sigstop_is_covered_by_the_deadline)
{
	pid_t child;

	/* Held, so that however slow the machine, the start comes before the deadline's stop. */
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 1);
	child = fork_child();
	if (!child) {
		struct sqtrace_disarm result;

		client_pin(&self->client, &self->gpu);
		client_submit(&self->client, JOB_START_ONLY, BOTH_UNITS);
		must(!do_arm(self->client.fd, BOTH_UNITS, STOPPED_DEADLINE_MS));
		raise(SIGSTOP);
		must(!do_disarm(self->client.fd, &result));
		_exit(result.cause != SQTRACE_STOP_DEADLINE || result.forced != BOTH_UNITS);
	}
	wait_for_stop(child);
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 0);
	EXPECT_TRUE(eventually(gpu_now(&self->gpu).windows == 1 && !gpu_now(&self->gpu).spm_on));
	EXPECT_EQ(2, gpu_now(&self->gpu).pins);
	kill(child, SIGCONT);
	EXPECT_EQ(0, reap(child));
}

static int after_exec(int fd)
{
	bool refused = is_refused(fd, -EPERM);

	raise(SIGSTOP);
	close(fd);
	raise(SIGSTOP);
	return !refused;
}

static pid_t trace_and_exec(struct client *client, const struct sim_state *gpu, bool inherit)
{
	pid_t child = fork_child();

	if (!child) {
		char fd[16];

		trace(client, gpu);
		must(!fcntl(client->fd, F_SETFD, inherit ? 0 : FD_CLOEXEC));
		snprintf(fd, sizeof(fd), "%d", client->fd);
		execl("/proc/self/exe", "owner_test", AFTER_EXEC, fd, NULL);
		must(!"exec");
	}
	wait_for_stop(child);
	return child;
}

TEST_F(owner, exec_stops_the_hardware)
{
	pid_t child = trace_and_exec(&self->client, &self->gpu, false);

	EXPECT_TRUE(has_let_go(&self->gpu));
	EXPECT_TRUE(gpus_are_clean());
	kill_and_reap(child);
}

TEST_F(owner, a_new_program_that_inherits_the_file_can_only_close_it)
{
	pid_t child = trace_and_exec(&self->client, &self->gpu, true);

	EXPECT_TRUE(is_tracing(&self->gpu));
	kill(child, SIGCONT);
	wait_for_stop(child);
	EXPECT_TRUE(has_let_go(&self->gpu));
	kill(child, SIGCONT);
	EXPECT_EQ(0, reap(child));
}

TEST_F(owner, a_child_can_neither_use_nor_end_the_session)
{
	pid_t child;

	trace(&self->client, &self->gpu);
	child = fork_child();
	if (!child)
		_exit(!is_refused(self->client.fd, -EPERM) ||
		      do_attach(&self->client) != -EALREADY ||
		      get_info(self->client.fd).state != SQTRACE_STATE_ARMED);
	EXPECT_EQ(0, reap(child));
	EXPECT_TRUE(is_tracing(&self->gpu));
}

TEST_F(owner, a_fork_that_fails_changes_nothing)
{
	/* A pid that is taken fails the call late, when the descriptors have been copied. */
	pid_t taken = getpid();
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (uintptr_t)&taken,
				   .set_tid_size = 1 };

	trace(&self->client, &self->gpu);
	EXPECT_EQ(-1, syscall(SYS_clone3, &args, sizeof(args)));
	EXPECT_EQ(EEXIST, errno);
	EXPECT_TRUE(is_tracing(&self->gpu));
}

static void *snapshot_in_thread(void *argument)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	const struct client *client = argument;
	struct sqtrace_snapshot snapshot;

	must(!do_snapshot(client->fd, &snapshot, engines));
	return NULL;
}

TEST_F(owner, a_thread_is_the_owner_too_and_may_exit)
{
	pthread_t thread;

	trace(&self->client, &self->gpu);
	ASSERT_EQ(0, pthread_create(&thread, NULL, snapshot_in_thread, &self->client));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_TRUE(is_tracing(&self->gpu));
}

TEST_F(owner, closing_a_duplicate_ends_the_session_for_good)
{
	trace(&self->client, &self->gpu);
	close(dup(self->client.fd));
	EXPECT_TRUE(has_let_go(&self->gpu));
	EXPECT_EQ(SQTRACE_STATE_DETACHED, get_info(self->client.fd).state);
	EXPECT_TRUE(is_refused(self->client.fd, -ENXIO));
	EXPECT_EQ(-EALREADY, do_attach(&self->client));
}

/* Sends @fd, or with -1 receives a descriptor and returns it. */
static int pass_fd(int socket, int fd)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
				  .cmsg_level = SOL_SOCKET,
				  .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	must(!(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

TEST_F(owner, a_passed_descriptor_keeps_nothing_alive)
{
	int sockets[2], fd;
	pid_t child;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets));
	child = fork_child();
	if (!child) {
		trace(&self->client, &self->gpu);
		pass_fd(sockets[0], self->client.fd);
		raise(SIGSTOP);
	}
	wait_for_stop(child);
	fd = pass_fd(sockets[1], -1);
	EXPECT_TRUE(is_refused(fd, -EPERM));
	EXPECT_TRUE(is_tracing(&self->gpu));

	kill_and_reap(child);
	EXPECT_TRUE(gpus_are_clean());
	EXPECT_TRUE(is_refused(fd, -ENXIO));
}

TEST_F(owner, a_shared_descriptor_table_ends_the_session_when_it_closes)
{
	struct clone_args args = { .flags = CLONE_FILES, .exit_signal = SIGCHLD };
	pid_t child = (pid_t)syscall(SYS_clone3, &args, sizeof(args));

	ASSERT_LE(0, child);
	if (!child) {
		trace(&self->client, &self->gpu);
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_TRUE(is_tracing(&self->gpu));
	close(self->client.fd);
	EXPECT_TRUE(has_let_go(&self->gpu));
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], AFTER_EXEC))
		return after_exec((int)strtol(argv[2], NULL, 10));
	return run_with_simulator(argc, argv);
}
