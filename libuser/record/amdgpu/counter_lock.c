// SPDX-License-Identifier: MIT
#include "record/amdgpu/counter_lock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xf86drm.h>

#include "record/system.h"

#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"
#define MAX_KFD_NODES 256

/* AMDKFD_IOC_PROFILER of <linux/kfd_ioctl.h>, which is newer than any distribution's headers. */
struct profiler_request {
	u32 operation;
	union {
		u32 version;
		u32 gpu_id;
	};
	u32 lock, count_in_every_queue;
};

#define KFD_PROFILER _IOWR('K', 0x28, struct profiler_request)
#define PROFILER_LOCK 0
#define PROFILER_VERSION 2
/* Under version 1, taking the lock can deadlock in the kernel. */
#define FIRST_SOUND_VERSION 2

/* 0 if KFD does not drive the GPU. A container may be denied the nodes of other GPUs. */
static u32 find_gpu_id(const struct gpu_node *node)
{
	char text[4096];

	for (u32 i = 0; i < MAX_KFD_NODES; i++) {
		const char *minor;

		read_text(text, sizeof(text), KFD_NODES "/%u/properties", i);
		minor = text_field(text, "drm_render_minor ");
		if (minor && strtoul(minor, NULL, 10) == node->render &&
		    read_text(text, sizeof(text), KFD_NODES "/%u/gpu_id", i))
			return (u32)strtoul(text, NULL, 10);
	}
	return 0;
}

static int set_lock(const struct counter_lock *lock, bool on)
{
	struct profiler_request request = { .operation = PROFILER_LOCK,
					    .gpu_id = lock->gpu_id,
					    .lock = on,
					    .count_in_every_queue = on };

	return drmIoctl(lock->fd, KFD_PROFILER, &request) ? -errno : 0;
}

int counter_lock_take(struct counter_lock *lock, const struct gpu_node *node, struct diag *diag)
{
	struct profiler_request query = { .operation = PROFILER_VERSION };
	int err;

	*lock = (struct counter_lock){ .fd = open("/dev/kfd", O_RDWR | O_CLOEXEC) };
	if (lock->fd < 0)
		return 0;
	if (!drmIoctl(lock->fd, KFD_PROFILER, &query) && query.version >= FIRST_SOUND_VERSION)
		lock->gpu_id = find_gpu_id(node);
	err = lock->gpu_id ? set_lock(lock, true) : 0;
	lock->held = lock->gpu_id && !err;
	if (!lock->held)
		close(lock->fd);
	if (err == -EBUSY)
		return diag_fail(
			diag, EBUSY,
			"another profiler, such as rocprofv3, has locked the counters of GPU %u",
			node->index);
	if (err)
		diag_warn(
			diag,
			"cannot lock the counters of GPU %u (%s), so they may miss ROCm programs' work",
			node->index, strerror(-err));
	return 0;
}

/* Closing the file would not do: KFD keeps the lock until the process ends. */
void counter_lock_release(struct counter_lock *lock)
{
	if (lock->held) {
		set_lock(lock, false);
		close(lock->fd);
	}
	*lock = (struct counter_lock){};
}
