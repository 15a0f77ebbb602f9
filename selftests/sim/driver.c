// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The PCI and DRM drivers: the life of a GPU, and of each file opened on it. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include <drm/drm_drv.h>
#include <drm/drm_managed.h>
#include <drm/drm_prime.h>

#include "sim.h"

#define FIRST_PASID 0x8000
/* How long an unplugged GPU goes on writing after its debugfs files have gone. */
#define BUS_MASTER_LINGER_MS 20
#define RESET_POLL_MS 20
#define USUAL_GARBAGE_PERCENT 15

static DEFINE_IDA(pasids);

static int client_open(struct drm_device *drm, struct drm_file *file)
{
	struct sim_gpu *gpu = to_sim_gpu(drm);
	struct sim_client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	int pasid;

	if (!client)
		return -ENOMEM;
	pasid = ida_alloc_range(&pasids, FIRST_PASID, U16_MAX, GFP_KERNEL);
	if (pasid < 0) {
		kfree(client);
		return pasid;
	}
	kref_init(&client->ref);
	client->gpu = gpu;
	client->pasid = pasid;
	INIT_LIST_HEAD(&client->mappings);
	xa_init_flags(&client->contexts, XA_FLAGS_ALLOC1);
	xa_init_flags(&client->bo_lists, XA_FLAGS_ALLOC1);
	file->driver_priv = client;

	atomic_inc(&sim_files);
	mutex_lock(&gpu->lock);
	gpu->state.files++;
	mutex_unlock(&gpu->lock);
	return 0;
}

static void client_free(struct kref *ref)
{
	struct sim_client *client = container_of(ref, struct sim_client, ref);

	ida_free(&pasids, client->pasid);
	kfree(client);
}

void sim_client_put(struct sim_client *client)
{
	kref_put(&client->ref, client_free);
}

/* The DRM core has closed every handle by now, and that unmapped the buffers. */
static void client_close(struct drm_device *drm, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;
	struct sim_gpu *gpu = client->gpu;

	mutex_lock(&gpu->lock);
	sim_workload_end(client);
	sim_context_free_all(client);
	sim_bo_lists_free(client);
	sim_vm_release_vmid(client);
	gpu->state.files--;
	mutex_unlock(&gpu->lock);
	atomic_dec(&sim_files);
	sim_client_put(client);
}

static void show_fdinfo(struct seq_file *out, struct file *filp)
{
	struct drm_file *file = filp->private_data;
	struct sim_client *client = file->driver_priv;

	seq_printf(out, "drm-driver:\tamdgpu\ndrm-pdev:\t%s\npasid:\t%u\n",
		   dev_name(client->gpu->drm.dev), client->pasid);
}

/* Linux 6.12 reads a register only once a reset is over, and 6.1 does not care. */
static int ioctl_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_amdgpu_info *info = data;

	while (!SIM_OLD_KERNEL && info->query == AMDGPU_INFO_READ_MMR_REG &&
	       ktime_get_ns() < READ_ONCE(to_sim_gpu(drm)->reset_ends))
		msleep(RESET_POLL_MS);
	return sim_ioctl_info(drm, data, file);
}

#define ANYONE (DRM_AUTH | DRM_RENDER_ALLOW)
#define DRM_IOCTL_SIM_TAPE SIM_DRM_TAPE
#define DRM_IOCTL_SIM_WAVES SIM_DRM_WAVES
#define DRM_IOCTL_SIM_PROGRESS SIM_DRM_PROGRESS

static const struct drm_ioctl_desc ioctls[] = {
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_CREATE, sim_ioctl_gem_create, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_MMAP, sim_ioctl_gem_mmap, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_WAIT_IDLE, sim_ioctl_gem_wait_idle, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_VA, sim_ioctl_gem_va, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_VM, sim_ioctl_vm, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_CTX, sim_ioctl_ctx, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_BO_LIST, sim_ioctl_bo_list, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_CS, sim_ioctl_cs, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_WAIT_CS, sim_ioctl_wait_cs, ANYONE),
	DRM_IOCTL_DEF_DRV(AMDGPU_INFO, ioctl_info, ANYONE),
	DRM_IOCTL_DEF_DRV(SIM_TAPE, sim_ioctl_tape, ANYONE),
	DRM_IOCTL_DEF_DRV(SIM_WAVES, sim_ioctl_waves, ANYONE),
	DRM_IOCTL_DEF_DRV(SIM_PROGRESS, sim_ioctl_progress, ANYONE),
};

static const struct file_operations fops = {
	.owner = THIS_MODULE,
	.show_fdinfo = show_fdinfo,
	DRM_GEM_FOPS,
};

