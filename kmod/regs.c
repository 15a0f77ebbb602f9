// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Register access. amdgpu exports no symbol for it, and a mapping of its BAR could not take the
 * mutex that guards the register banks. Its debugfs files do take it, but they accept only user
 * pointers. So each batch of accesses maps a page into a process. The mapping is short-lived, since
 * the process could unmap or replace it, and shared, since the OOM reaper could take a private
 * page.
 */
#include <linux/bitfield.h>
#include <linux/fs.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "regs.h"

/* File positions, as amdgpu_debugfs_process_reg_op() and amdgpu_debugfs_wave_read() take them. */
#define REGS_POS_ENGINE GENMASK_ULL(33, 24)
#define REGS_POS_ALL_INSTANCES GENMASK_ULL(53, 44)
#define REGS_POS_BANKED BIT_ULL(62)
#define WAVE_POS_ENGINE GENMASK_ULL(14, 7)
#define WAVE_POS_ARRAY GENMASK_ULL(22, 15)
#define WAVE_POS_INSTANCE GENMASK_ULL(30, 23)
#define WAVE_POS_SLOT GENMASK_ULL(36, 31)
#define WAVE_POS_SIMD GENMASK_ULL(44, 37)
#define WGP_INSTANCE_SHIFT 2

void sqtrace_io_begin(struct sqtrace_io *io, const struct sqtrace_gpu *gpu)
{
	unsigned long address;

	*io = (struct sqtrace_io){ .gpu = gpu };
	if (current->flags & PF_KTHREAD)
		kthread_use_mm(gpu->mm);
	address = vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  0);
	if (IS_ERR_VALUE(address))
		io->error = address == -EINTR ? -EINTR : -ENOMEM;
	else
		io->page = (u32 __user *)address;
}

int sqtrace_io_end(struct sqtrace_io *io)
{
	if (io->page)
		vm_munmap((unsigned long)io->page, PAGE_SIZE);
	if (current->flags & PF_KTHREAD)
		kthread_unuse_mm(io->gpu->mm);
	return io->error;
}

/* A fault on our own page means that the page could not be supplied. */
static void note_result(struct sqtrace_io *io, ssize_t result, size_t wanted)
{
	if (result == -ENOMEM || result == -EFAULT)
		io->error = -ENOMEM;
	else if (result != wanted)
		io->error = -EIO;
}

static void read_file(struct sqtrace_io *io, struct file *file, loff_t pos, u32 *words, size_t size)
{
	if (!io->error)
		note_result(io, file->f_op->read(file, (char __user *)io->page, size, &pos), size);
	if (!io->error && copy_from_user(words, io->page, size))
		io->error = -ENOMEM;
	if (io->error)
		memset(words, 0, size);
}

static void write_file(struct sqtrace_io *io, struct file *file, loff_t pos, u32 word)
{
	const size_t size = sizeof(word);

	if (!io->error && put_user(word, io->page))
		io->error = -ENOMEM;
	if (!io->error)
		note_result(io, file->f_op->write(file, (char __user *)io->page, size, &pos), size);
}

static loff_t regs_pos(int engine, u32 reg)
{
	if (engine == SQTRACE_UNBANKED)
		return reg;
	return REGS_POS_BANKED | FIELD_PREP(REGS_POS_ENGINE, engine) | REGS_POS_ALL_INSTANCES | reg;
}

u32 sqtrace_io_read(struct sqtrace_io *io, int engine, u32 reg)
{
	u32 value;

	read_file(io, io->gpu->regs, regs_pos(engine, reg), &value, sizeof(value));
	return value;
}

u32 sqtrace_io_read_checked(struct sqtrace_io *io, int engine, u32 reg)
{
	u32 value = sqtrace_io_read(io, engine, reg);

	if (sqtrace_is_nonsense(value))
		io->error = -EIO;
	return value;
}

void sqtrace_io_write(struct sqtrace_io *io, int engine, u32 reg, u32 value)
{
	write_file(io, io->gpu->regs, regs_pos(engine, reg), value);
}

void sqtrace_io_read_wave(struct sqtrace_io *io, const struct sqtrace_wave_sample *where,
			  u32 words[WAVE_WORDS])
{
	loff_t pos = FIELD_PREP(WAVE_POS_ENGINE, where->engine) |
		     FIELD_PREP(WAVE_POS_ARRAY, where->array) |
		     FIELD_PREP(WAVE_POS_SLOT, where->slot);

	/* From gfx10, amdgpu warns if the SIMD field is not 0. */
	if (io->gpu->chip->wave->has_wgp)
		pos |= FIELD_PREP(WAVE_POS_INSTANCE, where->cu << WGP_INSTANCE_SHIFT | where->simd);
	else
		pos |= FIELD_PREP(WAVE_POS_INSTANCE, where->cu) |
		       FIELD_PREP(WAVE_POS_SIMD, where->simd);
	read_file(io, io->gpu->wave, pos, words, WAVE_WORDS * sizeof(*words));
}

void sqtrace_io_allow_gfxoff(struct sqtrace_io *io, bool allow)
{
	write_file(io, io->gpu->gfxoff, 0, allow);
}

bool sqtrace_io_responds(struct sqtrace_io *io)
{
	u32 config = sqtrace_io_read(io, SQTRACE_UNBANKED, GB_ADDR_CONFIG);

	return config && !sqtrace_is_nonsense(config);
}

void sqtrace_io_require_response(struct sqtrace_io *io)
{
	if (!sqtrace_io_responds(io) && !io->error)
		io->error = -EIO;
}
