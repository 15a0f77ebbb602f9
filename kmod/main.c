// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /dev/sqtrace: checks the caller, copies ioctl arguments in and out, and dispatches them. */
#include <drm/drm_drv.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "session.h"

#define MAX_ARGUMENT_SIZE SZ_4K

union argument {
	u32 size;
	struct sqtrace_info info;
	struct sqtrace_attach attach;
	struct sqtrace_pin pin;
	struct sqtrace_arm arm;
	struct sqtrace_snapshot snapshot;
	struct sqtrace_disarm disarm;
	struct sqtrace_sampler sampler;
	struct sqtrace_read_samples read_samples;
	struct sqtrace_recover recover;
};

static struct miscdevice sqtrace_device;

/* @least is the size that the structure had when it was first released. */
struct argument_size {
	size_t least, whole;
};

#define SIZE_OF(type, last_at_first) \
	((struct argument_size){ offsetofend(struct type, last_at_first), sizeof(struct type) })

static struct argument_size argument_size(unsigned int command)
{
	switch (command) {
	case SQTRACE_IOC_INFO:
		return SIZE_OF(sqtrace_info, stop_error);
	case SQTRACE_IOC_ATTACH:
		return SIZE_OF(sqtrace_attach, capabilities);
	case SQTRACE_IOC_PIN:
		return SIZE_OF(sqtrace_pin, total_bytes);
	case SQTRACE_IOC_ARM:
		return SIZE_OF(sqtrace_arm, reserved);
	case SQTRACE_IOC_SNAPSHOT:
		return SIZE_OF(sqtrace_snapshot, reserved);
	case SQTRACE_IOC_DISARM:
		return SIZE_OF(sqtrace_disarm, engines);
	case SQTRACE_IOC_SAMPLER:
		return SIZE_OF(sqtrace_sampler, cu_mask);
	case SQTRACE_IOC_READ_SAMPLES:
		return SIZE_OF(sqtrace_read_samples, totals);
	case SQTRACE_IOC_RECOVER:
		return SIZE_OF(sqtrace_recover, remaining);
	default:
		return (struct argument_size){};
	}
}

static bool is_owner(const struct sqtrace_session *session)
{
	return READ_ONCE(session->owner) == task_tgid(current);
}

static int check_owner(const struct sqtrace_session *session)
{
	/* Pairs with sqtrace_attach(). */
	if (smp_load_acquire(&session->stage) != SESSION_ATTACHED)
		return -ENXIO;
	return is_owner(session) && READ_ONCE(session->gpu.mm) == current->mm ? 0 : -EPERM;
}

static int dispatch_locked(struct sqtrace_session *session, unsigned int command,
			   union argument *argument)
{
	int err;

	if (command == SQTRACE_IOC_ATTACH)
		return sqtrace_attach(session, &argument->attach);
	err = check_owner(session);
	if (err)
		return err;
	if (drm_dev_is_unplugged(session->gpu.drm))
		return -ENODEV;

	switch (command) {
	case SQTRACE_IOC_PIN:
		return sqtrace_pin(session, sqtrace_device.this_device, &argument->pin);
	case SQTRACE_IOC_ARM:
		return sqtrace_arm(session, &argument->arm);
	case SQTRACE_IOC_SNAPSHOT:
		return sqtrace_snapshot(&session->gpu, &argument->snapshot);
	case SQTRACE_IOC_DISARM:
		return sqtrace_disarm(session, &argument->disarm);
	case SQTRACE_IOC_SAMPLER:
		return sqtrace_sampler_configure(session, &argument->sampler);
	default:
		return -ENOTTY;
	}
}

static int dispatch(struct sqtrace_session *session, unsigned int command, union argument *argument)
{
	int err;

	switch (command) {
	case SQTRACE_IOC_INFO:
		sqtrace_info(session, &argument->info);
		return 0;
	case SQTRACE_IOC_RECOVER:
		return sqtrace_recover(&argument->recover);
	case SQTRACE_IOC_READ_SAMPLES:
		return check_owner(session)
			       ?: sqtrace_read_samples(session, &argument->read_samples);
	default:
		if (sqtrace_session_lock(session, TASK_INTERRUPTIBLE))
			return -ERESTARTSYS;
		err = dispatch_locked(session, command, argument);
		mutex_unlock(&session->lock);
		return err;
	}
}

static long sqtrace_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	void __user *pointer = (void __user *)address;
	struct argument_size known = argument_size(command);
	union argument argument;
	u32 user_size;
	size_t size;
	int err;

	if (!known.whole)
		return -ENOTTY;
	if (get_user(user_size, (u32 __user *)pointer))
		return -EFAULT;
	if (user_size < known.least)
		return -EINVAL;
	if (user_size > MAX_ARGUMENT_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(&argument, known.whole, pointer, user_size);
	if (err)
		return err;
	size = min3(sizeof(argument), known.whole, (size_t)user_size);
	/* Fail now if the result cannot be written back, before anything has changed. */
	if (copy_to_user(pointer, &argument, size))
		return -EFAULT;

	err = dispatch(file->private_data, command, &argument);
	return copy_to_user(pointer, &argument, size) ? -EFAULT : err;
}

static int sqtrace_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	file->private_data = sqtrace_session_create();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

/*
 * The owner's close() ends the session. Waiting for the last reference would leave the hardware on
 * for as long as a child, a socket or an io_uring held the file. With an io_uring that is for ever,
 * since we hold the address space that holds it.
 *
 * A failed fork closes the child's copy from the owner's task, but in another descriptor table, so
 * @table is compared. An exiting task has no table left.
 */
static int sqtrace_flush(struct file *file, fl_owner_t table)
{
	if (is_owner(file->private_data) && (!current->files || current->files == table))
		sqtrace_session_close(file->private_data);
	return 0;
}

static int sqtrace_release(struct inode *inode, struct file *file)
{
	/* Still attached only if another process shared the owner's table, and closed it last. */
	sqtrace_session_close(file->private_data);
	sqtrace_session_put(file->private_data);
	return 0;
}

static const struct file_operations sqtrace_fops = {
	.owner = THIS_MODULE,
	.open = sqtrace_open,
	.flush = sqtrace_flush,
	.release = sqtrace_release,
	.unlocked_ioctl = sqtrace_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice sqtrace_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "sqtrace",
	.fops = &sqtrace_fops,
	.mode = 0600,
};

static int __init sqtrace_init(void)
{
	int err = sqtrace_sessions_init();

	if (err)
		return err;
	err = misc_register(&sqtrace_device);
	if (err)
		sqtrace_sessions_exit();
	return err;
}

static void __exit sqtrace_exit(void)
{
	misc_deregister(&sqtrace_device);
	sqtrace_sessions_exit();
}

module_init(sqtrace_init);
module_exit(sqtrace_exit);

MODULE_DESCRIPTION("Trace buffer pinning, trace status and wave sampling for AMD GPUs");
MODULE_LICENSE("Dual MIT/GPL");
SQTRACE_IMPORT_DMA_BUF();
