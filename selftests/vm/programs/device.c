// SPDX-License-Identifier: MIT
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/number.h"
#include "vm/programs/device.h"

struct sim_state device_state(u32 slot)
{
	struct sim_state state = { .slot = slot };
	int control = open(SIM_CONTROL_PATH, O_RDWR | O_CLOEXEC);

	if (control < 0)
		err(1, "%s", SIM_CONTROL_PATH);
	if (ioctl(control, SIM_IOC_STATE, &state))
		err(1, "GPU %u", slot);
	close(control);
	return state;
}

int device_open(u32 slot)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/dri/renderD%u", device_state(slot).render);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

u32 number_argument(const char *text)
{
	u64 number;

	if (!parse_u64(text, &number) || number > UINT32_MAX)
		errx(2, "'%s' is not a number", text);
	return (u32)number;
}
