// SPDX-License-Identifier: GPL-2.0 OR MIT
/* amdgpu's files under the PCI device. */
#include "sim.h"

static ssize_t product_name_show(struct device *dev, struct device_attribute *attr, char *out)
{
	struct sim_gpu *gpu = dev_get_drvdata(dev);

	return sysfs_emit(out, "simulated %s\n", gpu->chip->name);
}

static ssize_t enforce_isolation_show(struct device *dev, struct device_attribute *attr, char *out)
{
	struct sim_gpu *gpu = dev_get_drvdata(dev);

	return sysfs_emit(out, "%d\n", !!(gpu->flags & SIM_PLUG_ISOLATION));
}

static ssize_t power_dpm_force_performance_level_show(struct device *dev,
						      struct device_attribute *attr, char *out)
{
	static const char *const levels[] = {
		[AMDGPU_CTX_STABLE_PSTATE_NONE] = "auto",
		[AMDGPU_CTX_STABLE_PSTATE_STANDARD] = "profile_standard",
		[AMDGPU_CTX_STABLE_PSTATE_MIN_SCLK] = "profile_min_sclk",
		[AMDGPU_CTX_STABLE_PSTATE_MIN_MCLK] = "profile_min_mclk",
		[AMDGPU_CTX_STABLE_PSTATE_PEAK] = "profile_peak",
	};
	struct sim_gpu *gpu = dev_get_drvdata(dev);

	if (gpu->flags & SIM_PLUG_HIGH_LEVEL && !READ_ONCE(gpu->level_lost))
		return sysfs_emit(out, "high\n");
	return sysfs_emit(out, "%s\n", levels[READ_ONCE(gpu->state.pstate)]);
}

static DEVICE_ATTR_RO(product_name);
static DEVICE_ATTR_RO(enforce_isolation);
static DEVICE_ATTR_RO(power_dpm_force_performance_level);

static struct attribute *device_attrs[] = {
	&dev_attr_product_name.attr,
	&dev_attr_enforce_isolation.attr,
	&dev_attr_power_dpm_force_performance_level.attr,
	NULL,
};

/* Linux 6.12 has no enforce_isolation file on RDNA, and later kernels do. */
static umode_t attribute_mode(struct kobject *device, struct attribute *attr, int index)
{
	struct sim_gpu *gpu = dev_get_drvdata(kobj_to_dev(device));

	if (attr == &dev_attr_enforce_isolation.attr && gpu->chip->generation->has_wgps &&
	    !(gpu->flags & SIM_PLUG_ISOLATION))
		return 0;
	return attr->mode;
}

static const struct attribute_group device_group = { .attrs = device_attrs,
						     .is_visible = attribute_mode };
const struct attribute_group *sim_sysfs_groups[] = { &device_group, NULL };

/* The folders of ip_discovery: a path down to GC, then the instances side by side. */
static const char *const discovery_names[] = { "ip_discovery", "die", "0", "GC", "0", "1" };
#define FIRST_INSTANCE 4

static const struct sim_chip *instance_chip(struct kobject *instance)
{
	struct sim_gpu *gpu;

	for (int level = 0; level <= FIRST_INSTANCE; level++)
		instance = instance->parent;
	gpu = dev_get_drvdata(kobj_to_dev(instance));
	return gpu->chip;
}

static ssize_t major_show(struct kobject *instance, struct kobj_attribute *attr, char *out)
{
	return sysfs_emit(out, "%u\n", instance_chip(instance)->gc_version >> 16);
}

static ssize_t minor_show(struct kobject *instance, struct kobj_attribute *attr, char *out)
{
	return sysfs_emit(out, "%u\n", instance_chip(instance)->gc_version >> 8 & 0xff);
}

static ssize_t revision_show(struct kobject *instance, struct kobj_attribute *attr, char *out)
{
	return sysfs_emit(out, "%u\n", instance_chip(instance)->gc_version & 0xff);
}

static ssize_t base_addr_show(struct kobject *instance, struct kobj_attribute *attr, char *out)
{
	return sysfs_emit(out, "0x00001260\n0x0000A000\n");
}

static struct kobj_attribute major_attr = __ATTR_RO(major);
static struct kobj_attribute minor_attr = __ATTR_RO(minor);
static struct kobj_attribute revision_attr = __ATTR_RO(revision);
static struct kobj_attribute base_addr_attr = __ATTR_RO(base_addr);

static struct attribute *instance_attrs[] = {
	&major_attr.attr, &minor_attr.attr, &revision_attr.attr, &base_addr_attr.attr, NULL,
};

static const struct attribute_group instance_group = { .attrs = instance_attrs };

int sim_discovery_add(struct sim_gpu *gpu)
{
	int count = FIRST_INSTANCE + (gpu->flags & SIM_PLUG_TWO_XCCS ? 2 : 1);
	struct kobject *parent = &gpu->drm.dev->kobj;
	int err = 0;

	static_assert(ARRAY_SIZE(discovery_names) == ARRAY_SIZE(gpu->discovery));
	if (gpu->chip->lacks_ip_discovery && !(gpu->flags & SIM_PLUG_TWO_XCCS))
		return 0;

	for (int i = 0; i < count && !err; i++) {
		gpu->discovery[i] = kobject_create_and_add(discovery_names[i], parent);
		if (!gpu->discovery[i])
			return -ENOMEM;
		if (i < FIRST_INSTANCE)
			parent = gpu->discovery[i];
		else
			err = sysfs_create_group(gpu->discovery[i], &instance_group);
	}
	return err;
}

void sim_discovery_remove(struct sim_gpu *gpu)
{
	for (int i = ARRAY_SIZE(gpu->discovery) - 1; i >= 0; i--)
		kobject_put(gpu->discovery[i]);
}
