// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checks the caller's files, and holds what keeps their GPU awake and reachable. */
#include <drm/drm_device.h>
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <linux/bitfield.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/pm_runtime.h>
#include <linux/sizes.h>

#include "regs.h"

/* Higher bits of a position in amdgpu_regs are not part of the offset. */
#define MAX_PASID_TABLE (SZ_4M - SQTRACE_VMIDS * sizeof(u32))

static DEFINE_SPINLOCK(claims_lock);
static LIST_HEAD(claims);

static struct sqtrace_gpu *find_claimant(const struct drm_device *drm)
{
	struct sqtrace_gpu *claimant;

	lockdep_assert_held(&claims_lock);
	list_for_each_entry(claimant, &claims, claim) {
		if (claimant->drm == drm)
			return claimant;
	}
	return NULL;
}

static int claim(struct sqtrace_gpu *gpu)
{
	struct sqtrace_gpu *claimant;
	int err = 0;

	spin_lock(&claims_lock);
	claimant = find_claimant(gpu->drm);
	if (claimant)
		err = claimant->quarantined ? -EUCLEAN : -EBUSY;
	else
		list_add(&gpu->claim, &claims);
	spin_unlock(&claims_lock);
	return err;
}

void sqtrace_gpu_quarantine(struct sqtrace_gpu *gpu)
{
	spin_lock(&claims_lock);
	gpu->quarantined = true;
	spin_unlock(&claims_lock);
}

void sqtrace_gpu_set_phase_word(struct sqtrace_gpu *gpu, const struct iosys_map *word)
{
	spin_lock(&claims_lock);
	gpu->phase = *word;
	spin_unlock(&claims_lock);
}

/*
 * The phase word of whichever session has claimed this GPU: an observer must avoid that session's
 * packets too. A quarantined one counts as idle, since nobody is left to reset the phase of a job
 * that was cut short.
 */
u32 sqtrace_gpu_phase(const struct sqtrace_gpu *gpu)
{
	struct sqtrace_gpu *claimant;
	u32 phase = SQTRACE_PHASE_IDLE;

	spin_lock(&claims_lock);
	claimant = find_claimant(gpu->drm);
	if (claimant && !claimant->quarantined && iosys_map_is_set(&claimant->phase)) {
		/* Callers read the phase before and after registers, so keep that order. */
		rmb();
		phase = iosys_map_rd(&claimant->phase, 0, u32);
		rmb(); /* as above */
	}
	spin_unlock(&claims_lock);
	return phase;
}

/* A GPU can still write while it is being unplugged. The device lock waits for that to finish. */
bool sqtrace_gpu_is_gone(const struct sqtrace_gpu *gpu)
{
	if (!drm_dev_is_unplugged(gpu->drm))
		return false;
	device_lock(gpu->drm->dev);
	device_unlock(gpu->drm->dev);
	return true;
}

static int get_drm_file(struct sqtrace_gpu *gpu, int fd)
{
	struct drm_file *client;

	gpu->drm_file = fget(fd);
	if (!gpu->drm_file || gpu->drm_file->f_op->open != drm_open)
		return -EBADF;
	client = gpu->drm_file->private_data;
	gpu->drm = client->minor->dev;
	if (strcmp(gpu->drm->driver->name, "amdgpu"))
		return -EBADF;
	return drm_dev_is_unplugged(gpu->drm) ? -ENODEV : 0;
}

static int get_debugfs_file(const struct sqtrace_gpu *gpu, int fd, const char *name, fmode_t mode,
			    struct file **result)
{
	struct dentry *dentry;
	struct file *file;

	if (fd == -1)
		return 0;
	file = fget(fd);
	if (!file)
		return -EBADF;
	*result = file;
	dentry = file->f_path.dentry;
	if (dentry->d_sb->s_magic != DEBUGFS_MAGIC || strcmp(dentry->d_name.name, name) ||
	    (file->f_mode & mode) != mode)
		return -EBADF;
	if (((mode & FMODE_READ) && !file->f_op->read) ||
	    ((mode & FMODE_WRITE) && !file->f_op->write))
		return -EBADF;
	return dentry->d_parent == gpu->drm->primary->debugfs_root ? 0 : -EXDEV;
}

static int get_files(struct sqtrace_gpu *gpu, const struct sqtrace_attach *args)
{
	const char *regs = args->xcc_count ? "amdgpu_regs2" : "amdgpu_regs";
	const char *wave = args->xcc_count ? "amdgpu_gprwave" : "amdgpu_wave";
	int err = get_drm_file(gpu, args->drm_fd);

	if (!err)
		err = get_debugfs_file(gpu, args->regs_fd, regs, FMODE_READ | FMODE_WRITE,
				       &gpu->regs);
	if (!err)
		err = get_debugfs_file(gpu, args->gfxoff_fd, "amdgpu_gfxoff", FMODE_WRITE,
				       &gpu->gfxoff);
	if (!err)
		err = get_debugfs_file(gpu, args->wave_fd, wave, FMODE_READ, &gpu->wave);
	return err;
}

