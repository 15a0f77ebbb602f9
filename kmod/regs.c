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

/* From gfx10, the instance names a SIMD. */
#define INSTANCE_SIMD GENMASK(1, 0)
#define INSTANCE_WGP GENMASK(4, 2)
#define INSTANCE_SIDE BIT(5)

/* amdgpu_regs2 and amdgpu_gprwave are told by ioctl what to read. These follow amdgpu_umr.h. */
struct regs2_state {
	u32 use_srbm, use_grbm, pg_lock;
	u32 engine, array, instance;
	u32 me, pipe, queue, vmid;
	u32 xcc;
};

struct gprwave_state {
	u32 read_gprs, engine, array, cu, slot, simd, xcc;
	u32 thread, read_vgprs;
};

#define REGS2_SET_STATE _IOWR(0x20, 1, struct regs2_state)
#define GPRWAVE_SET_STATE _IOWR(0x20, 0, struct gprwave_state)
#define ALL_INSTANCES U32_MAX

void sqtrace_io_begin(struct sqtrace_io *io, struct sqtrace_gpu *gpu)
{
	unsigned long address;

	*io = (struct sqtrace_io){ .gpu = gpu };
	mutex_lock(&gpu->io_lock);
	if (current->flags & PF_KTHREAD)
		kthread_use_mm(gpu->mm);
	address = vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  0);
	if (IS_ERR_VALUE(address))
		io->error = address == -EINTR ? -EINTR : -ENOMEM;
	else
		io->page = (u32 __user *)address;
	sqtrace_io_wait_for_reset(io);
	sqtrace_io_set_veto(io, true);
}

int sqtrace_io_end(struct sqtrace_io *io)
{
	if (io->page)
		vm_munmap((unsigned long)io->page, PAGE_SIZE);
	if (current->flags & PF_KTHREAD)
		kthread_unuse_mm(io->gpu->mm);
	mutex_unlock(&io->gpu->io_lock);
	return io->error;
}

void sqtrace_io_wait_for_reset(struct sqtrace_io *io)
{
	if (!io->error && !sqtrace_wait_for_reset(io->gpu, io->page))
		io->error = -EIO;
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

static void set_state(struct sqtrace_io *io, struct file *file, unsigned int command,
		      const void *state, size_t size)
{
	if (!io->error && copy_to_user(io->page, state, size))
		io->error = -ENOMEM;
	if (!io->error)
		note_result(io, file->f_op->unlocked_ioctl(file, command, (uintptr_t)io->page), 0);
}

/* Returns the file position that reaches the byte offset @offset in the bank of @engine. */
static loff_t select_register(struct sqtrace_io *io, int engine, u32 offset)
{
	bool banked = engine != SQTRACE_UNBANKED;

	if (io->gpu->xcc_count) {
		struct regs2_state state = { .use_grbm = banked,
					     .engine = engine,
					     .instance = ALL_INSTANCES,
					     .xcc = io->xcc };

		set_state(io, io->gpu->regs, REGS2_SET_STATE, &state, sizeof(state));
	} else if (banked) {
		return REGS_POS_BANKED | FIELD_PREP(REGS_POS_ENGINE, engine) |
		       REGS_POS_ALL_INSTANCES | offset;
	}
	return offset;
}

static u32 read_register(struct sqtrace_io *io, int engine, u32 offset)
{
	u32 value;

	read_file(io, io->gpu->regs, select_register(io, engine, offset), &value, sizeof(value));
	return value;
}

/* To amdgpu_regs2 the XCC picks only the bank, so the offset must be that XCC's own too. */
u32 sqtrace_io_read(struct sqtrace_io *io, int engine, u32 reg)
{
	return read_register(io, engine, io->gpu->xcc_offsets[io->xcc] + reg);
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
	u32 offset = io->gpu->xcc_offsets[io->xcc] + reg;

	write_file(io, io->gpu->regs, select_register(io, engine, offset), value);
}

/*
 * With XCCs, the interrupt handler's table lies behind an index register that KFD uses with no
 * lock. The ATC's table has none, but keeps a bit that says whether an entry is in use.
 */
int sqtrace_io_read_pasid(struct sqtrace_io *io, u32 vmid)
{
	u32 entry = read_register(io, SQTRACE_UNBANKED, io->gpu->pasid_table + vmid * sizeof(u32));

	if (io->error || sqtrace_is_nonsense(entry))
		return -EIO;
	if (io->gpu->xcc_count && !(entry & ATC_MAPPING_VALID))
		return 0;
	return FIELD_GET(VMID_PASID, entry);
}

/* Returns the file position that reaches the slot. */
static loff_t select_wave(struct sqtrace_io *io, const struct sqtrace_wave_sample *where)
{
	u32 per_side = io->gpu->chip->wgps_per_side, instance = where->cu, simd = where->simd;

	if (io->gpu->xcc_count) {
		struct gprwave_state state = { .engine = where->engine,
					       .cu = where->cu,
					       .slot = where->slot,
					       .simd = where->simd,
					       .xcc = where->xcc };

		set_state(io, io->gpu->wave, GPRWAVE_SET_STATE, &state, sizeof(state));
		return 0;
	}
	if (per_side) {
		bool second_side = where->cu >= per_side;

		instance = FIELD_PREP(INSTANCE_SIDE, second_side) |
			   FIELD_PREP(INSTANCE_WGP, where->cu - second_side * per_side) |
			   FIELD_PREP(INSTANCE_SIMD, simd);
		simd = 0; /* or amdgpu warns */
	}
	return FIELD_PREP(WAVE_POS_ENGINE, where->engine) |
	       FIELD_PREP(WAVE_POS_ARRAY, where->array) | FIELD_PREP(WAVE_POS_INSTANCE, instance) |
	       FIELD_PREP(WAVE_POS_SIMD, simd) | FIELD_PREP(WAVE_POS_SLOT, where->slot);
}

void sqtrace_io_read_wave(struct sqtrace_io *io, const struct sqtrace_wave_sample *where,
			  u32 words[WAVE_WORDS])
{
	read_file(io, io->gpu->wave, select_wave(io, where), words, WAVE_WORDS * sizeof(*words));
}

/* amdgpu counts vetoes, and does not undo them when the file is closed. */
void sqtrace_io_set_veto(struct sqtrace_io *io, bool veto)
{
	if (io->gpu->vetoed == veto)
		return;
	write_file(io, io->gpu->gfxoff, 0, !veto);
	if (!io->error)
		io->gpu->vetoed = veto;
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
