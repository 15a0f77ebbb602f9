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
	struct sqtrace_gpu *gpu;
	u32 __user *page;
	u32 xcc; /* whose registers are meant; the caller may change it */
	int error;
};

/*
 * Maps the page for the batch: in the calling process, or from a kernel thread in gpu->mm. Then
 * waits for any reset to end, and vetoes GFXOFF unless that is done already.
 */
void sqtrace_io_begin(struct sqtrace_io *io, struct sqtrace_gpu *gpu);
int sqtrace_io_end(struct sqtrace_io *io);

u32 sqtrace_io_read(struct sqtrace_io *io, int engine, u32 reg);
void sqtrace_io_write(struct sqtrace_io *io, int engine, u32 reg, u32 value);
/* Like sqtrace_io_read(), but a value for which sqtrace_is_nonsense() holds is -EIO. */
u32 sqtrace_io_read_checked(struct sqtrace_io *io, int engine, u32 reg);
void sqtrace_io_read_wave(struct sqtrace_io *io, const struct sqtrace_wave_sample *where,
			  u32 words[WAVE_WORDS]);
/* Returns the PASID that holds @vmid, 0 if none does, or -EIO if the register reads as nonsense. */
int sqtrace_io_read_pasid(struct sqtrace_io *io, u32 vmid);
void sqtrace_io_set_veto(struct sqtrace_io *io, bool veto);
/* A batch that has slept must call this before it goes on. */
void sqtrace_io_wait_for_reset(struct sqtrace_io *io);

/* Whether zeros can be believed: amdgpu reads 0, and drops writes, once it has lost the GPU. */
bool sqtrace_io_responds(struct sqtrace_io *io);
void sqtrace_io_require_response(struct sqtrace_io *io);

/* The values read from a GPU that has left the bus, and from a block that does not answer. */
static inline bool sqtrace_is_nonsense(u32 value)
{
	return value == U32_MAX || value == SQTRACE_UNREADABLE;
}

#endif
