/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Register access through amdgpu's debugfs files. */
#ifndef SQTRACE_REGS_H
#define SQTRACE_REGS_H

#include "session.h"

#define SQTRACE_UNBANKED (-1)

/*
 * A batch of accesses. The first error sticks: later reads give 0 and later writes do nothing, so
 * a caller need only look at what sqtrace_io_end() returns: 0, -ENOMEM, -EINTR or -EIO.
 */
struct sqtrace_io {
	const struct sqtrace_gpu *gpu;
	u32 __user *page;
	int error;
};

/* Maps the page for the batch: in the calling process, or from a kernel thread in gpu->mm. */
void sqtrace_io_begin(struct sqtrace_io *io, const struct sqtrace_gpu *gpu);
int sqtrace_io_end(struct sqtrace_io *io);

u32 sqtrace_io_read(struct sqtrace_io *io, int engine, u32 reg);
void sqtrace_io_write(struct sqtrace_io *io, int engine, u32 reg, u32 value);
/* Like sqtrace_io_read(), but a value for which sqtrace_is_nonsense() holds is -EIO. */
u32 sqtrace_io_read_checked(struct sqtrace_io *io, int engine, u32 reg);
void sqtrace_io_read_wave(struct sqtrace_io *io, const struct sqtrace_wave_sample *where,
			  u32 words[WAVE_WORDS]);
void sqtrace_io_allow_gfxoff(struct sqtrace_io *io, bool allow);

/* Whether zeros can be believed: in a reset amdgpu reads every register as 0 and drops writes. */
bool sqtrace_io_responds(struct sqtrace_io *io);
void sqtrace_io_require_response(struct sqtrace_io *io);

/* The values read from a GPU that has left the bus, and from a block without power. */
static inline bool sqtrace_is_nonsense(u32 value)
{
	return value == U32_MAX || value == 0xbebebeef;
}

#endif
