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

static ssize_t current_compute_partition_show(struct device *dev, struct device_attribute *attr,
					      char *out)
{
	struct sim_gpu *gpu = dev_get_drvdata(dev);

	return sysfs_emit(out, "%s\n", gpu->flags & SIM_PLUG_PARTITIONED ? "CPX" : "SPX");
}

static DEVICE_ATTR_RO(current_compute_partition);
static DEVICE_ATTR_RO(product_name);
static DEVICE_ATTR_RO(enforce_isolation);
static DEVICE_ATTR_RO(power_dpm_force_performance_level);

static struct attribute *device_attrs[] = {
	&dev_attr_current_compute_partition.attr,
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
	if (attr == &dev_attr_current_compute_partition.attr && !gpu->xcc_count)
		return 0;
	return attr->mode;
}

static const struct attribute_group device_group = { .attrs = device_attrs,
						     .is_visible = attribute_mode };
const struct attribute_group *sim_sysfs_groups[] = { &device_group, NULL };

/* The three folders down to the die, one for each of three blocks, and their instances. */
#define MAX_FOLDERS (3 + 3 + SIM_MAX_XCCS + 2)
#define GFX9_GC_BASE 0x2000
#define GFX10_GC_BASE 0x1260
#define SECOND_GC_BASE 0xa000

struct text_file {
	struct kobj_attribute attribute;
	char text[32];
};

struct sim_discovery {
	struct kobject *folders[MAX_FOLDERS];
	struct text_file files[5 * MAX_FOLDERS];
	u32 version; /* The graphics core's, which serves for every block. */
	u32 folder_count, file_count;
	bool failed;
};

static ssize_t text_show(struct kobject *folder, struct kobj_attribute *attribute, char *out)
{
	return sysfs_emit(out, "%s\n", container_of(attribute, struct text_file, attribute)->text);
}

static struct kobject *add_folder(struct sim_discovery *discovery, struct kobject *parent,
				  const char *name)
{
	struct kobject *folder = discovery->failed ? NULL : kobject_create_and_add(name, parent);

	discovery->folders[discovery->folder_count++] = folder;
	discovery->failed = !folder;
	return folder;
}

/* The caller fills in the text. */
static struct text_file *add_file(struct sim_discovery *discovery, struct kobject *folder,
				  const char *name)
{
	struct text_file *file = &discovery->files[discovery->file_count++];

	file->attribute = (struct kobj_attribute){ .attr = { name, 0444 }, .show = text_show };
	sysfs_attr_init(&file->attribute.attr);
	discovery->failed = discovery->failed || sysfs_create_file(folder, &file->attribute.attr);
	return file;
}

static void add_instance(struct sim_discovery *discovery, struct kobject *block, u32 number,
			 u32 base, u32 second_base, bool fused_off)
{
	static const char *const version_parts[] = { "revision", "minor", "major" };
	struct kobject *folder = add_folder(discovery, block, (char[]){ '0' + number, '\0' });
	struct text_file *file = add_file(discovery, folder, "base_addr");

	snprintf(file->text, sizeof(file->text), "0x%08X\n0x%08X", base, second_base);
	file = add_file(discovery, folder, "harvest");
	snprintf(file->text, sizeof(file->text), "0x%01X", fused_off);
	for (u32 i = 0; i < ARRAY_SIZE(version_parts); i++) {
		file = add_file(discovery, folder, version_parts[i]);
		snprintf(file->text, sizeof(file->text), "%u", discovery->version >> 8 * i & 0xff);
	}
}

int sim_discovery_add(struct sim_gpu *gpu)
{
	const struct sim_chip *chip = gpu->chip;
	u32 gc_base = chip->generation->has_wgps ? GFX10_GC_BASE : GFX9_GC_BASE;
	struct kobject *die = &gpu->drm.dev->kobj, *gc;
	struct sim_discovery *discovery;

	if (chip->lacks_ip_discovery)
		return 0;
	discovery = kzalloc(sizeof(*discovery), GFP_KERNEL);
	if (!discovery)
		return -ENOMEM;
	gpu->discovery = discovery;
	discovery->version = chip->gc_version;

	die = add_folder(discovery, die, "ip_discovery");
	die = add_folder(discovery, die, "die");
	die = add_folder(discovery, die, "0");
	gc = add_folder(discovery, die, "GC");
	for (u32 xcc = 0; xcc < (chip->xcc_mask ? SIM_MAX_XCCS : 1); xcc++)
		add_instance(discovery, gc, xcc, gc_base + xcc * SIM_XCC_STRIDE,
			     SECOND_GC_BASE + xcc * SIM_XCC_STRIDE,
			     chip->xcc_mask && !(chip->xcc_mask & BIT(xcc)));
	add_instance(discovery, add_folder(discovery, die, "OSSSYS"), 0,
		     chip->ih_base ?: SIM_USUAL_IH_BASE, 0, false);
	add_instance(discovery, add_folder(discovery, die, "ATHUB"), 0, SIM_ATHUB_BASE, 0, false);
	return discovery->failed ? -ENOMEM : 0;
}

void sim_discovery_remove(struct sim_gpu *gpu)
{
	struct sim_discovery *discovery = gpu->discovery;

	while (discovery && discovery->folder_count) {
		struct kobject *folder = discovery->folders[--discovery->folder_count];

		kobject_del(folder);
		kobject_put(folder);
	}
	kfree(discovery);
}
