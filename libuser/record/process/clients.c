// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/number.h"
#include "record/process/clients.h"
#include "record/system.h"

#define DRM_MAJOR_NUMBER 226
#define MAX_ANCESTORS 256

static u32 parent_of(u32 pid)
{
	char stat[256];
	const char *after_name;

	/* "pid (name) state parent ...", where the name may hold anything. */
	read_text(stat, sizeof(stat), "/proc/%u/stat", pid);
	after_name = strrchr(stat, ')');
	if (!after_name || strlen(after_name) <= strlen(") S "))
		return 0;
	return (u32)strtoul(after_name + strlen(") S "), NULL, 10);
}

static bool in_scope(const struct process_scope *scope, u32 pid)
{
	if (pid == (u32)getpid())
		return false;
	if (!scope->count)
		return true;
	for (u32 depth = 0; pid && depth < MAX_ANCESTORS; depth++, pid = parent_of(pid)) {
		if (find_first(root, scope->roots, scope->count, *root == pid))
			return true;
	}
	return false;
}

/* Which of @gpus a descriptor is open on. Goes by device number, as containers rename nodes. */
static u32 gpu_behind(const struct gpu_list *gpus, DIR *descriptors, const char *name)
{
	struct statx file;

	/* Asking a dead file server for fresh attributes would block. */
	if (statx(dirfd(descriptors), name, AT_STATX_DONT_SYNC, STATX_TYPE, &file) ||
	    !S_ISCHR(file.stx_mode) || file.stx_rdev_major != DRM_MAJOR_NUMBER)
		return NO_INDEX;
	vec_for_each(node, &gpus->nodes) {
		if (file.stx_rdev_minor == node->render || file.stx_rdev_minor == node->card)
			return vec_index(&gpus->nodes, node);
	}
	return NO_INDEX;
}

static u32 pasid_of(u32 pid, const char *descriptor)
{
	char info[2048];
	const char *pasid;

	read_text(info, sizeof(info), "/proc/%u/fdinfo/%s", pid, descriptor);
	pasid = text_field(info, "pasid:");
	return pasid ? (u32)strtoul(pasid, NULL, 10) : 0;
}

static int search_process(struct client_list *list, const struct gpu_list *gpus, u32 pid)
{
	struct dirent *entry;
	DIR *descriptors;
	char path[32];
	int err = 0;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	descriptors = opendir(path);
	if (!descriptors)
		return 0;
	while (!err && (entry = readdir(descriptors))) {
		u32 gpu = entry->d_name[0] == '.' ? NO_INDEX
						  : gpu_behind(gpus, descriptors, entry->d_name);
		u32 pasid = gpu == NO_INDEX ? 0 : pasid_of(pid, entry->d_name);

		if (pasid)
			err = vec_add(&list->clients, (struct gpu_client){ pid, gpu, pasid });
	}
	closedir(descriptors);
	return err;
}

int clients_find(struct client_list *list, const struct gpu_list *gpus,
		 const struct process_scope *scope, struct diag *diag)
{
	DIR *processes = opendir("/proc");
	struct dirent *entry;
	int err = 0;
	u64 pid;

	if (!processes)
		return diag_errno(diag, "cannot list /proc");
	list->clients.count = 0;
	while (!err && (entry = readdir(processes))) {
		if (parse_u64(entry->d_name, &pid) && in_scope(scope, (u32)pid))
			err = search_process(list, gpus, (u32)pid);
	}
	closedir(processes);
	return err ? diag_no_memory(diag) : 0;
}

bool client_is_exiting(u32 pid)
{
	char path[32], target;

	snprintf(path, sizeof(path), "/proc/%u/exe", pid);
	return readlink(path, &target, sizeof(target)) < 0;
}

u64 clients_fingerprint(const struct gpu_list *gpus)
{
	char table[16384];
	u64 fingerprint = 0;

	vec_for_each(node, &gpus->nodes) {
		read_text(table, sizeof(table), DEBUGFS_DRI "/%u/clients", node->card);
		fingerprint = fingerprint * 31 + hash_bytes(table, strlen(table)).low;
	}
	return fingerprint;
}
