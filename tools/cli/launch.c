// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/launch.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL_BASE 128

static volatile sig_atomic_t stop_requested, save_requested;
static volatile sig_atomic_t running_pid;
static bool ended;
static int exit_status;

/* Whoever ran sudo, on whose behalf we are root. False if there is nobody. */
static bool find_sudo_user(uid_t *uid, gid_t *gid)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	u64 user_id, group_id;

	if (geteuid() || !user || !group || !parse_u64(user, &user_id) ||
	    !parse_u64(group, &group_id) || !user_id || max(user_id, group_id) >= UINT32_MAX)
		return false;
	*uid = (uid_t)user_id;
	*gid = (gid_t)group_id;
	return true;
}

static bool can_run(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return false;
	errno = EACCES;
	return S_ISREG(file.st_mode) && !access(path, X_OK);
}

int launch_check(const char *program, struct diag *diag)
{
	const char *folders = getenv("PATH") ?: "/bin:/usr/bin";
	char path[PATH_MAX];

	if (strchr(program, '/'))
		return can_run(program) ? 0 : diag_errno(diag, "cannot run %s", program);
	do {
		int length = (int)strcspn(folders, ":");

		snprintf(path, sizeof(path), "%.*s%s%s", length, folders, length ? "/" : "",
			 program);
		if (can_run(path))
			return 0;
		folders += length;
	} while (*folders++);
	return diag_fail(diag, ENOENT, "cannot run %s: it is not in PATH", program);
}

static void request_stop(int number, siginfo_t *info, void *context __maybe_unused)
{
	int saved = errno;

	stop_requested = true;
	/*
	 * A terminal signals the command itself, except that only the session leader gets SIGHUP.
	 */
	if (running_pid &&
	    (info->si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid())))
		kill(running_pid, number);
	errno = saved;
}

static void request_save(int number __maybe_unused)
{
	save_requested = true;
}

void launch_catch_signals(void)
{
	struct sigaction stop = { .sa_sigaction = request_stop,
				  .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction hangup;

	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	/* Under nohup, SIGHUP must stay ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &stop, NULL);
	signal(SIGUSR2, request_save);
}

bool launch_stop_requested(void)
{
	return stop_requested;
}

bool launch_save_requested(void)
{
	if (!save_requested)
		return false;
	save_requested = false;
	return true;
}

bool launch_become_sudo_user(void)
{
	const struct passwd *account;
	uid_t uid;
	gid_t gid;

	if (!find_sudo_user(&uid, &gid))
		return true;
	account = getpwuid(uid);
	if (account &&
	    (setenv("HOME", account->pw_dir, true) || setenv("USER", account->pw_name, true) ||
	     setenv("LOGNAME", account->pw_name, true)))
		return false;
	return !(account ? initgroups(account->pw_name, gid) : setgroups(0, NULL)) &&
	       !setgid(gid) && !setuid(uid);
}

/* Not a later chown(): whoever can write to a folder in the path could redirect that. */
int launch_create_files_as_sudo_user(struct diag *diag)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];
	uid_t uid;
	gid_t gid;

	if (!find_sudo_user(&uid, &gid))
		return 0;
	if (syscall(SYS_capget, &header, capabilities))
		return diag_errno(diag, "cannot read root's capabilities");
	setfsgid(gid);
	setfsuid(uid);
	/* setfsuid() dropped the capabilities that concern files, so restore them. */
	if (syscall(SYS_capset, &header, capabilities))
		return diag_errno(diag, "cannot keep root's capabilities");
	return 0;
}

static _Noreturn void run_child(char *const *argv, char *const *environment, int report)
{
	int failure;

	while (environment && *environment)
		putenv(*environment++);
	if (launch_become_sudo_user())
		execvp(argv[0], argv);
	failure = errno;
	_exit(write(report, &failure, sizeof(failure)) < 0 ? EXIT_FAILURE : STATUS_CANNOT_RUN);
}

int launch_start(char *const *argv, char *const *environment, struct diag *diag)
{
	int report[2], failure = 0;
	pid_t pid;

	/* If we inherited SIGCHLD as ignored, the command's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (pipe2(report, O_CLOEXEC))
		return diag_errno(diag, "cannot run %s", argv[0]);
	pid = fork();
	if (!pid)
		run_child(argv, environment, report[1]);
	if (pid < 0)
		failure = errno;
	close(report[1]);
	/* The pipe closes unwritten at a successful exec. */
	if (read(report[0], &failure, sizeof(failure)) > 0)
		waitpid(pid, NULL, 0);
	close(report[0]);
	if (failure)
		return diag_fail(diag, failure, "cannot run %s: %s", argv[0], strerror(failure));

	running_pid = pid;
	if (stop_requested)
		kill(pid, SIGTERM);
	return 0;
}

static void reap(int flags)
{
	int status;
	pid_t pid;

	while (running_pid && (pid = waitpid(-1, &status, flags)) > 0) {
		if (pid != running_pid)
			continue;
		running_pid = 0;
		ended = true;
		exit_status = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status)
						  : WEXITSTATUS(status);
	}
}

bool launch_has_ended(void)
{
	reap(WNOHANG);
	return ended;
}

int launch_wait(void)
{
	reap(0);
	return exit_status;
}

int launch_failure_status(int err)
{
	return err == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}