static const struct drm_driver drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE,
	.open = client_open,
	.postclose = client_close,
	.ioctls = ioctls,
	.num_ioctls = ARRAY_SIZE(ioctls),
	.fops = &fops,
#if SIM_OLD_KERNEL
	.prime_handle_to_fd = drm_gem_prime_handle_to_fd,
	.prime_fd_to_handle = drm_gem_prime_fd_to_handle,
	.gem_prime_mmap = drm_gem_prime_mmap,
#endif
	.name = "amdgpu",
	.desc = "Simulated AMD GPU",
	.date = "0",
	.major = 3,
	.minor = SIM_OLD_KERNEL ? 49 : 61,
};

static void free_hardware(struct drm_device *drm, void *hw)
{
	vfree(hw);
}

static void destroy_ring(void *ring)
{
	destroy_workqueue(ring);
}

static void unbind(void *pdev)
{
	sim_bus_unbind(pdev);
}

static int init_gpu(struct sim_gpu *gpu, struct pci_dev *pdev)
{
	int err = sim_bus_bind(pdev, gpu);

	err = err ?: devm_add_action_or_reset(&pdev->dev, unbind, pdev);
	if (err)
		return err;

	mutex_init(&gpu->lock);
	init_waitqueue_head(&gpu->changed);
	INIT_LIST_HEAD(&gpu->jobs);
	INIT_LIST_HEAD(&gpu->tapes);
	gpu->xcc_count = hweight32(gpu->chip->xcc_mask);
	gpu->faults[SIM_FAULT_GARBAGE].value = USUAL_GARBAGE_PERCENT;
	gpu->hw = vzalloc(sizeof(*gpu->hw));
	if (!gpu->hw)
		return -ENOMEM;
	sim_registers_reset(gpu);
	err = drmm_add_action_or_reset(&gpu->drm, free_hardware, gpu->hw);

	for (int i = 0; i < SIM_QUEUES && !err; i++) {
		gpu->rings[i] = alloc_ordered_workqueue("sim-ring%d", 0, i);
		if (!gpu->rings[i])
			return -ENOMEM;
		err = devm_add_action_or_reset(&pdev->dev, destroy_ring, gpu->rings[i]);
	}
	return err;
}

static int gpu_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct sim_gpu *gpu = devm_drm_dev_alloc(&pdev->dev, &drm_driver, struct sim_gpu, drm);
	int err;

	if (IS_ERR(gpu))
		return PTR_ERR(gpu);
	pci_set_drvdata(pdev, gpu);
	err = init_gpu(gpu, pdev);
	if (err)
		return err;

	err = sim_discovery_add(gpu) ?: drm_dev_register(&gpu->drm, 0);
	if (err) {
		sim_discovery_remove(gpu);
		return err;
	}
	sim_debugfs_init(gpu);
	gpu->idle_pm_references = atomic_read(&pdev->dev.power.usage_count);
	return 0;
}

/* As in amdgpu, the files go first and the hardware stops last. */
static void gpu_remove(struct pci_dev *pdev)
{
	struct sim_gpu *gpu = pci_get_drvdata(pdev);

	drm_dev_unplug(&gpu->drm);
	sim_discovery_remove(gpu);
	if (READ_ONCE(gpu->state.files))
		msleep(BUS_MASTER_LINGER_MS);

	mutex_lock(&gpu->lock);
	gpu->gone = true;
	sim_reset(gpu, 0);
	mutex_unlock(&gpu->lock);
	sim_rings_drain(gpu);
}

/* amdgpu evicts VRAM, page tables included, while the engines still run. */
static int gpu_suspend(struct device *dev)
{
	struct sim_gpu *gpu = dev_get_drvdata(dev);

	sim_rings_drain(gpu);
	mutex_lock(&gpu->lock);
	if (sim_sqtt_engines_on(gpu) || gpu->hw->spm.on)
		sim_violation(gpu, SIM_VIOLATION_STATE, "suspended while tracing");
	sim_registers_reset(gpu);
	mutex_unlock(&gpu->lock);
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(gpu_pm_ops, gpu_suspend, NULL);

static const struct pci_device_id gpu_ids[] = { { PCI_DEVICE(PCI_VENDOR_ID_ATI, PCI_ANY_ID) }, {} };

struct pci_driver sim_pci_driver = {
	.name = "amdgpu",
	.id_table = gpu_ids,
	.probe = gpu_probe,
	.remove = gpu_remove,
	.dev_groups = sim_sysfs_groups,
	.driver.pm = &gpu_pm_ops,
};