/* amdgpu tells user space of the first XCC's CUs only, and each XCC has others fused off. */
static void read_xcc_cus(struct sqtrace_io *io)
{
	struct sqtrace_gpu *gpu = io->gpu;
	unsigned int engine;

	memset(gpu->xcc_cus, 0, sizeof(gpu->xcc_cus));
	for (io->xcc = 0; io->xcc < gpu->xcc_count; io->xcc++) {
		sqtrace_io_require_response(io);
		for_each_set_bit(engine, &gpu->engine_mask, SQTRACE_MAX_ENGINES) {
			u32 off = sqtrace_io_read_checked(io, engine, CC_GC_SHADER_ARRAY_CONFIG) |
				  sqtrace_io_read_checked(io, engine, GC_USER_SHADER_ARRAY_CONFIG);

			gpu->xcc_cus[io->xcc][engine] = FIELD_GET(INACTIVE_CUS, ~off);
		}
	}
}

/* amdgpu's debugfs files keep the GPU awake for one call only, and do not veto GFXOFF. */
static int keep_awake(struct sqtrace_gpu *gpu)
{
	int err = pm_runtime_get_sync(gpu->drm->dev);
	struct sqtrace_io io;

	/* The reference counts even after an error. -EACCES only says that runtime PM is off. */
	gpu->awake = true;
	if (err < 0 && err != -EACCES)
		return -EIO;
	if (!gpu->regs)
		return 0;

	sqtrace_io_begin(&io, gpu);
	sqtrace_io_require_response(&io);
	read_xcc_cus(&io);
	return sqtrace_io_end(&io);
}

static u32 capabilities(const struct sqtrace_gpu *gpu, bool observe)
{
	u32 result = gpu->regs ? SQTRACE_CAP_SNAPSHOT : 0;

	if (observe)
		return result;
	if (gpu->regs && !gpu->xcc_count)
		result |= SQTRACE_CAP_SQTT | (gpu->chip->has_spm ? SQTRACE_CAP_SPM : 0);
	return result | SQTRACE_CAP_PIN | (gpu->wave ? SQTRACE_CAP_SAMPLER : 0);
}

static bool is_valid(const struct sqtrace_attach *args)
{
	bool has_regs = args->regs_fd != -1;

	if (args->flags & ~SQTRACE_ATTACH_OBSERVE || !args->engine_mask ||
	    args->engine_mask >> SQTRACE_MAX_ENGINES || has_regs != (args->gfxoff_fd != -1) ||
	    (!has_regs && args->wave_fd != -1))
		return false;
	if (args->pasid_table > MAX_PASID_TABLE || !IS_ALIGNED(args->pasid_table, sizeof(u32)))
		return false;
	if (args->xcc_count > SQTRACE_MAX_XCCS ||
	    (args->xcc_count && (args->gc_major != 9 || !args->pasid_table)))
		return false;
	for (u32 xcc = 0; xcc < SQTRACE_MAX_XCCS; xcc++) {
		if (!IS_ALIGNED(args->xcc_offsets[xcc], sizeof(u32)) ||
		    (xcc >= args->xcc_count && args->xcc_offsets[xcc]))
			return false;
	}
	return true;
}

/* Even after an error, the caller must call sqtrace_gpu_drop_veto() and sqtrace_gpu_put(). */
int sqtrace_gpu_get(struct sqtrace_gpu *gpu, struct sqtrace_attach *args)
{
	bool observe = args->flags & SQTRACE_ATTACH_OBSERVE;
	int err;

	INIT_LIST_HEAD(&gpu->claim);
	if (!is_valid(args))
		return -EINVAL;
	gpu->engine_mask = args->engine_mask;
	gpu->pasid_table = args->pasid_table ?: IH_VMID_0_LUT;
	gpu->xcc_count = args->xcc_count;
	memcpy(gpu->xcc_offsets, args->xcc_offsets, sizeof(gpu->xcc_offsets));
	gpu->chip = sqtrace_chip_find(args->gc_major, args->gc_minor);
	if (!gpu->chip)
		return -EOPNOTSUPP;

	err = get_files(gpu, args);
	if (!err && !observe)
		err = claim(gpu);
	if (!err)
		err = keep_awake(gpu);
	if (err)
		return err;
	gpu->capabilities = capabilities(gpu, observe);
	args->capabilities = gpu->capabilities;
	memcpy(args->xcc_cus, gpu->xcc_cus, sizeof(args->xcc_cus));
	return 0;
}

/* Any batch takes the veto, an empty one too. */
int sqtrace_gpu_take_veto(struct sqtrace_gpu *gpu)
{
	struct sqtrace_io io;

	if (!gpu->regs)
		return 0;
	sqtrace_io_begin(&io, gpu);
	return sqtrace_io_end(&io);
}

int sqtrace_gpu_drop_veto(struct sqtrace_gpu *gpu)
{
	struct sqtrace_io io;
	int err;

	if (!gpu->vetoed)
		return 0;
	sqtrace_io_begin(&io, gpu);
	sqtrace_io_set_veto(&io, false);
	err = sqtrace_io_end(&io);
	if (err && !sqtrace_gpu_is_gone(gpu))
		return err;
	gpu->vetoed = false;
	return 0;
}

static void put_file(struct file **file)
{
	if (*file)
		fput(*file);
	*file = NULL;
}

void sqtrace_gpu_put(struct sqtrace_gpu *gpu)
{
	spin_lock(&claims_lock);
	list_del_init(&gpu->claim);
	spin_unlock(&claims_lock);

	if (gpu->awake) {
		pm_runtime_mark_last_busy(gpu->drm->dev);
		pm_runtime_put_autosuspend(gpu->drm->dev);
		gpu->awake = false;
	}
	put_file(&gpu->wave);
	put_file(&gpu->gfxoff);
	put_file(&gpu->regs);
	put_file(&gpu->drm_file);
	gpu->drm = NULL;
}
