// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * amdgpu's debugfs files. For amdgpu_regs and amdgpu_wave the file position says what is addressed;
 * for amdgpu_regs2 and amdgpu_gprwave, which reach every XCC, an ioctl does.
 */
#include <linux/debugfs.h>
#include <linux/uaccess.h>

#include "sim.h"

#define REGS_ADDRESS GENMASK_ULL(21, 0)
#define REGS_SE GENMASK_ULL(33, 24)
#define REGS_SH GENMASK_ULL(43, 34)
#define REGS_BY_RING BIT_ULL(61)
#define REGS_BANKED BIT_ULL(62)
#define REGS_BROADCAST 0x3ff
/* Registers below this are not the graphics core's, and stay powered. */
#define FIRST_GC_REGISTER 0x4980

#define WAVE_OFFSET GENMASK_ULL(6, 0)
#define WAVE_SE GENMASK_ULL(14, 7)
#define WAVE_SH GENMASK_ULL(22, 15)
#define WAVE_CU GENMASK_ULL(30, 23)
#define WAVE_SLOT GENMASK_ULL(36, 31)
#define WAVE_SIMD GENMASK_ULL(44, 37)

/* A reader cannot help finishing what it had begun when a reset started. */
#define CALLS_EXCUSED_IN_RESET 64

struct regs2_state {
	u32 use_srbm, use_grbm, pg_lock;
	u32 se, sh, instance;
	u32 srbm[4];
	u32 xcc;
};

struct gprwave_state {
	u32 gprs, se, sh, cu, wave, simd, xcc;
	u32 gpr[2];
};

#define REGS2_SET_STATE_V2 _IOWR(0x20, 1, struct regs2_state)
#define GPRWAVE_SET_STATE _IOWR(0x20, 0, struct gprwave_state)

union file_state {
	struct regs2_state regs2;
	struct gprwave_state gprwave;
};

static bool is_in_reset(const struct sim_gpu *gpu)
{
	return ktime_get_ns() < gpu->reset_ends;
}

/* On success the GPU is locked. */
static int begin_call(struct sim_gpu *gpu, size_t size, loff_t position)
{
	int err;

	if (size % 4 || position % 4)
		return -EINVAL;
	mutex_lock(&gpu->lock);
	gpu->state.debugfs_calls++;
	if (is_in_reset(gpu) && gpu->calls_in_reset++ == CALLS_EXCUSED_IN_RESET)
		sim_violation(gpu, SIM_VIOLATION_HANG, "debugfs is in use during a reset");
	err = -sim_fault_take(gpu, SIM_FAULT_DEBUGFS_ERROR);
	if (err)
		mutex_unlock(&gpu->lock);
	return err;
}

void sim_need_power(struct sim_gpu *gpu, const char *what)
{
	if (!gpu->state.vetoes && !gpu->state.pstate)
		sim_violation(gpu, SIM_VIOLATION_NO_VETO, "%s accessed while GFXOFF is allowed",
			      what);
}

/* Returns true, with what a read then gives, if the hardware is out of reach. */
bool sim_is_unreachable(struct sim_gpu *gpu, u32 *value)
{
	bool ones = is_in_reset(gpu) || sim_fault_take(gpu, SIM_FAULT_ALL_ONES);

	*value = ones ? U32_MAX : 0;
	return ones || sim_fault_take(gpu, SIM_FAULT_ALL_ZEROS);
}

static struct regs2_state bank_at(u64 position)
{
	u32 se = FIELD_GET(REGS_SE, position), sh = FIELD_GET(REGS_SH, position);

	return (struct regs2_state){ .use_srbm = !!(position & REGS_BY_RING),
				     .use_grbm = !!(position & REGS_BANKED),
				     .se = se == REGS_BROADCAST ? U32_MAX : se,
				     .sh = sh == REGS_BROADCAST ? U32_MAX : sh };
}

static int select_bank(struct sim_access *access, const struct regs2_state *bank)
{
	const struct sim_chip *chip = access->gpu->chip;

	access->engine = SIM_ALL_ENGINES;
	if (!bank->use_grbm)
		return 0;
	if (bank->use_srbm || (bank->se != U32_MAX && bank->se >= chip->engine_count) ||
	    (bank->sh != U32_MAX && bank->sh >= chip->arrays))
		return -EINVAL;
	if (bank->se != U32_MAX)
		access->engine = bank->se;
	return 0;
}

