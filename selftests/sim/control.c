// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module, and the device through which tests control it. */
#include <linux/delay.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/suspend.h>
#include <linux/uaccess.h>

#include "sim.h"

#define LASTING_RESET_NS (500 * NSEC_PER_MSEC)
/* Time for a program that still runs to wake the GPU again. */
#define BEFORE_FREEZING_MS 50

union argument {
	u32 slot; /* Those that name a GPU begin with this. */
	struct sim_plug plug;
	struct sim_fault fault;
	struct sim_reset reset;
	struct sim_state state;
	struct sim_verdict verdict;
};

/* Only there to be read, as amdgpu's is. */
static bool enforce_isolation;
module_param(enforce_isolation, bool, 0644);

static void reset(struct sim_gpu *gpu, u32 flags)
{
	if (flags & SIM_RESET_LASTING) {
		WRITE_ONCE(gpu->reset_ends, ktime_get_ns() + LASTING_RESET_NS);
		gpu->calls_in_reset = 0;
	}
	sim_reset(gpu, flags);
}

static int control_gpu(unsigned int command, union argument *argument)
{
	struct sim_gpu *gpu = sim_bus_gpu(argument->slot);

	if (!gpu)
		return -ENODEV;
	if (command == SIM_IOC_FAULT && argument->fault.kind >= SIM_FAULT_KINDS)
		return -EINVAL;

	mutex_lock(&gpu->lock);
	if (command == SIM_IOC_FAULT)
		sim_fault_set(gpu, &argument->fault);
	else if (command == SIM_IOC_RESET)
		reset(gpu, argument->reset.flags);
	else
		sim_judge_state(gpu, &argument->state);
	mutex_unlock(&gpu->lock);

	if (command == SIM_IOC_RESET)
		sim_rings_drain(gpu);
	return 0;
}

static int dispatch(unsigned int command, unsigned long value, union argument *argument)
{
	switch (command) {
	case SIM_IOC_PLUG:
		return sim_bus_plug(&argument->plug);
	case SIM_IOC_UNPLUG:
		return sim_bus_unplug(value);
	case SIM_IOC_FAULT:
	case SIM_IOC_RESET:
	case SIM_IOC_STATE:
		return control_gpu(command, argument);
	case SIM_IOC_VERDICT:
	case SIM_IOC_FORGIVE:
		sim_judge_verdict(&argument->verdict, command == SIM_IOC_FORGIVE);
		return 0;
	case SIM_IOC_AUDIT:
		for (u32 slot = 0; slot < SIM_MAX_GPUS; slot++)
			if (sim_bus_gpu(slot))
				sim_judge_audit(sim_bus_gpu(slot));
		return 0;
	default:
		return -ENOTTY;
	}
}

static long control_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	void __user *user = (void __user *)value;
	union argument argument = {};
	size_t size = _IOC_SIZE(command);
	int err;

	if (size > sizeof(argument))
		return -ENOTTY;
	if ((command & IOC_IN) && copy_from_user(&argument, user, size))
		return -EFAULT;

	mutex_lock(&sim_slots_lock);
	err = dispatch(command, value, &argument);
	mutex_unlock(&sim_slots_lock);

	if (!err && (command & IOC_OUT) && copy_to_user(user, &argument, size))
		return -EFAULT;
	return err;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = control_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice control_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "gpu-sim",
	.fops = &control_fops,
	.mode = 0666,
};

/* In s2idle amdgpu does not suspend an APU's graphics core, but counts on GFXOFF. */
static int check_before_sleep(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event != PM_SUSPEND_PREPARE)
		return NOTIFY_DONE;
	msleep(BEFORE_FREEZING_MS);
	mutex_lock(&sim_slots_lock);
	for (u32 slot = 0; slot < SIM_MAX_GPUS; slot++) {
		struct sim_gpu *gpu = sim_bus_gpu(slot);

		if (gpu && gpu->chip->is_apu &&
		    (READ_ONCE(gpu->state.vetoes) || READ_ONCE(gpu->state.pstate)))
			sim_violation(gpu, SIM_VIOLATION_STATE, "suspended with GFXOFF forbidden");
	}
	mutex_unlock(&sim_slots_lock);
	return NOTIFY_DONE;
}

/* It comes after all others, since the tests' suspends end before the devices' turn. */
static struct notifier_block sleep_notifier = { .notifier_call = check_before_sleep,
						.priority = INT_MIN };

static int __init sim_init(void)
{
	int err = pci_register_driver(&sim_pci_driver);

	if (err)
		return err;
	err = misc_register(&control_device);
	if (err)
		pci_unregister_driver(&sim_pci_driver);
	else
		register_pm_notifier(&sleep_notifier);
	return err;
}

static void __exit sim_exit(void)
{
	unregister_pm_notifier(&sleep_notifier);
	misc_deregister(&control_device);
	sim_kfd_remove();
	mutex_lock(&sim_slots_lock);
	for (u32 slot = 0; slot < SIM_MAX_GPUS; slot++)
		sim_bus_unplug(slot);
	mutex_unlock(&sim_slots_lock);
	pci_unregister_driver(&sim_pci_driver);
}

module_init(sim_init);
module_exit(sim_exit);

MODULE_DESCRIPTION("Simulated AMD GPU for the tests of sqtrace");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_IMPORT_NS(DMA_BUF);
