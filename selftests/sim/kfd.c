// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * As much of KFD as locks a GPU's counters: AMDKFD_IOC_PROFILER, and the topology that gives a
 * GPU's id. It is there only while the parameter kfd_profiler, the ioctl's version, is not 0.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "sim.h"

#define PROFILER_NUMBER 0x28
#define OPERATION_PMC 0
#define OPERATION_VERSION 2
#define FIRST_GPU_ID 4000
/* Node 0 is the CPU's, and each slot has the next. */
#define NODES (1 + SIM_MAX_GPUS)

static unsigned int version;
static struct class kfd_class = { .name = "kfd" };
static struct device *kfd_device;
static struct kobject *topology, *node_folder, *nodes[NODES];

/* The process that holds each slot's lock. Tests read it, and write it to play another profiler. */
static int kfd_lockers[SIM_MAX_GPUS];
module_param_array(kfd_lockers, int, NULL, 0644);

static int set_lock(u32 slot, u32 lock, u32 perfcount_enable)
{
	struct sim_gpu *gpu = slot < SIM_MAX_GPUS ? sim_bus_gpu(slot) : NULL;

	if (!gpu)
		return -EINVAL;
	if (version < 2)
		sim_violation(gpu, SIM_VIOLATION_HANG, "KFD's counter lock deadlocks in version 1");
	if (lock != perfcount_enable)
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "queues count only with the lock");
	if (lock && kfd_lockers[slot])
		return kfd_lockers[slot] == current->tgid ? -EALREADY : -EBUSY;
	if (!lock && kfd_lockers[slot] != current->tgid)
		return -EINVAL;
	kfd_lockers[slot] = lock ? current->tgid : 0;
	return 0;
}

static long kfd_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	u32 __user *user = (u32 __user *)argument;
	u32 words[4];
	int err;

	if (command != _IOC(_IOC_READ | _IOC_WRITE, 'K', PROFILER_NUMBER, sizeof(words)))
		return -ENOTTY;
	if (copy_from_user(words, user, sizeof(words)))
		return -EFAULT;
	if (words[0] == OPERATION_VERSION)
		return put_user(version, user + 1);
	if (words[0] != OPERATION_PMC)
		return -EINVAL;
	mutex_lock(&sim_slots_lock);
	err = set_lock(words[1] - FIRST_GPU_ID, words[2], words[3]);
	mutex_unlock(&sim_slots_lock);
	return err;
}

static const struct file_operations kfd_fops = { .owner = THIS_MODULE,
						 .unlocked_ioctl = kfd_ioctl };
static struct miscdevice kfd_file = { .name = "kfd", .fops = &kfd_fops };

static int slot_of(struct kobject *node)
{
	return *kobject_name(node) - '1';
}

static ssize_t gpu_id_show(struct kobject *node, struct kobj_attribute *attr, char *out)
{
	return sysfs_emit(out, "%u\n", slot_of(node) < 0 ? 0 : FIRST_GPU_ID + slot_of(node));
}

static ssize_t properties_show(struct kobject *node, struct kobj_attribute *attr, char *out)
{
	struct sim_gpu *gpu;
	int minor;

	mutex_lock(&sim_slots_lock);
	gpu = slot_of(node) < 0 ? NULL : sim_bus_gpu(slot_of(node));
	minor = gpu ? gpu->drm.render->index : 0;
	mutex_unlock(&sim_slots_lock);
	return sysfs_emit(out, "domain 0\ndrm_render_minor %d\nhive_id 0\n", minor);
}

static struct kobj_attribute gpu_id_attr = __ATTR_RO(gpu_id);
static struct kobj_attribute properties_attr = __ATTR_RO(properties);
static const struct attribute *node_attrs[] = { &gpu_id_attr.attr, &properties_attr.attr, NULL };

static void remove_topology(void)
{
	for (int i = 0; i < NODES; i++)
		kobject_put(nodes[i]);
	memset(nodes, 0, sizeof(nodes));
	kobject_put(node_folder);
	kobject_put(topology);
	if (!IS_ERR(kfd_device))
		device_unregister(kfd_device);
	class_unregister(&kfd_class);
}

static int add_nodes(void)
{
	topology = kobject_create_and_add("topology", &kfd_device->kobj);
	node_folder = topology ? kobject_create_and_add("nodes", topology) : NULL;
	for (int i = 0; i < NODES && node_folder; i++) {
		nodes[i] = kobject_create_and_add((char[]){ '0' + i, '\0' }, node_folder);
		if (!nodes[i] || sysfs_create_files(nodes[i], node_attrs))
			return -ENOMEM;
	}
	return node_folder ? 0 : -ENOMEM;
}

static int add_kfd(void)
{
	int err = class_register(&kfd_class);

	if (err)
		return err;
	topology = NULL;
	node_folder = NULL;
	kfd_device = device_create(&kfd_class, NULL, 0, NULL, "kfd");
	kfd_file.minor = MISC_DYNAMIC_MINOR;
	err = PTR_ERR_OR_ZERO(kfd_device) ?: add_nodes() ?: misc_register(&kfd_file);
	if (err)
		remove_topology();
	return err;
}

void sim_kfd_remove(void)
{
	if (version) {
		misc_deregister(&kfd_file);
		remove_topology();
	}
	version = 0;
}

static int set_version(const char *text, const struct kernel_param *parameter)
{
	unsigned int wanted;
	int err = kstrtouint(text, 10, &wanted);

	sim_kfd_remove();
	if (!err && wanted)
		err = add_kfd();
	version = err ? 0 : wanted;
	return err;
}

module_param_call(kfd_profiler, set_version, param_get_uint, &version, 0644);
