// SPDX-License-Identifier: MIT
/*
 * A traced process names the files that hold its code, and we may be root. So a thread takes on
 * that process's rights, opens the file and ends. It sets its groups by a system call, since the C
 * library's function would change every thread.
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/vec.h"
#include "record/process/remote.h"
#include "record/system.h"

#define STATUS_TEXT_MAX KIB(256)
/* In a "Uid:" or "Gid:" line, after the real, effective and saved ids. */
#define FILESYSTEM_ID_COLUMN 3
#define READ_CAPABILITIES (BIT(CAP_DAC_OVERRIDE) | BIT(CAP_DAC_READ_SEARCH))
#define RECHECKS 4

/* Where both calls exist, plain setgroups takes 16-bit ids. */
#ifndef SYS_setgroups32
#define SYS_setgroups32 SYS_setgroups
#endif

struct rights {
	uid_t uid;
	gid_t gid;
	VEC(gid_t) groups;
	u32 capabilities;
};

struct open_request {
	struct rights rights;
	int root;
	const char *path;
	int result; /* a descriptor, or a negative errno */
	bool irregular;
};

static u32 filesystem_id(const char *columns)
{
	char *next;

	for (u32 i = 0; i < FILESYSTEM_ID_COLUMN; i++, columns = next)
		strtoul(columns, &next, 10);
	return (u32)strtoul(columns, NULL, 10);
}

static int parse_rights(struct rights *rights, const char *status)
{
	const char *uids = text_field(status, "Uid:"), *gids = text_field(status, "Gid:");
	const char *groups = text_field(status, "Groups:");
	const char *capabilities = text_field(status, "CapEff:");
	char *next;

	if (!uids || !gids || !groups || !capabilities)
		return -ESRCH;
	rights->uid = filesystem_id(uids);
	rights->gid = filesystem_id(gids);
	rights->capabilities = (u32)strtoull(capabilities, NULL, 16) & READ_CAPABILITIES;

	for (;; groups = next) {
		gid_t group = (gid_t)strtoul(groups, &next, 10);

		if (next == groups)
			return 0;
		if (vec_add(&rights->groups, group))
			return -ENOMEM;
	}
}

static bool is_in_our_user_namespace(const struct remote *remote)
{
	struct stat ours, theirs;

	/* A kernel without user namespaces has no such file. */
	if (stat("/proc/self/ns/user", &ours))
		return errno == ENOENT;
	return !fstatat(remote->folder, "ns/user", &theirs, 0) && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

static int read_rights(struct rights *rights, const struct remote *remote)
{
	char *status = malloc(STATUS_TEXT_MAX);
	int err;

	if (!status)
		return -ENOMEM;
	read_text(status, STATUS_TEXT_MAX, "/proc/self/fd/%d/status", remote->folder);
	err = parse_rights(rights, status);
	free(status);
	/* Anyone can have every capability, inside a user namespace of their own. */
	if (rights->capabilities && !is_in_our_user_namespace(remote))
		rights->capabilities = 0;
	return err;
}

static bool same_rights(const struct rights *a, const struct rights *b)
{
	bool same = a->uid == b->uid && a->gid == b->gid && a->capabilities == b->capabilities &&
		    a->groups.count == b->groups.count;

	for (u32 i = 0; same && i < a->groups.count; i++)
		same = a->groups.items[i] == b->groups.items[i];
	return same;
}

/*
 * The path came from one program, but the rights could be those of a setuid program that it has
 * since exec'd. No call reads both at once, so we check the program and the rights in turns. To
 * cheat, a process would have to exec into the privileged program and out again between every two
 * reads.
 */
static int read_rights_of_program(struct rights *rights, const struct remote *remote)
{
	int err = read_rights(rights, remote);

	for (u32 i = 0; !err && i < RECHECKS; i++) {
		struct rights again = {};

		err = remote_runs_same_program(remote) ? read_rights(&again, remote) : -ESRCH;
		if (!err && !same_rights(rights, &again))
			err = -ESRCH;
		vec_free(&again.groups);
	}
	return err;
}

static int take_rights(const struct rights *rights)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];

	/* Without the right to set groups, we can go on only for a process of our own user. */
	if (syscall(SYS_setgroups32, rights->groups.count, rights->groups.items) &&
	    rights->uid != geteuid())
		return -EPERM;
	setfsgid(rights->gid);
	setfsuid(rights->uid);
	/* Those two report no failure, but a call that cannot succeed gives the id in force. */
	if ((uid_t)setfsuid((uid_t)-1) != rights->uid ||
	    (gid_t)setfsgid((gid_t)-1) != rights->gid || syscall(SYS_capget, &header, capabilities))
		return -EPERM;
	capabilities[0].effective &= rights->capabilities;
	capabilities[1].effective = 0;
	return syscall(SYS_capset, &header, capabilities) ? -EPERM : 0;
}

/* Opening a FIFO can block and opening a device can act, so the file is looked at first. */
static int open_regular(struct open_request *request)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int found = (int)syscall(SYS_openat2, request->root, request->path, &how, sizeof(how));
	char again[32];
	struct stat file;
	int result = -EINVAL;

	if (found < 0)
		return -errno;
	request->irregular = fstat(found, &file) || !S_ISREG(file.st_mode);
	if (!request->irregular) {
		snprintf(again, sizeof(again), "/proc/self/fd/%d", found);
		result = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (result < 0)
			result = -errno;
	}
	close(found);
	return result;
}

static void *serve_open_request(void *argument)
{
	struct open_request *request = argument;

	request->result = take_rights(&request->rights) ?: open_regular(request);
	return NULL;
}

int remote_open_file(const struct remote *remote, const char *path, struct diag *diag)
{
	struct open_request request = { .path = path };
	pthread_t thread;
	int err;

	request.root = openat(remote->folder, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (request.root < 0)
		return diag_errno(diag, "cannot reach its root folder");
	err = read_rights_of_program(&request.rights, remote);
	err = err ?: -pthread_create(&thread, NULL, serve_open_request, &request);
	if (err)
		request.result = err;
	else
		pthread_join(thread, NULL);
	close(request.root);
	vec_free(&request.rights.groups);

	if (err == -ESRCH)
		return diag_fail(diag, ESRCH,
				 "its process has ended, or changed its program or its rights");
	if (request.irregular)
		return diag_fail(diag, EINVAL, "it is not a regular file");
	if (request.result < 0)
		return diag_fail(diag, -request.result, "its process could not open it: %s",
				 strerror(-request.result));
	return request.result;
}
