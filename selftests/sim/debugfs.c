// SPDX-License-Identifier: GPL-2.0 OR MIT
/* amdgpu_regs, amdgpu_wave and amdgpu_gfxoff. The file position says what is addressed. */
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
#define WAVE_VALID BIT(16)
#define NO_SUCH_CU 0xbebebeef
#define SIMDS 4

#define GFX9_ID_SLOT GENMASK(3, 0)
#define GFX9_ID_SIMD GENMASK(5, 4)
#define GFX9_ID_CU GENMASK(11, 8)
#define GFX9_ID_SH BIT(12)
#define GFX9_ID_SE GENMASK(15, 13)
#define GFX9_ID_VMID GENMASK(23, 20)
#define ID1_SLOT GENMASK(4, 0)
#define ID1_SIMD GENMASK(9, 8)
#define ID1_WGP GENMASK(13, 10)
#define ID1_SA BIT(16)
#define ID1_SE GENMASK(20, 18)
#define ID2_VMID GENMASK(27, 24)

enum {
	FORMAT,
	STATUS,
	PC_LO,
	PC_HI,
	EXEC_LO,
	EXEC_HI,
	HW_ID,
	HW_ID2,
	MAX_WAVE_DWORDS = 32
};

/* On success the GPU is locked. */
static int begin_call(struct sim_gpu *gpu, size_t size, loff_t position)
{
	int err;

	if (size % 4 || position % 4)
		return -EINVAL;
	mutex_lock(&gpu->lock);
	gpu->state.debugfs_calls++;
	err = -sim_fault_take(gpu, SIM_FAULT_DEBUGFS_ERROR);
	if (err)
		mutex_unlock(&gpu->lock);
	return err;
}

static void need_power(struct sim_gpu *gpu, const char *what)
{
	if (!gpu->state.vetoes && !gpu->state.pstate)
		sim_violation(gpu, SIM_VIOLATION_NO_VETO, "%s accessed while GFXOFF is allowed",
			      what);
}

/* Returns true, with what a read then gives, if the hardware is out of reach. */
static bool unreachable_value(struct sim_gpu *gpu, u32 *value)
{
	bool ones = sim_fault_take(gpu, SIM_FAULT_ALL_ONES);

	*value = ones ? U32_MAX : 0;
	return ones || sim_fault_take(gpu, SIM_FAULT_ALL_ZEROS);
}

static int select_bank(struct sim_access *access, u64 position)
{
	const struct sim_chip *chip = access->gpu->chip;
	u32 se = FIELD_GET(REGS_SE, position), sh = FIELD_GET(REGS_SH, position);

	access->engine = SIM_ALL_ENGINES;
	if (!(position & REGS_BANKED))
		return 0;
	if (position & REGS_BY_RING || (se != REGS_BROADCAST && se >= chip->engine_count) ||
	    (sh != REGS_BROADCAST && sh >= chip->arrays))
		return -EINVAL;
	if (se != REGS_BROADCAST)
		access->engine = se;
	return 0;
}

