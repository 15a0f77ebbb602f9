// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each GPU sits alone on a PCI bus of its own, so that it has real ids and can be unplugged. */
#include "sim.h"

#define BUS_NUMBER 3

struct slot {
	struct pci_sysdata sysdata;
	struct resource bus_numbers;
	struct pci_bus *bus;
	u8 config[PCI_CFG_SPACE_SIZE];
	const struct sim_chip *chip;
	u32 flags;
	struct sim_gpu *gpu; /* While the driver is bound. */
};

/* Keeps a slot's GPU from being unplugged. */
DEFINE_MUTEX(sim_slots_lock);
static struct slot slots[SIM_MAX_GPUS];

static struct slot *bus_slot(struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct slot, sysdata);
}

static int read_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	if (devfn || where + size > PCI_CFG_SPACE_SIZE) {
		PCI_SET_ERROR_RESPONSE(value);
		return PCIBIOS_DEVICE_NOT_FOUND;
	}
	*value = 0;
	memcpy(value, bus_slot(bus)->config + where, size);
	return PCIBIOS_SUCCESSFUL;
}

/* Nothing is writable, which also tells the PCI core that there are no BARs. */
static int write_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops bus_ops = { .read = read_config, .write = write_config };

static void set_config_word(struct slot *slot, int where, u16 value)
{
	memcpy(slot->config + where, &value, sizeof(value));
}

static void fill_slot(struct slot *slot, const struct sim_chip *chip, u32 flags)
{
	*slot = (struct slot){
		.sysdata = { .domain = 1 + slot - slots, .node = NUMA_NO_NODE },
		.bus_numbers = { .start = BUS_NUMBER, .end = BUS_NUMBER, .flags = IORESOURCE_BUS },
		.chip = chip,
		.flags = flags,
	};
	set_config_word(slot, PCI_VENDOR_ID, PCI_VENDOR_ID_ATI);
	set_config_word(slot, PCI_DEVICE_ID, chip->device_id);
	set_config_word(slot, PCI_SUBSYSTEM_VENDOR_ID, PCI_VENDOR_ID_ATI);
	set_config_word(slot, PCI_SUBSYSTEM_ID, chip->device_id);
	/* Not VGA, whose arbiter would take an interest. */
	set_config_word(slot, PCI_CLASS_DEVICE, PCI_CLASS_DISPLAY_OTHER);
	slot->config[PCI_REVISION_ID] = chip->pci_revision;
}

static struct pci_bus *scan_slot(struct slot *slot)
{
	struct pci_bus *bus;
	LIST_HEAD(resources);

	pci_add_resource(&resources, &slot->bus_numbers);
	pci_lock_rescan_remove();
	bus = pci_scan_root_bus(NULL, BUS_NUMBER, &bus_ops, &slot->sysdata, &resources);
	if (bus)
		pci_bus_add_devices(bus);
	pci_unlock_rescan_remove();
	pci_free_resource_list(&resources);
	return bus;
}

int sim_bus_plug(struct sim_plug *plug)
{
	const struct sim_chip *chip;
	struct slot *slot = slots;

	lockdep_assert_held(&sim_slots_lock);
	plug->chip[sizeof(plug->chip) - 1] = '\0';
	chip = sim_chip_find(plug->chip);
	if (!chip)
		return -ENOENT;
	while (slot->bus)
		if (++slot == slots + SIM_MAX_GPUS)
			return -ENOSPC;

	plug->slot = slot - slots;
	fill_slot(slot, chip, plug->flags);
	slot->bus = scan_slot(slot);
	if (!slot->gpu) {
		sim_bus_unplug(plug->slot);
		return -EIO;
	}
	return 0;
}

int sim_bus_unplug(u32 index)
{
	struct device *bridge;
	struct slot *slot;

	lockdep_assert_held(&sim_slots_lock);
	if (index >= SIM_MAX_GPUS || !slots[index].bus)
		return -ENODEV;

	slot = &slots[index];
	bridge = slot->bus->bridge;
	pci_lock_rescan_remove();
	pci_stop_root_bus(slot->bus);
	pci_remove_root_bus(slot->bus);
	pci_unlock_rescan_remove();
	/* Removing a root bus leaves its bridge for the creator to free. */
	put_device(bridge);
	slot->bus = NULL;
	return 0;
}

struct sim_gpu *sim_bus_gpu(u32 index)
{
	lockdep_assert_held(&sim_slots_lock);
	return index < SIM_MAX_GPUS ? slots[index].gpu : NULL;
}

/* Refuses a device that is not on one of these buses: a real GPU, that is. */
int sim_bus_bind(struct pci_dev *pdev, struct sim_gpu *gpu)
{
	struct slot *slot;

	if (pdev->bus->ops != &bus_ops)
		return -ENODEV;
	slot = bus_slot(pdev->bus);
	gpu->chip = slot->chip;
	gpu->flags = slot->flags;
	slot->gpu = gpu;
	return 0;
}

void sim_bus_unbind(struct pci_dev *pdev)
{
	bus_slot(pdev->bus)->gpu = NULL;
}