static void access_register(const struct sim_access *access, u32 xcc, u32 address, u32 *value,
			    bool write)
{
	if (access->gpu->xcc_count && write)
		sim_violation(access->gpu, SIM_VIOLATION_MISUSE, "write to register %#x", address);
	else if (access->gpu->xcc_count)
		*value = sim_xcc_register_read(access, xcc, address);
	else if (write)
		sim_register_write(access, address, *value);
	else
		*value = sim_register_read(access, address);
}

static int access_registers(struct file *file, u32 *data, size_t size, u64 position, bool write)
{
	struct sim_gpu *gpu = file_inode(file)->i_private;
	const union file_state *state = file->private_data;
	struct regs2_state bank = state ? state->regs2 : bank_at(position);
	u32 address = state ? position : position & REGS_ADDRESS, junk;
	struct sim_access access = { .gpu = gpu };
	int err = gpu->flags & SIM_PLUG_SRIOV ? -EPERM : select_bank(&access, &bank);

	err = err ?: begin_call(gpu, size, position);
	if (err)
		return err;
	if (address + size > FIRST_GC_REGISTER)
		sim_need_power(gpu, "a register");
	if (sim_is_unreachable(gpu, &junk)) {
		memset32(data, junk, size / 4);
	} else {
		for (size_t i = 0; i < size / 4; i++)
			access_register(&access, bank.xcc, address + 4 * i, &data[i], write);
	}
	mutex_unlock(&gpu->lock);
	return 0;
}

/* It allocates, as amdgpu's does, so it too can fail for want of memory. */
static ssize_t transfer_registers(struct file *file, void __user *user, size_t size,
				  loff_t *position, bool write)
{
	u32 *data;
	int err;

	if (size > PAGE_SIZE)
		return -EINVAL;
	data = write ? memdup_user(user, size) : kmalloc(size, GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
	if (IS_ERR(data))
		return PTR_ERR(data);
	err = access_registers(file, data, size, *position, write);
	if (!err && !write && copy_to_user(user, data, size))
		err = -EFAULT;
	kfree(data);
	/* The bank does not survive in the position. amdgpu_regs2 does not move at all. */
	if (!file->private_data)
		*position = (*position & REGS_ADDRESS) + (err ? 0 : size);
	return err ?: size;
}

static ssize_t regs_read(struct file *file, char __user *user, size_t size, loff_t *position)
{
	return transfer_registers(file, user, size, position, false);
}

static ssize_t regs_write(struct file *file, const char __user *user, size_t size, loff_t *position)
{
	return transfer_registers(file, (void __user *)user, size, position, true);
}

static ssize_t transfer_wave(struct file *file, const struct sim_slot *where, char __user *user,
			     size_t size, size_t offset)
{
	struct sim_gpu *gpu = file_inode(file)->i_private;
	size_t end = gpu->chip->generation->wave_dwords * 4;
	int err = gpu->flags & SIM_PLUG_SRIOV ? -EPERM : begin_call(gpu, size, offset);
	u32 record[SIM_WAVE_DWORDS] = {};

	if (err)
		return err;
	sim_wave_read(gpu, where, record);
	mutex_unlock(&gpu->lock);

	offset = min(offset, end);
	size = min(size, end - offset);
	return copy_to_user(user, record + offset / 4, size) ? -EFAULT : size;
}

static ssize_t wave_read(struct file *file, char __user *user, size_t size, loff_t *position)
{
	struct sim_slot where = { .engine = FIELD_GET(WAVE_SE, *position),
				  .array = FIELD_GET(WAVE_SH, *position),
				  .instance = FIELD_GET(WAVE_CU, *position),
				  .simd = FIELD_GET(WAVE_SIMD, *position),
				  .slot = FIELD_GET(WAVE_SLOT, *position) };

	return transfer_wave(file, &where, user, size, FIELD_GET(WAVE_OFFSET, *position));
}

static ssize_t gprwave_read(struct file *file, char __user *user, size_t size, loff_t *position)
{
	const struct gprwave_state *state = file->private_data;
	struct sim_slot where = { state->xcc, state->se,   state->sh,
				  state->cu,  state->simd, state->wave };
	ssize_t result = state->gprs ? -EINVAL : transfer_wave(file, &where, user, size, *position);

	*position += max_t(ssize_t, result, 0);
	return result;
}

static int state_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(union file_state), GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int state_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static long set_state(struct file *file, unsigned int command, unsigned int known,
		      unsigned long address)
{
	if (command != known ||
	    copy_from_user(file->private_data, (void __user *)address, _IOC_SIZE(known)))
		return -EINVAL;
	return 0;
}

static long regs2_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	return set_state(file, command, REGS2_SET_STATE_V2, address);
}