static int access_registers(struct sim_gpu *gpu, u32 *data, size_t size, u64 position, bool write)
{
	u32 address = position & REGS_ADDRESS, junk;
	struct sim_access access = { .gpu = gpu };
	int err = gpu->flags & SIM_PLUG_SRIOV ? -EPERM : select_bank(&access, position);

	err = err ?: begin_call(gpu, size, position);
	if (err)
		return err;
	if (address + size > FIRST_GC_REGISTER)
		need_power(gpu, "a register");
	if (unreachable_value(gpu, &junk)) {
		memset32(data, junk, size / 4);
	} else {
		for (size_t i = 0; i < size / 4; i++, address += 4)
			if (write)
				sim_register_write(&access, address, data[i]);
			else
				data[i] = sim_register_read(&access, address);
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
	err = access_registers(file_inode(file)->i_private, data, size, *position, write);
	if (!err && !write && copy_to_user(user, data, size))
		err = -EFAULT;
	kfree(data);
	/* The bank does not survive in the position. */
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

static void identify_wave(const struct sim_gpu *gpu, u64 position, u32 vmid, u32 *record)
{
	u32 se = FIELD_GET(WAVE_SE, position), sh = FIELD_GET(WAVE_SH, position);
	u32 cu = FIELD_GET(WAVE_CU, position), slot = FIELD_GET(WAVE_SLOT, position);

	record[EXEC_LO] = U32_MAX;
	if (gpu->chip->generation->has_wgps) {
		record[HW_ID] = FIELD_PREP(ID1_SLOT, slot) | FIELD_PREP(ID1_SIMD, cu % SIMDS) |
				FIELD_PREP(ID1_WGP, cu / SIMDS) | FIELD_PREP(ID1_SA, sh) |
				FIELD_PREP(ID1_SE, se);
		record[HW_ID2] = FIELD_PREP(ID2_VMID, vmid);
	} else {
		record[EXEC_HI] = U32_MAX;
		record[HW_ID] = FIELD_PREP(GFX9_ID_SLOT, slot) |
				FIELD_PREP(GFX9_ID_SIMD, FIELD_GET(WAVE_SIMD, position)) |
				FIELD_PREP(GFX9_ID_CU, cu) | FIELD_PREP(GFX9_ID_SH, sh) |
				FIELD_PREP(GFX9_ID_SE, se) | FIELD_PREP(GFX9_ID_VMID, vmid);
	}
}

static bool slot_exists(const struct sim_chip *chip, u64 position)
{
	u32 se = FIELD_GET(WAVE_SE, position), cu = FIELD_GET(WAVE_CU, position);

	/* There the field counts SIMDs, four to each pair of CUs. */
	if (chip->generation->has_wgps)
		cu /= 2;
	return se < chip->engine_count && chip->engines & BIT(se) &&
	       FIELD_GET(WAVE_SH, position) < chip->arrays && cu < chip->cus_per_array &&
	       FIELD_GET(WAVE_SIMD, position) < SIMDS &&
	       FIELD_GET(WAVE_SLOT, position) < chip->generation->wave_slots;
}

static void read_wave(struct sim_gpu *gpu, u64 position, u32 *record)
{
	u32 vmid, junk;
	u64 pc;

	need_power(gpu, "a wave");
	if (gpu->chip->generation->has_wgps && FIELD_GET(WAVE_SIMD, position))
		sim_violation(gpu, SIM_VIOLATION_MISUSE,
			      "amdgpu warns of a SIMD field that is not 0");
	gpu->state.wave_reads++;

	if (unreachable_value(gpu, &junk)) {
		memset32(record, junk, MAX_WAVE_DWORDS);
	} else if (!slot_exists(gpu->chip, position)) {
		memset32(record, NO_SUCH_CU, MAX_WAVE_DWORDS);
	} else if (sim_wave_pick(gpu, &vmid, &pc)) {
		record[STATUS] = WAVE_VALID;
		record[PC_LO] = lower_32_bits(pc);
		record[PC_HI] = upper_32_bits(pc & SIM_VA_MASK);
		identify_wave(gpu, position, vmid, record);
	}
	record[FORMAT] = gpu->chip->generation->wave_format;
}

static ssize_t wave_read(struct file *file, char __user *user, size_t size, loff_t *position)
{
	struct sim_gpu *gpu = file_inode(file)->i_private;
	size_t end = gpu->chip->generation->wave_dwords * 4;
	size_t offset = min_t(size_t, FIELD_GET(WAVE_OFFSET, *position), end);
	int err = gpu->flags & SIM_PLUG_SRIOV ? -EPERM : begin_call(gpu, size, *position);
	u32 record[MAX_WAVE_DWORDS] = {};

	if (err)
		return err;
	read_wave(gpu, *position, record);
	mutex_unlock(&gpu->lock);

	size = min(size, end - offset);
	return copy_to_user(user, record + offset / 4, size) ? -EFAULT : size;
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
}
