// SPDX-License-Identifier: MIT
#include <drm.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support.h"
#include "vgem.h"

#define MAX_CARDS 16

int vgem_open(void)
{
	for (int card = 0; card < MAX_CARDS; card++) {
		char path[32], name[16] = "";
		struct drm_version version = { .name = name, .name_len = sizeof(name) - 1 };
		int fd;

		snprintf(path, sizeof(path), "/dev/dri/card%d", card);
		fd = open(path, O_RDWR | O_CLOEXEC);
		if (fd < 0)
			continue;
		if (!call(fd, DRM_IOCTL_VERSION, &version) && !strcmp(name, "vgem"))
			return fd;
		close(fd);
	}
	return -1;
}

int vgem_export_buffer(int vgem)
{
	struct drm_mode_create_dumb create = { .width = PAGE_BYTES, .height = 1, .bpp = 8 };
	struct drm_prime_handle prime = { .flags = DRM_CLOEXEC };

	must(!call(vgem, DRM_IOCTL_MODE_CREATE_DUMB, &create));
	prime.handle = create.handle;
	must(!call(vgem, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	return prime.fd;
}