static long gprwave_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	return set_state(file, command, GPRWAVE_SET_STATE, address);
}

/* Each dword of 0 adds a veto, and any other drops one. Closing the file undoes nothing. */
static ssize_t gfxoff_write(struct file *file, const char __user *user, size_t size,
			    loff_t *position)
{
	struct sim_gpu *gpu = file_inode(file)->i_private;

	for (size_t done = 0; done < size; done += 4, *position += 4) {
		u32 allow;
		int err = get_user(allow, (const u32 __user *)(user + done));

		err = err ?: begin_call(gpu, size, *position);
		if (err)
			return err;
		if (!allow)
			gpu->state.vetoes++;
		else if (gpu->state.vetoes)
			gpu->state.vetoes--;
		else
			sim_violation(gpu, SIM_VIOLATION_MISUSE, "dropped a veto that nobody held");
		mutex_unlock(&gpu->lock);
	}
	return size;
}

static ssize_t gfxoff_read(struct file *file, char __user *user, size_t size, loff_t *position)
{
	struct sim_gpu *gpu = file_inode(file)->i_private;

	for (size_t done = 0; done < size; done += 4, *position += 4) {
		int err = begin_call(gpu, size, *position);
		u32 off;

		if (err)
			return err;
		off = !gpu->state.vetoes && !gpu->state.pstate;
		mutex_unlock(&gpu->lock);
		if (put_user(off, (u32 __user *)(user + done)))
			return -EFAULT;
	}
	return size;
}

static const struct file_operations regs_fops = {
	.owner = THIS_MODULE,
	.read = regs_read,
	.write = regs_write,
	.llseek = default_llseek,
};

static const struct file_operations wave_fops = {
	.owner = THIS_MODULE,
	.read = wave_read,
	.llseek = default_llseek,
};

static const struct file_operations regs2_fops = {
	.owner = THIS_MODULE,
	.open = state_open,
	.release = state_release,
	.unlocked_ioctl = regs2_ioctl,
	.read = regs_read,
	.write = regs_write,
	.llseek = default_llseek,
};

static const struct file_operations gprwave_fops = {
	.owner = THIS_MODULE,
	.open = state_open,
	.release = state_release,
	.unlocked_ioctl = gprwave_ioctl,
	.read = gprwave_read,
	.llseek = default_llseek,
};

static const struct file_operations gfxoff_fops = {
	.owner = THIS_MODULE,
	.read = gfxoff_read,
	.write = gfxoff_write,
	.llseek = default_llseek,
};

/* The DRM core removes these when the device is unplugged. */
void sim_debugfs_init(struct sim_gpu *gpu)
{
	struct dentry *root = gpu->drm.primary->debugfs_root;

	if (gpu->flags & SIM_PLUG_LOCKDOWN)
		return;
	debugfs_create_file("amdgpu_regs", 0400, root, gpu, &regs_fops);
	debugfs_create_file("amdgpu_wave", 0400, root, gpu, &wave_fops);
	debugfs_create_file("amdgpu_gfxoff", 0400, root, gpu, &gfxoff_fops);
	/* Linux 6.1 cannot drive MI300, but AMD's build of the driver for it can, with these. */
	debugfs_create_file("amdgpu_regs2", 0400, root, gpu, &regs2_fops);
	debugfs_create_file("amdgpu_gprwave", 0400, root, gpu, &gprwave_fops);
}
